"""Patients' scores beside a model's tasks and the healthy level, as arrays of rows by measures."""

import functools
from dataclasses import dataclass

import numpy as np
import polars as pl

from semory.core.arrays import Array
from semory.core.checks import whole
from semory.core.errors import InputError, listing, notice
from semory.files.patients.records import ERRORS, Patients
from semory.studies.patients import healthy
from semory.studies.patients.healthy import Healthy
from semory.studies.patients.measures import FLUENCY_SCALE, HEALTHY_FLUENCY, TASKS, Measure
from semory.studies.patients.simulations import Simulations

MOST_MEASURES = 32

_MEASURE = ["measure", "choices"]
_IS_TASK = pl.col("measure").is_in(list(TASKS))


@dataclass(frozen=True, eq=False)
class Observations:
    """The rows to be fitted, on every measure in their file and every other task of the model."""

    labels: pl.DataFrame
    """`patient` and perhaps `test`."""
    rows: Array
    """Each one's row among the `Patients`."""
    measures: list[Measure]
    shares: Array
    """NaN where a measure was not taken."""
    items: Array
    """Where a measure was not taken, the items for which to predict it."""
    healthy: Healthy
    simulated: Array
    """The simulated patients' shares, as lesions by measures."""
    intact: Array
    """By measures: the intact model's shares."""

    @classmethod
    def of(cls, patients: Patients, simulated: Simulations, choices: int | None) -> "Observations":
        """Set the controls apart. In a file of controls alone, they are the ones to be fitted."""
        labels = patients.labels.with_columns(row=pl.int_range(pl.len()))
        if labels["control"].all():
            labels = labels.with_columns(control=False)
        scores = _with_choices(_of_known_tasks(patients.scores, simulated), simulated, choices)
        scores = _with_fluency_items(scores.join(labels, "row", maintain_order="left"))
        own, controls = (
            scores.filter(~pl.col("control")),
            scores.filter("control", _IS_TASK).drop_nulls("score"),
        )
        labels = _tested(labels.filter(~pl.col("control")), own)
        measures = _measures(own, simulated)
        cells = _cells(labels, measures, own)
        cells = _with_ranges(_with_controls(cells, controls), default_levels(simulated, measures))
        shares, items, *ranges = (
            cells[name].to_numpy().reshape(len(labels), -1)
            for name in ("share", "items", "level", "controlled", "least")
        )
        who = labels.drop("control", "row")
        model = (take(measures, patients.kinds) for take in (simulated.shares, simulated.intact))
        return cls(who, labels["row"].to_numpy(), measures, shares, items, Healthy(*ranges), *model)

    @functools.cached_property
    def error_mix(self) -> Array:
        """By measures: what share of the naming errors of mild lesions is of each kind."""
        erring = self.simulated[self.simulated[:, 0] < 1]
        if not len(erring):
            return np.zeros(len(self.measures))
        mild = erring[erring[:, 0] >= np.quantile(erring[:, 0], 0.7)].mean(axis=0)
        return np.asarray([not each.is_task for each in self.measures] * mild / (1 - mild[0]))


def default_levels(simulated: Simulations, measures: list[Measure]) -> list[float | None]:
    """Each task's healthy share. One above the intact model's would give that model a lesion."""
    intact = zip(measures, simulated.intact(measures).tolist(), strict=True)
    return [min(TASKS[m.name].healthy, share) if m.is_task else None for m, share in intact]


def _of_known_tasks(scores: pl.DataFrame, simulated: Simulations) -> pl.DataFrame:
    errors = ERRORS if simulated.hierarchy.categorised else ["none"]
    known = scores["measure"].is_in([*(task.name for task in simulated.tasks), *errors])
    if not known.all():
        lacking = listing(scores["measure"].filter(~known).unique(maintain_order=True))
        notice(f"The simulations of this model do not score {lacking}, so the fit goes without.")
    if not simulated.hierarchy.categorised and "matching" in scores["measure"]:
        notice(
            "The model has no categories, so its foils in matching are unrelated to the target. "
            "A test with related foils is harder. To compare with one, give --categories."
        )
    return scores.filter(known)


def _with_choices(
    scores: pl.DataFrame, simulated: Simulations, choices: int | None
) -> pl.DataFrame:
    """Give every forced choice its number of choices, and every free response 0."""
    usual = {name: task.choices for name, task in simulated.usual.items() if task.choices}
    forced, given = pl.col("measure").is_in(list(usual)), pl.col("choices").fill_null(0) > 1
    assumed = scores.filter(forced & ~given)["measure"].unique(maintain_order=True).to_list()
    if choices is not None:
        usual["matching"] = whole(choices, "choices", 2, 100)
    if assumed := [task for task in assumed if task != "matching" or choices is None]:
        taken = ", ".join(f"{usual[task]} in {task}" for task in assumed)
        notice(
            f"The number of choices is not given, and was taken as {taken}. Add a column 'choices'."
        )
    default = pl.col("measure").replace_strict(usual, default=0, return_dtype=pl.Int64)
    return scores.with_columns(choices=pl.when(forced & given).then("choices").otherwise(default))


