"""A model's own features as facts, so that the multichannel network can cue its memory."""

import functools
import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from semory.attractor.patterns import Semantics
from semory.core.arrays import Array
from semory.multichannel.network import Network
from semory.multichannel.notation.syntax import Formula, Variable, atom

IT = Variable("it")

_RELATION = re.compile(
    r"(?:is[ _](?=made|used|found))?"
    r"(?:(is[ _]an?|an?)|(made[ _]of|used[ _]for|found[ _]in|has|can|is|does))[ _](.+)",
    re.IGNORECASE | re.DOTALL,
)


def as_fact(feature: str) -> tuple[str, str]:
    """A feature's relation and object. One that starts with no known relation is had.

    >>> [as_fact(each) for each in ("can run", "is a tool", "made_of_wood", "barks")]
    [('can', 'run'), ('is_a', 'tool'), ('made_of', 'wood'), ('has', 'barks')]
    """
    if not (found := _RELATION.fullmatch(feature)):
        return "has", feature
    return "is_a" if found[1] else found[2].lower().replace(" ", "_"), found[3]


@functools.lru_cache(maxsize=4)
def features_of(semantics: Semantics) -> tuple[tuple[str, ...], Array]:
    """The features, and which concepts have each. A generated pattern has its units that are on."""
    names = semantics.attributes or [f"unit {unit}" for unit in range(semantics.vectors.shape[1])]
    units = {name: unit for unit, name in enumerate(names)}
    return tuple(units), semantics.patterns[:, list(units.values())] > 0


@functools.lru_cache(maxsize=4)
def own_facts(semantics: Semantics) -> Network:
    """Each concept's features, such as `has(deer, antlers)`, and `is_a` for each of its groups."""
    (features, has), hierarchy = features_of(semantics), semantics.hierarchy
    facts, concepts = [as_fact(name) for name in features], hierarchy.concepts
    rows = [(concepts[concept], *facts[feature]) for concept, feature in np.argwhere(has).tolist()]
    for groups in hierarchy.levels if hierarchy.categorised else ():
        rows += [(name, "is_a", group) for name, group in zip(concepts, groups, strict=True)]
    return Network.from_facts(list(dict.fromkeys(rows)))


@functools.lru_cache(maxsize=4)
def associates(semantics: Semantics) -> Array:
    """The activation that spreads from each concept to each other one, through their features."""
    concepts, has = semantics.hierarchy.concepts, features_of(semantics)[1]
    pairs = np.argwhere(has).tolist()
    network = Network.from_facts([(concepts[c], "has", f"feature {f}") for c, f in pairs])
    shared = Variable("feature")
    queries = [atom("has", name, shared) & atom("has", IT, shared) for name in concepts]
    reached = activation(network, queries, concepts, cycles=2)
    np.fill_diagonal(reached, 0)
    return reached


def activation(
    network: Network, queries: Sequence[Formula | str], concepts: tuple[str, ...], cycles: int
) -> Array:
    """Queries by concepts: the activation that reaches each concept as `?it`."""
    table = network.ask_many(queries, "it", "spread", cycles, top=0, workers=1).table
    table = table.filter(pl.col("answer").is_in(concepts))
    places = table["answer"].replace_strict(concepts, range(len(concepts)), return_dtype=pl.Int64)
    reached = np.zeros((len(queries), len(concepts)))
    reached[table["query"].to_numpy() - 1, places.to_numpy()] = table["score"].to_numpy()
    return reached
