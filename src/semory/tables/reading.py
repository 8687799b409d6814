"""From rows, records or columns of cells to a `Table`, less what only frames the data."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from semory.core.errors import InputError, listing, notice
from semory.core.text import tidy_name
from semory.tables.cells import NUMBERS, WORDS, as_text, cell_text, tidied
from semory.tables.headers import HEAD, Expected, Layout, Row, find_layout, is_made_up
from semory.tables.numbering import compacted_frame
from semory.tables.table import Table

_MOST_SUMMARIES = 8
_SUMMARY = re.compile("(?i)((grand )?totals?|sum|mean|average|median):?")
_STATISTIC = re.compile(_SUMMARY.pattern + r"|(s\.?[de]\.?|sem|std|stdev|min|max|range|n):?")
_QUALTRICS = re.compile(r"""\{["']ImportId|(Start Date|Response ?ID)$""")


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

    def records(self, records: Sequence[Any], lines: Sequence[int] | None = None) -> Table:
        """The table in some lists of values, or in some mappings from column to value."""
        lines = range(1, len(records) + 1) if lines is None else lines
        keyed = bool(records) and isinstance(records[0], Mapping)
        keys = dict.fromkeys(k for each in records if isinstance(each, Mapping) for k in each)
        rows = []
        for record, line in zip(records, lines, strict=True):
            try:
                rows.append([cell_text(value) for value in _values(record, keyed, keys)])
            except TypeError as error:
                raise InputError(f"{self.source}, {self.unit} {line}: {error}.") from None
        top, layout = 0, Layout(0, list(map(str, keys)), len(keys), 0)
        if not keyed:
            top = next((place for place, row in enumerate(rows) if any(row)), 0)
            layout = self.layout(rows[top : top + HEAD], lines[top:])
        rows, lines = rows[top + layout.start :], lines[top + layout.start :]
        return self.table(self.grid(rows, lines, layout), layout.header, lines)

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

    def layout(self, head: Sequence[Row], lines: Sequence[int]) -> Layout:
        """Find the header. A title that no header vouches for gets a notice."""
        layout = find_layout(head, self.source, self.words, self.headless)
        if places := listing(lines[place] for place in layout.passed):
            notice(f"{self.source}: took {self.unit} {places} for a title above the table.")
        if not (layout.header or self.headless):
            notice(f"{self.source} begins with numbers, so it was read as having no header.")
        return layout

    def grid(self, rows: Sequence[Row], lines: Sequence[int], layout: Layout) -> pl.DataFrame:
        """Rows as tidy columns. A ragged row is an error."""
        if set(map(len, rows)) - {layout.width}:
            rows = [self._fitted(row, line, layout) for row, line in zip(rows, lines, strict=True)]
        schema = {str(place): pl.String for place in range(layout.width)}
        return tidied(pl.DataFrame(rows, schema, orient="row"))

    def table(
        self, cells: pl.DataFrame, header: Row | None, lines: Any, texts: pl.Series | None = None
    ) -> Table:
        """Name tidy columns, and drop empty rows, empty unnamed columns and row numbers."""
        table = Table(cells, np.asarray(lines, "i4"), self.source, self.unit, names=texts)
        if cells.width and not self.keep_empty and all(column.has_nulls() for column in cells):
            table = table.filter(~table.blank(table.columns))
        titles = [tidy_name(title or "") for title in header or [""] * cells.width]
        columns = [
            (title, column)
            for title, column in zip(titles, table.cells, strict=True)
            if title or column.null_count() < len(column)
        ]
        if header and columns and _numbers_rows(table, columns[0][1].name, columns[0][0], titles):
            del columns[0]
        names = [title or f"column {place}" for place, (title, _) in enumerate(columns, 1)]
        self._check(names)
        cells = pl.DataFrame({name: cell for name, (_, cell) in zip(names, columns, strict=True)})
        table = replace(table, cells=cells, named=bool(header) and not is_made_up(names))
        table = _without_headers(table) if header else table
        return _without_summaries(table) if header and not self.keep_empty else table

    def _check(self, names: Sequence[str]) -> None:
        if not names:
            raise InputError(f"{self.source} is empty.")
        if patterns := [name for name in names if name[0] + name[-1] == "^$"]:  # As Polars has it.
            raise InputError(f"{self.source}: a header cannot be a pattern: {listing(patterns)}.")
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(
                f"{self.source} has more than one column named {listing(twice)}. "
                "If it has no header, add one."
            )

    def _fitted(self, row: Row, line: int, layout: Layout) -> Row:
        used = [place for place, cell in enumerate(row) if cell and cell.strip()]
        if used and ((short := len(row) < layout.least) or used[-1] >= layout.width):
            count, due = (len(row), layout.least) if short else (used[-1] + 1, layout.width)
            first = "header" if layout.header else "first row"
            raise InputError(
                f"{self.source}, {self.unit} {line}: this row has {count} "
                f"cell{'s' * (count != 1)}, but the {first} has {due}."
            )
        return [*row[: layout.width], *[None] * (layout.width - len(row))]


def _values(record: Any, keyed: bool, keys: Iterable[Any]) -> Iterable[Any]:
    if keyed and isinstance(record, Mapping):
        return map(record.get, keys)
    if keyed or isinstance(record, str | bytes | Mapping) or not isinstance(record, Iterable):
        raise TypeError(f"{record!r:.60} is not a {'mapping' if keyed else 'list'} of cells")
    return record


def _numbers_rows(table: Table, column: str, title: str, titles: list[str]) -> bool:
    """Whether a first column only numbers the rows. In a square matrix it names them."""
    if title not in ("", "Unnamed: 0", "...1"):
        return False
    text = table.joined([column])
    counts = text.str.contains(r"^(0|[1-9]\d*)$").fill_null(False).all()
    return counts and not text.is_in(titles).all() and text.n_unique() == len(text)


def _without_headers(table: Table) -> Table:
    """Leave out Qualtrics' rows of header, and the header again in files that were joined."""
    names, rows = table.columns[:3], np.zeros(len(table), bool)
    if len(names) > 1 and (table.names is None or names[0] in table.names):
        rows |= np.all([table.joined([c]).eq_missing(c).to_numpy() for c in names], axis=0)
    for place, cell in enumerate(table[:2].joined(names[:1])):
        rows[: place + 1] |= bool(_QUALTRICS.match(cell or ""))
    questions = [name for name in table.columns if re.match(r"Q\d", name)]
    rows[:1] |= bool(questions) and table[:1].joined(questions).str.contains(r"\w\?").any()
    return table.without(rows, "as more of the header")


def _without_summaries(table: Table) -> Table:
    """Leave out last rows of totals, means and the like. `SD` is one only below another."""
    names, last = table.columns[:4], table[-_MOST_SUMMARIES:]
    rows = zip(*(last.joined([name]) for name in names), strict=True)
    labels = [",".join(cell for cell in row if re.search(WORDS, cell or "")) for row in rows]
    for at, word in enumerate(labels, len(table) - len(labels)):
        below = labels[at - len(table) :]
        if at and _SUMMARY.fullmatch(word) and all(map(_STATISTIC.fullmatch, below)):
            node = table.find(word) and len(table) + 1 == len(table.columns)  # Of a matrix.
            cells = [cell for cell in table.row(at)[1:] if cell]
            numeric = 2 * sum(bool(re.match(NUMBERS, c)) for c in cells) >= len(cells) > 0
            if numeric and not node and word not in table[:at].sample(*names):
                return table.without(np.arange(len(table)) >= at, f"the summary {listing(below)}")
    return table
