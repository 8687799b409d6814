"""`predict`: what a network is missing, and which of its facts look wrong."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from semory.core.arrays import I32
from semory.core.checks import whole
from semory.core.errors import InputError, listing, notice
from semory.core.progress import Progress
from semory.core.result import Result
from semory.core.threads import worker_count
from semory.core.upward import above
from semory.multichannel.network import Network
from semory.multichannel.query.inferred import Reason
from semory.multichannel.store.long_term import Store
from semory.multichannel.store.names import Names
from semory.prediction.listing import scoring, search
from semory.prediction.listing.running import Runner
from semory.prediction.predictor import predictor_of

_USUAL_TOP = 20
_SEARCHING = 0.8
"""About how much of a search's time goes on finding the leaders."""


@dataclass(frozen=True)
class PredictSettings:
    """What was asked for. `relations` is empty for all, and `top` is 0 for no limit."""

    relations: tuple[str, ...]
    top: int
    stored: bool


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Predictions(Result):
    """A row for each fact: `subject`, `relation`, `object`, `score`.

    `score` is the probability that the fact is true. It is empty for a given fact with a name that
    the network lacks, and `object` is empty for a one-place fact. Where the network has labels,
    `subject_label` and `object_label` follow.
    """

    _network: Network = field(repr=False)
    _facts: I32 = field(repr=False)
    """The rows that have a score, by the network's numbers."""

    @functools.cached_property
    def reasons(self) -> tuple[tuple[Reason, ...], ...]:
        """For each row of the table, the rules and similar cases that speak for it."""
        reasons: list[tuple[Reason, ...]] = [()] * self.table.height
        for batch in scoring.batches(self._network, self._facts):
            for place, own in zip(batch.places, scoring.reasons(self._network, batch), strict=True):
                reasons[place] = own
        return tuple(reasons)

    def explained(self, joined: bool = False) -> pl.DataFrame:
        """The table with the column `reasons`: lists, or `joined` by semicolons."""
        texts = [list(map(str, own)) for own in self.reasons]
        column = pl.Series("reasons", texts, pl.List(pl.String))
        return self.table.hstack([column.list.join("; ") if joined else column])


def predict(
    network: Network,
    relations: str | Sequence[str] = (),
    top: int | None = None,
    *,
    facts: Any = None,
    stored: bool = False,
    workers: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
) -> Predictions:
    """List the likeliest facts that a network is missing, likeliest first.

    Args:
        network: A network that `learn` has returned.
        relations: List only facts of this relation, or of these.
        top: How many facts to list: by default 20, or all the given `facts`. 0 lists all, which of
            missing facts means those with a score of 0.01 or more.
        facts: Score these in place of searching: a file, or anything else that `read_facts` takes.
            One that is stored is scored as if it were hidden.
        stored: List the stored facts that look most wrong, least likely first. Each is scored as if
            it were hidden.
        workers: How many threads to use (default: all).
        scheduler: A Dask scheduler's address, a cluster or a client to run on.
        progress: Called now and then with the steps done and the steps in all.
    """
    predictor_of(network)
    if stored and facts is not None:
        raise InputError("Give facts to score, or ask for the stored ones, but not both.")
    top = (_USUAL_TOP if facts is None else 0) if top is None else whole(top, "top", 0)
    names = (relations,) if isinstance(relations, str) else tuple(relations)
    chosen, unknown = _relations(network, names), list[pl.DataFrame]()
    runner = Runner(network, worker_count(workers), scheduler, progress)
    if facts is not None:
        given = above("files.graphs.edits").read_in_names_of(network, facts)
        numbers, unknown = _given(network, given, chosen, names)
    elif stored:
        numbers = np.array(network.graph.triples()[:3])
        numbers = numbers.compress(np.isin(numbers[1], chosen), 1)
    else:
        sweeps = list(search.sweeps(network, chosen, top))
        numbers = search.best_of(runner.run(search.leaders, sweeps, _SEARCHING), top).facts
    scores = runner.scores(np.ascontiguousarray(numbers))
    order = np.lexsort((*numbers[[2, 0, 1]], scores if stored else -scores))
    if facts is None and not stored:  # A fact that follows from a rule has 1, and is not missing.
        order = order[((scores < 1) & (scores >= search.LEAST_LISTED * (not top)))[order]]
    order = order[: top or None]
    numbers = numbers.take(order, 1)
    table = _named(network, numbers).with_columns(score=scores[order])
    table = pl.concat([table, *unknown], how="diagonal")[: top or None]
    settings = PredictSettings(names, top, stored)
    table = _labelled(network, table)
    return Predictions(table=table, settings=settings, _network=network, _facts=numbers)


def _relations(network: Network, names: Sequence[str]) -> list[int]:
    """The relations of one or two places that have these names, or all of them."""
    direct = {at: form.predicate for at, form in enumerate(network.forms) if form.use == "direct"}
    wanted = {network.predicates[at] for at in network.predicates.resolve(names, "relation")}
    if never := sorted(wanted - set(direct.values())):
        raise InputError(f"Only facts of one or two places are inferred, and not {listing(never)}.")
    return [at for at, predicate in direct.items() if not names or predicate in wanted]


def _given(
    network: Network, given: Store, chosen: list[int], names: Sequence[str]
) -> tuple[I32, list[pl.DataFrame]]:
    """Given facts by the network's numbers, and a table of those with a name that it lacks."""
    facts = np.array(given.graph.triples()[:3])
    facts = facts[:, np.array([form.use == "direct" for form in given.forms], bool)[facts[1]]]
    if len(given) > facts.shape[1]:
        notice("Facts of more than two places are left out, as none is ever inferred.")
    nodes = _found(network.nodes, given.nodes)
    relations = _found(network.relations, given.relations)
    numbers = np.array([nodes[facts[0]], relations[facts[1]], nodes[facts[2]]])
    wanted, named = np.isin(numbers[1], chosen) | (not names), (numbers >= 0).all(0)
    unknown = _named(given, facts[:, wanted & ~named])
    if unknown.height:
        lacked = pl.concat(unknown.get_columns()).filter(numbers[:, wanted & ~named].ravel() < 0)
        notice(
            f"Facts with a name that the network lacks get no score: {unknown.height:,}. "
            f"It lacks {listing(lacked.drop_nulls().unique().sort(), most=3)}."
        )
    return numbers[:, wanted & named], [unknown]


def _found(known: Names, given: Names) -> I32:
    """The number of each name, or of the one that it is a label or another case of, or -1."""
    numbers = known.find(given.text)
    for place in np.flatnonzero(numbers < 0).tolist():
        if len(fits := known.matches(given[place])) == 1:
            numbers[place] = fits[0]
    return numbers


def _named(store: Store, facts: I32) -> pl.DataFrame:
    subjects, relations, objects = facts
    predicates = pl.Series([form.predicate for form in store.forms], dtype=pl.String)
    one_place = np.array([form.arity == 1 for form in store.forms], bool)[relations]
    columns = {
        "subject": store.shown(subjects),
        "relation": predicates[relations],
        "object": store.shown(objects).scatter(np.flatnonzero(one_place), None),
    }
    return pl.DataFrame(columns)


def _labelled(network: Network, table: pl.DataFrame) -> pl.DataFrame:
    ends = ("subject", "object") if network.glossary.has_labels else ()
    return table.hstack([network.glossary.labels_of(table[at]).alias(f"{at}_label") for at in ends])
