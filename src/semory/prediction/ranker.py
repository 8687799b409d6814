"""Hidden nodes for conjunctions of evidence (section 5.2): a small network that ranks candidates.

All relations share it. Each kind adds a bias to the first hidden layer, and its own weights from
the features and from the second layer to the output.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from semory.core.arrays import F32, I32, I64, Mask
from semory.prediction import _cases, _evidence, _paths
from semory.prediction._evidence import FEATURES

FIRST, SECOND = 64, 32
"""The sizes of the hidden layers."""
BATCH = 64
_RATE = 0.008
_ABSOLUTE = 0.1
"""The weight of the logistic loss, which gives scores a level as well as an order."""
_NOISE = 0.12
"""Added to the features in training. Without it, the ranker comes to know a small network's nodes
by their figures, and learns that the very facts that the file lacks are false."""
_DECAY = {"first": 0.03, "second": 0.03, "kind_bias": 0.3, "kind_out": 0.3, "kind_direct": 0.3}
_SLOW = {"kind_out": 0.3, "kind_direct": 0.2, "direct": 0.1}


@dataclass(frozen=True, eq=False)
class Ranker:
    """Arrays by kind have a last row for relations that were added after learning."""

    first: F32
    first_bias: F32
    """By kind."""
    second: F32
    second_bias: F32
    out: F32
    """By kind: weights from the second layer, then from the features, then a bias."""

    def scores(self, kind: int, features: F32) -> F32:
        """A score for each column of features: about the log odds that it is an answer."""
        kind = min(kind, len(self.out) - 1)
        first = np.empty((FIRST, features.shape[1]), np.float32)
        second = np.empty((SECOND, features.shape[1]), np.float32)
        _evidence.layer(features, self.first, self.first_bias[kind], first)
        _evidence.layer(first, self.second, self.second_bias, second)
        out = self.out[kind, :, None]
        scores: F32 = (out[:SECOND] * second).sum(0) + (out[SECOND:-1] * features).sum(0) + out[-1]
        return scores

    def is_sound(self, kinds: int) -> bool:
        """Whether every shape and number is as it should be."""
        arrays = self.first, self.first_bias, self.second, self.second_bias, self.out
        shapes = [(FIRST, FEATURES), (kinds + 1, FIRST), (SECOND, FIRST), (SECOND,)]
        return [each.shape for each in arrays] == [
            *shapes,
            (kinds + 1, SECOND + FEATURES + 1),
        ] and all(each.dtype == np.float32 and (abs(each) < 1e4).all() for each in arrays)


def mean_scores(rankers: Sequence[Ranker], kind: int, features: F32) -> F32:
    """What some rankers, which began from different weights, make of each candidate."""
    scores: F32 = np.mean([ranker.scores(kind, features) for ranker in rankers], 0)
    return scores


class Examples(NamedTuple):
    """Questions with hidden answers. Each has rows of candidates, its hidden answers first."""

    features: F32
    stands_for: F32
    """How many wrong candidates each row stands for: 0 for an answer, or for an unused row."""
    kind: I32
    answers: I32
    """How many rows are answers."""
    hidden: I32
    """How many answers were hidden."""

    def take(self, which: Mask | slice) -> "Examples":
        columns: list[Any] = [column[which] for column in self]
        return Examples(*columns)


class Trainer:
    """Adam, on the loss of ranking each hidden answer above its question's wrong candidates."""

    def __init__(
        self, examples: Examples, kinds: int, steps: int, random: np.random.Generator
    ) -> None:
        self.examples, self.steps, self.done = examples, steps, 0
        self.batches = _batches(examples.hidden, steps, random)
        sample = examples.features[:: 1 + len(examples.kind) // 2000].reshape(-1, FEATURES)
        sample = sample if len(sample) else np.zeros((1, FEATURES), np.float32)
        self.centre, self.scale = sample.mean(0), 1 / (sample.std(0) + np.float32(0.3))
        self.weights = _first_weights(kinds + 1, self.scale, random)
        rows = 8 * BATCH * examples.features.shape[1]  # Drawn once: each step takes another slice.
        self.noise = _NOISE * random.standard_normal((rows, FEATURES), np.float32)
        self.momentum = {name: np.zeros_like(each) for name, each in self.weights.items()}
        self.energy: dict[str, Any] = dict.fromkeys(self.weights, 0.0)

    def train(self, steps: int) -> None:
        """Take up to so many more steps."""
        for batch in self.batches[self.done : self.done + steps]:
            self.done += 1
            rate = _RATE * min(self.done / 50, 1 - (self.done - 1) / self.steps)
            for name, slope in self.slopes(batch).items():
                self._update(name, slope, rate)

    def ranker(self) -> Ranker:
        """The network so far, with the scaling of the features folded in."""
        w = self.weights
        first = w["first"] * self.scale[:, None]
        direct = (w["direct"] + w["kind_direct"]) * self.scale
        return Ranker(
            np.ascontiguousarray(first.T),
            w["first_bias"] + w["kind_bias"] - self.centre @ first,
            np.ascontiguousarray(w["second"].T),
            w["second_bias"],
            np.c_[w["out"] + w["kind_out"], direct, w["bias"] - direct @ self.centre],
        )

    def slopes(self, batch: I64) -> dict[str, F32]:
        """The slope of the loss on some examples, for each array of weights."""
        w, kind = self.weights, self.examples.kind[batch]
        features = self.examples.features[batch]
        count, rows, _ = features.shape
        shift = 1009 * self.done % (len(self.noise) - count * rows)
        features += self.noise[shift : shift + count * rows].reshape(features.shape)
        features -= self.centre
        features *= self.scale
        first = (features.reshape(-1, FEATURES) @ w["first"]).reshape(count, rows, FIRST)
        first += (w["first_bias"] + w["kind_bias"][kind])[:, None]
        first = np.maximum(first, 0, out=first).reshape(-1, FIRST)
        second = np.maximum(first @ w["second"] + w["second_bias"], 0).reshape(count, rows, SECOND)
        out, direct = w["out"] + w["kind_out"][kind], w["direct"] + w["kind_direct"][kind]
        scores = (second @ out[..., None] + features @ direct[..., None])[..., 0] + w["bias"]

        at_scores = self._loss_slope(batch, scores)
        at_second = (at_scores[..., None] * out[:, None] * (second > 0)).reshape(-1, SECOND)
        at_first = at_second @ w["second"].T
        at_first *= first > 0
        by_question = {
            ("first_bias", "kind_bias"): np.ones(rows, np.float32)
            @ at_first.reshape(count, rows, FIRST),
            ("out", "kind_out"): (at_scores[:, None] @ second)[:, 0],
            ("direct", "kind_direct"): (at_scores[:, None] @ features)[:, 0],
        }
        slopes = {
            "first": features.reshape(-1, FEATURES).T @ at_first,
            "second": first.T @ at_second,
            "second_bias": np.ones(count * rows, np.float32) @ at_second,
            "bias": at_scores.sum().reshape(1),
        }
        kinds, which = np.unique(kind, return_inverse=True)
        of_kind = (np.arange(len(kinds))[:, None] == which).astype(np.float32)
        for (shared, own), slope in by_question.items():
            slopes[shared], slopes[own] = slope.sum(0), np.zeros_like(w[own])
            slopes[own][kinds] = of_kind @ slope
        return slopes

    def _loss_slope(self, batch: I64, scores: F32) -> F32:
        """The loss is the mean over answers of log(1 + sum exp(z_wrong - z)), plus logistic."""
        _, stands_for, _, answers, hidden = self.examples
        stands_for, answers = stands_for[batch], answers[batch, None]
        share = ((np.arange(scores.shape[1]) < answers) / answers).astype(np.float32)
        odds = np.exp(scores.clip(-30, 30))
        rivals = (odds * stands_for).sum(1, keepdims=True)
        pull = share / (odds + rivals)
        ranking = odds * stands_for * pull.sum(1, keepdims=True) - pull * rivals
        logistic = (stands_for * odds / hidden[batch, None] - share) / (1 + odds)
        return np.array((ranking + _ABSOLUTE * logistic) / len(batch), np.float32)

    def _update(self, name: str, slope: F32, rate: float) -> None:
        weights, momentum = self.weights[name], self.momentum[name]
        momentum += 0.1 * (slope - momentum)
        # All kinds share one step size, so that a rare kind moves little.
        squares = (slope * slope).mean() if name.startswith("kind") else slope * slope
        self.energy[name] = energy = 0.99 * self.energy[name] + 0.01 * squares
        weights *= 1 - rate * _DECAY.get(name, 0)
        weights -= momentum * (
            rate * _SLOW.get(name, 1) / (np.sqrt(energy / (1 - 0.99**self.done)) + 1e-5)
        )


def _first_weights(kinds: int, scale: F32, random: np.random.Generator) -> dict[str, F32]:
    """Before any training, strong paths and cases count for an answer."""
    direct = np.zeros(FEATURES)
    direct[[_paths.BEST, _cases.SHARED, _cases.LIKE, _evidence.LACKING]] = 0.4, 0.15, 0.15, 0.3
    weights = {
        "first": random.normal(0, FEATURES**-0.5, (FEATURES, FIRST)),
        "first_bias": np.zeros(FIRST),
        "second": random.normal(0, (2 / FIRST) ** 0.5, (FIRST, SECOND)),
        "second_bias": np.zeros(SECOND),
        "out": np.zeros(SECOND),
        "direct": direct / scale,
        "bias": np.array([-4]),
        "kind_bias": np.zeros((kinds, FIRST)),
        "kind_out": np.zeros((kinds, SECOND)),
        "kind_direct": np.zeros((kinds, FEATURES)),
    }
    return {name: each.astype(np.float32) for name, each in weights.items()}


def _batches(hidden: I32, steps: int, random: np.random.Generator) -> I64:
    """Examples in random order, each about as often as the root of its hidden answers."""
    if not steps:
        return np.zeros((0, BATCH), np.int64)
    ends = np.cumsum(np.sqrt(hidden))
    drawn = np.searchsorted(ends, np.linspace(0, ends[-1], steps * BATCH, endpoint=False))
    return random.permutation(drawn).reshape(steps, BATCH)
