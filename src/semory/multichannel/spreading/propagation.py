"""The paper's spreading activation (section 4). `_propagation` has the equation and its kernel.

Each cycle adds its amount to every source. Then every channel of every node at once passes on 2/3
of its stimulation, split over its candidates by the links' weights, and keeps nothing.
"""

import functools

import numpy as np

from semory.core.arrays import F64, I32
from semory.core.checks import whole
from semory.core.errors import LimitError
from semory.multichannel.spreading._propagation import FAR, NEAR, Wave, Wiring, propagate
from semory.multichannel.spreading.frontier import DONE, GROUPS
from semory.multichannel.spreading.stimulus import Reached, Stimulus
from semory.multichannel.spreading.workspace import workspace_of
from semory.multichannel.store.graph import Graph

MOST_CYCLES = 1_000

_UNREACHABLE = 1 << 40
_SPARE_ROOM = 1 << 16


def check_cycles(cycles: int) -> None:
    whole(cycles, "cycles")
    if cycles > MOST_CYCLES:
        raise LimitError(f"cycles may be {MOST_CYCLES:,} at most. Activation settles within 100.")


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
    channels, queries = int(stimulus.channels), stimulus.relations.shape[1]
    # One compiled kernel serves every caller, if the types of its arguments never vary.
    numbers = (np.ascontiguousarray(each, np.int32) for each in stimulus[1:-1])
    stimulus = Stimulus._make((channels, *numbers, np.array(stimulus.amounts, float)))
    wiring = _wiring(channels, tuple(stimulus.ends.ravel().tolist()), read)
    wave = Wave(*np.zeros((len(Wave._fields), max(channels, len(wiring.wires))), np.int64))
    progress, workspace = np.zeros(4, np.int64), workspace_of(graph)
    bounds = np.zeros(queries * len(read) * (cycles if every_cycle else 1) + 1, np.int64)
    room = len(read) * graph.nodes + _SPARE_ROOM
    pieces: list[tuple[I32, F64]] = []
    with workspace.scratch(channels) as scratch:
        out = Reached(bounds, np.empty(room, np.int32), np.empty(room))
        job = scratch, wiring, stimulus, int(cycles), every_cycle, wave, progress, out
        while progress[DONE] < queries or not pieces:
            before = bounds[progress[GROUPS]]
            workspace.advance(propagate, *job)
            written = bounds[progress[GROUPS]] - before
            if written or progress[DONE] == queries:
                pieces.append((out.nodes[:written].copy(), out.activation[:written].copy()))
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
        np.minimum.at(distance, wires[:, NEAR], distance[wires[:, FAR]] + 1)
    first = wires[:, NEAR].searchsorted(np.arange(channels + 1)).astype(np.int64)
    return Wiring(wires, first, distance)
