"""What the propagation kernels work on, kept from one call to the next for each graph."""

import itertools
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semory.core.arrays import F64, I32, I64, U32
from semory.core.errors import LimitError
from semory.core.kernels import Kernel, kernel
from semory.core.threads import check_stop
from semory.multichannel.spreading._propagation_lanes import Lanes
from semory.multichannel.store.graph import Graph

MOST_LEVELS = 250_000_000
"""Channels times nodes."""

_BLOCK_BITS = 12  # The levels of one block of receivers fit in the nearest cache.
_STEPS_IN_A_CALL = 60_000_000
_STEPS_INTERPRETED = 20_000
_STEPS_BEFORE_SWEEPING = 2_000_000
_STEPS_TO_LAY_A_LINK = 8
_LINKS_SORTED_IN_A_CALL = 4_000_000


class Links(NamedTuple):
    """A graph's own arrays, by node: the form for following a small frontier."""

    start: I64
    kind: I32
    other: U32
    weight: F64


class Sweeps(NamedTuple):
    """The same links in one flat run for each kind: the form for a large frontier.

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


class Scratch(NamedTuple):
    """One thread's working memory, with a row for each channel.

    A kernel clears just what it touched, and the system backs just the pages that are used.
    """

    level: F64
    sent: F64
    share: F64
    active: U32
    marks: I64
    """A bit for each node that has received something, 32 to a word."""
    pages: NDArray[np.uint8]
    """A flag for each 32 words of `marks` that hold a bit."""
    summed: F64
    reached: U32
    total: F64


class Wiring(NamedTuple):
    """Which channel can send to which. Each stimulated relation channel makes two *wires*."""

    wires: I64
    """A row for each, in order: its channel, its far channel, its row of relations, its way."""
    first: I64
    """Where each channel's wires begin."""
    distance: I64
    """How many wires lie between each channel and one that is read."""


class Run(NamedTuple):
    """A time course on one channel, or one in each of several lanes."""

    lanes: Lanes
    totals: F64
    """The weight of each node's outgoing links."""
    retention: F64
    """For each node, or one for all."""
    decay: float
    suppress: float
    stop_below: float
    due: I64
    """The inputs of time t lie at `due[t]:due[t + 1]`, for each time from 0 to the last."""
    places: I64
    """Each input's node times the count of lanes, plus its lane."""
    amounts: F64
    watched: U32
    recorded: F64
    """By lane, by each of the last times, and by watched node."""


