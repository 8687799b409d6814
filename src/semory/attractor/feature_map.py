"""The perceptual module: a self-organising feature map (section 3.2.1)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from semory.attractor import _kernels
from semory.attractor.validation import expect, finite, freeze
from semory.core.arrays import Array
from semory.core.checks import whole
from semory.core.errors import InputError
from semory.core.streams import stream
from semory.core.threads import check_stop, serial_products

MOST_UNITS = 4_096
_COMPONENTS = 48  # Principal components in which the map finds its order.
_SAMPLE = 8  # Rows for each unit in an ordering epoch.
_CHUNK = 1_024


@dataclass(frozen=True, eq=False, repr=False)
class FeatureMap:
    """Kohonen's map: a grid of units, each of which stands for the inputs nearest to its weights.

    >>> square = np.random.default_rng(0).random((500, 2))
    >>> FeatureMap.train(square, shape=(4, 5)).weights.shape
    (4, 5, 2)
    """

    weights: Array
    """Rows by columns by inputs."""

    def __post_init__(self) -> None:
        freeze(self.weights)

    @classmethod
    def train(
        cls,
        data: ArrayLike,
        shape: tuple[int, int] = (10, 10),
        seed: int = 0,
        epochs: int = 24,
        radius: float = 0.7,
    ) -> "FeatureMap":
        """Train on rows of numbers by the batch rule, `w_u = sum_x h(u, x) x / sum_x h(u, x)`.

        `h` is a Gaussian of the grid distance from unit u to x's winner. Its width falls to
        `radius`: a smaller one lowers the quantisation error and raises the topographic error.
        The map starts on the data's principal plane and finds its order on samples, in the leading
        principal components. The last two epochs use every row, and the last every input.
        """
        rows, random = finite(data, "data"), stream(seed, "map")
        if np.shape(shape) != (2,):
            raise InputError(f"shape must be a number of rows and of columns, not {shape!r}.")
        height, width = (whole(side, "Each side of the map") for side in shape)
        units = whole(height * width, "The number of map units", most=MOST_UNITS)
        if not 0 < radius < np.inf:
            raise InputError(f"radius must be above 0, not {radius}.")
        radii = np.geomspace(max(height / 3, width / 3, radius), radius, whole(epochs, "epochs"))
        with serial_products():
            centre, axes = principal_axes(rows, random)
            scores = np.concatenate([part @ axes for part in _centred(rows, centre)])
            weights = _plane(scores, height, width)
            for now in radii:
                few = len(rows) > _SAMPLE * units
                shown = scores[random.choice(len(rows), _SAMPLE * units, False)] if few else scores
                weights = _means(shown, 0, _winners(shown, 0, weights), shape, now, weights)
            winners = _winners(scores, 0, weights)
            weights = _means(rows, centre, winners, shape, radius, weights @ axes.T)
            weights = _means(rows, centre, _winners(rows, centre, weights), shape, radius, weights)
        return cls((weights + centre).reshape(height, width, -1))

    def distances(self, data: ArrayLike) -> Array:
        """The Euclidean distance from each row to each unit, with the units taken row by row."""
        weights = self.weights.reshape(-1, self.weights.shape[2])
        rows, centre = finite(data, "data", weights.shape[1]), weights.mean(axis=0)
        weights = weights - centre
        with serial_products():
            squares = [
                np.einsum("ij,ij->i", part, part)[:, None] - 2 * _match(part, weights)
                for part in _centred(rows, centre)
            ]
        return np.asarray(np.sqrt(np.maximum(np.concatenate(squares), 0)))

    def activity(self, data: ArrayLike, sharpness: float = 3) -> Array:
        """Each row's graded output: 1 at its winner, falling to 0 at its farthest unit."""
        distances = self.distances(data)
        near, far = distances.min(axis=1, keepdims=True), distances.max(axis=1, keepdims=True)
        graded = ((far - distances) / np.maximum(far - near, 1e-30)) ** sharpness
        return np.where(graded < 1e-9, 0, graded)  # Products of subnormal numbers are slow.

    def quantisation_error(self, data: ArrayLike) -> float:
        """The mean distance from a row to its winner."""
        return float(self.distances(data).min(axis=1).mean(dtype=float))

    def topographic_error(self, data: ArrayLike) -> float:
        """The share of rows whose two nearest units do not touch, by a side or a corner."""
        nearest = np.argsort(self.distances(data), axis=1, kind="stable")[:, :2]
        rows, columns = np.divmod(nearest, self.weights.shape[1])
        return float(np.mean(np.maximum(np.ptp(rows, axis=1), np.ptp(columns, axis=1)) > 1))

    def verify(self) -> None:
        """Check a loaded map."""
        expect(self.weights, "The map", np.float32, None, None, None)

    def __repr__(self) -> str:
        return "FeatureMap({} x {} units, {:,} inputs)".format(*self.weights.shape)


