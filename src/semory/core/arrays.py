"""Names for the types of arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
F32 = NDArray[np.float32]
F64 = NDArray[np.float64]
I32 = NDArray[np.int32]
I64 = NDArray[np.int64]
U32 = NDArray[np.uint32]
"""For the indices of hot loops, because Numba tests each signed index for a sign."""
U64 = NDArray[np.uint64]
Mask = NDArray[np.bool_]
