"""Kernels that grow hidden nodes for conjunctions, and that find which of them a case fires.

Hidden nodes come in trees. Node n tests `low[n] <= case[column[n]] <= high[n]`. Its child
`child[n]` adds that feature to the conjunction, and `child[n] + 1` adds its denial. A case that
lacks the value (NaN) fires neither. A node that tests nothing is its own child.
"""

import numpy as np

from semory.core.arrays import F64, I32, U32, Mask
from semory.core.kernels import helper, kernel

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
        yes, no = sums[0, a], sums[1, a]
        yes_weight, no_weight = sums[0, answers + a], sums[1, answers + a]
        gain += yes * yes / (yes_weight + damping) + no * no / (no_weight + damping)
        gain -= (yes + no) ** 2 / (yes_weight + no_weight + damping)
    return gain


@kernel()
def _tally(cells: F64, rows: I32, low: float, high: float, errors: F64, sums: F64) -> bool:
    """Sum the errors of the rows that pass a test, that fail it, and that lack its value."""
    for side in range(3):
        for a in range(sums.shape[1]):
            sums[side, a] = 0.0
    passed = failed = 0
    for row in rows:
        value = cells[row]
        side = int((value < low) | (value > high)) + 2 * int(value != value)
        passed += side == 0
        failed += side == 1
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

    `errors` holds each row's G = target - output for every answer, then its H = slope of the
    output. Each node takes the best of `tries` random tests, and Newton's step from its parent's
    strength s: `s + (sum G - s sum H) / (sum H + damping)`. `nodes` receives each node's column,
    child, level and span of `rows`; `tests` its low, high and gain.
    """
    answers, count, node = strength.shape[1], 1, 0
    nodes[0, 2], nodes[0, 3], nodes[0, 4] = 0, 0, len(rows)
    for a in range(answers):
        strength[0, a] = 0.0
    while node < count:
        level, first, last = nodes[node, 2], nodes[node, 3], nodes[node, 4]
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
            if top == top and _tally(columns[trial], rows[first:last], bottom, top, errors, sums):
                gain = _gain(sums, damping)
                if gain > best:
                    column, low, high, best = trial, bottom, top, gain
                tried += 1
                if tried == tries:
                    break
        nodes[node, 0], nodes[node, 1] = column, count if best > 0 else node
        tests[node, 0], tests[node, 1], tests[node, 2] = low, high, best
        if best > 0:
            _tally(columns[column], rows[first:last], low, high, errors, sums)
            for side in range(2):
                end = _gather(columns[column], rows, first, last, low, high)
                nodes[count, 2], nodes[count, 3], nodes[count, 4] = level + 1, first, end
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
