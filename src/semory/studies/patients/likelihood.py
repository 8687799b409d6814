"""How probable some counts are under each lesion: a Dirichlet-tree multinomial.

A response passes through up to four splits. At each, the number that go the first way is
beta-binomial. Its share and its dispersion are smooth in severity, and are estimated from simulated
patients, so the dispersion holds the variation between networks and between lesions. A Gaussian
copula joins the splits, since a network that is unlucky at one tends to be unlucky at the next.
"""

import functools
import itertools
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, expit, gammaln, xlogy

from semory.core.arrays import Array
from semory.studies.patients.simulations import Simulations

# Correct or not; then no response or some; then unrelated or not; then semantic or superordinate.
_FIRST = np.array([[1, 0, 0, 0, 0], [0, 0, 0, 0, 1], [0, 0, 0, 1, 0], [0, 1, 0, 0, 0]])
_SECOND = np.array([[0, 1, 1, 1, 1], [0, 1, 1, 1, 0], [0, 1, 1, 0, 0], [0, 0, 1, 0, 0]])

_STEPS = 100
_STIFFNESS = 1.0
_BANDWIDTH = 0.6
_TAIL = 2.5
_RIDGE = 0.1
_LEAST_SHARE = 1e-4
_DISPERSIONS = (0.002, 0.9)


