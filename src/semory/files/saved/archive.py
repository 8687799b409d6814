"""Records in a file: an npz archive with a JSON manifest, and no pickle."""

import hashlib
import json
import zipfile
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from semory._version import __version__
from semory.core.errors import InputError
from semory.files.saved.records import Record

BEGINNING = 37
"""How many first bytes tell a saved file. The last 7 begin the name of the zip's first member."""

_MANIFEST = "semory.json"


class NewerError(Exception):
    """A whole file that this version cannot read."""


def write(file: BinaryIO, format_: int, content: Record) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        encoded = _Writer(archive).encoded(content)
        manifest = {"format": format_, "version": __version__, "content": encoded}
        manifest["checksum"] = _checksum(manifest, archive)
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, indent=1))


def read(file: BinaryIO, newest: int) -> tuple[int, Record]:
    """A file's format and its content."""
    with zipfile.ZipFile(file) as archive:
        if any(part.compress_type != zipfile.ZIP_STORED for part in archive.infolist()):
            raise InputError("It has been packed again.")
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["format"] > newest:
            raise NewerError(f"is in a newer format, {manifest['format']}.")
        if manifest.pop("checksum") != _checksum(manifest, archive):
            raise InputError("Its checksum does not match.")
        content = _Reader(archive).decoded(manifest["content"])
    if not isinstance(content, Record):
        raise InputError("It holds no network or model.")
    return manifest["format"], content


def begins_saved(data: bytes) -> bool:
    """Whether some bytes begin as a saved file does."""
    return data.startswith(b"PK\x03\x04") and data[30:BEGINNING] in (b"semory.", b"semory-")


def is_archive(file: BinaryIO) -> bool:
    """Whether Semory wrote a file, though it may since have been cut short or packed again."""
    if begins_saved(file.read(BEGINNING)):
        return True
    try:
        return _MANIFEST in zipfile.ZipFile(file).namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
        return False


def _checksum(manifest: Mapping[str, Any], archive: zipfile.ZipFile) -> str:
    """A digest of the manifest and of each part's CRC, which the archive checks as it is read."""
    parts = [(part.filename, part.CRC) for part in archive.infolist() if part.filename != _MANIFEST]
    return hashlib.sha256(json.dumps([manifest, parts]).encode()).hexdigest()


class _Writer:
    """Turns a value into JSON, and puts its arrays and series in the archive, once each."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._parts: dict[int, str] = {}

    def encoded(self, value: Any) -> Any:
        match value:
            case np.generic():
                return value.item()
            case None | bool() | int() | float() | str():
                return value
            case np.ndarray():
                return {"array": self._part(value, "npy")}
            case pl.Series() if value.dtype == pl.String:
                return {"text": self._part(value, "json"), "name": value.name}
            case tuple():
                return [self.encoded(each) for each in value]
            case dict() if all(isinstance(key, str) for key in value):
                return {"dict": {key: self.encoded(each) for key, each in value.items()}}
            case Record(kind, fields):
                return {"kind": kind, "fields": self.encoded(fields)["dict"]}
        raise InputError(f"A saved file cannot hold {type(value).__name__}: {value!r:.60}.")

    def _part(self, value: Any, extension: str) -> str:
        # Empty texts share a part whether or not they are one object, so equal things save alike.
        key = 0 if isinstance(value, pl.Series) and value.is_empty() else id(value)
        if key not in self._parts:
            name = self._parts[key] = f"semory-{len(self._parts)}.{extension}"
            with self._archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as part:
                if isinstance(value, pl.Series):
                    part.write(json.dumps(value.to_list(), separators=(",", ":")).encode())
                else:
                    np.lib.format.write_array(part, value, allow_pickle=False)
        return self._parts[key]


class _Reader:
    """Builds records and plain data from the manifest, and nothing else."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._parts: dict[str, Any] = {}

    def decoded(self, value: Any) -> Any:
        match value:
            case None | bool() | int() | float() | str():
                return value
            case list():
                return tuple(map(self.decoded, value))
            case {"array": str(part)} if part.endswith(".npy"):
                return self._part(part)
            case {"text": str(part), "name": str(name)} if part.endswith(".json"):
                if self._part(part).name != name:  # Otherwise a shared series stays shared.
                    self._parts[part] = self._parts[part].alias(name)
                return self._parts[part]
            case {"dict": dict(items)}:
                return {key: self.decoded(each) for key, each in items.items()}
            case {"kind": str(kind), "fields": dict(fields)}:
                return Record(kind, self.decoded({"dict": fields}))
        raise InputError("Its manifest is malformed.")

    def _part(self, name: str) -> Any:
        if name not in self._parts:
            with self._archive.open(name) as part:
                if name.endswith(".json"):
                    self._parts[name] = pl.Series(json.load(part), dtype=pl.String)
                else:
                    array = np.lib.format.read_array(part, allow_pickle=False)
                    self._parts[name] = array.astype(array.dtype.newbyteorder("="), copy=False)
                if part.read(1):  # The CRC is checked only on reaching the end.
                    raise InputError("An array is shorter than its data.")
        return self._parts[name]
