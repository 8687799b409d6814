"""Saved networks and models.

`kinds` is the format, `schema` turns objects into records and back, `upgrades` brings older records
up to date, and `archive` keeps them in a file.
"""

import io
import os
from pathlib import Path
from typing import Any, BinaryIO

from semory._version import __version__
from semory.core.errors import InputError
from semory.files.export import replacing
from semory.files.saved import archive, schema, upgrades
from semory.files.saved.archive import begins_saved as begins_saved
from semory.tables.content import FilePath, opened


def save(thing: object, path: FilePath) -> None:
    """Write a network or a model to a file, which `load` reads.

    The file takes the place of an earlier one only once it is whole.
    """
    if schema.kind_of(thing) is None:
        raise InputError(
            f"save(thing, path) takes a network or a model, not {type(thing).__name__}."
        )
    thing = thing._for_saving() if hasattr(thing, "_for_saving") else thing
    with replacing(path) as file:
        archive.write(file, upgrades.FORMAT, schema.as_records(thing))


def load(path: FilePath) -> Any:
    """Read what `save` wrote. No code in the file is run, and a damaged file is refused."""
    with opened(path) as file:
        return load_from(file if file.seekable() else io.BytesIO(file.read()), path)


def load_from(file: BinaryIO, path: FilePath) -> Any:
    """Load from an open file. `path` is for messages."""
    if not archive.is_archive(file):
        raise InputError(f"{path} is not a file that Semory saved.")
    try:
        format_, content = archive.read(file, upgrades.FORMAT)
        thing = schema.as_objects(upgrades.upgraded(format_, content))
    except archive.NewerError as error:
        raise InputError(f"{path} {error} This is Semory {__version__}: upgrade it.") from None
    # What is wrong may show in the archive, in NumPy, or in any class's checks of its fields.
    except Exception as error:
        detail = f" {error}" if isinstance(error, InputError) else ""
        raise InputError(f"{path} is damaged: it was cut short or altered.{detail}") from error
    return upgrades.completed(format_, thing)


def check_place(path: Path) -> None:
    """Before long work, refuse a path where saving would fail or destroy another kind of file."""
    if path.is_dir() or not next(each for each in path.resolve().parents if each.exists()).is_dir():
        raise InputError(f"No file can be saved as {path}. Give a file's name, in a folder.")
    if path.is_file() and path.stat().st_size and not is_saved(path):
        raise InputError(f"{path} is not a saved model, so it is kept. Choose another name.")


def is_saved(path: FilePath) -> bool:
    """Whether a file begins as a saved one does, whatever its name."""
    if not os.path.isfile(path):  # noqa: PTH113 (Path raises on a name that is too long.)
        return False
    with opened(path) as file:
        return begins_saved(file.read(archive.BEGINNING))
