"""Turn the ranker's scores into probabilities.

An answer's log odds are linear in its score, in its lead over the other candidates and in what the
question is like. They are fitted on hidden facts that the ranker never saw. A candidate that was
not hidden may yet be true, since the file lacks facts of its own, and the fit allows for that.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semory.multichannel.learning.evidence import SHORTLIST, Inquiry
from semory.multichannel.learning.links import F32, F64
from semory.multichannel.learning.paths import Counted

MISSING = 1 / 9
"""Hidden facts for each one that is left."""
CAUTIOUS = np.array([1.0, 0.0, -1.0, 0.0, 0.0, 0.0, -1.5])
"""The weights when there are too few trials to fit: no answer gets more than 0.18."""
_TOP = 40
_FEWEST = 12
_ABSENT = 0.4, 2.4
"""The bounds on the absent facts for each hidden one: from 4% to 19% of all true facts."""
_BEST_RULE = 0.97
"""Even in a complete file, the surest paths are taken to be right only this often."""


class Trial(NamedTuple):
    """One question, with its best candidates in order."""

    terms: F64
    hidden: NDArray[np.bool_]
    known: int

    @classmethod
    def of(cls, inquiry: Inquiry, scores: F32, hidden: NDArray[np.bool_]) -> "Trial":
        best = np.argsort(-scores, kind="stable")[:_TOP]
        return cls(_terms(inquiry, scores)[:, best].T, hidden[best], len(inquiry.known))


def probabilities(weights: F64, inquiry: Inquiry, scores: F32) -> F64:
    """The chance that each candidate is an answer, given that some answer is not stored."""
    return _logistic((weights[:, None] * _terms(inquiry, scores)).sum(0))


def calibrate(trials: Sequence[Trial], absent: float) -> F64:
    """The weights that make the hidden facts likeliest, with most heed to first answers.

    The file lacks `absent` facts for each one that was hidden. That dilutes the chance that a true
    answer is a hidden one, but only where a question has more missing answers than the one.
    """
    from scipy.optimize import minimize

    sizes = [len(trial.hidden) for trial in trials]
    if np.count_nonzero(sizes) < _FEWEST:
        return CAUTIOUS
    terms = np.concatenate([trial.terms for trial in trials])
    right = np.concatenate([trial.hidden for trial in trials])
    heed = np.concatenate([np.arange(1.0, size + 1) ** -1.5 for size in sizes])
    known = np.repeat([trial.known for trial in trials], sizes)
    dilution = 1 - absent * np.expm1(-MISSING * known)

    def loss(weights: F64) -> tuple[float, F64]:
        true, strayed = _logistic(terms @ weights), weights - CAUTIOUS
        seen = (true / dilution).clip(1e-12)
        slope = (heed * np.where(right, -1, seen / (1 - seen)) * (1 - true)) @ terms + 2 * strayed
        value = strayed @ strayed - heed @ np.log(np.where(right, seen, 1 - seen))
        return value / len(trials), slope / len(trials)

    # The first two bounds keep the ranker's order.
    bounds = [(0.05, 5), (0, 5), *[(-20, 20)] * (len(CAUTIOUS) - 2)]
    return np.array(minimize(loss, CAUTIOUS, jac=True, method="L-BFGS-B", bounds=bounds).x)


def absent_facts(counted: Sequence[Counted]) -> float:
    """How many facts the file lacks for each tenth of those that it has.

    A path that is always right still ends at a stored fact only as often as facts are stored. So
    the third surest kind's best path shows how complete the file is, if it is sure enough.
    """
    surest = sorted([0.0, 0.0, 0.0, *(each.surest() for each in counted)])[-3] / _BEST_RULE
    return float(np.clip(10 * (1 / surest - 1), *_ABSENT)) if surest > 0.7 else _ABSENT[0]


def _terms(inquiry: Inquiry, scores: F32) -> F64:
    """A column for each candidate. The scores are in the order of the shortlist."""
    leading = scores[:SHORTLIST].astype(float)
    best = leading.max(initial=-30)
    total = best + np.log(max(np.exp(leading - best).sum(), 1))
    lacking = float(inquiry.asking.lacking[inquiry.subject])
    terms = np.empty((len(CAUTIOUS), len(scores)))
    terms[0] = scores
    terms[1] = -np.log(1.001 - np.exp(np.minimum(terms[0] - total, 0)))
    terms[2:].T[:] = total, total - best, np.log1p(len(inquiry.known)), np.log(lacking + 0.03), 1
    return terms


def _logistic(log_odds: F64) -> F64:
    chances: F64 = 1 / (1 + np.exp(-log_odds.clip(-200, 20)))
    return chances
