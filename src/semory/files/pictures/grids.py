"""Pictures of any size and common format, fitted to the model's grid or made ready to encode."""

import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

from semory.attractor.perception import GRID
from semory.core.arrays import Array
from semory.core.errors import InputError
from semory.core.threads import each
from semory.files.pictures.formats import Picture, called, decode
from semory.files.pictures.paper import border, on_white, with_firm_lines

T = TypeVar("T")

_FAINT = 5  # Grey levels by which a pixel must differ from the ground to be part of the drawing.
_RIPPLE, _BLOCK = 32, 16
_FILLED = 0.8  # The share of its square that a drawing fills, so that a centre crop spares it.

Box = tuple[int, int, int, int]


def read_picture(picture: Picture) -> Array:
    """A picture on the model's grid: 50 x 50 greys, from 0 for black to 255 for white.

    Give a path, a file's bytes, a Pillow image or an array of pixels. The picture is turned upright
    and laid on white, and grey or shaded paper is made white. It is cropped to its drawing, whose
    longer side then comes within one pixel of the border. A blank picture is an error.
    """
    grey, ground, box = _drawing(picture, "L")
    drawing = grey.crop(box)
    shrinkage = max(drawing.size) / (GRID - 2)
    if shrinkage >= 2 and ground == 255:
        drawing = with_firm_lines(drawing, round(shrinkage))
    width, height = (max(1, round(side * (GRID - 2) / max(drawing.size))) for side in drawing.size)
    top, left = (GRID - height) // 2, (GRID - width) // 2
    fitted = drawing.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=4)
    grid = np.full((GRID, GRID), ground, np.uint8)
    grid[top : top + height, left : left + width] = np.asarray(fitted)
    return grid


def read_in_colour(picture: Picture) -> Image.Image:
    """A picture for a vision model: a photograph whole, and a drawing centred on a white square."""
    image, ground, box = _drawing(picture, "RGB")
    if ground < 255 or np.mean(border(np.asarray(image.convert("L"))) >= 255 - _RIPPLE) < 0.5:
        return image
    drawing = image.crop(box)
    side = round(max(drawing.size) / _FILLED)
    square = Image.new("RGB", (side, side), "white")
    square.paste(drawing, ((side - drawing.width) // 2, (side - drawing.height) // 2))
    return square


def read_pictures(pictures: Sequence[Picture]) -> Array:
    """Many pictures, as a stack of grids."""
    return np.array(list(read_each(read_picture, pictures)))


def read_each(read: Callable[[Picture], T], pictures: Sequence[Picture]) -> Iterator[T]:
    """What a function makes of each picture, in order."""
    parts = (pictures[start : start + 8] for start in range(0, len(pictures), 8))
    # Small files are mostly Python's work, which threads only slow down.
    large = any(
        isinstance(p, Path) and p.is_file() and p.stat().st_size > 20_000 for p in pictures[:8]
    )
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        done = each(lambda part: list(map(read, part)), parts, None if large else 1)
        yield from itertools.chain.from_iterable(done)


def _drawing(picture: Picture, mode: str) -> tuple[Image.Image, int, Box]:
    """A picture on white paper, the shade of its ground, and the box around what it shows."""
    decoded = decode(picture)
    image = on_white(decoded, mode)
    pixels = np.asarray(image.convert("L"))
    ground = _ground(pixels)
    box = _bounds(pixels, ground, _FAINT)
    if not box or np.ptp(pixels) <= _FAINT:
        raise InputError(f"{called(picture)} is blank.")
    if decoded.info.get("lossy") and (firm := _bounds(pixels, ground, _RIPPLE)):
        # Compression leaves faint ripples up to a block away from the drawing's edge.
        left, top, right, bottom = (
            near if abs(near - far) <= _BLOCK else far for near, far in zip(firm, box, strict=True)
        )
        box = left, top, right, bottom
    return image, ground, box


def _ground(pixels: Array) -> int:
    """The shade of a border that is light and plain, or else white."""
    shades = np.sort(border(pixels))
    dark, middle, light = (int(shades[len(shades) * place // 20]) for place in (1, 10, 19))
    return middle if middle >= 100 and max(middle - dark, light - middle) <= 4 * _FAINT else 255


def _bounds(pixels: Array, ground: int, faint: int) -> Box | None:
    """The box around the pixels that differ from the ground by more than `faint`."""
    drawn = (pixels < ground - faint) | (pixels > min(ground + faint, 255))
    columns, rows = drawn.any(axis=0).tobytes(), drawn.any(axis=1).tobytes()
    box = columns.find(1), rows.find(1), columns.rfind(1) + 1, rows.rfind(1) + 1
    return box if box[0] >= 0 else None
