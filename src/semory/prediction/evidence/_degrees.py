"""Kernels that predict every node's degree in one kind of link from its other kinds."""

import numpy as np

from semory.core.arrays import F32, F64, I32
from semory.core.kernels import helper, kernel
from semory.prediction.adjacency import Adjacency

BINS = 8
"""Nodes are binned by their propensity."""
DEGREES = 4
"""Degrees below this have a rate of missing links for each bin."""


@helper(_nrt=False)
def _bin(p: float) -> int:
    return (p > 0.002) + (p > 0.01) + (p > 0.04) + (p > 0.12) + (p > 0.3) + (p > 0.55) + (p > 0.8)


@kernel(_nrt=False)
def regress(
    links: Adjacency,
    log_degrees: F32,
    asked: int,
    weights: F32,
    group: I32,
    degree: F32,
    propensity: F32,
    expected: F32,
    counts: F64,
) -> None:
    """Apply both regressions to each node, summing over the other kinds k that it has.

        propensity = sum weights[k, 0]
        expected = sum weights[k, 1] log(1 + degree in k)

    `counts` gets the number of nodes in each bin of propensity with each degree.
    """
    first, kind, start, _, _, _ = links
    for node in range(len(group)):
        group[node], any_, many = -1, 0.0, 0.0
        for own in range(first[node], first[node + 1]):
            if kind[own] == asked:
                group[node], degree[node] = own, start[own + 1] - start[own]
            elif kind[own] < len(weights):
                any_ += weights[kind[own], 0]
                many += weights[kind[own], 1] * log_degrees[own]
        propensity[node], expected[node] = max(any_, 0), max(many, 0)
        if degree[node] <= DEGREES:
            counts[_bin(any_), int(degree[node])] += 1


@kernel(_nrt=False)
def estimate_missing(degree: F32, propensity: F32, rates: F32, missing: F32) -> None:
    """missing = rate * (1 + propensity / 10). For a large degree, the rate is degree - 1."""
    for node in range(len(degree)):
        n = degree[node]
        rate = rates[_bin(propensity[node]), int(n)] if n < DEGREES else n - 1
        missing[node] = rate * (1 + np.float32(0.1) * propensity[node])
