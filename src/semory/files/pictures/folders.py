"""Folders of pictures, whose names give each picture's concept and category."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from semory.attractor.encoder import PIXELS, Encoder
from semory.attractor.hierarchy import MOST_LEVELS, Hierarchy
from semory.attractor.material import Material
from semory.attractor.training import MOST_ROWS
from semory.core.checks import whole
from semory.core.errors import InputError, LimitError, listing, notice
from semory.core.text import tidy_name
from semory.files.pictures.encoders import foils_for, read_for

BUNDLED = Path(__file__).parents[2] / "data" / "pictures"
NO_CATEGORY = "all"

_SUFFIXES = {
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".avif"),
    *(".pgm", ".ppm", ".pbm", ".pnm", ".heic", ".heif"),
    # Pictures that cannot be read. They are refused by name, so that none goes missing unseen.
    *(".svg", ".eps", ".psd", ".dng", ".cr2", ".nef", ".jxl", ".pct"),
}
_CLUTTER = ("__MACOSX", "@eaDir")
_LAYOUT = "Arrange the pictures as FOLDER/category/concept/picture or FOLDER/concept/picture."
_SPLIT = re.compile(
    r"(?:.*[\W_])?(?:(?P<train>train(?:ing)?)|(?P<val>val|valid|validation|dev)"
    r"|(?P<test>test(?:ing)?|eval))[\W_]?(?:set|data|images|\d*)",
    re.IGNORECASE,
)

Parts = tuple[str, ...]
Found = list[tuple[Parts, Path]]
"""Each picture's folders and file name, below some folder, and its path."""


def read_folder(folder: str | os.PathLike[str] = BUNDLED, encoder: Encoder = PIXELS) -> Material:
    """The pictures in `concept/picture` folders. Folders above those are categories, and so on.

    On top there may be a split into `train`, and `val` or `test`, whose pictures are `unseen`.
    """
    root = Path(folder)
    if not root.is_dir():
        raise InputError(f"There is no folder {root}. {_LAYOUT}")
    splits = _splits(root, pictures_in(root))
    learnt = splits.pop("train")
    places = _places(root, learnt)
    concepts, *levels = (
        _names([place[:end] for place in places]) for end in range(len(learnt[0][0]) - 1, 0, -1)
    )
    hierarchy = Hierarchy(concepts, tuple(levels) or ((NO_CATEGORY,) * len(concepts),))

    def material(found: Found) -> Material:
        names = tuple("/".join(parts) for parts, _ in found)
        shown = np.array([places[parts[:-1]] for parts, _ in found])
        data = read_for(encoder, [path for _, path in found])
        return Material(hierarchy, "pictures", names, shown, data, encoder=encoder)

    tests = [test for found in splits.values() if (test := _of_concepts(found, places))]
    measures = ("validation", "held-out")[2 - len(tests) :]
    unseen = {measure: material(test) for measure, test in zip(measures, tests, strict=True)}
    return replace(material(learnt), foils=foils_for(encoder), unseen=unseen)


def pictures_in(root: Path) -> Found:
    """Every picture in a folder or below it, in the order of their names."""
    found = sorted(itertools.islice(_walk(root, ()), MOST_ROWS + 1))
    if not found:
        raise InputError(f"There are no pictures in {root}.")
    whole(len(found), f"The number of pictures in {root}", most=MOST_ROWS)
    return found


def bundled_pictures() -> dict[str, Path]:
    """The paths of the 140 bundled pictures, by names of the form `category/concept/file`."""
    return {"/".join(parts): path for parts, path in sorted(_walk(BUNDLED, ()))}


def _splits(root: Path, found: Found) -> dict[str, Found]:
    """The pictures of `train`, `val` and `test`. A `train` without folders in it is a concept."""
    roles = {parts[0]: _SPLIT.fullmatch(parts[0]) for parts, _ in found}
    role_of = {top: match.lastgroup for top, match in roles.items() if match}
    nested = any(role_of.get(parts[0]) == "train" and len(parts) > 2 for parts, _ in found)
    if not nested or (len(role_of) == 1 and len(roles) > 1):
        return {"train": found}
    if len({*role_of.values()}) < len(roles):
        raise InputError(
            f"{root} seems to be split, but into {listing(roles)}. A split has one folder train, "
            "and at most one val and one test. Move the rest, or give the folder to train on."
        )
    return {
        role: [(parts[1:], path) for parts, path in found if role_of[parts[0]] == role]
        for role in ("train", "val", "test")
    }


def _places(root: Path, found: Found) -> dict[Parts, int]:
    """Each concept's folder, and its number."""
    depth = max(2, Counter(len(parts) for parts, _ in found).most_common(1)[0][0])
    if astray := ["/".join(parts) for parts, _ in found if len(parts) != depth]:
        raise InputError(
            f"In {root}, {listing(astray, 3)} lie outside a concept's folder. {_LAYOUT}"
        )
    places = sorted({parts[:-1] for parts, _ in found})
    if len(places) < 2:
        raise InputError(f"{root} has pictures of only one concept. {_LAYOUT}")
    return {place: number for number, place in enumerate(places)}


def _of_concepts(found: Found, places: dict[Parts, int]) -> Found:
    """The pictures of a test whose folders match those of the learnt concepts."""
    if others := [str(path) for parts, path in found if parts[:-1] not in places]:
        notice(
            f"Accuracy leaves out {listing(others, 2)}, since their folders match no concept's "
            "folder in train."
        )
    return [(parts, path) for parts, path in found if parts[:-1] in places]


def _walk(folder: Path, above: Parts) -> Iterator[tuple[Parts, Path]]:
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


def _names(places: Sequence[Parts]) -> tuple[str, ...]:
    """Each folder's own name, or its whole path where another folder has that name too."""
    uses = Counter(place[-1] for place in set(places))
    return tuple(place[-1] if uses[place[-1]] == 1 else "/".join(place) for place in places)
