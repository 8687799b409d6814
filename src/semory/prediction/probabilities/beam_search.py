"""Probabilities for whole queries, in which any link may be a missing fact: a beam search.

Channels (the query's variables) are bound one at a time, from its names towards its answer. A
binding's probability is the product of its atoms'. When a channel is no longer needed, the bindings
that differ only there merge by noisy-or, 1 - prod(1 - p). So do the alternatives of an `or`, and a
`not` has the probability 1 - p. Only the likeliest bindings are kept.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, I64
from semory.core.errors import LimitError
from semory.core.threads import check_stop
from semory.multichannel.query.bindings import QUERY, Bindings, distinct, size, take, without
from semory.multichannel.query.lookup import Queries
from semory.multichannel.query.pattern import (
    Channels,
    Disjunction,
    Link,
    Negation,
    Part,
    Parts,
    bound_by,
    channels_of,
    positive_links,
)
from semory.multichannel.store.long_term import Store
from semory.prediction.evidence.gathering import SHORTLIST
from semory.prediction.probabilities.atoms import MOST_ROWS, AtomScorer
from semory.prediction.probabilities.scorer import Scorer

_SMOOTHING = 0.005
"""Added to the missing answers that a query should have, so a hopeless one claims little."""
_SHRINKAGE = 0.7
"""A query's likeliest answer is true less often than its probability says: it was picked for a high
estimate, and its causes are not independent. Fitted on validation queries of four public graphs."""
_BUDGET = 10_000_000
_ROWS_IN_A_STEP = 30_000


class MissingLink(NamedTuple):
    """A link that an answer needs, from the end at which it was inferred."""

    subject: int
    stored_kind: int
    answer: int


class _Rows(NamedTuple):
    """Bindings with their probabilities. In a nested search, `QUERY` names the outer row."""

    nodes: Bindings
    probability: F64
    outer_priority: F64
    """How much each outer row matters."""

    @property
    def priority(self) -> F64:
        return self.probability * self.outer_priority[self.nodes[QUERY]]

    def take(self, which: I64 | I32) -> "_Rows":
        nodes = take(self.nodes, which.astype(np.int64, copy=False))
        return _Rows(nodes, self.probability[which], self.outer_priority)


class BeamSearch:
    """Works on one query."""

    def __init__(self, scorer: Scorer, store: Store, query: Queries) -> None:
        self.scorer, self.store, self.query = scorer, store, query
        self.parts, self.find = query.pattern.parts, query.find
        self.fixed = {channel: int(query.source(channel)[0]) for channel in query.pattern.constants}
        self.chosen: dict[int, int] = {}
        self.budget = _BUDGET

    def likely(self, exact: I32, most: int | None) -> tuple[I32, F64]:
        """The answers that are not exact, and each one's probability given that there is one."""
        if found := self._one_link(most):
            return found
        rows = self._solve(_start(), self.parts, frozenset(self.find))
        if not self.find:
            return _yes_or_no(rows.probability)
        answers = {channel: rows.nodes[channel] for channel in (QUERY, *self.find)}
        known = {QUERY: np.zeros(exact.shape[1], np.int32)}
        known |= zip(self.find, exact, strict=True)
        rows = rows.take(without(answers, known))
        nodes = np.array([rows.nodes[channel] for channel in self.find])
        return nodes, _given_one(rows.probability)

    def missing_links(self, answer: I32) -> Iterator[MissingLink]:
        """The links that are not stored, in the likeliest binding that gives an answer."""
        self.chosen = dict(zip(self.find, answer.tolist(), strict=True))
        parts = self._likeliest(self.parts)
        links = list(positive_links(parts))
        rows = self._solve(_start(), parts, channels_of(links).union(self.find))
        best = take(rows.nodes, np.argsort(-rows.probability, kind="stable")[:1])
        for link in links if size(best) else ():
            near, far = self._ends(best, link)
            atom, ends = self._atom(link, near), (self._at(best, near), self._at(best, far))
            if atom.predictable and not atom.is_stored(*ends)[0]:
                yield MissingLink(int(ends[0][0]), atom.stored_kind, int(ends[1][0]))

    def _one_link(self, most: int | None) -> tuple[I32, F64] | None:
        link = self.parts[0]
        if len(self.parts) > 1 or not isinstance(link, Link) or not self.fixed:
            return None
        near, far = self._ends({}, link)
        atom = self._atom(link, near)
        if not atom.predictable or (far not in self.fixed and not self.find):
            return None
        wanted = self.store.graph.nodes
        if self.find and most is not None:
            wanted = max(2 * most, SHORTLIST)
        nodes, probabilities = atom.answers(self.fixed[near], wanted)
        if self.find:
            return nodes[None], probabilities
        return _yes_or_no(probabilities[nodes == self.fixed[far]])

    def _likeliest(self, parts: Parts) -> Parts:
        """The same parts, with each `or` replaced by its likeliest alternative."""
        for place, part in enumerate(parts):
            if isinstance(part, Disjunction):
                choices = [parts[:place] + each + parts[place + 1 :] for each in part.alternatives]
                keep = frozenset(self.find)
                totals = [self._solve(_start(), each, keep).probability.sum() for each in choices]
                return self._likeliest(choices[np.argmax(totals)])
        return parts

    def _solve(self, rows: _Rows, parts: Parts, keep: Channels) -> _Rows:
        """Extend bindings until every part is scored, and keep only some channels."""
        while parts:
            self._spend(rows)
            bound = self.fixed.keys() | rows.nodes.keys()
            needs = {part: self._needs(part, parts, keep) - bound for part in parts}
            if ready := [part for part in parts if not needs[part]]:
                factor = np.prod([self._probability(rows, part) for part in ready], 0)
                rows = rows._replace(probability=rows.probability * factor)
                parts = tuple(part for part in parts if needs[part])
                rows = _merged(rows, keep | channels_of(parts))
            else:
                rows = self._bind(rows, self._next(needs, bound), parts)
        return rows

    def _needs(self, part: Part, parts: Parts, keep: Channels) -> Channels:
        """The channels that must be bound before a part is judged: not an `or`'s private ones."""
        if isinstance(part, Disjunction):
            others = channels_of(other for other in parts if other is not part)
            return part.channels & (keep | others)
        return part.channels

    def _next(self, needs: dict[Part, Channels], bound: set[int]) -> int:
        """A channel beside a bound one if there is any, and as far from the answer as may be."""
        positive = _positive(needs)
        open_ = frozenset().union(*(needs[part] for part in positive))
        beside = open_ & channels_of(part for part in positive if part.channels & bound)
        nearer, left = frozenset(self.find), beside or open_
        for _ in positive:
            left = left - nearer or left
            nearer |= channels_of(part for part in positive if part.channels & nearer)
        return min(left)

    def _bind(self, rows: _Rows, channel: int, parts: Parts) -> _Rows:
        """Each binding with each node that any part proposes for a channel."""
        if channel in self.chosen:
            nodes = np.full(len(rows.probability), self.chosen[channel], np.int32)
            return rows._replace(nodes=rows.nodes | {channel: nodes})
        proposals = list(self._proposals(rows, channel, parts))
        proposals = proposals or [self._anywhere(rows, channel, parts)]
        which, nodes = map(np.concatenate, zip(*proposals, strict=True))
        pairs, _ = distinct({QUERY: which.astype(np.int32), channel: nodes}, [channel])
        rows = rows.take(pairs[QUERY])
        return rows._replace(nodes=rows.nodes | {channel: pairs[channel]})

    def _proposals(self, rows: _Rows, channel: int, parts: Parts) -> Iterator[tuple[I64, I32]]:
        for part in parts:
            if isinstance(part, Link) and channel in part.channels:
                near, _ = self._ends(rows.nodes, part)
                if near in self.fixed or near in rows.nodes:
                    subjects = self._at(rows.nodes, near)
                    yield from self._atom(part, near).ends(subjects, rows.priority)
            elif isinstance(part, Disjunction):
                for alternative in part.alternatives:
                    if channel in bound_by(alternative):
                        found = self._solve(
                            _nested(rows), _positive(alternative), frozenset([channel])
                        )
                        yield found.nodes[QUERY].astype(np.int64), found.nodes[channel]

    def _anywhere(self, rows: _Rows, channel: int, parts: Parts) -> tuple[I64, I32]:
        """With no bound channel to start from, each node at which one of the links may begin."""
        links = [link for link in positive_links(parts) if channel in link.channels]
        nodes = np.unique(np.concatenate([self._atom(link, channel).starts() for link in links]))
        best = np.argsort(-rows.priority, kind="stable")[: 1 + MOST_ROWS // (1 + len(nodes))]
        return best.repeat(len(nodes)), np.tile(nodes, len(best))

    def _probability(self, rows: _Rows, part: Part) -> F64:
        if isinstance(part, Link):
            near, far = self._ends(rows.nodes, part)
            ends = self._at(rows.nodes, near), self._at(rows.nodes, far)
            return self._atom(part, near).probabilities(*ends, rows.priority)
        cases, which = distinct(rows.nodes, [each for each in rows.nodes if each in part.channels])
        priority = np.zeros(size(cases))
        np.maximum.at(priority, which, rows.priority)
        start = _nested(_Rows(cases, priority, np.ones(len(rows.outer_priority))))
        fails = np.ones(size(cases))
        for alternative in part.alternatives if isinstance(part, Disjunction) else [part.parts]:
            found = self._solve(start, alternative, frozenset())
            fails[found.nodes[QUERY]] *= 1 - found.probability
        return fails[which] if isinstance(part, Negation) else 1 - fails[which]

    def _ends(self, nodes: Bindings, link: Link) -> tuple[int, int]:
        """A link's channels, with the one that was bound sooner first."""
        ends = link.first, link.second
        order = [*(end for end in ends if end in self.fixed), *nodes, *ends]
        near, far = sorted(ends, key=order.index)
        return near, far

    def _atom(self, link: Link, near: int) -> AtomScorer:
        relation = int(self.query.values[link.relation, 0])
        stored_kind = 2 * relation + (near != link.first) if relation >= 0 else -1
        return AtomScorer(self.scorer, self.store, stored_kind)

    def _at(self, nodes: Bindings, channel: int) -> I32:
        if channel in self.fixed:
            return np.full(size(nodes), self.fixed[channel], np.int32)
        return nodes[channel]

    def _spend(self, rows: _Rows) -> None:
        check_stop()
        self.budget -= _ROWS_IN_A_STEP + len(rows.probability)
        if self.budget < 0:
            raise LimitError("This query is too large to infer answers for. Try --rule exact.")


def _yes_or_no(probabilities: F64) -> tuple[I32, F64]:
    """The one answer of a query with no variable, from the one probability or none."""
    return np.zeros((0, 1), np.int32), probabilities.sum(keepdims=True)


def _given_one(probabilities: F64) -> F64:
    """Answers' probabilities, given that one is missing. Each is that one, or else an extra one."""
    target: F64 = probabilities / (probabilities.sum() + _SMOOTHING)
    return target + (1 - target) * _SHRINKAGE * probabilities


def _positive(parts: Iterable[Part]) -> Parts:
    return tuple(part for part in parts if not isinstance(part, Negation))


def _start() -> _Rows:
    return _Rows({QUERY: np.zeros(1, np.int32)}, np.ones(1), np.ones(1))


def _nested(rows: _Rows) -> _Rows:
    """The start of a search within each of some rows."""
    outer = np.arange(len(rows.probability), dtype=np.int32)
    return _Rows(rows.nodes | {QUERY: outer}, np.ones(len(outer)), rows.priority)


def _merged(rows: _Rows, needed: Channels) -> _Rows:
    """Drop the channels that are not needed, and all but the likeliest bindings."""
    channels = [channel for channel in rows.nodes if channel in needed]
    if len(channels) + 1 < len(rows.nodes):
        nodes, which = distinct(rows.nodes, channels)
        with np.errstate(divide="ignore"):
            fails = np.bincount(which, np.log1p(-rows.probability), size(nodes))
        rows = _Rows(nodes, -np.expm1(fails) + 0.0, rows.outer_priority)
    if len(rows.probability) > MOST_ROWS // 4:
        return rows.take(np.argsort(-rows.priority, kind="stable")[: MOST_ROWS // 4])
    return rows
