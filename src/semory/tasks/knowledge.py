"""The two models joined: a settled state is the source of spreading activation over facts.

Nothing here looks at what the model called the picture. A state near one exemplar makes that
concept the one source, and all its facts are known. A state near a prototype shares the activation
among the category, and only what most of its members have in common gathers enough to be known.
"""

import functools
from collections import defaultdict
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from semory.attractor.model import AttractorModel
from semory.core.arrays import Array
from semory.core.errors import InputError, QueryError, listing
from semory.files.graphs.facts import read_facts
from semory.multichannel.network import Network
from semory.multichannel.notation.syntax import Variable, atom
from semory.multichannel.query.lookup import look_up
from semory.multichannel.query.pattern import Pattern
from semory.multichannel.query.solver import plans_of
from semory.tasks.own_facts import own_facts

_KNOWN = 0.5
_FAINT = 0.001
_WEAKEST = 0.01
# A lead of one gap multiplies a share by e to this power: 25 for each unit of overlap in the paper.
_SHARPNESS = 1.25
_SCHEMA = {"answer": pl.String, "strength": pl.Float64}


@functools.cache
def bundled_facts() -> Network:
    """Model-labelled facts about the 28 bundled concepts.

    The relations are is_a, has, can, made_of, used_for and found_in.
    """
    return read_facts(Path(__file__).parents[1] / "data" / "facts.csv")


def sources(model: AttractorModel, state: Array) -> dict[str, float]:
    """Share one unit of activation by a softmax of the state's overlaps.

    Exemplars and class vectors compete with each other, and with a blank that stands one gap below
    the cut-off, so a state that is near nothing activates nothing. A class vector's share is split
    among its members, and each group is then as active as its members together.
    """
    criteria, hierarchy = model.criteria, model.semantics.hierarchy
    gap = float(criteria.gap.mean())
    closeness = np.append(criteria.closeness(np.sign(state))[0], criteria.cut_off - gap)
    weights = np.exp(_SHARPNESS * (closeness - closeness.max()) / gap)
    lineage = hierarchy.lineage
    concepts = (weights[:-1] / weights.sum() / np.bincount(lineage.ravel()))[lineage].sum(axis=0)
    shares = np.bincount(lineage.ravel(), np.tile(concepts, len(lineage))).tolist()
    return {name: share for (_, name), share in zip(hierarchy.nodes, shares, strict=True)}


def ask(shares: dict[str, float], query: str, network: Network, find: str | None) -> pl.DataFrame:
    """Spread the sources' activation from `?it`, and read it as it first reaches the answer."""
    return _ranked(_strengths(network, _active(network, shares), str(query), find))


def knowledge(shares: dict[str, float], network: Network) -> pl.DataFrame:
    """The answers to `relation(?it, ?what)`, for every relation of two arguments."""
    active, tables = _active(network, shares), [_ranked({}).with_columns(relation=pl.lit(""))]
    for relation in _two_place_relations(network):
        query = str(atom(relation, Variable("it"), Variable("what")))
        strengths = _strengths(network, active, query, "what")
        tables.append(_ranked(strengths).with_columns(relation=pl.lit(relation)))
    return pl.concat(tables).select("relation", *_SCHEMA, "known")


def facts_for(model: AttractorModel, facts: Any) -> Network:
    """The facts that were given, or else the model's own features, or else the bundled facts."""
    if facts is None:
        return own_facts(model.semantics) if model.semantics.attributes else bundled_facts()
    return facts if isinstance(facts, Network) else read_facts(facts)


def _two_place_relations(network: Network) -> list[str]:
    """Those that are stored, and those that rules derive."""
    derived = plans_of(network).program.derived if network.rules else ()
    stored = network.relations.text[network.relations.hidden :]
    return sorted({*stored, *(each.name for each in derived if each.arity == 2)})


def _active(network: Network, shares: dict[str, float]) -> dict[str, float]:
    """The sources that the facts speak of, in the facts' own spelling."""
    nodes, spelling = network.nodes, _spellings.setdefault(network, {})
    for name in shares.keys() - spelling.keys():
        spelling[name] = nodes[nodes.resolve([name])[0]] if nodes.matches(name) else None
    known = {node: shares[name] for name in sorted(shares) if (node := spelling[name])}
    if not known:
        raise InputError(f"The facts say nothing of {listing(shares, 3)}. Give facts of your own.")
    return {node: share for node, share in known.items() if share > _FAINT}


