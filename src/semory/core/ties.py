"""Ranks that ties share, as in 1, 2, 2, 4."""

import numpy as np

from semory.core.arrays import F64, I64, Mask


def first_of_tie(scores: F64, begins: Mask, tolerance: float = 0.0) -> I64:
    """For each score, the place of the first that it ties with.

    The scores are several falling lists, end to end, and `begins` marks the first of each. A score
    ties with the one before it unless it is lower by more than the proportion `tolerance`.

    >>> first_of_tie(np.array([3.0, 2, 2, 1, 1]), np.array([1, 0, 0, 0, 1], bool)).tolist()
    [0, 1, 1, 3, 4]
    """
    untied = begins.copy()
    untied[1:] |= scores[1:] < scores[:-1] * (1 - tolerance)
    return np.maximum.accumulate(np.arange(len(scores)) * untied)
