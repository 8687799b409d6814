"""Paths over stored links, followed from whichever end is known. A cycle is passed round once."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from semory.core.arrays import I32, I64
from semory.core.ranges import ranges
from semory.multichannel.query import _paths
from semory.multichannel.query.bindings import QUERY, distinct
from semory.multichannel.query.budget import Budget
from semory.multichannel.query.matches import Columns, Matches, in_graph
from semory.multichannel.store.graph import Graph

_FIRST_ROOM, _ROOM_FOR_A_NODE, _GROWTH = 1_024, 12, 4


class _Search:
    """The nodes that each of some nodes reaches, found with ever more room."""

    def __init__(self, paths: "Paths", nodes: I32, kinds: I32, reflexive: bool) -> None:
        starts, self.which = distinct({QUERY: kinds, 0: nodes}, [0])
        self.paths, self.reflexive, self.terms = paths, reflexive, starts[0]
        self.nodes, self.kinds = in_graph(paths.graph, starts[0], starts[QUERY])
        self.room = _FIRST_ROOM + _ROOM_FOR_A_NODE * len(self.nodes)
        self.bounds, self.done = np.zeros(len(self.nodes) + 1, np.int64), 0
        self.pieces: list[I32] = []

    def advance(self) -> bool:
        """Search on, and say whether that was the end."""
        paths, graph, done = self.paths, self.paths.graph, self.done
        before = int(self.bounds[done])
        room = min(self.room, paths.budget.most + 1 - before)
        lists, ends = np.empty((2, room), np.int32), self.bounds[done + 1 :]
        links, starts = (
            (graph.start, graph.kind, graph.other),
            (self.nodes[done:], self.kinds[done:]),
        )
        reach = _paths.reach.sized(min(room, len(graph.other) * len(ends)))
        count = reach(
            links, *starts, self.reflexive, paths.seen, paths.mark, lists[0], lists[1], ends
        )
        paths.mark += count + 1
        self.pieces.append(lists[:, : ends[count - 1] if count else 0])
        ends[:count] += before
        self.done += count
        self.room *= _GROWTH
        finished = self.done == len(self.nodes)
        paths.budget.spend(before + (self.pieces[-1].shape[1] if finished else room))
        return finished

    def reached(self) -> "_Reached":
        found, steps = self.pieces[0] if len(self.pieces) == 1 else np.hstack(self.pieces)
        if self.reflexive:  # A term that is no node was searched for as node 0.
            found[self.bounds[:-1]] = self.terms
        return _Reached(self.which, self.bounds, found, steps)


class _Reached(NamedTuple):
    which: I64
    """The start of each row."""
    bounds: I64
    found: I32
    steps: I32


class Paths:
    """Follows the paths of one batch."""

    def __init__(self, graph: Graph, hidden: int, budget: Budget) -> None:
        self.graph, self.hidden, self.budget = graph, hidden, budget
        self.mark = 1

    @cached_property
    def seen(self) -> I32:
        return np.zeros(self.graph.nodes + 1, np.int32)

    def matches(self, relations: I32, given: Columns, reflexive: bool) -> Matches:
        """Each row's paths in its own relation, from or to the nodes that are given."""
        if len(given) == 2:
            return self._between(relations, given, reflexive)
        if not given:
            parents, firsts = self._starts(relations, reflexive)
            rows, columns, steps = self.matches(relations[parents], {0: firsts}, reflexive)
            return Matches(parents[rows], {0: firsts[rows], **columns}, steps)
        ((end, nodes),) = given.items()
        search = _Search(self, nodes, 2 * relations + end, reflexive)
        while not search.advance():
            pass
        which, bounds, found, steps = search.reached()
        if len(which) == len(bounds) - 1:  # No two rows share a start.
            row_of = np.empty_like(which)
            row_of[which] = np.arange(len(which))
            return Matches(row_of.repeat(np.diff(bounds)), {1 - end: found}, steps)
        self.budget.spend(int(np.diff(bounds)[which].sum()))
        parents, places = ranges(bounds[which], bounds[which + 1])
        return Matches(parents, {1 - end: found[places]}, steps[places])

    def chain(self, relation: int, first: int, last: int, reflexive: bool) -> I64:
        """The places in the graph of the links of a shortest path."""
        if reflexive and first == last:
            return np.empty(0, np.int64)
        start, relations = np.array([[first], [relation]], np.int32)
        _, columns, steps = self.matches(relations, {0: start}, reflexive=False)
        assert steps is not None
        distance = dict(zip(columns[1].tolist(), steps.tolist(), strict=True))
        stops = [last]
        for depth in range(distance[last] - 1, 0, -1):
            earlier = self.graph.neighbours(stops[-1], 2 * relation + 1).tolist()
            stops.append(next(node for node in earlier if distance.get(node) == depth))
        nodes = np.array([first, *reversed(stops)], np.int32)
        return self.graph.locate(nodes[:-1], 2 * relations.repeat(len(stops)), nodes[1:])

    def _between(self, relations: I32, given: Columns, reflexive: bool) -> Matches:
        """Search from both ends in turn, so that the cost is near that of the cheaper way."""
        searches = [_Search(self, given[end], 2 * relations + end, reflexive) for end in (0, 1)]
        while not searches[end := int(searches[1].room < searches[0].room)].advance():
            pass
        which, bounds, found, steps = searches[end].reached()
        keys = np.arange(len(bounds) - 1).repeat(np.diff(bounds)) << 32 | found
        order, wanted = keys.argsort(), which << 32 | given[1 - end]
        keys = np.append(keys[order], -1)
        places = keys[:-1].searchsorted(wanted)
        parents = np.flatnonzero(keys[places] == wanted)
        return Matches(parents, {}, steps[order[places[parents]]])

    def _starts(self, relations: I32, reflexive: bool) -> tuple[I64, I32]:
        """For each row, every node at which a path begins. One of no steps begins in any fact."""
        if reflexive:
            degrees = np.diff(self.graph.start[self.hidden :])
            members = [np.flatnonzero(degrees).astype(np.int32) + self.hidden] * len(relations)
        else:
            members = [self.graph.members(2 * r) if r >= 0 else relations[:0] for r in relations]
        counts = [len(nodes) for nodes in members]
        self.budget.spend(sum(counts))
        return np.arange(len(relations)).repeat(counts), np.concatenate(members)
