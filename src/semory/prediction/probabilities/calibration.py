"""Turn the ranker's scores into probabilities.

A query is asked because one of its answers, the *target*, is missing. A candidate is true if it is
the target, or else an *extra* answer: P = target + (1 - target) extra. Each is a logistic
regression on the candidate's score, its lead over the others and what the query is like. They are
fitted on hidden facts that the ranker never saw.

The file is missing m facts of its own for each hidden one. That bears on `extra` alone, twice. In
fitting, a true candidate is a hidden one only once in 1 + m times. In use, the hidden facts are
back, so the odds that a fact is true though not stored shrink by m / (1 + m).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F32, F64, Mask
from semory.core.checks import well_formed
from semory.prediction.evidence.gathering import SHORTLIST, Gatherer
from semory.prediction.evidence.path_rules import PathCounts

FOLDS = 10
"""One fact in so many is hidden at a time."""
_PRIOR = np.array([1.0, 0.0, -1.0, 0.0, 0.0, 0.0, -2.2])
"""The weights when there are too few queries to fit: no answer gets more than 0.19."""
_PENALTY = 0.3
"""How firmly the fitted weights are drawn towards those."""
_TOP = 40
_FEWEST_QUERIES = 12
_MISSING_BOUNDS = 0.3, 2.5
"""The bounds on the missing facts for each hidden one: from 3% to 20% of all true facts."""
_USUALLY_MISSING = 1.0
_BEST_RULE = 0.98
"""Even in a complete file, the best path is taken to be right only this often."""


class HeldOutQuery(NamedTuple):
    """One query, with its best candidates in order."""

    terms: F64
    hidden: Mask
    answers: int
    """How many answers were hidden, among these candidates or not."""

    @classmethod
    def of(cls, evidence: Gatherer, scores: F32, hidden: Mask, answers: int) -> "HeldOutQuery":
        best = np.argsort(-scores, kind="stable")[:_TOP]
        return cls(_terms(evidence, scores)[:, best].T, hidden[best], answers)


@dataclass(frozen=True, eq=False)
class Calibration:
    """The weight of each term in both log odds, and how much the file lacks."""

    target: F64
    extra: F64
    missing_per_hidden: float

    @classmethod
    def fit(cls, queries: Sequence[HeldOutQuery], missing: float) -> "Calibration":
        """The weights that make the hidden facts likeliest, with first answers counting most."""
        sizes = [len(query.hidden) for query in queries]
        if np.count_nonzero(sizes) < _FEWEST_QUERIES:
            return cls(_PRIOR, _PRIOR, missing)
        terms = np.concatenate([query.terms for query in queries])
        hidden = np.concatenate([query.hidden for query in queries]).astype(float)
        importance = np.concatenate([np.arange(1.0, size + 1) ** -1.5 for size in sizes])
        answers = np.repeat([query.answers for query in queries], sizes)
        extra = _logistic_regression(terms, hidden, importance * (answers > hidden), 1 + missing)
        extra[-1] += np.log(missing / (1 + missing))
        return cls(_logistic_regression(terms, hidden / answers, importance, 1), extra, missing)

    def probabilities(self, evidence: Gatherer, scores: F32) -> F64:
        """The probability that each candidate is an answer, given that one is not stored."""
        terms = _terms(evidence, scores)
        target, extra = (
            _logistic((weights[:, None] * terms).sum(0)) for weights in (self.target, self.extra)
        )
        return target + (1 - target) * extra

    def is_sound(self) -> bool:
        """Whether every shape and number is as it should be."""
        return 0 < self.missing_per_hidden < 100 and all(
            well_formed(each, np.float64, _PRIOR.shape, -100, 100)
            for each in (self.target, self.extra)
        )


def missing_per_hidden(counts: Sequence[PathCounts]) -> float:
    """How many facts the file lacks for each one that is hidden.

    A path that is always right still ends at a stored fact only as often as facts are stored. So
    the best path shows how complete the file is, unless it is too often wrong to show anything.
    """
    share = max((each.best_confidence() for each in counts), default=0) / _BEST_RULE
    if share <= 0.5:
        return _USUALLY_MISSING
    return float(np.clip(FOLDS * (1 / share - 1), *_MISSING_BOUNDS))


def _logistic_regression(terms: F64, marked: F64, importance: F64, dilution: float) -> F64:
    """Weights from positive and unlabelled data: one true case in `dilution` is `marked`."""
    from scipy.optimize import minimize

    total = importance.sum() + 1

    def loss(weights: F64) -> tuple[float, F64]:
        true, offset = _logistic(terms @ weights), weights - _PRIOR
        seen = (true / dilution).clip(1e-12)
        residual = importance * (seen - marked) * (1 - true) / (1 - seen)
        gradient = residual @ terms + 2 * _PENALTY * offset
        fit = importance @ (marked * np.log(seen) + (1 - marked) * np.log1p(-seen))
        return (_PENALTY * offset @ offset - fit) / total, gradient / total

    # The first two bounds keep the ranker's order.
    bounds = [(0.05, 5), (0, 5), *[(-20, 20)] * (len(_PRIOR) - 2)]
    return np.array(minimize(loss, _PRIOR, jac=True, method="L-BFGS-B", bounds=bounds).x)


def _terms(evidence: Gatherer, scores: F32) -> F64:
    """A column for each candidate. The scores are in the order of the shortlist."""
    leading = scores[:SHORTLIST].astype(float)
    best = leading.max(initial=-30)
    total = best + np.log(max(np.exp(leading - best).sum(), 1))
    missing = float(evidence.outgoing.missing[evidence.subject])
    terms = np.empty((len(_PRIOR), len(scores)))
    terms[0] = scores
    terms[1] = -np.log(1.001 - np.exp(np.minimum(terms[0] - total, 0)))
    terms[2:].T[:] = total, total - best, np.log1p(len(evidence.known)), np.log(missing + 0.03), 1
    return terms


def _logistic(log_odds: F64) -> F64:
    probabilities: F64 = 1 / (1 + np.exp(-log_odds.clip(-200, 20)))
    return probabilities
