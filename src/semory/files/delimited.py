"""Tables in text, with commas, semicolons, tabs, bars or spaces between the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import polars as pl

from semory._cells import tidied
from semory._tables import HEAD, Layout, Reading, Table
from semory.errors import InputError

LARGE = 100_000
"""From this many bytes, Polars is tried first."""

_SEPARATORS = "\t;,|"
_CELLS_AT_ONCE = 200_000

Record = tuple[int, list[str]]


class _QuotingError(InputError):
    """A cell that opens with a quotation mark and does not close with one."""


def read_delimited(data: bytes, reading: Reading, extension: str) -> Table:
    """The table in some UTF-8 text."""
    separator = _separator(data, extension)
    try:
        table = _table(data, reading, separator, quoted=True)
    except _QuotingError:
        if separator == "\t":  # Plain TSV has no quoting: "Weird Al" Yankovic is a name.
            table = _table(data, reading, separator, quoted=False)
        else:
            snug = re.sub(rb'" +(?=[%b\n]|\Z)' % separator.encode(), b'"', data)
            table = _table(snug, reading, separator, quoted=True)
    return replace(table, decimal_comma=separator == ";")


def _separator(data: bytes, extension: str) -> str:
    """The mark that cuts most of the first lines into equally many cells."""
    lines = islice(filter(bytes.strip, io.BytesIO(data)), HEAD)
    bare = re.sub(rb'"[^"\n]*"', b"_", b"".join(lines)).splitlines()

    def agreeing(mark: str) -> int:
        counts = Counter(line.count(mark.encode()) for line in bare)
        return max((lines for marks, lines in counts.items() if marks), default=0)

    best = max(_SEPARATORS, key=agreeing)
    if extension == ".tsv" and agreeing("\t"):
        return "\t"
    if not agreeing(best) and extension != ".csv" and agreeing(" ") >= max(len(bare) - 1, 1):
        return " "
    return best if agreeing(best) else ","


def _table(data: bytes, reading: Reading, separator: str, quoted: bool) -> Table:
    records = _records(data, reading, separator, quoted)
    first = next((record for record in records if "".join(record[1]).strip()), (1, []))
    head = [first, *islice(records, HEAD - 1)]
    layout = reading.layout([row for _, row in head])
    body = head[layout.start :]
    cells = None
    if body and len(data) >= LARGE:
        cells = _regular(data, body[0][0] - 1, separator, quoted, layout.width)
    if cells is None:
        cells, lines = _row_by_row(chain(body, records), reading, layout)
    else:
        lines = np.arange(body[0][0], body[0][0] + cells.height, dtype=np.int32)
    reading.mention(layout, [line for line, _ in head])
    return reading.table(cells, layout.header, lines)


def _records(data: bytes, reading: Reading, separator: str, quoted: bool) -> Iterator[Record]:
    """Each row, with the line on which it begins."""
    reader = csv.reader(
        io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="\n"),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        fault = "a cell opens with a quotation mark and does not close with one"
        if "limit" in str(error) and reader.line_num == line:
            fault = f"a cell is longer than the limit of {csv.field_size_limit():,} characters"
        raise _QuotingError(f"{reading.source}, line {line}: {fault}.") from None


def _row_by_row(
    records: Iterator[Record], reading: Reading, layout: Layout
) -> tuple[pl.DataFrame, np.ndarray]:
    grids, places = [reading.grid([], [], layout)], [np.empty(0, np.int32)]
    while batch := list(islice(records, _CELLS_AT_ONCE // layout.width + 1)):
        lines, rows = zip(*batch, strict=True)
        grids.append(tidied(reading.grid(rows, lines, layout)))
        places.append(np.array(lines, np.int32))
    return pl.concat(grids), np.concatenate(places)


def _regular(
    data: bytes, skip: int, separator: str, quoted: bool, width: int
) -> pl.DataFrame | None:
    """The cells, if Polars can be trusted with them: one full row a line, and plain quoting."""
    quoted = quoted and b'"' in data
    if separator == " " or (quoted and re.search(rb'[%b\n] +"' % separator.encode(), data)):
        return None
    try:
        cells = pl.read_csv(
            data,
            has_header=False,
            separator=separator,
            quote_char='"' if quoted else None,
            skip_lines=skip,
            schema={str(place): pl.String for place in range(width)},
        )
    except pl.exceptions.PolarsError:
        return None
    if quoted and cells.height + skip != data.count(b"\n") + (not data.endswith(b"\n")):
        return None
    # Polars pads a short row, which then looks like one whose last cell is empty.
    if cells[:, -1].has_nulls() and not _all_full(data, skip, separator, cells):
        return None
    return tidied(cells)


def _all_full(data: bytes, skip: int, separator: str, cells: pl.DataFrame) -> bool:
    """Whether the text has all the separators that full rows need."""
    above = b"".join(islice(io.BytesIO(data), skip))
    inside = pl.concat(cells.get_columns()).str.count_matches(separator, literal=True).sum()
    blank = len(re.findall(rb"\n(?=\n)", data[max(len(above) - 1, 0) :]))
    between = data.count(separator.encode(), len(above)) - inside
    return bool(between == (cells.height - blank) * (cells.width - 1))
