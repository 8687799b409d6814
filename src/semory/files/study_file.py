"""Study files: a study's settings as TOML."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from semory.attractor.encoder import BUILT_IN
from semory.core.errors import InputError
from semory.core.user_functions import MissingFunction
from semory.tables.content import FilePath, read_text

PATHS = ("pictures", "vectors", "norms", "categories", "model")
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
    settings = {key.strip().lower().replace("-", "_"): _read(each) for key, each in written.items()}
    if len(settings) < len(written):
        raise InputError(f"{path} gives a setting twice, in two spellings.")
    for key in _naming_files(settings, Path(path).parent):
        names = settings[key] if isinstance(settings[key], list) else [settings[key]]
        counted = len(names) == 1 or (names and key in ("categories", "familiarity"))
        if not counted or not all(isinstance(name, str) and "\0" not in name for name in names):
            raise InputError(f"{path}: {key} must be a path in quotes.")
        places = tuple(Path(path).parent / Path(name).expanduser() for name in names)
        settings[key] = places[0] if len(places) == 1 else places
    encoder = settings.get("encoder")
    if isinstance(encoder, str) and encoder not in BUILT_IN:  # A folder, or else a hub's model.
        folder = Path(path).parent / encoder
        settings["encoder"] = folder if encoder and os.path.isdir(folder) else encoder  # noqa: PTH112
    return settings


def study_text(settings: Mapping[str, Any], folder: Path) -> str:
    """The text of a study file that is to lie in `folder`."""
    written = {key: _written(value) for key, value in settings.items() if value is not None}
    for key in _naming_files(written, Path()):
        given = written[key]
        many = isinstance(given, list | tuple)
        written[key] = [_portable(p, folder) for p in given] if many else _portable(given, folder)
    heading = "# To run this study again: semory lesion study.toml --out DIR"
    if functions_in(settings):
        heading = (
            "# This study needs your own functions. To run it again, give them in Python:\n"
            f"# {python_call('study.toml', settings)}"
        )
    return f"{heading}\n{tomli_w.dumps(written)}"


def functions_in(settings: Mapping[str, Any]) -> dict[tuple[str, str], str]:
    """The digest of each function that the settings only name, by its setting and its name."""
    return {
        (key, each.name): each.digest
        for key, value in settings.items()
        for each in (value if isinstance(value, list | tuple) else [value])
        if isinstance(each, MissingFunction)
    }


def python_call(path: FilePath, settings: Mapping[str, Any]) -> str:
    """The call that runs a study file with the functions that it names."""
    needed = {key: settings[key] for key, _ in functions_in(settings)}
    options = (f"{key}={list(v) if isinstance(v, tuple) else v}" for key, v in needed.items())
    return f"semory.lesion_study({os.fspath(path)!r}, {', '.join(options)})"


def _naming_files(settings: Mapping[str, Any], folder: Path) -> set[str]:
    """The keys whose values are paths. Familiarity may be the heading of a column instead."""
    rated = settings.get("familiarity")
    heading = rated is None or (isinstance(rated, str) and not os.path.isfile(folder / rated))  # noqa: PTH113
    return settings.keys() & {*PATHS, *(() if heading else ["familiarity"])}


def _read(value: Any) -> Any:
    match value:
        case {"function": str(name)}:
            return MissingFunction(name, str(value.get("digest", "")))
        case list():
            return list(map(_read, value))
    return value


def _written(value: Any) -> Any:
    if isinstance(value, MissingFunction):
        return {"function": value.name, "digest": value.digest}
    return list(map(_written, value)) if isinstance(value, list | tuple) else value


def _portable(path: FilePath, folder: Path) -> str:
    """A relative path where one is short, so that a project's folder can move as a whole."""
    target, start = Path(path).resolve(), folder.resolve()
    near = any(target.is_relative_to(each) for each in (start, *start.parents[:-1][:2]))
    return Path(os.path.relpath(target, start) if near else target).as_posix()
