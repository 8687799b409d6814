"""The ten findings: what each says, what it needs of the material, and how it is measured."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from semory.core.arrays import Array
from semory.studies.findings import published
from semory.studies.findings.courses import Clinic, at_level
from semory.studies.findings.sample import Sample


class Measure(NamedTuple):
    """A value of ours, which holds from `least` to `most`."""

    name: str
    ours: float
    least: float = -math.inf
    most: float = math.inf
    published: float | None = None
    unit: str = "%"
    """How a value is shown: a proportion in `%` or in `points`, or as it is."""

    @property
    def holds(self) -> bool:
        return bool(self.least <= self.ours <= self.most)


class Chart(NamedTuple):
    """A finding's figure: lines over numbers, or bars over names."""

    across: str
    up: str
    x: Array | tuple[str, ...]
    series: dict[str, Array]
    patients: tuple[Array, Array] | None = None
    proportions: bool = True


Measured = tuple[list[Measure], Chart]


@dataclass(frozen=True)
class Finding:
    """What patients show, where it was published, and how the model is asked for it."""

    title: str
    claim: str
    source: str
    measure: Callable[[Sample], Measured]
    needs: tuple[str, ...] = ()
    """Keys of `NEEDS`."""


NEEDS: dict[str, Callable[[Clinic], bool]] = {
    "two categories or more, below the level of domains": lambda clinic: clinic.grouped,
    "ten concepts or more": lambda clinic: len(clinic.model.concepts) >= published.CHOICES,
    "familiarity": lambda clinic: bool(clinic.model.semantics.standing.any()),
    "features of the types visual and functional": lambda clinic: clinic.typed,
    "domains called living and nonliving": lambda clinic: clinic.domains is not None,
}
_CATEGORIES, _TEN, _FAMILIARITY, _TYPES, _DOMAINS = NEEDS

_DAMAGE = "Memory damage"
_CLEAR = 0.01
"""A difference must be this large to count as one, where no figure is published."""


def _naming_before_understanding(sample: Sample) -> Measured:
    memory = sample.clinic.memory
    naming, matching = sample.mean(memory, "correct"), sample.mean(memory, "matching")
    error = np.abs(at_level(naming, matching, published.NAMING) - published.MATCHING).mean()
    anomic = float(published.MATCHING[published.NAMING < 0.1].mean())
    return [
        Measure("mean error in predicting patients' matching", error, 0, 0.12, unit="points"),
        Measure(
            "matching where naming is 10%",
            float(at_level(naming, matching, 0.1)),
            0.5,
            published=anomic,
        ),
    ], Chart(
        "Naming", "Matching", naming, {"model": matching}, (published.NAMING, published.MATCHING)
    )


def _near_misses(sample: Sample) -> Measured:
    memory = sample.clinic.memory
    naming = sample.mean(memory, "correct")
    kinds = ("semantic", "superordinate"), ("none",), ("same-domain", "unrelated")
    rates = np.array(
        [
            sum(
                at_level(naming, sample.mean(memory, kind), published.ERROR_LEVEL) for kind in group
            )
            for group in kinds
        ]
    )
    ours, theirs = rates / rates.sum(), np.array(list(published.ERRORS.values()))
    return [
        Measure(f"{name}, of errors at 55% correct", share, max(mark - 0.15, 0), mark + 0.15, mark)
        for (name, mark), share in zip(published.ERRORS.items(), ours, strict=True)
    ], Chart("", "Errors", tuple(published.ERRORS), {"model": ours, "patients": theirs})


def _errors_with_severity(sample: Sample) -> Measured:
    memory = sample.clinic.memory
    none, semantic, above, across = (
        sample.mean(memory, kind) for kind in ("none", "semantic", "superordinate", "unrelated")
    )
    fall, peak = (np.maximum.accumulate(none) - none).max(), semantic.max()
    series = {
        "omissions": none,
        "semantic": semantic,
        "superordinate": above,
        "across domains": across,
    }
    return [
        Measure(
            "the most that omissions ever fall as damage grows", fall, 0, _CLEAR, unit="points"
        ),
        Measure("rise in semantic errors to their peak", peak - semantic[0], _CLEAR, unit="points"),
        Measure("fall in semantic errors after it", peak - semantic[-1], _CLEAR, unit="points"),
        Measure("superordinates at their peak", above.max(), 0.1),
        Measure("errors across domains at their peak", across.max(), 0, 0.05),
    ], Chart(_DAMAGE, "Responses", memory.severities, series)


