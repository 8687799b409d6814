"""Near misses that fail just one comparison, scored by how close they come.

    closeness = 1 / (1 + gap / typical gap)

The typical gap is the median over the query's near misses on the same variables, so years and
metres can be ranked together. Names have no gap, and nor has `!=`: their closeness is 0.
"""

import numpy as np

from semory.core.arrays import F64, I32
from semory.multichannel.query import conditions
from semory.multichannel.query.bindings import QUERY, Bindings, distinct, size, take, without
from semory.multichannel.query.comparisons import Compared
from semory.multichannel.query.joins import Joins
from semory.multichannel.query.pattern import Channels
from semory.multichannel.query.ranking import Scored, together
from semory.multichannel.query.terms import Terms


def close_misses(joins: Joins, terms: Terms, start: Bindings, exact: Bindings) -> Scored:
    """For the queries in `start`, each such near miss with the closeness of its best binding."""
    gaps: dict[Channels, list[Scored]] = {}
    for place, test in joins.queries.pattern.tests.items():
        gaps.setdefault(test.channels, []).append(_failing(joins, terms, start, exact, place))
    groups = map(together, gaps.values())
    misses = together(
        [each._replace(scores=_closeness(each.rows[QUERY], each.scores)) for each in groups]
    )
    _, which = distinct(misses.rows, joins.queries.find)
    order = np.lexsort((-misses.scores, which))
    return misses.take(order[np.diff(which[order], prepend=-1) > 0])


def _failing(joins: Joins, terms: Terms, start: Bindings, exact: Bindings, place: int) -> Scored:
    """The bindings that meet every condition but the comparison at one place, with their gaps."""
    queries, pattern = joins.queries, joins.queries.pattern
    test = pattern.tests[place]
    others = tuple(part for part in pattern.parts if part is not test)
    rows = joins.solve(start, others, list(dict.fromkeys((*queries.find, *test.channels))))
    answers = {channel: rows[channel] for channel in exact}
    fresh = without(answers, exact)
    met_set = conditions.full_set(pattern) - conditions.ONE - conditions.bit(place)
    gaps = Compared(terms, queries, take(rows, fresh), test).gaps()
    return Scored(take(answers, fresh), np.full(size(take(answers, fresh)), met_set), gaps)


def _closeness(queries: I32, gaps: F64) -> F64:
    measured = np.flatnonzero((gaps > 0) & (gaps < np.inf))
    measured = measured[np.lexsort((gaps[measured], queries[measured]))]
    owners, firsts, counts = np.unique(queries[measured], return_index=True, return_counts=True)
    typical = np.ones(int(queries.max(initial=0)) + 1)
    typical[owners] = gaps[measured[firsts + (counts - 1) // 2]]
    closeness: F64 = 1 / (1 + gaps / typical[queries])
    return closeness
