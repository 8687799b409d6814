"""The built-in kinds of damage (sections 4.1 and 4.2).

Each is a function of `(weights, severity, rng)` that returns the damaged weights, as a user's own
is. Weights are senders by receivers. As in NumPy, `size` asks for a stack of independent outcomes,
which is how a study makes many lesions in one call.
"""

import functools
import math

import numpy as np
from numpy.random import Generator

from semory.core.arrays import Array
from semory.core.user_functions import Function

LEVELS = 2**16
TRIAL_NOISE = "trial-noise"
"""Damage that leaves the weights alone: a site passes on a new `shrinkage` in each trial."""

Size = tuple[int, ...]


def cut(weights: Array, severity: float, rng: Generator, size: Size = ()) -> Array:
    """Lose each directed connection with probability `severity`."""
    return np.asarray(weights * _survivors(weights.shape, severity, rng, size))


def symmetric_cut(weights: Array, severity: float, rng: Generator, size: Size = ()) -> Array:
    """Lose `w_ij` and `w_ji` together, with probability `severity`."""
    upper = np.triu(_survivors(weights.shape, severity, rng, size))
    return np.asarray(weights * (upper | upper.swapaxes(-1, -2)))


def remove(weights: Array, severity: float, rng: Generator, size: Size = ()) -> Array:
    """Lose each sending unit with probability `severity`."""
    return np.asarray(weights * _survivors((len(weights), 1), severity, rng, size))


def remove_recurrent(weights: Array, severity: float, rng: Generator, size: Size = ()) -> Array:
    """Lose each unit with probability `severity`, with what it sends and what it receives."""
    alive = _survivors((len(weights), 1), severity, rng, size)
    return np.asarray(weights * (alive & alive.swapaxes(-1, -2)))


def noise(weights: Array, severity: float, rng: Generator, size: Size = ()) -> Array:
    """Add Gaussian noise, whose deviation is `severity / (1 - severity)` of the weights' own."""
    deviation = np.float32(_odds(severity) * np.sqrt(np.mean(np.square(weights), dtype=float)))
    return np.asarray(weights + (deviation * normal_quantiles())[levels(weights.shape, rng, size)])


def shrink(weights: Array, severity: float, rng: Generator, size: Size = ()) -> Array:
    """Multiply each weight by `u^(severity / (1 - severity))`, for a uniform u.

    The factor's mean is `1 - severity`. One factor for all the weights would do nothing to a memory
    whose units see only the signs of their fields.
    """
    return np.asarray(weights * shrinkage(severity)[levels(weights.shape, rng, size)])


@functools.lru_cache(maxsize=16)
def shrinkage(severity: float) -> Array:
    """`u^(severity / (1 - severity))`, for each of the `levels` of a uniform u."""
    return np.round(((np.arange(LEVELS) + 0.5) / LEVELS) ** _odds(severity), 7).astype(np.float32)


DAMAGES: dict[str, Function] = {
    "cut": cut,
    "symmetric-cut": symmetric_cut,
    "remove": remove,
    "noise": noise,
    "shrink": shrink,
}


def built_in(name: str, recurrent: bool) -> Function:
    """The function of this name that suits the memory, or a layer whose connections run one way."""
    if name == "symmetric-cut" and not recurrent:
        return cut
    return remove_recurrent if name == "remove" and recurrent else DAMAGES[name]


def words_drawn(name: str, shape: Size) -> int:
    """How many random 64-bit words one lesion takes, so that earlier repeats can be skipped."""
    return words_for(shape[:1] if name == "remove" else shape)


def words_for(shape: Size) -> int:
    """How many 64-bit words fill an array of `levels`."""
    return -(-math.prod(shape) // 4)


def levels(shape: Size, rng: Generator, size: Size = ()) -> Array:
    """Uniform whole numbers below `LEVELS`. They are four times as quick to draw as floats."""
    words = rng.integers(2**64, size=(*size, words_for(shape)), dtype=np.uint64)
    return words.view(np.uint16)[..., : math.prod(shape)].reshape(*size, *shape)


def _survivors(shape: Size, severity: float, rng: Generator, size: Size) -> Array:
    """`severity` may also be an array, with one for each of a stack."""
    return np.asarray(levels(shape, rng, size) >= np.rint(severity * LEVELS).astype(np.int32))


def _odds(severity: float) -> float:
    """At severity 1 nothing is to be left of the weights, and the odds must stay finite."""
    return severity / max(1 - severity, 1e-7)


@functools.cache
def normal_quantiles() -> Array:
    """A standard normal value for each of the `levels`."""
    from scipy.special import ndtri

    return np.asarray(ndtri((np.arange(LEVELS) + 0.5) / LEVELS), np.float32)
