"""Exact answers: bind one channel at a time, to the nodes that all of its links allow.

Parts that share no open channel are solved apart, and a channel is dropped as soon as nothing
needs it. So a query without cycles and with one answer variable costs no more than the facts
that it touches, however many paths join them.
"""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

import numpy as np

from semory.core.arrays import I32, I64, Mask
from semory.multichannel.query.bindings import (
    QUERY,
    Bindings,
    distinct,
    size,
    stacked,
    take,
    unique,
)
from semory.multichannel.query.budget import Budget
from semory.multichannel.query.matches import Columns, Matches, in_graph
from semory.multichannel.query.pattern import (
    STORED,
    Channels,
    Disjunction,
    Goal,
    Link,
    Negation,
    Parts,
    Predicate,
    Test,
    channels_of,
)
from semory.multichannel.query.queries import Queries
from semory.multichannel.store import search
from semory.multichannel.store.graph import Graph

_PATH = Predicate(STORED, 2, "+")


class Reasoning(Protocol):
    """What the joins leave to others: goals and tests."""

    graph: Graph
    budget: Budget

    def matches(self, predicate: Predicate, relations: I32, given: Columns) -> Matches:
        """The ways to complete each row of a goal's given arguments."""

    def passes(self, queries: Queries, rows: Bindings, test: Test) -> Mask:
        """Whether each row passes a test."""


class _HasChannels(Protocol):
    @property
    def channels(self) -> Channels: ...


T = TypeVar("T", bound=_HasChannels)


@functools.lru_cache(maxsize=4096)
def components(parts: tuple[T, ...], bound: Channels) -> tuple[tuple[T, ...], ...]:
    """Group parts that are tied by open channels. Small groups, which are cheap, come first."""
    groups: list[tuple[Channels, list[T]]] = []
    for part in parts:
        channels, members = part.channels - bound, [part]
        for group in [group for group in groups if group[0] & channels]:
            groups.remove(group)
            channels, members = channels | group[0], group[1] + members
        groups.append((channels, members))
    return tuple(sorted((tuple(sorted(group, key=parts.index)) for _, group in groups), key=len))