def _strengths(
    network: Network, active: dict[str, float], query: str, find: str | None
) -> dict[str, float]:
    known = _prepared.setdefault(network, {})
    if (query, find) not in known:
        known[query, find] = _PreparedQuery(network, query, find)
    return known[query, find].strengths(network, active)


class _PreparedQuery:
    """What a query's activation does in one network, whatever the state is."""

    def __init__(self, network: Network, query: str, find: str | None) -> None:
        pattern = look_up(network, [query])[0].pattern
        if "it" not in pattern.variables:
            raise QueryError("Call what was shown ?it, as in has(?it, ?what).")
        others = [name for name in pattern.variables if name != "it" and not name.startswith("_")]
        self.query, self.find = query, (find or ["it", *others][-1]).removeprefix("?")
        self.possible = set(network.ask(query, self.find, "exact", top=0).table["answer"])
        self.cycles = _distance(pattern, self.find)
        self.proved = _proved(network, query, self.find) if self.cycles and pattern.goals else None
        self.resting = self._activation(network, {}) if self.cycles and not pattern.goals else {}
        self.peaks: dict[str, float] = {}

    def strengths(self, network: Network, active: dict[str, float]) -> dict[str, float]:
        if not self.cycles:
            return {"yes": sum(share for name, share in active.items() if name in self.possible)}
        if self.proved is not None:  # What follows from a concept is known however far it lies.
            totals = defaultdict[str, float](float)
            for name, share in active.items():
                for answer in self.proved.get(name, ()):
                    totals[answer] += share
            return {answer: total for answer, total in totals.items() if total >= _WEAKEST}
        # The rule divides a source's activation by its fan. Undoing that weighs them equally.
        for name in active.keys() - self.peaks.keys():
            self.peaks[name] = max(self._added(network, {name: 1}).values(), default=0)
        given = {
            name: a / self.peaks[name] for name, a in active.items() if self.peaks[name] > 1e-12
        }
        levels = self._added(network, given).items()
        return {node: each for node, each in levels if node in self.possible and each >= _WEAKEST}

    def _added(self, network: Network, given: dict[str, float]) -> dict[str, float]:
        levels = self._activation(network, given).items()
        return {node: level - self.resting.get(node, 0) for node, level in levels}

    def _activation(self, network: Network, given: dict[str, float]) -> dict[str, float]:
        table = network.activate(self.query, {"it": given}, self.cycles, every_cycle=False).table
        rows = zip(table["channel"], table["node"], table["activation"], strict=True)
        return {node: level for channel, node, level in rows if channel == f"?{self.find}"}


_prepared: WeakKeyDictionary[Network, dict[tuple[str, str | None], _PreparedQuery]] = (
    WeakKeyDictionary()
)
_spellings: WeakKeyDictionary[Network, dict[str, str | None]] = WeakKeyDictionary()


def _proved(network: Network, query: str, find: str) -> dict[str, list[str]]:
    """The exact answers for each node that `?it` may stand for."""
    pairs = network.ask(query, ["it", find], "exact", top=0).table
    return dict(pairs.group_by("?it").agg(f"?{find}").iter_rows())


def _distance(pattern: Pattern, variable: str) -> int:
    """The cycles that activation takes from `?it` to a variable."""
    reached, cycles = {pattern.variables["it"]}, 0
    while pattern.variables[variable] not in reached:
        beside = (atom.channels for atom in pattern.positive if atom.channels & reached)
        wider = reached.union(*beside)
        if wider == reached:
            raise QueryError(f"No condition leads from ?it to ?{variable}.")
        reached, cycles = wider, cycles + 1
    return cycles


def _ranked(strengths: dict[str, float]) -> pl.DataFrame:
    rows = sorted((-round(min(level, 1), 9), answer) for answer, level in strengths.items())
    table = pl.DataFrame([(answer, -level) for level, answer in rows], _SCHEMA, orient="row")
    return table.with_columns(known=pl.col("strength") > _KNOWN)
