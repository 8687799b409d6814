"""A memory's weights as whole numbers.

`counts[j, i]` is the connection from unit j to unit i, and `step` is the weight of one count. Sums
of counts are exact, so a zero field is exactly zero.
"""

import numpy as np

from semory.core.arrays import Array

# The most that a unit's absolute counts may sum to. Single precision is exact in halves to 2^23.
EXACT = 2.0**22


def exact(counts: Array, step: float) -> tuple[Array, float]:
    """Whole-number counts without self-connections, made coarser if their sums could round."""
    np.fill_diagonal(counts, 0)
    roomy = max(counts.max(), -counts.min()) * len(counts) <= EXACT
    if roomy or np.abs(counts).sum(axis=0).max() <= EXACT:
        return counts.astype(np.float32, copy=False), step
    return in_counts(counts * step)


def in_counts(weights: Array) -> tuple[Array, float]:
    """Any weights, rounded to the finest counts whose sums are exact."""
    np.fill_diagonal(weights, 0)
    step = float(finest_step(weights).item())
    return np.ascontiguousarray(np.rint(weights / step), np.float32), step


def finest_step(weights: Array) -> Array:
    """The smallest power of two that can be one count, for each matrix of a stack."""
    widest = np.abs(weights).sum(axis=-2, keepdims=True).max(axis=-1, keepdims=True)
    room = np.where(widest > 0, widest / (EXACT - weights.shape[-1]), 1)
    return np.asarray(np.exp2(np.ceil(np.log2(room))))
