"""A file's bytes, unpacked within limits, and its text in any common encoding."""

import codecs
import gzip
import io
import math
import os
import zlib
from pathlib import Path
from typing import BinaryIO

from charset_normalizer import from_bytes

from semory.errors import InputError, LimitError

FilePath = str | os.PathLike[str]

MOST_BYTES = 4_000_000_000
MOST_SWELLING = 100
"""A packed file may grow this many times, or to `_FREE_BYTES` if that is more."""

_FREE_BYTES = 200_000_000
_BLOCK = 1 << 24


def opened(path: FilePath) -> BinaryIO:
    """A file to read, or an error that says why not."""
    try:
        return Path(path).expanduser().open("rb")
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {os.fspath(path):.300}: {reason}.") from None


def extension(path: FilePath) -> str:
    """A file's extension in lower case, looking past `.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def check_size(path: FilePath, unpacked: int, packed: int) -> None:
    """Refuse a file that is too large, or that swells as no real table does."""
    limit = min(MOST_BYTES, max(_FREE_BYTES, MOST_SWELLING * packed))
    if unpacked > limit:
        raise LimitError(
            f"{path} holds more than {limit // 10**6:,} MB once unpacked. The limit is "
            f"{MOST_BYTES // 10**9} GB, and {MOST_SWELLING} times the size of a packed file."
        )


def read_bytes(path: FilePath) -> bytes:
    """What a file holds, gzipped or not."""
    with opened(path) as file:
        size = os.fstat(file.fileno()).st_size
        check_size(path, size, size)
        data = file.read() if size else _drained(path, file, MOST_BYTES)
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        return _drained(path, gzip.GzipFile(fileobj=io.BytesIO(data)), len(data))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file: {error}.") from None


def as_utf8(path: FilePath, data: bytes) -> bytes:
    """Text in UTF-8, UTF-16 or Windows-1252 as UTF-8, with every line ended by a line feed."""
    encodings = ["utf_8", "utf_16", "cp1252"]
    matches = from_bytes(
        data, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False
    )
    # Valid UTF-8 comes first: by likelihood alone, a minus sign passes for three cp1252 letters.
    match = min(matches, key=lambda each: each.encoding != "utf_8", default=None)
    if match is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252.")
    data = (data if match.encoding == "utf_8" else str(match).encode()).removeprefix(
        codecs.BOM_UTF8
    )
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in data:
        line = data.count(b"\n", 0, data.index(b"\0")) + 1
        raise InputError(f"{path}, line {line}: a NUL character, which text does not hold.")
    return data


def read_text(path: FilePath) -> str:
    """A text file, however it was saved."""
    return as_utf8(path, read_bytes(path)).decode()


def _drained(path: FilePath, stream: BinaryIO | gzip.GzipFile, packed: int) -> bytes:
    """All of a stream whose length is not known beforehand."""
    whole = io.BytesIO()
    while block := stream.read(_BLOCK):
        whole.write(block)
        check_size(path, whole.tell(), packed)
    return whole.getvalue()
