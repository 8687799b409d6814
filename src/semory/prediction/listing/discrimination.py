"""How well scores tell true facts from false ones: triple classification."""

import numpy as np

from semory.core.arrays import F64, I32, Mask
from semory.prediction.probabilities.scorer import groups_of

_FOLDS = 10
_FEWEST = 10
"""A relation needs so many true facts, and so many false ones, for a threshold of its own."""


def auc(true: F64, false: F64) -> float:
    """The chance that a true fact outscores a false one, with a tie counting half.

    >>> auc(np.array([0.9, 0.1]), np.array([0.1, 0.0]))
    0.875
    """
    below = sum(np.sort(false).searchsorted(true, side).sum() for side in ("left", "right"))
    return float(below / (2 * len(true) * len(false)))


def accuracy(scores: F64, truth: Mask, relations: I32) -> float:
    """The share of facts that a threshold for their relation judges rightly.

    Most true facts that a graph lacks are unlikely, so 0.5 is seldom the place to cut. Each tenth
    of the facts is judged by the thresholds that are best for the rest.
    """
    folds, thresholds = np.arange(len(scores)) % _FOLDS, np.empty(len(scores))
    for own in (folds == fold for fold in range(_FOLDS)):
        thresholds[own] = _threshold(scores[~own], truth[~own])
        for _, places in groups_of(relations):
            rest = places[~own[places]]
            if np.bincount(truth[rest], minlength=2).min() >= _FEWEST:
                thresholds[places[own[places]]] = _threshold(scores[rest], truth[rest])
    return float(((scores >= thresholds) == truth).mean())


def _threshold(scores: F64, truth: Mask) -> float:
    """The cut between two scores with the fewest errors. Scores from it up are taken as true."""
    values = np.unique(np.r_[0, scores, 1])
    cuts = np.r_[0, (values[:-1] + values[1:]) / 2]
    errors = np.sort(scores[truth]).searchsorted(cuts) - np.sort(scores[~truth]).searchsorted(cuts)
    return float(cuts[errors.argmin()])
