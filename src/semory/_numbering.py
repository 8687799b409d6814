"""Number millions of names as they stream past, keeping one copy of each.

Names are told apart by 96 bits of hash. Among a billion names, the chance that any two are taken
for one is under 1 in 10^11.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semory._compile import kernel

U64 = NDArray[np.uint64]
I32 = NDArray[np.int32]

_AHEAD = 32


def hashed(text: pl.Series) -> tuple[U64, U64]:
    """Two hashes of each cell."""
    return text.hash(1).to_numpy(writable=True), text.hash(2).to_numpy(writable=True)


class Numbering:
    """Gives each distinct text the next number, the first time that it is met."""

    def __init__(self) -> None:
        self._slots = np.zeros((1 << 15, 2), np.uint64)
        self._texts = [pl.Series(dtype=pl.String)]
        self._count = 0

    def texts(self) -> pl.Series:
        """The text of each number."""
        return pl.concat(self._texts, rechunk=True)

    def numbers(self, text: pl.Series, hashes: tuple[U64, U64]) -> I32:
        numbers, firsts = np.empty((2, len(text)), np.int32)
        before, done = self._count, 0
        while done < len(text):
            if 2 * self._count >= len(self._slots):
                slots = np.zeros((4 * len(self._slots), 2), np.uint64)
                _move(self._slots, slots)
                self._slots = slots
            part = slice(done, done + len(self._slots) // 4)
            fresh = firsts[self._count - before :]
            count = _number(
                hashes[0][part],
                hashes[1][part],
                self._slots,
                self._count,
                numbers[part],
                fresh,
                done,
            )
            self._count, done = count, part.stop
        # Joining copies the new texts, which would otherwise keep their whole block in memory.
        self._texts.append(text.gather(firsts[: self._count - before]).rename("") + "")
        return numbers.copy()


@kernel()
def _number(
    one: U64, two: U64, slots: U64, count: int, numbers: I32, firsts: I32, base: int
) -> int:
    """Look each hash up by linear probing, and return how many distinct ones there now are.

    A slot holds one hash, then half of the other above the number plus 1. `firsts` receives the
    place of each new one, counted from `base`.
    """
    mask, low, before, warm = np.uint64(len(slots) - 1), np.uint64(2**32 - 1), count, np.uint64(0)
    for start in range(0, len(one), _AHEAD):
        stop = min(start + _AHEAD, len(one))
        for i in range(start, stop):  # These loads overlap, so the probes below find them cached.
            warm |= slots[one[i] & mask, 1]
        for i in range(start, stop):
            at, check = one[i] & mask, two[i] & ~low
            while slots[at, 1] and (slots[at, 0] != one[i] or slots[at, 1] & ~low != check):
                at = (at + np.uint64(1)) & mask
            if not slots[at, 1]:
                firsts[count - before] = base + i
                count += 1
                slots[at, 0], slots[at, 1] = one[i], check | np.uint64(count)
            numbers[i] = (slots[at, 1] & low) - np.uint64(1)
    # `warm` is 0 unless there are names; using it keeps its loads from being compiled away.
    return max(count, int(warm > 0))


@kernel()
def _move(old: U64, slots: U64) -> None:
    mask = np.uint64(len(slots) - 1)
    for i in range(len(old)):
        if old[i, 1]:
            at = old[i, 0] & mask
            while slots[at, 1]:
                at = (at + np.uint64(1)) & mask
            slots[at, 0], slots[at, 1] = old[i, 0], old[i, 1]
