"""From the likelihood to each patient's lesion, region, test and predictions."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from semory.core.arrays import Array
from semory.core.threads import each, serial_products
from semory.studies.patients.calibration import LEVEL, Calibration, Calibrator
from semory.studies.patients.emulator import Emulator, as_shares, normalised
from semory.studies.patients.grid import Grid
from semory.studies.patients.likelihood import FREEDOM, Design, Likelihood, between_people
from semory.studies.patients.observations import Observations
from semory.studies.patients.simulations import Simulations

_ROWS_AT_ONCE = 250
_LENGTH_RATIO = 1.3
_IMPAIRED = 0.9
_DRAWS = 89
_TAIL = (1 - LEVEL) / 2
# Normal quantiles in the order of a Fibonacci lattice, which spreads them evenly over the draws.
_DEVIATES = ndtri((np.arange(_DRAWS) * 55 % _DRAWS + 0.5) / _DRAWS)[:, None]


class Estimates(NamedTuple):
    """What is inferred of each row. Severities have a last axis for an account's two sites."""

    account: Array
    severity: Array
    p: Array
    probability: Array
    """Rows by accounts."""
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
    """Rows by curves by the severity's median and 90% interval at that curve, and the test's p."""


def estimate(
    simulated: Simulations,
    grid: Grid,
    observed: Observations,
    kinds: Collection[str],
    by_concept: Array,
    seed: int,
) -> Estimates:
    """Fit every row. `by_concept` is what its concepts add to each curve's log likelihood."""
    shares = simulated.shares(observed.measures, kinds)
    intact = simulated.intact(observed.measures, kinds)
    is_task = np.array([measure.is_task for measure in observed.measures])
    with serial_products():
        emulator = Emulator.of(grid, grid.places(simulated), shares, simulated.items)
        emulator = emulator.summing_to_one(~is_task | (np.arange(len(is_task)) == 0), shares)
        calibrator = Calibrator.of(simulated, grid, observed.measures, shares, seed)

        def fit_alike(job: tuple[Design, Array]) -> list[Estimates]:
            design, rows = job
            least = _IMPAIRED * design.levelled(intact) * is_task
            fitter = Fitter(
                grid, Likelihood.of(emulator, design), calibrator.calibration(design, least)
            )
            blocks = np.array_split(rows, -(-len(rows) // _ROWS_AT_ONCE))
            return list(each(lambda at: fitter.fit(observed.shares[at], by_concept[at]), blocks))

        designs = list(_designs(observed, simulated, intact, shares))
        parts = [
            part
            for found in each(fit_alike, designs, 1 if len(designs) == 1 else None)
            for part in found
        ]
    back = np.argsort(np.concatenate([rows for _, rows in designs]))
    return Estimates(*(np.concatenate(column)[back] for column in zip(*parts, strict=True)))


def error_mix(observed: Observations, shares: Array) -> Array:
    """By measures: what share of the naming errors of mild lesions is of each kind."""
    mild = shares[shares[:, 0] >= np.quantile(shares[shares[:, 0] < 1, 0], 0.7)].mean(axis=0)
    is_error = np.array([not measure.is_task for measure in observed.measures])
    return np.asarray(is_error * mild / (1 - mild[0]))


def _designs(
    observed: Observations, simulated: Simulations, intact: Array, shares: Array
) -> Iterator[tuple[Design, Array]]:
    """Each design with its rows. Likelihoods change slowly with length, so near lengths are one."""
    measures, most = observed.measures, simulated.items
    is_task, chance = np.array([(m.is_task, m.chance) for m in measures]).T
    fluency = np.array([measure.name == "fluency" for measure in measures])
    classes = np.rint(np.log(most / observed.items.clip(max=most)) / np.log(_LENGTH_RATIO))
    lengths = np.where(fluency, observed.items, np.rint(most / _LENGTH_RATIO**classes).clip(1))
    levels = np.where(observed.healthy.controlled, observed.healthy.level, intact)
    keys = np.stack([np.isfinite(observed.shares), lengths, levels], axis=1)
    distinct, which = np.unique(keys, axis=0, return_inverse=True)
    mix = error_mix(observed, shares)
    for place, (taken, items, level) in enumerate(distinct):
        scale = (level - chance).clip(1e-3) / (intact - chance).clip(1e-3)
        # Naming comes first. What controls lose there goes to the kinds of error.
        scale = np.where(is_task, scale, scale[0])
        shift = (1 - scale) * np.where(is_task, chance, mix)
        sampling = 1 / (4 * items + 2) - ~fluency / (4 * most + 2)
        design = Design(taken > 0, items, sampling, between_people(is_task), scale, shift)
        yield design, np.flatnonzero(which == place)


@dataclass(frozen=True, eq=False)
class Fitter:
    """Fits the patients of one design."""

    grid: Grid
    likelihood: Likelihood
    calibration: Calibration

    def fit(self, shares: Array, by_concept: Array) -> Estimates:
        """Fit some patients. The prior makes a pair of sites need ten times the evidence of one."""
        grid, rows = self.grid, np.arange(len(shares))
        scores = normalised(shares, self.likelihood.design.items)
        deviance = self.likelihood.deviance(scores)
        log = self.likelihood.log(deviance)
        if by_concept.any():
            log += by_concept[:, grid.accounts].mean(axis=2)[:, grid.account]
        top = log.max(axis=1, keepdims=True)
        relative = np.exp(log - top)
        mass = relative * grid.prior
        evidence = np.add.reduceat(mass, grid.starts[:-1], axis=1)
        probability = evidence / evidence.sum(axis=1, keepdims=True)
        account = probability.argmax(axis=1)
        two = account >= grid.curves
        quantiles = self._quantiles(mass)
        likeliest = np.where(grid.account == account[:, None], log, -np.inf).argmax(axis=1)
        curve = account.clip(max=grid.curves - 1)
        median = quantiles[rows, curve, 2]
        place = np.where(two, likeliest, median)
        low, high = self._region(log, two)
        # A region that only grazes the best site would look far more precise than it is.
        middle = grid.severities.ravel()[quantiles[rows, curve]]
        for bound, take, quartile in ((low, np.fmin, 1), (high, np.fmax, 3)):
            inner = np.where(two[:, None], grid.severity[place], middle[:, quartile, None])
            bound[rows, account] = take(bound[rows, account], inner)
        expected, residual, separation = self._expected(
            scores, place, relative * grid.prevalence, deviance
        )
        by_curve = deviance[:, : grid.singles].reshape(len(rows), grid.curves, -1)
        peaks = log[:, : grid.singles].reshape(by_curve.shape).argmax(axis=2, keepdims=True)
        tests = self.calibration.p(np.take_along_axis(by_curve, peaks, 2))
        return Estimates(
            account,
            grid.severity[place],
            self.calibration.p(deviance[rows, likeliest]),
            probability,
            low,
            high,
            expected,
            residual,
            separation,
            np.log(evidence[:, : grid.curves] + 1e-300) + top,
            np.concatenate([grid.severities.ravel()[quantiles[..., [2, 0, 4]]], tests], axis=2),
        )

    def _quantiles(self, mass: Array) -> Array:
        """Rows by curves: the places below which lie 5%, 25%, 50%, 75% and 95% of the posterior."""
        below = mass[:, : self.grid.singles].reshape(len(mass), self.grid.curves, -1).cumsum(axis=2)
        levels = (_TAIL, 0.25, 0.5, 0.75, 1 - _TAIL)
        steps = [(below >= level * below[..., -1:]).argmax(axis=2) for level in levels]
        return np.asarray(np.stack(steps, -1) + self.grid.starts[: self.grid.curves, None])

    def _region(self, log: Array, two: Array) -> tuple[Array, Array]:
        """The bounds of the lesions that cannot be ruled out, among those with as many sites."""
        grid = self.grid
        log = np.where((np.arange(len(grid.prior)) < grid.singles) | two[:, None], log, -np.inf)
        inside = log.max(axis=1, keepdims=True) - log <= self.calibration.critical
        low, high = np.full((2, len(log), len(grid.accounts), 2), np.nan)
        for account in range(len(grid.accounts) if two.any() else grid.curves):
            run = slice(*grid.starts[account : account + 2])
            (rows,) = inside[:, run].any(axis=1).nonzero()
            for site in range(2):
                low[rows, account, site] = np.where(
                    inside[rows, run], grid.edges[run, site, 0], 1
                ).min(axis=1)
                high[rows, account, site] = np.where(
                    inside[rows, run], grid.edges[run, site, 1], 0
                ).max(axis=1)
        return low, high

    def _expected(
        self, scores: Array, place: Array, mass: Array, deviance: Array
    ) -> tuple[Array, Array, Array]:
        """Measures that were taken, under the fitted lesion, and the rest over the posterior."""
        likelihood, (taken, items, *_) = self.likelihood, self.likelihood.design
        mean, spread = (
            likelihood.mean[place],
            np.sqrt(np.einsum("pii->pi", likelihood.covariance[place])),
        )
        ends = (as_shares(mean + ndtri(level) * spread, items) for level in (_TAIL, 1 - _TAIL))
        expected = np.stack([likelihood.shares[place], *ends], axis=2)
        separation = np.full(mean.shape, np.nan)
        if not taken.all():
            drawn = _drawn(mass)
            means, spreads = likelihood.conditional(scores, drawn)
            # Student's t: the worse a lesion fits, the less it says of other tasks.
            misfit = (FREEDOM + np.take_along_axis(deviance, drawn, 1)) / (
                FREEDOM + taken.sum() - 2
            )
            spreads = spreads * np.sqrt(misfit)[..., None]
            outcomes = np.quantile(means + spreads * _DEVIATES, [0.5, _TAIL, 1 - _TAIL], axis=1)
            expected[:, ~taken] = np.moveaxis(as_shares(outcomes, items[~taken]), 0, 2)
            separation[:, ~taken] = _between(self.grid.account[drawn], means, spreads)
        return expected, (scores - mean) / spread, separation


def _drawn(mass: Array) -> Array:
    """For each row, places at even steps through its posterior."""
    below = mass.cumsum(axis=1)
    offsets = np.arange(len(mass))[:, None]
    wanted = offsets + (np.arange(_DRAWS) + 0.5) / _DRAWS
    return np.asarray(
        (below / below[:, -1:] + offsets).ravel().searchsorted(wanted) % mass.shape[1]
    )


def _between(accounts: Array, means: Array, spreads: Array) -> Array:
    """The variance between the accounts' predictions, over the whole variance."""
    member = accounts[:, None] == np.arange(accounts.max() + 1)[:, None]
    away = means - means.mean(axis=1, keepdims=True)
    between = ((member @ away) ** 2 / member.sum(axis=2, keepdims=True).clip(1)).sum(axis=1)
    return np.asarray(between / (away**2 + spreads**2).sum(axis=1))
