"""The inner loop of a memory whose units are graded, and whose input stays on."""

import numpy as np

from semory.core.arrays import Array
from semory.core.kernels import helper, kernel

RATE = 0.8
"""The share of the way to its net input that a unit's potential goes in one sweep."""
STILL = 0.01
"""The movement in one sweep, in grains, below which a state has settled."""
LEFT = 0.28
"""The share of the way from rest to its final state that a trial has left at its settling time."""
UNHEARD = 0.004
"""A unit passes on its changes once they add up to this."""

_BUDGET = 400_000_000  # Multiply-adds after which to hand back to Python, so that Ctrl-C is heard.


@kernel(fastmath=True, _nrt=False)
def relax(
    counts: Array,
    offsets: Array,
    rest: Array,
    inputs: Array,
    feedback: Array,
    gain: float,
    carry_over: float,
    grain: float,
    states: Array,
    path: Array,
    work: Array,
    senders: Array,
    times: Array,
    settled: Array,
    first: int,
) -> int:
    """`u_i += RATE (r_i + input_i + feedback sum_j w_ij (s_j - r_j) - u_i)`, `s_i = clip(g u_i)`.

    `r` is the resting state and `g` the gain. All units update at once. A trial starts at rest,
    plus `carry_over` of the last state, which `states` holds at first. The sum is kept as
    `sum_j w_ij (s_j + 1) - offset_i`, so that units which stay off cost nothing. `path` has room
    for the state after each sweep. Returns the first trial yet to be done.
    """
    trials, units = states.shape
    share, done = trials // len(counts), 0
    potentials, fields, heard, changes = work[0], work[1], work[2], work[3]
    slope, rate, kept = np.float32(gain), np.float32(RATE), np.float32(carry_over)
    for trial in range(first, trials):
        weights, state, given = counts[trial // share], states[trial], inputs[trial]
        for i in range(units):
            path[0, i] = rest[i] + kept * (state[i] - rest[i])
            potentials[i] = path[0, i] / slope
            fields[i], heard[i] = -offsets[trial // share, i], -1
        if kept:
            done += _send(weights, state, heard, changes, senders, fields)
        strength, sweep, still = feedback[trial] * kept, 0, False
        while sweep + 1 < len(path) and not still:
            before, after, moved = path[sweep], path[sweep + 1], np.float32(0)
            for i in range(units):
                net = rest[i] + given[i] + strength * fields[i]
                potentials[i] += rate * (net - potentials[i])
                after[i] = min(max(slope * potentials[i], np.float32(-1)), np.float32(1))
                moved += (after[i] - before[i]) * (after[i] - before[i])
            strength, sweep = feedback[trial], sweep + 1
            still = bool(moved < (STILL * grain) ** 2)
            done += _send(weights, after, heard, changes, senders, fields)
        for i in range(units):
            state[i] = path[sweep, i]
        times[trial], settled[trial] = _arrival(path, sweep, rest), still
        if done > _BUDGET:
            return trial + 1
    return int(trials)


@helper(fastmath=True)
def _send(
    weights: Array, state: Array, heard: Array, changes: Array, senders: Array, fields: Array
) -> int:
    """`h_i += w_ij (s_j - heard_j)` for each unit j that has changed. Returns the work done."""
    units, count = len(state), np.uint64(0)
    for j in range(units):
        change = state[j] - heard[j]
        changes[j] = change if abs(change) > np.float32(UNHEARD) else np.float32(0)
        heard[j] += changes[j]
    for j in range(units):  # Without a branch, which could not be predicted.
        senders[count] = j
        count += np.uint64(changes[j] != 0)
    for n in range(0, np.int64(count) - 3, 4):  # Four at once, so that the fields are fetched less.
        a, b, c, d = senders[n], senders[n + 1], senders[n + 2], senders[n + 3]
        by_a, by_b, by_c, by_d = changes[a], changes[b], changes[c], changes[d]
        for i in range(units):
            first = by_a * weights[a, i] + by_b * weights[b, i]
            fields[i] += first + by_c * weights[c, i] + by_d * weights[d, i]
    for j in senders[np.int64(count) & -4 : np.int64(count)]:
        change = changes[j]
        for i in range(units):
            fields[i] += change * weights[j, i]
    return (int(count) + 1) * units


@helper(fastmath=True)
def _arrival(path: Array, last: int, rest: Array) -> float:
    """When a path came near its end for good, interpolated between sweeps."""
    near, later = LEFT * _distance(rest, path[last]), 0.0
    for sweep in range(last - 1, -1, -1):
        distance = _distance(path[sweep], path[last])
        if distance > near:
            return sweep + (distance - near) / (distance - later)
        later = distance
    return 0.0


@helper(fastmath=True)
def _distance(one: Array, other: Array) -> float:
    square = np.float32(0)
    for i in range(len(one)):
        square += (one[i] - other[i]) * (one[i] - other[i])
    return float(np.sqrt(square))
