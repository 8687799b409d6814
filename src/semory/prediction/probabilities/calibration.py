"""Turn the ranker's scores into probabilities, in two steps.

The ranker orders the candidates of a query that is known to lack an answer. Most queries lack none.
So a linear model first gives each candidate a *level* that compares across queries: the log odds
that it is a hidden fact, in a trial that asks queries with and without hidden answers. It weighs
the candidate's score, what the query is like, and the evidence for the query's best candidate.

A rising curve then takes the level to the log odds that the fact is true. Only this step depends on
how many facts the graph is missing. `calibrating` fits both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from semory.core.arrays import F32, F64
from semory.core.checks import well_formed
from semory.prediction.evidence.gathering import Gatherer

LEADERS = 100
"""A query is described by so many candidates from the head of its shortlist."""
CANDIDATE_TERMS, QUERY_TERMS = 3, 6
_SUREST = 0.999
"""No inferred fact is as sure as a stored one."""

Basis = Literal["given", "estimated", "assumed"]


class Terms(NamedTuple):
    """The inputs of the linear model for one query."""

    candidates: F64
    """A row for each candidate. Every column rises with the score, so the order is kept."""
    query: F64
    """The `QUERY_TERMS`, and then the features of the best candidate."""
    answered: bool
    """Whether the query has a stored answer."""

    @classmethod
    def of(cls, evidence: Gatherer, features: F32, scores: F32, listed: int) -> "Terms":
        """The terms of some candidates, of which the first `listed` are the shortlist."""
        z, known = scores.astype(float), len(evidence.known)
        leaders = z[: max(min(listed, LEADERS), 1)]
        best = leaders.argmax()
        total = z[best] + np.log(np.exp(leaders - z[best]).sum())
        lacking = np.log(float(evidence.outgoing.missing[evidence.subject]) + 0.01)
        query = 1, _squashed(total), total - z[best], np.log1p(known), not known, lacking
        squashed = _squashed(z)
        candidates = np.array([z - total, np.minimum(squashed, 0), np.maximum(squashed, 0)])
        return cls(candidates.T, np.concatenate([query, features[best]]), known > 0)


@dataclass(frozen=True, eq=False)
class Calibration:
    """The linear model, the curve, and how incomplete the graph is."""

    features: tuple[str, ...]
    """The names of the best candidate's features."""
    weights: F64
    """For the candidate's terms, and then the query's."""
    offsets: F64
    """For each kind, without a stored answer and with one. Later kinds take the last row."""
    curve: F64
    """A row of levels, and a row of their log odds. The curve runs straight between them."""
    missing: float
    """The share of all true facts that are not stored."""
    basis: Basis
    """Where that share came from."""

    def levels(self, kind: int, terms: Terms) -> F64:
        """The level of each candidate."""
        own, shared = self.weights[:CANDIDATE_TERMS], self.weights[CANDIDATE_TERMS:]
        offset = self.offsets[min(kind, len(self.offsets) - 1), int(terms.answered)]
        # BLAS would round a row according to its place, and equal candidates would not tie.
        levels: F64 = (terms.candidates * own).sum(1) + ((terms.query * shared).sum() + offset)
        return levels

    def probabilities(self, levels: F64) -> F64:
        """The probability that a fact at each level is true."""
        return _SUREST * logistic(np.interp(levels, *self.curve))

    def level_of(self, probability: float) -> float:
        """The level at which facts have this probability."""
        return float(np.interp(log_odds(probability / _SUREST), *self.curve[::-1]))

    def shifted(self, shift: float) -> "Calibration":
        """The same, with something added to all log odds."""
        return replace(self, curve=self.curve + np.array([[0], [shift]]))

    def taking(self, features: Sequence[str]) -> "Calibration":
        """The same for features in this order. They must include its own; others weigh 0."""
        fixed = CANDIDATE_TERMS + QUERY_TERMS
        weights = np.concatenate([self.weights[:fixed], np.zeros(len(features))])
        weights[[fixed + features.index(name) for name in self.features]] = self.weights[fixed:]
        return replace(self, features=tuple(features), weights=weights)

    def is_sound(self, kinds: int) -> bool:
        """Whether every shape and number is as it should be."""
        terms = CANDIDATE_TERMS + QUERY_TERMS + len(set(self.features))
        return bool(
            0 <= self.missing < 1
            and well_formed(self.weights, np.float64, (terms,), -1e4, 1e4)
            and len(self.features) == len(set(self.features))
            and well_formed(self.offsets, np.float64, (kinds + 1, 2), -1e4, 1e4)
            and well_formed(self.curve, np.float64, (2, max(self.curve.size // 2, 2)), -1e4, 1e4)
            and (np.diff(self.curve) > 0).all()
        )


def logistic(odds: F64) -> F64:
    """Probabilities from log odds."""
    probabilities: F64 = 1 / (1 + np.exp(-odds.clip(-600, 600)))
    return probabilities


def log_odds(probability: F64 | float) -> F64:
    """Log odds from probabilities."""
    return np.asarray(np.log(probability) - np.log1p(-probability))


def _squashed(scores: F64) -> F64:
    """Where a graph is very regular the scores run to extremes, which must not rule the fit."""
    return 6 * np.arcsinh((scores + 3) / 6)
