"""Simulated patients, as a task meets them."""

import functools
import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from semory.attractor.damage import LEVELS
from semory.attractor.lesions import Lesion
from semory.attractor.model import AttractorModel, Trials
from semory.attractor.patterns import Semantics
from semory.attractor.validation import finite, freeze, signs
from semory.core.arrays import Array
from semory.core.errors import InputError

Scores = dict[str, Array]
"""For each measure, patients by items. NaN marks an item to which the measure does not apply."""


class Cohort:
    """Simulated patients, on whom a task is run. Each is one repeat of a lesion of one model.

    `len(cohort)` counts them. Trials hold arrays of patients by items: the final `states`, whether
    they `settled`, their `closeness` to each concept and group, and the concept or group `named`.
    A `purpose` names a random stream: the same purpose gives the same outcome, and another gives
    an independent one under the same damage.
    """

    def __init__(
        self, model: AttractorModel, lesion: Lesion, repeats: range = range(1), seed: int = 0
    ) -> None:
        self._model, self._lesion = model, lesion.among(model.sites)
        self._repeats, self._seed = repeats, seed

    def __len__(self) -> int:
        return len(self._repeats)

    @property
    def concepts(self) -> tuple[str, ...]:
        """The names of the concepts."""
        return self._model.concepts

    @property
    def targets(self) -> Array:
        """Each item's place among the concepts. An item is named correctly if this is `named`."""
        return self._model.items.concepts

    @property
    def inputs(self) -> Array:
        """Each item's input to the pathway."""
        return self._model.items.inputs

    @property
    def semantics(self) -> Semantics:
        """The concepts' intact patterns, and their hierarchy."""
        return self._model.semantics

    @functools.cached_property
    def trials(self) -> Trials:
        """The trials of picture naming, which any task may read."""
        trials = self._model.trials(self._lesion, self._repeats, self._seed)
        freeze(*trials)
        return trials

    def show(self, purpose: str, inputs: ArrayLike | None = None) -> Trials:
        """New trials of the items, or of other `inputs`, which may be a stack for the patients."""
        shown = self.inputs
        if inputs is not None:
            shown = finite(_as_rows(inputs), "inputs", shown.shape[1])
            shown = shown.reshape(np.atleast_2d(inputs).shape)
        return self._model.trials(
            self._lesion, self._repeats, self._seed, shown, purpose=self._stream(purpose)
        )

    def settle(self, purpose: str, cues: ArrayLike) -> Trials:
        """New trials in which the memory starts at rows of -1 and +1, without the pathway."""
        rows = signs(_as_rows(cues), "cues", self._model.memory.units)
        starts = rows.reshape(np.atleast_2d(cues).shape)
        return self._model.trials_from(
            starts, self._lesion, self._repeats, self._seed, purpose=self._stream(purpose)
        )

    def word_meanings(self) -> Array:
        """The state that each concept's word evokes in each patient.

        A word starts the memory at its concept's pattern, so only damage to the memory affects it.
        """
        patterns = self.semantics.patterns.astype(np.float32)
        if any("memory" in each.sites for each in (*self._model.lesions, self._lesion)):
            return self.settle("words", patterns).states
        return np.broadcast_to(patterns, (len(self), *patterns.shape))

    def retrained(self, concepts: Iterable[str], epochs: int) -> Trials:
        """The trials of picture naming after each patient has relearnt some concepts."""
        patients = (self._model.lesioned(self._lesion, self._seed, n) for n in self._repeats)
        chosen = [concepts] if isinstance(concepts, str) else list(concepts)
        trials = [each.relearn(chosen, epochs).trials(seed=self._seed) for each in patients]
        return Trials(*map(np.concatenate, zip(*trials, strict=True)))

    def random(self, purpose: str, *shape: int) -> Array:
        """For each patient, an array of uniform numbers from 0 to 1, in steps of 1/65,536."""
        draws = self._lesion.draws(
            self._stream(purpose), self._seed, self._repeats, 1, math.prod(shape)
        )
        return np.asarray(draws.reshape(len(self), *shape) / LEVELS)

    def _stream(self, purpose: str) -> str:
        if not isinstance(purpose, str):
            raise InputError('First give the purpose, as text: cohort.show("retest", inputs).')
        # A site's name is taken: it is the purpose for which the damage is drawn.
        return f"task {purpose}" if purpose in self._model.sites else purpose


def _as_rows(values: ArrayLike) -> Array:
    array = np.atleast_2d(values)
    return array.reshape(-1, array.shape[-1])