class Joins:
    """Solves parts of some queries, within one budget of work."""

    def __init__(self, reasoning: Reasoning, queries: Queries) -> None:
        self.reasoning, self.graph, self.queries = reasoning, reasoning.graph, queries
        self.sources = frozenset(queries.pattern.constants)
        self._spend, self._has_goals = reasoning.budget.spend, bool(queries.pattern.goals)

    def start(self) -> Bindings:
        """One row for each query, with nothing bound."""
        return {QUERY: np.arange(len(self.queries), dtype=np.int32)}

    def bound(self, rows: Bindings) -> Channels:
        return self.sources.union(rows)

    def solve(self, rows: Bindings, parts: Parts, keep: Sequence[int]) -> Bindings:
        """Each way to extend the rows so that the parts hold, as distinct rows of some channels."""
        wanted = frozenset(keep).difference(rows)
        pending: Parts = ()
        for group in components(parts, self.bound(rows)):
            if wanted & channels_of(group):
                pending += group
            else:
                rows = take(rows, self._holds(rows, group).nonzero()[0])
        if not size(rows):
            return dict.fromkeys((QUERY, *keep), rows[QUERY])
        if not pending:
            return unique(rows, keep)
        needed = channels_of(pending).union(keep, [QUERY])
        if not needed.issuperset(rows):
            rows = unique(rows, needed.intersection(rows))
        found = [
            self.solve(more, rest, keep) for _, more, rest in self._steps(rows, pending, needed)
        ]
        return found[0] if len(found) == 1 else unique(stacked(found), keep)

    def satisfied(self, rows: Bindings, parts: Parts) -> Mask:
        """Whether each row can be extended so that the parts hold."""
        alive = np.arange(size(rows))
        for group in components(parts, self.bound(rows)):
            alive = alive[self._holds(take(rows, alive), group)]
        mask = np.zeros(size(rows), bool)
        mask[alive] = True
        return mask

    def places(self, rows: Bindings, link: Link) -> I64:
        """Where the graph stores a link whose ends are bound. Negative where it does not."""
        near, far = self.nodes(rows, link.first), self.nodes(rows, link.second)
        return self.graph.locate(*self._in_graph(near, self._kinds(rows, link, link.second)), far)

    def nodes(self, rows: Bindings, channel: int) -> I32:
        """Each row's node on a channel that is bound, or is a source."""
        return rows[channel] if channel in rows else self.queries.source(channel)[rows[QUERY]]

    def matches(self, rows: Bindings, goal: Goal) -> Matches:
        """The ways to complete a goal in each row."""
        bound, arguments = self.bound(rows), enumerate(goal.arguments)
        given = {at: self.nodes(rows, channel) for at, channel in arguments if channel in bound}
        relations = np.full(size(rows), -1, np.int32)
        if goal.relation is not None:
            relations = self.queries.values[goal.relation][rows[QUERY]]
        return self.reasoning.matches(goal.predicate, relations, given)

    def unified(
        self, rows: Bindings, channels: Sequence[int], columns: Columns
    ) -> tuple[Bindings, I64 | None]:
        """Put each column on the channel at its place. Also gives the rows kept, if not all are.

        A row is dropped where it has another node on such a channel already.
        """
        rows, agree = dict(rows), []
        for at, nodes in columns.items():
            if channels[at] in rows or channels[at] in self.sources:
                agree.append(self.nodes(rows, channels[at]) == nodes)
            else:
                rows[channels[at]] = nodes
        if not agree:
            return rows, None
        kept = np.logical_and.reduce(agree).nonzero()[0]
        return take(rows, kept), kept

    def _holds(self, rows: Bindings, group: Parts) -> Mask:
        if not size(rows):
            return np.zeros(0, bool)
        channels, part = channels_of(group), group[0]
        self._spend(size(rows))
        if isinstance(part, Link) and channels <= self.bound(rows):
            return self.places(rows, part) >= 0
        if isinstance(part, Test) and len(group) == 1:
            return self.reasoning.passes(self.queries, rows, part)
        rows, which = distinct(rows, channels.intersection(rows))
        if isinstance(part, Negation) and len(group) == 1:
            return ~self.satisfied(rows, part.parts)[which]
        mask = np.zeros(size(rows), bool)
        for parents, more, rest in self._steps(rows, group, frozenset()):
            mask[parents[self.satisfied(more, rest)]] = True
        return mask[which]

    def _steps(
        self, rows: Bindings, parts: Parts, needed: Channels
    ) -> Iterator[tuple[I64, Bindings, Parts]]:
        """Longer rows, the row that each came from, and the parts that are left to hold."""
        channel, links = _next_channel(parts, self.sources, frozenset(rows))
        either = next((part for part in parts if isinstance(part, Disjunction)), None)
        goal = _next_goal(parts, self.sources, frozenset(rows)) if self._has_goals else None
        if goal:
            yield self._through(rows, goal, tuple(p for p in parts if p is not goal), needed)
        elif links:
            rest = tuple(part for part in parts if part not in links)
            only_one = channel not in needed and channel not in channels_of(rest)
            parents, nodes = self._neighbours(rows, channel, links, only_one)
            yield parents, take(rows, parents) | {channel: nodes}, rest
        elif either:
            rest = tuple(part for part in parts if part is not either)
            for alternative in either.alternatives:
                yield np.arange(size(rows)), rows, alternative + rest
        else:
            channel, link = self._entry(parts)
            parents, nodes = self._members(rows, channel, link)
            yield parents, take(rows, parents) | {channel: nodes}, parts

    def _through(
        self, rows: Bindings, goal: Goal, rest: Parts, needed: Channels
    ) -> tuple[I64, Bindings, Parts]:
        """The step of `_steps` that works out a goal."""
        idle = goal.channels - self.bound(rows) - needed - channels_of(rest)
        if idle and goal.predicate == _PATH and goal.link and len(goal.channels) == 2:
            return np.arange(size(rows)), rows, (goal.link, *rest)  # Any path has a first step.
        parents, columns, _ = self.matches(rows, goal)
        more, kept = self.unified(take(rows, parents), goal.arguments, columns)
        return parents if kept is None else parents[kept], more, rest

    def _entry(self, parts: Parts) -> tuple[int, Link]:
        """Where to begin when nothing is bound: at an answer variable if there is one."""
        ends = [(end, part) for part in parts if isinstance(part, Link) for end in part.channels]
        return min(ends, key=lambda pair: (pair[0] not in self.queries.find, pair[0]))

    def _neighbours(
        self, rows: Bindings, channel: int, links: tuple[Link, ...], only_one: bool
    ) -> tuple[I64, I32]:
        near = np.concatenate([self.nodes(rows, a.first + a.second - channel) for a in links])
        kinds = np.concatenate([self._kinds(rows, link, channel) for link in links])
        spans = self.graph.spans(*self._in_graph(near, kinds))
        low, high = (each.reshape(len(links), -1) for each in spans)
        work = int((high - low).min(axis=0).sum())
        room = size(rows) if only_one else work
        self._spend(room, searches=work * (len(links) > 1))
        parents, nodes = np.empty(room, np.int64), np.empty(room, np.int32)
        intersect = search.intersect.sized(work + len(near))
        count = intersect(self.graph.other, low, high, 1 if only_one else room, parents, nodes)
        return parents[:count], nodes[:count]

    def _members(self, rows: Bindings, channel: int, link: Link) -> tuple[I64, I32]:
        kinds = self._kinds(rows, link, channel) ^ 1
        members = [self.graph.members(kind) if kind >= 0 else kinds[:0] for kind in kinds]
        counts = [len(nodes) for nodes in members]
        self._spend(sum(counts))
        return np.arange(size(rows)).repeat(counts), np.concatenate(members)

    def _in_graph(self, nodes: I32, kinds: I32) -> tuple[I32, I32]:
        return (nodes, kinds) if self.queries.stored else in_graph(self.graph, nodes, kinds)

    def _kinds(self, rows: Bindings, link: Link, towards: int) -> I32:
        kinds: I32 = 2 * self.queries.values[link.relation] + (towards != link.second)
        return kinds[rows[QUERY]]


