"""The kernel of a time course. With retention r and weights w, one step is

    a'(j) = (1 - decay) * (r(j) a(j) + sum_i (1 - r(i)) a(i) w(i, j) / sum_k w(i, k))

`_divide` computes all but the sum over i, which `push`, `sweep` or `_pull` then adds.
"""

from typing import NamedTuple

from semory.core.arrays import F64, I64, U32
from semory.core.kernels import helper, kernel
from semory.multichannel.spreading.frontier import (
    DONE,
    PUSH,
    SWEEPING,
    TIME,
    VISIT,
    collect,
    mark,
    push,
    sweep,
)
from semory.multichannel.spreading.lanes import Lanes, add, put
from semory.multichannel.spreading.link_orders import LinksByKind, LinksByNode
from semory.multichannel.spreading.workspace import Scratch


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


@helper(_nrt=False)
def _divide(run: Run, level: F64, sent: F64, node: int) -> None:
    """sent = (1 - decay) (1 - r) a / sum_k w, and a = (1 - decay) r a. A dead end keeps all."""
    total, left = run.totals[node], 1 - run.decay
    retention = run.retention[node] if len(run.retention) > 1 else run.retention[0]
    put(run.lanes, sent, node, level, node, left * (1 - retention), total if total > 0 else 1.0)
    put(run.lanes, level, node, level, node, left * retention if total > 0 else left, 1.0)


@helper(_nrt=False)
def _pull(inward: LinksByKind, receivers: U32, lanes: Lanes, sent: F64, level: F64) -> int:
    """level[far] += sent[near] * weight, along the links into each of some nodes."""
    steps = 0
    for i in range(len(receivers)):
        low, high = inward.bounds[receivers[i]], inward.bounds[receivers[i] + 1]
        for link in range(low, high):
            weight = inward.weight[link] if len(inward.weight) else 1.0
            add(lanes, level, receivers[i], sent, inward.near[link], weight, 1.0)
        steps += PUSH * (high - low + 1)
    return steps


@helper(_nrt=False)
def _peak(lanes: Lanes, levels: F64, node: int) -> float:
    peak = 0.0
    for lane in range(len(lanes)):
        peak = max(peak, levels[node * len(lanes) + lane])
    return peak


@helper(_nrt=False)
def _push_all(by_node: LinksByNode, active: U32, lanes: Lanes, scratch: Scratch) -> int:
    """Push from each active node. One that has kept anything stays in the frontier."""
    level, sent, steps = scratch.level[0], scratch.sent[0], 0
    for i in range(len(active)):
        node = active[i]
        if _peak(lanes, level, node) > 0:
            mark(scratch, 0, node)
        if _peak(lanes, sent, node) > 0:
            span = by_node.start[node], by_node.start[node + 1]
            steps += push(by_node, span, lanes, sent, node, scratch, 0)
    return steps


@helper(_nrt=False)
def _pushing_cost(start: I64, active: U32) -> int:
    steps = 0
    for i in range(len(active)):  # Each node that is pushed to must also be collected.
        steps += 2 * PUSH * (start[active[i] + 1] - start[active[i]] + 1)
    return steps


