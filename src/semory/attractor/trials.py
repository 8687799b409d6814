"""Trials: from an input, through a damaged memory, to a response."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from semory.attractor import _graded
from semory.attractor.damage import TRIAL_NOISE, normal_quantiles, shrinkage
from semory.attractor.hopfield import SWEEPS, settle
from semory.attractor.lesions import Lesion, Site
from semory.attractor.lexicon import Lexicon, compete
from semory.attractor.pathway import Pathway
from semory.attractor.scoring import Criteria
from semory.attractor.settings import Settings
from semory.attractor.validation import freeze
from semory.core.arrays import Array
from semory.core.threads import check_stop, serial_products


class Trials(NamedTuple):
    """What a model did with some inputs, as arrays of repeats by inputs."""

    states: Array
    """The final states, with the units on a last axis. A dead unit's is 0."""
    settled: Array
    closeness: Array
    """To each of the hierarchy's nodes, on a last axis, in units."""
    named: Array
    """The node that was named, or -1. The nodes are the concepts, then the groups."""
    category: Array
    """The node of the category that met its criterion, or -1."""
    time: Array
    """The settling time, in sweeps."""


@dataclass(frozen=True, eq=False)
class Patients:
    """A model under each repeat of a lesion. Each site is damaged once, for all their trials.

    A repeat's trials depend on its number and on their `purpose`, and not on the other repeats.
    """

    sites: Mapping[str, Site]
    pathway: Pathway
    criteria: Criteria
    settings: Settings
    earlier: tuple[Lesion, ...]
    """The lesions that the model had already."""
    lesion: Lesion
    repeats: range
    seed: int
    tuned: bool
    """Whether a blank input means that nothing was recognised."""

    def see(self, purpose: str, inputs: Array, sweeps: int = SWEEPS) -> Trials:
        """Trials of inputs to the pathway."""
        return self.start(purpose, self.cues(inputs), sweeps)

    def cues(self, inputs: Array) -> Array:
        """What the pathway makes of its inputs."""
        layers = {layer: self.values(site) for site, layer in self.pathway.sites.items()}
        with serial_products():
            cues = replace(self.pathway, **layers).start_states(inputs)
        # What is not seen gives the memory no cue, and units at 0 stay there.
        return cues * inputs.any(axis=-1, keepdims=True) if self.tuned else cues

    def start(self, purpose: str, cues: Array, sweeps: int = SWEEPS) -> Trials:
        """Trials in which the memory starts at some cues."""
        purpose = f"{purpose} {self.lesion.site}"
        seeds = self.lesion.words(purpose, self.seed, self.repeats, cues.shape[-2])
        with serial_products():
            states, used = settle(self.values("memory"), cues, seeds, sweeps)
            if self._alive is not None:
                states *= self._alive
            closeness = self.criteria.closeness(states)
        named, category = (each.reshape(seeds.shape) for each in self.criteria.respond(closeness))
        closeness, time = closeness.reshape(*seeds.shape, -1), np.where(used < 0, sweeps, used)
        return Trials(states, used >= 0, closeness, named, category, time)

    def likeness(self, purpose: str, states: Array, others: Array) -> Array:
        """How like each state each of the others seems: patients by states by others."""
        return np.asarray(states @ others.swapaxes(-1, -2))

    def values(self, site: str) -> Array:
        """A site's values: a stack, with a layer for each patient, if the lesion changes them."""
        return self._damaged(site)[0]

    def _damaged(self, name: str) -> tuple[Array, Array]:
        if name not in self._cache:
            site, lesion = self.sites[name], self.lesion
            harms = lesion.damage != TRIAL_NOISE and (lesion.severity or callable(lesion.damage))
            self._cache[name] = (
                site.damaged(lesion, self.seed, self.repeats)
                if harms and name in lesion.sites
                else (site.values, np.array([site.step]))
            )
        return self._cache[name]

    @functools.cached_property
    def _cache(self) -> dict[str, tuple[Array, Array]]:
        return {}

    @functools.cached_property
    def _alive(self) -> Array | None:
        """The units that have a connection left in the memory, unless all have."""
        counts = self.values("memory")
        if counts is self.sites["memory"].values and not self.earlier:
            return None
        sends = counts.any(axis=-1)
        if self.settings.clinical:  # A unit that is the same in every pattern never had any.
            sends |= np.abs(self.criteria.semantics.rest) == 1
        return None if sends.all() else np.expand_dims(sends | counts.any(axis=-2), -2)


