"""Kernels that size up every node for one kind of link."""

import numpy as np

from semory.core.arrays import F32, F64, I32
from semory.core.kernels import helper, kernel
from semory.prediction.links import Links

FITS = 8
SIZES = 4


@helper(_nrt=False)
def _band(fit: float) -> int:
    low = (fit > 0.002) + (fit > 0.01) + (fit > 0.04) + (fit > 0.12)
    return low + (fit > 0.3) + (fit > 0.55) + (fit > 0.8)


@kernel(_nrt=False)
def survey(
    links: Links,
    logs: F32,
    asked: int,
    weights: F32,
    group: I32,
    size: F32,
    fit: F32,
    expected: F32,
    counts: F64,
) -> None:
    """Over a node's kinds k: fit = sum weights[k, 0], expected = sum weights[k, 1] log(1 + n_k).

    `counts` gets the number of nodes in each band of fit with each size.
    """
    first, kind, start, _, _ = links
    for node in range(len(group)):
        group[node], any_, many = -1, 0.0, 0.0
        for own in range(first[node], first[node + 1]):
            if kind[own] == asked:
                group[node], size[node] = own, start[own + 1] - start[own]
            elif kind[own] < len(weights):
                any_ += weights[kind[own], 0]
                many += weights[kind[own], 1] * logs[own]
        fit[node], expected[node] = max(any_, 0), max(many, 0)
        if size[node] <= SIZES:
            counts[_band(any_), int(size[node])] += 1


@kernel(_nrt=False)
def lack(size: F32, fit: F32, rates: F32, lacking: F32) -> None:
    """Look up each node's rate by its fit and size. A large size is its own rate."""
    for node in range(len(size)):
        rate = rates[_band(fit[node]), int(size[node])] if size[node] < SIZES else size[node] - 1
        lacking[node] = rate * (1 + np.float32(0.1) * fit[node])
