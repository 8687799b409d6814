"""The ranker: a multilayer perceptron with two hidden layers and a skip connection.

h1 = relu(x @ first + first_bias[kind]) * gain[kind]
h2 = relu(h1 @ second + second_bias)
score = h2 @ out[kind] + x @ skip[kind] + bias[kind]
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from semory.core.arrays import F32
from semory.core.checks import well_formed


@dataclass(frozen=True, eq=False)
class Ranker:
    """Arrays by kind have a last row for the relations that were added after learning."""

    features: tuple[str, ...]
    """The name of each input."""
    first: F32
    first_bias: F32
    gain: F32
    second: F32
    second_bias: F32
    out: F32
    skip: F32
    bias: F32

    def scores(self, kind: int, features: F32) -> F32:
        """A score for each row of features: about the log odds that it is an answer."""
        kind = min(kind, len(self.bias) - 1)
        # Each candidate is a product of its own. In one large product, BLAS rounds a row according
        # to its place, and equal candidates would not tie.
        h1 = _relu(features[:, None] @ self.first, self.first_bias[kind])
        h2 = _relu(h1 @ (self.gain[kind, :, None] * self.second), self.second_bias)[:, 0]
        skipped = np.einsum("ij,j->i", features, self.skip[kind])
        scores: F32 = np.einsum("ij,j->i", h2, self.out[kind]) + skipped + self.bias[kind]
        return scores

    def taking(self, features: Sequence[str]) -> "Ranker":
        """The same ranker for inputs in this order. They must include its own; others weigh 0."""
        places = [features.index(name) for name in self.features]
        first = np.zeros((len(features), self.first.shape[1]), np.float32)
        skip = np.zeros((len(self.skip), len(features)), np.float32)
        first[places], skip[:, places] = self.first, self.skip
        return replace(self, features=tuple(features), first=first, skip=skip)

    def is_sound(self, kinds: int) -> bool:
        """Whether every shape and number is as it should be. The layers may have any sizes."""
        if self.second.ndim != 2:
            return False
        inputs, (h1, h2), rows = len(set(self.features)), self.second.shape, kinds + 1
        shapes = {"first": (inputs, h1), "first_bias": (rows, h1), "gain": (rows, h1)}
        shapes |= {"second": (h1, h2), "out": (rows, h2), "skip": (rows, inputs)}
        return inputs == len(self.features) and all(
            well_formed(getattr(self, name), np.float32, shape, -1e4, 1e4)
            for name, shape in [*shapes.items(), ("second_bias", (h2,)), ("bias", (rows,))]
        )


def ensemble_scores(rankers: Sequence[Ranker], kind: int, features: F32) -> F32:
    """The mean score of some rankers that began from different weights."""
    total = np.add.reduce([ranker.scores(kind, features) for ranker in rankers])
    return np.asarray(total / len(rankers))


def _relu(product: F32, bias: F32) -> F32:
    product += bias
    return product.clip(0, np.inf, out=product)