@dataclass(frozen=True, eq=False)
class ClinicalPatients(Patients):
    """Under the clinical preset: units are graded, the input stays on, and names compete."""

    lexicon: Lexicon

    def see(self, purpose: str, inputs: Array, sweeps: int = SWEEPS) -> Trials:
        return self.drive(purpose, self.from_pictures(purpose, inputs), sweeps=sweeps)

    def start(self, purpose: str, cues: Array, sweeps: int = SWEEPS) -> Trials:
        return self.drive(purpose, self._departure(cues), sweeps=sweeps)

    def from_pictures(self, purpose: str, inputs: Array) -> Array:
        """The input that the pathway gives the memory."""
        given = self._departure(self.cues(inputs))
        return np.asarray(given * self._passed(purpose, given.shape[-2], *self.pathway.sites))

    def from_words(self, purpose: str, concepts: Array) -> Array:
        """The input that some concepts' words give the memory."""
        given = self.values("word-semantic")[..., concepts, :]
        return np.asarray(given * self._passed(purpose, len(concepts), "word-semantic"))

    def drive(
        self,
        purpose: str,
        given: Array,
        after: Array | None = None,
        sweeps: int = SWEEPS,
        kept: float | None = None,
    ) -> Trials:
        """Trials in which the memory gets a steady input.

        They start at rest, or `after` other states, of which the share `kept` is left. That is by
        default the setting `carry_over`.
        """
        semantics, dynamics = self.criteria.semantics, self.settings.dynamics
        count, nodes = given.shape[-2], len(semantics.vectors)
        noise = dynamics.noise * self._normal(f"{purpose} noise", count, 1 + nodes)
        inputs = dynamics.input_strength * (1 + noise[..., :1]) * given
        kept = 0.0 if after is None else dynamics.carry_over if kept is None else kept
        with serial_products():
            states, settled, time = self._relax(purpose, inputs, after, kept, sweeps)
            if after is None:  # Rest is a knife's edge, but without an input nothing tips it.
                blank = np.broadcast_to(~given.any(axis=-1), time.shape)
                states[blank], settled[blank], time[blank] = semantics.rest, True, 0
            departure = states - semantics.rest
            if self._alive is not None:
                states, departure = states * self._alive, departure * self._alive
            heard = departure @ self.values("semantic-name")
            overlaps = states @ semantics.vectors.T.astype(np.float32)
        heard *= self._passed(purpose, count, "semantic-name")
        heard += self.lexicon.name_bias + noise[..., 1:]
        said = compete(heard, semantics.hierarchy, dynamics.name_threshold)
        return Trials(states, settled, overlaps, said.named, said.category, time)

    def likeness(self, purpose: str, states: Array, others: Array) -> Array:
        """Minus the distance, in grains, with noise. Faint states are all much alike."""
        rest, grain = self.criteria.semantics.rest, self.criteria.semantics.grain
        one, other = states - rest, others - rest
        squares = _square(one)[..., None] + _square(other)[..., None, :]
        squares -= 2 * super().likeness(purpose, one, other)
        noise = self.settings.dynamics.choice_noise * self._normal(purpose, *squares.shape[-2:])
        return np.asarray(noise - np.sqrt(np.maximum(squares, 0)) / grain)

    def _relax(
        self, purpose: str, inputs: Array, after: Array | None, kept: float, sweeps: int
    ) -> tuple[Array, Array, Array]:
        semantics, dynamics = self.criteria.semantics, self.settings.dynamics
        shape, units = inputs.shape[:-1], inputs.shape[-1]
        counts, steps = self._damaged("memory")
        memories = np.ascontiguousarray(counts).reshape(-1, units, units)
        freeze(memories)  # One kind of argument, so one compilation.
        passed = self._passed(purpose, shape[1], "memory")[..., 0]
        feedback = np.broadcast_to((1 - dynamics.input_strength) * steps[:, None] * passed, shape)
        states = np.zeros(inputs.shape, np.float32)
        if after is not None:
            states[:] = after
        times, settled = np.empty(shape), np.empty(shape, bool)
        arguments: tuple[Any, ...] = (
            *(memories, self._offsets, semantics.rest),
            np.ascontiguousarray(inputs, np.float32).reshape(-1, units),
            feedback.astype(np.float32).ravel(),
            *(dynamics.gain, kept, semantics.grain),
            states.reshape(-1, units),
            *(np.empty((rows, units), np.float32) for rows in (sweeps + 1, 4)),
            np.empty(units, np.uint32),
            *(times.ravel(), settled.ravel()),
        )
        done = 0
        while done < math.prod(shape):
            check_stop()
            done = _graded.relax(*arguments, first=done)  # type: ignore[misc]
        return states, settled, times

    @functools.cached_property
    def _offsets(self) -> Array:
        """The field that the resting state would give, in each memory."""
        return np.atleast_2d((self.criteria.semantics.rest + 1) @ self.values("memory"))

    def _departure(self, cues: Array) -> Array:
        """Cues as departures from rest. A unit at 0 has no cue."""
        return np.asarray((cues - self.criteria.semantics.rest) * (cues != 0))

    def _passed(self, purpose: str, count: int, *sites: str) -> Array:
        """The share of their signal that some sites pass on in each trial, under trial noise."""
        passed = np.ones((1, 1, 1), np.float32)
        for number, lesion in enumerate((*self.earlier, self.lesion)):
            for site in sites if lesion.damage == TRIAL_NOISE else ():
                if site in lesion.sites:
                    draws = self._draws(f"{purpose} {site} {number}", count, 1)
                    passed = passed * shrinkage(lesion.severity)[draws]
        return passed

    def _normal(self, purpose: str, rows: int, columns: int) -> Array:
        return np.asarray(normal_quantiles()[self._draws(purpose, rows, columns)])

    def _draws(self, purpose: str, rows: int, columns: int) -> Array:
        purpose = f"{purpose} {self.lesion.site}"
        return self.lesion.draws(purpose, self.seed, self.repeats, rows, columns)


def _square(vectors: Array) -> Array:
    return np.asarray(np.einsum("...u,...u->...", vectors, vectors))
