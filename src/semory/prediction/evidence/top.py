"""Select the greatest values, in an order that does not depend on the machine."""

import numpy as np

from semory.core.arrays import F32, I64


def greatest(values: F32, most: int) -> I64:
    """The places of the greatest values, greatest first. Of equal ones, the earlier come first.

    Floats of 0 or more sort as their bits do, so one integer key holds the value and the place.
    Negative values come last.
    """
    keys = (-values.view(np.int32)).astype(np.int64) << 32 | np.arange(len(values))
    if len(keys) > most:
        keys = np.partition(keys, most)[:most]
    keys.sort()
    return keys & 0xFFFFFFFF
