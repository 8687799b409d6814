"""Put answers in order. Ties share a rank and are listed by name."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, I64
from semory.core.ties import first_of_tie
from semory.multichannel.query import _ranking
from semory.multichannel.query.bindings import QUERY, Bindings, keys, size, stacked, take
from semory.multichannel.spreading.stimulus import Reached


class Scored(NamedTuple):
    """Answers, with the conditions that each meets and its score."""

    rows: Bindings
    met_sets: I64
    scores: F64

    def take(self, which: I64) -> "Scored":
        return Scored(take(self.rows, which), self.met_sets[which], self.scores[which])


def together(tables: Sequence[Scored]) -> Scored:
    rows, met_sets, scores = zip(*tables, strict=True)
    return Scored(stacked(rows), np.concatenate(met_sets), np.concatenate(scores))


def bounds_of(rows: Bindings, queries: int) -> I64:
    """Where each query's rows begin and end, in rows that are sorted by query."""
    return rows[QUERY].searchsorted(np.arange(queries + 1, dtype=np.int32))


def places_in(reached: Reached, rows: Bindings, channel: int, nodes: int) -> I64:
    """Where each row's node is among those reached, or -1. Rows are distinct and sorted."""
    places = np.full(size(rows), -1)
    if size(rows):
        bounds, slot = bounds_of(rows, len(reached.bounds) - 1), np.zeros(nodes, np.int32)
        match = _ranking.match.sized(len(reached.nodes) + size(rows))
        match(reached.bounds, reached.nodes, bounds, rows[channel], slot, places)
    return places


def activation_at(reached: Reached, places: I64) -> F64:
    scores, found = np.zeros(len(places)), places >= 0
    scores[found] = reached.activation[places[found]]
    return scores


def scores_at(answers: Scored, rows: Bindings) -> F64:
    """The score of each row among some answers, or 0 if it is not one of them."""
    _, which = np.unique(keys(stacked([answers.rows, rows])), return_inverse=True)
    scores = np.zeros(len(which))
    scores[which[: len(answers.scores)]] = answers.scores
    return scores[which[len(answers.scores) :]]


def leaders(bounds: I64, scores: F64, wanted: I64) -> I64:
    """The places of each query's best scores, with any that are tied with them."""
    places = np.empty(len(scores), np.int64)
    heap = np.empty(min(len(scores), wanted.max(initial=0)))
    return places[: _ranking.leaders.sized(len(scores))(bounds, scores, wanted, heap, places)]


def ranked(answers: Scored, grades: I64, top: int) -> tuple[Scored, I32]:
    """Each query's first answers, by grade and then by score, and their ranks."""
    order = np.lexsort((-answers.scores, -grades, answers.rows[QUERY]))
    query, grades, scores = answers.rows[QUERY][order], grades[order], answers.scores[order]
    begins = np.ones(len(order), bool)
    begins[1:] = (query[1:] != query[:-1]) | (grades[1:] != grades[:-1])
    first = first_of_tie(scores, begins, _ranking.TIE)
    order = order[np.lexsort((keys(answers.rows)[order], first))]
    first_of_query = query.searchsorted(query)
    kept = np.flatnonzero(np.arange(len(order)) - first_of_query < top)
    ranks = (first - first_of_query + 1)[kept].astype(np.int32)
    return answers.take(order[kept])._replace(scores=scores[first[kept]]), ranks
