"""What turns a picture or a vector into the pathway's input."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from semory.attractor.feature_map import FeatureMap
from semory.attractor.material import Material
from semory.attractor.validation import expect, finite
from semory.core.arrays import Array

GRID = 50
"""The side of a picture, in pixels."""

_LOW_CONTRAST = 0.7


def ink(pictures: Array) -> Array:
    """Pictures of 8-bit greys as the map's input: rows that are 0 for white and 1 for black."""
    return np.asarray((255 - pictures.reshape(len(pictures), -1)) / np.float32(255))


def versions(pictures: Array) -> Array:
    """Four rows of ink for each picture: as it is and mirrored, at full and at low contrast."""
    both = np.stack([ink(pictures), ink(pictures[:, :, ::-1])], axis=1)
    return np.concatenate([both, both * _LOW_CONTRAST], axis=1).reshape(4 * len(pictures), -1)


@dataclass(frozen=True, eq=False)
class Scaling:
    """Stands in for the map where the inputs are vectors: each value becomes a standard score."""

    centre: Array
    spread: Array
    columns: tuple[str, ...] = ()
    """The values' headings, by which a table of new vectors is read."""

    @classmethod
    def of(cls, vectors: Array, columns: tuple[str, ...]) -> "Scaling":
        """The scaling that suits these rows."""
        centre, spread = vectors.mean(axis=0, dtype=float), vectors.std(axis=0, dtype=float)
        spread[np.ptp(vectors, axis=0) == 0] = 1
        return cls(centre.astype(np.float32), spread.astype(np.float32), columns)

    def activity(self, vectors: ArrayLike) -> Array:
        """The rows as standard scores."""
        return np.asarray(
            (finite(vectors, "vectors", len(self.centre)) - self.centre) / self.spread
        )

    def verify(self) -> None:
        """Check a loaded scaling."""
        expect(self.centre, "The scaling", np.float32, None)
        expect(self.spread, "The scaling", np.float32, len(self.centre))


Perception = FeatureMap | Scaling | None
"""The map for pictures, a scaling for vectors, or nothing where the inputs are words."""


def train_perception(
    material: Material, rows: Array, map_side: int | None, seed: int
) -> Perception:
    """The perception that suits some material, whose items and their versions are `rows`."""
    if material.kind != "pictures":
        return Scaling.of(rows, material.columns) if material.kind == "vectors" else None
    wanted = max(len(rows) / 25, len(material.hierarchy.concepts))
    side = map_side or min(max(10, math.isqrt(int(wanted))), 32)
    return FeatureMap.train(rows, (side, side), seed)


def perceive(perception: Perception, data: Array) -> Array:
    """The pathway's input for a stack of grey grids, for rows of numbers, or for words' codes."""
    if isinstance(perception, FeatureMap):
        return perception.activity(ink(data))
    return perception.activity(data) if perception else data
