"""Train a ranker by back-propagation, on queries whose answers were hidden.

With z the scores, the loss of a query is the mean over its hidden answers of

    log(1 + sum over wrong candidates of exp(z_wrong - z_answer))

plus a little logistic loss, which gives the scores a level as well as an order. The ranker's arrays
by kind are trained as a shared array plus each kind's own offset, `kind_NAME`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from semory.core.adam import adam
from semory.core.arrays import F32, I32, I64, Array, Mask
from semory.prediction.evidence.feature_list import Feature
from semory.prediction.ranker.perceptron import Ranker

FIRST, SECOND = 64, 32
"""The sizes of the hidden layers."""
_LEARNING_RATE = 0.008
_LAYER_RATE = 0.018
"""The length of a step of the two hidden layers, along each of its singular directions."""
_WARM_UP = 0.07
_RELATIVE_RATE = {"skip": 0.1, "kind_skip": 0.2, "kind_out": 0.3}
_LAYER_DECAY, _KIND_DECAY = 0.03, 0.3
_LOGISTIC_WEIGHT = 0.1
_NOISE = 0.12
"""Added to the features in training. Without it, the ranker comes to know a small graph's nodes by
their features, and learns that the very facts that the file lacks are false."""


class Examples(NamedTuple):
    """Training queries. Each has rows of candidates: hidden answers, and then sampled negatives."""

    features: F32
    negatives: F32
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
    """Takes a step for each row of `batches`, at a rate that warms up and then falls to 0.

    The hidden layers follow Muon, which gets further than Adam in few steps. The rest follow Adam.
    """

    def __init__(
        self,
        examples: Examples,
        features: Sequence[Feature],
        kinds: int,
        batches: I64,
        random: np.random.Generator,
    ) -> None:
        self.examples, self.names, self.done = examples, tuple(each.name for each in features), 0
        self.batches = batches
        sample = examples.features[:: 1 + len(examples.kind) // 2000].reshape(-1, len(features))
        sample = sample if len(sample) else np.zeros((1, len(features)), np.float32)
        self.centre, self.scale = sample.mean(0), 1 / (sample.std(0) + np.float32(0.3))
        self.priors = np.array([each.prior for each in features], np.float32)
        self.weights = _initial_weights(self.priors / self.scale, kinds + 1, random)
        self.moments = {name: np.zeros((2, w.size), np.float32) for name, w in self.weights.items()}
        # The noise is drawn once, and each step takes another slice of it.
        rows = 8 * batches.shape[1] * examples.features.shape[1]
        self.noise = _NOISE * random.standard_normal((rows, len(features)), np.float32)

    def train(self, steps: int) -> None:
        """Take up to so many more steps."""
        for batch in self.batches[self.done : self.done + steps]:
            self.done += 1
            steps = len(self.batches)
            schedule = min(self.done / (_WARM_UP * steps), 1 - (self.done - 1) / steps)
            for name, gradient in self.gradients(batch).items():
                update = self._muon if name in ("first", "second") else self._adam
                update(name, gradient, schedule)

    def ranker(self) -> Ranker:
        """The ranker so far, with the standardising of its inputs folded in.

        A later relation has no path rules, unlike those that were trained on. So the last row of
        the arrays by kind is half what was learned, and half the features' priors.
        """
        w = self.weights
        first, skip = w["first"] * self.scale[:, None], (w["skip"] + w["kind_skip"]) * self.scale
        out = w["out"] + w["kind_out"]
        out[-1], skip[-1] = out[-1] / 2, (skip[-1] + self.priors) / 2
        return Ranker(
            self.names,
            first,
            w["first_bias"] + w["kind_first_bias"] - self.centre @ first,
            1 + w["kind_gain"],
            w["second"].copy(),
            w["second_bias"].copy(),
            out,
            skip,
            w["bias"] - skip @ self.centre,
        )

    def gradients(self, batch: I64) -> dict[str, F32]:
        """The gradient of the loss on some examples, for each array of weights."""
        w, kind, x = self.weights, self.examples.kind[batch], self._inputs(batch)
        queries, rows, inputs = x.shape
        h1 = (x.reshape(-1, inputs) @ w["first"]).reshape(queries, rows, FIRST)
        h1 += (w["first_bias"] + w["kind_first_bias"][kind])[:, None]
        active, gain = np.maximum(h1, 0, out=h1), 1 + w["kind_gain"][kind, None]
        h1 = (active * gain).reshape(-1, FIRST)
        h2 = h1 @ w["second"]
        h2 += w["second_bias"]
        h2 = np.maximum(h2, 0, out=h2).reshape(queries, rows, SECOND)
        out, skip = w["out"] + w["kind_out"][kind], w["skip"] + w["kind_skip"][kind]
        scores = (h2 @ out[..., None] + x @ skip[..., None])[..., 0] + w["bias"]

        d_scores = self._loss_gradient(batch, scores)
        d_h2 = (d_scores[..., None] * out[:, None] * (h2 > 0)).reshape(-1, SECOND)
        d_h1 = (d_h2 @ w["second"].T).reshape(queries, rows, FIRST)
        d_gain = np.einsum("qrh,qrh->qh", d_h1, active)
        d_h1 *= gain
        d_h1 *= active > 0
        gradients = {
            "first": x.reshape(-1, inputs).T @ d_h1.reshape(-1, FIRST),
            "second": h1.T @ d_h2,
            "second_bias": np.ones(queries * rows, np.float32) @ d_h2,
            "bias": d_scores.sum().reshape(1),
        }
        by_query = {
            "first_bias": np.ones(rows, np.float32) @ d_h1,
            "gain": d_gain,
            "out": (d_scores[:, None] @ h2)[:, 0],
            "skip": (d_scores[:, None] @ x)[:, 0],
        }
        kinds = np.unique(kind)
        one_hot = (kinds[:, None] == kind).astype(np.float32)
        for name, gradient in by_query.items():
            by_kind = gradients[f"kind_{name}"] = np.zeros_like(w[f"kind_{name}"])
            by_kind[kinds] = one_hot @ gradient
            if name in w:
                gradients[name] = gradient.sum(0)
        return gradients

    def _inputs(self, batch: I64) -> F32:
        """The examples' features, with noise, standardised."""
        x = self.examples.features[batch]
        rows = x.shape[0] * x.shape[1]
        shift = 1009 * self.done % (len(self.noise) - rows)
        x += self.noise[shift : shift + rows].reshape(x.shape)
        x -= self.centre
        x *= self.scale
        return x

    def _loss_gradient(self, batch: I64, scores: F32) -> F32:
        """The gradient of the loss with respect to the scores."""
        _, negatives, _, answers, hidden = self.examples
        negatives, answers = negatives[batch], answers[batch, None]
        target = ((np.arange(scores.shape[1]) < answers) / answers).astype(np.float32)
        odds = np.exp(scores.clip(-30, 30))
        wrong = (odds * negatives).sum(1, keepdims=True)
        weight = target / (odds + wrong)
        softmax = odds * negatives * weight.sum(1, keepdims=True) - weight * wrong
        logistic = (negatives * odds / hidden[batch, None] - target) / (1 + odds)
        return np.array((softmax + _LOGISTIC_WEIGHT * logistic) / len(batch), np.float32)

    def _muon(self, name: str, gradient: F32, schedule: float) -> None:
        weights, mean = self.weights[name], self.moments[name][0].reshape(gradient.shape)
        mean += 0.1 * (gradient - mean)
        weights *= 1 - schedule * _LEARNING_RATE * _LAYER_DECAY
        weights -= schedule * _LAYER_RATE * _orthogonalised(mean + 0.1 * (gradient - mean))

    def _adam(self, name: str, gradient: F32, schedule: float) -> None:
        weights, (mean, square) = self.weights[name].reshape(-1), self.moments[name]
        rate = schedule * _LEARNING_RATE
        step = rate * _RELATIVE_RATE.get(name, 1) * (1 - 0.99**self.done) ** 0.5
        adam(weights, gradient.ravel(), mean, square, np.float32(step))
        if name.startswith("kind_"):
            weights *= 1 - rate * _KIND_DECAY
            # All kinds share one step size, so a rare kind moves little.
            square.fill(square.sum() / len(square))


