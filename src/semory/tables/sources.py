"""The one table reader: text, workbooks, Parquet and JSON, as users really save them."""

import io
import json
import os
import re
import zipfile
import zlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from semory.core.errors import InputError, LimitError, listing, notice
from semory.tables.content import Content, as_utf8, check_size, content_of, extension
from semory.tables.delimited import IrregularError, read_delimited
from semory.tables.headers import HEAD, folded
from semory.tables.table import Reading, Table, as_table

MOST_CELLS = 200_000_000
MOST_SHEET_CELLS = 30_000_000

_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
BINARY = (_ZIP, _OLD_EXCEL, _PARQUET)
"""How the tables that are not text begin."""


def read_table(
    source: Any, words: Collection[str] = (), *, headless: bool = False, keep_empty: bool = False
) -> Table:
    """Read a table as text, so that `007`, `NA` and `null` stay as they were written.

    Args:
        source: A path (CSV, TSV, xlsx, Parquet or JSON Lines, gzipped or not), a Polars or pandas
            frame, a mapping of columns, or rows as lists or mappings.
        words: Column names that may be there, in any letter case. They tell the header from a
            title above it.
        headless: Whether the header may be absent. It is then the row that holds two of `words`.
        keep_empty: Whether a row of empty cells counts as a row, except at the end of a file.
    """
    if not isinstance(source, str | os.PathLike):
        return as_table(source, words, headless=headless, keep_empty=keep_empty)
    table = table_in(content_of(source), words, headless=headless, keep_empty=keep_empty)
    if not keep_empty:
        return table
    filled = table.cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return table.filter(filled.cum_sum(reverse=True) > 0)


def table_in(content: Content, words: Collection[str], **options: bool) -> Table:
    """The table in a file. The options are those of `Reading`."""
    reading = Reading(os.fspath(content.path), "row", words, **options)
    if content.rest and not _is_json(content):
        with suppress(IrregularError):
            return read_delimited(content, replace(reading, unit="line"))
    path, data, _ = content.whole()
    if data.startswith(_PARQUET) and (data.endswith(_PARQUET) or extension(path) == ".parquet"):
        return _parquet(data, reading)
    if data.startswith((_ZIP, _OLD_EXCEL)):
        return _workbook(data, reading)
    text, reading = Content(path, as_utf8(path, data)), replace(reading, unit="line")
    return _json(text.data, reading) if _is_json(text) else read_delimited(text, reading)


def _is_json(text: Content) -> bool:
    named = extension(text.path) in (".jsonl", ".ndjson", ".json")
    return named or bool(re.match(rb'\s*\{\s*"', text.data))


def _parquet(data: bytes, reading: Reading) -> Table:
    try:
        frame = pl.scan_parquet(io.BytesIO(data))
        rows = frame.select(pl.len()).collect().item()
        _check_cells(reading, rows * len(frame.collect_schema()), MOST_CELLS)
        cells = frame.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{reading.source} is a damaged Parquet file.") from error
    index = "__index_level_0__"  # Where pandas keeps an index that has no name.
    labels = [("", cells[index])] if index in cells else []
    return reading.columns([*labels, *((each.name, each) for each in cells if each.name != index)])


def _workbook(data: bytes, reading: Reading) -> Table:
    """The visible sheet that holds most of the expected words, or else the first with any cell."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    words = set(map(folded, reading.words))

    def hits(sheet: Any) -> int:
        head = sheet.to_python(nrows=HEAD)
        return len(words.intersection(folded(str(cell)) for row in head for cell in row))

    try:
        if data.startswith(_ZIP):
            _check_workbook(data, reading)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in shown]
        sheets = sorted((sheet for sheet in sheets if sheet.start), key=hits, reverse=True)
        rows = sheets[0].to_python(skip_empty_area=False) if sheets else []
    except LimitError:
        raise
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        RuntimeError,
        EOFError,
        ValueError,
    ) as error:
        raise InputError(f"{reading.source} is not a workbook that can be read: {error}.") from None
    if len(sheets) > 1:
        others = listing(sheet.name for sheet in sheets[1:])
        notice(f"{reading.source}: read the sheet {sheets[0].name!r}, and not {others}.")
    return reading.records(rows)


def _check_workbook(data: bytes, reading: Reading) -> None:
    """Refuse a workbook that swells, or whose far corner would be filled in with empty cells."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(reading.source, sum(part.file_size for part in archive.infolist()), len(data))
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                filled = rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>'
                places = re.findall(filled, archive.read(name)) or [(b"A", b"1")]
                letters = max({column.rjust(3, b"@") for column, _ in places})
                width = sum((letter - 64) * 26**at for at, letter in enumerate(letters[::-1]))
                _check_cells(reading, width * int(places[-1][1]), MOST_SHEET_CELLS)


def _check_cells(reading: Reading, cells: int, most: int) -> None:
    if cells > most:
        raise LimitError(f"{reading.source} spans {cells:,} cells. The limit is {most:,}.")


def _json(data: bytes, reading: Reading) -> Table:
    """One record a line, or one list of them all."""
    if re.match(rb"\s*\[\s*[\[{]", data):
        return replace(reading, unit="record").records(_decoded(data, reading, 1))
    lines = {number: line for number, line in enumerate(io.BytesIO(data), 1) if line.strip()}
    records = [_decoded(line, reading, number) for number, line in lines.items()]
    return reading.records(records, list(lines))


_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)


def _decoded(text: bytes, reading: Reading, line: int) -> Any:
    try:
        return _DECODER.decode(text.decode().rstrip())
    except json.JSONDecodeError as error:
        line, fault = line + error.lineno - 1, error.msg
    except RecursionError:
        fault = "Nested too deeply"
    raise InputError(f"{reading.source}, line {line}: this is not JSON. {fault}.")
