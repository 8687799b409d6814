"""A drawing on grey, shaded or grainy paper, made the same drawing on white."""

import numpy as np
from PIL import Image, ImageFilter

from semory.core.arrays import Array

_SIDE = 48  # Of the thumbnail in which the lighting is found.
_TOLERANCE = 0.035  # The share by which bare paper may differ from its lighting.
_DARKEST, _MOST_TINTED = 40, 0.35  # Beyond these a ground is the backdrop of a photograph.
_GRAINIEST = 0.2
_FAINTEST = 0.05  # The least darkening that counts as ink.
_SPECK = 0.01  # A mark with less than this share of the ink does not widen the drawing.


def on_white(picture: Image.Image, mode: str) -> Image.Image:
    """A picture in Pillow's mode `L` or `RGB`, with its paper made white if it is on paper."""
    image, grey = picture.convert(mode), picture.convert("L")
    edge = border(np.asarray(grey))
    if min(grey.size) < 16 or np.mean(edge == 255) >= 0.7 or np.mean(edge >= 250) >= 0.95:
        return image
    colour = np.median(border(np.asarray(picture)), axis=0)
    if colour.max() < _DARKEST or np.ptp(colour) > _MOST_TINTED * colour.max():
        return image
    if (bare := _bare_paper(_thumbnail(grey))) is None:
        return image
    bands = [_evened(band, bare) for band in image.split()]
    darkness = 1 - np.min(bands, axis=0)
    everywhere = np.asarray(Image.fromarray(bare).resize(grey.size))
    grain = _deviation(darkness[everywhere])
    if grain > _GRAINIEST or (not grain and np.median(np.asarray(grey)[everywhere]) == 255):
        return image
    pixels = np.where(_drawn(darkness, everywhere), np.clip(bands, 0, 1), 1)
    return Image.merge(image.mode, [*map(Image.fromarray, np.rint(255 * pixels).astype(np.uint8))])


def with_firm_lines(drawing: Image.Image, width: int) -> Image.Image:
    """A grey line drawing with lines at least so many pixels wide. Others stay as they are."""
    from scipy import ndimage

    pixels = np.pad(np.asarray(drawing), width // 2, constant_values=255)
    inked = pixels < (255 + int(pixels.min())) / 2
    # Wearing away the edges of the ink leaves nothing of a thin line.
    if ndimage.minimum_filter(inked, width).sum() > 0.05 * inked.sum():
        return drawing
    return Image.fromarray(ndimage.minimum_filter(pixels, width))


def border(pixels: Array) -> Array:
    """The outermost pixels."""
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def _thumbnail(band: Image.Image) -> Array:
    size = min(_SIDE, band.width // 2), min(_SIDE, band.height // 2)
    return np.asarray(band.convert("F").resize(size, Image.Resampling.BOX), float)


def _bare_paper(shades: Array) -> Array | None:
    """Which cells are bare paper, found from the border inwards. None if there is no paper."""
    bare = np.ones(shades.shape, bool)
    bare[1:-1, 1:-1] = False
    for tolerance in _TOLERANCE * np.array([4, 2, 1, 1, 1, 1, 1, 1]):
        ratio = shades / _lighting(shades, bare)
        bare = _reached_from_border(np.abs(ratio - 1) < tolerance)
        if border(bare).mean() < 0.5:
            return None
    # Ink only darkens. What is lighter than its ground is an object, and white would wipe it out.
    lighter = np.mean(ratio > 1 + 3 * _TOLERANCE)
    return bare if border(bare).mean() >= 0.85 and lighter < 0.005 else None


def _reached_from_border(cells: Array) -> Array:
    from scipy import ndimage

    regions = ndimage.label(cells)[0]
    return np.asarray(cells & np.isin(regions, border(regions)))


def _lighting(shades: Array, bare: Array) -> Array:
    """The paper's shade everywhere: a quadratic surface, plus the soft shadows that it misses."""
    from scipy import ndimage

    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in shades.shape), indexing="ij")
    terms = np.stack([np.ones_like(x), x, y, x * y, x * x, y * y], axis=-1)
    surface = terms @ np.linalg.lstsq(terms[bare], shades[bare])[0]
    missed, weight = (
        ndimage.gaussian_filter(each * bare, 2, mode="nearest") for each in (shades - surface, 1.0)
    )
    return np.asarray(np.maximum(surface + missed / (weight + 0.01), 1))


def _evened(band: Image.Image, bare: Array) -> Array:
    """Each pixel as a share of the paper's shade at its place."""
    lighting = Image.fromarray(_lighting(_thumbnail(band), bare).astype(np.float32))
    spread = np.asarray(lighting.resize(band.size, Image.Resampling.BILINEAR))
    return np.asarray(np.asarray(band) / spread)


def _drawn(darkness: Array, bare: Array) -> Array:
    """Which pixels are ink: darker than the grain allows, and no stray speck."""
    from scipy import ndimage

    levels = Image.fromarray(np.rint(np.clip(darkness + 0.5, 0, 1) * 255).astype(np.uint8))
    radius = float(np.clip(max(darkness.shape) / 500, 0.6, 2))
    smooth = np.asarray(levels.filter(ImageFilter.GaussianBlur(radius))) / np.float32(255)
    smooth -= np.median(smooth[bare])
    marks, count = ndimage.label(smooth > max(_FAINTEST, 5 * _deviation(smooth[bare])))
    ink = np.bincount(marks.ravel(), smooth.ravel(), count + 1)[1:]
    least = max(_SPECK * ink.sum(), 2e-5 * darkness.size, 1)
    drawn = np.zeros(darkness.shape, bool)
    for box in ndimage.find_objects(np.append(0, ink >= least).astype(int)[marks]):
        drawn[box] = marks[box] > 0
    return drawn


def _deviation(values: Array) -> float:
    """The standard deviation of most of the values, whatever a few of them are."""
    sample = values[:: max(1, len(values) // 20_000)]
    return float(1.48 * np.median(np.abs(sample - np.median(sample))))
