"""Put millions of links in order, on all cores."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from semory.core.threads import each, worker_count

Keys = NDArray[np.uint64]
Floats = NDArray[np.float64]

_PIECE = 1 << 16
_STRETCH = 1 << 20
_PARTS = 8


def in_pieces(job: Callable[[slice], None], count: int) -> None:
    """Work through long arrays on all cores, in pieces whose temporaries stay in the cache."""

    def stretch(begin: int) -> None:
        for first in range(begin, min(begin + _STRETCH, count), _PIECE):
            job(slice(first, min(first + _PIECE, count)))

    list(each(stretch, range(0, count, _STRETCH), None if count > _STRETCH else 1))


def distinct(keys: Keys, weight: Floats | None) -> tuple[Keys, Floats]:
    """The keys in order, once each, and their greatest weights. `weight` repeats along the keys."""
    if weight is not None and not (weight == 1).all():
        return _heaviest(keys, weight)
    if len(keys) > _STRETCH and worker_count(None) > 1:
        keys.partition(half := len(keys) // 2)
        list(each(np.ndarray.sort, (keys[:half], keys[half:])))
    else:
        keys.sort()
    kept = min(len(keys), 1)
    for begin in range(1, len(keys), _PIECE):  # In place, as fresh memory costs more than the sort.
        piece = keys[begin - 1 : begin + _PIECE]
        fresh = piece[1:][piece[1:] != piece[:-1]]
        keys[kept : kept + len(fresh)] = fresh
        kept += len(fresh)
    return keys[:kept], np.empty(0)


def _heaviest(keys: Keys, weight: Floats) -> tuple[Keys, Floats]:
    """Many keys are cut by value into about equal parts, which are sorted apart."""

    def part(bounds: tuple[int, int]) -> tuple[Keys, Floats]:
        own = np.flatnonzero((keys >= bounds[0]) & (keys < bounds[1]))
        order = (some := keys[own]).argsort()
        some, weights = some[order], weight[own[order] % len(weight)]
        first = np.flatnonzero(np.append(True, some[1:] != some[:-1])[: len(some)])
        return some[first], np.maximum.reduceat(weights, first)

    if len(keys) <= _STRETCH:
        return part((0, 2**64 - 1))
    sample = np.sort(keys[::101])
    cuts = [0, *sample[len(sample) * np.arange(1, _PARTS) // _PARTS].tolist(), 2**64 - 1]
    found, weights = zip(*each(part, pairwise(cuts)), strict=True)
    return np.concatenate(found), np.concatenate(weights)
