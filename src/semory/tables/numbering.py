"""Number millions of names as they stream past, keeping one copy of each.

Names are told apart by 96 bits of hash. Among a billion names, the chance that any two are taken
for one is under 1 in 10^11.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from semory.core.arrays import I32, I64, U64, Array, Mask
from semory.core.kernels import kernel, prefetch
from semory.tables.cells import tidy

_AHEAD = 32


def hashed(text: pl.Series) -> tuple[U64, U64]:
    """Two hashes of each cell."""
    both = text.alias("text").to_frame().select(one=pl.all().hash(1), two=pl.all().hash(2))
    return _frozen(both["one"]), _frozen(both["two"])


def _frozen(numbers: pl.Series) -> Array:
    """An array that is always read-only, copied or not, so that one compiled kernel serves."""
    array = numbers.to_numpy()
    array.flags.writeable = False
    return array


def compacted(cells: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """A frame whose text has become numbers, and the tidy text of each number."""
    words = [column for column in cells if column.dtype == pl.String]
    numbering, text = Numbering(), pl.concat([pl.Series(dtype=pl.String), *words])
    numbers = numbering.numbers(text, hashed(text)).reshape(len(words), cells.height)
    coded = {c.name: pl.Series(c.name, each) for c, each in zip(words, numbers, strict=True)}
    return numbering.finished([coded.get(column.name, column) for column in cells])


class Numbering:
    """Gives each distinct text the next number, the first time that it is met."""

    def __init__(self) -> None:
        self._slots = np.zeros((1 << 15, 2), np.uint64)
        self._texts = [pl.Series(dtype=pl.String)]
        self._count = 0

    def finished(self, cells: list[pl.Series]) -> tuple[pl.DataFrame, pl.Series]:
        """Numbered cells, null where they are empty, and the tidy text of each number."""
        texts = tidy(pl.concat(self._texts, rechunk=True))
        if texts.has_nulls():
            empty = texts.is_null().to_numpy()
            cells = [_without(each, empty) if each.dtype == pl.Int32 else each for each in cells]
        return pl.DataFrame(cells), texts

    def numbers(self, text: pl.Series, hashes: tuple[U64, U64]) -> I32:
        numbers, firsts = np.empty(len(text), np.int32), np.empty(len(text), np.int32)
        before, done = self._count, 0
        while done < len(text):
            if 2 * self._count >= len(self._slots):
                slots = np.zeros((4 * len(self._slots), 2), np.uint64)
                _move(self._slots, slots)
                self._slots = slots
            part = slice(done, done + 3 * len(self._slots) // 4 - self._count)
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
        if self._count > before:
            # Joining copies the new texts, which would otherwise keep their whole block in memory.
            self._texts.append(text.gather(firsts[: self._count - before]).rename("") + "")
        return numbers


def used_in(columns: Sequence[pl.Series], count: int) -> I64:
    """Which of so many numbers occur in some numbered columns."""
    used = np.zeros(count, bool)
    for column in columns:
        for block in column.get_chunks():
            _mark(_frozen(block), used)
    return np.flatnonzero(used)


def renumbered(column: pl.Series, places: I32, at: slice) -> I32:
    """Part of a numbered column, with each number replaced by its place."""
    return places.take(column[at].to_numpy())


def _without(numbers: pl.Series, empty: Mask) -> pl.Series:
    places = np.flatnonzero(empty.take(numbers.to_numpy()))
    return numbers.scatter(places, None) if len(places) else numbers


@kernel()
def _number(
    one: U64, two: U64, slots: U64, count: int, numbers: I32, firsts: I32, base: int
) -> int:
    """Look each hash up by linear probing, and return how many distinct ones there now are.

    A slot holds one hash, then half of the other above the number plus 1. `firsts` receives the
    place of each new one, counted from `base`.
    """
    mask, low, before = np.uint64(len(slots) - 1), np.uint64(2**32 - 1), count
    for i in range(len(one)):
        ahead = (one[min(i + _AHEAD, len(one) - 1)] & mask) << np.uint64(1)
        prefetch(slots, ahead)
        prefetch(slots, ahead + np.uint64(4))
        at, check = one[i] & mask, two[i] & ~low
        while slots[at, 1] and (slots[at, 0] != one[i] or slots[at, 1] & ~low != check):
            at = (at + np.uint64(1)) & mask
        if not slots[at, 1]:
            firsts[count - before] = base + i
            count += 1
            slots[at, 0], slots[at, 1] = one[i], check | np.uint64(count)
        numbers[i] = (slots[at, 1] & low) - np.uint64(1)
    return count


@kernel()
def _move(old: U64, slots: U64) -> None:
    mask = np.uint64(len(slots) - 1)
    for i in range(len(old)):
        if old[i, 1]:
            at = old[i, 0] & mask
            while slots[at, 1]:
                at = (at + np.uint64(1)) & mask
            slots[at, 0], slots[at, 1] = old[i, 0], old[i, 1]


@kernel(_nrt=False)
def _mark(numbers: I32, used: Mask) -> None:
    for i in range(len(numbers)):
        used[numbers[i]] = True
