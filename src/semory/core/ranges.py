"""Many ranges of whole numbers at once, such as the links of many nodes."""

import numpy as np

from semory.core.arrays import I32, I64


def ranges(low: I32 | I64, high: I32 | I64) -> tuple[I64, I64]:
    """The range that each place is in, and the places, one range after another.

    >>> [each.tolist() for each in ranges(np.array([5, 9, 1]), np.array([7, 9, 2]))]
    [[0, 0, 2], [5, 6, 1]]
    """
    sizes = high - low
    which = np.arange(len(sizes)).repeat(sizes)
    return which, np.arange(len(which)) + (high - sizes.cumsum())[which]
