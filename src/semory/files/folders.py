"""Output folders that never lose one study's results to another's."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from semory.core.errors import InputError, listing
from semory.files.export import replacing

_MARK = ".semory"
_LOCK = ".semory.lock"


@contextmanager
def claim(folder: Path, identity: str, names: Iterable[str], overwrite: bool) -> Iterator[None]:
    """Hold a folder for the run of this identity, which is to write files of these names.

    Such files may be there already only if the same run wrote them, or with `overwrite`. They then
    go at once, so that a folder never holds a mixture of two runs.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. The results need a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK, timeout=0).acquire()
    except Timeout:
        raise InputError(
            f"Another run is writing to {folder}. Wait for it, or choose another folder."
        ) from None
    with lock:
        mark = folder / _MARK
        if not mark.is_file() or mark.read_bytes() != identity.encode():
            _clear(folder, names, overwrite)
            write_text(mark, identity)
        yield


def _clear(folder: Path, names: Iterable[str], overwrite: bool) -> None:
    present = [name for name in names if os.path.lexists(folder / name)]
    if present and not overwrite:
        raise InputError(
            f"{folder} holds {listing(present)} from other work. "
            "Choose another folder, or replace them with --overwrite."
        )
    for name in present:
        discard(folder / name)


def discard(path: Path) -> None:
    """Remove a file, or a folder of files."""
    if path.is_dir() and not path.is_symlink():
        for file in path.iterdir():
            file.unlink()
        path.rmdir()
    else:
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write a whole file as UTF-8, or leave the earlier one as it was."""
    with replacing(path) as file:
        file.write(text.encode())
