"""How a model fares over all its pictures as severity rises."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import semory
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
    clinical = model.settings.clinical
    lesions = (_TASK_TRIALS if clinical else _TRIALS) // len(model.items)
    measure, severities = (_scores, range(0, 101, 10)) if clinical else (_shares, range(0, 101, 5))
    curves = np.array([measure(model, site, damage, each, lesions) for each in severities]).T
    heights = curves if clinical else curves.cumsum(axis=0)
    points = [
        " ".join(f"{x},{100 - y:.1f}" for x, y in zip(severities, each, strict=True))
        for each in heights
    ]
    lines = map(Line, points, measure(model, site, damage, severity, lesions))
    return Chart(dict(zip(TASKS if clinical else KINDS, lines, strict=False)), lesions)


@functools.cache
def _shares(
    model: semory.AttractorModel, site: str, damage: str, severity: int, lesions: int
) -> NDArray[np.float64]:
    """The percentage of responses of each kind."""
    lesion = semory.Lesion(site, severity / 100, damage, progressive=True)
    kinds = model.response_kinds(lesion, lesions).ravel()
    counts = np.bincount(kinds, minlength=len(model.criteria.possible_kinds))
    return np.asarray(100 * counts / len(kinds))


@functools.cache
def _scores(
    model: semory.AttractorModel, site: str, damage: str, severity: int, lesions: int
) -> NDArray[np.float64]:
    """The percentage correct on each task."""
    lesion = semory.Lesion(site, severity / 100, damage, progressive=True)
    cohort = semory.Cohort(model, lesion, range(lesions))
    scores = {name: administer(name, cohort) for name in {task.name for task in TASKS}}
    return np.array([100 * np.nanmean(scores[task.name][task.measure]) for task in TASKS], float)
