"""Kernels that grow a decision tree, and that send cases down the trees.

A node stands for the conjunction of the tests above it.
Node n tests `low[n] <= case[column[n]] <= high[n]`. A case that passes goes on to `child[n]`, and
one that fails to `child[n] + 1`. One that lacks the value (NaN) stays. A leaf is its own child.
"""

import numpy as np

from semory.core.arrays import F64, I32, U32, Mask
from semory.core.kernels import helper, kernel

COLUMN, CHILD, LEVEL, FIRST, LAST = range(5)
"""The whole numbers of a growing node. Its cases are `rows[FIRST:LAST]`."""
LOW, HIGH, GAIN = range(3)
"""The real numbers of its test."""

_PASSES, _FAILS = range(2)
_MODULUS = 2**31 - 1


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


@kernel()
def _sum_errors(cells: F64, rows: I32, low: float, high: float, errors: F64, sums: F64) -> bool:
    """Sum the errors of the rows that pass a test, that fail it, and that lack its value."""
    for side in range(3):
        for a in range(sums.shape[1]):
            sums[side, a] = 0.0
    passed = failed = 0
    for row in rows:
        value = cells[row]
        side = int((value < low) | (value > high)) + 2 * int(value != value)
        passed += side == _PASSES
        failed += side == _FAILS
        for a in range(sums.shape[1]):
            sums[side, a] += errors[row, a]
    return passed > 0 and failed > 0


@helper()
def _gather(cells: F64, rows: I32, first: int, last: int, low: float, high: float) -> int:
    """Move to the front the rows whose value is in a range, and return where they end."""
    for place in range(first, last):
        row = rows[place]
        if low <= cells[row] <= high:
            rows[place], rows[first] = rows[first], row
            first += 1
    return first


@kernel()
def grow(
    columns: F64,
    numeric: Mask,
    usable: I32,
    rows: I32,
    errors: F64,
    draw: int,
    tries: int,
    depth: int,
    damping: float,
    nodes: I32,
    tests: F64,
    strength: F64,
    sums: F64,
) -> int:
    """Grow one tree, and return how many nodes it has.

    `errors` holds each row's negative gradient G = target - output for every answer, and then its
    Hessian H. Each node takes the best of `tries` random tests, and Newton's step from its parent's
    strength s: `s + (sum G - s sum H) / (sum H + damping)`.
    """
    answers, count, node = strength.shape[1], 1, 0
    nodes[0, LEVEL], nodes[0, FIRST], nodes[0, LAST] = 0, 0, len(rows)
    for a in range(answers):
        strength[0, a] = 0.0
    while node < count:
        level, first, last = nodes[node, LEVEL], nodes[node, FIRST], nodes[node, LAST]
        column, low, high, best, tried = 0, -np.inf, np.inf, 0.0, 0
        for _ in range(4 * tries if level < depth and last - first > 1 else 0):
            one = _next(draw)
            two = _next(one)
            three = _next(two)
            draw = _next(three)
            trial = usable[one % len(usable)]
            bottom = top = columns[trial, rows[first + two % (last - first)]]
            if numeric[trial]:
                other = columns[trial, rows[first + three % (last - first)]]
                bottom, top = -np.inf, top + (other - top) * (draw / _MODULUS)
            if top == top and _sum_errors(
                columns[trial], rows[first:last], bottom, top, errors, sums
            ):
                gain = _gain(sums, damping)
                if gain > best:
                    column, low, high, best = trial, bottom, top, gain
                tried += 1
                if tried == tries:
                    break
        nodes[node, COLUMN], nodes[node, CHILD] = column, count if best > 0 else node
        tests[node, LOW], tests[node, HIGH], tests[node, GAIN] = low, high, best
        if best > 0:
            _sum_errors(columns[column], rows[first:last], low, high, errors, sums)
            for side in range(2):
                end = _gather(columns[column], rows, first, last, low, high)
                nodes[count, LEVEL], nodes[count, FIRST], nodes[count, LAST] = level + 1, first, end
                for a in range(answers):
                    above, weight = strength[node, a], sums[side, answers + a]
                    strength[count, a] = above + (sums[side, a] - above * weight) / (
                        weight + damping
                    )
                first, low, high, count = end, -np.inf, np.inf, count + 1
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
