"""Folders of pictures, whose names give each picture's concept and category."""

import itertools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from semory.attractor.hierarchy import MOST_LEVELS, Hierarchy
from semory.attractor.material import Material
from semory.attractor.training import MOST_ROWS
from semory.core.checks import whole
from semory.core.errors import InputError, LimitError, listing, notice
from semory.core.text import tidy_name
from semory.files.pictures import read_pictures

BUNDLED = Path(__file__).parent.parent / "data" / "pictures"

_SUFFIXES = {
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".avif"),
    *(".pgm", ".ppm", ".pbm", ".pnm"),
    # Pictures that cannot be read. They are refused by name, so that none goes missing unseen.
    *(".heic", ".heif", ".svg", ".eps", ".psd", ".dng", ".cr2", ".nef", ".jxl", ".pct"),
}
_CLUTTER = ("__MACOSX", "@eaDir")
_LAYOUT = "Arrange the pictures as FOLDER/category/concept/picture."


def read_folder(folder: str | os.PathLike[str] = BUNDLED) -> Material:
    """The pictures in `category/concept/picture` folders. More folders above are higher levels."""
    root = Path(folder)
    if not root.is_dir():
        raise InputError(f"There is no folder {root}. {_LAYOUT}")
    found = sorted(itertools.islice(_walk(root, ()), MOST_ROWS + 1))
    whole(len(found) or 1, f"The number of pictures in {root}", most=MOST_ROWS)
    if not found:
        raise InputError(f"There are no pictures in {root}. {_LAYOUT}")
    depth = max(3, Counter(len(parts) for parts, _ in found).most_common(1)[0][0])
    if astray := ["/".join(parts) for parts, _ in found if len(parts) != depth]:
        raise InputError(
            f"In {root}, {listing(astray, 3)} lie outside a concept's folder. {_LAYOUT}"
        )
    places = {place: number for number, place in enumerate(sorted({p[:-1] for p, _ in found}))}
    if len(places) < 2:
        raise InputError(f"{root} has pictures of only one concept. {_LAYOUT}")
    concepts, *levels = (
        _names([place[:end] for place in places]) for end in range(depth - 1, 0, -1)
    )
    return Material(
        Hierarchy(concepts, tuple(levels)),
        "pictures",
        tuple("/".join(parts) for parts, _ in found),
        np.array([places[parts[:-1]] for parts, _ in found]),
        read_pictures([path for _, path in found]),
    )


def bundled_pictures() -> dict[str, Path]:
    """The paths of the 140 bundled pictures, by names of the form `category/concept/file`."""
    return {"/".join(parts): path for parts, path in sorted(_walk(BUNDLED, ()))}


def _walk(folder: Path, above: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Path]]:
    if len(above) > MOST_LEVELS + 1:
        raise LimitError(f"{folder} lies more than {MOST_LEVELS + 1} folders deep. {_LAYOUT}")
    with os.scandir(folder) as scan:
        entries = [e for e in scan if not e.name.startswith(".") and e.name not in _CLUTTER]
    empty = True
    for entry in entries:
        text = os.fsencode(entry.name).decode(errors="replace")
        parts, path = (*above, tidy_name(text)), Path(entry.path)
        if entry.is_dir():
            yield from _walk(path, parts)
        elif path.suffix.lower() in _SUFFIXES:
            yield parts, path
        else:
            continue
        empty = False
    if empty and above:
        notice(f"{folder} holds no pictures, and is left out.")


def _names(places: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    """Each folder's own name, or its whole path where another folder has that name too."""
    uses = Counter(place[-1] for place in set(places))
    return tuple(place[-1] if uses[place[-1]] == 1 else "/".join(place) for place in places)
