"""The whole model: perception, pathway and memory, intact or lesioned (section 3.1)."""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from semory.attractor import storage
from semory.attractor.hopfield import SWEEPS, Hopfield, settle
from semory.attractor.lesions import Lesion, Site
from semory.attractor.pathway import Pathway
from semory.attractor.patterns import Semantics
from semory.attractor.perception import Perception, TunedPerception, verify_output
from semory.attractor.scoring import Criteria
from semory.attractor.settings import Settings
from semory.attractor.validation import expect, freeze
from semory.core.arrays import Array
from semory.core.checks import one_of, whole
from semory.core.errors import InputError
from semory.core.streams import stream
from semory.core.threads import serial_products
from semory.core.user_functions import Function, name_of

_VALUES_AT_ONCE = 1_500_000


@dataclass(frozen=True, eq=False)
class Items:
    """The pictures, vectors or words that a model has learnt, and is tested on."""

    names: tuple[str, ...]
    concepts: Array
    """Each item's place among the concepts."""
    inputs: Array
    """Each item's input to the pathway."""

    def __post_init__(self) -> None:
        freeze(self.concepts, self.inputs)

    def __len__(self) -> int:
        return len(self.names)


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


@dataclass(frozen=True, eq=False, repr=False)
class AttractorModel:
    """A trained model of semantic access. `semory.train` makes one, and `semory.name` uses it."""

    perception: Perception
    """What turns pictures or vectors into the pathway's input. Words need nothing."""
    pathway: Pathway
    memory: Hopfield
    semantics: Semantics
    items: Items
    settings: Settings
    seed: int
    accuracy: dict[str, float] = field(default_factory=dict)
    """The share named correctly when intact: `training`, and `held-out` if it was measured."""
    lesions: tuple[Lesion, ...] = ()
    spared: dict[str, Array] = field(default_factory=dict)
    """The connections that remain, at each site that has lost some."""

    @property
    def concepts(self) -> tuple[str, ...]:
        """The names of the concepts."""
        return self.semantics.hierarchy.concepts

    @property
    def sites(self) -> tuple[str, ...]:
        """The sets of connections that a lesion can damage."""
        return tuple(self._sites)

    @functools.cached_property
    def criteria(self) -> Criteria:
        """The response criteria that suit the model's patterns."""
        return Criteria.of(self.semantics)

    def weights(self, site: str) -> Array:
        """A site's weights as a damage function gets them: senders by receivers."""
        return self._sites[one_of(site, "site", self.sites)].weights

    def lesion(
        self,
        site: str,
        severity: float,
        damage: str | Function = "cut",
        seed: int = 0,
        progressive: bool = False,
    ) -> "AttractorModel":
        """A damaged copy. `Lesion` describes the arguments. Lesions can be chained."""
        if self.lesions:
            seed = int(stream(seed, "further lesion", len(self.lesions)).integers(2**62))
        return self.lesioned(Lesion(site, severity, damage, progressive), seed, 0)

    def lesioned(self, lesion: Lesion, seed: int, repeat: int) -> "AttractorModel":
        """The model as it is in one repeat of `trials`."""
        lesion, spared = lesion.among(self.sites), dict(self.spared)
        pathway, memory = self.pathway, self.memory
        for name in lesion.sites:
            site = self._sites[name]
            (values,), (step,) = site.damaged(lesion, seed, range(repeat, repeat + 1))
            if (left := site.spared_by(lesion, seed, repeat, values)) is not None:
                spared[name] = left
            if name in pathway.sites:
                pathway = replace(pathway, **{pathway.sites[name]: values})
            else:
                memory = replace(memory, counts=values, step=float(step))
        lesions = *self.lesions, lesion
        return replace(self, pathway=pathway, memory=memory, lesions=lesions, spared=spared)

    def relearn(self, concepts: Iterable[str], epochs: int = 50) -> "AttractorModel":
        """A copy retrained on some concepts' items, at the sites that have been damaged.

        Lost connections stay lost. The pathway goes on with back-propagation, and the memory with
        Diederich and Opper's rule.
        """
        names = [concepts] if isinstance(concepts, str) else concepts
        chosen = np.unique([self.semantics.hierarchy.find(name) for name in names]).astype(int)
        rows, patterns = np.isin(self.items.concepts, chosen), self.semantics.patterns
        sites = {site for lesion in self.lesions for site in lesion.sites}
        pathway, memory, epochs = self.pathway, self.memory, whole(epochs, "epochs", 0, 100_000)
        with serial_products():
            if sites & pathway.sites.keys():
                targets = patterns[self.items.concepts[rows]]
                pathway = pathway.retrained(self.items.inputs[rows], targets, epochs, self.spared)
            if "memory" in sites:
                mask, margin = self.spared.get("memory"), self.settings.margin
                counts, step = storage.relearn(
                    memory.counts, memory.step, patterns[chosen], margin, epochs, mask
                )
                memory = replace(memory, counts=counts, step=step)
        return replace(self, pathway=pathway, memory=memory)

    def trials(
        self,
        lesion: Lesion | None = None,
        repeats: range = range(1),
        seed: int = 0,
        inputs: Array | None = None,
        sweeps: int = SWEEPS,
        purpose: str = "order",
    ) -> Trials:
        """Show the items, or other inputs to the pathway, under each repeat of a lesion.

        A repeat's result depends on its number, and not on which others are run with it. Trials
        of another `purpose` update the units in other orders, under the same damage.
        """
        shown = self.items.inputs if inputs is None else inputs
        lesion = (lesion or Lesion("memory", 0)).among(self.sites)
        layers = {
            layer: self._sites[site].damaged(lesion, seed, repeats)[0]
            for site, layer in self.pathway.sites.items()
            if site in lesion.sites
        }
        with serial_products():
            cues = replace(self.pathway, **layers).start_states(shown)
            if isinstance(self.perception, TunedPerception):
                # What is not seen gives the memory no cue, and units at 0 stay there.
                cues = cues * shown.any(axis=1, keepdims=True)
            return self.trials_from(cues, lesion, repeats, seed, sweeps, purpose)

    def trials_from(
        self,
        cues: Array,
        lesion: Lesion,
        repeats: range,
        seed: int,
        sweeps: int = SWEEPS,
        purpose: str = "order",
    ) -> Trials:
        """Like `trials`, but from the memory's start states, without the pathway."""
        lesion, counts = lesion.among(self.sites), self.memory.counts
        if "memory" in lesion.sites and (lesion.severity or callable(lesion.damage)):
            counts = self._sites["memory"].damaged(lesion, seed, repeats)[0]
        seeds = lesion.words(f"{purpose} {lesion.site}", seed, repeats, cues.shape[-2])
        with serial_products():
            states, used = settle(counts, cues, seeds, sweeps)
            if counts is not self.memory.counts or self.lesions:
                _silence_dead(states, counts)
            closeness = self.criteria.closeness(states)
        named, category = (each.reshape(seeds.shape) for each in self.criteria.respond(closeness))
        return Trials(states, used >= 0, closeness.reshape(*seeds.shape, -1), named, category)

    def kinds(self, trials: Trials) -> Array:
        """For trials of the model's items, each response's place in `KINDS`."""
        targets = np.tile(self.items.concepts, len(trials.named))
        return self.criteria.kinds(trials.named.ravel(), targets).reshape(trials.named.shape)

    def response_kinds(self, lesion: Lesion, repeats: int, seed: int = 0) -> Array:
        """Name every item under each repeat of a lesion: places in `KINDS`, as repeats by items."""
        blocks = self.blocks(whole(repeats, "repeats"))
        return np.concatenate([self.kinds(self.trials(lesion, block, seed)) for block in blocks])

    def blocks(self, repeats: int) -> Iterator[range]:
        """The repeats in runs that take little time and memory."""
        weights = sum(site.values.size for site in self._sites.values())
        each = weights + 2 * len(self.items) * self.memory.units
        size = max(1, 2 * _VALUES_AT_ONCE // each)
        return (range(start, min(start + size, repeats)) for start in range(0, repeats, size))

    def verify(self) -> None:
        """Check that a loaded model's parts fit together."""
        width, units = len(self.pathway.input_hidden), self.memory.units
        expect(self.items.inputs, "The items", np.float32, len(self.items), width)
        expect(self.items.concepts, "The items", np.int64, len(self.items))
        expect(self.pathway.semantic_bias, "The pathway", np.float32, units)
        expect(self.semantics.vectors, "The semantic patterns", np.int8, None, units)
        verify_output(self.perception, width)
        for site, mask in self.spared.items():
            expect(mask, "A lesion", np.bool_, *self._sites[site].values.shape)
        if set(self.items.concepts.tolist()) != set(range(len(self.concepts))):
            raise InputError("The model's items do not match its concepts.")

    @functools.cached_property
    def _sites(self) -> dict[str, Site]:
        pathway, memory, spared = self.pathway, self.memory, self.spared.get
        layers = {
            site: Site(site, getattr(pathway, layer), spared=spared(site))
            for site, layer in pathway.sites.items()
        }
        return layers | {
            "memory": Site("memory", memory.counts, memory.step, True, spared("memory"))
        }

    def __repr__(self) -> str:
        parts = [f"{len(self.concepts):,} concepts", f"{len(self.items):,} items", self.pathway]
        parts += [f"{name} accuracy {value:.1%}" for name, value in self.accuracy.items()]
        parts += [f"{each.site} {name_of(each.damage)} {each.severity:g}" for each in self.lesions]
        return f"AttractorModel({', '.join(map(str, parts))})"


def _silence_dead(states: Array, counts: Array) -> None:
    """Set to 0 each unit that has lost every connection, in one memory or in each of a stack."""
    sends = counts.any(axis=-1)
    if not sends.all():
        states *= np.expand_dims(sends | counts.any(axis=-2), -2)
