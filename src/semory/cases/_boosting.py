"""Kernels that grow a decision tree, and that send cases down the trees.

A node stands for the conjunction of the tests above it.
Node n tests `low[n] <= case[column[n]] <= high[n]`. A case that passes goes on to `child[n]`, and
one that fails to `child[n] + 1`. One that lacks the value (NaN) stays. A leaf is its own child.
"""

import numpy as np

from semory.core.arrays import F32, F64, I32, U32, Mask
from semory.core.kernels import helper, kernel

COLUMN, CHILD, LEVEL, FIRST, LAST = range(5)
"""The whole numbers of a growing node. Its cases are `rows[FIRST:LAST]`."""
LOW, HIGH, GAIN = range(3)
"""The real numbers of its test."""

_PASSES, _FAILS, _ALL = range(3)
_MODULUS = 2**31 - 1
_VECTORISED = {"fastmath": {"reassoc", "contract"}, "_nrt": False}


@helper()
def _next(draw: int) -> int:
    """Lehmer's generator."""
    return draw * 48271 % _MODULUS


@helper()
def _gain(sums: F64, damping: float) -> float:
    """sum over answers of G_yes^2 / (H_yes + d) + G_no^2 / (H_no + d) - G^2 / (H + d)."""
    answers, gain = sums.shape[1] // 2, 0.0
    for a in range(answers):
        yes, no = sums[_PASSES, a], sums[_FAILS, a]
        yes_weight, no_weight = sums[_PASSES, answers + a], sums[_FAILS, answers + a]
        gain += yes * yes / (yes_weight + damping) + no * no / (no_weight + damping)
        gain -= (yes + no) ** 2 / (yes_weight + no_weight + damping)
    return gain


@helper()
def _newton_steps(sums: F64, damping: float, strength: F64, node: int, child: int) -> None:
    answers = strength.shape[1]
    for side in range(2):
        for a in range(answers):
            above, weight = strength[node, a], sums[side, answers + a]
            step = (sums[side, a] - above * weight) / (weight + damping)
            strength[child + side, a] = above + step


@helper(**_VECTORISED)
def _dot(first: F32, second: F32, count: int) -> float:
    total = np.float32(0)
    for place in range(count):
        total += first[place] * second[place]
    return float(total)


@helper(**_VECTORISED)
def _gather_errors(errors: F32, rows: U32, gathered: F32, sums: F64) -> None:
    """Lay a node's errors side by side, so that the sums for a test are dot products."""
    for a in range(len(errors)):
        total = np.float32(0)
        for place in range(len(rows)):
            gathered[a, place] = error = errors[a, rows[place]]
            total += error
        sums[_ALL, a] = total


@helper(**_VECTORISED)
def _sum_errors(values: F64, gaps: bool, low: float, high: float, gathered: F32, sums: F64) -> bool:
    """Sum the errors of the rows that pass a test and that fail it. False if either are none.

    The last row of `gathered` is scratch. A row that lacks the value neither passes nor fails.
    """
    chosen, count, passed, failed = gathered[-1], len(values), 0, 0
    for place in range(count):
        value = values[place]
        chosen[place] = passes = (low <= value) & (value <= high)
        passed += passes
    if passed == 0 or passed == count:
        return False
    for a in range(sums.shape[1]):
        sums[_PASSES, a] = _dot(gathered[a], chosen, count)
        sums[_FAILS, a] = sums[_ALL, a] - sums[_PASSES, a]
    if not gaps:
        return True
    for place in range(count):
        value = values[place]
        chosen[place] = fails = (value < low) | (value > high)
        failed += fails
    for a in range(sums.shape[1]):
        sums[_FAILS, a] = _dot(gathered[a], chosen, count)
    return failed > 0


@helper()
def _to_front(cells: F64, rows: U32, low: float, high: float) -> int:
    """Move to the front the rows whose value is in a range, and count them."""
    count = 0
    for place in range(len(rows)):  # Swapping every row avoids a branch that is hard to guess.
        row = rows[place]
        rows[place], rows[np.uint32(count)] = rows[np.uint32(count)], row
        count += (low <= cells[row]) & (cells[row] <= high)
    return count


