"""The two orders in which the kernels read a graph's links, and the sort from one to the other."""

import itertools
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, I64, U32
from semory.core.kernels import kernel
from semory.core.threads import check_stop

_BLOCK_BITS = 12  # The levels of one block of receivers fit in the nearest cache.
_LINKS_SORTED_IN_A_CALL = 4_000_000


class LinksByNode(NamedTuple):
    """A `Graph`'s own arrays (compressed sparse rows): the order for a small frontier."""

    start: I64
    kind: I32
    other: U32
    weight: F64


class LinksByKind(NamedTuple):
    """The same links in one flat list for each kind: the order for a large frontier.

    A kind's links lie at `bounds[kind]:bounds[kind + 1]`, by block of `far` and then by `near`.
    Its `senders`, with the `totals` of their weights, lie likewise between `sender_bounds`.
    """

    bounds: I64
    near: U32
    far: U32
    weight: F64
    sender_bounds: I64
    senders: U32
    totals: F64

    @classmethod
    def blank(cls, bounds: I64, sender_bounds: I64, weighted: bool) -> "LinksByKind":
        links, senders = bounds.max(initial=0), sender_bounds.max(initial=0)
        near, far = np.empty((2, links), np.uint32)
        rest = sender_bounds, np.empty(senders, np.uint32), np.zeros(senders)
        return cls(bounds, near, far, np.empty(links * weighted), *rest)


UNSORTED = LinksByKind.blank(np.zeros(0, np.int64), np.zeros(0, np.int64), weighted=False)
"""Stands in until the links have been sorted, since a kernel cannot take None in their place."""


def sorted_by_kind(links: LinksByNode, kinds: int) -> LinksByKind:
    nodes, bits = len(links.start) - 1, _BLOCK_BITS
    while kinds * (nodes >> bits) > len(links.other):
        bits += 1
    by_block = _counting_sort(links, kinds, bits)
    return by_block._replace(bounds=by_block.bounds[:: (nodes >> bits) + 1].copy())


def sorted_by_receiver(links: LinksByNode) -> LinksByKind:
    """Links that are all of kind 0, by `far`, with `bounds` for each node."""
    return _counting_sort(links, kinds=1, bits=0)


def _counting_sort(links: LinksByNode, kinds: int, bits: int) -> LinksByKind:
    """By kind and then by block of 2^bits receivers, with `bounds` for every block."""
    nodes = len(links.start) - 1
    cuts = links.start.searchsorted(np.arange(0, len(links.other), _LINKS_SORTED_IN_A_CALL))

    def place_all(into: LinksByKind, places: I64, senders: I64) -> None:
        for first, last in itertools.pairwise([*cuts.tolist(), nodes]):
            check_stop()
            _place(links, into, first, last, bits, places, senders)

    places = np.zeros(kinds * ((nodes >> bits) + 1) + 1, np.int64)
    senders = np.zeros(kinds + 1, np.int64)
    place_all(UNSORTED, places[1:], senders[1:])
    places, senders = places.cumsum(), senders.cumsum()
    by_block = LinksByKind.blank(places.copy(), senders.copy(), len(links.weight) > 0)
    place_all(by_block, places, senders)
    return by_block


@kernel(_nrt=False)
def _place(
    links: LinksByNode,
    into: LinksByKind,
    first: int,
    last: int,
    bits: int,
    places: I64,
    senders: I64,
) -> None:
    """Move a cursor on for each link and each sender, and store them if `into` has room."""
    start, kinds, other, weight = links
    storing, weighted = len(into.bounds) > 0, len(weight) > 0
    blocks = ((len(start) - 1) >> bits) + 1
    for node in range(first, last):
        previous = -1
        for link in range(start[node], start[node + 1]):
            kind = kinds[link]
            key = kind * blocks + (other[link] >> bits)
            senders[kind] += kind != previous
            previous = kind
            if storing:
                into.near[places[key]], into.far[places[key]] = node, other[link]
                into.senders[senders[kind] - 1] = node
                into.totals[senders[kind] - 1] += weight[link] if weighted else 1.0
                if weighted:
                    into.weight[places[key]] = weight[link]
            places[key] += 1
