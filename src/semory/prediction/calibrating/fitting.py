"""Fit a calibration's linear model and its curve to the outcomes of a trial.

A candidate that is not a hidden fact may be true all the same, because the graph is missing facts
of its own. So even of candidates that are all true, only one in some number, the *dilution*, is
hidden. Given how much is missing, that sets the curve. Conversely, the surest candidates show how
much can be missing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, Mask
from semory.prediction.calibrating.regression import Prior, Regression
from semory.prediction.calibrating.trials import Outcome
from semory.prediction.probabilities.calibration import CANDIDATE_TERMS, QUERY_TERMS, log_odds

_USUAL_WEIGHTS = np.array([1, 0, 0, -4, 0, 0, 0, 0, 0.5])
"""With too few facts to fit, a query's candidates share a small probability by their scores."""
_PENALTY, _FEATURE_PENALTY, _CURVE_PENALTY = 0.5, 60.0, 1.0
_LEAST_SLOPE = 0.05
_KNOTS = np.array([0.02, 0.1, 0.3, 0.6, 0.9])
"""The curve bends about where facts have these probabilities."""
_FAR = 500.0
_STANDARD_ERRORS = 4
"""The surest candidates are chosen by a model that was fitted on them, from thousands of cuts."""
_FEWEST_SURE = 10


class Levels(NamedTuple):
    """The candidates of a trial, as the linear model sees them."""

    levels: F64
    marked: Mask
    counts: F64

    def best_precision(self) -> float:
        """A lower bound (Wilson's) on the share of hidden facts among the surest candidates.

        It is 0 if there are too few hidden facts to tell.
        """
        order = np.argsort(-self.levels, kind="stable")
        marked, counts = self.marked[order], self.counts[order]
        total = np.cumsum(counts)
        share, z = np.cumsum(counts * marked) / total, _STANDARD_ERRORS
        size = total**2 / np.cumsum(counts**2)
        spread = z * np.sqrt(np.maximum(share * (1 - share), 0) / size + (z / size / 2) ** 2)
        bounds = (share + z * z / size / 2 - spread) / (1 + z * z / size)
        return float(bounds[np.cumsum(marked) >= _FEWEST_SURE].max(initial=0))

    def curve(self, dilution: float) -> F64:
        """The curve from a level to the log odds of being true, in the trial's graph."""
        knots, usual = log_odds(_KNOTS / dilution), log_odds(_KNOTS)
        centre = np.r_[usual[0], 1, np.diff(usual) / np.diff(knots), 1]
        least = np.r_[-np.inf, np.full(len(centre) - 1, 4 * _LEAST_SLOPE)]
        prior = Prior(centre, np.full(len(centre), _CURVE_PENALTY), least)
        terms, group = _ramps(self.levels, knots), np.zeros(len(self.levels), np.int64)
        weights, offsets = Regression(terms, self.marked, self.counts, prior, group, dilution).fit()
        # The curve ends almost flat, so that probabilities near 1 still differ.
        points = np.r_[-_FAR, knots, knots[-1] + 3]
        odds = _ramps(points, knots) @ weights + offsets.sum()
        return np.array([np.r_[points, _FAR], np.r_[odds, odds[-1] + _LEAST_SLOPE * _FAR]])


def linear_model(outcomes: Sequence[Outcome], kinds: int, features: int) -> tuple[F64, F64, Levels]:
    """A calibration's `weights` and `offsets`, and the levels that they give the trial."""
    fixed, offsets = CANDIDATE_TERMS + QUERY_TERMS, np.zeros((kinds + 1, 2))
    prior = Prior(
        np.r_[_USUAL_WEIGHTS, np.zeros(features)],
        np.r_[np.full(fixed, _PENALTY), np.full(features, _FEATURE_PENALTY)],
        np.r_[_LEAST_SLOPE, 0, 0, np.full(QUERY_TERMS + features, -np.inf)],
    )
    if not any(each.marked.any() for each in outcomes):
        return prior.centre, offsets, Levels(np.zeros(0), np.zeros(0, bool), np.zeros(0))
    outcomes = sorted(outcomes, key=lambda each: (each.kind, each.terms.answered))
    sizes = [len(each.marked) for each in outcomes]
    cells = [2 * each.kind + each.terms.answered for each in outcomes]
    places, group = np.unique(np.repeat(cells, sizes), return_inverse=True)
    queries = np.array([each.terms.query for each in outcomes])
    mean, scale = queries.mean(0), 1 / (queries.std(0) + 0.3)
    mean[:QUERY_TERMS], scale[:QUERY_TERMS] = 0, 1
    candidates = np.concatenate([each.terms.candidates for each in outcomes])
    terms = np.c_[candidates, ((queries - mean) * scale).repeat(sizes, 0)]
    marked = np.concatenate([each.marked for each in outcomes])
    counts = np.concatenate([each.counts for each in outcomes])
    counts /= counts[marked].mean()  # So the prior weighs against the facts that were really seen.
    weights, fitted = Regression(terms, marked, counts, prior, group).fit()
    levels = Levels(terms @ weights + fitted[group], marked, counts)
    offsets.flat[places] = fitted
    weights = weights * np.r_[np.ones(CANDIDATE_TERMS), scale]
    weights[CANDIDATE_TERMS] -= weights[CANDIDATE_TERMS:] @ mean
    return weights, offsets, levels


def _ramps(levels: F64, knots: F64) -> F64:
    """A constant, and how far each level runs below, between and above the knots."""
    inner = (levels[:, None] - knots).clip(0, np.r_[np.diff(knots), np.inf])
    ramps: F64 = np.c_[np.ones(len(levels)), np.minimum(levels - knots[0], 0), inner]
    return ramps
