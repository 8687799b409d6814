"""Number the texts of a table, so that each is tidied, sorted and kept only once.

Texts are told apart by their hashes: 96 bits in the hash table, and up to 83 without it. Even among
a billion, the chance that any two are taken for one is under 1 in 10^11.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from semory.core.arrays import I32, I64, U64, Mask
from semory.core.kernels import kernel, numba_is_loaded, prefetch
from semory.tables.cells import tidy

MANY_CELLS = 5_000_000
"""From this many cells, the hash table's kernel is worth loading Numba for."""

_AHEAD = 32


class Block(NamedTuple):
    """Some rows. The cells of the `columns` to number lie end to end in `text`, with two hashes."""

    cells: pl.DataFrame
    columns: Sequence[str]
    text: pl.Series
    one: U64
    two: U64

    @classmethod
    def of(cls, cells: pl.DataFrame, columns: Sequence[str]) -> "Block":
        """The other columns of text are tidied here, and these once they are distinct."""
        others = (each for each in cells if each.name not in columns and each.dtype == pl.String)
        cells = cells.with_columns(map(tidy, others))
        text = pl.concat([pl.Series("text", dtype=pl.String), *map(cells.get_column, columns)])
        hashes = text.to_frame().select(one=pl.all().hash(1), two=pl.all().hash(2))
        one, two = (each.to_numpy() for each in hashes)
        one.flags.writeable = two.flags.writeable = False  # Copied or not, one kernel then serves.
        return cls(cells, columns, text, one, two)

    def numbered(self, numbers: I32) -> pl.DataFrame:
        by_column = numbers.reshape(len(self.columns), self.cells.height)
        coded = dict(zip(self.columns, by_column, strict=True))
        return pl.DataFrame({each.name: coded.get(each.name, each) for each in self.cells})


def compacted(blocks: Iterable[Block]) -> tuple[pl.DataFrame, pl.Series]:
    """The blocks' cells with numbers for their texts, or null, and the tidy text of each number."""
    parts, texts = zip(*_numbered(iter(blocks)), strict=True)
    cells, names = pl.concat(parts), tidy(pl.concat(texts, rechunk=True))
    if names.has_nulls():
        empty = names.is_null().to_numpy()
        cells = pl.DataFrame([_without(c, empty) if c.dtype == pl.Int32 else c for c in cells])
    return cells, names


def compacted_frame(cells: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """As `compacted`, for every column of text in one frame."""
    return compacted([Block.of(cells, [each.name for each in cells if each.dtype == pl.String])])


def _numbered(blocks: Iterator[Block]) -> Iterator[tuple[pl.DataFrame, pl.Series]]:
    """Numbered rows, each time with the texts that have the next numbers."""
    held: list[Block] = []
    for block in blocks:
        held.append(block)
        if numba_is_loaded() or sum(len(each.text) for each in held) >= MANY_CELLS:
            yield from map(HashTable().numbered, chain(held, blocks))
            return
    yield _numbered_at_once(held)


def _numbered_at_once(blocks: Sequence[Block]) -> tuple[pl.DataFrame, pl.Series]:
    """With NumPy alone, which is slower than the hash table but needs no loading."""
    slots, check = np.concatenate([b.one for b in blocks]), np.concatenate([b.two for b in blocks])
    winners = np.empty(1 << min(len(slots).bit_length(), 19), np.int32)
    slots &= len(winners) - 1
    stand_ins = _stand_ins(slots.view(np.int64), check, winners)
    own = stand_ins == np.arange(len(slots), dtype=np.int32)
    numbers = (own.cumsum(dtype=np.int32) - 1)[stand_ins]
    pieces = np.split(numbers, np.cumsum([len(block.text) for block in blocks[:-1]], dtype=int))
    texts = pl.concat([block.text for block in blocks]).filter(own)
    return pl.concat(map(Block.numbered, blocks, pieces)), texts


def _stand_ins(slots: I64, check: U64, winners: I32) -> I32:
    """The cell that stands for each cell's text. One text wins each slot, and others try again."""
    winners[slots] = np.arange(len(slots), dtype=np.int32)
    stand_ins: I32 = winners[slots]
    if len(lost := np.flatnonzero(check[stand_ins] != check)):
        stand_ins[lost] = lost[_stand_ins(slots[lost], check[lost], winners)]
    return stand_ins


class HashTable:
    """Gives each distinct text the next number, as blocks stream past."""

    def __init__(self) -> None:
        self._slots = np.zeros((1 << 15, 2), np.uint64)
        self._count = 0

    def numbered(self, block: Block) -> tuple[pl.DataFrame, pl.Series]:
        """A block's numbered cells, and the texts that no earlier block had."""
        numbers, firsts = np.empty(len(block.text), np.int32), np.empty(len(block.text), np.int32)
        before, done = self._count, 0
        while done < len(numbers):
            if 2 * self._count >= len(self._slots):
                slots = np.zeros((4 * len(self._slots), 2), np.uint64)
                _move(self._slots, slots)
                self._slots = slots
            part = slice(done, done + 3 * len(self._slots) // 4 - self._count)
            out = numbers[part], firsts[self._count - before :]
            self._count = _number(
                block.one[part], block.two[part], self._slots, self._count, *out, done
            )
            done = part.stop
        # Joining copies the new texts, which would otherwise keep their whole block in memory.
        return block.numbered(numbers), block.text.gather(firsts[: self._count - before]) + ""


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
