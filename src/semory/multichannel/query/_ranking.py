"""Kernels that pick the leading answers from all the nodes that activation reached."""

from semory.core.arrays import F64, I32, I64
from semory.core.kernels import helper, kernel

TIE = 1e-12
"""Scores this close, relatively, differ only by the order in which they were summed."""


@kernel()
def match(bounds: I64, nodes: I32, wanted_bounds: I64, wanted: I32, slot: I32, places: I64) -> None:
    """The place of each wanted node among its query's nodes. `slot` is zero before and after."""
    for query in range(len(bounds) - 1):
        first, last = wanted_bounds[query], wanted_bounds[query + 1]
        if first < last:
            for i in range(first, last):
                slot[wanted[i]] = i - first + 1
            for place in range(bounds[query], bounds[query + 1]):
                if slot[nodes[place]]:
                    places[first + slot[nodes[place]] - 1] = place
            for i in range(first, last):
                slot[wanted[i]] = 0


@helper()
def _replace_least(heap: F64, count: int, score: float) -> None:
    parent = 0
    while 2 * parent + 1 < count:
        child = 2 * parent + 1
        if child + 1 < count and heap[child + 1] < heap[child]:
            child += 1
        if heap[child] >= score:
            break
        heap[parent] = heap[child]
        parent = child
    heap[parent] = score


@kernel()
def leaders(bounds: I64, scores: F64, wanted: I64, heap: F64, places: I64) -> int:
    """The places of each query's `wanted` best scores, ties included. Negative scores are out."""
    count = 0
    for query in range(len(bounds) - 1):
        room = min(wanted[query], bounds[query + 1] - bounds[query])
        if room > 0:
            for i in range(room):
                heap[i] = 0.0
            own, least, first = scores[bounds[query] : bounds[query + 1]], 0.0, count
            for i in range(len(own)):  # Note each that is among the best so far.
                if own[i] >= least:
                    places[count] = bounds[query] + i
                    count += 1
                    if own[i] > heap[0]:
                        _replace_least(heap, room, own[i])
                        least = heap[0] * (1 - 1000 * TIE)
            noted, count = count, first
            for i in range(first, noted):
                if scores[places[i]] >= least:
                    places[count] = places[i]
                    count += 1
    return count