class Workshop:
    """A graph made ready for the kernels."""

    def __init__(self, graph: Graph) -> None:
        self.links = Links(graph.start, graph.kind, graph.other.view(np.uint32), graph.weight)
        self.sweeps = self._inward = _UNSORTED
        self._nodes, self._kinds, self._steps = graph.nodes, 2 * graph.relations, 0
        self._spare: dict[int, list[Scratch]] = defaultdict(list)
        self._lock = threading.Lock()

    @contextmanager
    def scratch(self, channels: int, lanes: int = 1) -> Iterator[Scratch]:
        """Lend clear memory. If the work is interrupted, the memory is dirty and is dropped."""
        with self._lock:
            lent = self._spare[lanes].pop() if self._spare[lanes] else None
        if lent is None or len(lent.level) < channels:
            lent = _blank_scratch(channels, self._nodes, lanes)
        yield lent
        self._spare[lanes].append(lent)

    def advance(self, job: Kernel[..., int], *arguments: Any) -> None:
        """Run a resumable kernel for a moment, so that Ctrl-C is soon heard.

        The links are laid out for sweeping once going without has cost as much as that does.
        """
        check_stop()
        size = len(self.links.other)
        run: Callable[..., int] = job.sized(size // 4)
        budget = _STEPS_IN_A_CALL if run is vars(job).get("compiled") else _STEPS_INTERPRETED
        if len(self.sweeps.bounds):
            run(self.links, self.sweeps, budget, *arguments)
            return
        price = max(_STEPS_BEFORE_SWEEPING, _STEPS_TO_LAY_A_LINK * size)
        self._steps += run(self.links, self.sweeps, min(budget, price), *arguments)
        if self._steps >= price:
            self.lay_out()

    def lay_out(self) -> None:
        """Make `sweeps`. No result depends on whether this has been done."""
        with self._lock:
            if not len(self.sweeps.bounds):
                bits = _BLOCK_BITS
                while self._kinds * (self._nodes >> bits) > len(self.links.other):
                    bits += 1
                sweeps = self._sorted(bits)
                blocks = (self._nodes >> bits) + 1
                self.sweeps = sweeps._replace(bounds=sweeps.bounds[::blocks].copy())

    def inward(self) -> Sweeps:
        """The links of kind 0 by `far`, with `bounds` for each node. Blank until `sweeps` is."""
        with self._lock:
            if len(self.sweeps.bounds) and not len(self._inward.bounds):
                self._inward = self._sorted(0)
            return self._inward

    def _sorted(self, bits: int) -> Sweeps:
        """A counting sort by kind and then by block of `far`, with `bounds` for every block."""
        blocks = (self._nodes >> bits) + 1
        places = np.zeros(self._kinds * blocks + 1, np.int64)
        senders = np.zeros(self._kinds + 1, np.int64)
        self._place(_UNSORTED, bits, places[1:], senders[1:])
        places, senders = places.cumsum(), senders.cumsum()
        sweeps = _blank_sweeps(places.copy(), senders.copy(), len(self.links.weight) > 0)
        self._place(sweeps, bits, places, senders)
        return sweeps

    def _place(self, sweeps: Sweeps, bits: int, places: I64, senders: I64) -> None:
        start = self.links.start
        cuts = start.searchsorted(np.arange(0, start[-1], _LINKS_SORTED_IN_A_CALL))
        for first, last in itertools.pairwise([*cuts.tolist(), self._nodes]):
            check_stop()
            _sort(self.links, sweeps, first, last, bits, places, senders)


_workshops: weakref.WeakKeyDictionary[Graph, Workshop] = weakref.WeakKeyDictionary()


def workshop(graph: Graph) -> Workshop:
    """The workshop of a graph, which lasts as long as the graph does."""
    return _workshops.get(graph) or _workshops.setdefault(graph, Workshop(graph))


def _blank_sweeps(bounds: I64, sender_bounds: I64, weighted: bool) -> Sweeps:
    links, senders = bounds.max(initial=0), sender_bounds.max(initial=0)
    near, far = np.empty((2, links), np.uint32)
    rest = sender_bounds, np.empty(senders, np.uint32), np.zeros(senders)
    return Sweeps(bounds, near, far, np.empty(links * weighted), *rest)


_UNSORTED = _blank_sweeps(np.zeros(0, np.int64), np.zeros(0, np.int64), weighted=False)


def _blank_scratch(channels: int, nodes: int, lanes: int = 1) -> Scratch:
    if channels * nodes > MOST_LEVELS:
        raise LimitError(
            f"{channels:,} channels on {nodes:,} nodes is too many: "
            f"their product may be {MOST_LEVELS:,} at most."
        )
    pages = (nodes >> 10) + 1
    shape = channels, nodes + 1  # Lists are written one place ahead of their count.
    level, sent = (_aligned(channels, nodes * lanes) for _ in range(2))
    share, summed = np.zeros(shape), np.zeros(shape)
    active, reached = (np.zeros(shape, np.uint32) for _ in range(2))
    marks = np.zeros((channels, 32 * pages), np.int64), np.zeros((channels, pages), np.uint8)
    return Scratch(level, sent, share, active, *marks, summed, reached, np.zeros(nodes))


def _aligned(rows: int, columns: int) -> F64:
    """Zeros that begin on a cache line, so that no node's lanes lie across two."""
    room = np.zeros(rows * columns + 8)
    return room[-room.ctypes.data % 64 // 8 :][: rows * columns].reshape(rows, columns)


@kernel(_nrt=False)
def _sort(
    links: Links, sweeps: Sweeps, first: int, last: int, bits: int, places: I64, senders: I64
) -> None:
    """Move a cursor on for each link and each sender, and store them if `sweeps` has room."""
    start, kinds, other, weight = links
    storing, weighted = len(sweeps.bounds) > 0, len(weight) > 0
    blocks = ((len(start) - 1) >> bits) + 1
    for node in range(first, last):
        previous = -1
        for link in range(start[node], start[node + 1]):
            kind = kinds[link]
            key = kind * blocks + (other[link] >> bits)
            senders[kind] += kind != previous
            previous = kind
            if storing:
                sweeps.near[places[key]], sweeps.far[places[key]] = node, other[link]
                sweeps.senders[senders[kind] - 1] = node
                sweeps.totals[senders[kind] - 1] += weight[link] if weighted else 1.0
                if weighted:
                    sweeps.weight[places[key]] = weight[link]
            places[key] += 1


@kernel(_nrt=False)
def surround(inward: Sweeps, watched: U32, most: int, scratch: Scratch, rings: I64) -> int:
    """List nodes in `scratch.reached` by their distance to a watched one, and count the rings.

    It stops before the ring that would take more than `most` links to find.
    """
    ball, seen, count = scratch.reached[0], scratch.total, 0
    for i in range(len(watched)):
        ball[count] = watched[i]
        count += int(seen[watched[i]] == 0)
        seen[watched[i]] = 1
    rings[0], found, inner = count, 1, 0
    while found < len(rings):
        outer = count
        for i in range(inner, outer):
            most -= 1 + inward.bounds[ball[i] + 1] - inward.bounds[ball[i]]
        if most < 0:
            break
        for i in range(inner, outer):
            for link in range(inward.bounds[ball[i]], inward.bounds[ball[i] + 1]):
                node = ball[count] = inward.near[link]
                count += int(seen[node] == 0)
                seen[node] = 1
        rings[found], found, inner = count, found + 1, outer
    for i in range(count):
        seen[ball[i]] = 0
    return found
