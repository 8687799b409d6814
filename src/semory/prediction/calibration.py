"""Turn the ranker's scores into probabilities.

A question is asked because one of its answers is missing. A candidate is true if it is the one
*sought*, or else if it is true *beside* it: P = sought + (1 - sought) beside. Each has log odds
that are linear in the candidate's score, in its lead over the others and in what the question is
like. They are fitted on hidden facts that the ranker never saw.

The file lacks `absent` facts of its own for each hidden one. That bears on `beside` alone, twice.
In practice, a true candidate is a hidden one only once in 1 + absent times. In use, the hidden
facts are back, so the odds that a fact is true though not stored shrink by absent / (1 + absent).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F32, F64, Mask
from semory.prediction.evidence import SHORTLIST, Inquiry
from semory.prediction.paths import Counted

FOLDS = 10
"""One fact in so many is hidden at a time."""
_CAUTIOUS = np.array([1.0, 0.0, -1.0, 0.0, 0.0, 0.0, -2.2])
"""The weights when there are too few trials to fit: no answer gets more than 0.19."""
_PULL = 0.3
"""How firmly the fitted weights are drawn towards those."""
_TOP = 40
_FEWEST = 12
_ABSENT = 0.3, 2.5
"""The bounds on the absent facts for each hidden one: from 3% to 20% of all true facts."""
_USUALLY_ABSENT = 1.0
_BEST_RULE = 0.98
"""Even in a complete file, the surest path is taken to be right only this often."""


class Trial(NamedTuple):
    """One question, with its best candidates in order."""

    terms: F64
    hidden: Mask
    answers: int
    """How many answers were hidden, among these candidates or not."""

    @classmethod
    def of(cls, inquiry: Inquiry, scores: F32, hidden: Mask, answers: int) -> "Trial":
        best = np.argsort(-scores, kind="stable")[:_TOP]
        return cls(_terms(inquiry, scores)[:, best].T, hidden[best], answers)


@dataclass(frozen=True, eq=False)
class Calibration:
    """The weight of each term in both log odds, and how much the file lacks."""

    sought: F64
    beside: F64
    absent: float

    @classmethod
    def fit(cls, trials: Sequence[Trial], absent: float) -> "Calibration":
        """The weights that make the hidden facts likeliest, with most heed to first answers."""
        sizes = [len(trial.hidden) for trial in trials]
        if np.count_nonzero(sizes) < _FEWEST:
            return cls(_CAUTIOUS, _CAUTIOUS, absent)
        terms = np.concatenate([trial.terms for trial in trials])
        hidden = np.concatenate([trial.hidden for trial in trials]).astype(float)
        heed = np.concatenate([np.arange(1.0, size + 1) ** -1.5 for size in sizes])
        answers = np.repeat([trial.answers for trial in trials], sizes)
        beside = _likeliest(terms, hidden, heed * (answers > hidden), 1 + absent)
        beside[-1] += np.log(absent / (1 + absent))
        return cls(_likeliest(terms, hidden / answers, heed, 1), beside, absent)

    def probabilities(self, inquiry: Inquiry, scores: F32) -> F64:
        """The chance that each candidate is an answer, given that some answer is not stored."""
        terms = _terms(inquiry, scores)
        sought, beside = (
            _logistic((weights[:, None] * terms).sum(0)) for weights in (self.sought, self.beside)
        )
        return sought + (1 - sought) * beside

    def is_sound(self) -> bool:
        """Whether every shape and number is as it should be."""
        return 0 < self.absent < 100 and all(
            each.dtype == float and each.shape == _CAUTIOUS.shape and (abs(each) < 100).all()
            for each in (self.sought, self.beside)
        )


def absent_facts(counted: Sequence[Counted]) -> float:
    """How many facts the file lacks for each one that is hidden.

    A path that is always right still ends at a stored fact only as often as facts are stored. So
    the surest path shows how complete the file is, unless it is too often wrong to show anything.
    """
    share = max((each.surest() for each in counted), default=0) / _BEST_RULE
    return float(np.clip(FOLDS * (1 / share - 1), *_ABSENT)) if share > 0.5 else _USUALLY_ABSENT


def _likeliest(terms: F64, marked: F64, heed: F64, dilution: float) -> F64:
    """The weights of a logistic model, of whose true cases one in `dilution` is marked."""
    from scipy.optimize import minimize

    total = heed.sum() + 1

    def loss(weights: F64) -> tuple[float, F64]:
        true, strayed = _logistic(terms @ weights), weights - _CAUTIOUS
        seen = (true / dilution).clip(1e-12)
        slope = (heed * (seen - marked) * (1 - true) / (1 - seen)) @ terms + 2 * _PULL * strayed
        fit = heed @ (marked * np.log(seen) + (1 - marked) * np.log1p(-seen))
        return (_PULL * strayed @ strayed - fit) / total, slope / total

    # The first two bounds keep the ranker's order.
    bounds = [(0.05, 5), (0, 5), *[(-20, 20)] * (len(_CAUTIOUS) - 2)]
    return np.array(minimize(loss, _CAUTIOUS, jac=True, method="L-BFGS-B", bounds=bounds).x)


def _terms(inquiry: Inquiry, scores: F32) -> F64:
    """A column for each candidate. The scores are in the order of the shortlist."""
    leading = scores[:SHORTLIST].astype(float)
    best = leading.max(initial=-30)
    total = best + np.log(max(np.exp(leading - best).sum(), 1))
    lacking = float(inquiry.asking.lacking[inquiry.subject])
    terms = np.empty((len(_CAUTIOUS), len(scores)))
    terms[0] = scores
    terms[1] = -np.log(1.001 - np.exp(np.minimum(terms[0] - total, 0)))
    terms[2:].T[:] = total, total - best, np.log1p(len(inquiry.known)), np.log(lacking + 0.03), 1
    return terms


def _logistic(log_odds: F64) -> F64:
    chances: F64 = 1 / (1 + np.exp(-log_odds.clip(-200, 20)))
    return chances
