"""The knowledge graph, or long-term memory (section 3): interface nodes, stored sparsely.

An interface node joins two feature nodes and a relation. It is stored as two *links*, one at each
feature node. A link's *kind* is `2 * relation` at the first argument and `2 * relation + 1` at
the second, so `kind ^ 1` is the way back.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, I64, U64, Mask
from semory.core.errors import InputError, LimitError
from semory.multichannel.store import search


class Triples(NamedTuple):
    """Interface nodes as columns. Without `weight`, each has weight 1."""

    subject: I32
    relation: I32
    object: I32
    weight: F64 | None = None


@dataclass(frozen=True, eq=False)
class Graph:
    """Node n's links lie at `start[n]:start[n + 1]`, sorted by `kind` and then by `other`."""

    start: I64
    kind: I32
    other: I32
    weight: F64
    """One for each link, or empty where every weight is 1."""
    relations: int

    @classmethod
    def build(cls, triples: Triples, nodes: int, relations: int) -> "Graph":
        """Store triples. One that is given twice is stored once, with its greatest weight."""
        node_bits, kind_bits = nodes.bit_length(), relations.bit_length() + 1
        if 2 * node_bits + kind_bits > 64:
            raise LimitError(
                f"{nodes:,} nodes with {relations:,} relations is too large a network."
            )
        keys, weight = _distinct(_link_keys(triples, node_bits, kind_bits), triples.weight)
        start = keys.searchsorted(np.arange(nodes + 1, dtype=np.uint64) << kind_bits + node_bits)
        other = keys.astype(np.int32)
        other &= (1 << node_bits) - 1
        keys >>= node_bits
        kind = keys.astype(np.int32)
        kind &= (1 << kind_bits) - 1
        return cls(start, kind, other, weight, relations)

    @property
    def nodes(self) -> int:
        return len(self.start) - 1

    @cached_property
    def owner(self) -> I32:
        """The node at which each link is stored."""
        return np.repeat(np.arange(self.nodes, dtype=np.int32), np.diff(self.start))

    @cached_property
    def sizes(self) -> I64:
        """How many interface nodes each relation has."""
        counts = np.zeros(2 * self.relations, np.int64)
        np.add.at(counts, self.kind, 1)  # bincount would first copy them all as 64-bit numbers.
        return counts[::2]

    def triples(self) -> Triples:
        """Every interface node, sorted by subject, relation and object."""
        forward = np.flatnonzero(self.kind & 1 == 0)
        weight = self.weight[forward] if len(self.weight) else None
        return Triples(self.owner[forward], self.kind[forward] >> 1, self.other[forward], weight)

    def spans(self, nodes: I32, kinds: I32) -> tuple[I64, I64]:
        """For each node and kind, where its links begin and end."""
        low, high = np.empty((2, len(nodes)), np.int64)
        search.spans.sized(len(nodes))(self.start, self.kind, nodes, kinds, low, high)
        return low, high

    def neighbours(self, node: int, kind: int) -> I32:
        """The nodes at the far end of one node's links of one kind, in order."""
        low, high = self.start[node : node + 2]
        first, last = np.searchsorted(self.kind[low:high], [kind, kind + 1]) + low
        return self.other[first:last]

    def locate(self, nodes: I32, kinds: I32, others: I32) -> I64:
        """Each link's place. It is negative for a link that is not stored."""
        places = np.empty(len(nodes), np.int64)
        locate = search.locate.sized(len(nodes))
        locate(self.start, self.kind, self.other, nodes, kinds, others, places)
        return places

    def members(self, kind: int) -> I32:
        """The nodes that have a link of one kind, in order."""
        nodes, bounds = self._members
        return nodes[bounds[kind] : bounds[kind + 1]]

    def group_starts(self) -> Mask:
        """Whether each link is the first of its kind at its node, and then True for the end."""
        first = np.ones(len(self.kind) + 1, bool)
        first[1:-1] = self.kind[1:] != self.kind[:-1]
        first[self.start] = True
        return first

    def with_triples(self, triples: Triples) -> "Graph":
        """Splice triples in, with no sorting of what is here. A stored one takes its new weight."""
        fresh = Graph.build(triples, self.nodes, self.relations)
        places = self.locate(fresh.owner, fresh.kind, fresh.other)
        new = places < 0
        weight = self.weight
        if len(weight) or len(fresh.weight):
            weight, given = self.weights().copy(), fresh.weights()
            weight[places[~new]] = given[~new]
            weight = np.insert(weight, ~places[new], given[new])
        return Graph(
            self.start + self._shift(fresh.owner[new]),
            np.insert(self.kind, ~places[new], fresh.kind[new]),
            np.insert(self.other, ~places[new], fresh.other[new]),
            weight,
            self.relations,
        )

    def without_triples(self, triples: Triples) -> "Graph":
        """Cut triples out. Those that are not stored are passed over."""
        doomed = Graph.build(triples, self.nodes, self.relations)
        places = self.locate(doomed.owner, doomed.kind, doomed.other)
        found = places >= 0
        return Graph(
            self.start - self._shift(doomed.owner[found]),
            np.delete(self.kind, places[found]),
            np.delete(self.other, places[found]),
            np.delete(self.weight, places[found]) if len(self.weight) else self.weight,
            self.relations,
        )

    def keeping(self, keep: Mask) -> "Graph":
        """Only the links that a mask keeps. A link's way back is not kept or cut with it."""
        places = np.flatnonzero(keep)
        weight = self.weight.take(places) if len(self.weight) else self.weight
        start = places.searchsorted(self.start).astype(np.int64)
        return Graph(start, self.kind.take(places), self.other.take(places), weight, self.relations)

    def renumbered(
        self, node_map: I32 | None, nodes: int, relation_map: I32 | None, relations: int
    ) -> "Graph":
        """Make room for new nodes and relations. Each map rises, so the links stay in order."""
        start, kind, other = self.start, self.kind, self.other
        if node_map is not None:
            start = np.zeros(nodes + 1, np.int64)
            start[node_map + 1] = np.diff(self.start)
            start, other = np.cumsum(start), node_map.take(other)
        if relation_map is not None:
            kind = np.column_stack([2 * relation_map, 2 * relation_map + 1]).ravel().take(kind)
        return Graph(start, kind, other, self.weight, relations)

    def weights(self) -> F64:
        """Each link's weight."""
        return self.weight if len(self.weight) else np.ones(len(self.other))

    def weights_at(self, places: I64) -> F64:
        """The weights of some links."""
        return self.weight[places] if len(self.weight) else np.ones(len(places))

    def verify(self) -> None:
        start, kind, other, weight = arrays = self.start, self.kind, self.other, self.weight
        sound = (
            [(array.dtype.str[1:], array.ndim) for array in arrays]
            == [("i8", 1), ("i4", 1), ("i4", 1), ("f8", 1)]
            and len(start) > 0
            and start[0] == 0
            and start[-1] == len(kind) == len(other)
            and (start[1:] >= start[:-1]).all()
            and len(weight) in (0, len(other))
            and (np.isfinite(weight) & (weight >= 0)).all()
            and kind.view(np.uint32).max(initial=0) < max(2 * self.relations, len(kind) == 0)
            and other.view(np.uint32).max(initial=0) < max(self.nodes, len(other) == 0)
            and self._in_order()
        )
        if not sound:
            raise InputError("The network's links are out of range or out of order.")

    def _in_order(self) -> bool:
        kind, other = self.kind, self.other
        rises = np.ones(len(kind) + 1, bool)
        rises[1:-1] = (kind[1:] > kind[:-1]) | (kind[1:] == kind[:-1]) & (other[1:] > other[:-1])
        rises[self.start] = True
        return bool(rises.all())

    def _shift(self, owners: I32) -> I64:
        """How many of these links, which are sorted by owner, lie before each node's own."""
        runs = np.diff(owners, prepend=-1, append=self.nodes)
        return np.repeat(np.arange(len(owners) + 1), runs)

    @cached_property
    def _members(self) -> tuple[I32, I64]:
        first = self.group_starts()[:-1]
        keys = self.kind[first].astype(np.int64) << 32 | self.owner[first]
        keys.sort()
        return keys.astype(np.int32), np.searchsorted(keys, np.arange(2 * self.relations + 1) << 32)


