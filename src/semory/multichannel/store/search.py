"""Kernels that find links in a `Graph`, by binary search among a node's own.

The searches take no branch on what they read, because a processor cannot predict such a branch.
"""

import numpy as np

from semory.core.arrays import I32, I64
from semory.core.kernels import helper, kernel, prefetch


@helper(_nrt=False)
def first_at_least(values: I32, low: int, high: int, wanted: int) -> int:
    """The first place in the sorted `values[low:high]` that holds `wanted` or more, or `high`."""
    size = high - low
    while size > 0:
        half = size >> 1
        low += (size - half) * (values[np.uint64(low + half)] < wanted)
        size = half
    return low


@helper(_nrt=False)
def link_span(start: I64, kind: I32, node: int, wanted: int) -> tuple[int, int]:
    """Where a node's links of one kind begin and end."""
    low, high = start[node], start[node + 1]
    return first_at_least(kind, low, high, wanted), first_at_least(kind, low, high, wanted + 1)


@helper()
def _look_ahead(start: I64, nodes: I32, i: int, links: I32) -> None:
    """Fetch the links of a node whose turn is near, and the start of one whose turn comes later."""
    if i + 16 < len(nodes):
        prefetch(start, nodes[i + 16])
        prefetch(links, start[nodes[i + 8]])
        prefetch(links, start[nodes[i + 8] + 1])


@kernel()
def spans(start: I64, kind: I32, nodes: I32, kinds: I32, low: I64, high: I64) -> None:
    """For each node and kind, the range of places that its links take."""
    for i in range(len(nodes)):
        _look_ahead(start, nodes, i, kind)
        low[i], high[i] = link_span(start, kind, nodes[i], kinds[i])


@kernel()
def locate(
    start: I64, kind: I32, other: I32, nodes: I32, kinds: I32, others: I32, places: I64
) -> None:
    """Each link's place; for one that is absent, the complement (~) of where it would go."""
    for i in range(len(nodes)):
        _look_ahead(start, nodes, i, kind)
        _look_ahead(start, nodes, i, other)
        low, high = link_span(start, kind, nodes[i], kinds[i])
        place = first_at_least(other, low, high, others[i])
        places[i] = place if place < high and other[place] == others[i] else ~place


@kernel()
def intersect(other: I32, low: I64, high: I64, most: int, parents: I64, found: I32) -> int:
    """For each column, up to `most` nodes that are in all of its ranges. Returns their count."""
    count = 0
    ranges, columns = low.shape
    for column in range(columns):
        shortest = 0
        for i in range(1, ranges):
            if high[i, column] - low[i, column] < high[shortest, column] - low[shortest, column]:
                shortest = i
        stop = count + most
        for place in range(low[shortest, column], high[shortest, column]):
            node, shared = other[place], True
            for i in range(ranges):
                if i != shortest and shared:
                    at = low[i, column] = first_at_least(
                        other, low[i, column], high[i, column], node
                    )
                    shared = at < high[i, column] and other[at] == node
            if shared:
                parents[count], found[count] = column, node
                count += 1
                if count == stop:
                    break
    return count
