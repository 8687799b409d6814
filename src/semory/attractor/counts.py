"""A memory's weights as whole numbers.

`counts[j, i]` is the connection from unit j to unit i, and `step` is the weight of one count. Sums
of counts are exact, so a zero field is exactly zero.
"""

from typing import NamedTuple

import numpy as np

from semory.core.arrays import Array

# The most that a unit's absolute counts may sum to. Single precision is exact in halves to 2^23.
EXACT = 2.0**22


class Counts(NamedTuple):
    """Weights in whole numbers. NumPy takes them for `weights[i, j]`, from unit j to unit i."""

    counts: Array
    step: float

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        return np.asarray(self.counts.T.astype(float) * self.step)


def exact(counts: Array, step: float) -> Counts:
    """Whole-number counts without self-connections, made coarser if their sums could round."""
    np.fill_diagonal(counts, 0)
    roomy = max(counts.max(), -counts.min()) * len(counts) <= EXACT
    if roomy or np.abs(counts).sum(axis=0).max() <= EXACT:
        return Counts(counts.astype(np.float32, copy=False), step)
    return in_counts(counts * step)


def in_counts(weights: Array) -> Counts:
    """Any weights, rounded to the finest counts whose sums are exact."""
    np.fill_diagonal(weights, 0)
    step = float(finest_step(weights).item())
    return Counts(np.ascontiguousarray(np.rint(weights / step), np.float32), step)


def in_own_steps(weights: Array) -> Counts:
    """As `in_counts`, but weights that are all multiples of the least keep their ratios exactly."""
    np.fill_diagonal(weights, 0)
    sizes = np.abs(weights)
    least = float(sizes.min(where=sizes > 1e-9 * sizes.max(), initial=sizes.max())) or 1.0
    multiples = np.rint(weights / least, order="C")
    even = np.abs(weights / least - multiples).max() < 1e-4
    return exact(multiples, least) if even else in_counts(weights)


def finest_step(weights: Array) -> Array:
    """The smallest power of two that can be one count, for each matrix of a stack."""
    widest = np.abs(weights).sum(axis=-2, keepdims=True).max(axis=-1, keepdims=True)
    room = np.where(widest > 0, widest / (EXACT - weights.shape[-1]), 1)
    return np.asarray(np.exp2(np.ceil(np.log2(room))))