def _orthogonalised(matrix: F32) -> F32:
    """The matrix with its singular values all near 1, by Newton-Schulz with Muon's coefficients."""
    matrix = matrix / (np.linalg.norm(matrix) + np.float32(1e-12))
    for _ in range(5):
        gram = matrix.T.copy() @ matrix  # Without the copy, NumPy picks a slower routine.
        matrix = 3.4445 * matrix + matrix @ (2.0315 * gram @ gram - 4.775 * gram)
    return matrix


def _initial_weights(priors: F32, kinds: int, random: np.random.Generator) -> dict[str, F32]:
    """Weights with which the score is the features' priors, through the skip connection."""
    inputs = len(priors)
    weights: dict[str, Array] = {
        "first": random.normal(0, inputs**-0.5, (inputs, FIRST)),
        "first_bias": np.zeros(FIRST),
        "second": random.normal(0, (2 / FIRST) ** 0.5, (FIRST, SECOND)),
        "second_bias": np.zeros(SECOND),
        "out": np.zeros(SECOND),
        "skip": priors,
        "bias": np.array([-4]),
        "kind_first_bias": np.zeros((kinds, FIRST)),
        "kind_gain": np.zeros((kinds, FIRST)),
        "kind_out": np.zeros((kinds, SECOND)),
        "kind_skip": np.zeros((kinds, inputs)),
    }
    return {name: each.astype(np.float32) for name, each in weights.items()}
