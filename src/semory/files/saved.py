"""Saved networks and models: an npz archive with a JSON manifest, and no pickle."""

import dataclasses
import hashlib
import importlib
import io
import json
import os
import pkgutil
import types
import typing
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from semory._stored import KINDS
from semory._version import __version__
from semory.errors import InputError
from semory.files.content import FilePath, opened
from semory.files.export import replacing

FORMAT = 1

_MANIFEST = "semory.json"
_PACKAGES = ("attractor", "multichannel", "studies")
_ZIP = b"PK\x03\x04"
_FIRST_NAME = slice(30, 37)
"""Where a zip archive spells the start of its first member's name."""


def save(thing: object, path: FilePath) -> None:
    """Write a network or a model to a file, which `load` reads.

    The file takes the place of an earlier one only once it is whole.
    """
    if type(thing) not in KINDS.values():
        raise InputError(
            f"save(thing, path) takes a network or a model, not {type(thing).__name__}."
        )
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        content = _Writer(archive).encoded(thing)
        manifest = {"format": FORMAT, "version": __version__, "content": content}
        manifest["checksum"] = _checksum(manifest, archive)
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, indent=1))


def load(path: FilePath) -> Any:
    """Read what `save` wrote. No code in the file is run, and a damaged file is refused."""
    with opened(path) as file:
        return load_from(file if file.seekable() else io.BytesIO(file.read()), path)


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
        return begins_saved(file.read(_FIRST_NAME.stop))


def begins_saved(data: bytes) -> bool:
    return data.startswith(_ZIP) and data[_FIRST_NAME] in (b"semory.", b"semory-")


def load_from(file: BinaryIO, path: FilePath) -> Any:
    """Load from an open file. `path` is for messages."""
    begun = begins_saved(file.read(_FIRST_NAME.stop))
    try:
        with zipfile.ZipFile(file) as archive:
            begun = begun or _MANIFEST in archive.namelist()
            return _content(archive)
    except _NewerError as error:
        raise InputError(f"{path} {error} This is Semory {__version__}: upgrade it.") from None
    # What is wrong may show in the archive, in NumPy, or in any class's checks of its fields.
    except Exception as error:
        if not begun:
            raise InputError(f"{path} is not a file that Semory saved.") from None
        detail = f" {error}" if isinstance(error, InputError) else ""
        raise InputError(f"{path} is damaged: it was cut short or altered.{detail}") from error


class _NewerError(Exception):
    """A whole file that this version cannot read."""


def _content(archive: zipfile.ZipFile) -> Any:
    if any(part.compress_type != zipfile.ZIP_STORED for part in archive.infolist()):
        raise InputError("It has been packed again.")
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["format"] > FORMAT:
        raise _NewerError(f"is in a newer format, {manifest['format']}.")
    if manifest.pop("checksum") != _checksum(manifest, archive):
        raise InputError("Its checksum does not match.")
    thing = _Reader(archive).decoded(manifest["content"])
    if type(thing) not in KINDS.values():
        raise InputError("It holds no network or model.")
    return thing


def _checksum(manifest: Mapping[str, Any], archive: zipfile.ZipFile) -> str:
    """A digest of the manifest and of each part's CRC, which the archive checks as it is read."""
    parts = [(part.filename, part.CRC) for part in archive.infolist() if part.filename != _MANIFEST]
    return hashlib.sha256(json.dumps([manifest, parts]).encode()).hexdigest()


class _Writer:
    """Turns a value into JSON, and puts its arrays and series in the archive, once each."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._kinds = {cls: kind for kind, cls in KINDS.items()}
        self._parts: dict[int, tuple[str, object]] = {}

    def encoded(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, np.ndarray):
            return {"array": self._part(value, "npy")}
        if isinstance(value, pl.Series) and value.dtype == pl.String:
            return {"text": self._part(value, "json"), "name": value.name}
        if isinstance(value, tuple | list):
            return [self.encoded(each) for each in value]
        if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
            return {"dict": {key: self.encoded(each) for key, each in value.items()}}
        if type(value) in self._kinds:
            names = [field.name for field in dataclasses.fields(value) if field.init]
            fields = {name: self.encoded(getattr(value, name)) for name in names}
            return {"kind": self._kinds[type(value)], "fields": fields}
        raise InputError(f"A saved file cannot hold {type(value).__name__}: {value!r:.60}.")

    def _part(self, value: Any, extension: str) -> str:
        if id(value) not in self._parts:
            name = f"semory-{len(self._parts)}.{extension}"
            self._parts[id(value)] = name, value  # Held, so that its id is not used again.
            with self._archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as part:
                if isinstance(value, pl.Series):
                    part.write(json.dumps(value.to_list(), separators=(",", ":")).encode())
                else:
                    np.lib.format.write_array(part, value, allow_pickle=False)
        return self._parts[id(value)][0]


class _Reader:
    """Builds values from the manifest: registered classes and plain data, and nothing else."""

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
                return self._part(part).alias(name)
            case {"dict": dict(items)}:
                return {key: self.decoded(each) for key, each in items.items()}
            case {"kind": str(kind), "fields": dict(fields)}:
                return _built(_class(kind), self.decoded({"dict": fields}))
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


def _class(kind: str) -> type:
    """The class of that name. The modules that define classes are imported until it is known."""
    package = kind.partition(".")[0]
    if kind not in KINDS and package in _PACKAGES:
        root = importlib.import_module(f"semory.{package}")
        for module in pkgutil.walk_packages(root.__path__, f"{root.__name__}."):
            if kind in KINDS:
                break
            importlib.import_module(module.name)
    if kind not in KINDS:
        raise _NewerError(f"holds a {kind[:60]!r}, which a newer version must have written.")
    return KINDS[kind]


def _built(cls: type, fields: dict[str, Any]) -> Any:
    for field in dataclasses.fields(cls):
        if field.name in fields and not _fits(fields[field.name], field.type):
            raise InputError(f"The {field.name} of its {cls.__name__} is of the wrong type.")
    thing = cls(**fields)
    if hasattr(thing, "verify"):
        thing.verify()
    return thing


def _fits(value: Any, hint: Any) -> bool:
    """Whether a value is of a field's declared type. Arrays are left to the class's `verify`."""
    origin, choices = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return any(_fits(value, choice) for choice in choices)
    if origin is typing.Literal:
        return value in choices
    if origin is tuple and choices[1:] == (...,):
        return isinstance(value, tuple) and all(_fits(each, choices[0]) for each in value)
    if origin is float:
        return isinstance(value, int | float)
    return origin is Any or not isinstance(origin, type) or isinstance(value, origin)
