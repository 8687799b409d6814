"""How the pathway learns: back-propagation of cross-entropy, with Adam (section 3.3).

`layers` are the input-hidden weights, the hidden biases, the hidden-semantic weights and the
semantic biases.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from semory.core.adam import adam
from semory.core.arrays import Array
from semory.core.threads import check_stop

PAPER_HIDDEN = 40
RATE = 0.01

_LEAST_NET = 0.02  # A net input this far from zero keeps its sign under any rounding.
_BATCH = 192
_PATIENCE = 6_000  # Steps without progress after which training has failed.


class Learner:
    """Weights in training, as views of one vector that Adam steps."""

    hidden_offset, rate = 1, RATE
    easy_margin = 2.0
    """A row whose net inputs are all this far on the right side is seldom shown."""
    epochs_a_round, rate_patience = 3, 30
    """The learning rate falls after `rate_patience` rounds without progress."""

    def __init__(self, layers: Sequence[Array], inputs: Array) -> None:
        self.inputs, self.steps = inputs, 0
        self.flat = np.concatenate([layer.ravel() for layer in layers], dtype=np.float32)
        self.flat_gradient, self.mean, self.square = np.zeros((3, len(self.flat)), np.float32)
        self.layers = _shaped_like(layers, self.flat)
        self.gradients = _shaped_like(layers, self.flat_gradient)

    def forward(self, inputs: Array) -> tuple[Array, Array]:
        """`h = tanh(x W1 + b1)`, and the semantic units' `net = (h + 1) W2 + b2`."""
        first, hidden_bias, second, semantic_bias = self.layers
        hidden = np.tanh(inputs.dot(first) + hidden_bias)  # `dot` starts sooner than `@` does.
        return hidden, (hidden + self.hidden_offset).dot(second) + semantic_bias

    def step(self, inputs: Array, targets: Array, hidden: Array, net: Array) -> None:
        """Descend the gradient of `sum log(1 + exp(-2 target net))`, the cross-entropy."""
        check_stop()
        error = np.tanh(net) - targets
        hidden_error = error.dot(self.layers[2].T) * (1 - hidden * hidden)
        np.dot(inputs.T, hidden_error, out=self.gradients[0])
        np.add.reduce(hidden_error, out=self.gradients[1])
        np.dot((hidden + self.hidden_offset).T, error, out=self.gradients[2])
        np.add.reduce(error, out=self.gradients[3])
        self.steps += 1
        rate = self.rate * math.sqrt(1 - 0.99**self.steps) / (1 - 0.9**self.steps)
        adam(self.flat, self.flat_gradient, self.mean, self.square, np.float32(rate))

    def learn(
        self, targets: Array, rng: np.random.Generator, wrong_rows: Callable[[Array], Array] | None
    ) -> Array:
        """Train until no row is wrong or progress stops, and say which rows are wrong."""
        fewest, improved, idle, slowest = math.inf, 0, 0, self.rate / 20
        while True:
            hidden, net = self.forward(self.inputs)
            aligned = net * targets
            weak = aligned < _LEAST_NET
            wrong = weak if wrong_rows is None else wrong_rows(sign(net))[:, None]
            faults = int(np.count_nonzero(weak))
            if faults < 0.95 * fewest:
                fewest, improved, idle = faults, self.steps, 0
            if not np.count_nonzero(wrong) or self.steps - improved > _PATIENCE:
                return np.asarray(wrong.any(axis=1))
            if len(targets) <= _BATCH:
                self.step(self.inputs, targets, hidden, net)
                continue
            if idle == self.rate_patience:
                self.rate, idle = max(0.6 * self.rate, slowest), 0
            self._round(targets, aligned.min(axis=1) < self.easy_margin, rng)
            idle += 1

    def _round(self, targets: Array, hard: Array, rng: np.random.Generator) -> None:
        """Minibatches of the hard rows, with a few easy ones so that they are not forgotten."""
        chosen = np.flatnonzero(hard | (rng.random(len(hard)) < 0.05))
        for _ in range(self.epochs_a_round):
            for batch in np.array_split(rng.permutation(chosen), -(-len(chosen) // _BATCH)):
                inputs = self.inputs[batch]
                self.step(inputs, targets[batch], *self.forward(inputs))

    def learnt_layers(self) -> list[Array]:
        return [layer.copy() for layer in self.layers]


class _WhitenedLearner(Learner):
    """The same network in coordinates where it learns many rows far sooner.

    Inputs are centred and partly decorrelated, and hidden units centred. The more rows there are,
    the finer the differences that must be learnt, so the further the decorrelation goes.
    """

    hidden_offset = 0

    def __init__(self, layers: Sequence[Array], inputs: Array) -> None:
        self.centre = inputs.mean(axis=0)
        centred = inputs - self.centre
        variances, axes = np.linalg.eigh((centred.T @ centred).astype(float) / len(inputs))
        damped = np.abs(variances) + variances.mean() * 1_000 / len(inputs)
        gain = 0.5 / math.sqrt((variances / damped).mean())
        self.whitening = ((gain * axes / np.sqrt(damped)) @ axes.T).astype(np.float32)
        super().__init__(layers, centred @ self.whitening)
        self.rate = 3 * RATE * math.sqrt(40 / len(layers[1]))

    def learnt_layers(self) -> list[Array]:
        first, hidden_bias, second, semantic_bias = self.layers
        first = self.whitening @ first
        biases = hidden_bias - self.centre @ first, semantic_bias - second.sum(axis=0)
        return [first, biases[0], second.copy(), biases[1]]


class _LeastSquaresLearner(_WhitenedLearner):
    """A network for large material, whose first weights come from least squares.

    From random weights, tens of thousands of steps go by before noisy items of a few hundred
    concepts are told apart. So one hidden unit starts as the detector of each concept, and the
    second layer starts as the best linear map from the hidden units.
    """

    easy_margin, epochs_a_round, rate_patience = 3.0, 2, 3

    def __init__(
        self, layers: Sequence[Array], inputs: Array, targets: Array, concepts: Array
    ) -> None:
        super().__init__(layers, inputs)
        first, hidden_bias, second, semantic_bias = self.layers
        count, self.rate = concepts.max() + 1, RATE * math.sqrt(100 / len(second))
        members = np.eye(count, dtype=np.float32)[concepts]
        detectors = _least_squares(self.inputs, members)
        own = ((self.inputs @ detectors) * members).sum(axis=0) / members.sum(axis=0)
        first[:, :count], hidden_bias[:count] = 6 * detectors / own.clip(1e-3), -3
        hidden = self.forward(self.inputs)[0]
        second[:] = 3 * _least_squares(hidden - hidden.mean(axis=0), targets)
        semantic_bias[:] = 3 * targets.mean(axis=0) - hidden.mean(axis=0) @ second


def learner_for(layers: Sequence[Array], inputs: Array, targets: Array) -> Learner:
    """The plainest learner that is quick. Plain back-propagation's weights best bear a lesion."""
    hidden = len(layers[1])
    if len(inputs) > _BATCH and hidden > PAPER_HIDDEN:
        places: dict[bytes, int] = {}
        concepts = [places.setdefault(row.tobytes(), len(places)) for row in targets > 0]
        if len(places) <= hidden:
            return _LeastSquaresLearner(layers, inputs, targets, np.array(concepts))
    return (_WhitenedLearner if 2 * len(inputs) > inputs.shape[1] else Learner)(layers, inputs)


def sign(net: Array) -> Array:
    """-1 or +1, and never 0."""
    return np.copysign(np.float32(1), net)


def _shaped_like(layers: Sequence[Array], vector: Array) -> list[Array]:
    parts = np.split(vector, np.cumsum([layer.size for layer in layers])[:-1])
    return [part.reshape(layer.shape) for part, layer in zip(parts, layers, strict=True)]


def _least_squares(centred: Array, targets: Array) -> Array:
    """The weights of a ridge regression."""
    gram = (centred.T @ centred).astype(float)
    gram[np.diag_indices(len(gram))] += 0.01 * gram.diagonal().mean() + 1e-9
    return np.linalg.solve(gram, centred.T @ targets).astype(np.float32)
