"""The one table reader: text, workbooks, Parquet and JSON, as users really save them."""

import ast
import io
import json
import os
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from semory.core.errors import InputError, LimitError, listing, notice
from semory.core.forks import refuse_if_forked
from semory.tables.cells import cell_text
from semory.tables.content import BINARY, Content, check_size, content_of, extension
from semory.tables.delimited import read_delimited
from semory.tables.headers import HEAD, Expected, Role, evidence
from semory.tables.reading import Reading
from semory.tables.roles import Columns, Given, assign
from semory.tables.table import Table

MOST_CELLS = 200_000_000
MOST_SHEET_CELLS = 30_000_000

_ZIP, _OLD_EXCEL, _PARQUET = BINARY
_UNREAD = {
    ".arff": "Weka's ARFF", ".sav": "SPSS's own", ".dta": "Stata's", ".rds": "R's own",
    ".rdata": "R's own", ".mat": "MATLAB's", ".mtx": "Matrix Market", ".gml": "GML",
    ".graphml": "GraphML", ".gexf": "GEXF", ".net": "Pajek's", ".adjlist": "adjacency-list",
    ".lgl": "LGL", r"^#.*\n# GMT ": "adjacency-list", r'^\{\s*"head"\s*:\s*\{': "SPARQL's JSON",
    r'^\{\s*"directed": \w+,\s*"multigraph"': "node-link",
}  # fmt: skip
"""Formats that are refused by name, known by their extension or by how they begin."""
_TERM = re.compile(rb'(?<![^\t\n])(?:<([^\s>]+)>|"([^\t\n]*)"(?:@\S+|\^\^\S+)?)(?![^\t\n])')
_EDGE = re.compile(r"([^{\n]+?)([ ,;\t])([^{\n]+?)\2(\{(?:'.*)?\}) *$", re.MULTILINE)
_UNCACHED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>'
)


def read_columns(
    source: Any,
    roles: Sequence[Role],
    given: Given = None,
    encoding: str | None = None,
    **how: bool,
) -> Columns:
    """Read a table, and give its columns their roles."""
    return assign(read_table(source, expected(roles, given), encoding, **how), roles, given)


def expected(roles: Sequence[Role], *given: Given) -> Expected:
    names = (str(name) for each in given if isinstance(each, Mapping) for name in each)
    return [*roles, *(name for name in names if not name.isdecimal())]


def read_table(
    source: Any, words: Expected = (), encoding: str | None = None, **options: bool
) -> Table:
    """Read a table as text, so that `007`, `NA` and `null` stay as they were written.

    Args:
        source: A path (CSV, TSV, xlsx, Parquet or JSON Lines, gzipped or not) or its `Content`, a
            Polars or pandas frame, a mapping of columns, or rows as lists or mappings.
        words: What the header may hold, which tells it from a title above it.
        encoding: The code page of a file that is not Unicode.
        options: Those of `Reading`. Empty rows at the end of a file are never kept.
    """
    refuse_if_forked()
    source = content_of(source, encoding) if isinstance(source, str | os.PathLike) else source
    if not isinstance(source, Content):
        return _in_memory(source, Reading("the table", "row", words, **options))
    table = _table_in(source, Reading(os.fspath(source.path), "row", words, **options))
    if options.get("keep_empty"):
        return table[: (~table.blank(table.columns)).nonzero()[0].max(initial=-1) + 1]
    return table


def _in_memory(data: Any, reading: Reading) -> Table:
    if isinstance(data, Table):
        return data
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return reading.columns([(column.name, column) for column in data.lazy().collect()])
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return reading.columns([*_index_columns(data), *data.items()])
    if isinstance(data, Mapping):
        return reading.columns(list(data.items()))
    if isinstance(data, Iterable) and not isinstance(data, str | bytes):
        return reading.records(list(data))
    raise InputError(f"A table is a path, a data frame or rows, not {type(data).__name__}.")


def _index_columns(frame: Any) -> list[tuple[Any, Any]]:
    """The index of a pandas frame, where it is more than a count of the rows."""
    return [
        (level.name or "", level)
        for level in map(frame.index.get_level_values, range(frame.index.nlevels))
        if (level.name not in frame.columns if level.name else level.dtype.kind != "i")
    ]


def _table_in(content: Content, reading: Reading) -> Table:
    data, kind = content.data, extension(content.path)
    if data.startswith(_PARQUET) and (data.endswith(_PARQUET) or kind == ".parquet"):
        return _parquet(data, reading)
    if data.startswith((_ZIP, _OLD_EXCEL)):
        return _workbook(data, reading)
    reading, head = replace(reading, unit="line"), content.head[:5_000].decode(errors="replace")
    for sign, name in _UNREAD.items():
        if sign == kind or (sign[0] == "^" and re.match(sign, head)):
            raise InputError(f"{reading.source} is in {name} format. Save it as CSV.")
    if kind == ".sif":
        return _interactions(content.text(), reading)
    if _EDGE.match(re.sub(r"(?m)^#.*\n", "", head)):
        return _edges(content.text(), reading)
    if kind in (".jsonl", ".ndjson", ".json") or re.match(r'\s*\{\s*"', head):
        return _json(content.lines(), reading)
    if re.match(r"\?\w+(\t\?\w+)+\n", head):
        return read_delimited(_TERM.sub(_plain_term, content.lines()), reading)
    return read_delimited(content.lines(), reading)


