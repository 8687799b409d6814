"""Semantic patterns: ultrametric (section 3.2.2), or built from feature norms."""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semory.attractor.hierarchy import Hierarchy
from semory.attractor.hopfield import MOST_UNITS
from semory.attractor.validation import expect, freeze, read_only, signs
from semory.core.arrays import Array
from semory.core.checks import one_of, proportion, whole
from semory.core.errors import InputError, listing
from semory.core.streams import stream


@dataclass(frozen=True, eq=False, repr=False)
class Semantics:
    """A pattern for each concept, and for each group a class vector, which is never stored."""

    hierarchy: Hierarchy
    vectors: Array
    """A row of -1 and +1 for each of the hierarchy's nodes."""
    attributes: tuple[str, ...] = ()
    """What each unit stands for, in patterns from norms."""

    def __post_init__(self) -> None:
        freeze(self.vectors)

    @classmethod
    def ultrametric(
        cls,
        hierarchy: Hierarchy | Sequence[int] = (4, 7),
        units: int = 100,
        m: float = 0.1,
        flips: str = "fixed",
        seed: int = 0,
    ) -> "Semantics":
        """Random class vectors at the top, and below each a copy with some of its bits flipped.

        `flips="fixed"` flips exactly `m * units` bits, and `"random"` each with probability `m`.

        >>> semantics = Semantics.ultrametric((4, 7))
        >>> semantics.patterns.shape, set(semantics.exemplar_bits.sum(axis=1).tolist())
        ((28, 100), {10})
        """
        tree = hierarchy if isinstance(hierarchy, Hierarchy) else Hierarchy.regular(hierarchy)
        m, fixed = proportion(m, "m"), one_of(flips, "way to flip", ("fixed", "random")) == "fixed"
        size = (len(tree.nodes), whole(units, "units", 3, MOST_UNITS))
        draws = stream(seed, "patterns").random(size, np.float32)
        flipped = draws.argsort(axis=1, kind="stable") < round(m * units) if fixed else draws < m
        vectors = np.where(draws < 0.5, 1, -1).astype(np.int8)
        for children, parents in reversed(list(itertools.pairwise(tree.lineage))):
            vectors[children] = np.where(flipped[children], -vectors[parents], vectors[parents])
        return cls(tree, vectors)._distinct("Raise m or the number of units.")

    @classmethod
    def from_features(
        cls, hierarchy: Hierarchy, attributes: Sequence[str], has: Array, units: int = 100
    ) -> "Semantics":
        """Patterns from a true-or-false matrix of concepts by attributes.

        A class vector has the attributes of at least half its members. Each attribute gets as many
        units as make `units` in all, and two where one unit each could not be stored.
        """
        used = np.flatnonzero(has.any(axis=0))
        whole(len(used), "The number of features in use", 1, MOST_UNITS)
        bits = np.where(has[:, used], 1, -1).astype(np.float32)
        groups = range(len(has), len(hierarchy.nodes))
        votes = [bits[(hierarchy.lineage == group).any(axis=0)].sum(axis=0) for group in groups]
        vectors = np.where(np.vstack([bits, *votes]) >= 0, 1, -1).astype(np.int8)
        tight = 2 * len(bits) > len(used) or (np.abs(bits @ bits.T) == len(used) - 2).any()
        copies = max(math.ceil(whole(units, "units", 3, MOST_UNITS) / len(used)), 1 + int(tight))
        names = tuple(attributes[place] for place in used.repeat(copies).tolist())
        made = cls(hierarchy, vectors.repeat(copies, axis=1), names)
        return made._distinct("Give each a feature that the other lacks, or leave one out.")

    @property
    def patterns(self) -> Array:
        """The exemplars' patterns, one for each concept."""
        return self.vectors[: len(self.hierarchy.concepts)]

    @property
    def class_vectors(self) -> Array:
        """The categories' prototypes, in the order of their names."""
        return self.vectors[self.hierarchy.tier(1)]

    @functools.cached_property
    def exemplar_bits(self) -> Array:
        """Where each pattern differs from its class vector. The rest are its category bits."""
        return read_only(self.patterns != self.vectors[self.hierarchy.lineage[1]])

    def verify(self) -> None:
        """Check loaded patterns."""
        size = len(self.hierarchy.nodes), len(self.attributes) or None
        expect(self.vectors, "The semantic patterns", np.int8, *size)
        signs(self.vectors, "The semantic patterns")

    def _distinct(self, advice: str) -> "Semantics":
        holders: dict[bytes, list[str]] = {}
        for concept, pattern in zip(self.hierarchy.concepts, self.patterns, strict=True):
            holders.setdefault(pattern.tobytes(), []).append(concept)
        if twins := [tuple(names) for names in holders.values() if len(names) > 1]:
            raise InputError(f"These concepts cannot be told apart: {listing(twins)}. {advice}")
        if flat := [names[0] for pattern, names in holders.items() if set(pattern) == {255}]:
            raise InputError(f"The concept {listing(flat)} has no features.")
        return self

    def __repr__(self) -> str:
        return "Semantics({:,} concepts, {:,} units)".format(*self.patterns.shape)
