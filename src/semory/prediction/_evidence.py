"""Kernels that pick candidates from the evidence, and describe them for the ranker."""

import numpy as np

from semory.core.arrays import F32, I32
from semory.core.kernels import helper, kernel
from semory.prediction import _cases, _paths
from semory.prediction._cases import Sheet
from semory.prediction.links import Links, Marks
from semory.prediction.outlook import Outlook

COLUMNS = _paths.COLUMNS + _cases.COLUMNS
OWN = 7
"""How many features describe a node apart from the question."""
PEAKED = np.array(
    [
        *(_paths.BEST, _paths.TOTAL, _paths.BEST_OWN, _paths.TWO_STEPS, _cases.SHARED),
        *(_cases.SHARED_TOTAL, _cases.VOTES, _cases.LIKE, _cases.LIKE_TOTAL, _cases.LIKE_OVERLAP),
        *(_cases.ROUND_TWO, _cases.ROUND_THREE, _cases.NEAREST),
    ]
)
"""The columns whose greatest value over all candidates is a feature too."""
FEATURES = COLUMNS + 2 * OWN + len(PEAKED) + 1
LACKING = COLUMNS + 3

_ODDS = np.array([_paths.BEST, _paths.SECOND, _paths.BEST_COUNTED, _paths.ONE_STEP, _cases.SHARED])
_FLOORS = np.full(FEATURES, 0.002, np.float32)
_FLOORS[[_cases.ROUND_TWO, _cases.ROUND_THREE, _cases.LATER_ROUNDS, _cases.NEAR_VOTES]] = 1e-4
_FLOORS[[_paths.CARRIED, _paths.JOINT]] = 1e-5
_FLOORS[[_paths.PATHS, _cases.LINKED]] = 0.5
_FLOORS[COLUMNS : COLUMNS + 2 * OWN] = [0.5, 0.03, 0.1, 0.003, 1, 1, 1] * 2


@kernel(_nrt=False)
def promise(sheet: Sheet, lacking: F32, mark: Marks, rough: F32, peaks: F32) -> None:
    """A rough score for each node reached: its evidence, times the root of what it lacks."""
    for column in range(len(peaks)):
        peaks[column] = 0
    for i in range(1, sheet.reached[0] + 1):
        node, e = sheet.reached[i], sheet.evidence[i]
        if mark[node]:
            rough[i - 1] = -1
            continue
        paths = e[_paths.BEST] + e[_paths.SECOND] + e[_paths.THIRD] + 0.05 * e[_paths.TOTAL]
        cases = 0.3 * (e[_cases.SHARED] + e[_cases.LIKE] + e[_cases.LIKE_SECOND]) + e[_cases.VOTES]
        near = e[_cases.ROUND_TWO] + e[_cases.ROUND_THREE] + e[_cases.LATER_ROUNDS]
        rough[i - 1] = (paths + cases + near + e[_cases.NEAR_VOTES] + 0.002) * np.sqrt(
            lacking[node]
        )
        for column in range(len(PEAKED)):
            peaks[column] = max(peaks[column], e[PEAKED[column]])


@helper(_nrt=False)
def _own(
    links: Links, ours: Outlook, theirs: Outlook, node: int, out: F32, at: int, i: int
) -> None:
    out[at, i], out[at + 1, i] = ours.size[node], ours.fit[node]
    out[at + 2, i], out[at + 3, i] = ours.expected[node], ours.lacking[node]
    out[at + 4, i] = links.start[links.first[node + 1]] - links.start[links.first[node]]
    out[at + 5, i], out[at + 6, i] = theirs.size[node], links.first[node + 1] - links.first[node]


@kernel(_nrt=False)
def describe(
    links: Links,
    sheet: Sheet,
    asking: Outlook,
    answering: Outlook,
    peaks: F32,
    subject: int,
    candidates: I32,
    out: F32,
) -> None:
    """A column for each candidate, of 1 + value / floor. Their logarithms are the features."""
    for i in range(len(candidates)):
        node = candidates[i]
        for column in range(COLUMNS):
            out[column, i] = sheet.evidence[sheet.row[node], column]
        for column in _ODDS:
            out[column, i] /= np.float32(1.005) - min(out[column, i], np.float32(1))
        _own(links, answering, asking, int(node), out, COLUMNS, i)
        _own(links, asking, answering, subject, out, COLUMNS + OWN, i)
        for column in range(len(peaks)):
            out[COLUMNS + 2 * OWN + column, i] = peaks[column]
        out[FEATURES - 1, i] = node == subject
    for column in range(FEATURES):
        for i in range(len(candidates)):
            out[column, i] = np.float32(1) + out[column, i] / _FLOORS[column]


@kernel(_nrt=False)
def wipe(sheet: Sheet) -> None:
    """Clear the rows that were used."""
    for i in range(sheet.reached[0] + 1):
        for column in range(COLUMNS):
            sheet.evidence[i, column] = 0
        if i:
            sheet.row[sheet.reached[i]] = 0
    sheet.reached[0] = 0


@kernel(_nrt=False)
def layer(inputs: F32, weights: F32, bias: F32, out: F32) -> None:
    """out = max(0, weights @ inputs + bias), for a number of inputs that is a multiple of four.

    Unlike BLAS, it does the same sums for every column, so equal candidates tie exactly.
    """
    for unit in range(len(out)):
        total = out[unit]
        for i in range(len(total)):
            total[i] = bias[unit]
        for at in range(0, len(inputs), 4):
            a, b, c, d = inputs[at], inputs[at + 1], inputs[at + 2], inputs[at + 3]
            w = weights[unit]
            wa, wb, wc, wd = w[at], w[at + 1], w[at + 2], w[at + 3]
            for i in range(len(total)):
                total[i] += (wa * a[i] + wb * b[i]) + (wc * c[i] + wd * d[i])
        for i in range(len(total)):
            total[i] = max(total[i], np.float32(0))
