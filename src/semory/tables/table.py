"""A table of text, whatever it came from: its header, its columns and the numbers in them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from semory.core.arrays import F64, I32, Array, Mask
from semory.core.errors import InputError, listing, notice, suggestion
from semory.core.text import tidy_name
from semory.tables.cells import (
    NUMBERS,
    WORDS,
    as_text,
    cell_text,
    codes,
    mostly,
    not_given,
    parse_numbers,
    tidied,
)
from semory.tables.headers import HEAD, Expected, Layout, Row, find_layout, folded, is_made_up
from semory.tables.numbering import compacted_frame

_SAMPLE = 250
_MOST_SUMMARIES = 8
_SUMMARY = re.compile("(?i)((grand )?totals?|sum|mean|average|median):?")
_STATISTIC = re.compile(_SUMMARY.pattern + r"|(s\.?[de]\.?|sem|std|stdev|min|max|range|n):?")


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

    @property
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

    def sample(self, column: str) -> pl.Series:
        """The text of a few hundred cells, from all down a column."""
        cells, step = self.cells[column], len(self) // _SAMPLE
        return _spelt(cells[np.arange(0, len(self), step)] if step > 1 else cells, self.names)

    def holding(self, columns: Sequence[str], pattern: str, empty: bool = False) -> list[str]:
        """The columns in which most of the cells that give anything match, or that are `empty`."""
        return [
            c for c in columns if not pattern or mostly(self.sample(c).to_list(), pattern, empty)
        ]

    def holds(self, column: str, pattern: str) -> bool:
        """Whether a column is meant to match. Cells that do not will be errors, with lines."""
        return bool(self.holding([column], pattern))

    def row(self, place: int) -> list[str | None]:
        return [next(iter(_spelt(c.slice(place, 1), self.names)), None) for c in self.cells]

    def where(self, row: int | np.integer) -> str:
        """A row's place, to begin a message with: `links.csv, line 7`."""
        return f"{self.source}, {self.unit} {self.lines[row]}"

    def text(self, column: str, *, missing: bool = False) -> pl.Series:
        """A column's text. An empty cell is an error, or with `missing` it is null."""
        name = self.column(column)
        cells = _spelt(self.cells[name] if missing else self.filled(name), self.names)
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
    ) -> F64:
        """The finite numbers in one column, or in a list of columns as a matrix of rows.

        An empty cell, or one such as `NA`, is an error unless `missing` gives its value.
        """
        if isinstance(columns, str):
            return self.numbers([columns], low=low, high=high, whole=whole, missing=missing)[:, 0]
        names = [self.column(word) for word in columns]
        held = [self.cells[name] for name in names]
        if not held or any(each.dtype != pl.Float64 for each in held):
            held = [pl.Series(dtype=pl.String), *(_spelt(each, self.names) for each in held)]
        cells = pl.concat(held)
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
        return np.array(values.reshape(len(names), len(self)).T, order="C")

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


