"""Study files: a study's settings as TOML."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from semory.core.errors import InputError
from semory.tables.content import FilePath, read_text

PATHS = ("pictures", "vectors", "norms", "categories")
"""The settings that name files. They are taken from the study file's own folder."""


def read_study_file(path: FilePath) -> dict[str, Any]:
    """The settings in a file. A key may be in any letter case, with `-` for `_`."""
    try:
        written = tomllib.loads(read_text(path).replace("\r\n", "\n").replace("\r", "\n"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text goes in straight quotes, a path with "
            "backslashes in single ones, and the decimal mark is a point."
        ) from None
    if not written:
        raise InputError(f"{path} holds no settings.")
    settings = {key.strip().lower().replace("-", "_"): value for key, value in written.items()}
    if len(settings) < len(written):
        raise InputError(f"{path} gives a setting twice, in two spellings.")
    for key in settings.keys() & set(PATHS):
        names = settings[key] if isinstance(settings[key], list) else [settings[key]]
        counted = len(names) == 1 or (names and key == "categories")
        if not counted or not all(isinstance(name, str) and "\0" not in name for name in names):
            raise InputError(f"{path}: {key} must be a path in quotes.")
        places = tuple(Path(path).parent / Path(name).expanduser() for name in names)
        settings[key] = places[0] if len(places) == 1 else places
    return settings


def study_text(settings: Mapping[str, Any], folder: Path) -> str:
    """The text of a study file that is to lie in `folder`."""
    written = {key: value for key, value in settings.items() if value is not None}
    for key in written.keys() & set(PATHS):
        given = written[key]
        many = isinstance(given, list | tuple)
        written[key] = [_portable(p, folder) for p in given] if many else _portable(given, folder)
    return "# To run this study again: semory lesion study.toml --out DIR\n" + tomli_w.dumps(
        written
    )


def _portable(path: FilePath, folder: Path) -> str:
    """A relative path where one is short, so that a project's folder can move as a whole."""
    target, start = Path(path).resolve(), folder.resolve()
    near = any(target.is_relative_to(each) for each in (start, *start.parents[:-1][:2]))
    return Path(os.path.relpath(target, start) if near else target).as_posix()
