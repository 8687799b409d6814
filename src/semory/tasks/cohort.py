"""Simulated patients, as a task meets them."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from semory.attractor.damage import LEVELS
from semory.attractor.lesions import Lesion
from semory.attractor.model import AttractorModel
from semory.attractor.patterns import Semantics
from semory.attractor.trials import ClinicalPatients, Trials
from semory.attractor.validation import finite, freeze, signs
from semory.core.arrays import Array
from semory.core.checks import proportion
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
        self._patients = model.patients(lesion, repeats, seed)
        self._own: dict[str, Trials] = {}
        self._trials: Trials | None = None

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

    @property
    def clinical(self) -> bool:
        """Whether the model has the clinical preset, which `hear` and `think_of` need."""
        return self._model.settings.clinical

    @property  # Before Python 3.12, a cached property would make all threads take turns.
    def trials(self) -> Trials:
        """The trials of picture naming, which any task may read."""
        if self._trials is None:
            self._trials = self._patients.see("order", self.inputs)
            freeze(*self._trials)
        return self._trials

    def own_trials(self, task: str) -> Trials:
        """A task's trials of the items. Under the paper's preset they are those of naming."""
        if self.clinical and task not in self._own:
            self._own[task] = self.show(task)
        return self._own.get(task) or self.trials

    def show(self, purpose: str, inputs: ArrayLike | None = None, cue: float = 0) -> Trials:
        """New trials of the items, or of other `inputs`, which may be a stack for the patients.

        `cue` is the share of each item's word that is heard first. It is brief, so it only moves
        the start of the trial that far from rest.
        """
        shown = self.inputs
        if inputs is not None:
            shown = finite(_as_rows(inputs), "inputs", shown.shape[1])
            shown = shown.reshape(np.atleast_2d(inputs).shape)
        purpose = self._stream(purpose)
        if not proportion(cue, "cue"):
            return self._patients.see(purpose, shown)
        if shown.shape[-2] != len(self.targets):
            raise InputError("To cue other inputs, give one for each item.")
        patients = self._clinical("a cue")
        word = self.semantics.rest + patients.from_words(purpose, self.targets)
        return patients.drive(
            purpose, patients.from_pictures(purpose, shown), word, kept=float(cue)
        )

    def hear(self, purpose: str, concepts: ArrayLike, after: Trials | None = None) -> Trials:
        """Trials of the words of concepts, given by place. Each may follow `after` another."""
        patients, purpose = self._clinical("a route for words"), self._stream(purpose)
        given = patients.from_words(purpose, np.ravel(concepts))
        return patients.drive(purpose, given, after.states if after else None)

    def think_of(self, purpose: str, shares: ArrayLike, after: Trials | None = None) -> Trials:
        """Trials that are cued from within, by a row of each concept's share of activation.

        Shares that sum to 1 cue the memory as strongly as a word does.
        """
        rows = finite(_as_rows(shares), "shares", len(self.concepts))
        given = rows @ (self.semantics.patterns - self.semantics.rest)
        given = given.reshape(*np.atleast_2d(shares).shape[:-1], -1)
        patients = self._clinical("cues from the multichannel network")
        return patients.drive(self._stream(purpose), given, after.states if after else None)

    def likeness(self, purpose: str, states: Array, others: Array) -> Array:
        """How like each state each of the others seems: patients by states by others."""
        return self._patients.likeness(self._stream(purpose), states, others)

    def settle(self, purpose: str, cues: ArrayLike) -> Trials:
        """New trials in which the memory starts at rows of -1 and +1, without the pathway."""
        rows = signs(_as_rows(cues), "cues", self._model.memory.units)
        starts = rows.reshape(np.atleast_2d(cues).shape)
        return self._patients.start(self._stream(purpose), starts)

    def word_meanings(self) -> Array:
        """The state that each concept's word evokes in each patient.

        Under the paper's preset a word starts the memory at its concept's pattern, so only damage
        to the memory affects it.
        """
        if self.clinical:
            if "word meanings" not in self._own:
                self._own["word meanings"] = self.hear("words", range(len(self.concepts)))
            return self._own["word meanings"].states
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

    def _clinical(self, what: str) -> ClinicalPatients:
        if not isinstance(self._patients, ClinicalPatients):
            raise InputError(f"Only the clinical preset has {what}.")
        return self._patients

    def _stream(self, purpose: str) -> str:
        if not isinstance(purpose, str):
            raise InputError('First give the purpose, as text: cohort.show("retest", inputs).')
        # A site's name is taken: it is the purpose for which the damage is drawn.
        return f"task {purpose}" if purpose in self._model.sites else purpose


def _as_rows(values: ArrayLike) -> Array:
    array = np.atleast_2d(values)
    return array.reshape(-1, array.shape[-1])
