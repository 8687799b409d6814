"""Scores on several tasks: a line for each score, or a column for each task."""

from dataclasses import replace

import numpy as np
import polars as pl

from semory.core.arrays import Array
from semory.core.errors import InputError, listing, notice
from semory.files.patients.records import (
    ERRORS,
    GROUP,
    ITEMS,
    KIND_ROLES,
    LABELS,
    MOST_ITEMS,
    TASK_ROLES,
    Patients,
    as_scores,
    labels_of,
    numbered,
    spelt,
    with_patients,
)
from semory.tables.roles import IGNORE, Columns, Given, Role, assign
from semory.tables.table import Table

TASK = Role("task", "taskname|measure|subtest")
CHOICES = Role("choices", "(n|num|number|of)*(choice|alternative|option)")
_SCORE = Role("score", "rawscore|raw (n|num|number|total)*correct result|value")
_SD = Role("sd", "std|stdev|standarddeviation")
LONG = (TASK, _SCORE, *LABELS, GROUP, ITEMS, CHOICES, _SD)
WIDE = (*TASK_ROLES, *LABELS, GROUP, *KIND_ROLES, ITEMS)

_TASKS = [role.name for role in TASK_ROLES]
_OUT_OF = r"^(.+?)\s*(?:/|out of|of)\s*(\d+)$"


def from_lines(found: Columns, items: int | None, given: Given) -> Patients:
    """Read `patient,task,score,items`, with `test`, `choices` and `sd` optional."""
    found = with_patients(found)
    found.mention()
    table, measures = known_tasks(found.table, found["task"], given)
    found = replace(found, table=table)
    score, stated = _scores(table, found["score"], _numbers(found, "items", 1), items)
    spread, choices = _numbers(found, "sd", 0, whole=False), _numbers(found, "choices", 0)
    lines = {"measure": measures, "score": score, "items": stated, "choices": choices, "sd": spread}
    frame = pl.DataFrame(
        {"task": table.text(found["task"]).str.to_lowercase(), **lines}, nan_to_null=True
    )
    return _gathered(table, labels_of(found), frame.with_columns(line=pl.int_range(pl.len())))


def from_columns(found: Columns, items: int | None) -> Patients:
    """Read a line for each patient. A task's items are in its cells (50/64) or its heading."""
    found.mention()
    table, labels, parts = found.table, labels_of(found), []
    if not found.get("patient"):
        labels = labels.with_columns(patient=pl.int_range(1, pl.len() + 1).cast(pl.String))
    lengths = _numbers(found, "items", 1)
    if found.get("correct") and not found.get("items"):
        responses = table.numbers(found.all("correct", *ERRORS, "other"), low=0, missing=np.nan)
        lengths = responses.sum(axis=1)
    for name in found.all(*_TASKS, "correct", *ERRORS):
        measure = "naming" if found.role_of[name] == "correct" else found.role_of[name]
        heading = pl.Series([name]).str.extract(r"(?i)(?:[/(\[=]|of|max)\s*(\d+)").cast(pl.Float64)
        shared = measure in ("naming", *ERRORS) or not found.all("correct", *ERRORS)
        known = np.full(len(table), heading[0] or np.nan)
        score, stated = _scores(table, name, lengths if shared and not heading[0] else known, items)
        part = pl.DataFrame({"score": score, "items": stated}, nan_to_null=True)
        parts.append(
            part.with_columns(
                task=pl.lit(name), measure=pl.lit(measure), line=pl.int_range(pl.len())
            )
        )
    return _gathered(table, labels, pl.concat(parts).sort("line", maintain_order=True))


def known_tasks(table: Table, column: str, given: Given) -> tuple[Table, pl.Series]:
    """The lines whose task the model can be given, and the model's name for each."""
    tasks = spelt(table.text(column), "tasks")
    names = tasks.unique(maintain_order=True).to_list()
    header = replace(table, cells=pl.DataFrame(schema=names), source=f"The tasks in {table.source}")
    roles = assign(header, (*TASK_ROLES, *KIND_ROLES), given).role_of
    roles = {name: "naming" if role == "correct" else role for name, role in roles.items()}
    usable = {name: role for name, role in roles.items() if role not in ("other", IGNORE)}
    remedy = f"If one is like {listing(_TASKS, len(_TASKS))}, say so with --column NAME=TASK."
    if not usable:
        raise InputError(f"{table.source}: the model has no task {listing(names)}. {remedy}")
    if unknown := [name for name in names if name not in usable and roles.get(name) != IGNORE]:
        notice(f"{table.source}: left out {listing(unknown)}, which the model lacks. {remedy}")
    kept = tasks.is_in(list(usable))
    return table.filter(kept), tasks.filter(kept).replace_strict(usable)