@kernel(_nrt=False)
def grow(
    columns: F64,
    numeric: Mask,
    gaps: Mask,
    usable: I32,
    rows: U32,
    errors: F32,
    draw: int,
    tries: int,
    depth: int,
    damping: float,
    nodes: I32,
    tests: F64,
    strength: F64,
    values: F64,
    gathered: F32,
    sums: F64,
) -> int:
    """Grow one tree on some rows, and return how many nodes it has.

    `errors` holds the negative gradient G = target - output for every answer, and then the Hessian
    H, with a column for each case. Each node takes the best of `tries` random tests, and Newton's
    step from its parent's strength s: `s + (sum G - s sum H) / (sum H + damping)`. The last three
    arrays are scratch.
    """
    answers, count, node = strength.shape[1], 1, 0
    nodes[0, LEVEL], nodes[0, FIRST], nodes[0, LAST] = 0, 0, len(rows)
    for a in range(answers):
        strength[0, a] = 0.0
    while node < count:
        level, first = nodes[node, LEVEL], nodes[node, FIRST]
        own = rows[first : nodes[node, LAST]]
        column, low, high, best, tried = 0, -np.inf, np.inf, 0.0, 0
        attempts = 4 * tries if level < depth and len(own) > 1 else 0
        if attempts:
            _gather_errors(errors, own, gathered, sums)
        for _ in range(attempts):
            one = _next(draw)
            two = _next(one)
            three = _next(two)
            draw = _next(three)
            trial = usable[one % len(usable)]
            cells = columns[trial]
            bottom = top = cells[own[two % len(own)]]
            if numeric[trial]:
                other = cells[own[three % len(own)]]
                bottom, top = -np.inf, top + (other - top) * (draw / _MODULUS)
            for place in range(len(own)):
                values[place] = cells[own[place]]
            if not _sum_errors(values[: len(own)], gaps[trial], bottom, top, gathered, sums):
                continue
            gain = _gain(sums, damping)
            if gain > best:
                column, low, high, best = trial, bottom, top, gain
                _newton_steps(sums, damping, strength, node, count)
            tried += 1
            if tried == tries:
                break
        nodes[node, COLUMN], nodes[node, CHILD] = column, count if best > 0 else node
        tests[node, LOW], tests[node, HIGH], tests[node, GAIN] = low, high, best
        for side in range(2 if best > 0 else 0):  # Those that pass, and then all that have a value.
            last = nodes[node, LAST]
            if side == _PASSES or gaps[column]:
                last = first + _to_front(columns[column], rows[first:last], low, high)
            nodes[count, LEVEL], nodes[count, FIRST], nodes[count, LAST] = level + 1, first, last
            first, low, high, count = last, -np.inf, np.inf, count + 1
        node += 1
    return count


@kernel()
def fire(
    cases: F64,
    roots: I32,
    depths: I32,
    column: I32,
    child: I32,
    low: F64,
    high: F64,
    strength: F64,
    at: U32,
    total: F64,
) -> None:
    """total[case] += the strength of the longest conjunction that the case fires in each tree.

    A block of `len(at)` cases goes down a tree side by side, so no step waits for the one before.
    """
    for first in range(0, len(cases), len(at)):
        block, sums = cases[first : first + len(at)], total[first : first + len(at)]
        for tree in range(len(roots)):
            for case in range(len(block)):
                at[case] = roots[tree]
            for _ in range(depths[tree]):
                for case in range(len(block)):
                    node = at[case]
                    value = block[case, np.uint32(column[node])]
                    below = child[node] + ((value < low[node]) | (value > high[node]))
                    at[case] = below if value == value else node
            for a in range(strength.shape[1]):
                for case in range(len(block)):
                    sums[case, a] += strength[at[case], a]
