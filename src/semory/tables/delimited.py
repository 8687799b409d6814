"""Tables in text, with commas, semicolons, tabs, bars or spaces between the cells.

Python's `csv` reads any text, and says on which line a fault lies. Polars is far quicker, and reads
a large text if each line is plainly one row.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice, takewhile

import numpy as np
import polars as pl

from semory.core.errors import InputError, notice
from semory.core.threads import each
from semory.tables.cells import NUMBERS, tidied
from semory.tables.content import extension
from semory.tables.headers import HEAD, Layout, evidence
from semory.tables.numbering import Block, compacted
from semory.tables.reading import Reading
from semory.tables.table import Table

LARGE = 100_000
"""From this many bytes, Polars is tried first."""

_BLOCK_BYTES = 1 << 22
_CELLS_AT_ONCE = 200_000
_SEPARATORS = "\t;,|"
_FRACTION = re.compile(r"\d*[.,]\d+$")
# A whole cell in quotes, which may hold line breaks, or else any quoted text within a line.
_QUOTED = re.compile(rb'(?<![^\s;,|])"(?:[^"]++|"")*+"(?![^\s;,|])|"[^"\n]*"')

Record = tuple[int, list[str]]


class _QuotingError(InputError):
    """A cell that opens with a quotation mark and does not close with one."""


class _IrregularError(Exception):
    """Text that must be read row by row."""


def read_delimited(data: bytes, reading: Reading) -> Table:
    """The table in some lines of UTF-8."""
    data = _without_comments(data, reading)
    text = _Text(data, _separator(data, extension(reading.source)), reading)
    try:
        table = text.table()
    except _QuotingError:
        if text.separator == "\t":  # Plain TSV has no quoting: "Weird Al" Yankovic is a name.
            return replace(text, quoted=False).table()
        snug = re.sub(rb'" +(?=[%b\n]|\Z)' % text.separator.encode(), b'"', data)
        table = replace(text, data=snug).table()
    return replace(table, decimal_comma=text.separator == ";")


def _separator(data: bytes, extension: str) -> str:
    """The mark that cuts most of the first lines into equally many cells."""
    lines = islice(filter(bytes.strip, io.BytesIO(data)), HEAD)
    bare = [line.strip(b" ") for line in _QUOTED.sub(b"_", b"".join(lines)).splitlines()]

    def agreeing(mark: str) -> int:
        counts = Counter(line.count(mark.encode()) for line in bare)
        return max((lines for marks, lines in counts.items() if marks), default=0)

    if extension == ".tsv" and agreeing("\t"):
        return "\t"
    if agreeing(best := max(_SEPARATORS, key=agreeing)):
        return best
    spaced = Counter(len(line.split()) for line in bare if b" " in line)
    return " " if extension != ".csv" and 2 * max(spaced.values(), default=0) > len(bare) else ","


def _without_comments(data: bytes, reading: Reading) -> bytes:
    """Empty the comments at the top. `# of legs,type` is none: it is cut like the rest."""
    top = list(takewhile(re.compile(rb"[#%]+( |$)").match, io.BytesIO(data)))
    lines = filter(bytes.strip, islice(io.BytesIO(data), len(top), None))
    below = next(lines, b"")
    marks = [mark for mark in _SEPARATORS.encode() if mark in below]
    while top and any(top[-1].count(mark) == below.count(mark) for mark in marks):
        top.pop()
    if not top:
        return data
    start, names = sum(map(len, top)), top[-1].decode().split()[1:]
    if not marks and len(names) == len(below.split()):
        rows = [below, *islice(lines, len(names))]
        square = len(rows) == len(names) and re.match(NUMBERS, below.split()[0].decode())
        if (
            square or evidence(names, reading.words) > 1
        ):  # A header, as NumPy's `savetxt` writes one.
            start -= len(top.pop().lstrip(b"#%"))
            notice(f"{reading.source}: took the comment on line {len(top) + 1} for the header.")
    return b"".join([b"\n" * len(top), memoryview(data)[start:]])


@dataclass(frozen=True)
class _Text:
    """Some lines, and how they are cut into cells."""

    data: bytes
    separator: str
    reading: Reading
    quoted: bool = True

    def table(self) -> Table:
        records, reading = self._records(), self.reading
        first = next((record for record in records if "".join(record[1]).strip()), (1, []))
        head = [first, *islice(records, HEAD - 1)]
        layout = reading.layout([row for _, row in head], [line for line, _ in head])
        body = head[layout.start :]
        if body and len(self.data) >= LARGE and not reading.keep_empty:
            with suppress(_IrregularError):
                return self._in_blocks(body, layout)
        return _row_by_row(chain(body, records), reading, layout)

    def _records(self) -> Iterator[Record]:
        """Each row, with the line on which it begins."""
        reader = csv.reader(
            map(bytes.decode, io.BytesIO(self.data)),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        line = 1
        try:
            for row in reader:
                if (breaks := reader.line_num - line) and self._swallows_rows(row, breaks):
                    raise csv.Error
                yield line, row
                line += breaks + 1
        except csv.Error as error:
            fault = "a cell opens with a quotation mark and does not close with one"
            if "limit" in str(error) and reader.line_num == line:
                fault = f"a cell is longer than the limit of {csv.field_size_limit():,} characters"
            raise _QuotingError(f"{self.reading.source}, line {line}: {fault}.") from None

    def _swallows_rows(self, row: Sequence[str], breaks: int) -> bool:
        """Whether two stray quotation marks have made one cell of several rows."""
        marks, due = "".join(row).count(self.separator), (len(row) - 1) * breaks
        if self.separator == ",":  # Prose has commas too, so whole rows must fit exactly.
            return marks == due and breaks > 1 and len(row) > 2
        return marks >= max(due, breaks)

    def _in_blocks(self, body: Sequence[Record], layout: Layout) -> Table:
        """A compact table numbers each block as it comes, but for fractions, which seldom recur."""
        first, blocks, names = body[0][0], self._blocks(body[0][0]), None
        if self.reading.compact:
            fractions = {at for _, row in body for at, c in enumerate(row) if _FRACTION.match(c)}
            numbered = [str(at) for at in range(layout.width) if at not in fractions]
            cells, names = compacted(
                each(lambda lines: Block.of(self._cells(lines, layout.width), numbered), blocks)
            )
        else:
            cells = pl.concat(each(lambda lines: tidied(self._cells(lines, layout.width)), blocks))
        lines = np.arange(first, first + cells.height, dtype=np.int32)
        return self.reading.table(cells, layout.header, lines, names)

    def _blocks(self, line: int) -> Iterator[memoryview]:
        """Whole lines, a few megabytes at a time, from one of them on."""
        start = sum(map(len, islice(io.BytesIO(self.data), line - 1)))
        while start < len(self.data):
            end = self.data.find(b"\n", start + _BLOCK_BYTES) + 1 or len(self.data)
            yield memoryview(self.data)[start:end]
            start = end

    def _cells(self, lines: memoryview, width: int) -> pl.DataFrame:
        """The cells of some lines that each hold one full row or nothing, plainly quoted."""
        # A made-up first row keeps Polars from guessing at what the block begins with.
        text = b"".join([self.separator.join("_" * width).encode(), b"\n", lines])
        quoted = self.quoted and b'"' in text
        padded = self.separator == " " and (b"  " in text or b"\n " in text)
        if padded or (quoted and not _plainly_quoted(text, self.separator)):
            raise _IrregularError
        try:
            cells = pl.read_csv(
                text,
                has_header=False,
                separator=self.separator,
                quote_char='"' if quoted else None,
                schema={str(place): pl.String for place in range(width)},
            )
        except pl.exceptions.PolarsError:
            raise _IrregularError from None
        # Polars pads a short row, which then looks like one whose last cell is empty.
        if cells[:, -1].has_nulls() and not _all_full(text, self.separator, quoted, width):
            raise _IrregularError
        return cells.slice(1)


def _row_by_row(records: Iterator[Record], reading: Reading, layout: Layout) -> Table:
    grids, places = [reading.grid([], [], layout)], list[int]()
    while batch := list(islice(records, _CELLS_AT_ONCE // layout.width + 1)):
        kept = {n: row for n, row in batch if row[1:] or "".join(row).strip() or layout.width == 1}
        grids.append(reading.grid(list(kept.values()), list(kept), layout))
        places += kept
    return reading.table(pl.concat(grids), layout.header, places)


def _all_full(text: bytes, separator: str, quoted: bool, width: int) -> bool:
    lines = pl.Series(text.decode().split("\n"))
    bare = lines.str.replace_all('"[^"]*"', "") if quoted else lines
    return ((bare.str.count_matches(separator, literal=True) >= width - 1) | (lines == "")).all()


def _plainly_quoted(text: bytes, separator: str) -> bool:
    """Whether every quotation mark is part of a quoted cell that lies within one line."""
    mark = f"\\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"\n]|"")*"|[^"\n{mark}]*)'
    return bool(pl.Series([text.decode()]).str.contains(rf"\A{cell}(?:[\n{mark}]{cell})*\z")[0])
