"""From a picture in any common format to 8-bit pixels, upright and with nothing transparent."""

import contextlib
import functools
import importlib
import io
import os
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from semory.core.arrays import Array
from semory.core.errors import InputError, LimitError

MOST_PIXELS = 80_000_000
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "PPM", "HEIF")
_LOSSY = ("JPEG", "MPO", "WEBP", "AVIF", "HEIF")
_HEIC_BRANDS = (b"heic", b"heix", b"hevc", b"mif1", b"msf1")
_DRAFT = (600, 600)
_DEPTHS = (8, 10, 12, 14, 16)  # Cameras and scanners keep any of these in 16 bits.

Picture = str | os.PathLike[str] | bytes | Image.Image | Array


def decode(picture: Picture) -> Image.Image:
    """A picture upright and on white, in Pillow's mode `L` if it is grey, and else `RGB`."""
    name = called(picture)
    try:
        if isinstance(picture, np.ndarray):
            return _plain(Image.fromarray(_eight_bits(picture)))
        if isinstance(picture, Image.Image):
            return _plain(picture)
        with (
            io.BytesIO(picture) if isinstance(picture, bytes) else Path(picture).open("rb") as file
        ):
            if file.read(12)[8:] in _HEIC_BRANDS:
                _load_heic_reader(name)
            image = Image.open(file, formats=[each for each in _FORMATS if each in _readers()])
            image.draft(None, _DRAFT)
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            plain = _plain(image)
            plain.info["lossy"] = image.format in _LOSSY
            return plain
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise LimitError(f"{name} has more than the limit of {MOST_PIXELS:,} pixels.") from None
    except FileNotFoundError:
        raise InputError(f"There is no picture {name}.") from None
    except UnidentifiedImageError:
        raise InputError(f"{name} is damaged, or is not one of {', '.join(_FORMATS)}.") from None
    except (OSError, SyntaxError, ValueError, TypeError, EOFError, RuntimeError) as error:
        raise InputError(f"{name} cannot be read as a picture: {error}") from error


def called(picture: Picture) -> str:
    """What a message calls a picture."""
    return os.fspath(picture) if isinstance(picture, str | os.PathLike) else "The picture"


@functools.cache
def _readers() -> dict[str, object]:
    """Pillow's own list of the formats that it reads, which grows as a plug-in is loaded."""
    Image.init()
    return Image.OPEN  # type: ignore[return-value]


def _load_heic_reader(name: str) -> None:
    with contextlib.suppress(ImportError):
        importlib.import_module("pi_heif").register_heif_opener()
    if "HEIF" not in _readers():
        raise InputError(
            f"{name} is a HEIC picture. To read it, run: pip install pi-heif. Or export it as JPEG."
        )


def _plain(image: Image.Image) -> Image.Image:
    image.load()  # A TIFF turns itself upright as it loads.
    exif = image.getexif()
    if exif.get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image) or image
    if image.mode.startswith("I") or image.mode == "F":
        values = np.asarray(image)
        clear = values == image.info.get("transparency", np.nan)
        image = Image.fromarray(np.where(clear, np.uint8(255), _eight_bits(values)))
    elif image.has_transparency_data:
        image = _laid_on_white(image.convert("RGBA"))
    elif exif.get(ExifTags.Base.BitsPerSample) == (16,) * 3 and np.asarray(image).max() < 16:
        image = image.point(lambda value: value * 17)  # Of 12 bits, Pillow has kept the top four.
    return image.convert("L" if image.mode in ("1", "L") else "RGB")


def _laid_on_white(image: Image.Image) -> Image.Image:
    """White ink, which was drawn for a dark ground, becomes black."""
    alpha = np.asarray(image.getchannel("A"))
    shown = np.asarray(image.convert("L"))[alpha > alpha.max() / 2]
    if alpha.min() < 32 and shown.size and np.mean(shown >= 240) > 0.98:
        return Image.fromarray(255 - alpha)
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)


def _eight_bits(values: Array) -> Array:
    """White is 1 for values that stay within 0 to 1, and else the top of the least usual depth."""
    if values.dtype == np.uint8:
        return values
    if not np.isfinite(values).all():
        raise ValueError("it has pixels that are not numbers.")
    top = float(values.max())
    white = next((2**depth - 1 for depth in (1, *_DEPTHS) if top < 2**depth - 0.5), top)
    return np.asarray(np.rint(np.clip(values / white, 0, 1) * 255), np.uint8)
