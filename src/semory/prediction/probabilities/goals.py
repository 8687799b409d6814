"""Paths, derived relations, relation variables and comparisons, in the beam search.

What the solver proves is certain. A goal that it does not prove is as likely as the one missing
fact that would make it hold, unless a rule's exception speaks against it. Inferred facts are not
chained into paths, and rules do not fire on them.

A query with goals may bind terms that are no nodes, so its links are scored here too.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, I64
from semory.core.ranges import ranges
from semory.multichannel.query.bindings import QUERY, Bindings, distinct, size, take
from semory.multichannel.query.joins import Joins
from semory.multichannel.query.pattern import ANY, Goal, Link, Predicate, Test
from semory.multichannel.query.queries import Queries
from semory.multichannel.query.solver import reasoner_of
from semory.multichannel.store.long_term import Store
from semory.prediction.probabilities.atoms import MOST_ROWS, AtomScorer
from semory.prediction.probabilities.proofs import numbered
from semory.prediction.probabilities.scorer import Scorer

_UNPROVED = 1e-6
"""The probability of a goal that cannot be inferred. Above 0, it gives near misses an order."""
_ROWS_FOR_ANY_RELATION = 8
"""How many bindings, the likeliest, try relations that their nodes do not have."""
_LEAST_PRIORITY = 0.01
"""A relation is inferred only if its bindings matter this much, beside the likeliest."""
_FIRST_EVENT = 1 << 32  # Above every kind of link.
_CASE = -2


class _Links(NamedTuple):
    """The links of one relation that an atom stands for in some rows."""

    rows: I64
    atom: AtomScorer
    near: I32
    far: int
    """The channel at their other end."""


class GoalScorer:
    """Works on one query."""

    def __init__(self, scorer: Scorer, store: Store, query: Queries) -> None:
        self.scorer, self.store, self.query = scorer, store, query
        self.reasoner = reasoner_of(store)
        self._numbers: dict[Link | Goal | Test, int] = defaultdict(count(_FIRST_EVENT).__next__)

    @cached_property
    def joins(self) -> Joins:
        return Joins(self.reasoner, self.query)

    def event(self, nodes: Bindings, priority: F64, part: Link | Goal | Test) -> tuple[I64, F64]:
        """For each binding, the event that a part holds, and its probability."""
        rows = _alone(nodes)
        ends = (self.joins.nodes(rows, channel) for channel in sorted(part.channels))
        events = numbered(np.full(size(rows), self._numbers[part]), *ends)
        proved = self.joins.satisfied(rows, (part,))
        if isinstance(part, Test):
            return events, proved.astype(float)
        chances, doubtful = np.where(proved, 1, _UNPROVED), np.flatnonzero(~proved)
        rows = take(rows, doubtful)
        for which, atom, near, far in self._links(rows, priority[doubtful], part):
            ends_, at = (near, self.joins.nodes(rows, far)[which]), doubtful[which]
            events[at], chances[at] = atom.events(*ends_), atom.probabilities(*ends_, priority[at])
        if isinstance(part, Goal) and self.store.rules:
            given = dict(enumerate(self.joins.nodes(rows, each) for each in part.arguments))
            chances[doubtful[self.reasoner.excepted(part.predicate, given)]] = 0
        return events, chances

    def proposals(
        self, nodes: Bindings, priority: F64, part: Link | Goal, channel: int
    ) -> Iterator[tuple[I64, I32]]:
        """Rows, and for each a term for an open channel of an atom that has a bound one."""
        rows, order = _alone(nodes), np.argsort(-priority, kind="stable")
        cases, which = distinct(rows, part.channels.intersection(rows))
        cases[_CASE] = np.arange(size(cases), dtype=np.int32)
        found = self.joins.solve(cases, (part,), [_CASE, channel])
        low, high = (found[_CASE].searchsorted(which[order], side) for side in ("left", "right"))
        sizes = np.diff(np.minimum(np.cumsum(high - low), MOST_ROWS), prepend=0)
        parents, places = ranges(low, low + sizes)
        yield order[parents], found[channel][places]
        if isinstance(part, Goal) and _is_open(part) and channel == part.arguments[0]:
            best, terms = order[:_ROWS_FOR_ANY_RELATION], np.array([*self._relations], np.int32)
            yield best.repeat(len(terms)), np.tile(terms, len(best))
        for links in self._links(rows, priority, part):
            if links.far == channel:
                for parents, far in links.atom.ends(links.near, priority[links.rows]):
                    yield links.rows[parents], far

    def starts(self, goal: Goal, channel: int) -> I32:
        """The terms that a goal has on a channel, where nothing is bound."""
        return self.joins.solve(self.joins.start(), (goal,), [channel])[channel]

    def missing(self, binding: Bindings, part: Link | Goal) -> Iterator[tuple[int, int, int]]:
        """The subject, stored kind and answer of the fact that one binding lacks for an atom."""
        rows = _alone(binding)
        if not self.joins.satisfied(rows, (part,))[0] and self.event(rows, np.ones(1), part)[1][0]:
            for _, atom, near, far in self._links(rows, np.ones(1), part):
                if atom.predictable:
                    yield int(near[0]), atom.stored_kind, int(self.joins.nodes(rows, far)[0])

    @cached_property
    def _relations(self) -> dict[int, int]:
        return self.reasoner.open_atoms(2).relations

    def _links(self, rows: Bindings, priority: F64, part: Link | Goal) -> Iterator[_Links]:
        """Each from the end that was bound sooner. Rows with a term that is no node have none."""
        link = part if isinstance(part, Link) else part.link
        if link:
            ends = link.first, link.second
            relations = np.full(size(rows), self.query.values[link.relation, 0])
        elif isinstance(part, Goal) and _is_open(part) and part.arguments[0] in rows:
            ends = part.arguments[1], part.arguments[2]
            terms, which = np.unique(rows[part.arguments[0]], return_inverse=True)
            relations = np.array([self._relations.get(t, -1) for t in terms.tolist()], int)[which]
            relations[priority < _LEAST_PRIORITY * priority.max(initial=0)] = -1
        else:
            return
        bound = [c for c in (*self.query.pattern.constants, *rows) if c in ends]
        for channel in bound:
            relations[self.joins.nodes(rows, channel) >= self.store.graph.nodes] = -1
        for relation in np.unique(relations[relations >= 0]).tolist() if bound else ():
            which, backward = np.flatnonzero(relations == relation), bound[0] != ends[0]
            atom = AtomScorer(self.scorer, self.store, 2 * relation + backward)
            yield _Links(which, atom, self.joins.nodes(rows, bound[0])[which], ends[not backward])


def _alone(nodes: Bindings) -> Bindings:
    """Bindings as the joins take them, where `QUERY` is not the number of an outer row."""
    return nodes | {QUERY: np.zeros(size(nodes), np.int32)}


def _is_open(goal: Goal) -> bool:
    """Whether a goal has a variable for a relation of two arguments."""
    return goal.predicate == Predicate(ANY, 3)
