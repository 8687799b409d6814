"""What turns a picture or a vector into the pathway's input."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from semory.attractor._arrays import expect, finite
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
