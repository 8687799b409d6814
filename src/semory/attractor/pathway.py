"""The direct route: from perceptual input, through hidden units, to the memory's start state."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from semory.attractor._arrays import expect, freeze
from semory.core.adam import adam
from semory.core.arrays import Array
from semory.core.checks import whole
from semory.core.errors import TrainingError, listing
from semory.core.streams import stream
from semory.core.threads import check_stop, serial_products

PAPER_HIDDEN = 40
MOST_HIDDEN = 10_000

_RATE = 0.01
_SPREAD = 3.0  # Of the first weights, times the root of a unit's number of inputs.
_CLEAR = 0.02  # A net input this far from zero keeps its sign under any rounding.
_BATCH = 192
_PATIENCE = 6_000  # Steps without progress after which training has failed.


@dataclass(frozen=True, eq=False, repr=False)
class Pathway:
    """Two layers of weights, each as senders by receivers, and their receivers' biases.

    Hidden units are logistic, scaled to run from 0 to 2. A semantic unit starts at the sign of its
    net input.
    """

    input_hidden: Array
    hidden_bias: Array
    hidden_semantic: Array
    semantic_bias: Array

    @classmethod
    def train(
        cls,
        inputs: Array,
        targets: Array,
        hidden: int = PAPER_HIDDEN,
        seed: int = 0,
        strays: Callable[[Array], Array] | None = None,
        names: Sequence[object] | None = None,
    ) -> "Pathway":
        """Back-propagate cross-entropy, with Adam, until every input gives every bit of its target.

        `strays` replaces that test: it takes the start states and says which rows are still wrong.
        """
        inputs, targets = np.asarray(inputs, np.float32), np.asarray(targets, np.float32)
        random, size = stream(seed, "pathway"), whole(hidden, "hidden", most=MOST_HIDDEN)
        shapes = (inputs.shape[1], size), (size, targets.shape[1])
        first, second = (random.normal(0, _SPREAD / math.sqrt(s[0]), s) for s in shapes)
        start = cls(first, np.zeros(size), second, np.zeros(targets.shape[1]))
        with serial_products():
            learner = _learner(start, inputs, targets)
            wrong = learner.learn(targets, random, strays)
            if wrong.any():
                failing = dict.fromkeys(compress(names or range(len(wrong)), wrong))
                raise TrainingError(
                    f"With {size} hidden units the pathway still misnames {listing(failing)}. "
                    "Check their labels, or use more hidden units or a larger map."
                )
            return learner.pathway()

    def retrained(
        self, inputs: Array, targets: Array, epochs: int, spared: Mapping[str, Array]
    ) -> "Pathway":
        """The pathway after more epochs on some rows. Lost connections stay lost."""
        learner = _Learner(self, inputs, spared)
        learner.rate = _RATE / 5  # Larger steps overwrite what the untreated items rely on.
        for _ in range(epochs):
            learner.step(inputs, targets, *learner.forward(inputs))
        return learner.pathway()

    def start_states(self, inputs: Array) -> Array:
        """The memory's start state for each input. Either layer may be a stack of lesioned ones."""
        hidden = np.tanh(inputs @ self.input_hidden + self.hidden_bias) + 1
        return _signs(hidden @ self.hidden_semantic + self.semantic_bias)

    def verify(self) -> None:
        """Check a loaded pathway."""
        expect(self.input_hidden, "The pathway", np.float32, None, None)
        expect(self.hidden_semantic, "The pathway", np.float32, self.input_hidden.shape[1], None)
        expect(self.hidden_bias, "The pathway", np.float32, self.input_hidden.shape[1])
        expect(self.semantic_bias, "The pathway", np.float32, self.hidden_semantic.shape[1])

    def __post_init__(self) -> None:
        freeze(*vars(self).values())

    def __repr__(self) -> str:
        return "Pathway({}-{}-{} units)".format(len(self.input_hidden), *self.hidden_semantic.shape)


