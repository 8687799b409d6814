"""The direct route: from perceptual input, through hidden units, to the memory's start state."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import ClassVar

import numpy as np

from semory.attractor.backpropagation import PAPER_HIDDEN, RATE, Learner, learner_for, sign
from semory.attractor.validation import expect, freeze
from semory.core.arrays import Array
from semory.core.checks import whole
from semory.core.errors import TrainingError, listing
from semory.core.streams import stream
from semory.core.threads import serial_products

MOST_HIDDEN = 10_000

_DEVIATION = 3.0  # Of the first weights, times the root of a unit's number of inputs.
_DETECTED = 3.0  # A detector's least net input from its own items, and minus its most from others.


@dataclass(frozen=True, eq=False, repr=False)
class Pathway:
    """Two layers of weights, each as senders by receivers, and their receivers' biases.

    Hidden units are logistic, scaled to run from 0 to 2. A semantic unit starts at the sign of its
    net input.
    """

    sites: ClassVar = {"input-hidden": "input_hidden", "hidden-semantic": "hidden_semantic"}
    """The layer that a lesion at each site damages."""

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
        wrong_rows: Callable[[Array], Array] | None = None,
        names: Sequence[object] | None = None,
    ) -> "Pathway":
        """Train until every input gives every bit of its target.

        `wrong_rows` replaces that test: it takes the start states and says which are still wrong.
        """
        inputs, targets = np.asarray(inputs, np.float32), np.asarray(targets, np.float32)
        rng, size = stream(seed, "pathway"), whole(hidden, "hidden", most=MOST_HIDDEN)
        shapes = (inputs.shape[1], size), (size, targets.shape[1])
        first, second = (rng.normal(0, _DEVIATION / math.sqrt(s[0]), s) for s in shapes)
        layers = first, np.zeros(size), second, np.zeros(targets.shape[1])
        with serial_products():
            learner = learner_for(layers, inputs, targets)
            wrong = learner.learn(targets, rng, wrong_rows)
            if wrong.any():
                failing = dict.fromkeys(compress(names or range(len(wrong)), wrong))
                raise TrainingError(
                    f"With {size} hidden units the pathway still misnames {listing(failing)}. "
                    "Check their labels, or use more hidden units or a larger map."
                )
            return cls(*learner.learnt_layers())

    @classmethod
    def direct(cls, inputs: Array, concepts: Array, patterns: Array) -> "Pathway | None":
        """One hidden unit to detect each concept and send its pattern, if no bit is then wrong.

        It takes no training, which for thousands of concepts is most of the work.
        """
        own, centred = concepts[:, None] == np.arange(len(patterns)), inputs - inputs.mean(axis=0)
        detectors = np.zeros((len(patterns), inputs.shape[1]), np.float32)
        np.add.at(detectors, concepts, centred)
        with serial_products():
            net = inputs @ detectors.T
        least, most = net.min(0, where=own, initial=np.inf), net.max(0, where=~own, initial=-np.inf)
        if (least <= most).any():
            return None
        gain, middle = 2 * _DETECTED / (least - most), (least + most) / 2
        hidden = np.tanh(gain * (net - middle)) + 1
        if (hidden[own] < hidden.sum(axis=1, where=~own) + 0.1).any():
            return None
        # With every detector silent, the bias starts the memory from what most concepts share.
        bias = 1e-3 * patterns.mean(axis=0, dtype=np.float32)
        first = np.ascontiguousarray(gain * detectors.T)
        return cls(first, -gain * middle, patterns.astype(np.float32), bias)

    def retrained(
        self, inputs: Array, targets: Array, epochs: int, spared: Mapping[str, Array]
    ) -> "Pathway":
        """The pathway after more epochs on some rows. Lost connections stay lost."""
        learner = Learner(list(vars(self).values()), inputs)
        learner.rate = RATE / 5  # Larger steps overwrite what the untreated items rely on.
        layers = dict(zip(vars(self), learner.layers, strict=True))
        for _ in range(epochs):
            learner.step(inputs, targets, *learner.forward(inputs))
            for site in spared.keys() & self.sites:
                layers[self.sites[site]] *= spared[site]
        return Pathway(*learner.learnt_layers())

    def start_states(self, inputs: Array) -> Array:
        """The memory's start state for each input. Either layer may be a stack of lesioned ones."""
        hidden = np.tanh(inputs @ self.input_hidden + self.hidden_bias) + 1
        return sign(hidden @ self.hidden_semantic + self.semantic_bias)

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
