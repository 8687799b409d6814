"""From the likelihood to each patient's lesion, region and test."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from semory.core.arrays import Array
from semory.core.threads import each, serial_products
from semory.studies.patients.calibration import ALPHA, TAIL, Calibration, Calibrator
from semory.studies.patients.designs import Design, designs
from semory.studies.patients.emulator import Emulator, normalised
from semory.studies.patients.grid import Grid
from semory.studies.patients.likelihood import Likelihood
from semory.studies.patients.observations import Observations
from semory.studies.patients.prediction import over_posterior, under_lesion
from semory.studies.patients.simulations import Simulations

_ROWS_AT_ONCE = 200
_FOR_TWO_SITES = 10
_QUANTILES = (0.5, TAIL, 1 - TAIL, 0.25, 0.75)


class Estimates(NamedTuple):
    """What is inferred of each row. Severities have a last axis for an account's two sites."""

    account: Array
    severity: Array
    p: Array
    """Rows by accounts: the test of each one's fit."""
    probability: Array
    """Rows by accounts, among those with as many sites as the best."""
    low: Array
    high: Array
    """The region's bounds, as rows by accounts by sites. NaN where it misses an account."""
    expected: Array
    """Rows by measures by the share that is predicted, and the ends of its 90% range."""
    residual: Array
    separation: Array
    """For a measure not taken, the share of its predicted variance that lies between accounts."""
    evidence: Array
    """Rows by curves: the log marginal likelihood."""
    along: Array
    """Rows by curves by the severity's median and 90% interval, if that curve is the true one."""


