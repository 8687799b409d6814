"""A file's bytes, unpacked within limits, and its text in any common encoding."""

import codecs
import gzip
import io
import math
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from charset_normalizer import from_bytes

from semory.core.errors import InputError, LimitError

FilePath = str | os.PathLike[str]

MOST_BYTES = 4_000_000_000
MOST_SWELLING = 100
"""A packed file may grow this many times, or to `_FREE_BYTES` if that is more."""

_FREE_BYTES = 200_000_000
_BLOCK = 1 << 24
_LONG = 1_000_000
_FIRST_LINES = 1_000


class Content(NamedTuple):
    """What a file holds. Of a long text that begins as UTF-8, `data` is only the first lines."""

    path: FilePath
    data: bytes
    rest: int = 0
    """Where the lines that are still on disk begin, or 0 if there are none."""

    def whole(self) -> "Content":
        return Content(self.path, read_bytes(self.path)) if self.rest else self

    def rest_blocks(self, size: int) -> Iterator[bytes]:
        """The lines that are still on disk. They may turn out not to be UTF-8."""
        if self.rest:
            with opened(self.path) as file:
                file.seek(self.rest)
                yield from map(_with_line_feeds, blocks(file, size))


def content_of(path: FilePath) -> Content:
    """A file's content. Most of a long text stays on disk, for readers that take it in blocks."""
    with opened(path) as file:
        if (size := _size(path, file)) > _LONG:
            head = b"".join(islice(file, _FIRST_LINES))
            with suppress(InputError):  # Workbooks and packed files are no text.
                text = _with_line_feeds(head.removeprefix(codecs.BOM_UTF8))
                if len(head) < size and as_utf8(path, head) == text:
                    return Content(path, text, len(head))
            file.seek(0)
        return Content(path, _unpacked(path, file))


def blocks(file: BinaryIO, size: int) -> Iterator[bytes]:
    """Whole lines, about so many bytes at a time."""
    while block := file.read(size):
        yield block + file.readline()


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
        return _unpacked(path, file)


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
    data = data if match.encoding == "utf_8" else str(match).encode()
    data = _with_line_feeds(data.removeprefix(codecs.BOM_UTF8))
    if b"\0" in data:
        line = data.count(b"\n", 0, data.index(b"\0")) + 1
        raise InputError(f"{path}, line {line}: a NUL character, which text does not hold.")
    return data


def read_text(path: FilePath) -> str:
    """A text file, however it was saved."""
    return as_utf8(path, read_bytes(path)).decode()


def _size(path: FilePath, file: BinaryIO) -> int:
    """A file's size, if it is within the limit. That of a pipe is 0."""
    size = os.fstat(file.fileno()).st_size
    check_size(path, size, size)
    return size


def _unpacked(path: FilePath, file: BinaryIO) -> bytes:
    data = file.read() if _size(path, file) else _drained(path, file, MOST_BYTES)
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        return _drained(path, gzip.GzipFile(fileobj=io.BytesIO(data)), len(data))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file: {error}.") from None


def _with_line_feeds(data: bytes) -> bytes:
    return re.sub(rb"\r(?!\n)", b"\n", data).replace(b"\r", b"") if b"\r" in data else data


def _drained(path: FilePath, stream: BinaryIO | gzip.GzipFile, packed: int) -> bytes:
    """All of a stream whose length is not known beforehand."""
    whole = io.BytesIO()
    while block := stream.read(_BLOCK):
        whole.write(block)
        check_size(path, whole.tell(), packed)
    return whole.getvalue()
