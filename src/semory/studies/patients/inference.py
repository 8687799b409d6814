"""Estimates, regions and tests, with critical values from networks that were left out.

The likelihood is an approximation, so no figure rests on its being right. Each simulated patient
is fitted without its own network, and a real patient's statistics are ranked among theirs.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from semory.core.arrays import Array
from semory.core.threads import each, serial_products
from semory.studies.patients.likelihood import Grid, Likelihood
from semory.studies.patients.simulations import Simulations

LEVEL = 0.9

_FOLDS = 5
_NEIGHBOURS = 400
_VALUES_AT_ONCE = 200_000
_LENGTH_RATIO = 1.3


class Estimates(NamedTuple):
    """What is inferred of each patient."""

    curve: Array
    severity: Array
    low: Array
    """The region's bounds, as patients by curves. NaN where the region misses a curve."""
    high: Array
    probability: Array
    """Of each curve, if all were equally likely beforehand."""
    p: Array
    share: Array
    """Of each kind of response under the fitted lesion, as patients by kinds."""
    dispersion: Array


def estimate(simulations: Simulations, counts: Array, seed: int) -> Estimates:
    """Fit patients. A test longer than the model's own counts as one of the model's length."""
    grid, items = Grid.of(simulations), simulations.items
    counts = counts * np.minimum(1, items / counts.sum(axis=1, keepdims=True))
    # Critical values change slowly with a test's length, so near lengths share them.
    length_classes = np.rint(np.log(items / counts.sum(axis=1)) / np.log(_LENGTH_RATIO))
    parts: list[Estimates] = []
    with serial_products():
        for length_class in np.unique(length_classes):
            shorter = simulations.shortened(
                max(1, round(items / _LENGTH_RATIO**length_class)), seed
            )
            blocks = (counts[rows] for rows in _blocks(length_classes == length_class, grid))
            parts += each(Calibration.of(shorter, grid).fit, blocks)
    back = np.argsort(np.argsort(length_classes, kind="stable"))
    return Estimates(*(np.concatenate(column)[back] for column in zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Calibration:
    """The likelihood for a test of one length, and the statistics of simulated patients on it."""

    grid: Grid
    likelihood: Likelihood
    critical: Array
    """At each lesion, how far its log likelihood may fall short of the highest."""
    likeliest: Array
    deviance: Array
    _near: dict[int, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, simulations: Simulations, grid: Grid) -> "Calibration":
        """Fit every simulated patient, a fifth of the networks at a time."""
        truth, folds = grid.places(simulations), simulations.network % _FOLDS
        (log_ratio, deviance), likeliest = np.zeros((2, len(truth))), np.zeros_like(truth)

        def fit_fold(fold: int) -> None:
            likelihood = Likelihood.of(simulations.subset(folds != fold), grid)
            for rows in _blocks(folds == fold, grid):
                log = likelihood.log(simulations.counts[rows])
                likeliest[rows] = log.argmax(axis=1)
                log_ratio[rows] = log.max(axis=1) - log[np.arange(len(rows)), truth[rows]]
                deviance[rows] = likelihood.deviance(simulations.counts[rows], likeliest[rows])

        list(each(fit_fold, np.unique(folds).tolist()))
        critical = _critical(simulations, grid, log_ratio)
        return cls(grid, Likelihood.of(simulations, grid), critical, likeliest, deviance)

    def fit(self, counts: Array) -> Estimates:
        """Fit some patients."""
        severities = self.grid.severities
        log = np.where(self.critical.ravel() > 0, self.likelihood.log(counts), -1e9)
        likeliest = log.argmax(axis=1)
        log_ratio = (log.max(axis=1, keepdims=True) - log).reshape(-1, *self.grid.shape)
        margin = self.critical - log_ratio
        low, high = _crossing(margin, severities), _crossing(margin[..., ::-1], severities[::-1])
        posterior = np.exp(-log_ratio) * self.grid.prior
        posterior /= posterior.sum(axis=(1, 2), keepdims=True)
        probability = posterior.sum(axis=2)
        curve = np.where(np.isnan(low), -1, probability).argmax(axis=1)
        best = np.arange(len(counts)), curve
        # The median over all sites errs least, but it must be a likely severity at the best one.
        least, most = (_quantile(posterior[best], severities, level) for level in (0.25, 0.75))
        severity = _quantile(posterior.sum(axis=1), severities, 0.5).clip(least, most)
        # A region that only grazes the best site would look far more precise than it is.
        low[best], high[best] = np.minimum(low[best], least), np.maximum(high[best], most)
        place = curve * len(severities) + np.abs(severity[:, None] - severities).argmin(axis=1)
        p = self._p(self.likelihood.deviance(counts, likeliest), likeliest)
        return Estimates(curve, severity, low, high, probability, p, *self.likelihood.kinds(place))

    def _p(self, deviance: Array, likeliest: Array) -> Array:
        """The share of simulated patients with a like fit whose deviance is as large."""
        p = np.zeros(len(deviance))
        for place in np.unique(likeliest).tolist():
            near, own = self._deviances_near(place), likeliest == place
            p[own] = (len(near) - near.searchsorted(deviance[own] - 1e-9) + 1) / (len(near) + 1)
        return p

    def _deviances_near(self, place: int) -> Array:
        if place not in self._near:
            steps = self.grid.shape[1]
            curves, along = np.divmod(self.likeliest, steps)
            distance = np.abs(along - place % steps) + steps * (curves != place // steps)
            last = min(_NEIGHBOURS, len(distance)) - 1
            nearest = distance <= np.partition(distance, last)[last]
            self._near[place] = np.sort(self.deviance[nearest])
        return self._near[place]


def _blocks(chosen: Array, grid: Grid) -> Iterator[Array]:
    rows, size = np.flatnonzero(chosen), _VALUES_AT_ONCE // math.prod(grid.shape)
    return (rows[start : start + size] for start in range(0, len(rows), size))


def _critical(simulations: Simulations, grid: Grid, log_ratio: Array) -> Array:
    """The log likelihood ratio that 90% of the simulated patients near each lesion stay within.

    It is 0 beyond the severities at which a curve gave responses that the test would count.
    """
    critical, steps = np.zeros(grid.shape), grid.places(simulations) % grid.shape[1]
    for curve in np.unique(simulations.curve):
        rows = np.flatnonzero(simulations.curve == curve)
        rows = rows[np.argsort(log_ratio[rows], kind="stable")]
        own = slice(steps[rows].min(), steps[rows].max() + 1)
        below = grid.smoother[steps[rows], own].cumsum(axis=0)
        critical[curve, own] = log_ratio[rows][(below < LEVEL * below[-1]).sum(axis=0)] + 1e-4
    return critical


def _crossing(values: Array, severities: Array) -> Array:
    """The severity at which values first turn positive, between the grid's steps, or NaN."""
    inner = (values > 0).argmax(axis=-1, keepdims=True)
    outer = np.maximum(inner - 1, 0)
    inside, outside = (np.take_along_axis(values, step, -1) for step in (inner, outer))
    past = inside / np.maximum(inside - outside, 1e-12)
    between = severities[inner] + past * (severities[outer] - severities[inner])
    return np.where(inside > 0, between, np.nan)[..., 0]


def _quantile(mass: Array, severities: Array, level: float) -> Array:
    below = (mass.cumsum(axis=1) - mass / 2) / mass.sum(axis=1, keepdims=True)
    return np.asarray(np.nan_to_num(_crossing(below - level, severities), nan=severities[-1]))
