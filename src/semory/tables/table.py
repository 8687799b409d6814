"""A table of text, whatever it came from: its columns, and the names and numbers in them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import polars as pl

from semory.core.arrays import F64, I32, Mask
from semory.core.errors import InputError, listing, notice, suggestion
from semory.tables.cells import (
    as_text,
    cell_text,
    codes,
    not_given,
    parse_numbers,
    truths_as_digits,
)
from semory.tables.headers import folded

_SAMPLE_ROWS = 250
_SAMPLE_CELLS = 20_000


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of text, each of which knows where it came from."""

    cells: pl.DataFrame
    """Text without stray spaces and with accents composed. An empty cell is null."""
    lines: I32
    """Each row's line in its file, or its place among the rows given, from 1."""
    source: str = "the table"
    unit: str = "row"
    named: bool = True
    """Whether the columns have real names. Those with none are `column 1`, `column 2` and so on."""
    decimal_comma: bool = False
    """Whether `1,234` is taken to be a little over one, where its column does not tell."""
    names: pl.Series | None = None
    """In a compact table, an Int32 column holds places among these texts; a Float64, numbers."""

    def __len__(self) -> int:
        return self.cells.height

    def __getitem__(self, rows: slice) -> "Table":
        places = np.arange(*rows.indices(len(self)))
        return replace(self, cells=self.cells[places], lines=self.lines[places])

    @cached_property
    def columns(self) -> list[str]:
        return self.cells.columns

    @cached_property
    def _folded(self) -> dict[str, str]:
        return {name: folded(name) for name in self.columns}

    def find(self, word: str, places: bool = False) -> str | None:
        """The column that a word names in any letter case, or with `places` numbers from 1."""
        if word in self._folded:
            return word
        fits = [name for name, loose in self._folded.items() if loose == folded(word)]
        if len(fits) > 1:
            raise InputError(f"{self.source}: {word!r} could be any of {listing(fits)}.")
        if places and word.isdecimal() and int(word):
            fits += self.columns[int(word) - 1 :]
        return next(iter(fits), None)

    def column(self, word: str, places: bool = False) -> str:
        """As `find`, but a column that is not there is an error with suggestions."""
        if name := self.find(word, places):
            return name
        hint = suggestion(word, self.columns) if self.named else " It seems to have no header."
        raise InputError(f"{self.source} has no column {word!r}.{hint}")

    def joined(self, columns: Sequence[str]) -> pl.Series:
        """The text of some columns, end to end."""
        texts = (self._spelt(self.cells[name]) for name in columns)
        return pl.concat([pl.Series(dtype=pl.String), *texts])

    def sample(self, *columns: str) -> pl.Series:
        """As `joined`, for a few hundred rows from all down the table, or fewer of many columns."""
        rows = np.clip(_SAMPLE_CELLS // max(len(columns), 1), 20, _SAMPLE_ROWS)
        return self[:: max(len(self) // rows, 1)].joined(columns)

    def holding(self, columns: Sequence[str], pattern: str, empty: bool = False) -> list[str]:
        """The columns in which most of the cells that give anything match, or that are `empty`."""
        if not (pattern and columns):
            return list(columns)
        cells = self.sample(*columns)
        given = ~not_given(cells)
        fit = given & cells.str.contains(pattern).fill_null(False).to_numpy()
        votes, ayes = (each.reshape(len(columns), -1).sum(axis=1) for each in (given, fit))
        return list(compress(columns, np.where(votes, 2 * ayes >= votes, empty)))

    def holds(self, column: str, pattern: str) -> bool:
        """Whether a column is meant to match. Cells that do not will be errors, with lines."""
        return bool(self.holding([column], pattern))

    def row(self, place: int) -> list[str | None]:
        return self[place : place + 1].joined(self.columns).to_list() or [None] * self.cells.width

    def where(self, row: int | np.integer) -> str:
        """A row's place, to begin a message with: `links.csv, line 7`."""
        return f"{self.source}, {self.unit} {self.lines[row]}"

    def text(self, column: str, *, missing: bool = False) -> pl.Series:
        """A column's text. An empty cell is an error, or with `missing` it is null."""
        name = self.column(column)
        cells = self._spelt(self.cells[name] if missing else self.filled(name))
        for code in codes(cells):
            if not (missing and not_given(pl.Series([code]))[0]):
                row = (cells == code).arg_true()[0]
                raise InputError(f"{self.where(row)}: the cell under {name!r} holds {code}.")
            cells = cells.set(cells == code, None)
        return cells

    def filled(self, column: str) -> pl.Series:
        """A column as it is held. An empty cell is an error."""
        cells = self.cells[self.column(column)]
        if cells.has_nulls():
            row = cells.is_null().arg_true()[0]
            raise InputError(f"{self.where(row)}: the cell under {cells.name!r} is empty.")
        return cells

    def numbers(
        self,
        columns: str | Sequence[str],
        *,
        low: float = -np.inf,
        high: float = np.inf,
        whole: bool = False,
        missing: float | None = None,
        truths: bool = False,
    ) -> F64:
        """The finite numbers in one column, or in a list of columns as a matrix of rows.

        An empty cell, or one such as `NA`, is an error unless `missing` gives its value. With
        `truths`, yes and no are 1 and 0.
        """
        names = list(map(self.column, [columns] if isinstance(columns, str) else columns))
        typed = len(names) == 1 and self.cells[names[0]].dtype == pl.Float64
        cells = self.cells[names[0]] if typed else self.joined(names)
        cells = truths_as_digits(cells) if truths and not typed else cells
        values, unclear = parse_numbers(cells, self.decimal_comma)
        wrong = ~np.isfinite(values) | (values < low) | (values > high)
        if whole:
            wrong |= values != np.round(values)
        if missing is not None:
            absent = not_given(cells)
            values, wrong = np.where(absent, missing, values), wrong & ~absent
        if wrong.any():
            row, column = map(int, np.argwhere(wrong.reshape(len(names), -1).T)[0])
            place = column * len(self) + row
            fault = _number_fault(cell_text(cells[place]), unclear[place], low, high, whole)
            raise InputError(f"{self.where(row)}: the cell under {names[column]!r} {fault}.")
        shaped = values if isinstance(columns, str) else values.reshape(len(names), len(self)).T
        return np.array(shaped, order="C")

    def blank(self, columns: Sequence[str]) -> Mask:
        """Which rows have nothing in any of some columns."""
        empty = [self.cells[name].is_null().to_numpy() for name in columns]
        return np.asarray(np.all(empty, axis=0))

    def without(self, rows: pl.Series | Mask, reason: str) -> "Table":
        """The other rows, with a notice of these."""
        if (rows := np.asarray(rows)).any():
            places = listing(self.lines[rows].tolist())
            notice(f"{self.source}: left out {self.unit} {places}, {reason}.")
        return self.filter(~rows) if rows.any() else self

    def filter(self, keep: pl.Series | Mask) -> "Table":
        """Some of the rows, which still know their lines."""
        mask = np.asarray(keep)
        return replace(self, cells=self.cells.filter(mask), lines=self.lines[mask])

    def _spelt(self, column: pl.Series) -> pl.Series:
        if self.names is None or column.dtype != pl.Int32:
            return column if column.dtype == pl.String else as_text(column)
        return self.names.gather(column).alias(column.name)


def _number_fault(cell: str | None, unclear: bool, low: float, high: float, whole: bool) -> str:
    if cell is None:
        return "is empty"
    if unclear:
        return f"holds {cell!r}, which is unclear: use one unit, and no mark between thousands"
    bounds = f" from {low:g}" * (low > -np.inf) + " up" * ((low > -np.inf) != (high < np.inf))
    bounds += f" to {high:g}" * (high < np.inf)
    return f"holds {cell[:60]!r}, which is not a {'whole ' * whole}number{bounds}"
