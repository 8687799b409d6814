"""What the kernels work on, kept from one call to the next for each graph."""

import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semory.core.arrays import F64, I64, U32
from semory.core.errors import LimitError
from semory.core.kernels import Kernel
from semory.core.threads import check_stop
from semory.multichannel.spreading.link_orders import (
    UNSORTED,
    LinksByKind,
    LinksByNode,
    sorted_by_kind,
    sorted_by_receiver,
)
from semory.multichannel.store.graph import Graph

MOST_LEVELS = 250_000_000
"""Channels times nodes."""

_STEPS_IN_A_CALL = 60_000_000
_STEPS_INTERPRETED = 20_000
_STEPS_BEFORE_SWEEPING = 2_000_000
_STEPS_TO_SORT_A_LINK = 8


class Scratch(NamedTuple):
    """One thread's working memory, with a row for each channel.

    A kernel clears just what it touched, and the system backs just the pages that are used.
    """

    level: F64
    """What each node has received."""
    sent: F64
    """What each node sends along a link of weight 1."""
    active: U32
    """The frontier."""
    share: F64
    """For each node of the frontier, `sent` over `level`."""
    marks: I64
    """A bit for each node that has received something, 32 to a word."""
    pages: NDArray[np.uint8]
    """A flag for each 32 words of `marks` that hold a bit."""
    summed: F64
    """Each node's activation: the sum of the waves so far."""
    reached: U32
    """The nodes that have a sum."""
    total: F64
    """One spare row, for all channels."""


class Workspace:
    """A graph's links in the kernels' orders, and working memory for each thread."""

    def __init__(self, graph: Graph) -> None:
        self.by_node = LinksByNode(
            graph.start, graph.kind, graph.other.view(np.uint32), graph.weight
        )
        self.by_kind = self._inward = UNSORTED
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

        The links are sorted for sweeping once going without has cost as much as that does.
        """
        check_stop()
        size = len(self.by_node.other)
        run: Callable[..., int] = job.sized(size // 4)
        budget = _STEPS_IN_A_CALL if run is vars(job).get("compiled") else _STEPS_INTERPRETED
        if self.by_kind is not UNSORTED:
            run(self.by_node, self.by_kind, budget, *arguments)
            return
        price = max(_STEPS_BEFORE_SWEEPING, _STEPS_TO_SORT_A_LINK * size)
        self._steps += run(self.by_node, self.by_kind, min(budget, price), *arguments)
        if self._steps >= price:
            self.sort_links()

    def sort_links(self) -> None:
        """Make `by_kind`. No result depends on whether this has been done."""
        with self._lock:
            if self.by_kind is UNSORTED:
                self.by_kind = sorted_by_kind(self.by_node, self._kinds)

    def inward(self) -> LinksByKind:
        """The links of a time course by receiver. They are unsorted until `by_kind` is sorted."""
        with self._lock:
            if self.by_kind is not UNSORTED and self._inward is UNSORTED:
                self._inward = sorted_by_receiver(self.by_node)
            return self._inward


_workspaces: weakref.WeakKeyDictionary[Graph, Workspace] = weakref.WeakKeyDictionary()


def workspace_of(graph: Graph) -> Workspace:
    """A graph's workspace, which lasts as long as the graph does."""
    return _workspaces.get(graph) or _workspaces.setdefault(graph, Workspace(graph))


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
    return Scratch(level, sent, active, share, *marks, summed, reached, np.zeros(nodes))


def _aligned(rows: int, columns: int) -> F64:
    """Zeros that begin on a cache line, so that no node's lanes lie across two."""
    room = np.zeros(rows * columns + 8)
    return room[-room.ctypes.data % 64 // 8 :][: rows * columns].reshape(rows, columns)