def _centred(rows: Array, centre: Array | int) -> Iterator[Array]:
    """The rows in cache-sized parts. Centring keeps the precision of data far from zero."""
    for start in range(0, len(rows), _CHUNK):
        check_stop()
        yield rows[start : start + _CHUNK] - centre


def principal_axes(rows: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """A sample's mean, and its leading axes as columns, by a randomised range finder."""
    sample = rows[random.choice(len(rows), min(len(rows), 2_000), replace=False)]
    centre = sample.mean(axis=0)
    sample -= centre
    sample /= max(float(sample.max()), -float(sample.min()), 1e-30)
    span = sample.T @ random.standard_normal((len(sample), _COMPONENTS), np.float32)
    span = _orthonormal(sample.T @ _orthonormal(sample @ span))
    scores = (sample @ span).astype(float)
    axes = np.linalg.eigh(scores.T @ scores).eigenvectors[:, ::-1]
    return centre, span @ axes.astype(np.float32)


def _orthonormal(columns: Array) -> Array:
    """An orthonormal basis of the columns' span, with zeros for what they lack of full rank."""
    wide = columns.astype(float)
    variances, axes = np.linalg.eigh(wide.T @ wide)
    real = variances > 1e-12 * variances[-1]
    return np.asarray(wide @ (axes * real / np.sqrt(np.where(real, variances, 1))), np.float32)


def _plane(scores: Array, height: int, width: int) -> Array:
    """A grid on the first two principal components, its longer side along the first."""
    grid = np.indices((height, width)).reshape(2, -1).T / np.maximum([height - 1, width - 1], 1)
    weights = np.zeros((len(grid), scores.shape[1]), np.float32)
    weights[:, :2] = (2 * grid - 1)[:, :: 1 if height >= width else -1] * scores[:, :2].std(axis=0)
    return weights


def _match(rows: Array, weights: Array) -> Array:
    """`x . w - |w|^2 / 2`, which is highest for the nearest unit."""
    products: Array = rows @ weights.T
    products -= np.einsum("ij,ij->i", weights, weights) / 2
    return products


def _winners(rows: Array, centre: Array | int, weights: Array) -> Array:
    parts = _centred(rows, centre)
    return np.concatenate([_match(part, weights).argmax(axis=1) for part in parts])


def _means(
    rows: Array,
    centre: Array | int,
    winners: Array,
    shape: tuple[int, int],
    radius: float,
    old: Array,
) -> Array:
    """Each unit's neighbourhood mean. A unit that no row comes near keeps its old weights."""
    sums = np.zeros((len(old), rows.shape[1]), np.float32)
    for start, part in zip(range(0, len(rows), _CHUNK), _centred(rows, centre), strict=True):
        _kernels.add_rows(part, winners[start : start + _CHUNK], sums)
    hits = np.bincount(winners, minlength=len(old)).astype(np.float32)[:, None]
    down, across = (neighbourhood(side, radius) for side in shape)

    def smoothed(values: Array) -> Array:
        by_row = (down @ values.reshape(shape[0], -1)).reshape(*shape, -1)
        return np.reshape(across @ by_row, values.shape)

    mass = smoothed(hits)
    return np.divide(smoothed(sums), mass, out=old, where=mass > 0)


def neighbourhood(side: int, radius: float) -> Array:
    """How strongly each place along one side of the grid pulls each other."""
    steps = np.arange(side)
    heights = np.exp(-0.5 * ((steps[:, None] - steps) / radius) ** 2)
    return np.where(heights > 1e-9, heights, 0).astype(np.float32)
