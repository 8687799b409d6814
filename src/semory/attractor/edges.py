"""The encoder `edges`: histograms of oriented gradients (Dalal and Triggs 2005), softly pooled."""

import numpy as np

from semory.core.arrays import Array
from semory.core.threads import check_stop

CELLS, DIRECTIONS = 8, 8

_BLUR = 0.8  # In pixels.
_POOL = 0.45  # In cells.
_FLOOR = 0.2  # Of the mean cell's strength. It keeps faint cells from counting as much as bold.
_SHADE = 0.25  # The length of a white grid's shades, where that of the edges is 1.
_CHUNK = 64


def edges(grids: Array) -> Array:
    """For each grid of greys, how much edge runs in each direction in each cell.

    Edges take no account of contrast, so each cell's shade follows them, with far less weight.
    """
    parts = (grids[start : start + _CHUNK] for start in range(0, len(grids), _CHUNK))
    return np.concatenate([_histograms(part) for part in parts])


def _histograms(grids: Array) -> Array:
    check_stop()
    greys, side = grids.astype(np.float32), grids.shape[1]
    blur = _gaussians(np.arange(side), _BLUR, side)
    down, across = np.gradient(blur @ greys @ blur.T, axis=(1, 2))
    strength = np.hypot(down, across)
    direction = np.arctan2(down, across) % np.pi * (DIRECTIONS / np.pi)
    # Each gradient is shared between the two directions that it lies between.
    apart = np.abs(direction[:, None] - np.arange(DIRECTIONS, dtype=np.float32)[:, None, None])
    votes = strength[:, None] * np.maximum(1 - np.minimum(apart, DIRECTIONS - apart), 0)
    pool = _gaussians((np.arange(CELLS) + 0.5) * side / CELLS - 0.5, _POOL * side / CELLS, side)
    cells = pool @ votes @ pool.T
    sizes = np.linalg.norm(cells, axis=1, keepdims=True)
    cells /= sizes + _FLOOR * sizes.mean(axis=(2, 3), keepdims=True) + 1e-6
    rows = np.sqrt(cells).reshape(len(grids), -1)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)
    shades = (pool @ greys @ pool.T).reshape(len(grids), -1)
    return np.hstack([rows, shades * (_SHADE / 255 / CELLS)])


def _gaussians(centres: Array, width: float, side: int) -> Array:
    """Weights that average a line of pixels around each centre."""
    heights = np.exp(-0.5 * ((centres[:, None] - np.arange(side)) / width) ** 2)
    heights[heights < 1e-6] = 0  # Products of subnormal numbers are slow.
    return np.asarray(heights / heights.sum(axis=1, keepdims=True), np.float32)
