"""What a model is to learn."""

import hashlib
import json
from dataclasses import dataclass, field, replace

import numpy as np

from semory.attractor.encoder import PIXELS, Encoder
from semory.attractor.hierarchy import Hierarchy
from semory.core.arrays import Array
from semory.core.streams import stream

_WORD_UNITS = 100


@dataclass(frozen=True, eq=False)
class Features:
    """Feature norms: which attributes each concept has."""

    attributes: tuple[str, ...]
    has: Array
    types: tuple[str, ...] = ()
    """Each attribute's type, such as visual or functional, if the norms give them."""


@dataclass(frozen=True, eq=False)
class Material:
    """Concepts, the items that show them, and their feature norms if there are any."""

    hierarchy: Hierarchy
    kind: str
    """pictures, vectors or words."""
    names: tuple[str, ...]
    concepts: Array
    """Each item's place among the hierarchy's concepts."""
    data: Array
    """Each item's grid of 8-bit greys, its embedding from a pretrained encoder, or its vector."""
    features: Features | None = None
    columns: tuple[str, ...] = ()
    """The headings of vectors that came as a table."""
    encoder: Encoder = PIXELS
    foils: Array | None = None
    """Pictures of nothing, in the form of `data`."""
    unseen: dict[str, "Material"] = field(default_factory=dict)
    """Items that the user set aside to test on, by what their accuracy is called."""
    familiarity: Array | None = None
    """Each concept's rating, on any scale. NaN stands for none."""

    @classmethod
    def words(cls, hierarchy: Hierarchy, features: Features | None = None) -> "Material":
        """One item for each concept: its word, as a code that says nothing of its meaning."""
        draws = [stream(0, "word", name).random(_WORD_UNITS) for name in hierarchy.concepts]
        codes = np.where(np.array(draws) < 0.5, 1, -1).astype(np.float32)
        return cls(hierarchy, "words", hierarchy.concepts, np.arange(len(codes)), codes, features)

    def subset(self, rows: Array) -> "Material":
        """The same concepts with only some of the items."""
        names = tuple(self.names[row] for row in rows)
        return replace(self, names=names, concepts=self.concepts[rows], data=self.data[rows])

    def fingerprint(self) -> str:
        """A digest that changes with anything that could change a result."""
        features = self.features or Features((), np.empty(0))
        labels = self.hierarchy.concepts, self.hierarchy.levels, self.names, features.attributes
        digest = hashlib.blake2b(json.dumps(labels).encode(), digest_size=16)
        for array in (self.concepts, self.data, features.has):
            digest.update(array.tobytes())
        digest.update(self.encoder.name.encode())
        if features.types or self.familiarity is not None:
            digest.update(repr((features.types, np.asarray(self.familiarity).tolist())).encode())
        return digest.hexdigest()