@dataclass(frozen=True)
class Reading:
    """What is known of a table before its rows are: where it is from, and what may head it."""

    source: str = "the table"
    unit: str = "row"
    words: Expected = ()
    headless: bool = False
    """Whether rows that hold fewer than two of the words are all data, with no header."""
    keep_empty: bool = False
    """Whether a row of empty cells counts, as it must where rows are known by their numbers."""
    compact: bool = False
    """Whether the table may hold each text once, in `Table.names`."""

    def rows(self, rows: Sequence[Row], lines: Sequence[int] | None = None) -> Table:
        """The table in some rows of text."""
        lines = range(1, len(rows) + 1) if lines is None else lines
        skip = next((place for place, row in enumerate(rows) if any(row)), 0)
        layout = self.layout(rows[skip : skip + HEAD], lines[skip:])
        rows, lines = rows[skip + layout.start :], lines[skip + layout.start :]
        return self.table(tidied(self.grid(rows, lines, layout)), layout.header, np.array(lines))

    def records(self, records: Sequence[Any], lines: Sequence[int] | None = None) -> Table:
        """The table in some lists, or in some mappings from column to value."""
        lines = range(1, len(records) + 1) if lines is None else lines
        keyed = bool(records) and isinstance(records[0], Mapping)
        keys = dict.fromkeys(k for each in records if isinstance(each, Mapping) for k in each)
        rows = []
        for record, line in zip(records, lines, strict=True):
            try:
                rows.append([cell_text(value) for value in _values(record, keyed, keys)])
            except TypeError as error:
                raise InputError(f"{self.source}, {self.unit} {line}: {error}.") from None
        if not keyed:
            return self.rows(rows, lines)
        grid = self.grid(rows, lines, Layout(0, None, len(keys), 0))
        return self.table(tidied(grid), [str(key) for key in keys], np.array(lines))

    def columns(self, columns: Sequence[tuple[Any, Any]]) -> Table:
        """The table in some pairs of a name and a column of values."""
        try:
            texts = [as_text(values, self.compact) for _, values in columns]
        except TypeError as error:
            raise InputError(f"{self.source}: {error}.") from None
        if len({len(text) for text in texts}) > 1:
            raise InputError(f"The columns of {self.source} differ in length.")
        cells = pl.DataFrame({str(place): text for place, text in enumerate(texts)})
        cells, names = compacted_frame(cells) if self.compact else (tidied(cells), None)
        header = [str(name) for name, _ in columns]
        return self.table(cells, header, np.arange(cells.height) + 1, names)

    def grid(self, rows: Sequence[Row], lines: Sequence[int], layout: Layout) -> pl.DataFrame:
        """Rows as columns. A ragged row is an error."""
        if set(map(len, rows)) - {layout.width}:
            rows = [self._fitted(row, line, layout) for row, line in zip(rows, lines, strict=True)]
        schema = {str(place): pl.String for place in range(layout.width)}
        return pl.DataFrame(rows, schema, orient="row")

    def layout(self, head: Sequence[Row], lines: Sequence[int]) -> Layout:
        """Find the header. A title that no header vouches for gets a notice."""
        layout = find_layout(head, self.source, self.words, self.headless)
        if places := listing(lines[place] for place in layout.passed):
            notice(f"{self.source}: took {self.unit} {places} for a title above the table.")
        return layout

    def table(
        self, cells: pl.DataFrame, header: Row | None, lines: Array, texts: pl.Series | None = None
    ) -> Table:
        """Name tidy columns, and drop empty rows, empty unnamed columns and row numbers."""
        if cells.width and not self.keep_empty and all(column.has_nulls() for column in cells):
            keep = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
            cells, lines = cells.filter(keep), lines[keep.to_numpy()]
        titles = [tidy_name(title or "") for title in header or ()]
        columns = [
            (title, column)
            for title, column in zip(titles or [""] * cells.width, cells, strict=True)
            if title or column.null_count() < len(column)
        ]
        if titles and columns and _numbers_rows(*columns[0], titles, texts):
            del columns[0]
        if not columns:
            raise InputError(f"{self.source} is empty.")
        names = [title or f"column {place}" for place, (title, _) in enumerate(columns, 1)]
        if patterns := [name for name in names if name[0] + name[-1] == "^$"]:  # As Polars has it.
            raise InputError(f"{self.source}: a header cannot be a pattern: {listing(patterns)}.")
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(
                f"{self.source} has more than one column named {listing(twice)}. "
                "If it has no header, add one."
            )
        cells = pl.DataFrame({name: cell for name, (_, cell) in zip(names, columns, strict=True)})
        named = bool(titles) and not is_made_up(names)
        table = Table(cells, np.asarray(lines, "i4"), self.source, self.unit, named, names=texts)
        table = _without_headers(table) if titles else table
        return _without_summaries(table) if titles and not self.keep_empty else table

    def _fitted(self, row: Row, line: int, layout: Layout) -> Row:
        used = [place for place, cell in enumerate(row) if cell and cell.strip()]
        if used and (len(row) < layout.least or used[-1] >= layout.width):
            count, due = (len(row), layout.least)
            if count >= due:
                count, due = used[-1] + 1, layout.width
            first = "header" if layout.header else "first row"
            raise InputError(
                f"{self.source}, {self.unit} {line}: this row has {count} "
                f"cell{'s' * (count != 1)}, but the {first} has {due}."
            )
        return [*row[: layout.width], *[None] * (layout.width - len(row))]