def _familiarity(sample: Sample) -> Measured:
    clinic = sample.clinic
    standing = sample.of_items(clinic.model.semantics.standing)
    courses = {"given": clinic.rated, "shuffled": clinic.shuffled}
    named = {name: sample.by_item(course, "correct")[0] for name, course in courses.items()}
    given, shuffled = (
        _rank_correlation(standing, sample.trials(course, "correct")[0]).mean()
        for course in courses.values()
    )
    thirds = np.array_split(np.argsort(standing, kind="stable"), min(3, len(standing)))
    series = {
        name: np.array([each[third].mean() for third in thirds]) for name, each in named.items()
    }
    return [
        Measure(
            "gain in familiarity's rank correlation with naming, over shuffled ratings",
            given - shuffled,
            0.3,
            unit="",
        ),
    ], Chart("Familiarity", "Naming", ("low", "middle", "high")[: len(thirds)], series)


def _detail_first(sample: Sample) -> Measured:
    memory, semantics = sample.clinic.memory, sample.clinic.model.semantics
    curves = {"naming": sample.mean(memory, "correct")}
    measures, lower, last = [], "naming", curves["naming"].mean()
    for level, groups in zip(("category", "domain"), semantics.hierarchy.lineage[1:], strict=False):
        chance = np.square(np.bincount(groups) / len(groups)).sum()
        if chance < 1:
            name = f"sorting by {level}"
            curves[name] = sample.mean(memory, f"sorting {level}")
            above = (curves[name].mean() - chance) / (1 - chance)
            measures.append(
                Measure(
                    f"{name} over {lower}, corrected for chance",
                    above - last,
                    _CLEAR,
                    unit="points",
                )
            )
            lower, last = name, above
    for kind in ("shared", "distinctive"):
        curves[f"{kind} features"] = sample.mean(memory, f"listing {kind}")
    kept = np.nanmean(curves["shared features"] - curves["distinctive features"])
    measures.append(Measure("shared features kept, over distinctive", kept, _CLEAR, unit="points"))
    if "listing gained" in memory.scores:
        gained = curves["typical features gained"] = sample.mean(memory, "listing gained")
        measures.append(
            Measure(
                "typical features gained, at the peak",
                gained.max() - gained[0],
                _CLEAR,
                unit="points",
            )
        )
    return measures, Chart(_DAMAGE, "Correct, or listed", memory.severities, curves)


def _store_or_access(sample: Sample) -> Measured:
    def scores(course_name: str) -> Array:
        course = getattr(sample.clinic, course_name)
        recurring, uncued, cued = (
            sample.mean(course, measure)[0]
            for measure in ("consistency recurring", "cueing uncued", "cueing cued")
        )
        return np.array([recurring, cued - uncued])

    store, access = scores("store"), scores("access")
    return [
        Measure("errors that recur under memory damage", store[0], 0.7, 0.9, published.RECURRING),
        Measure("fewer that recur under noise", store[0] - access[0], 0.15, unit="points"),
        Measure("further gain from a cue under noise", access[1] - store[1], _CLEAR, unit="points"),
    ], Chart(
        "", "", ("errors that recur", "gain from a cue"), {"memory damage": store, "noise": access}
    )


def _words_and_pictures(sample: Sample) -> Measured:
    tasks = "matching", "association words", "association pictures"
    intact, words = np.array([sample.mean(sample.clinic.word_route, task) for task in tasks]).T
    memory = np.array([sample.mean(sample.clinic.dementia, task)[0] for task in tasks])
    route, pictures = "under word-route damage", "association from pictures"
    series = {"intact": intact, "word-route damage": words, "memory damage": memory}
    return [
        Measure(f"matching {route}", words[0], 0, 0.5, published.WERNICKE_MATCHING),
        Measure(f"{pictures} {route}", words[2], 0.8, published=published.WERNICKE_ASSOCIATION),
        Measure("matching under memory damage", memory[0], 0, 0.8),
        Measure(
            f"{pictures} under memory damage", memory[2], 0, 0.8, published.DEMENTIA_ASSOCIATION
        ),
    ], Chart("", "Correct", ("matching", "association,\nwords", "association,\npictures"), series)


def _categories_apart(sample: Sample) -> Measured:
    courses, domains = sample.clinic.aimed, sample.clinic.domains or {}
    curves = {
        f"{domain}, {kind}": sample.mean(course, "correct", members)
        for kind, course in courses.items()
        for domain, members in domains.items()
    }
    living_v, made_v, living_f, made_f = (each[0] - each[1:].mean() for each in curves.values())
    return [
        Measure(
            "visual damage: further loss for living things",
            living_v - made_v,
            _CLEAR,
            unit="points",
        ),
        Measure(
            "functional damage: further loss for artefacts",
            made_f - living_f,
            _CLEAR,
            unit="points",
        ),
    ], Chart("Damage to one type of feature", "Naming", courses["visual"].severities, curves)


