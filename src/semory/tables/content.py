"""A file's bytes, unpacked within limits, and its text in any common encoding."""

import codecs
import gzip
import io
import os
import re
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from charset_normalizer import from_bytes

from semory.core.errors import InputError, LimitError, notice

FilePath = str | os.PathLike[str]

MOST_BYTES = 4_000_000_000
MOST_SWELLING = 100
"""A packed file may grow this many times, or to `_FREE_BYTES` if that is more."""
BINARY = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
"""How zipped workbooks, older ones and Parquet files begin."""

_FREE_BYTES = 200_000_000
_HEAD_BYTES = 100_000


@dataclass(frozen=True)
class Content:
    """What a file holds."""

    path: FilePath
    data: bytes
    encoding: str | None = None
    """The code page of text that is not Unicode."""

    @cached_property
    def utf8(self) -> bytes:
        """The text as UTF-8, whether it was that, UTF-16 or in the code page."""
        pages = ["utf_8", "utf_16", _code_page(self.encoding or "cp1252")]
        if self.data.isascii():
            return self.data
        # With no sample to weigh, the first that decodes wins. By likelihood, UTF-8 can lose.
        match = from_bytes(self.data, 1, 0, cp_isolation=pages, preemptive_behaviour=False).best()
        remedy = "Name its code page with --encoding, such as cp1250, cp1251, mac-roman or gbk."
        if match is None:
            page = self.encoding or "Windows-1252"
            raise InputError(f"{self.path} is not text in UTF-8, UTF-16 or {page}. {remedy}")
        if match.encoding == "cp1252" and not self.encoding:
            words = re.findall(r"\w{0,20}[^\0-\x7f]\w{0,20}", str(match))
            notice(
                f"{self.path} is not UTF-8, and was read as Windows-1252 (cp1252), which gives "
                f"{words[0]!r}. Is that wrong? {remedy}"
            )
        data = self.data if match.encoding == "utf_8" else str(match).encode()
        return data.removeprefix(codecs.BOM_UTF8)

    @property
    def head(self) -> bytes:
        """The first lines, which show what kind of text this is."""
        return _with_line_feeds(self.utf8[:_HEAD_BYTES])

    def lines(self) -> bytes:
        """The text as UTF-8, with a line feed for every kind of line end."""
        data = _with_line_feeds(self.utf8)
        if (at := data.find(b"\0")) >= 0:
            line = data.count(b"\n", 0, at) + 1
            raise InputError(f"{self.path}, line {line}: a NUL character, which is no text.")
        return data

    def text(self) -> str:
        return self.lines().decode()


def content_of(path: FilePath, encoding: str | None = None) -> Content:
    """What a file or a pipe holds, gzipped or not."""
    with opened(path) as file:
        size = os.fstat(file.fileno()).st_size
        check_size(path, size, size)
        data = file.read() if size else _drained(path, file, MOST_BYTES)
    if data.startswith(b"\x1f\x8b"):
        try:
            data = _drained(path, gzip.GzipFile(fileobj=io.BytesIO(data)), len(data))
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path} is a damaged gzip file: {error}.") from None
    return Content(path, data, encoding)


def read_text(path: FilePath, encoding: str | None = None) -> str:
    """A text file, however it was saved."""
    return content_of(path, encoding).text()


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


def _code_page(encoding: str) -> str:
    try:
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, TypeError, ValueError):
        raise InputError(f"There is no encoding {encoding!r}. Try a name like cp1251.") from None


def _with_line_feeds(data: bytes) -> bytes:
    return re.sub(rb"\r(?!\n)", b"\n", data).replace(b"\r", b"") if b"\r" in data else data


def _drained(path: FilePath, stream: BinaryIO | gzip.GzipFile, packed: int) -> bytes:
    """All of a stream whose length is not known beforehand."""
    whole = io.BytesIO()
    while block := stream.read(1 << 24):
        whole.write(block)
        check_size(path, whole.tell(), packed)
    return whole.getvalue()
