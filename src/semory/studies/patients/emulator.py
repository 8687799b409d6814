"""The mean scores under every lesion, and how they vary together, smoothed from simulations."""

import functools
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from semory.core.arrays import Array
from semory.studies.patients.grid import AXIS, SMOOTHER, STEPS, Grid

_KNOTS = 20
_ITERATIONS = 5
_STIFFNESS = 1.0
_WORTH = 20  # A simulated patient's score is about as precise as so many independent items.
_POOLED = 0.15
_RIDGES = np.array([0.02, 0.3, 5, 100])


@dataclass(frozen=True, eq=False)
class Emulator:
    """What the simulations would give at each of a grid's places."""

    mean: Array
    """Places by measures, as shares."""
    covariance: Array
    """Of `normalised` scores between simulated patients: networks, lesions and trials."""

    @classmethod
    def of(cls, grid: Grid, places: Array, shares: Array, items: int) -> "Emulator":
        """From simulated patients' `Grid.places` and shares. It has pairs only if they do."""
        single = places[:, 1] < 0
        singles = cls._singles(grid, places[single, 0], shares[single], items)
        if single.all():
            return singles
        parts, curves = [singles], places // STEPS
        for account in range(grid.curves, len(grid.accounts)):
            own = (curves == grid.accounts[account]).all(axis=1)
            wanted = grid.parts[grid.account == account]
            parts.append(singles._pair(grid, places[own], shares[own], wanted, items))
        return cls(
            *(np.concatenate([getattr(p, n) for p in parts]) for n in ("mean", "covariance"))
        )

    def summing_to_one(self, parts: Array, shares: Array) -> "Emulator":
        """If some measures make up the whole of each patient's `shares`, so do their means."""
        if not np.allclose(shares[:, parts].sum(axis=1), 1):
            return self
        totals = np.where(parts, self.mean[:, parts].sum(axis=1, keepdims=True), 1)
        return Emulator(self.mean / totals.clip(1e-9), self.covariance)

    @classmethod
    def _singles(cls, grid: Grid, places: Array, shares: Array, items: int) -> "Emulator":
        counts = grid.sums(places, np.ones(len(places)))
        sums = np.array([grid.sums(places, each) for each in shares.T])
        mean = _smooth(_WORTH * sums, _WORTH * counts).reshape(len(sums), -1).T
        away = (normalised(shares, items) - normalised(mean[places], items)).T
        products = np.array([[grid.sums(places, one * other) for one in away] for other in away])
        near = products @ SMOOTHER / (counts @ SMOOTHER + 1e-9)
        return cls(mean, _steadied(near.reshape(len(away), len(away), -1).T))

    def _pair(
        self, grid: Grid, places: Array, shares: Array, wanted: Array, items: int
    ) -> "Emulator":
        """`m(a, b) = m(a) + m(b) - m(0) + interaction`, which is 0 if either lesion does nothing.

        The interaction is a regression on the products of what the two lesions cost.
        """

        def terms(at: Array) -> tuple[Array, Array]:
            intact = self.mean[at // STEPS * STEPS]
            one, other = (self.mean[at] - intact).swapaxes(0, 1)
            u, v = (np.abs(each).max(axis=1, keepdims=True) + 0 * each for each in (one, other))
            products = [one * other, one * v, other * u, u * v, u * u * v, u * v * v, (u * v) ** 2]
            return intact[:, 0] + one + other, np.stack(products, axis=-1).swapaxes(0, 1)

        added, products = terms(places)
        weights, errors = _ridge(products, (shares - added).T)
        added, products = terms(wanted)
        mean = (added + (products @ weights)[..., 0].T).clip(0, 1)
        away = normalised(shares, items) - normalised((shares - errors.T).clip(0, 1), items)
        own = _steadied(away.T @ away / len(away))
        return Emulator(mean, (self.covariance[wanted].mean(axis=1) + own) / 2)


def _ridge(inputs: Array, targets: Array) -> tuple[Array, Array]:
    """For each of a stack of regressions, the weights and the leave-one-out errors.

    Each takes the penalty under which those errors are least. The first input's stays small.
    """
    penalties = _RIDGES[:, None].repeat(inputs.shape[2], axis=1)
    penalties[:, 0] = _RIDGES[0]
    grams = inputs.mT @ inputs + (penalties[..., None] * np.eye(inputs.shape[2]))[:, None]
    solvers = np.linalg.solve(grams, inputs.mT)
    weights, leverage = solvers @ targets[..., None], (inputs * solvers.mT).sum(axis=-1)
    errors = (targets - (inputs @ weights)[..., 0]) / (1 - leverage)
    best = (errors**2).sum(axis=-1).argmin(axis=0), np.arange(len(inputs))
    return weights[best], errors[best]


def normalised(shares: Array, items: Array | int) -> Array:
    """Anscombe's arcsine, whose variance over so many independent items is `1 / (4 items + 2)`."""
    return np.asarray(np.arcsin(np.sqrt((shares * items + 3 / 8) / (items + 3 / 4))))


def as_shares(scores: Array, items: Array | int) -> Array:
    """The inverse of `normalised`."""
    grown = np.sin(scores.clip(0, np.pi / 2)) ** 2 * (items + 3 / 4) - 3 / 8
    return np.asarray((grown / items).clip(0, 1))


def _steadied(covariance: Array) -> Array:
    """Correlations from few patients are too strong, so they are drawn towards none."""
    return np.asarray(covariance * (1 - _POOLED + _POOLED * np.eye(covariance.shape[-1])))


def _smooth(hits: Array, trials: Array) -> Array:
    """Shares along a last axis of steps: a penalised logistic spline, by Newton's method."""
    basis, penalty = _spline()
    # A little of each outcome keeps the log odds finite.
    hits, trials = hits + 0.1 * (trials > 0), trials + 0.2 * (trials > 0)
    outer = (basis[:, :, None] * basis[:, None]).reshape(STEPS, -1)
    share = np.where(trials > 0, hits / trials.clip(1e-9), 0.5)
    odds = logit(share)
    for _ in range(_ITERATIONS):
        weights = trials * share * (1 - share)
        hessian = (weights @ outer).reshape(*hits.shape[:-1], *penalty.shape) + penalty
        wanted = (weights * odds + hits - trials * share) @ basis
        odds = (np.linalg.solve(hessian, wanted[..., None])[..., 0] @ basis.T).clip(-10, 10)
        share = expit(odds)
    return np.asarray(share)


@functools.cache
def _spline() -> tuple[Array, Array]:
    """Each knot's weight at each step, and the penalty on bends between knots."""
    knots = np.linspace(0, AXIS[-1], _KNOTS)
    basis = np.array([np.interp(AXIS, knots, unit) for unit in np.eye(_KNOTS)]).T
    bends = np.diff(np.eye(_KNOTS), 2, axis=0)
    return basis, _STIFFNESS * bends.T @ bends / knots[1] ** 3 + 1e-6 * np.eye(_KNOTS)
