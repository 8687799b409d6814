"""Pictures of any size and common format, fitted to the model's grid."""

import functools
import io
import itertools
import os
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from semory.attractor.perception import GRID
from semory.core.arrays import Array
from semory.core.errors import InputError, LimitError
from semory.core.threads import each

MOST_PIXELS = 80_000_000
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "PPM")
_DRAFT = (12 * GRID, 12 * GRID)
_FAINT = 5  # Grey levels by which a pixel must differ from the ground to be part of the drawing.
_RIPPLE, _BLOCK = 32, 16

Picture = str | os.PathLike[str] | bytes | Image.Image | Array


def read_picture(picture: Picture) -> Array:
    """A picture as the model sees it: 50 x 50 greys, from 0 for black to 255 for white.

    Give a path, a file's bytes, a Pillow image or an array of pixels. The picture is turned
    upright, laid on white and cropped to its drawing, whose longer side then comes within one pixel
    of the border. A plain light ground, such as grey paper, takes the place of white.
    """
    grey = read_grey(picture)
    pixels = np.asarray(grey)
    ground = _ground(pixels)
    grid = np.full((GRID, GRID), ground, np.uint8)
    box = _bounds(pixels, ground, _FAINT)
    if box and grey.info.get("lossy") and (firm := _bounds(pixels, ground, _RIPPLE)):
        # Compression leaves faint ripples up to a block away from the drawing's edge.
        left, top, right, bottom = (
            near if abs(near - far) <= _BLOCK else far for near, far in zip(firm, box, strict=True)
        )
        box = left, top, right, bottom
    if box:
        drawing = grey.crop(box)
        width, height = (
            max(1, round(side * (GRID - 2) / max(drawing.size))) for side in drawing.size
        )
        top, left = (GRID - height) // 2, (GRID - width) // 2
        fitted = drawing.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=4)
        grid[top : top + height, left : left + width] = np.asarray(fitted)
    return grid


def read_grey(picture: Picture) -> Image.Image:
    """A picture upright, on white, in 8-bit grey."""
    name = os.fspath(picture) if isinstance(picture, str | os.PathLike) else "The picture"
    try:
        if isinstance(picture, np.ndarray):
            return _grey(Image.fromarray(_pixels(picture)))
        if isinstance(picture, Image.Image):
            return _grey(picture)
        with (
            io.BytesIO(picture) if isinstance(picture, bytes) else Path(picture).open("rb") as file
        ):
            image = Image.open(file, formats=_formats())
            image.draft(None, _DRAFT)
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            grey = _grey(image)
            grey.info["lossy"] = image.format in ("JPEG", "MPO", "WEBP", "AVIF")
            return grey
    except Image.DecompressionBombError:
        raise LimitError(f"{name} has more than the limit of {MOST_PIXELS:,} pixels.") from None
    except FileNotFoundError:
        raise InputError(f"There is no picture {name}.") from None
    except UnidentifiedImageError:
        raise InputError(f"{name} is damaged, or is not one of {', '.join(_FORMATS)}.") from None
    except (OSError, SyntaxError, ValueError, TypeError, EOFError) as error:
        raise InputError(f"{name} cannot be read as a picture: {error}") from error


def read_pictures(pictures: Sequence[Picture]) -> Array:
    """Many pictures, as a stack of grids."""
    parts = (pictures[start : start + 8] for start in range(0, len(pictures), 8))
    # Small files are mostly Python's work, which threads only slow down.
    large = any(
        isinstance(p, Path) and p.is_file() and p.stat().st_size > 20_000 for p in pictures[:8]
    )
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        grids = each(lambda part: list(map(read_picture, part)), parts, None if large else 1)
        return np.array(list(itertools.chain.from_iterable(grids)))


def _ground(pixels: Array) -> int:
    """The shade of a border that is light and plain, or else white."""
    border = np.sort(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]))
    dark, middle, light = (int(border[len(border) * place // 20]) for place in (1, 10, 19))
    return middle if middle >= 100 and max(middle - dark, light - middle) <= 4 * _FAINT else 255


def _bounds(pixels: Array, ground: int, faint: int) -> tuple[int, int, int, int] | None:
    """The box around the pixels that differ from the ground by more than `faint`."""
    drawn = (pixels < ground - faint) | (pixels > min(ground + faint, 255))
    columns, rows = drawn.any(axis=0).tobytes(), drawn.any(axis=1).tobytes()
    box = columns.find(1), rows.find(1), columns.rfind(1) + 1, rows.rfind(1) + 1
    return box if box[0] >= 0 else None


@functools.cache
def _formats() -> list[str]:
    """The common formats that this Pillow can read."""
    Image.init()
    return [name for name in _FORMATS if name in Image.OPEN]


def _pixels(array: Array) -> Array:
    """An array as 8 or 16 bits. Floats that stay within 0 to 1 run from black to white."""
    if array.dtype in (np.uint8, np.uint16):
        return array
    if not np.isfinite(array).all():
        raise ValueError("it has pixels that are not numbers.")
    top = array.max()
    white = 1 if top <= 1 else 255 if top <= 255 else max(top, 65_535)
    return np.asarray(np.rint(np.clip(array / white, 0, 1) * 255), np.uint8)


def _grey(image: Image.Image) -> Image.Image:
    image.load()  # A TIFF turns itself upright as it loads.
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image) or image
    if image.mode.startswith("I;16"):
        values = np.asarray(image)
        clear = values == image.info.get("transparency", -1)
        return Image.fromarray(np.where(clear, 255, np.rint(values / 257)).astype(np.uint8))
    if image.mode in ("I", "F"):
        return Image.fromarray(_pixels(np.asarray(image)))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("L")
