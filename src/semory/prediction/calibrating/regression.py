"""Logistic regression by Fisher scoring, with an offset for each group of rows."""

from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I64, Mask
from semory.prediction.probabilities.calibration import logistic

_MOST_STEPS = 30
_CLOSE_ENOUGH = 0.05
"""In log likelihood."""


class Prior(NamedTuple):
    """For each weight, its likeliest value, how firmly it is drawn there, and its least value."""

    centre: F64
    penalty: F64
    least: F64


class Regression(NamedTuple):
    """P(marked) = logistic(terms @ weights + offsets[group]) / dilution

    With a `dilution` above 1 the data are positive and unlabelled: only one true row in so many is
    marked. Each offset has the penalty offset^2.
    """

    terms: F64
    marked: Mask
    counts: F64
    """How many rows each stands for."""
    prior: Prior
    group: I64
    """Counts from 0, and never falls or skips."""
    dilution: float = 1.0

    def fit(self) -> tuple[F64, F64]:
        """The weights and the offsets."""
        weights, offsets = self.prior.centre, np.zeros(self.group.max(initial=-1) + 1)
        loss = self._loss(weights, offsets)
        for _ in range(_MOST_STEPS if len(offsets) else 0):
            step, offset_step = self._step(weights, offsets)
            for length in 0.5 ** np.arange(12):
                tried = np.maximum(weights - length * step, self.prior.least)
                gain = loss - self._loss(tried, offsets - length * offset_step)
                if gain > 0:
                    weights, offsets, loss = tried, offsets - length * offset_step, loss - gain
                    break
            if gain < _CLOSE_ENOUGH:
                break
        return weights, offsets

    def _true(self, weights: F64, offsets: F64) -> F64:
        return logistic(self.terms @ weights + offsets[self.group]).clip(1e-30, 1 - 1e-12)

    def _loss(self, weights: F64, offsets: F64) -> float:
        seen = self._true(weights, offsets) / self.dilution
        fit = self.counts @ np.log(np.where(self.marked, seen, 1 - seen))
        penalty = self.prior.penalty @ (weights - self.prior.centre) ** 2 + offsets @ offsets
        return float(penalty - fit)

    def _step(self, weights: F64, offsets: F64) -> tuple[F64, F64]:
        """The offsets' block of the information matrix is diagonal, so they are eliminated."""
        centre, penalty, least = self.prior
        true = self._true(weights, offsets)
        seen = true / self.dilution
        scale = self.counts * (1 - true) / (1 - seen)
        slopes, information = scale * (seen - self.marked), scale * seen * (1 - true)
        weighted = self.terms * information[:, None]
        cross = np.add.reduceat(weighted, self.group.searchsorted(np.arange(len(offsets))))
        diagonal = np.bincount(self.group, information) + 2
        own = (np.bincount(self.group, slopes) + 2 * offsets) / diagonal
        gradient = slopes @ self.terms + 2 * penalty * (weights - centre) - own @ cross
        matrix = weighted.T @ self.terms + np.diag(2 * penalty) - cross.T / diagonal @ cross
        free = (weights > least) | (gradient < 0)
        while True:
            step = np.zeros(len(weights))
            step[free] = np.linalg.solve(matrix[np.ix_(free, free)], gradient[free])
            blocked = (weights <= least) & (step > 0)
            if not blocked.any():
                return step, own - cross @ step / diagonal
            free &= ~blocked
