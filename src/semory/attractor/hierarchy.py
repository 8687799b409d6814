"""Concepts, in categories and any higher groups."""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semory.attractor.validation import read_only
from semory.core.arrays import Array
from semory.core.checks import whole
from semory.core.errors import InputError, suggestion

MOST_CONCEPTS = 8_000
MOST_LEVELS = 8


def level_names(levels: int) -> tuple[str, ...]:
    """What the exemplars' level is called, and so many levels above it."""
    higher = (f"level-{number}" for number in range(4, levels + 2))
    return ("exemplar", "category", "domain", *higher)[: levels + 1]


@dataclass(frozen=True)
class Hierarchy:
    """Concepts, and the groups that they belong to."""

    concepts: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    """Each concept's category, then its group at each higher level."""

    def __post_init__(self) -> None:
        whole(len(self.concepts), "The number of concepts", 2, MOST_CONCEPTS)
        whole(len(self.levels), "The number of levels above the concepts", 1, MOST_LEVELS)
        if {len(set(self.concepts)), *map(len, self.levels)} != {len(self.concepts)}:
            raise InputError("Each concept needs a name of its own, and one group at each level.")

    @classmethod
    def regular(cls, shape: Sequence[int]) -> "Hierarchy":
        """A tree with `shape` branches at each level from the top: (4, 7) is the paper's."""
        sizes = [whole(size, "Each number of branches") for size in shape]
        if len(sizes) < 2:
            raise InputError(f"Give the categories and the concepts in each, as 4,7, not {sizes}.")
        whole(math.prod(sizes), "The number of concepts", 2, MOST_CONCEPTS)
        paths = list(itertools.product(*(range(1, size + 1) for size in sizes)))
        concepts, *levels = (
            tuple("c" + ".".join(map(str, path[:depth])) for path in paths)
            for depth in range(len(sizes), 0, -1)
        )
        return cls(concepts, tuple(levels))

    @property
    def level_names(self) -> tuple[str, ...]:
        """What each level is called, from the exemplars up."""
        return level_names(len(self.levels))

    @functools.cached_property
    def categorised(self) -> bool:
        """Whether the material came with categories. Without them every concept is in `all`."""
        return set(self.levels[0]) != {"all"}

    @functools.cached_property
    def nodes(self) -> list[tuple[int, str]]:
        """The level and name of every concept, then of every category, and so on upwards."""
        tiers = (self.concepts, *(sorted(set(level)) for level in self.levels))
        return [(level, name) for level, tier in enumerate(tiers) for name in tier]

    @functools.cached_property
    def lineage(self) -> Array:
        """Levels by concepts: each concept's place in `nodes`, then its category's, and so on."""
        places = {node: place for place, node in enumerate(self.nodes)}
        tiers = enumerate((self.concepts, *self.levels))
        return read_only(np.array([[places[level, n] for n in tier] for level, tier in tiers]))

    def tier(self, level: int) -> slice:
        """The places in `nodes` of one level."""
        return slice(int(self.lineage[level].min()), int(self.lineage[level].max()) + 1)

    def find(self, concept: str) -> int:
        """A concept's place. Its letter case matters only where two names differ in no more."""
        if concept in self._places:
            return self._places[concept]
        folded = [name for name in self.concepts if name.casefold() == concept.strip().casefold()]
        if len(folded) != 1:
            hint = suggestion(concept, self.concepts)
            raise InputError(f"There is no concept {concept!r}.{hint}")
        return self._places[folded[0]]

    @functools.cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.concepts)}
