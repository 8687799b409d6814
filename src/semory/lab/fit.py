"""The Fit page: the lesion that best accounts for a patient's scores."""

import functools
from typing import Any

from flask import Blueprint

import semory
from semory.lab.fields import Fields
from semory.lab.reading import Reading, read
from semory.lab.uploads import File, Uploads
from semory.lab.views import Drawn, drawn

# These patients are made up.
EXAMPLES = {
    "Meaning is fading": {
        "naming": "22",
        "matching": "52",
        "association-pictures": "42",
        "association-words": "40",
        "description": "20",
    },
    "Pictures make sense, and words do not": {
        "naming": "58",
        "matching": "30",
        "association-pictures": "50",
        "association-words": "33",
    },
    "Only naming fails": {"naming": "25", "matching": "63", "association-pictures": "51"},
    "A healthy person": {"naming": "61", "matching": "63", "association-pictures": "50"},
}
MOST_ITEMS = 1_000
MOST_PATIENTS = 500

_TYPED = "typed"
_DESIGN = {"items": (1, MOST_ITEMS), "choices": (2, 20)}
_MOST_SITES = 5

routes = Blueprint("fit", __name__, url_prefix="/fit")
_uploads: Uploads[Reading[semory.PatientFits]] = Uploads("table of patients")


@routes.get("/view")
def view() -> Drawn:
    key = fields()["patients"]
    reading = _uploads.get(key)
    return drawn(
        "fit.html",
        fields(),
        _results,
        tasks=tasks(),
        own=_uploads.titles(key),
        reading=reading,
        patients=_names(reading.content) if reading and reading.content else {},
        examples={words: fields().only(_scores(given)) for words, given in EXAMPLES.items()},
        blank=_scores({}),
    )


@routes.post("/upload")
def upload() -> dict[str, Any]:
    return _kept(File.sent())


@routes.post("/reread")
def reread() -> dict[str, Any]:
    return _kept(_uploads[fields()["patients"]].file)


def warm_up() -> None:
    """Simulate the patients that a fit compares with, or load them from the cache."""
    semory.fit([{"patient": _TYPED, "score": 9, "items": 20, "task": next(iter(tasks()))}])


@functools.cache
def tasks() -> dict[str, dict[str, Any]]:
    """Each task's name in `words`, and its usual `items` and `choices`."""
    return {row["task"]: row for row in semory.fit_tasks().table.to_dicts()}


@functools.cache
def fields() -> Fields:
    """A score for each task, with its items and its choices where it has any."""
    design = {
        f"{name}-{part}": str(task[part])
        for name, task in tasks().items()
        for part in _DESIGN
        if task[part]
    }
    return Fields(patients=_TYPED, patient="", **_scores(next(iter(EXAMPLES.values()))), **design)


def _scores(given: dict[str, str]) -> dict[str, str]:
    return {task: given.get(task, "") for task in tasks()}


def _kept(file: File) -> dict[str, Any]:
    key = _uploads.add(file.name, read(file, semory.fit, "patient"), file.data)
    return {"key": key, "values": {"patients": key, "patient": None}}


def _names(fits: semory.PatientFits) -> dict[str, str]:
    """Each patient and test, by its row in the table of fits. No name then enters the address."""
    return {
        str(number): f"{row['patient']}, {row['test']}" if row.get("test") else row["patient"]
        for number, row in enumerate(fits.table.head(MOST_PATIENTS).to_dicts(), 1)
    }


def _results() -> dict[str, Any]:
    if fields()["patients"] != _TYPED:
        fits = _uploads[fields()["patients"]].result()
        return _shown(fits, fields().whole("patient", 1, len(fits.table), empty=1))
    rows = [_typed(task) for task in tasks() if fields()[task].strip()]
    return _shown(semory.fit(rows), 1) if rows else {}


def _typed(task: str) -> dict[str, Any]:
    design = {
        part: tasks()[task][part] and fields().whole(f"{task}-{part}", *bounds)
        for part, bounds in _DESIGN.items()
    }
    score = fields().whole(task, 0, design["items"] or MOST_ITEMS)
    return {"patient": _TYPED, "task": task, "score": score, **design}


def _shown(fits: semory.PatientFits, row: int) -> dict[str, Any]:
    fit = fits.table.row(row - 1, named=True)
    given = fits.counts.filter(row=row).rename({"kind": "task"}).to_dicts()
    sites = fits.region.filter(row=row).sort("probability", descending=True)
    return {
        "fit": fit,
        "findings": fits.findings(fit["patient"]),
        "scores": given + fits.predictions.filter(row=row).to_dicts(),
        "sites": sites.head(_MOST_SITES).to_dicts(),
    }
