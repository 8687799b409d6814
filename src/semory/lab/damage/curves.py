"""How a model fares over all its pictures as severity rises."""

import functools
from typing import NamedTuple

import numpy as np
import polars as pl

import semory
from semory.core.digest import digest
from semory.files.cache import cached_table, simulation_code
from semory.tasks.battery import administer

KINDS = {
    "correct": "Correct",
    "semantic": "Semantic error",
    "superordinate": "Category only",
    "unrelated": "Unrelated error",
    "none": "No response",
    "same-domain": "Error within the domain",
}
"""In the order that `response_kinds` numbers them. The last needs a model with domains."""


class Task(NamedTuple):
    title: str
    name: str
    measure: str
    chance: float = 0
    """The percentage that guessing gives."""


TASKS = (
    Task("Picture naming", "naming", "exemplar"),
    Task("Naming to description", "description", "exemplar"),
    Task("Category fluency", "fluency", "produced"),
    Task("Word-picture matching", "matching", "near", 25),
    Task("Association of pictures", "association", "pictures", 50),
    Task("Association of words", "association", "words", 50),
)

_TRIALS = 560
_TASK_TRIALS = 280  # The tasks take much longer than naming alone.


class Line(NamedTuple):
    points: str
    """For SVG, in per cent."""
    now: float
    """The percentage at the chosen severity."""


class Chart(NamedTuple):
    lines: dict[str | Task, Line]
    lesions: int


def chart(model: semory.AttractorModel, site: str, damage: str, severity: int) -> Chart:
    """A line for each task of a clinical model. For another, each kind's upper edge in a stack."""
    now = _percentages(model, site, damage, severity)
    by_severity = dict(sorted((curve(model, site, damage) | {severity: now}).items()))
    heights = np.array(list(by_severity.values())).T
    points = [
        " ".join(f"{x},{100 - y:.1f}" for x, y in zip(by_severity, each, strict=True))
        for each in (heights if model.settings.clinical else heights.cumsum(axis=0))
    ]
    names = TASKS if model.settings.clinical else KINDS
    return Chart(dict(zip(names, map(Line, points, now), strict=False)), _lesions(model))


@functools.cache
def curve(model: semory.AttractorModel, site: str, damage: str) -> dict[int, list[float]]:
    """The percentages at each step of severity. They are slow to make, and so are kept on disk."""

    def made() -> pl.DataFrame:
        steps = range(0, 101, 10 if model.settings.clinical else 5)
        values = [_percentages(model, site, damage, severity) for severity in steps]
        return pl.DataFrame({"severity": steps, "percentages": values})

    key = digest([simulation_code(__file__), _identity(model), site, damage])
    return dict(cached_table("curves", key, made).iter_rows())


@functools.cache
def _percentages(
    model: semory.AttractorModel, site: str, damage: str, severity: int
) -> list[float]:
    """Correct on each task of a clinical model, or else of responses of each kind."""
    lesion = semory.Lesion(site, severity / 100, damage, progressive=True)
    if model.settings.clinical:
        cohort = semory.Cohort(model, lesion, range(_lesions(model)))
        scores = {name: administer(name, cohort) for name in {task.name for task in TASKS}}
        return [100 * float(np.nanmean(scores[task.name][task.measure])) for task in TASKS]
    kinds = model.response_kinds(lesion, _lesions(model)).ravel()
    counts = np.bincount(kinds, minlength=len(model.criteria.possible_kinds))
    return [100 * count / len(kinds) for count in counts.tolist()]


def _lesions(model: semory.AttractorModel) -> int:
    return (_TASK_TRIALS if model.settings.clinical else _TRIALS) // len(model.items)


@functools.cache
def _identity(model: semory.AttractorModel) -> str:
    return digest([model.settings, model.items, *map(model.weights, model.sites)])