def _fluency(sample: Sample) -> Measured:
    memory = sample.clinic.memory
    naming, count = (sample.mean(memory, name) for name in ("correct", "fluency count"))
    naming, count = naming / naming[0], count / count[0]
    mild, severe = at_level(naming, count, np.array([published.MILD, published.SEVERE]))
    measures = [
        Measure("fluency where naming is 80% of intact", mild, 0.45, 0.7, published.MILD_FLUENCY),
        Measure("fluency where naming is 12% of intact", severe, 0, 0.35, published.SEVERE_FLUENCY),
    ]
    standing = sample.of_items(sample.clinic.model.semantics.standing)
    if standing.any():
        said = sample.by_item(memory, "fluency produced")
        rise = said[1:][naming[1:] < 0.9].sum(axis=0), said[0]
        after, before = (each @ standing / max(each.sum(), 1e-9) for each in rise)
        measures.append(
            Measure(
                "rise in the familiarity of the words said, in standard deviations",
                after - before,
                _CLEAR,
                unit="",
            )
        )
    points = (
        np.array([published.MILD, published.SEVERE]),
        np.array([published.MILD_FLUENCY, published.SEVERE_FLUENCY]),
    )
    return measures, Chart(
        "Naming, of intact", "Fluency, of intact", naming, {"model": count}, points
    )


def _hyperpriming(sample: Sample) -> Measured:
    course = sample.clinic.priming
    effect = sample.mean(course, "priming effect")
    intact, mild, severe = effect[0], effect[1], effect[-1]
    return [
        Measure("priming when intact, in sweeps", intact, _CLEAR, unit=""),
        Measure(
            "priming where naming is 80%, against intact",
            mild / intact,
            1.5,
            published=published.HYPERPRIMING,
            unit="",
        ),
        Measure(
            "priming under severe damage, against that", severe / mild, most=1 - _CLEAR, unit=""
        ),
    ], Chart(_DAMAGE, "Priming, in sweeps", course.severities, {"model": effect}, proportions=False)


def _rank_correlation(values: Array, correct: Array) -> Array:
    """Spearman's, of some values with each row of true and false. Without spread it is 0."""
    ordered = np.sort(values)
    ranks = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    spread = ranks.std() * correct.std(axis=1)
    return np.asarray(correct @ (ranks - ranks.mean()) / len(ranks) / np.where(spread, spread, 1))


FINDINGS = (
    Finding(
        "Naming fails long before understanding",
        "Patients who name a tenth of the pictures still match over half of them to their words, "
        "among ten. Each patient's naming sets the memory damage, and matching is then predicted. "
        "A straight line through the other patients is 11 points off.",
        "14 tests of patients with semantic dementia or semantic aphasia (PMC4655340, PMC2344152)",
        _naming_before_understanding,
        (_CATEGORIES, _TEN),
    ),
    Finding(
        "Errors in Alzheimer's disease are near misses and omissions",
        "A near miss is another member of the category, or the name of a group above the target.",
        "Willers et al. 2008",
        _near_misses,
        (_CATEGORIES,),
    ),
    Finding(
        "Errors change with severity",
        "Omissions rise throughout. Semantic errors rise and then fall, superordinates become "
        "common, and errors across domains stay rare.",
        "Rogers et al. 2004",
        _errors_with_severity,
        (_CATEGORIES,),
    ),
    Finding(
        "Familiar concepts last longer",
        "Familiarity predicts naming under memory damage, and does so less in a model that learnt "
        "with the same ratings shuffled.",
        "",
        _familiarity,
        (_FAMILIARITY,),
    ),
    Finding(
        "Detail goes first",
        "Sorting by domain outlasts sorting by category, which outlasts naming. Distinctive "
        "features go before shared ones, and concepts gain their category's typical features.",
        "",
        _detail_first,
        (_CATEGORIES,),
    ),
    Finding(
        "A damaged store fails the same items each time, and poor access does not",
        "Memory damage is set beside noise that costs as many names. Under noise far fewer errors "
        "recur on retest, and a part of the word helps more.",
        "Warrington and Shallice 1979; Brain and Language 39:530",
        _store_or_access,
    ),
    Finding(
        "Words and pictures can fail apart",
        "Damage to the word route, set to give the matching of patients with Wernicke's aphasia, "
        "spares association from pictures. Memory damage harms both.",
        "Thompson et al. 2015",
        _words_and_pictures,
        (_TEN,),
    ),
    Finding(
        "Categories can fail apart",
        "Damage to visual features harms living things more, and damage to functional features "
        "harms artefacts more.",
        "Farah and McClelland 1991",
        _categories_apart,
        (_TYPES, _DOMAINS),
    ),
    Finding(
        "Category fluency falls faster than naming at first",
        "Fluency is nearly halved while most pictures are still named, and the words that remain "
        "are more familiar.",
        "doi:10.1186/s13195-024-01438-3; PMC3187537",
        _fluency,
        (_CATEGORIES,),
    ),
    Finding(
        "Mild damage increases priming between members of a category",
        "The effect grows by a half or more, and falls again with severe damage.",
        "doi:10.1080/01688639408402672",
        _hyperpriming,
        (_CATEGORIES,),
    ),
)
