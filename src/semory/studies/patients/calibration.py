"""Critical values, from simulated patients who are each fitted without their own network.

The likelihood is an approximation, so neither the region nor the test rests on its being right.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from semory.core.arrays import Array
from semory.core.streams import stream
from semory.studies.patients.designs import Design
from semory.studies.patients.emulator import Emulator, normalised
from semory.studies.patients.grid import SMOOTHER, STEPS, Grid
from semory.studies.patients.likelihood import Likelihood
from semory.studies.patients.measures import Measure
from semory.studies.patients.simulations import Simulations

LEVEL = 0.9
TAIL = (1 - LEVEL) / 2
ALPHA = 0.05

_FOLDS = 4
_MOST_PATIENTS = 4_000
_TWO_SITES = 3.1  # Half the 90% point of chi-squared, for a site and two severities.


class Calibration(NamedTuple):
    """What simulated patients' statistics come to, under one design."""

    critical: Array
    """At each place, how far its log likelihood may fall short of the highest."""
    deviances: Array
    """In order, the least that each impaired patient has at any place."""

    def p(self, deviance: Array) -> Array:
        """The share of simulated patients who lie as far from their fit.

        With few measures nearly all lie at 0, so it is never less than for one normal residual.
        """
        further = len(self.deviances) - self.deviances.searchsorted(deviance - 1e-9)
        ranked = (further + 1) / (len(self.deviances) + 1)
        return np.asarray(np.maximum(ranked, 2 * ndtr(-np.sqrt(deviance))))


@dataclass(frozen=True, eq=False)
class Calibrator:
    """Simulated patients with one site, and emulators that have not seen their networks."""

    grid: Grid
    measures: list[Measure]
    items: int
    truth: Array
    shares: Array
    folds: list[tuple[Array, Emulator]]
    seed: int

    @classmethod
    def of(
        cls, simulated: Simulations, grid: Grid, measures: list[Measure], shares: Array, seed: int
    ) -> "Calibrator":
        """Leave out a quarter of the networks at a time."""
        places, fold = grid.places(simulated), simulated.network % _FOLDS
        singles = np.flatnonzero(simulated.single)
        tried = stream(seed, "calibration").permutation(singles)[:_MOST_PATIENTS]
        folds = []
        for left_out in np.unique(fold[tried]):
            rest = singles[fold[singles] != left_out]
            emulator = Emulator.of(grid, places[rest], shares[rest], simulated.items)
            folds.append((fold[tried] == left_out, emulator))
        return cls(grid, measures, simulated.items, places[tried, 0], shares[tried], folds, seed)

    def calibration(self, design: Design) -> Calibration:
        """Give the simulated patients a design's tests, and fit them."""
        shares = self._tested(design)
        scores = normalised(shares, design.items)
        # People differ by more than lesions do, and that should not count against a fit.
        draws = [
            stream(self.seed, "people", m.column).normal(size=len(scores)) for m in self.measures
        ]
        people = scores + np.sqrt(design.between) * np.transpose(draws)
        people = people.clip(*(normalised(np.array(end), design.items) for end in (0, 1)))
        shortfall, deviance = np.zeros((2, len(scores)))
        for own, emulator in self.folds:
            likelihood, rows = Likelihood.of(emulator, design), np.arange(own.sum())
            log = likelihood.log(likelihood.deviance(scores[own]))
            shortfall[own] = log.max(axis=1) - log[rows, self.truth[own]]
            deviance[own] = likelihood.deviance(people[own]).min(axis=1)
        impaired = (shares < design.impaired)[:, design.taken].any(axis=1)
        return Calibration(
            self._critical(shortfall), np.sort(deviance[impaired if impaired.sum() > 40 else ...])
        )

    def _tested(self, design: Design) -> Array:
        """The shares on a design's tests, whose items are drawn from the model's."""
        shares = design.levelled(self.shares)
        for place in np.flatnonzero(design.taken & (design.sampling > 0)):
            measure, items = self.measures[place], int(design.items[place])
            random = stream(self.seed, "shorter test", measure.column, items)
            if measure.name == "fluency":
                shares[:, place] = random.binomial(items, shares[:, place]) / items
            else:
                right = np.rint(shares[:, place] * self.items).astype(int)
                shares[:, place] = random.hypergeometric(right, self.items - right, items) / items
        return shares

    def _critical(self, shortfall: Array) -> Array:
        """The shortfall that 90% of the simulated patients near each lesion stay within."""
        grid = self.grid
        curves, steps = np.divmod(self.truth, STEPS)
        critical = np.full(len(grid.prior), _TWO_SITES)
        for curve in np.unique(curves):
            rows = np.flatnonzero(curves == curve)
            rows = rows[np.argsort(shortfall[rows], kind="stable")]
            below = SMOOTHER[steps[rows]].cumsum(axis=0)
            critical[grid.account == curve] = shortfall[rows][
                (below < LEVEL * below[-1]).sum(axis=0)
            ]
        return np.asarray(critical + 1e-4)
