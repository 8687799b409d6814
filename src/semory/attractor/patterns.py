"""Semantic patterns: ultrametric (section 3.2.2), or built from feature norms."""

import functools
import itertools
import math
import re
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
    types: tuple[str, ...] = ()
    """The type of each unit's attribute, if the norms give them."""
    familiarity: Array | None = None
    """Each concept's rating, where they are known. NaN stands for none."""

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
        flipped = _order(draws) < round(m * units) if fixed else draws < m
        vectors = np.where(draws < 0.5, 1, -1).astype(np.int8)
        for children, parents in reversed(list(itertools.pairwise(tree.lineage))):
            vectors[children] = np.where(flipped[children], -vectors[parents], vectors[parents])
        return cls(tree, vectors)._distinct("Raise m or the number of units.")

    @classmethod
    def from_features(
        cls,
        hierarchy: Hierarchy,
        attributes: Sequence[str],
        has: Array,
        units: int = 100,
        types: Sequence[str] = (),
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
        places = used.repeat(copies).tolist()
        names = tuple(attributes[place] for place in places)
        kinds = tuple(types[place] for place in places) if types else ()
        made = cls(hierarchy, vectors.repeat(copies, axis=1), names, kinds)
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

    @functools.cached_property
    def rest(self) -> Array:
        """The mean pattern, at which a graded memory rests."""
        return read_only(self.patterns.mean(axis=0).astype(np.float32))

    @functools.cached_property
    def grain(self) -> float:
        """The usual distance from a pattern to its six nearest neighbours."""
        bits = self.patterns.astype(np.float32)
        squares = 2 * (bits.shape[1] - bits @ bits.T)
        return float(np.sqrt(np.median(np.sort(squares, axis=1)[:, 1:7])))

    @functools.cached_property
    def standing(self) -> Array:
        """The standard score of each concept's rank in familiarity, or 0 where it has none.

        Ranks let ratings and word counts have the same effect.
        """
        scores = np.zeros(len(self.patterns))
        if self.familiarity is not None:
            rated = ~np.isnan(self.familiarity)
            ratings, ordered = self.familiarity[rated], np.sort(self.familiarity[rated])
            ranks = ordered.searchsorted(ratings, "left") + ordered.searchsorted(ratings, "right")
            scores[rated] = (ranks - ranks.mean()) / (ranks.std() or 1)
        return read_only(scores)

    def units_of(self, features: str) -> Array:
        """Which units stand for a type of feature. `visual` also finds `visual perceptual`."""
        if not self.types:
            raise InputError("To aim at features, give norms with a column 'feature type'.")
        wanted, known = _stems(features), sorted(set(self.types) - {""})
        found = [name for name in known if wanted and wanted <= _stems(name)]
        if not found:
            raise InputError(f"No feature is of type {features!r}. There are {listing(known, 12)}.")
        return np.isin(self.types, found)

    def verify(self) -> None:
        """Check loaded patterns."""
        size = len(self.hierarchy.nodes), len(self.attributes) or None
        expect(self.vectors, "The semantic patterns", np.int8, *size)
        signs(self.vectors, "The semantic patterns")
        if len(self.types) not in (0, len(self.attributes)):
            raise InputError("The types of features do not match the features.")
        if self.familiarity is not None:
            expect(np.nan_to_num(self.familiarity), "Familiarity", np.float64, len(self.patterns))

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


def _stems(name: str) -> set[str]:
    """A name's words, so that `function` and `Functional` are the same."""
    return {re.sub("(al|s)$", "", word) for word in re.findall(r"[^\W_]+", name.casefold())}


def _order(draws: Array) -> Array:
    """Each row's stable `argsort`. With its place in its low bits, a draw needs only a sort."""
    keys = draws.view(np.uint32).astype(np.uint64) << 16 | np.arange(
        draws.shape[1], dtype=np.uint64
    )
    keys.sort(axis=1)
    return keys.astype(np.uint16)
