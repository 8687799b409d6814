"""Gradient-boosted trees, whose nodes are the paper's hidden nodes for conjunctions of features.

Each round grows a tree from random tests, on a sample of the cases, to correct the errors that the
earlier rounds leave.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from semory.cases import _boosting
from semory.core.arrays import F32, F64, I32, U32, Array, Mask
from semory.core.errors import InputError
from semory.core.streams import stream

ROUNDS = 300
LONGEST = 8
"""The most features in a conjunction."""
RATE = 0.1
DAMPING = 5.0
SAMPLE = 0.8
TRIES = 2.0
GOOD_ENOUGH = 0.001
"""Learning stops when the mean error on the stored cases falls to this."""

_STEPS_A_ROUND = 50_000_000  # A round samples fewer cases before it would take more steps.
_BLOCK = 128


class Test(NamedTuple):
    """One feature of a conjunction: a column's value is, or is not, in a range."""

    column: int
    low: float
    high: float
    holds: bool


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """Decision trees, laid out as `_boosting` describes."""

    roots: I32
    depths: I32
    column: I32
    child: I32
    low: F64
    high: F64
    strength: F64
    """nodes x answers: a node's own strength, with those of the shorter conjunctions in it."""
    bias: F64
    gain: F64
    """For each column, how much of the error its tests removed."""

    @classmethod
    def learn(
        cls, cases: F64, numeric: Mask, usable: I32, targets: F64, seed: int
    ) -> "BoostedTrees":
        """Learn `targets` from the `usable` columns: cases x answers of 0 and 1, or one number."""
        learner = _Learner(cases, numeric, usable, targets, stream(seed, "conjunctions"))
        trees = [learner.round()]
        while len(trees) < ROUNDS and learner.error > GOOD_ENOUGH:
            trees.append(learner.round())
        roots = np.cumsum([0] + [len(tree.column) for tree in trees[:-1]], dtype=np.int32)
        joined = {
            name: np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("depths", "column", "low", "high", "strength")
        }
        child = np.concatenate([tree.child + root for tree, root in zip(trees, roots, strict=True)])
        gain = np.sum([tree.gain for tree in trees], axis=0)
        return cls(roots=roots, child=child, bias=learner.bias, gain=gain, **joined)

    def outputs(self, cases: F64) -> F64:
        """What each answer receives from each case: cases x answers."""
        total = np.tile(self.bias, (len(cases), 1))
        self.add_outputs(cases, total)
        return total

    def add_outputs(self, cases: F64, total: F64) -> None:
        trees = self.roots, self.depths, self.column, self.child, self.low, self.high
        _boosting.fire(cases, *trees, self.strength, np.empty(_BLOCK, np.uint32), total)

    def fired(self, case: F64) -> Iterator[tuple[tuple[Test, ...], F64]]:
        """Each conjunction that one case fires, with its own strength for each answer."""
        for node, depth in zip(self.roots.tolist(), self.depths.tolist(), strict=True):
            tests: tuple[Test, ...] = ()
            for _ in range(depth):
                column, low, high = int(self.column[node]), self.low[node], self.high[node]
                if self.child[node] == node or np.isnan(case[column]):
                    break
                holds = bool(low <= case[column] <= high)
                above, node = node, int(self.child[node]) + (not holds)
                tests += (Test(column, float(low), float(high), holds),)
                yield tests, self.strength[node] - self.strength[above]

    def verify(self) -> None:
        nodes, whole = len(self.column), (self.roots, self.depths, self.column, self.child)
        real = self.low, self.high, self.bias, self.gain
        sound = (
            all(each.dtype == np.int32 and each.ndim == 1 and (each >= 0).all() for each in whole)
            and all(each.dtype == np.float64 and each.ndim == 1 for each in real)
            and self.strength.dtype == np.float64
            and self.strength.shape == (nodes, len(self.bias))
            and len(self.child) == len(self.low) == len(self.high) == nodes
            and len(self.roots) == len(self.depths)
            and (self.roots < nodes).all()
            and (self.depths <= 64).all()
            and (self.column < len(self.gain)).all()
            and (self.child < nodes - ((self.low > -np.inf) | (self.high < np.inf))).all()
        )
        if not sound:
            raise InputError("The trees are out of range.")


def softmax(received: Array) -> Array:
    """The answers compete: each one's share is in proportion to exp(what it receives)."""
    by_answer = np.ascontiguousarray(received.T)  # NumPy is slow to reduce along a short last axis.
    raised = np.exp(by_answer - by_answer.max(axis=0))
    return (raised / functools.reduce(np.add, raised)).T  # type: ignore[no-any-return]


class _Learner:
    def __init__(
        self,
        cases: F64,
        numeric: Mask,
        usable: I32,
        targets: F64,
        random: np.random.Generator,
    ) -> None:
        self.cases, self.columns = cases, np.ascontiguousarray(cases.T)
        self.numeric, self.usable, self.random = numeric, usable, random
        self.gaps = np.asarray(np.isnan(self.columns).any(axis=1))
        self.targets = np.ascontiguousarray(targets.T, np.float32)
        answers = len(self.targets)
        self.bias = np.log(targets.mean(axis=0)) if answers > 1 else targets.mean(axis=0)
        self.received = np.tile(self.bias, (len(cases), 1))
        self.tries = max(2, round(TRIES * len(usable) ** 0.5)) if len(usable) else 0
        steps = LONGEST * max(self.tries, 1) * (answers + 2)
        self.share = min(SAMPLE, max(_STEPS_A_ROUND // steps, 1_000) / len(cases))
        self.gathered = np.empty((2 * answers + 1, len(cases)), np.float32)
        self.error = np.inf

    def round(self) -> BoostedTrees:
        sampled = self.random.random(len(self.cases), np.float32) < self.share
        tree = self._grown(np.flatnonzero(sampled).astype(np.uint32), self._errors())
        tree.add_outputs(self.cases, self.received)
        return tree

    def _errors(self) -> F32:
        """The loss's negative gradient for each answer and case, above its Hessian."""
        received, competing = self.received.astype(np.float32, "F"), len(self.bias) > 1
        outputs = (softmax(received) if competing else received).T
        misses = self.targets - outputs
        self.error = float(np.abs(misses).sum()) / len(self.cases)
        if competing:
            return np.vstack([misses, outputs * (1 - outputs)])
        return np.vstack([misses / 4, np.full_like(misses, 0.25)])

    def _grown(self, rows: U32, errors: F32) -> BoostedTrees:
        most, answers = 2 ** (LONGEST + 1), len(self.bias)
        nodes, tests = np.empty((most, 5), np.int32), np.empty((most, 3))
        strength = np.empty((most, answers))
        count = _boosting.grow(
            self.columns,
            self.numeric,
            self.gaps,
            self.usable,
            rows,
            errors,
            int(self.random.integers(1, 2**31 - 1)),
            self.tries,
            LONGEST,
            DAMPING,
            nodes,
            tests,
            strength,
            np.empty(len(rows)),
            self.gathered,
            np.empty((3, 2 * answers)),
        )
        column, child, level = nodes[:count, :3].T.copy()
        low, high, gain = tests[:count].T.copy()
        return BoostedTrees(
            roots=np.zeros(1, np.int32),
            depths=level[-1:],
            column=column,
            child=child,
            low=low,
            high=high,
            strength=RATE * strength[:count],
            bias=np.zeros(answers),
            gain=np.bincount(column, gain, len(self.columns)).astype(float),
        )
