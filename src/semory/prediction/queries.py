"""Probabilities for whole queries, in which any link may be a missing fact.

Channels are bound one at a time, from the query's names towards its answer. A binding's chance is
the product of its links' chances. When a channel is no longer needed, the bindings that differ
only there merge as independent causes, 1 - prod(1 - p). So do the alternatives of an `or`, and a
`not` has the chance 1 - p. Only the likeliest bindings are kept.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, I64
from semory.core.errors import LimitError
from semory.core.threads import check_stop
from semory.multichannel.query.bindings import QUERY, Bindings, distinct, size, take, without
from semory.multichannel.query.lookup import Queries
from semory.multichannel.query.pattern import (
    Absent,
    Channels,
    Either,
    Link,
    Part,
    Parts,
    bound_by,
    channels_of,
    positive_links,
)
from semory.multichannel.store.long_term import Store
from semory.prediction.evidence import SHORTLIST
from semory.prediction.predictor import Predictor
from semory.prediction.steps import MOST_ROWS, Step

_DOUBT = 0.005
"""Added to the missing answers that a query should have, so a hopeless one claims little."""
_TRUSTED = 0.7
"""A query's likeliest answer is true less often than its chance says: it was picked for a high
estimate, and its causes are not independent. Fitted on validation queries of four public graphs."""
_WORK = 10_000_000
_ROWS_IN_A_STEP = 30_000


class Missing(NamedTuple):
    """A link that an answer needs, from the end at which it was inferred."""

    subject: int
    stored: int
    """Its kind in the store."""
    answer: int


class _Rows(NamedTuple):
    """Bindings with their chances. In a nested search, `QUERY` names the outer row."""

    nodes: Bindings
    chance: F64
    heed: F64
    """How much each outer row matters."""

    @property
    def worth(self) -> F64:
        return self.chance * self.heed[self.nodes[QUERY]]

    def take(self, which: I64 | I32) -> "_Rows":
        return _Rows(
            take(self.nodes, which.astype(np.int64, copy=False)), self.chance[which], self.heed
        )


class Estimator:
    """Works on one query."""

    def __init__(self, predictor: Predictor, store: Store, question: Queries) -> None:
        self.predictor, self.store, self.question = predictor, store, question
        self.parts, self.find = question.pattern.parts, question.find
        self.fixed = {
            channel: int(question.source(channel)[0]) for channel in question.pattern.constants
        }
        self.chosen: dict[int, int] = {}
        self.work = _WORK

    def likely(self, exact: I32, most: int | None) -> tuple[I32, F64]:
        """The answers that are not exact, and each one's chance given that there is one."""
        if found := self._one_link(most):
            return found
        rows = self._solve(_start(), self.parts, frozenset(self.find))
        if not self.find:
            return np.zeros((0, 1), np.int32), rows.chance.sum(keepdims=True)
        answers = {channel: rows.nodes[channel] for channel in (QUERY, *self.find)}
        known = {QUERY: np.zeros(exact.shape[1], np.int32)} | dict(
            zip(self.find, exact, strict=True)
        )
        rows = rows.take(without(answers, known))
        return np.array([rows.nodes[channel] for channel in self.find]), _given_one(rows.chance)

    def missing(self, answer: I32) -> Iterator[Missing]:
        """The links that are not stored, in the likeliest binding that gives an answer."""
        self.chosen = dict(zip(self.find, answer.tolist(), strict=True))
        parts = self._likeliest(self.parts)
        links = list(positive_links(parts))
        rows = self._solve(_start(), parts, channels_of(links).union(self.find))
        best = take(rows.nodes, np.argsort(-rows.chance, kind="stable")[:1])
        for link in links if size(best) else ():
            near, far = self._ends(best, link)
            step, ends = self._step(link, near), (self._at(best, near), self._at(best, far))
            if step.inferred and not step.holds(*ends)[0]:
                yield Missing(int(ends[0][0]), step.stored, int(ends[1][0]))

    def _one_link(self, most: int | None) -> tuple[I32, F64] | None:
        link = self.parts[0]
        if len(self.parts) > 1 or not isinstance(link, Link) or not self.fixed:
            return None
        near, far = self._ends({}, link)
        step = self._step(link, near)
        if not step.inferred or (far not in self.fixed and not self.find):
            return None
        wanted = (
            self.store.graph.nodes if most is None or not self.find else max(2 * most, SHORTLIST)
        )
        nodes, chances = step.alone(self.fixed[near], wanted)
        if self.find:
            return nodes[None], chances
        return np.zeros((0, 1), np.int32), chances[nodes == self.fixed[far]].sum(keepdims=True)

    def _likeliest(self, parts: Parts) -> Parts:
        """The same parts, with each `or` replaced by its likeliest alternative."""
        for place, part in enumerate(parts):
            if isinstance(part, Either):
                choices = [parts[:place] + each + parts[place + 1 :] for each in part.alternatives]
                keep = frozenset(self.find)
                return self._likeliest(
                    max(choices, key=lambda each: self._solve(_start(), each, keep).chance.sum())
                )
        return parts

    def _solve(self, rows: _Rows, parts: Parts, keep: Channels) -> _Rows:
        """Extend bindings until every part has had its say, and keep only some channels."""
        while parts:
            self._spend(rows)
            bound = self.fixed.keys() | rows.nodes.keys()
            needs = {part: self._needs(part, parts, keep) - bound for part in parts}
            if ready := [part for part in parts if not needs[part]]:
                chance = np.prod([self._chance(rows, part) for part in ready], 0)
                parts = tuple(part for part in parts if needs[part])
                rows = _merged(
                    rows._replace(chance=rows.chance * chance), keep | channels_of(parts)
                )
            else:
                rows = self._bind(rows, self._next(needs, bound), parts)
        return rows

    def _needs(self, part: Part, parts: Parts, keep: Channels) -> Channels:
        """The channels that must be bound before a part is judged: not an `or`'s private ones."""
        if isinstance(part, Either):
            return part.channels & (
                keep | channels_of(other for other in parts if other is not part)
            )
        return part.channels

    def _next(self, needs: dict[Part, Channels], bound: set[int]) -> int:
        """A channel beside a bound one if there is any, and as far from the answer as may be."""
        positive = [part for part in needs if not isinstance(part, Absent)]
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
            nodes = np.full(len(rows.chance), self.chosen[channel], np.int32)
            return rows._replace(nodes=rows.nodes | {channel: nodes})
        proposals = list(self._proposals(rows, channel, parts)) or [
            self._anywhere(rows, channel, parts)
        ]
        which, nodes = map(np.concatenate, zip(*proposals, strict=True))
        pairs, _ = distinct({QUERY: which.astype(np.int32), channel: nodes}, [channel])
        rows = rows.take(pairs[QUERY])
        return rows._replace(nodes=rows.nodes | {channel: pairs[channel]})

    def _proposals(self, rows: _Rows, channel: int, parts: Parts) -> Iterator[tuple[I64, I32]]:
        for part in parts:
            if isinstance(part, Link) and channel in part.channels:
                near, _ = self._ends(rows.nodes, part)
                if near in self.fixed or near in rows.nodes:
                    yield from self._step(part, near).ends(self._at(rows.nodes, near), rows.worth)
            elif isinstance(part, Either):
                for alternative in part.alternatives:
                    if channel in bound_by(alternative):
                        positive = tuple(
                            each for each in alternative if not isinstance(each, Absent)
                        )
                        found = self._solve(_nested(rows), positive, frozenset([channel])).nodes
                        yield found[QUERY].astype(np.int64), found[channel]

    def _anywhere(self, rows: _Rows, channel: int, parts: Parts) -> tuple[I64, I32]:
        """With no bound channel to start from, each node at which one of the links may begin."""
        links = [link for link in positive_links(parts) if channel in link.channels]
        nodes = np.unique(np.concatenate([self._step(link, channel).starts() for link in links]))
        best = np.argsort(-rows.worth, kind="stable")[: 1 + MOST_ROWS // (1 + len(nodes))]
        return best.repeat(len(nodes)), np.tile(nodes, len(best))

    def _chance(self, rows: _Rows, part: Part) -> F64:
        if isinstance(part, Link):
            near, far = self._ends(rows.nodes, part)
            return self._step(part, near).chances(
                self._at(rows.nodes, near), self._at(rows.nodes, far), rows.worth
            )
        cases, which = distinct(rows.nodes, [each for each in rows.nodes if each in part.channels])
        worth = np.zeros(size(cases))
        np.maximum.at(worth, which, rows.worth)
        start, fails = _nested(_Rows(cases, worth, np.ones(len(rows.heed)))), np.ones(size(cases))
        for alternative in part.alternatives if isinstance(part, Either) else [part.parts]:
            found = self._solve(start, alternative, frozenset())
            fails[found.nodes[QUERY]] *= 1 - found.chance
        return fails[which] if isinstance(part, Absent) else 1 - fails[which]

    def _ends(self, nodes: Bindings, link: Link) -> tuple[int, int]:
        """A link's channels, with the one that was bound sooner first."""
        order = [*nodes, link.first, link.second]
        near, far = sorted(
            (link.first, link.second),
            key=lambda each: -1 if each in self.fixed else order.index(each),
        )
        return near, far

    def _step(self, link: Link, near: int) -> Step:
        relation = int(self.question.values[link.relation, 0])
        return Step(
            self.predictor, self.store, 2 * relation + (near != link.first) if relation >= 0 else -1
        )

    def _at(self, nodes: Bindings, channel: int) -> I32:
        return (
            np.full(size(nodes), self.fixed[channel], np.int32)
            if channel in self.fixed
            else nodes[channel]
        )

    def _spend(self, rows: _Rows) -> None:
        check_stop()
        self.work -= _ROWS_IN_A_STEP + len(rows.chance)
        if self.work < 0:
            raise LimitError("This query is too large to infer answers for. Try --rule exact.")


def _given_one(chances: F64) -> F64:
    """Answers' chances, given that one is missing. Each is that one, or else true beside it."""
    sought: F64 = chances / (chances.sum() + _DOUBT)
    return sought + (1 - sought) * _TRUSTED * chances


def _start() -> _Rows:
    return _Rows({QUERY: np.zeros(1, np.int32)}, np.ones(1), np.ones(1))


def _nested(rows: _Rows) -> _Rows:
    """The start of a search within each of some rows."""
    count = len(rows.chance)
    return _Rows(rows.nodes | {QUERY: np.arange(count, dtype=np.int32)}, np.ones(count), rows.worth)


def _merged(rows: _Rows, needed: Channels) -> _Rows:
    """Drop the channels that are not needed, and all but the likeliest bindings."""
    channels = [channel for channel in rows.nodes if channel in needed]
    if len(channels) + 1 < len(rows.nodes):
        nodes, which = distinct(rows.nodes, channels)
        with np.errstate(divide="ignore"):
            fails = np.bincount(which, np.log1p(-rows.chance), size(nodes))
        rows = _Rows(nodes, -np.expm1(fails) + 0.0, rows.heed)
    if len(rows.chance) > MOST_ROWS // 4:
        return rows.take(np.argsort(-rows.worth, kind="stable")[: MOST_ROWS // 4])
    return rows
