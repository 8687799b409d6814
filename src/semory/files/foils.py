"""Pictures of nothing, from which a tuned model learns what not to name."""

import functools

import numpy as np
from PIL import Image, ImageDraw

from semory.core.arrays import Array
from semory.core.streams import stream

_GRAINS = (8, 16, 32, 48, 96, 192)  # Specks along a side.
_SCRIBBLES = ((12, 2), (25, 2), (25, 5), (50, 1))  # Turns, and the width of the line.
_SIDE = 192


@functools.cache
def noise_pictures() -> tuple[Array, ...]:
    """Noise from coarse to fine, in grey and in colour, then specks on white, then scribbles."""
    rng = stream(0, "foils")
    pictures = [
        *(_clouds(rng.random((n, n, bands))) for n in _GRAINS for bands in (1, 3)),
        *(_specks(rng.random((n, n)) < inked) for n in _GRAINS[1:] for inked in (0.5, 0.15)),
        *(_specks(rng.random((n, n)) < 0.03) for n in _GRAINS[3:]),
        *(_scribble(rng.integers(8, _SIDE - 8, 2 * turns), width) for turns, width in _SCRIBBLES),
    ]
    return tuple(map(np.asarray, pictures))


def _clouds(shades: Array) -> Image.Image:
    small = Image.fromarray((255 * shades.squeeze()).astype(np.uint8))
    return small.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)


def _specks(inked: Array) -> Image.Image:
    return Image.fromarray(~inked).convert("L").resize((_SIDE, _SIDE), Image.Resampling.NEAREST)


def _scribble(points: Array, width: int) -> Image.Image:
    page = Image.new("L", (_SIDE, _SIDE), 255)
    ImageDraw.Draw(page).line(points.tolist(), fill=0, width=width)
    return page