@helper(_nrt=False)
def _observe(run: Run, level: F64, active: U32, whole: bool, time: int) -> bool:
    """Suppress, add the inputs, and record. Returns whether the run can stop early."""
    count, width = len(run.totals) if whole else len(active), len(run.lanes)
    for i in range(count * width if run.suppress > 0 else 0):
        at = i if whole else int(active[i // width]) * width + i % width
        level[at] = level[at] if level[at] >= run.suppress else 0.0
    for i in range(run.due[time], run.due[time + 1]):
        level[run.places[i]] += run.amounts[i]
    row = time - (len(run.due) - 1 - run.recorded.shape[1])
    for i in range(len(run.watched) if row >= 0 else 0):
        for lane in range(len(run.recorded)):
            run.recorded[lane, row, i] = level[int(run.watched[i]) * width + lane]
    quiet = run.stop_below > 0 and run.due[time + 1] == len(run.amounts)
    for i in range(count if quiet else 0):
        quiet &= _peak(run.lanes, level, i if whole else int(active[i])) < run.stop_below
    return quiet


@helper(_nrt=False)
def _clear(lanes: Lanes, level: F64, nodes: U32) -> None:
    for i in range(len(nodes)):
        for lane in range(len(lanes)):
            level[int(nodes[i]) * len(lanes) + lane] = 0.0


@kernel(_nrt=False)
def time_steps(
    by_node: LinksByNode,
    by_kind: LinksByKind,
    budget: int,
    scratch: Scratch,
    run: Run,
    inward: LinksByKind,
    rings: I64,
    progress: I64,
) -> int:
    """Take the steps of one run, or of one in each lane.

    The first `rings[d]` of `scratch.reached` are the nodes within d links of a watched one. Only
    they matter with d steps to go, so the last steps *pull* into them alone.
    """
    level, sent, nearby = scratch.level[0], scratch.sent[0], scratch.reached[0]
    lanes, nodes, steps = run.lanes, len(run.totals), 0
    while not progress[DONE] and steps * len(lanes) < budget:
        time, left = progress[TIME], len(run.due) - 2 - progress[TIME]
        pulling = left < len(rings)
        for i in range(run.due[time], run.due[time + 1]):
            mark(scratch, 0, run.places[i] // len(lanes))
        active = nearby[: rings[left]] if pulling else scratch.active[0][: collect(scratch, 0)]
        if len(by_kind.bounds) and not (pulling or progress[SWEEPING]):
            progress[SWEEPING] = _pushing_cost(by_node.start, active) > len(by_node.other) + nodes
        whole = progress[SWEEPING] > 0 and not pulling
        steps += VISIT + len(run.watched)
        if _observe(run, level, active, whole, time) or left == 0:
            for at in range(len(level) if progress[SWEEPING] else 0):
                level[at] = 0.0
            _clear(lanes, level, nearby[: rings[-1]] if len(rings) else active)
            _clear(lanes, level, scratch.active[0][: collect(scratch, 0)])
            progress[DONE] = 1
        elif whole:
            for node in range(nodes):
                _divide(run, level, sent, node)
            steps += nodes + sweep(by_kind, 0, lanes, sent, level)
        else:
            for i in range(len(active)):
                _divide(run, level, sent, active[i])
            if pulling:
                steps += _pull(inward, nearby[: rings[left - 1]], lanes, sent, level)
            else:
                steps += _push_all(by_node, active, lanes, scratch)
        progress[TIME] += 1 - progress[DONE]
    return steps


@kernel(_nrt=False)
def find_rings(inward: LinksByKind, watched: U32, most: int, scratch: Scratch, rings: I64) -> int:
    """List nodes in `scratch.reached` by their distance to a watched one, and count the rings.

    It stops before the ring that would take more than `most` links to find.
    """
    nearby, seen, count = scratch.reached[0], scratch.total, 0
    for i in range(len(watched)):
        nearby[count] = watched[i]
        count += int(seen[watched[i]] == 0)
        seen[watched[i]] = 1
    rings[0], found, inner = count, 1, 0
    while found < len(rings):
        outer = count
        for i in range(inner, outer):
            most -= 1 + inward.bounds[nearby[i] + 1] - inward.bounds[nearby[i]]
        if most < 0:
            break
        for i in range(inner, outer):
            for link in range(inward.bounds[nearby[i]], inward.bounds[nearby[i] + 1]):
                node = nearby[count] = inward.near[link]
                count += int(seen[node] == 0)
                seen[node] = 1
        rings[found], found, inner = count, found + 1, outer
    for i in range(count):
        seen[nearby[i]] = 0
    return found
