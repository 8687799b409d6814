"""Probabilities for whole queries, in which any link may be a missing fact: a beam search.

Channels (the query's variables) are bound one at a time, from its names towards its answer. Each
binding carries its proof: the facts that it needs and the network lacks. An answer's probability is
that of at least one of its proofs holding. An `or` or a `not` is searched on its own, and joins the
proof as one event. Only the likeliest bindings are kept. `goals` scores paths, derived relations,
relation variables and comparisons.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, I64
from semory.core.errors import LimitError
from semory.core.threads import check_stop
from semory.multichannel.query.bindings import QUERY, Bindings, distinct, size, take, without
from semory.multichannel.query.pattern import (
    Channels,
    Disjunction,
    Goal,
    Link,
    Negation,
    Part,
    Parts,
    Test,
    bound_by,
    channels_of,
    positive_parts,
)
from semory.multichannel.query.queries import Queries
from semory.multichannel.store.long_term import Store
from semory.prediction.evidence.gathering import SHORTLIST
from semory.prediction.probabilities.atoms import MOST_ROWS, AtomScorer
from semory.prediction.probabilities.beam import Beam
from semory.prediction.probabilities.goals import GoalScorer
from semory.prediction.probabilities.proofs import Proofs, numbered
from semory.prediction.probabilities.scorer import Scorer

_BUDGET = 10_000_000
_ROWS_IN_A_STEP = 30_000


class MissingLink(NamedTuple):
    """A link that an answer needs, from the end at which it was inferred."""

    subject: int
    stored_kind: int
    answer: int


class BeamSearch:
    """Works on one query."""

    def __init__(self, scorer: Scorer, store: Store, query: Queries) -> None:
        self.scorer, self.store, self.query = scorer, store, query
        self.parts, self.find = query.pattern.parts, query.find
        self.fixed = {channel: int(query.source(channel)[0]) for channel in query.pattern.constants}
        self.chosen: dict[int, int] = {}
        self.budget = _BUDGET
        self.goals = GoalScorer(scorer, store, query)

    def likely(self, exact: I32, most: int | None) -> tuple[I32, F64]:
        """The answers that are not exact, and the probability of each."""
        if found := self._one_link(most):
            return found
        answers, probabilities = self._answers(self.parts)
        if not self.find:
            return np.zeros((0, 1), np.int32), probabilities.sum(keepdims=True)
        known = {QUERY: np.zeros(exact.shape[1], np.int32)}
        new = without(answers, known | dict(zip(self.find, exact, strict=True)))
        return np.array([answers[channel][new] for channel in self.find]), probabilities[new]

    def best_proof(self, answer: I32) -> tuple[dict[int, int], list[MissingLink]]:
        """The likeliest binding that gives an answer, and its links that are not stored."""
        self.chosen = dict(zip(self.find, answer.tolist(), strict=True))
        parts = self._likeliest(self.parts)
        links = list(positive_parts(parts))
        rows = self._solve(Beam.start(), parts, channels_of(links).union(self.find))
        best = take(rows.nodes, np.argsort(-rows.priority, kind="stable")[:1])
        if not size(best):
            return {}, []
        binding = {channel: int(nodes[0]) for channel, nodes in best.items() if channel != QUERY}
        return binding, list(self._missing_links(best, links))

    def _missing_links(self, best: Bindings, links: list[Link | Goal]) -> Iterator[MissingLink]:
        for link in links:
            if isinstance(link, Goal) or not self.query.stored:
                yield from (MissingLink(*each) for each in self.goals.missing(best, link))
                continue
            near, far = self._ends(best, link)
            atom, ends = self._atom(link, near), (self._at(best, near), self._at(best, far))
            if atom.predictable and not atom.is_stored(*ends)[0]:
                yield MissingLink(int(ends[0][0]), atom.stored_kind, int(ends[1][0]))

    def _one_link(self, most: int | None) -> tuple[I32, F64] | None:
        """The candidates of a query that is one link from a name."""
        link = self.parts[0]
        if len(self.parts) > 1 or not isinstance(link, Link) or not (self.fixed and self.find):
            return None
        near, _ = self._ends({}, link)
        atom = self._atom(link, near)
        if not (atom.predictable and self.query.stored):
            return None
        wanted = self.store.graph.nodes if most is None else max(2 * most, SHORTLIST)
        ((nodes, probabilities),) = atom.answers([self.fixed[near]], wanted)
        return nodes[None], probabilities

    def _answers(self, parts: Parts) -> tuple[Bindings, F64]:
        rows = self._solve(Beam.start(), parts, frozenset(self.find))
        answers, which = distinct(rows.nodes, self.find)
        return answers, rows.proofs.any_holds(which, size(answers))

    def _likeliest(self, parts: Parts) -> Parts:
        """The same parts, with each `or` replaced by its likeliest alternative."""
        for place, part in enumerate(parts):
            if isinstance(part, Disjunction):
                choices = [parts[:place] + each + parts[place + 1 :] for each in part.alternatives]
                return self._likeliest(max(choices, key=lambda each: self._answers(each)[1].sum()))
        return parts

    def _solve(self, rows: Beam, parts: Parts, keep: Channels) -> Beam:
        """Extend bindings until every part is scored. Channels other than `keep` may be dropped."""
        while parts:
            self._spend(rows)
            bound = self.fixed.keys() | rows.nodes.keys()
            needs = {part: self._needs(part, parts, keep) - bound for part in parts}
            if ready := [part for part in parts if not needs[part]]:
                proofs, priority = rows.proofs, rows.priority
                # Links go first, so that an `or` or a `not` can take them as given.
                for part in sorted(ready, key=lambda part: not isinstance(part, Link)):
                    proofs = proofs.needing(*self._event(rows.nodes, proofs, priority, part))
                parts = tuple(part for part in parts if needs[part])
                rows = rows._replace(proofs=proofs)
                if parts:
                    rows = rows.merged(keep | channels_of(parts)).pruned()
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
        left = left & self.query.pattern.relation_channels or left
        for _ in positive:
            left = left - nearer or left
            nearer |= channels_of(part for part in positive if part.channels & nearer)
        return min(left)

    def _bind(self, rows: Beam, channel: int, parts: Parts) -> Beam:
        """Each binding with each node that any part proposes for a channel."""
        if channel in self.chosen:
            nodes = np.full(size(rows.nodes), self.chosen[channel], np.int32)
            return rows._replace(nodes=rows.nodes | {channel: nodes})
        proposals = list(self._proposals(rows, channel, parts))
        proposals = proposals or [self._anywhere(rows, channel, parts)]
        which, nodes = map(np.concatenate, zip(*proposals, strict=True))
        pairs, _ = distinct({QUERY: which.astype(np.int32), channel: nodes}, [channel])
        rows = rows.take(pairs[QUERY])
        return rows._replace(nodes=rows.nodes | {channel: pairs[channel]})

    def _proposals(self, rows: Beam, channel: int, parts: Parts) -> Iterator[tuple[I64, I32]]:
        for part in parts:
            if isinstance(part, Link | Goal) and channel in part.channels:
                if part.channels.isdisjoint([*self.fixed, *rows.nodes]):
                    continue
                if isinstance(part, Goal) or not self.query.stored:
                    yield from self.goals.proposals(rows.nodes, rows.priority, part, channel)
                else:
                    near, _ = self._ends(rows.nodes, part)
                    subjects = self._at(rows.nodes, near)
                    yield from self._atom(part, near).ends(subjects, rows.priority)
            elif isinstance(part, Disjunction):
                for alternative in part.alternatives:
                    if channel in bound_by(alternative):
                        start = Beam.nested(rows.nodes, rows.proofs.granted(), rows.priority)
                        found = self._solve(start, _positive(alternative), frozenset([channel]))
                        yield found.nodes[QUERY].astype(np.int64), found.nodes[channel]

    def _anywhere(self, rows: Beam, channel: int, parts: Parts) -> tuple[I64, I32]:
        """With no bound channel to start from, each node at which one of the links may begin."""
        starts = [
            self._atom(part, channel).starts()
            if isinstance(part, Link)
            else self.goals.starts(part, channel)
            for part in positive_parts(parts)
            if channel in part.channels
        ]
        nodes = np.unique(np.concatenate(starts))
        best = np.argsort(-rows.priority, kind="stable")[: 1 + MOST_ROWS // (1 + len(nodes))]
        return best.repeat(len(nodes)), np.tile(nodes, len(best))

    def _event(self, nodes: Bindings, proofs: Proofs, priority: F64, part: Part) -> tuple[I64, F64]:
        """For each binding, the event that a part holds, and its probability given the proof."""
        if isinstance(part, Goal | Test) or (isinstance(part, Link) and not self.query.stored):
            return self.goals.event(nodes, priority, part)
        if isinstance(part, Link):
            near, far = self._ends(nodes, part)
            atom, ends = self._atom(part, near), (self._at(nodes, near), self._at(nodes, far))
            return atom.events(*ends), atom.probabilities(*ends, priority)
        given = proofs.granted() if self._overlaps(part) else Proofs.certain(size(nodes))
        cases, which = distinct(nodes, [each for each in nodes if each in part.channels])
        _, first, which = np.unique(numbered(which, given.events.sum(1)), True, True)
        best = np.zeros(len(first))
        np.maximum.at(best, which, priority)
        start = Beam.nested(
            take({each: nodes[each] for each in cases}, first), given.take(first), best
        )
        found = [self._solve(start, each, frozenset()) for each in _alternatives(part)]
        case = np.concatenate([rows.nodes[QUERY] for rows in found], dtype=np.int64)
        events, chances = Proofs.stacked([rows.proofs for rows in found]).either(case, len(first))
        if isinstance(part, Negation):
            return -events[which], 1 - chances[which]
        return events[which], chances[which]

    def _overlaps(self, part: Part) -> bool:
        """Whether a part may need a fact that the rest of the query needs too."""
        inside = set(_links_in((part,)))
        own, others = (
            {self._atom(link, link.first).kind >> 1 for link in links}
            for links in (inside, set(_links_in(self.parts)) - inside)
        )
        return bool(own & others)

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

    def _spend(self, rows: Beam) -> None:
        check_stop()
        self.budget -= _ROWS_IN_A_STEP + size(rows.nodes)
        if self.budget < 0:
            raise LimitError("This query is too large to infer answers for. Try --rule exact.")


def _yes_or_no(probabilities: F64) -> tuple[I32, F64]:
    """The one answer of a query with no variable, from the one probability or none."""
    return np.zeros((0, 1), np.int32), probabilities.sum(keepdims=True)


def _positive(parts: Iterable[Part]) -> Parts:
    return tuple(part for part in parts if not isinstance(part, Negation | Test))


def _alternatives(part: Negation | Disjunction) -> tuple[Parts, ...]:
    return part.alternatives if isinstance(part, Disjunction) else (part.parts,)


def _links_in(parts: Parts) -> Iterator[Link]:
    for part in parts:
        if isinstance(part, Link):
            yield part
        elif isinstance(part, Negation | Disjunction):
            yield from _links_in(sum(_alternatives(part), ()))
