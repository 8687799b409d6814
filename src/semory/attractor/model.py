"""The whole model: perception, pathway and memory, intact or lesioned (section 3.1)."""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from semory.attractor import storage
from semory.attractor.hopfield import SWEEPS, Hopfield
from semory.attractor.lesions import Lesion, Site
from semory.attractor.lexicon import Lexicon
from semory.attractor.pathway import Pathway
from semory.attractor.patterns import Semantics
from semory.attractor.perception import Perception, TunedPerception, verify_output
from semory.attractor.scoring import Criteria
from semory.attractor.settings import Settings
from semory.attractor.trials import ClinicalPatients, Patients, Trials
from semory.attractor.validation import expect, freeze
from semory.core.arrays import Array
from semory.core.checks import one_of, whole
from semory.core.errors import InputError
from semory.core.streams import stream
from semory.core.threads import serial_products
from semory.core.user_functions import Function, name_of

_VALUES_AT_ONCE = 1_500_000
_SEMANTIC_AXES = {"hidden-semantic": 1, "memory": 0, "word-semantic": 1, "semantic-name": 0}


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
    lexicon: Lexicon | None = None
    """The routes of words and names, which only the clinical preset has."""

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
        features: str | None = None,
    ) -> "AttractorModel":
        """A damaged copy. `Lesion` describes the arguments. Lesions can be chained."""
        if self.lesions:
            seed = int(stream(seed, "further lesion", len(self.lesions)).integers(2**62))
        return self.lesioned(Lesion(site, severity, damage, progressive, features), seed, 0)

    def lesioned(self, lesion: Lesion, seed: int, repeat: int) -> "AttractorModel":
        """The model as it is in one repeat of `trials`."""
        lesion, spared = self._checked(lesion), dict(self.spared)
        pathway, memory, lexicon = self.pathway, self.memory, self.lexicon
        for name in lesion.sites:
            site = self._sites[name]
            (values,), (step,) = site.damaged(lesion, seed, range(repeat, repeat + 1))
            if (left := site.spared_by(lesion, seed, repeat, values)) is not None:
                spared[name] = left
            if name in pathway.sites:
                pathway = replace(pathway, **{pathway.sites[name]: values})
            elif lexicon and name in lexicon.sites:
                lexicon = replace(lexicon, **{lexicon.sites[name]: values})
            else:
                memory = replace(memory, counts=values, step=float(step))
        damaged = replace(self, pathway=pathway, memory=memory, lexicon=lexicon)
        return replace(damaged, lesions=(*self.lesions, lesion), spared=spared)

    def relearn(self, concepts: Iterable[str], epochs: int = 50) -> "AttractorModel":
        """A copy retrained on some concepts' items, at the sites that have been damaged.

        Lost connections stay lost. The pathway goes on with back-propagation, and the memory with
        Diederich and Opper's rule. The clinical preset's memory and word routes use the delta rule.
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
                memory = self._relearnt_memory(chosen, epochs)
        lexicon = self.lexicon
        if lexicon and sites & lexicon.sites.keys():
            lexicon = lexicon.retrained(self.semantics, chosen, epochs, self.spared)
        return replace(self, pathway=pathway, memory=memory, lexicon=lexicon)

    def _relearnt_memory(self, chosen: Array, epochs: int) -> Hopfield:
        weights, spared = (self.memory.counts, self.memory.step), self.spared.get("memory")
        patterns, margin = self.semantics.patterns[chosen], self.settings.margin
        if self.settings.clinical:
            rows, margins = (
                patterns - self.semantics.rest,
                margins_of(self.semantics, self.settings),
            )
            counts, step = storage.relearn_delta(*weights, rows, margins[chosen], epochs, spared)
        else:
            counts, step = storage.relearn(*weights, patterns, margin, epochs, spared)
        return replace(self.memory, counts=counts, step=step)

    def patients(self, lesion: Lesion | None, repeats: range, seed: int) -> Patients:
        """The model under each repeat of a lesion, ready for any number of trials."""
        lesion = self._checked(lesion or Lesion("memory", 0))
        tuned = isinstance(self.perception, TunedPerception)
        parts = self._sites, self.pathway, self.criteria, self.settings, self.lesions
        if self.lexicon:
            return ClinicalPatients(*parts, lesion, repeats, seed, tuned, self.lexicon)
        return Patients(*parts, lesion, repeats, seed, tuned)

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
        return self.patients(lesion, repeats, seed).see(purpose, shown, sweeps)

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
        return self.patients(lesion, repeats, seed).start(purpose, cues, sweeps)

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
        if bool(self.lexicon) != self.settings.clinical:
            raise InputError("The model's word routes do not match its preset.")
        if lexicon := self.lexicon:
            expect(lexicon.word_semantic, "The lexicon", np.float32, len(self.concepts), units)
            expect(lexicon.name_bias, "The lexicon", np.float32, len(self.semantics.vectors))
        for site, mask in self.spared.items():
            expect(mask, "A lesion", np.bool_, *self._sites[site].values.shape)
        if set(self.items.concepts.tolist()) != set(range(len(self.concepts))):
            raise InputError("The model's items do not match its concepts.")

    def _checked(self, lesion: Lesion) -> Lesion:
        if lesion.features:
            self.semantics.units_of(lesion.features)
        return self.settings.placed(lesion)

    @functools.cached_property
    def _sites(self) -> dict[str, Site]:
        def site(name: str, values: Array, step: float = 1) -> Site:
            axis, spared = _SEMANTIC_AXES.get(name), self.spared.get(name)
            return Site(name, values, step, name == "memory", spared, axis, self.semantics.units_of)

        sites = {"memory": site("memory", self.memory.counts, self.memory.step)}
        for route in (self.pathway, self.lexicon) if self.lexicon else (self.pathway,):
            sites |= {name: site(name, getattr(route, each)) for name, each in route.sites.items()}
        return {name: sites[name] for name in self.settings.sites}

    def __repr__(self) -> str:
        parts = [f"{len(self.concepts):,} concepts", f"{len(self.items):,} items", self.pathway]
        parts += ["clinical preset"] * self.settings.clinical
        parts += [f"{name} accuracy {value:.1%}" for name, value in self.accuracy.items()]
        parts += [f"{each.site} {name_of(each.damage)} {each.severity:g}" for each in self.lesions]
        return f"AttractorModel({', '.join(map(str, parts))})"


def margins_of(semantics: Semantics, settings: Settings) -> Array:
    """Each concept's margin under the delta rule, which grows with its familiarity."""
    return settings.margin * np.exp(settings.dynamics.familiarity_effect * semantics.standing)