def _link_keys(triples: Triples, node_bits: int, kind_bits: int) -> U64:
    """Each link as one number, whose bits are its node, its kind and its far end.

    The work is done in place, because fresh memory costs as much as the sort.
    """
    subject, relation, object_ = (np.asarray(c, np.int32).view(np.uint32) for c in triples[:3])
    keys = np.array([subject, object_], np.uint64)
    keys <<= kind_bits - 1
    keys |= relation
    keys <<= 1 + node_bits
    keys[0] |= object_
    keys[1] |= subject | 1 << node_bits
    return keys.ravel()


def _distinct(keys: U64, weight: F64 | None) -> tuple[U64, F64]:
    """The keys in order, once each, and their greatest weights. `weight` repeats along the keys."""
    if weight is None or (weight == 1).all():
        keys.sort()
        weight = np.empty(0)
    else:
        order = _sorting_order(keys)
        keys, weight = keys[order], weight.take(order, mode="wrap")
    first = np.append(True, keys[1:] != keys[:-1])
    if first.all():
        return keys, weight
    return keys[first], np.maximum.reduceat(weight, first.nonzero()[0]) if len(weight) else weight


def _sorting_order(keys: U64) -> I64:
    """As `keys.argsort()`, in under half the time for millions.

    NumPy sorts values much faster than it finds their order. So each key's place takes the room of
    its last bits, and the little disorder that this leaves is put right afterwards.
    """
    bits = len(keys).bit_length()
    rough = keys >> max(0, int(keys.max(initial=0)).bit_length() + bits - 64) << bits
    rough |= np.arange(len(keys), dtype=np.uint64)
    rough.sort()
    order = (rough & (1 << bits) - 1).view(np.int64)
    return order[keys[order].argsort(kind="stable")]
