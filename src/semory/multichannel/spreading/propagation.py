"""The paper's propagation rule (section 4).

Each cycle adds its amount to every source. Then every channel of every node at once passes on 2/3
of its stimulation, split over its candidates by the links' weights, and keeps nothing.
"""

import functools
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, I64
from semory.multichannel.spreading._propagation import DONE, GROUPS, waves
from semory.multichannel.spreading._propagation_memory import Wiring, workshop
from semory.multichannel.store.graph import Graph

_UNREACHABLE = 1 << 40
_SPARE_ROOM = 1 << 16


class Stimulus(NamedTuple):
    """Short-term memory at the start, for a batch of queries that use the same channels."""

    channels: int
    ends: I32
    """For each stimulated relation channel, its first and second feature channel: links x 2."""
    relations: I32
    """The relation that is stimulated on each: links x queries. -1 is none."""
    source_channels: I32
    source_nodes: I32
    """sources x queries."""
    amounts: F64
    """What each source receives in each cycle."""


class Reached(NamedTuple):
    """The active nodes of one channel. Group g takes the places `bounds[g]:bounds[g + 1]`."""

    bounds: I64
    nodes: I32
    """In any order."""
    activation: F64


def spread(graph: Graph, stimulus: Stimulus, cycles: int, channel: int) -> Reached:
    """One channel after the last cycle, grouped by query."""
    return _run(graph, stimulus, cycles, (channel,), every_cycle=False)


def history(graph: Graph, stimulus: Stimulus, cycles: int) -> list[Reached]:
    """Each channel of the first query, grouped by cycle from 1."""
    first = stimulus._replace(
        relations=stimulus.relations[:, :1], source_nodes=stimulus.source_nodes[:, :1]
    )
    channels = tuple(range(stimulus.channels))
    bounds, nodes, activation = _run(graph, first, cycles, channels, every_cycle=True)
    counts = np.diff(bounds).reshape(cycles, -1)
    owner = np.tile(channels, cycles).repeat(counts.ravel())
    return [
        Reached(np.append(0, counts[:, c].cumsum()), nodes[owner == c], activation[owner == c])
        for c in channels
    ]


def _run(
    graph: Graph, stimulus: Stimulus, cycles: int, read: tuple[int, ...], every_cycle: bool
) -> Reached:
    """Groups by query, then by cycle if every one is wanted, then by channel."""
    channels, ends, *numbers, amounts = stimulus
    wiring = _wiring(channels, tuple(ends.ravel().tolist()), read)
    given = *(np.ascontiguousarray(each, np.int32) for each in numbers), np.array(amounts, float)
    queries, shop = stimulus.relations.shape[1], workshop(graph)
    tally = np.zeros((5, max(channels, len(wiring.wires))), np.int64)
    progress = np.zeros(4, np.int64)
    bounds = np.zeros(queries * len(read) * (cycles if every_cycle else 1) + 1, np.int64)
    room = len(read) * graph.nodes + _SPARE_ROOM
    pieces: list[tuple[I32, F64]] = []
    with shop.scratch(channels) as scratch:
        job = scratch, wiring, *given, int(cycles), every_cycle, tally, progress, bounds
        nodes, activation = np.empty(room, np.int32), np.empty(room)
        while progress[DONE] < queries or not pieces:
            before = bounds[progress[GROUPS]]
            shop.advance(waves, *job, nodes, activation)
            written = bounds[progress[GROUPS]] - before
            if written or progress[DONE] == queries:
                pieces.append((nodes[:written].copy(), activation[:written].copy()))
    if len(pieces) == 1:
        return Reached(bounds, *pieces[0])
    return Reached(bounds, *(np.concatenate(column) for column in zip(*pieces, strict=True)))


@functools.lru_cache(maxsize=1024)
def _wiring(channels: int, ends: tuple[int, ...], read: tuple[int, ...]) -> Wiring:
    rows = sorted((ends[end], ends[end ^ 1], *divmod(end, 2)) for end in range(len(ends)))
    wires = np.array(rows, np.int64).reshape(-1, 4)
    distance = np.full(channels, _UNREACHABLE, np.int64)
    distance[list(read)] = 0
    for _ in range(channels):
        np.minimum.at(distance, wires[:, 0], distance[wires[:, 1]] + 1)
    first = wires[:, 0].searchsorted(np.arange(channels + 1)).astype(np.int64)
    return Wiring(wires, first, distance)
