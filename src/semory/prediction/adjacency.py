"""A knowledge graph's links, indexed by node and then by kind.

A *group* is one node's links of one kind, such as everyone born in Lisbon. Its members are the
nodes at their far ends, so a group is also the set of nodes that share one fact.
"""

from typing import NamedTuple

import numpy as np

from semory.core.arrays import I32, I64, Array
from semory.core.ranges import ranges
from semory.multichannel.store.graph import Graph

PAGE = 32
"""How many kinds one entry of a directory covers."""
_ENTRY = np.dtype([("kinds", np.uint32), ("first", np.int32)], align=True)
_MOST_ENTRIES = 32_000_000
_BATCH = 500_000


class Adjacency(NamedTuple):
    """Node n owns groups `first[n]:first[n + 1]`, and group g links `start[g]:start[g + 1]`."""

    first: I32
    kind: I32
    """Each group's kind."""
    start: I32
    other: I32
    """Each link's far end."""
    back: I32
    """For each link, the group at its far end that has the link's owner as a member."""
    directory: Array
    """For each page of kinds and each node: a bit for each kind that it has, and the first of those
    groups. A very large graph has only the first pages, which hold the commonest kinds."""

    @classmethod
    def of(cls, graph: Graph) -> "Adjacency":
        opens = graph.group_starts()
        start, group = np.flatnonzero(opens), np.cumsum(opens, dtype=np.int32) - np.int32(1)
        other = np.require(graph.other, requirements=["C", "W"])
        first, kind = group[graph.start], graph.kind[start[:-1]]
        back, directory = group[_ways_back(graph)], _directory(first, kind)
        return cls(first, kind, start.astype(np.int32), other, back, directory)

    @property
    def nodes(self) -> int:
        return len(self.first) - 1

    def members(self, group: int) -> I32:
        """A group's members, in order. Group -1 has none."""
        return self.other[self.start[group] : self.start[group + 1] if group >= 0 else 0]

    def memberships(self, node: int) -> I32:
        """The groups that a node is a member of: one for each of its links."""
        return self.back[self.start[self.first[node]] : self.start[self.first[node + 1]]]

    def owners(self, groups: I32 | I64) -> I32:
        """The node that owns each group."""
        return (np.searchsorted(self.first, groups, "right") - 1).astype(np.int32)

    def sizes(self, groups: I32 | I64) -> I32:
        """How many members each group has. Group -1 has none."""
        return np.where(groups >= 0, self.start[groups + 1] - self.start[groups], np.int32(0))

    def all_members(self, groups: I32) -> tuple[I64, I32]:
        """The members of some groups: which of the groups each is in, and its node."""
        low = self.start[groups]
        which, places = ranges(low, low + self.sizes(groups))
        return which, self.other[places]


def _ways_back(graph: Graph) -> I64:
    """For each link, the place of the same fact's link at its far end."""
    places = np.empty(len(graph.kind), np.int64)
    for begin in range(0, len(places), _BATCH):
        some = slice(begin, begin + _BATCH)
        places[some] = graph.locate(graph.other[some], graph.kind[some] ^ 1, graph.owner[some])
    return places.clip(0, out=places)


def _directory(first: I32, kind: I32) -> Array:
    nodes = len(first) - 1
    pages = min(int(kind.max(initial=-1)) // PAGE + 1, _MOST_ENTRIES // max(nodes, 1))
    directory = np.zeros((pages, nodes), _ENTRY)
    owner, page = np.arange(nodes, dtype=np.int32).repeat(np.diff(first)), kind // PAGE
    opens = np.flatnonzero(np.diff(owner, prepend=-1) | np.diff(page, prepend=-1))
    kinds = np.bitwise_or.reduceat(np.uint32(1) << (kind % PAGE).view(np.uint32), opens)
    listed = page[opens] < pages
    places = page[opens[listed]], owner[opens[listed]]
    directory["kinds"][places], directory["first"][places] = kinds[listed], opens[listed]
    return directory