def _plain_term(term: re.Match[bytes]) -> bytes:
    """A term of SPARQL's TSV as its CSV has it: an IRI with no brackets, a literal with no tag."""
    return term[1] or b'"%b"' % (term[2] or b"").replace(b'\\"', b'""').replace(rb"\\", b"\\")


def _interactions(text: str, reading: Reading) -> Table:
    """Cytoscape's SIF, whose lines hold a node, a relation and any number of other nodes."""
    rows = [line.split("\t" if "\t" in text else None) for line in text.split("\n")]
    if lone := [row[0] for row in rows if len(row) == 1 and row[0]]:
        notice(f"{reading.source}: left out {listing(lone)}, with no interaction.")
    facts = [(n, [*r[:2], end]) for n, r in enumerate(rows, 1) if r[1:] for end in r[2:] or [""]]
    header = ["subject", "relation", "object"]
    return reading.records([header, *(row for _, row in facts)], [0, *(n for n, _ in facts)])


def _edges(text: str, reading: Reading) -> Table:
    """What NetworkX's `write_edgelist` gives: two nodes and a dictionary of attributes."""
    edges, weight = {}, {"weight": 1} if "'weight'" in text else {}
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.startswith("#"):
            try:
                ((source, mark, target, data),) = _EDGE.findall(line)
                data = ast.literal_eval(re.sub(r"np\.\w+\(", "(", data))
                (target,) = target.split(mark)
                edges[number] = {"source": source, "target": target, **weight, **data}
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                fault = "this is not two nodes and their edge's attributes"
                raise InputError(f"{reading.source}, line {number}: {fault}.") from None
    return reading.records(list(edges.values()), list(edges))


def _parquet(data: bytes, reading: Reading) -> Table:
    try:
        frame = pl.scan_parquet(io.BytesIO(data))
        rows = frame.select(pl.len()).collect().item()
        _check_cells(reading, rows * len(frame.collect_schema()), MOST_CELLS)
        cells = frame.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{reading.source} is a damaged Parquet file.") from error
    index = "__index_level_0__"  # Where pandas keeps an index that has no name.
    labels = [("", cells[index])] if index in cells and cells[index].dtype != pl.Int64 else []
    return reading.columns([*labels, *((each.name, each) for each in cells if each.name != index)])


def _workbook(data: bytes, reading: Reading) -> Table:
    """The visible sheet that holds most of the expected words, or else the first with any cell."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    def hits(sheet: Any) -> int:
        head = sheet.to_python(nrows=HEAD)
        return max(evidence(list(map(cell_text, row)), reading.words) for row in head)

    try:
        if data.startswith(_ZIP):
            _check_workbook(data, reading)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        merging = extension(reading.source) != ".ods"  # Calamine cannot tell what they merge.
        sheets = [book.get_sheet_by_name(name, load_merged_cells=merging) for name in shown]
        sheets = sorted((sheet for sheet in sheets if sheet.start), key=hits, reverse=True)
        rows: list[Any] = []
        for sheet in sheets[:1]:
            rows += sheet.to_python(skip_empty_area=False, preserve_errors=True)
            for (top, left), (bottom, _) in sheet.merged_cell_ranges if merging else ():
                for place in range(top + 1, min(bottom + 1, len(rows))):
                    rows[place][left : left + 1] = rows[top][left : left + 1]
    except InputError:
        raise
    except Exception as error:  # Calamine, zipfile and zlib each have several of their own.
        raise InputError(f"{reading.source} is not a workbook that can be read: {error}.") from None
    if len(sheets) > 1:
        others = listing(sheet.name for sheet in sheets[1:])
        notice(f"{reading.source}: read the sheet {sheets[0].name!r}, and not {others}.")
    return reading.records(rows)


def _check_workbook(data: bytes, reading: Reading) -> None:
    """Refuse a workbook that swells, has formulas with no values, or has a far corner."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(reading.source, sum(part.file_size for part in archive.infolist()), len(data))
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                sheet = archive.read(name)
                if b"<f" in sheet and (formula := _UNCACHED.search(sheet)):
                    raise InputError(
                        f"{reading.source}: the formula in cell {formula[1].decode()} was never "
                        "worked out. Open the workbook in a spreadsheet, and save it."
                    )
                filled = rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>'
                places = re.findall(filled, sheet) or [(b"A", b"1")]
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
