"""What commands print: results on standard output, progress and notices on standard error."""

import io
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

Format = Literal["table", "csv", "json"]

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def open_streams() -> None:
    """Let every name be printed. Windows gives redirected output a code page that lacks most."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            to_file: Any = {} if stream.isatty() else {"encoding": "utf-8", "newline": "\n"}
            stream.reconfigure(errors="backslashreplace", **to_file)


def plain(text: str) -> str:
    """Text with its control characters spelt out, so that it cannot steer the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def say(message: str) -> None:
    """Print a notice or a word on progress."""
    print(plain(message), file=sys.stderr)


def show(table: "pl.DataFrame", format: Format) -> None:
    """Print a result. CSV and JSON have full precision; the table rounds for reading."""
    from semory.files.export import csv_text, json_text

    if format == "table":
        print("\n".join(aligned(table)))
    else:
        sys.stdout.write((csv_text if format == "csv" else json_text)(table))


def draw(plot: Callable[[], "Figure"], path: Path | None) -> None:
    """Save a figure if one was asked for. Do so before printing, which a closed pipe ends."""
    if path:
        from semory.report.style import write_figure

        write_figure(plot(), path)


def aligned(table: "pl.DataFrame") -> Iterator[str]:
    """A table's lines: the header, a rule, and one for each row."""
    columns = map(_padded, table)
    return map(str.rstrip, map("  ".join, zip(*columns, strict=True)))


def _padded(column: "pl.Series") -> list[str]:
    """A column's header, rule and cells, all equally wide. Each distinct value is spelt once."""
    from rich.cells import cell_len

    values = column.to_list()
    if column.dtype.is_nested():
        values = list(map(str, values))
    cells = {value: _cell(value) for value in {column.name, *values}}
    widths = [len(cell) if cell.isascii() else cell_len(cell) for cell in cells.values()]
    width, pad = max(widths), str.rjust if column.dtype.is_numeric() else str.ljust
    padded = {
        value: pad(cell, width + len(cell) - own)
        for (value, cell), own in zip(cells.items(), widths, strict=True)
    }
    return [padded[column.name], "-" * width, *map(padded.__getitem__, values)]


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.5g}"
    return "" if value is None else plain(str(value)).replace("\n", "\\n")