@dataclass(frozen=True, eq=False)
class Grid:
    """The lesions that a fit chooses among: fine steps of severity along each curve."""

    curves: int
    severities: Array

    @classmethod
    def of(cls, simulations: Simulations) -> "Grid":
        """The simulated severities, with even steps between them."""
        known = np.unique(simulations.severity)
        gaps = len(known) - 1
        places = np.linspace(0, gaps, gaps * -(-_STEPS // gaps) + 1)
        return cls(len(simulations.curves), np.interp(places, np.arange(gaps + 1), known).round(9))

    @property
    def shape(self) -> tuple[int, int]:
        return self.curves, len(self.severities)

    @property
    def axis(self) -> Array:
        """Severity as log odds, on which a share's log odds are nearly straight."""
        return np.asarray(np.log((self.severities + 0.001) / (1.05 - self.severities)))

    @property
    def prior(self) -> Array:
        """Each step's weight is its width. Where simulations are sparse it is the usual width."""
        widths = np.gradient(self.severities)
        return np.asarray(np.minimum(widths, np.median(widths)))

    def places(self, simulations: Simulations) -> Array:
        """Each simulated lesion's place among all the grid's, curve after curve."""
        step = np.searchsorted(self.severities, simulations.severity - 1e-8)
        return np.asarray(simulations.curve * len(self.severities) + step)

    def sums(self, simulations: Simulations, values: Array) -> Array:
        """The sum of the simulations' values at each curve and severity."""
        size = self.curves * len(self.severities)
        return np.bincount(self.places(simulations), values, size).reshape(self.shape)

    @functools.cached_property
    def smoother(self) -> Array:
        """How much each severity counts towards each other. The long tails reach across a gap."""
        distance = (self.axis[:, None] - self.axis) / _BANDWIDTH
        return np.asarray((1 + distance**2) ** -3)

    def nearby(self, simulations: Simulations, values: Array) -> Array:
        """As `sums`, with the neighbouring severities taken in."""
        return np.asarray(self.sums(simulations, values) @ self.smoother)


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Each split's parameters, as splits by the grid's places."""

    share: Array
    dispersion: Array
    """The correlation between two responses of one patient."""
    precision: Array
    """At each place, the inverse of the correlations between the splits' scores."""

    @classmethod
    def of(cls, simulations: Simulations, grid: Grid) -> "Likelihood":
        """Estimate the parameters."""
        hits, trials = _splits(simulations.counts)
        fitted = [_fit_split(simulations, grid, *each) for each in zip(hits, trials, strict=True)]
        share, dispersion = (
            np.array(each).reshape(len(hits), -1) for each in zip(*fitted, strict=True)
        )
        places = grid.places(simulations)
        scores = _scores(hits, trials, share[:, places], dispersion[:, places])
        return cls(share, dispersion, np.linalg.inv(_correlations(simulations, grid, scores)))

    def log(self, counts: Array) -> Array:
        """Log likelihoods, patients by places, up to a constant for each patient."""
        hits, trials = _splits(counts)
        total, size = self._copula(hits, trials), 1 / self.dispersion - 1
        for split, share in enumerate(self.share):
            total += _log_rising(share * size[split], hits[split])
            total += _log_rising((1 - share) * size[split], trials[split] - hits[split])
            total -= _log_rising(size[split], trials[split])
        return total

    def deviance(self, counts: Array, places: Array) -> Array:
        """How far each patient's counts lie from those of one lesion, as a squared distance."""
        away = residuals(*_splits(counts), self.share[:, places], self.dispersion[:, places])
        return np.asarray(np.einsum("ip,pij,jp->p", away, self.precision[places], away))

    def kinds(self, places: Array) -> tuple[Array, Array]:
        """The share and dispersion of each kind by itself, as patients by kinds."""
        share, dispersion = self.share[:, places, None], self.dispersion[:, places, None]
        mean, square = np.ones((2, len(places), _FIRST.shape[1]))
        for way, chance in ((_FIRST, share), (_SECOND, 1 - share)):
            mean *= (chance ** way[:, None]).prod(axis=0)
            square *= ((chance**2 + dispersion * share * (1 - share)) ** way[:, None]).prod(axis=0)
        return mean, (square - mean**2) / (mean * (1 - mean))

    def _copula(self, hits: Array, trials: Array) -> Array:
        """(log |C| - z'(C - I)z) / 2, for the scores z and the precision C."""
        parts = hits[..., None], trials[..., None], self.share[:, None], self.dispersion[:, None]
        scores = _scores(*(part.astype(np.float32) for part in parts))
        extra = (self.precision - np.eye(len(hits))).astype(np.float32)
        total = np.tile(np.linalg.slogdet(self.precision)[1] / 2, (hits.shape[1], 1))
        for one, other in itertools.combinations_with_replacement(range(len(hits)), 2):
            total -= scores[one] * scores[other] * (extra[:, one, other] / (1 + (one == other)))
        return total


def residuals(hits: Array, trials: Array, share: Array, dispersion: Array) -> Array:
    """A count's distance from its prediction, in about standard deviations.

    It is the signed root of the binomial deviance, allowing for the dispersion.
    """
    misses, some = np.maximum(trials - hits, 0), np.maximum(trials, 1e-9)
    half = xlogy(hits, hits / (some * share)) + xlogy(misses, misses / (some * (1 - share)))
    size = np.sqrt(2 * np.maximum(half, 0) / _design_effect(trials, dispersion))
    return np.asarray(np.sign(hits - trials * share) * size)


def share_quantile(items: Array, share: Array, dispersion: Array, level: float) -> Array:
    """A quantile of the share seen in so many items, from the beta of that mean and variance."""
    size = np.maximum(items / _design_effect(items, dispersion) - 1, 1e-3)
    # The inverse is slow, and patients with the same fit share it.
    shapes, which = np.unique(share * size + 1j * ((1 - share) * size), return_inverse=True)
    return np.asarray(betaincinv(shapes.real, shapes.imag, level)[which.reshape(size.shape)])


def _splits(counts: Array) -> tuple[Array, Array]:
    """How many responses went the first way, and how many came, as splits by patients."""
    return _FIRST @ counts.T, (_FIRST + _SECOND) @ counts.T


def _design_effect(trials: Array, dispersion: Array) -> Array:
    """The factor by which the dispersion raises a binomial's variance."""
    return np.asarray(1 + np.maximum(trials - 1, 0) * dispersion)


def _scores(hits: Array, trials: Array, share: Array, dispersion: Array) -> Array:
    """Nearly normal scores, by the arcsine. They are cut off where they cease to be so."""
    away = np.arcsin(np.sqrt((hits + 0.25) / (trials + 0.5))) - np.arcsin(np.sqrt(share))
    scores: Array = away * np.sqrt(4 * trials / _design_effect(trials, dispersion))
    return scores.clip(-_TAIL, _TAIL)


def _correlations(simulations: Simulations, grid: Grid, scores: Array) -> Array:
    """Between the splits at each place, drawn a little towards none."""
    products = [
        [grid.nearby(simulations, one * other).ravel() for one in scores] for other in scores
    ]
    weight = grid.nearby(simulations, np.ones(scores.shape[1])).ravel() + 1e-9
    moments = (products / weight).T + _RIDGE * np.eye(len(scores))
    scale = np.sqrt(np.einsum("pii->pi", moments))
    return np.asarray(moments / scale[:, None] / scale[:, :, None])


def _log_rising(base: Array, counts: Array) -> Array:
    """log(base (base + 1) ... (base + count - 1)), worked out once for each distinct count."""
    distinct, rows = np.unique(counts, return_inverse=True)
    table = gammaln(base + distinct[:, None]) - gammaln(base)
    return np.asarray(table.astype(np.float32)[rows])


def _fit_split(
    simulations: Simulations, grid: Grid, hits: Array, trials: Array
) -> tuple[Array, Array]:
    """A split's share and dispersion. Each helps to estimate the other, hence two rounds."""
    places, dispersion = grid.places(simulations), np.full(grid.shape, 0.02)
    for _ in range(2):
        weight = 1 / _design_effect(trials, dispersion.ravel()[places])
        sums = grid.sums(simulations, weight * hits), grid.sums(simulations, weight * trials)
        share = _smooth_share(*sums, grid.axis)
        expected = share.ravel()[places]
        variance = expected * (1 - expected)
        excess = (hits - trials * expected) ** 2 - trials * variance
        above, below = (
            grid.nearby(simulations, weight**2 * each)
            for each in (excess, trials * (trials - 1) * variance)
        )
        dispersion = np.clip(above / (below + 1e-9), *_DISPERSIONS)
    return share, dispersion


def _smooth_share(hits: Array, trials: Array, axis: Array) -> Array:
    """A logistic smoothing spline for each curve, by Newton's method."""
    knots = np.flatnonzero(trials.any(axis=0) | np.isin(axis, axis[[0, -1]]))
    # A tenth of a response each way keeps the log odds finite.
    hits, trials = hits[:, knots] + 0.1, trials[:, knots] + 0.2
    gaps = np.diff(axis[knots])
    bends = np.diff(np.diff(np.eye(len(knots)), axis=0) / gaps[:, None], axis=0)
    penalty = _STIFFNESS * bends.T @ (bends * 2 / (gaps[:-1] + gaps[1:])[:, None])
    odds = np.log(hits / (trials - hits))
    for _ in range(12):
        share = expit(odds)
        hessian = (trials * share * (1 - share) + 1e-6)[..., None] * np.eye(len(knots)) + penalty
        gradient = hits - trials * share - odds @ penalty
        odds += np.linalg.solve(hessian, gradient[..., None])[..., 0].clip(-2, 2)
    between = [np.interp(axis, axis[knots], curve) for curve in odds]
    return np.asarray(expit(between).clip(_LEAST_SHARE, 1 - _LEAST_SHARE))
