"""The columns of a case table, and cases as numbers: a measurement, or the place of a value."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from semory.core.arrays import F64
from semory.core.errors import listing, notice, suggestion
from semory.multichannel.store.spelling import commonest_spellings
from semory.tables.cells import cell_text, not_given, parse_numbers
from semory.tables.numbering import compacted
from semory.tables.table import Table, folded

_MOSTLY = 0.9
_FEW_NUMBERS = 10
_MOST_COMPARED = 2_000
_SHORTEST_TYPO = 6


@dataclass(frozen=True, eq=False)
class Column:
    """One column. Values that differ only in letter case are one value."""

    name: str
    values: pl.Series | None
    """The values, each in its commonest spelling. None for a column of numbers."""

    @classmethod
    def of(cls, table: Table, name: str, categorical: bool = False) -> "Column":
        cells = table.cells[name].drop_nulls()
        if not categorical and _holds_numbers(cells, table.decimal_comma):
            return cls(name, None)
        values = cells.unique()
        return cls(name, values.filter(~values.is_in(list(commonest_spellings(cells)))).sort())

    @property
    def numeric(self) -> bool:
        return self.values is None

    @cached_property
    def places(self) -> dict[str, int]:
        """Each value's place, by its spelling in lower case."""
        lower = [] if self.values is None else self.values.str.to_lowercase().to_list()
        return {value: place for place, value in enumerate(lower)}

    def shown(self, number: float) -> str:
        return str(cell_text(number)) if self.values is None else str(self.values[int(number)])

    def holds(self, numbers: F64) -> bool:
        """Whether numbers are all missing, or values of this column."""
        known = numbers[~np.isnan(numbers)]
        return self.values is None or bool(np.isin(known, np.arange(len(self.values))).all())


def encoded(table: Table, columns: Sequence[Column], naming: Collection[str] = ()) -> F64:
    """cases x columns. A cell that is empty, absent or never seen before is NaN: no evidence.

    A new value is worth a notice, except in a column that is `naming` the cases.
    """
    cases = np.full((len(table), len(columns)), np.nan)
    found = [(at, column, table.find(column.name)) for at, column in enumerate(columns)]
    spellings, numbers = _numbered(table, [name for _, c, name in found if name and not c.numeric])
    unseen: list[str] = []
    for at, column, name in found:
        if name and column.numeric:
            cases[:, at] = table.numbers(name, missing=np.nan)
        elif name:
            used = np.flatnonzero(np.bincount(numbers[name])[: len(spellings)]).tolist()
            places = np.full(len(spellings) + 1, np.nan)
            places[used] = [column.places.get(spellings[each], np.nan) for each in used]
            cases[:, at] = places.take(numbers[name])
            new = [spellings[each] for each in used if spellings[each] not in column.places]
            unseen += [] if column.name in naming else _unseen(column, new)
    if unseen:
        notice(f"Values that no stored case has are no evidence. {' '.join(unseen[:5])}")
    return cases


def mention_doubts(source: str, columns: Collection[Column]) -> None:
    """Give notices of values that look like misspellings of each other, or like gaps."""
    pairs, gaps = [], []
    for column in columns:
        if column.values is not None and len(column.values) <= _MOST_COMPARED:
            values = column.values.to_list()
            pairs += [f"{a!r} and {b!r} under {column.name!r}" for a, b in _near_pairs(values)]
            gaps += [column.name] * ("NA" in values or "?" in values)
    if pairs:
        more = f"; and {len(pairs) - 5:,} more" * (len(pairs) > 5)
        notice(f"{source}: nearly alike values stay apart: {'; '.join(pairs[:5])}{more}.")
    if gaps:
        notice(
            f"{source}: NA or ? is taken as a value under {listing(gaps)}. "
            "Where a value is missing, leave its cell empty."
        )


def _holds_numbers(cells: pl.Series, decimal_comma: bool) -> bool:
    """Whether a column is of measurements. A stray word among many is then an error, later."""
    distinct = cells.unique()
    if not distinct.str.contains(r"\d").any():
        return False
    given = distinct.filter(~not_given(distinct))
    values, unclear = parse_numbers(given, decimal_comma)
    numbers = given.filter(~np.isnan(values) | unclear)
    if not len(numbers) or numbers.str.contains(r"^0\d").any():
        return False
    mostly = len(numbers) >= max(_MOSTLY * len(given), _FEW_NUMBERS)
    return mostly or len(numbers) == len(given)


def _numbered(table: Table, columns: Sequence[str]) -> tuple[list[str], dict[str, np.ndarray]]:
    """Texts in lower case, and for some columns each cell's place among them, or just past them."""
    cells, texts = [table.cells[name] for name in columns], table.names
    if texts is None or any(each.dtype != pl.Int32 for each in cells):
        spelt = pl.DataFrame([table.text(name, missing=True) for name in dict.fromkeys(columns)])
        coded, texts = compacted(spelt)
        cells = coded.get_columns()
    full = (each.fill_null(len(texts)) if each.has_nulls() else each for each in cells)
    return texts.str.to_lowercase().to_list(), {each.name: each.to_numpy() for each in full}


def _unseen(column: Column, words: Sequence[str]) -> list[str]:
    if not words or column.values is None:
        return []
    hint = suggestion(min(words), column.values.head(_MOST_COMPARED))
    return [f"Under {column.name!r}: {listing(sorted(set(words)), 3)}.{hint}"]


def _near_pairs(values: Sequence[str]) -> list[tuple[str, str]]:
    """Values that differ in punctuation, or by one slip inside a long word."""
    groups = defaultdict(set)
    for value in values:
        for slip in _slips(folded(value[:100])):
            groups[slip].add(value)
    alike = (sorted(group) for group in groups.values() if len(group) > 1)
    return sorted({(group[0], other) for group in alike for other in group[1:]})


def _slips(value: str) -> Iterator[str]:
    """A value without its punctuation, and then without each inner letter of a long word."""
    bare = re.sub(r"(?<=[^\W\d])[\s._'-]+", "", value)
    yield bare
    if len(bare) >= _SHORTEST_TYPO and not re.search(r"\d", bare):
        for found in re.finditer(r"(?<=[^\W_]{2})[^\W_](?=[^\W_])", value):
            yield re.sub(r"[\s._'-]+", "", value[: found.start()] + value[found.end() :])