def _numbers(found: Columns, role: str, low: int, whole: bool = True) -> Array:
    """A column that need not be there, or filled."""
    if name := found.get(role):
        return found.table.numbers(name, low=low, high=MOST_ITEMS, whole=whole, missing=np.nan)
    return np.full(len(found.table), np.nan)


def _scores(table: Table, name: str, lengths: Array, items: int | None) -> tuple[Array, Array]:
    """Scores and their items, from cells such as 50, 50/64, 78% or, all down a column, 0.78."""
    text = table.text(name, missing=True)
    out_of = text.str.extract(_OUT_OF, 2).cast(pl.Float64).to_numpy()
    lengths = np.where(np.isnan(out_of), lengths, out_of)
    lengths = np.where(np.isnan(lengths), items or np.nan, lengths)
    percent = text.str.ends_with("%").fill_null(False).to_numpy() | ("%" in name)
    bare = text.str.replace(_OUT_OF, "$1").str.strip_suffix("%").str.strip_chars()
    scores = replace(table, cells=bare.to_frame(name)).numbers(
        name, low=0, high=MOST_ITEMS, missing=np.nan
    )
    unmarked = ~percent & np.isnan(out_of)
    if len(fractions := np.flatnonzero(unmarked & (scores > 0) & (scores < 1))):
        if (unmarked & (scores > 1)).any():
            raise InputError(
                f"{table.where(fractions[0])}: {scores[fractions[0]]:g} may be a proportion, but "
                f"other cells under {name!r} are counts. Write it in the form 50% or 0.5/30."
            )
        notice(f"{table.source}: {name!r} is never above 1, so it was read as proportions.")
        scores, percent = np.where(unmarked, 100 * scores, scores), percent | unmarked
    return np.where(percent & (lengths > 0), scores / 100 * lengths, scores), lengths


def _gathered(table: Table, who: pl.DataFrame, lines: pl.DataFrame) -> Patients:
    """Check the scores, and give each its row."""
    labels, rows = numbered(who)
    lines = lines.with_columns(row=rows[lines["line"]])
    lines = lines.hstack(as_scores(lines).drop(lines.columns, strict=False))
    naming = pl.col("items").filter(pl.col("measure") == "naming").sum().over("row")
    error = pl.col("measure").is_in(ERRORS)
    lines = lines.with_columns(
        items=pl.coalesce("items", pl.when(error & (naming > 0)).then(naming))
    )
    _check(table, lines)
    keys = ["row", "measure", "choices"]
    scored = lines.drop_nulls("score")
    if len(twice := scored.filter(pl.len().over(keys) > 1)["task"].unique(maintain_order=True)):
        notice(f"{table.source}: {listing(twice)} measure the same thing, so they were added up.")
    pooled = scored.group_by(keys, maintain_order=True).agg(
        pl.sum("score"),
        pl.when((error | pl.col("items").is_null()).first())
        .then(pl.max("items"))
        .otherwise(pl.sum("items"))
        .alias("items"),
        pl.when(pl.len() == 1).then(pl.first("sd")).alias("sd"),
    )
    wanted = lines.filter(pl.col("score").is_null()).unique(keys, maintain_order=True)
    wanted = wanted.join(pooled, keys, "anti", nulls_equal=True)
    return Patients(labels, pl.concat([as_scores(pooled), as_scores(wanted)]))


def _check(table: Table, lines: pl.DataFrame) -> None:
    counted, score = pl.col("measure") != "fluency", pl.col("score")
    responses = score.filter(pl.col("measure").is_in(["naming", *ERRORS])).sum().over("row")
    faults = {
        "has no number of items. Give a column 'items', write 50/64, or use --items": counted
        & pl.col("items").fill_null(0).eq(0),
        "has a score above its number of items": counted & (score > pl.col("items")),
        "comes again for this patient. Tell the tests apart in a column 'test'": ~pl.struct(
            "row", "task", "choices"
        ).is_first_distinct(),
        "brings the naming responses to more than the items": pl.col("measure").is_in(ERRORS)
        & (responses > 1.03 * pl.col("items")),
    }
    for fault, test in faults.items():
        for line, task in lines.drop_nulls("score").filter(test).select("line", "task").rows()[:1]:
            raise InputError(f"{table.where(line)}: {task!r} {fault}.")
