"""The paper's propagation rule (section 4).

Each cycle adds its amount to every source. Then every channel of every node at once passes on 2/3
of its stimulation, split over its candidates by the links' weights, and keeps nothing.
"""

from typing import NamedTuple

import numpy as np

from semory.multichannel.graph import Floats, Graph, Places
from semory.multichannel.names import Ids

PASSED = 2 / 3


class Stimulus(NamedTuple):
    """Short-term memory at the start, for a batch of queries that use the same channels."""

    channels: int
    ends: Ids
    """For each stimulated relation channel, its first and second feature channel: links x 2."""
    relations: Ids
    """The relation that is stimulated on each: links x queries. -1 is none."""
    source_channels: Ids
    source_nodes: Ids
    """sources x queries."""
    amounts: Floats
    """What each source receives in each cycle."""


class Reached(NamedTuple):
    """The active nodes of one channel. Group g takes the places `bounds[g]:bounds[g + 1]`."""

    bounds: Places
    nodes: Ids
    """In any order."""
    activation: Floats


def spread(graph: Graph, stimulus: Stimulus, cycles: int, channel: int) -> Reached:
    """One channel after the last cycle, grouped by query."""
    queries = range(stimulus.relations.shape[1])
    return _grouped([_history(graph, stimulus, query, cycles)[-1][channel] for query in queries])


def history(graph: Graph, stimulus: Stimulus, cycles: int) -> list[Reached]:
    """Each channel of the first query, grouped by cycle from 1."""
    states = _history(graph, stimulus, 0, cycles)
    return [_grouped([state[c] for state in states]) for c in range(stimulus.channels)]


def _grouped(levels: list[Floats]) -> Reached:
    group, nodes = np.nonzero(levels)
    bounds = np.searchsorted(group, np.arange(len(levels) + 1))
    return Reached(bounds, nodes.astype(np.int32), np.array(levels)[group, nodes])


def _history(graph: Graph, stimulus: Stimulus, query: int, cycles: int) -> list[Floats]:
    size, weights = stimulus.channels * graph.nodes, graph.weights()
    wires = {
        (int(ends[way]), 2 * int(relation) + way, int(ends[1 - way]))
        for ends, relation in zip(stimulus.ends, stimulus.relations[:, query], strict=True)
        for way in (0, 1)
    }
    edges = [(a, np.flatnonzero(graph.kind == kind), b) for a, kind, b in sorted(wires)]
    none = [np.empty(0, np.int64)]
    near = np.concatenate(none + [a * graph.nodes + graph.owner[at] for a, at, _ in edges])
    far = np.concatenate(none + [b * graph.nodes + graph.other[at] for _, at, b in edges])
    weight = weights[np.concatenate(none + [at for _, at, _ in edges])]
    share = PASSED * weight / np.bincount(near, weight, size)[near]
    sources = stimulus.source_channels * graph.nodes + stimulus.source_nodes[:, query]
    state, states = np.zeros(size), []
    for _ in range(cycles):
        state = state + np.bincount(sources, stimulus.amounts, size)
        state = np.bincount(far, share * state[near], size).astype(float)
        states.append(state.reshape(stimulus.channels, -1))
    return states
