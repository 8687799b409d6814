"""The simulations behind the findings: the same patients, tested as their damage grows."""

import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from semory.attractor.damage import TRIAL_NOISE
from semory.attractor.lesions import Lesion
from semory.attractor.model import AttractorModel
from semory.attractor.scoring import KINDS
from semory.attractor.training import with_familiarity
from semory.core.arrays import Array
from semory.core.errors import InputError
from semory.core.streams import stream
from semory.core.threads import each
from semory.studies.findings import published
from semory.tasks.battery import administer
from semory.tasks.cohort import Cohort, Scores
from semory.tasks.priming import priming

MEMORY = Lesion("memory", 0, progressive=True)
FEATURE_TYPES = ("visual", "functional")

_LEVELS = (0.95, 0.8, 0.67, 0.55, 0.4, 0.25, 0.12, 0.03)
_AIMED = (0.2, 0.35, 0.5, 0.65, 0.8)
_PRIMES = 6
_HALVINGS = 6
_MOST_SHUFFLES = 20
_LIVING = re.compile(r"(living|animate|natural|animal)([ _-]?(thing|kind))?s?", re.IGNORECASE)
_ONLY_DOMAIN = re.compile(r"(non[ _-]?)?living([ _-]?things?)?|(in)?animate", re.IGNORECASE)
_MADE = re.compile(
    r"(non[ _-]?living|inanimate|art[ei]fact|man[ _-]?made|object)([ _-]?(thing|object))?s?",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Course:
    """Scores at each of some severities of one lesion."""

    severities: Array
    scores: Scores
    """For each `task measure`, and each kind of response: severities by patients by items."""


@dataclass(frozen=True, eq=False)
class Clinic:
    """Runs each course once, when it is first asked for."""

    model: AttractorModel
    patients: int
    seed: int
    workers: int | None = None

    @functools.cached_property
    def memory(self) -> Course:
        """Memory damage, at severities that spread naming from its intact level to nothing."""
        pilot = self._course(MEMORY, np.linspace(0, 1, 11), ["naming"])
        naming = pilot.scores["correct"].mean(axis=(1, 2))
        steep = at_level(naming, pilot.severities, naming[0] * np.array(_LEVELS))
        severities = [
            0,
            steep[0] / 2,
            *steep,
            *(steep[-1] + (1 - steep[-1]) * np.array([0.1, 0.3])),
        ]
        tasks = ["naming", *(("matching", "sorting", "listing", "fluency") if self.grouped else ())]
        return self._course(MEMORY, np.unique(np.round(severities, 3)), tasks)

    @functools.cached_property
    def priming(self) -> Course:
        """Priming: intact, at three levels of naming, and under the worst of the memory damage."""
        levels = (published.MILD, published.ERROR_LEVEL, published.SEVERE)
        severities = [0, *map(self._memory_at, levels), self.memory.severities[-1]]
        return self._course(MEMORY, severities, ["priming"])

    @functools.cached_property
    def store(self) -> Course:
        """Retest and cueing under memory damage that leaves 55% named."""
        severity = self._memory_at(published.ERROR_LEVEL)
        return self._course(MEMORY, [severity], ["consistency", "cueing"])

    @functools.cached_property
    def access(self) -> Course:
        """The same under trial noise of equal cost, on the way into the memory."""
        noise = replace(MEMORY, site="hidden-semantic", damage=TRIAL_NOISE)
        cost = float(self.store.scores["cueing uncued"].mean())
        severity = self._search(noise, "naming", "correct", cost)
        return self._course(noise, [severity], ["consistency", "cueing"])

    @functools.cached_property
    def word_route(self) -> Course:
        """Damage to the word route that brings matching to its level in Wernicke's aphasia."""
        lesion = replace(MEMORY, site="word-semantic")
        severity = self._search(lesion, "matching", "matching", published.WERNICKE_MATCHING)
        return self._course(lesion, [0, severity], ["matching", "association"])

    @functools.cached_property
    def dementia(self) -> Course:
        """The same tasks under memory damage that leaves 12% named."""
        return self._course(
            MEMORY, [self._memory_at(published.SEVERE)], ["matching", "association"]
        )

    @functools.cached_property
    def aimed(self) -> dict[str, Course]:
        """Memory damage to the units of each of `FEATURE_TYPES`."""
        return {
            kind: self._course(replace(MEMORY, features=kind), [0, *_AIMED], ["naming"])
            for kind in FEATURE_TYPES
        }

    @functools.cached_property
    def shuffled(self) -> Course:
        """Naming at the 55% level, in models that learnt with the ratings shuffled."""
        ratings, severity = self.model.semantics.familiarity, self._memory_at(published.ERROR_LEVEL)
        assert ratings is not None

        def correct(group: int) -> Array:
            order = stream(self.seed, "shuffle", group).permutation(len(ratings))
            model, repeats = with_familiarity(self.model, ratings[order]), groups[group]
            named = model.trials(replace(MEMORY, severity=severity), repeats, self.seed).named
            return np.asarray(named == model.items.concepts)

        size = -(-self.patients // _MOST_SHUFFLES)
        groups = [range(n, min(n + size, self.patients)) for n in range(0, self.patients, size)]
        scores = np.concatenate(list(each(correct, range(len(groups)), self.workers)))
        return Course(np.array([severity]), {"correct": scores[None]})

    @functools.cached_property
    def rated(self) -> Course:
        """The same in the model itself."""
        return self._course(MEMORY, [self._memory_at(published.ERROR_LEVEL)], ["naming"])

    @property
    def grouped(self) -> bool:
        """Whether there are two categories or more. Living and nonliving are no categories."""
        groups = set(self.model.semantics.hierarchy.levels[0])
        return len(groups) > 1 and not all(map(_ONLY_DOMAIN.fullmatch, groups))

    @functools.cached_property
    def domains(self) -> dict[str, Array] | None:
        """Which items are living things and which are artefacts, if the groups' names say so."""
        for level in reversed(self.model.semantics.hierarchy.levels):
            living, made = (
                np.array([bool(names.fullmatch(group)) for group in level])[
                    self.model.items.concepts
                ]
                for names in (_LIVING, _MADE)
            )
            if living.any() and made.any():
                return {"living things": living, "artefacts": made}
        return None

    @property
    def typed(self) -> bool:
        """Whether the norms have features of each of `FEATURE_TYPES`."""
        try:
            return all(self.model.semantics.units_of(kind).any() for kind in FEATURE_TYPES)
        except InputError:
            return False

    def _memory_at(self, level: float) -> float:
        naming = self.memory.scores["correct"].mean(axis=(1, 2))
        return float(at_level(naming, self.memory.severities, level))

    def _search(self, lesion: Lesion, task: str, measure: str, level: float) -> float:
        """By halving, the severity at which a score falls to some level."""
        low, high = 0.0, 1.0
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            above = np.nanmean(self._course(lesion, [middle], [task]).scores[measure]) > level
            low, high = (middle, high) if above else (low, middle)
        return (low + high) / 2

    def _course(self, lesion: Lesion, severities: Iterable[float], tasks: Sequence[str]) -> Course:
        def test(job: tuple[float, range]) -> Scores:
            cohort = Cohort(self.model, replace(lesion, severity=job[0]), job[1], self.seed)
            return {name: s for task in tasks for name, s in self._scores(task, cohort).items()}

        steps, blocks = np.array(list(severities), float), list(self.model.blocks(self.patients))
        parts = list(each(test, [(s, block) for s in steps for block in blocks], self.workers))
        shape = len(steps), self.patients, -1
        scores = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return Course(steps, {name: values.reshape(shape) for name, values in scores.items()})

    def _scores(self, task: str, cohort: Cohort) -> Scores:
        if task == "naming":
            kinds = self.model.kinds(cohort.trials)
            return {kind: kinds == place for place, kind in enumerate(KINDS)}
        if task == "priming":  # The effect varies much with the prime, so few patients get more.
            return {"priming effect": priming(cohort, -(-_PRIMES // self.patients))["effect"]}
        scores = administer(task, cohort, min(published.CHOICES, len(cohort.concepts)))
        if task == "matching":
            return {task: scores["near" if "near" in scores else "any"]}
        return {f"{task} {measure}": values for measure, values in scores.items()}


def at_level(naming: Array, values: Array, level: float | Array) -> Array:
    """The values along a course, interpolated to where naming first falls to some level."""
    return np.asarray(np.interp(-level, -np.minimum.accumulate(naming), values))
