"""The lesion that best accounts for each patient's results."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from semory.attractor.settings import Settings
from semory.core.arrays import Array
from semory.core.checks import whole
from semory.core.errors import InputError, listing
from semory.core.progress import Progress
from semory.core.result import Result
from semory.files.material.source import Source
from semory.files.material.training import split_options
from semory.files.patients import read_patients
from semory.files.patients.records import Patients
from semory.studies.patients.grid import Grid
from semory.studies.patients.inference import estimate
from semory.studies.patients.likelihood import concept_odds, which_failed
from semory.studies.patients.measures import HEALTHY_FLUENCY, TASKS
from semory.studies.patients.observations import Observations, default_levels
from semory.studies.patients.results import PatientFits
from semory.studies.patients.simulating import settings_for, simulations
from semory.studies.patients.simulations import Simulations
from semory.studies.patients.study_trials import StudySource, from_study
from semory.studies.patients.tables import Tables
from semory.tables.roles import Given, sharing

_VALUES_AT_ONCE = 100_000


def fit(
    patients: Any,
    study: "StudySource | None" = None,
    *,
    items: int | None = None,
    choices: int | None = None,
    columns: Given = None,
    encoding: str | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> PatientFits:
    """Find the lesion that best fits each patient's test results. This is not a diagnosis.

    Args:
        patients: A file, data frame or rows. Give `patient`, `task`, `score` and `items`, with
            `test` and `choices` optional; or `patient`, `target` and `response`; or counts of
            `correct`, `semantic`, `superordinate`, `unrelated` and `none`. Rows of `controls` set
            the healthy level.
        study: A lesion study's results or folder, to fit in place of new simulations.
        items: The number of items in a test, where the table does not say.
        choices: The number of choices in matching, where the table does not say.
        columns: What some columns, tasks or kinds of response are, such as
            `{"Mixed": "semantic", "Test 3": "matching"}`.
        encoding: The code page of a file that is not Unicode.
        seed: The seed of the simulations, which are made once and cached.
        progress: While simulating, called with the networks done and the networks in all.
        **options: The model and its material, as for `train`, such as `preset="paper"`,
            `norms="norms.csv"` or `encoder="edges"`.
    """
    seed = whole(seed, "seed", 0)
    if study is not None and options:
        raise InputError(f"A study has its own model, so {listing(options)} cannot be set.")
    with sharing(columns) as shared:
        make = (
            functools.partial(from_study, study)
            if study is not None
            else _simulator(options, seed, progress, columns=shared, encoding=encoding)
        )
        # The patients are read first, so that a fault in their file does not wait for the model.
        simulated = functools.cache(make)
        given = read_patients(patients, lambda: simulated().hierarchy, items, shared, encoding)
        simulated()
    return fitted(given, simulated(), seed, choices)


def fit_tasks(**options: Any) -> Result:
    """The tasks that `fit` takes with these options, as `task` and in `words`.

    `items` is a task's usual length, `choices` its default number of choices, and `healthy` the
    default healthy level: a share of the items, or for fluency a count.
    """
    simulated = _simulator(options, 0, None)()
    usual = list(simulated.usual.values())
    rows = [
        (name, TASKS[name].words, None, None, HEALTHY_FLUENCY)
        if name == "fluency"
        else (name, TASKS[name].words, TASKS[name].items, choices or None, level)
        for (name, choices), level in zip(usual, default_levels(simulated, usual), strict=True)
    ]
    columns = ["task", "words", "items", "choices", "healthy"]
    return Result(table=pl.DataFrame(rows, columns, orient="row"), settings=simulated.settings)


def _simulator(
    options: dict[str, Any], seed: int, progress: Progress | None, **reading: Any
) -> Callable[[], Simulations]:
    """Check the options now, and simulate when called. `reading` is for the material's tables."""
    source, settings = split_options(options, Source, Settings)
    if source.keys() & {"norms", "vectors", "familiarity"}:
        source |= reading
    return functools.partial(
        simulations, Source(**source), settings_for(**settings), seed, progress
    )


def fitted(
    patients: Patients, simulated: Simulations, seed: int = 0, choices: int | None = None
) -> PatientFits:
    """Compare patients with some simulations."""
    scored = simulated.scored_as(patients.kinds)
    if len(np.unique(scored.severity[:, 0])) < 2:
        raise InputError(f"The study's lesions give too few {listing(patients.kinds)} responses.")
    observed, grid = Observations.of(patients, scored, choices), Grid.of(scored)
    by_concept = _by_concept(patients, scored)[observed.rows]
    found = estimate(scored, grid, observed, by_concept, seed)
    tables = Tables(patients, observed, scored, grid, found)
    severities = simulated.severity[:, 0]
    return PatientFits(
        table=tables.fits(),
        counts=tables.counts,
        region=tables.region,
        predictions=tables.predictions,
        course=tables.course(),
        settings={
            **simulated.settings,
            "networks": int(simulated.network.max()) + 1,
            "lesions": len(simulated.lesions),
            "items": simulated.items,
            "severities": (float(severities.min()), float(severities.max())),
        },
        seed=seed,
    )


def _by_concept(patients: Patients, simulated: Simulations) -> Array:
    """Rows by curves: the log probability of which of the model's concepts each row named."""
    log = np.zeros((len(patients.labels), len(simulated.curves)))
    if patients.named is None:
        return log
    odds, size = (
        concept_odds(simulated),
        max(1, _VALUES_AT_ONCE // len(simulated.hierarchy.concepts)),
    )
    for (block,), named in patients.named.group_by(pl.col("row") // size):
        rows, concepts = named["row"].to_numpy() % size, named["concept"].to_numpy()
        shown, right = np.zeros((2, rows.max() + 1, odds.shape[1]))
        np.add.at(shown, (rows, concepts), 1)
        np.add.at(right, (rows, concepts), named["correct"].to_numpy())
        # A concept's trials are alike, so each concept counts once however often it was shown.
        log[block * size :][: len(shown)] = which_failed(
            odds, shown.clip(max=1), right / shown.clip(1)
        )
    return log
