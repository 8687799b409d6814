"""Write tables and files, so that text stays text and a failed write loses nothing."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import polars as pl

_TEXT = (pl.String, pl.Categorical, pl.Enum)
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def csv_text(table: pl.DataFrame) -> str:
    """The table as CSV, with an apostrophe before text that a spreadsheet would run."""
    header = _escaped(pl.Series(table.columns, dtype=pl.String)).to_frame().transpose()
    cells = {
        str(place): _escaped(column) if column.dtype in _TEXT else column
        for place, column in enumerate(table)
    }
    return "".join(part.write_csv(include_header=False) for part in (header, pl.DataFrame(cells)))


def json_text(table: pl.DataFrame) -> str:
    """The table as a JSON list of rows."""
    return table.write_json() + "\n"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only once it is whole and on the disk."""
    target = Path(path).expanduser()
    if target.exists() and not target.is_file():  # A pipe or a device must not be replaced.
        with target.open("wb") as file:
            yield file
        return
    if target.exists() and _is_write_protected(target):  # Renaming would pay no heed.
        raise PermissionError(errno.EACCES, "The file is write-protected", os.fspath(path))
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def _is_write_protected(file: Path) -> bool:
    return not (file.stat().st_mode & 0o222 and os.access(file, os.W_OK))


def _escaped(column: pl.Series) -> pl.Series:
    text = column.alias("").cast(pl.String)  # Polars would take a name such as ^a$ for a pattern.
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return text.str.replace("^", "'").zip_with(runs.fill_null(False), text)
