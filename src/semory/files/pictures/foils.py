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


def framed_pages() -> tuple[Array, ...]:
    """Sheets that cannot be evened. On the grid their outline outweighs whatever they show."""
    rng = stream(0, "framed pages")
    return tuple(np.asarray(_page(rng, desk)) for desk in (False, True) for _ in range(4))


def _clouds(shades: Array) -> Image.Image:
    small = Image.fromarray((255 * shades.squeeze()).astype(np.uint8))
    return small.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)


def _specks(inked: Array) -> Image.Image:
    return Image.fromarray(~inked).convert("L").resize((_SIDE, _SIDE), Image.Resampling.NEAREST)


def _scribble(points: Array, width: int) -> Image.Image:
    page = Image.new("L", (_SIDE, _SIDE), 255)
    ImageDraw.Draw(page).line(points.tolist(), fill=0, width=width)
    return page


def _page(rng: np.random.Generator, desk: bool) -> Image.Image:
    """An empty sheet on a dark desk, or one that a hard shadow crosses."""
    page = Image.new("L", (_SIDE, int(rng.integers(3 * _SIDE // 4, 4 * _SIDE // 3))), 70)
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    inwards = rng.uniform(0.04, 0.15, (4, 2)) if desk else np.eye(4)[rng.integers(4), :, None] / 2
    outline = np.abs(corners - inwards) * page.size
    ImageDraw.Draw(page).polygon(outline.ravel().tolist(), fill=int(rng.integers(120, 220)))
    return page
