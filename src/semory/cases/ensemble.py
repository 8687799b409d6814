"""Boosted trees where a new case has the values that they test, and nearest cases elsewhere."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from semory.cases.boosting import BoostedTrees, softmax
from semory.cases.stored_cases import StoredCases
from semory.core.arrays import F64
from semory.core.errors import InputError
from semory.core.streams import stream

MOST_ANSWERS = 100
"""With more answers than this, no trees are grown, and the nearest cases decide alone."""

HANDOVER = (0.2, 0.8)
"""As this share of the columns' strength goes missing, the nearest cases take over."""


@dataclass(frozen=True, eq=False)
class Ensemble:
    cases: StoredCases
    trees: BoostedTrees | None
    explained: float = 0.0
    """For a measurement, the share of its variance that was explained on held-out cases."""

    @classmethod
    def learn(cls, cases: StoredCases, seed: int) -> "Ensemble":
        answers = cases.target.values
        if answers is None:
            targets = ((cases.outcomes - cases.outcomes.mean()) / cases.outcomes.std())[:, None]
            fit = _held_out_fit(cases, targets, seed)
            return cls(cases, _boosted(cases, cases.cells, targets, seed), fit)
        if not 1 < len(answers) <= MOST_ANSWERS:
            return cls(cases, None)
        targets = np.eye(len(answers))[cases.outcomes.astype(int)]
        return cls(cases, _boosted(cases, cases.cells, targets, seed))

    @cached_property
    def strengths(self) -> F64:
        """Each column's share of the error that the trees removed. None is quite without."""
        even = np.full(len(self.cases.columns), 1 / len(self.cases.columns))
        if self.trees is None or not self.trees.gain.any():
            return even
        return 0.9 * self.trees.gain / self.trees.gain.sum() + 0.1 * even  # type: ignore[no-any-return]

    def scores(self, new: F64) -> F64:
        """new cases x answers: shares that sum to 1, or the one predicted measurement."""
        cases, voted = self.cases, self.vote_share(new)
        answers = cases.target.values
        if self.trees is None:
            scores = np.zeros((len(new), 1 if answers is None else len(answers)))
        elif answers is None:
            scores = self.trees.outputs(new) * cases.outcomes.std() + cases.outcomes.mean()
        else:
            scores = softmax(self.trees.outputs(new))
        for row in np.flatnonzero(voted):
            scores[row] += voted[row] * (self._vote(new[row]) - scores[row])
        return scores

    def vote_share(self, new: F64) -> F64:
        """How far each case's answer rests on the nearest cases, from 0 to 1."""
        if self.trees is None:
            return np.ones(len(new))
        missing = np.einsum("ij,j->i", np.isnan(new), self.strengths)
        return np.asarray(np.interp(missing, HANDOVER, (0, 1)))

    def verify(self) -> None:
        answers, trees = self.cases.target.values, self.trees
        shape = len(self.cases.columns), 1 if answers is None else len(answers)
        if trees and (len(trees.gain), len(trees.bias)) != shape:
            raise InputError("The trees do not match the stored cases.")

    def _vote(self, case: F64) -> F64:
        activation = self.cases.activation(case, self.strengths)
        if self.cases.target.numeric:
            return np.array([(activation * self.cases.outcomes).sum()])
        return np.bincount(self.cases.outcomes.astype(int), activation).astype(float)


def _boosted(cases: StoredCases, cells: F64, targets: F64, seed: int) -> BoostedTrees:
    usable = np.flatnonzero([column.name not in cases.naming for column in cases.columns])
    return BoostedTrees.learn(cells, cases.numeric, usable.astype(np.int32), targets, seed)


def _held_out_fit(cases: StoredCases, targets: F64, seed: int) -> float:
    held = stream(seed, "held-out cases").permutation(len(cases)) % 5 == 0
    trial = _boosted(cases, cases.cells[~held], targets[~held], seed)
    return max(0.0, 1 - float(np.mean((trial.outputs(cases.cells[held]) - targets[held]) ** 2)))
