"""The response criteria: what a settled state is taken to say (section 4.1.1)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from semory.attractor.hierarchy import Hierarchy
from semory.attractor.patterns import Semantics
from semory.core.arrays import Array

KINDS = ("correct", "semantic", "superordinate", "unrelated", "none", "same-domain", "unclassified")
"""`same-domain` is from another category of the target's domain. `unclassified` is any wrong name
where there are no categories."""

_GAP = 0.05
_CUT_OFF = 0.7
_BOUND = 0.8  # An exemplar's overlap with its class vector at the paper's m.


class Responses(NamedTuple):
    """Places in the hierarchy's `nodes`, for each state. -1 stands for no response."""

    named: Array
    """The exemplar that meets its criterion, or else the lowest group that does."""
    category: Array
    """The category that meets its criterion, whatever was named."""


@dataclass(frozen=True, eq=False)
class Criteria:
    """The paper's criteria, or the same scaled to a set of patterns that they do not suit.

    Closeness is counted in units, so that the paper's overlaps compare as whole numbers.
    """

    semantics: Semantics
    scaled: bool
    gap: Array
    """By how much each exemplar must lead the next."""
    bound: Array
    """The closeness that each exemplar must pass."""
    cut_off: float
    """The closeness that a class vector must reach."""

    @classmethod
    def of(cls, semantics: Semantics) -> "Criteria":
        """The paper's criteria where they score every generated pattern as right, or else scaled.

        Scaled criteria use correlation, which a blank state has with nothing. The exemplar bound
        is the mean correlation of exemplars with their class vectors, kept within 0.5 to 0.8, and
        the cut-off is 7/8 of it, as in the paper. The gap is at most a third of the intact one.
        """
        count, units = semantics.patterns.shape
        own, category = semantics.hierarchy.lineage[:2]
        gap = np.full(count, round(_GAP * units, 6))
        overlaps = units - 2.0 * semantics.exemplar_bits.sum(axis=1)
        paper = cls(semantics, False, gap, overlaps, round(_CUT_OFF * units, 6))
        if not semantics.attributes and paper._suits():
            return paper
        closeness = cls(semantics, True, gap, overlaps, 0).closeness(semantics.patterns)
        bound = float(np.clip(closeness[own, category].mean(), 0.5 * units, _BOUND * units))
        gap = np.minimum(gap, _lead(closeness[:, :count])[2] / 3)
        return cls(semantics, True, gap, np.full(count, bound), bound * _CUT_OFF / _BOUND)

    def closeness(self, states: Array) -> Array:
        """Each state's overlap, or scaled correlation, with each node, times the units.

        Both are taken over the living units alone. A dead unit's state is 0.
        """
        vectors = self.semantics.vectors.astype(np.float32)
        units = vectors.shape[1]
        rows = states.reshape(-1, units).astype(np.float32, copy=False)
        dots: Array = rows @ vectors.T
        whole = bool(rows.all())
        if whole and not self.scaled:
            return dots
        alive = np.ones((1, units), np.float32) if whole else (rows != 0).astype(np.float32)
        count = alive.sum(axis=1, dtype=float)[:, None]
        if not self.scaled:
            return np.asarray(dots * np.float32(units) / np.maximum(count, 1), np.float32)
        one, other = rows.sum(axis=1, dtype=float)[:, None], (alive @ vectors.T).astype(float)
        spread = np.sqrt((count**2 - one**2) * (count**2 - other**2))
        joint = count * dots.astype(float) - one * other
        # A pattern with every attribute has no spread, yet it matches itself.
        same = (dots == count) & (one > -count)
        return np.asarray(np.where(same, units, units * joint / np.maximum(spread, 1)))

    def respond(self, closeness: Array) -> Responses:
        """What states of this closeness say."""
        hierarchy = self.semantics.hierarchy
        nearest, best, lead = _lead(closeness[:, hierarchy.tier(0)])
        its_category = hierarchy.lineage[1, nearest]
        prototype = closeness[np.arange(len(closeness)), its_category]
        # An exemplar of norms can be its own category's class vector.
        beyond = (best > prototype) | (self.semantics.exemplar_bits.sum(axis=1) == 0)[nearest]
        exemplar = (lead > self.gap[nearest]) & (best > self.bound[nearest]) & beyond
        named = np.where(exemplar, nearest, -1)
        if not hierarchy.categorised:
            return Responses(named, np.full_like(named, -1))
        groups = [self._group(closeness, level) for level in range(1, len(hierarchy.lineage))]
        for group in groups:
            named = np.where(named < 0, group, named)
        # A whale may lie nearest the fish's class vector, but who names it knows its category.
        return Responses(named, np.where(exemplar & self.scaled, its_category, groups[0]))

    @property
    def possible_kinds(self) -> tuple[str, ...]:
        """Those of `KINDS` that the material's groups can tell apart."""
        hierarchy = self.semantics.hierarchy
        if not hierarchy.categorised:
            return "correct", "unclassified", "none"
        within = ("same-domain",) if len(hierarchy.levels) > 1 else ()
        return "correct", "semantic", "superordinate", *within, "unrelated", "none"

    def kinds(self, named: Array, targets: Array) -> Array:
        """Each response's place in `KINDS`."""
        return kinds_of(self.semantics.hierarchy, named, targets)

    def _group(self, closeness: Array, level: int) -> Array:
        tier = self.semantics.hierarchy.tier(level)
        nearest, best, lead = _lead(closeness[:, tier])
        return np.where((best >= self.cut_off) & (lead > 0), nearest + tier.start, -1)

    def _suits(self) -> bool:
        responses = self.respond(self.closeness(self.semantics.patterns))
        return np.array_equal(responses, self.semantics.hierarchy.lineage[:2])


def kinds_of(hierarchy: Hierarchy, named: Array, targets: Array) -> Array:
    """The place in `KINDS` of each node that was named for a target. -1 is no response."""
    lineage = hierarchy.lineage

    def within(level: int) -> Array:
        """Whether the response lies below the target's group of this level."""
        groups = np.full(lineage.max() + 1, -1)
        groups[lineage[:level]] = lineage[level]
        return np.asarray(groups[named] == lineage[level, targets])

    tests = {"none": named < 0, "correct": named == targets}
    if not hierarchy.categorised:
        tests["unclassified"] = named >= 0
    tests |= {"semantic": within(1), "superordinate": (lineage[1:, targets] == named).any(0)}
    if len(lineage) > 2:
        tests["same-domain"] = within(2)
    places = [KINDS.index(kind) for kind in tests]
    return np.select(list(tests.values()), places, KINDS.index("unrelated")).astype(np.int8)


def _lead(closeness: Array) -> tuple[Array, Array, Array]:
    """Each row's highest column, its value, and its lead over the next."""
    rows, rest = np.arange(len(closeness)), closeness.copy()
    nearest = rest.argmax(axis=1)
    best = rest[rows, nearest]
    rest[rows, nearest] = -np.inf
    return nearest, best, best - rest[rows, rest.argmax(axis=1)]