def estimate(
    simulated: Simulations, grid: Grid, observed: Observations, by_concept: Array, seed: int
) -> Estimates:
    """Fit every row. `by_concept` is what its concepts add to each curve's log likelihood."""
    alike = list(designs(observed, simulated.items))
    with serial_products():
        emulator = Emulator.of(grid, grid.places(simulated), observed.simulated, simulated.items)
        naming = [each.name == "naming" or not each.is_task for each in observed.measures]
        emulator = emulator.summing_to_one(np.array(naming), observed.simulated)
        calibrator = Calibrator.of(simulated, grid, observed.measures, observed.simulated, seed)

        def fit(job: tuple[Design, Array]) -> list[Estimates]:
            design, rows = job
            fitter = Fitter(grid, Likelihood.of(emulator, design), calibrator.calibration(design))
            blocks = np.array_split(rows, -(-len(rows) // _ROWS_AT_ONCE))
            return list(each(lambda at: fitter.fit(observed.shares[at], by_concept[at]), blocks))

        # The threads go to the designs, or with only one to its rows.
        found = each(fit, alike, 1 if len(alike) == 1 else None)
        parts = [part for blocks in found for part in blocks]
    back = np.argsort(np.concatenate([rows for _, rows in alike]))
    return Estimates(*(np.concatenate(column)[back] for column in zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Fitter:
    """Fits the patients of one design."""

    grid: Grid
    likelihood: Likelihood
    calibration: Calibration

    def fit(self, shares: Array, by_concept: Array) -> Estimates:
        """Fit some patients."""
        grid, likelihood, taken = self.grid, self.likelihood, self.likelihood.design.taken
        scores = normalised(shares, likelihood.design.items)
        deviance = likelihood.deviance(scores)
        log = likelihood.log(deviance)
        if by_concept.any():
            log += by_concept[:, grid.accounts].mean(axis=2)[:, grid.account]
        top = log.max(axis=1, keepdims=True)
        posterior = np.exp(log - top) * grid.prior.astype(np.float32)
        mass = grid.by_account(np.add, posterior).astype(float) + 1e-300
        evidence = mass / grid.by_account(np.add, grid.prior)
        p = self.calibration.p(grid.by_account(np.minimum, deviance))
        two = self._needs_two(evidence, p)
        low, high = self._region(log, two)
        probability = mass * (grid.pairs == two[:, None])
        probability /= probability.sum(axis=1, keepdims=True)
        # The prior must not favour an account that fails, or lies outside the region.
        ranks = 4 * (grid.pairs == two[:, None]) + 2 * (p >= ALPHA) + np.isfinite(low[..., 0])
        account = (ranks + probability / 2).argmax(axis=1)
        quantiles = self._quantiles(posterior)
        place = self._place(account, log, quantiles, low, high)
        expected, residual = under_lesion(likelihood, scores, place)
        separation = np.full(shares.shape, np.nan)
        if not taken.all():
            predicted = over_posterior(likelihood, scores, posterior, deviance, grid.account)
            expected[:, ~taken], separation[:, ~taken] = predicted
        return Estimates(
            *(account, grid.severity[place], p, probability, low, high),
            *(expected, residual, separation),
            evidence=np.log(evidence[:, : grid.curves]) + top,
            along=grid.severity[quantiles[..., :3], 0],
        )

    def _needs_two(self, evidence: Array, p: Array) -> Array:
        """Whether only a pair fits, or a pair has ten times the evidence or p of any one site."""

        def best(values: Array) -> tuple[Array, Array]:
            one, two = (values.max(axis=1, where=own, initial=0) for own in (~pairs, pairs))
            return one, two

        pairs = self.grid.pairs
        (one, two), (one_p, two_p) = best(evidence), best(p)
        better = (two > _FOR_TWO_SITES * one) | (one_p < ALPHA) & (two_p > _FOR_TWO_SITES * one_p)
        return np.where((one_p >= ALPHA) == (two_p >= ALPHA), better, two_p >= ALPHA)

    def _region(self, log: Array, two: Array) -> tuple[Array, Array]:
        """The bounds of the lesions that cannot be ruled out. Pairs count only where needed."""
        grid = self.grid
        low, high = np.full((2, len(log), len(grid.accounts), 2), np.nan)
        # At one site the two severities are the same, so one column serves for both.
        for rows, places, sites in ((~two, grid.singles, 1), (two, len(grid.prior), 2)):
            own, starts = log[rows, :places], grid.starts[grid.starts < places]
            inside = own.max(axis=1, keepdims=True) - own <= self.calibration.critical[:places]
            for bound, end, outermost in ((low, 0, np.fmin), (high, 1, np.fmax)):
                edges = np.where(inside[:, None], grid.edges[:places, :sites, end].T, np.nan)
                bound[rows, : len(starts)] = outermost.reduceat(edges, starts, axis=2).mT
        return low, high

    def _quantiles(self, posterior: Array) -> Array:
        """Rows by curves: the places of the `_QUANTILES` of the severity."""
        grid = self.grid
        below = posterior[:, : grid.singles].reshape(len(posterior), grid.curves, -1).cumsum(axis=2)
        steps = [(below >= level * below[..., -1:]).argmax(axis=2) for level in _QUANTILES]
        return np.asarray(np.stack(steps, -1) + grid.starts[: grid.curves, None])

    def _place(
        self, account: Array, log: Array, quantiles: Array, low: Array, high: Array
    ) -> Array:
        """The median at one site, or a pair's likeliest place. `low` and `high` grow to hold it.

        They also take in one site's quartiles, since a region that only grazes the best site would
        look far more precise than it is.
        """
        grid, rows, two = self.grid, np.arange(len(account)), self.grid.pairs[account]
        places = quantiles[rows, account.clip(max=grid.curves - 1)][:, [0, 3, 4]]
        own = np.where(grid.account == account[two, None], log[two], -np.inf)
        places[two] = own.argmax(axis=1, keepdims=True)
        low[rows, account] = np.fmin(low[rows, account], grid.edges[places[:, 1], :, 0])
        high[rows, account] = np.fmax(high[rows, account], grid.edges[places[:, 2], :, 1])
        return np.asarray(places[:, 0])
