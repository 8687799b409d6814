"""Tables in text, with commas, semicolons, tabs, bars or spaces between the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice, takewhile

import numpy as np
import polars as pl

from semory.core.errors import InputError
from semory.core.threads import each
from semory.tables.cells import tidied, tidy
from semory.tables.content import Content, extension
from semory.tables.headers import HEAD, Layout
from semory.tables.numbering import Block, compacted
from semory.tables.table import Reading, Table

LARGE = 100_000
"""From this many bytes, Polars is tried first."""

_FRACTION = re.compile(r"\d*[.,]\d+")
# A whole cell in quotes, which may hold line breaks, or else any quoted text within a line.
_QUOTED = re.compile(rb'(?<![^\s;,|])"(?:[^"]++|"")*+"(?![^\s;,|])|"[^"\n]*"')
_SEPARATORS = "\t;,|"
_CELLS_AT_ONCE = 200_000

Record = tuple[int, list[str]]


class _QuotingError(InputError):
    """A cell that opens with a quotation mark and does not close with one."""


class _IrregularError(Exception):
    """Text that must be read row by row."""


def read_delimited(text: Content, reading: Reading) -> Table:
    """The table in some text."""
    comments = _comments(text.head)
    separator = _separator(_below([text.head], comments), extension(text.path))

    def snug() -> Iterator[bytes]:
        spaces = re.compile(rb'" +(?=[%b\n]|\Z)' % separator.encode())
        return (spaces.sub(b'"', block) for block in text.blocks())

    read = partial(_table, reading, separator, comments, len(text.head) >= LARGE or text.long)
    try:
        table = read(text.blocks, quoted=True)
    except _QuotingError:  # Plain TSV has no quoting: "Weird Al" Yankovic is a name.
        table = read(text.blocks, quoted=False) if separator == "\t" else read(snug, quoted=True)
    return replace(table, decimal_comma=separator == ";")


def _separator(text: Iterable[bytes], extension: str) -> str:
    """The mark that cuts most of the first lines into equally many cells."""
    lines = islice(filter(bytes.strip, _lines(text)), HEAD)
    bare = [line.strip(b" ") for line in _QUOTED.sub(b"_", b"".join(lines)).splitlines()]

    def agreeing(mark: str) -> int:
        counts = Counter(line.count(mark.encode()) for line in bare)
        return max((lines for marks, lines in counts.items() if marks), default=0)

    best = max(_SEPARATORS, key=agreeing)
    if extension == ".tsv" and agreeing("\t"):
        return "\t"
    spaced = Counter(len(line.split()) for line in bare if b" " in line)
    if (
        not agreeing(best)
        and extension != ".csv"
        and 2 * max(spaced.values(), default=0) > len(bare)
    ):
        return " "
    return best if agreeing(best) else ","


def _comments(data: bytes) -> int:
    """How many lines at the top are comments. `# of legs,type` is none: it is cut like the rest."""
    top = list(takewhile(re.compile(rb"[#%]+( |$)").match, io.BytesIO(data)))
    below = next(filter(bytes.strip, _lines(_below([data], len(top)))), b"")
    marks = [mark for mark in _SEPARATORS.encode() if mark in below]
    while top and any(top[-1].count(mark) == below.count(mark) for mark in marks):
        top.pop()
    return len(top)


def _below(text: Iterable[bytes], lines: int) -> Iterator[bytes]:
    """The text from below its first few lines."""
    for block in text:
        rest = io.BytesIO(block)
        lines -= len(list(islice(rest, lines)))
        yield rest.read()


def _lines(text: Iterable[bytes]) -> Iterator[bytes]:
    return chain.from_iterable(map(io.BytesIO, text))


def _table(
    reading: Reading,
    separator: str,
    comments: int,
    large: bool,
    text: Callable[[], Iterator[bytes]],
    quoted: bool,
) -> Table:
    records = _records(text(), comments, reading.source, separator, quoted)
    first = next((record for record in records if "".join(record[1]).strip()), (1, []))
    head = [first, *islice(records, HEAD - 1)]
    layout = reading.layout([row for _, row in head], [line for line, _ in head])
    body = head[layout.start :]
    try:
        if not body or not large or reading.keep_empty:
            raise _IrregularError
        cells, names = _in_blocks(
            partial(_regular_block, separator=separator, quoted=quoted, width=layout.width),
            _below(text(), body[0][0] - 1),
            _name_columns(body, layout.width) if reading.compact else (),
        )
        lines = np.arange(body[0][0], body[0][0] + cells.height, dtype=np.int32)
    except _IrregularError:
        (cells, lines), names = _row_by_row(chain(body, records), reading, layout), None
    return reading.table(cells, layout.header, lines, names)


def _records(
    text: Iterable[bytes], skip: int, source: str, separator: str, quoted: bool
) -> Iterator[Record]:
    """Each row, with the line on which it begins."""
    reader = csv.reader(
        map(bytes.decode, _lines(_below(text, skip))),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = skip + 1
    try:
        for row in reader:
            breaks = skip + reader.line_num - line
            if breaks and _swallows_rows(row, breaks, separator):
                raise csv.Error
            yield line, row
            line += breaks + 1
    except csv.Error as error:
        fault = "a cell opens with a quotation mark and does not close with one"
        if "limit" in str(error) and skip + reader.line_num == line:
            fault = f"a cell is longer than the limit of {csv.field_size_limit():,} characters"
        raise _QuotingError(f"{source}, line {line}: {fault}.") from None


def _swallows_rows(row: Sequence[str], breaks: int, separator: str) -> bool:
    """Whether two stray quotation marks have made one cell of several rows."""
    marks, due = "".join(row).count(separator), (len(row) - 1) * breaks
    if separator == ",":  # Prose has commas too, so whole rows must fit exactly.
        return marks == due and breaks > 1 and len(row) > 2
    return marks >= max(due, breaks)


def _row_by_row(
    records: Iterator[Record], reading: Reading, layout: Layout
) -> tuple[pl.DataFrame, np.ndarray]:
    grids, places = [reading.grid([], [], layout)], [np.empty(0, np.int32)]
    while batch := list(islice(records, _CELLS_AT_ONCE // layout.width + 1)):
        kept = [
            (n, row) for n, row in batch if row[1:] or "".join(row).strip() or layout.width == 1
        ]
        lines, rows = [line for line, _ in kept], [row for _, row in kept]
        grids.append(tidied(reading.grid(rows, lines, layout)))
        places.append(np.array(lines, np.int32))
    return pl.concat(grids), np.concatenate(places)


def _in_blocks(
    cells_of: Callable[[bytes], pl.DataFrame], lines: Iterator[bytes], numbered: Sequence[str]
) -> tuple[pl.DataFrame, pl.Series | None]:
    """The cells of all blocks, and the names that stand behind the numbers in some columns."""
    if not numbered:
        return pl.concat(each(lambda block: tidied(cells_of(block)), lines)), None

    def read(block: bytes) -> Block:
        columns = [c if c.name in numbered else tidy(c) for c in cells_of(block)]
        return Block.of(pl.DataFrame(columns), numbered)

    return compacted(each(read, lines))


def _regular_block(lines: bytes, separator: str, quoted: bool, width: int) -> pl.DataFrame:
    """The cells of some lines that each hold one full row or nothing, and are plainly quoted."""
    mark = separator.encode()
    # A made-up first row keeps Polars from guessing at what the block begins with.
    text = b"".join([mark.join([b"_"] * width), b"\n", lines])
    quoted = quoted and b'"' in text
    padded = separator == " " and (b"  " in text or b"\n " in text)
    try:
        if padded or (quoted and not _plainly_quoted(text, separator)):
            raise _IrregularError
        cells = pl.read_csv(
            text,
            has_header=False,
            separator=separator,
            quote_char='"' if quoted else None,
            schema={str(place): pl.String for place in range(width)},
        )
    except pl.exceptions.PolarsError:
        raise _IrregularError from None
    # Polars pads a short row, which then looks like one whose last cell is empty.
    if cells[:, -1].has_nulls() and not _all_full(text, separator, quoted, width):
        raise _IrregularError
    return cells.slice(1)


def _all_full(text: bytes, separator: str, quoted: bool, width: int) -> bool:
    lines = pl.Series(text.decode().split("\n"))
    bare = lines.str.replace_all('"[^"]*"', "") if quoted else lines
    return ((bare.str.count_matches(separator, literal=True) >= width - 1) | (lines == "")).all()


def _plainly_quoted(text: bytes, separator: str) -> bool:
    """Whether every quotation mark is part of a quoted cell that lies within one line."""
    mark = f"\\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"\n]|"")*"|[^"\n{mark}]*)'
    return bool(pl.Series([text.decode()]).str.contains(rf"\A{cell}(?:[\n{mark}]{cell})*\z")[0])


def _name_columns(body: Sequence[Record], width: int) -> list[str]:
    """Which columns are worth numbering. Fractions seldom recur."""
    fractions = {at for _, row in body for at, cell in enumerate(row) if _FRACTION.fullmatch(cell)}
    return [str(at) for at in range(width) if at not in fractions]
