"""The optimiser that trains the attractor model's pathway and link prediction's ranker."""

import numpy as np

from semory.core.arrays import Array
from semory.core.kernels import kernel


@kernel()
def adam(weights: Array, gradient: Array, mean: Array, square: Array, rate: np.float32) -> None:
    """Kingma and Ba's step: `w -= rate * m / sqrt(v)`, for running means of `g` and `g^2`."""
    for place in range(len(weights)):
        # The small terms keep idle weights' means out of the slow subnormal range.
        g = gradient[place] + np.float32(1e-15)
        mean[place] += np.float32(0.1) * (g - mean[place])
        square[place] += np.float32(0.01) * (g * g - square[place])
        weights[place] -= rate * mean[place] / (np.sqrt(square[place]) + np.float32(1e-6))