def as_table(data: Any, reading: Reading) -> Table:
    """A Polars or pandas frame, a mapping of columns, or rows (lists or mappings) as a `Table`."""
    if isinstance(data, Table):
        return data
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if isinstance(data, pl.DataFrame):
        return reading.columns([(column.name, column) for column in data])
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return reading.columns(_pandas_columns(data))
    if isinstance(data, Mapping):
        return reading.columns(list(data.items()))
    if isinstance(data, Iterable) and not isinstance(data, str | bytes):
        return reading.records(list(data))
    raise InputError(f"A table is a path, a data frame or rows, not {type(data).__name__}.")


def _spelt(column: pl.Series, texts: pl.Series | None) -> pl.Series:
    if texts is None or column.dtype != pl.Int32:
        return as_text(column)
    return texts.gather(column).alias(column.name)


def _without_headers(table: Table) -> Table:
    """Leave out Qualtrics' rows of header, and the header again in files that were joined."""
    first, texts = table.cells.to_series(), table.names
    rows = np.zeros(len(table), bool)
    if len(table.columns) > 1 and (texts is None or first.name in texts):
        places = (_spelt(first, texts) == first.name).arg_true()
        for column in table.cells[places, 1:3]:
            places = places.set(_spelt(column, texts).ne_missing(column.name), None)
        rows[places.drop_nulls()] = True
    for place, cell in enumerate(_spelt(first.head(2), texts)):
        rows[: place + 1] |= bool(re.match(r"""\{["']ImportId|Start Date$""", cell or ""))
    return table.without(rows, "as more of the header")


def _without_summaries(table: Table) -> Table:
    """Leave out last rows of totals, means and the like. `SD` is one only below another."""
    last = [_spelt(c.tail(_MOST_SUMMARIES), table.names).to_list() for c in table.cells[:, :4]]
    labels = [
        ",".join(c for c in row if re.search(WORDS, c or "")) for row in zip(*last, strict=True)
    ]
    for at, word in enumerate(labels, len(table) - len(labels)):
        below = labels[at - len(table) :]
        if at and _SUMMARY.fullmatch(word) and all(map(_STATISTIC.fullmatch, below)):
            above = table.filter(np.arange(len(table)) < at)
            node = table.find(word) and len(table) + 1 == len(table.columns)  # Of a matrix.
            value = any(word in above.sample(name) for name in table.columns[:4])
            if not (node or value) and mostly(table.row(at)[1:], NUMBERS, False):
                return table.without(table.lines > above.lines[-1], f"the summary {listing(below)}")
    return table


def _pandas_columns(frame: Any) -> list[tuple[Any, Any]]:
    """A frame's columns, led by its index where that is more than a count of the rows."""
    index = frame.index
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    labels = [
        (level.name or "", level)
        for level in levels
        if (level.name not in frame.columns if level.name else level.dtype.kind != "i")
    ]
    return [*labels, *frame.items()]


def _values(record: Any, keyed: bool, keys: Iterable[Any]) -> Iterable[Any]:
    if keyed and isinstance(record, Mapping):
        return map(record.get, keys)
    if keyed or isinstance(record, str | bytes | Mapping) or not isinstance(record, Iterable):
        raise TypeError(f"{record!r:.60} is not a {'mapping' if keyed else 'list'} of cells")
    return record


def _numbers_rows(
    title: str, column: pl.Series, titles: Sequence[str], texts: pl.Series | None
) -> bool:
    """Whether a first column only numbers the rows. In a square matrix it names them."""
    if not re.fullmatch(r"|Unnamed: 0|\.\.\.1", title):
        return False
    text = _spelt(column, texts)
    counts = text.str.contains(r"^(0|[1-9]\d*)$").fill_null(False).all()
    return counts and not text.is_in(list(titles)).all() and text.n_unique() == len(text)


def _number_fault(cell: str | None, unclear: bool, low: float, high: float, whole: bool) -> str:
    if cell is None:
        return "is empty"
    if unclear:
        return f"holds {cell!r}, which is unclear: use one unit, and no mark between thousands"
    bounds = f" from {low:g}" * (low > -np.inf) + " up" * ((low > -np.inf) != (high < np.inf))
    bounds += f" to {high:g}" * (high < np.inf)
    return f"holds {cell[:60]!r}, which is not a {'whole ' * whole}number{bounds}"