def _with_fluency_items(scores: pl.DataFrame) -> pl.DataFrame:
    """Fluency is out of several times what the controls of its test, or else all controls, say."""
    fluency = pl.col("measure") == "fluency"
    said = pl.col("score").filter(fluency & pl.col("control")).mean()
    usual = pl.coalesce(*([said.over("test")] if "test" in scores else []), said, HEALTHY_FLUENCY)
    most = (FLUENCY_SCALE * usual).round().clip(1)
    scores = scores.with_columns(items=pl.when(fluency).then(most).otherwise("items"))
    beyond = scores.filter(fluency, pl.col("score") > pl.col("items"))
    for patient, words in beyond.select("patient", "score").rows()[:1]:
        raise InputError(
            f"The fluency of {patient!r}, {words:g} words, is over {FLUENCY_SCALE} times the "
            "healthy count. For a total over several categories, give the controls' total too."
        )
    return scores


def _tested(labels: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    tested = labels["row"].is_in(scores.drop_nulls("score")["row"].implode())
    if not tested.any():
        raise InputError("No patient has a score on any task that this model was given.")
    if not tested.all():
        notice(f"There is no score to fit for {listing(labels['patient'].filter(~tested))}.")
    return labels.filter(tested)


def _measures(scores: pl.DataFrame, simulated: Simulations) -> list[Measure]:
    """Those in the file and the model's other tasks, in one order whatever the file's."""
    given = {Measure(*each) for each in scores.select(_MEASURE).unique().rows()}
    whole(len(given), "The number of tasks by their numbers of choices", most=MOST_MEASURES)
    usual = simulated.usual
    others = {usual[name] for name in usual.keys() - {each.name for each in given}}
    order = ["naming", *ERRORS, *TASKS]
    return sorted(given | others, key=lambda each: (order.index(each.name), each.choices))


def _cells(labels: pl.DataFrame, measures: list[Measure], scores: pl.DataFrame) -> pl.DataFrame:
    """A line for each row and measure, with its `share` if it was taken, and its `items`."""
    keys = ["row", *_MEASURE]
    taken = scores.group_by(keys).agg(
        share=(pl.col("score") / pl.col("items")).mean().clip(0, 1), items=pl.max("items")
    )
    every = pl.DataFrame(measures, _MEASURE, orient="row")
    cells = labels.join(every, how="cross", maintain_order="left_right")
    usual = pl.col("measure").replace_strict(
        {n: task.items for n, task in TASKS.items()}, default=1
    )
    commonest = pl.col("items").drop_nulls().mode().min().over(_MEASURE)
    joined = cells.join(taken, keys, "left", maintain_order="left")
    return joined.with_columns(items=pl.coalesce("items", commonest, usual))


def _with_controls(cells: pl.DataFrame, controls: pl.DataFrame) -> pl.DataFrame:
    """Add the `level` and `dispersion` of the controls whose test is most like each cell's."""
    cells = cells.with_columns(level=pl.lit(None, pl.Float64), dispersion=pl.lit(None, pl.Float64))
    keys = [key for key in (*_MEASURE, "test") if key in cells]
    for shared in range(1, len(keys) + 1):
        cells = cells.update(healthy.of_controls(controls, keys[:shared]), keys[:shared])
    guessing = cells.filter(pl.col("choices") > 0, pl.col("level") * pl.col("choices") <= 1)
    for name, level in guessing.select("measure", "level").rows()[:1]:
        raise InputError(f"The controls get {level:.0%} of {name} right: no more than chance.")
    return cells.with_columns(controlled=pl.col("level").is_not_null())


def _with_ranges(cells: pl.DataFrame, defaults: list[float | None]) -> pl.DataFrame:
    """Fill in each measure's default level, and add the `least` share that is healthy."""
    levels = pl.Series(defaults * (len(cells) // len(defaults)), dtype=pl.Float64)
    cells = cells.with_columns(
        pl.col("level").fill_null(levels),
        pl.col("dispersion").fill_null(healthy.DISPERSION),
        tasks=(_IS_TASK & pl.col("share").is_not_null()).sum().over("row").clip(1),
    )
    keys = ["items", "level", "dispersion", "tasks"]
    cases = cells.filter(_IS_TASK).select(keys).unique()
    least = healthy.least_healthy(*(cases[key].to_numpy() for key in keys))
    return cells.join(cases.with_columns(least=least), keys, "left", maintain_order="left")
