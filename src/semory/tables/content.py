"""A file's bytes, unpacked within limits, and its text in any common encoding."""

import codecs
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from charset_normalizer import from_bytes

from semory.core.errors import InputError, LimitError, notice

FilePath = str | os.PathLike[str]

MOST_BYTES = 4_000_000_000
MOST_SWELLING = 100
"""A packed file may grow this many times, or to `_FREE_BYTES` if that is more."""

_FREE_BYTES = 200_000_000
_BLOCK = 1 << 24
_LONG = 1 << 22
_GZIP = b"\x1f\x8b"
BINARY = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
"""How zipped workbooks, older ones and Parquet files begin."""


@dataclass
class Content:
    """What a file holds. Of a long text, `data` is the first lines, and the rest stays on disk."""

    path: FilePath
    data: bytes
    encoding: str | None = None
    """The code page of text that is not Unicode."""
    long: bool = False
    guessed: bool = False
    """Whether a notice has named the code page that was taken."""

    @cached_property
    def head(self) -> bytes:
        """The text in `data`."""
        return _with_line_feeds(self.as_utf8(self.data).removeprefix(codecs.BOM_UTF8))

    def blocks(self) -> Iterator[bytes]:
        """The text as UTF-8, some lines at a time, with every line ended by a line feed."""
        for place, block in enumerate(self._blocks()):
            if b"\0" in block:
                above = [*islice(self._blocks(), place), block[: block.index(b"\0")]]
                line = 1 + sum(each.count(b"\n") for each in above)
                raise InputError(f"{self.path}, line {line}: a NUL character, which is no text.")
            yield block

    def text(self) -> str:
        return b"".join(self.blocks()).decode()

    def as_utf8(self, data: bytes) -> bytes:
        """Bytes as they are if they are UTF-8, or else from UTF-16 or the code page."""
        pages = ["utf_8", "utf_16", _code_page(self.encoding or "cp1252")]
        # With no sample to weigh, the first that decodes wins. By likelihood, UTF-8 can lose.
        match = from_bytes(data, 1, 0, cp_isolation=pages, preemptive_behaviour=False).best()
        remedy = "Name its code page with --encoding, such as cp1250, cp1251, mac-roman or gbk."
        if match is None:
            page = self.encoding or "Windows-1252"
            raise InputError(f"{self.path} is not text in UTF-8, UTF-16 or {page}. {remedy}")
        if match.encoding == "cp1252" and not (self.encoding or self.guessed):
            self.guessed, words = True, re.findall(r"\w{0,20}[^\0-\x7f]\w{0,20}", str(match))
            notice(
                f"{self.path} is not UTF-8, and was read as Windows-1252 (cp1252), which gives "
                f"{words[0]!r}. Is that wrong? {remedy}"
            )
        return data if match.encoding == "utf_8" else str(match).encode()

    def _blocks(self) -> Iterator[bytes]:
        yield from blocks(io.BytesIO(self.head), _LONG)
        if self.long:
            with opened(self.path) as file:
                file.seek(len(self.data))
                yield from (_with_line_feeds(self.as_utf8(each)) for each in blocks(file, _LONG))


def content_of(path: FilePath, encoding: str | None = None) -> Content:
    """A file's content. What cannot be cut at line feeds is held whole."""
    whole = (*BINARY, _GZIP, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    with opened(path) as file:
        if _size(path, file) > _LONG and not file.peek().startswith(whole):
            return Content(path, next(blocks(file, _LONG)), encoding, long=True)
        return Content(path, _unpacked(path, file), encoding)


def blocks(file: BinaryIO, size: int) -> Iterator[bytes]:
    """Whole lines, about so many bytes at a time."""
    while True:
        start = file.tell()
        length = file.seek(size, io.SEEK_CUR) + len(file.readline()) - start
        file.seek(start)  # Reading on to the end of the line would copy the block.
        if not (block := file.read(length)):
            return
        yield block


def opened(path: FilePath) -> io.BufferedReader:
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


def read_text(path: FilePath, encoding: str | None = None) -> str:
    """A text file, however it was saved."""
    return content_of(path, encoding).text()


def _code_page(encoding: str) -> str:
    try:
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, TypeError, ValueError):
        raise InputError(f"There is no encoding {encoding!r}. Try a name like cp1251.") from None


def _size(path: FilePath, file: BinaryIO) -> int:
    """A file's size, if it is within the limit. That of a pipe is 0."""
    size = os.fstat(file.fileno()).st_size
    check_size(path, size, size)
    return size


def _unpacked(path: FilePath, file: BinaryIO) -> bytes:
    data = file.read() if _size(path, file) else _drained(path, file, MOST_BYTES)
    if not data.startswith(_GZIP):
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
