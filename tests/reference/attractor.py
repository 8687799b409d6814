"""The attractor model, written slowly and plainly from the paper."""

from fractions import Fraction

import numpy as np


def diederich_opper(patterns, margin=1, symmetric=False):
    """Section 3.3, in units of 1 / (N - 1). `counts[i][j]` runs from j to i."""
    patterns = np.asarray(patterns, int)
    units = patterns.shape[1]
    counts, changed = np.zeros((units, units), int), True
    while changed:
        changed = False
        for s in patterns:
            aligned = s * (counts @ s)
            for i in np.flatnonzero((aligned < margin * (units - 1)) | (aligned <= 0)):
                changed = True
                for j in set(range(units)) - {i}:
                    counts[i, j] += s[i] * s[j]
                    counts[j, i] += s[i] * s[j] * symmetric
    return counts


def krauth_mezard(patterns, goal):
    """Each unit learns its weakest pattern until every aligned field reaches `goal` counts."""
    patterns = np.asarray(patterns, int)
    counts = np.zeros((patterns.shape[1],) * 2, int)
    for i, row in enumerate(counts):
        while (aligned := patterns[:, i] * (patterns @ row)).min() < goal:
            row += patterns[aligned.argmin(), i] * patterns[aligned.argmin()]
            row[i] = 0
    return counts


def settle(weights, cue, key, sweeps):
    """Asynchronous updates with each field summed afresh, on the kernel's random numbers."""

    def draw():
        nonlocal key
        key = (key * 6364136223846793005 + 1442695040888963407) % 2**64
        return key >> 32

    state, order = np.array(cue, int), list(range(len(cue)))
    words = [draw() for _ in range(0, len(cue), 32)]
    ties = [1 if words[unit // 32] >> unit % 32 & 1 else -1 for unit in order]

    def wanted(unit):
        return np.sign(weights[unit] @ state) or ties[unit]

    for sweep in range(sweeps + 1):
        settled = all(wanted(unit) == state[unit] for unit in order)
        if settled or sweep == sweeps:
            return state, settled
        for place in range(len(order)):
            pick = place + (draw() * (len(order) - place) >> 32)
            order[place], order[pick] = order[pick], order[place]
            state[order[place]] = wanted(order[place])
    raise AssertionError


def score(state, target, exemplars, classes):
    """Section 4.1.1: the kind of response, and whether the category is right."""

    def overlap(one, other):
        return Fraction(int(np.asarray(one, int) @ np.asarray(other, int)), len(one))

    size = len(exemplars) // len(classes)
    (second, _), (first, nearest) = sorted((overlap(state, e), k) for k, e in enumerate(exemplars))[
        -2:
    ]
    (rival, _), (best, category) = sorted((overlap(state, c), k) for k, c in enumerate(classes))[
        -2:
    ]
    category = category if best > rival and best >= Fraction(7, 10) else None
    own = classes[nearest // size]
    bound = max(overlap(state, own), overlap(exemplars[nearest], own))
    if first - second > Fraction(5, 100) and first > bound:
        near = nearest // size == target // size
        kind = "correct" if nearest == target else "semantic" if near else "unrelated"
    else:
        kind = {target // size: "superordinate", None: "none"}.get(category, "unrelated")
    return kind, category == target // size