class _Learner:
    """Weights in training, as views of one vector that Adam steps."""

    offset, rate = 1, _RATE
    safe = 2.0
    """A row whose net inputs are all this far on the right side needs little practice."""
    passes, lull = 3, 30
    """Passes in a round of practice, and rounds without progress after which steps shrink."""

    def __init__(
        self, start: Pathway, inputs: Array, spared: Mapping[str, Array] | None = None
    ) -> None:
        layers = list(vars(start).values())
        self.inputs, self.steps = inputs, 0
        self.flat = np.concatenate([layer.ravel() for layer in layers], dtype=np.float32)
        self.gradient, self.mean, self.square = np.zeros((3, len(self.flat)), np.float32)
        ends = np.cumsum([layer.size for layer in layers])
        self.layers, self.slopes = (
            [
                vector[end - a.size : end].reshape(a.shape)
                for a, end in zip(layers, ends, strict=True)
            ]
            for vector in (self.flat, self.gradient)
        )
        sites = {"input-hidden": self.layers[0], "hidden-semantic": self.layers[2]}
        self.masks = [(sites[site], mask) for site, mask in (spared or {}).items() if site in sites]

    def forward(self, inputs: Array) -> tuple[Array, Array]:
        first, hidden_bias, second, semantic_bias = self.layers
        hidden = np.tanh(inputs.dot(first) + hidden_bias)  # `dot` starts sooner than `@` does.
        return hidden, (hidden + self.offset).dot(second) + semantic_bias

    def step(self, inputs: Array, targets: Array, hidden: Array, net: Array) -> None:
        check_stop()
        error = np.tanh(net) - targets
        blame = error.dot(self.layers[2].T) * (1 - hidden * hidden)
        np.dot(inputs.T, blame, out=self.slopes[0])
        np.add.reduce(blame, out=self.slopes[1])
        np.dot((hidden + self.offset).T, error, out=self.slopes[2])
        np.add.reduce(error, out=self.slopes[3])
        self.steps += 1
        rate = self.rate * math.sqrt(1 - 0.99**self.steps) / (1 - 0.9**self.steps)
        adam(self.flat, self.gradient, self.mean, self.square, np.float32(rate))
        for weights, mask in self.masks:
            weights *= mask

    def learn(
        self, targets: Array, random: np.random.Generator, strays: Callable[[Array], Array] | None
    ) -> Array:
        """Train until no row is wrong or progress stops, and say which rows are wrong."""
        fewest, improved, idle, slowest = math.inf, 0, 0, self.rate / 20
        while True:
            hidden, net = self.forward(self.inputs)
            aligned = net * targets
            unclear = aligned < _CLEAR
            wrong = unclear if strays is None else strays(_signs(net))[:, None]
            faults = int(np.count_nonzero(unclear))
            if faults < 0.95 * fewest:
                fewest, improved, idle = faults, self.steps, 0
            if not np.count_nonzero(wrong) or self.steps - improved > _PATIENCE:
                return np.asarray(wrong.any(axis=1))
            if len(targets) <= _BATCH:
                self.step(self.inputs, targets, hidden, net)
                continue
            if idle == self.lull:
                self.rate, idle = max(0.6 * self.rate, slowest), 0
            self._practise(targets, aligned.min(axis=1) < self.safe, random)
            idle += 1

    def _practise(self, targets: Array, hard: Array, random: np.random.Generator) -> None:
        """Passes over the hard rows, with a few easy ones so that they are not forgotten."""
        chosen = np.flatnonzero(hard | (random.random(len(hard)) < 0.05))
        for _ in range(self.passes):
            for batch in np.array_split(random.permutation(chosen), -(-len(chosen) // _BATCH)):
                inputs = self.inputs[batch]
                self.step(inputs, targets[batch], *self.forward(inputs))

    def pathway(self) -> Pathway:
        return Pathway(*(layer.copy() for layer in self.layers))


class _Whitened(_Learner):
    """The same network in coordinates where it learns many rows far sooner.

    Inputs are centred and partly decorrelated, and hidden units centred. The more rows there are,
    the finer the differences that must be learnt, so the further the decorrelation goes.
    """

    offset = 0

    def __init__(self, start: Pathway, inputs: Array) -> None:
        self.centre = inputs.mean(axis=0)
        centred = inputs - self.centre
        sizes, axes = np.linalg.eigh((centred.T @ centred).astype(float) / len(inputs))
        damped = np.abs(sizes) + sizes.mean() * 1_000 / len(inputs)
        gain = 0.5 / math.sqrt((sizes / damped).mean())
        self.turn = ((gain * axes / np.sqrt(damped)) @ axes.T).astype(np.float32)
        super().__init__(start, centred @ self.turn)
        self.rate = 3 * _RATE * math.sqrt(40 / len(start.hidden_bias))

    def pathway(self) -> Pathway:
        first, hidden_bias, second, semantic_bias = self.layers
        first = self.turn @ first
        biases = hidden_bias - self.centre @ first, semantic_bias - second.sum(axis=0)
        return Pathway(first, biases[0], second.copy(), biases[1])


class _Primed(_Whitened):
    """A network for large material, whose first weights come from least squares.

    From random weights, tens of thousands of steps go by before noisy items of a few hundred
    concepts are told apart. So one hidden unit starts as the detector of each concept, and the
    second layer starts as the best linear map from the hidden units.
    """

    safe, passes, lull = 3.0, 2, 3

    def __init__(self, start: Pathway, inputs: Array, targets: Array, concepts: Array) -> None:
        super().__init__(start, inputs)
        first, hidden_bias, second, semantic_bias = self.layers
        count, self.rate = concepts.max() + 1, _RATE * math.sqrt(100 / len(second))
        members = np.eye(count, dtype=np.float32)[concepts]
        detectors = _least_squares(self.inputs, members)
        own = ((self.inputs @ detectors) * members).sum(axis=0) / members.sum(axis=0)
        first[:, :count], hidden_bias[:count] = 6 * detectors / own.clip(1e-3), -3
        hidden = self.forward(self.inputs)[0]
        second[:] = 3 * _least_squares(hidden - hidden.mean(axis=0), targets)
        semantic_bias[:] = 3 * targets.mean(axis=0) - hidden.mean(axis=0) @ second


def _learner(start: Pathway, inputs: Array, targets: Array) -> _Learner:
    """The plainest way that is quick. Plain back-propagation's weights best bear a lesion."""
    if len(inputs) > _BATCH and len(start.hidden_bias) > PAPER_HIDDEN:
        places: dict[bytes, int] = {}
        concepts = [places.setdefault(row.tobytes(), len(places)) for row in targets > 0]
        if len(places) <= len(start.hidden_bias):
            return _Primed(start, inputs, targets, np.array(concepts))
    return (_Whitened if 2 * len(inputs) > inputs.shape[1] else _Learner)(start, inputs)


def _least_squares(centred: Array, targets: Array) -> Array:
    """The weights of a lightly damped regression."""
    gram = (centred.T @ centred).astype(float)
    gram[np.diag_indices(len(gram))] += 0.01 * gram.diagonal().mean() + 1e-9
    return np.linalg.solve(gram, centred.T @ targets).astype(np.float32)


def _signs(net: Array) -> Array:
    return np.copysign(np.float32(1), net)