@functools.lru_cache(maxsize=4096)
def _next_channel(parts: Parts, sources: Channels, known: Channels) -> tuple[int, tuple[Link, ...]]:
    """The open channel that is most tightly tied to bound ones, and the links that tie it."""
    ties: dict[int, list[Link]] = {}
    for part in parts:
        if isinstance(part, Link) and part.first != part.second:
            open_ends = part.channels - sources - known
            if len(open_ends) == 1:
                ties.setdefault(min(open_ends), []).append(part)

    def tightness(channel: int) -> tuple[bool, int]:
        # Tied to sources alone, a channel would pair each of its nodes with every row.
        return bool(channels_of(ties[channel]) & known), len(ties[channel])

    channel = max(ties, key=tightness, default=-1)
    return channel, tuple(ties.get(channel, ()))


@functools.lru_cache(maxsize=4096)
def _next_goal(parts: Parts, sources: Channels, known: Channels) -> Goal | None:
    """The goal to work out next. A link that is as tightly tied costs less, and goes first."""

    def tie(channels: Iterable[int]) -> int:
        return 2 if known.intersection(channels) else bool(sources.intersection(channels))

    def promise(goal: Goal) -> tuple[int, int, bool]:
        open_ends = goal.channels - known - sources
        # Paths mostly lead from the many to the few, so forward is the cheaper way.
        return tie(goal.arguments), -len(open_ends), goal.arguments[0] not in open_ends

    goal = max((part for part in parts if isinstance(part, Goal)), key=promise, default=None)
    others = [part for part in parts if isinstance(part, Link | Disjunction)]
    _, links = _next_channel(parts, sources, known)
    if goal is None or (others and not tie(goal.arguments)):
        return None
    return None if links and tie(channels_of(links)) >= tie(goal.arguments) else goal
