"""Scores on several tasks: a line for each score, or a column for each task."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from semory.core.arrays import Array
from semory.core.errors import InputError, listing, notice
from semory.files.patients.records import (
    ASSOCIATION,
    ERRORS,
    GROUP,
    ITEMS,
    KIND_ROLES,
    LABELS,
    MOST_ITEMS,
    OWN_CHOICES,
    PERCENT,
    TASK_ROLES,
    Patients,
    as_scores,
    labels_of,
    numbered,
    spelt,
    spread_lines,
    with_patients,
)
from semory.tables.headers import heading_key
from semory.tables.roles import IGNORE, Columns, Given, Role, assign
from semory.tables.table import Table

TASK = Role("task", "taskname|measure|subtest")
CHOICES = Role("choices", "(n|num|number|of)*(choice|alternative|option)")
_SCORE = Role(
    "score",
    "rawscore|raw (n|num|number|total)*correct result|value "
    f"({PERCENT}|prop(ortion)?)(correct|score)?|(score|correct)({PERCENT})|accuracy mean",
)
_SD = Role("sd", "std|stdev|standarddeviation")
LONG = (TASK, _SCORE, *LABELS, GROUP, ITEMS, CHOICES, _SD)
WIDE = (*TASK_ROLES, *LABELS, GROUP, *KIND_ROLES, ITEMS, CHOICES)

_TASKS = [role.name for role in TASK_ROLES]
_OUT_OF = r"^(.+?)\s*(?:/|out of|of)\s*(\d+)$"
_NOT_GIVEN = r"(?i)^(n[./]?[td]\.?|not (tested|done|given|administered))$"
_WITH_SD = r"^(.+?)\s*(?:\(|±|\+/-)\s*([\d.,]+)%?\)?$"


def from_lines(found: Columns, items: int | None, given: Given) -> Patients:
    """Read `patient,task,score,items`, with `test`, `choices` and `sd` optional."""
    found = with_patients(found)
    found.mention()
    table, measures = known_tasks(found.table, found["task"], given)
    found = replace(found, table=table)
    labels, lengths = labels_of(found), _numbers(found, "items", 1)
    lengths = np.where(np.isnan(lengths), _items_in(table.text(found["task"])), lengths)
    spread = _numbers(found, "sd", 0, whole=False)
    lines = _scores(table, labels, found["score"], lengths, items, spread).with_columns(
        task=table.text(found["task"]).str.to_lowercase(),
        measure=measures,
        choices=pl.Series(_numbers(found, "choices", 0), nan_to_null=True),
    )
    return _gathered(table, labels, lines)


def from_columns(found: Columns, items: int | None) -> Patients:
    """Read a line for each patient. A task's items are in its cells (50/64) or its heading."""
    found.mention()
    table, labels, parts = found.table, labels_of(found), []
    if not found.get("patient"):
        labels = labels.with_columns(patient=pl.int_range(1, pl.len() + 1).cast(pl.String))
    lengths = _numbers(found, "items", 1)
    choices = pl.Series(_numbers(found, "choices", 0), nan_to_null=True)
    if found.get("correct") and not found.get("items"):
        responses = table.numbers(found.all("correct", *ERRORS, "other"), low=0, missing=np.nan)
        lengths = responses.sum(axis=1)
    for name in found.all(*_TASKS, "correct", *ERRORS):
        measure = "naming" if found.role_of[name] == "correct" else found.role_of[name]
        known = _items_in(pl.repeat(name, len(table), eager=True))
        shared = measure in ("naming", *ERRORS) or not found.all("correct", *ERRORS)
        part = _scores(
            table, labels, name, lengths if shared and not known[0] > 0 else known, items
        )
        own = pl.when(measure == "matching").then(choices)
        parts.append(part.with_columns(task=pl.lit(name), measure=pl.lit(measure), choices=own))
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
    for name in [name for name in names if name not in roles]:
        if re.fullmatch(ASSOCIATION, heading_key(name)):
            raise InputError(
                f"{table.source}: {name!r} may have been given in pictures or in words. Give "
                f'--column "{name}=association-pictures", or =association-words, or =ignore.'
            )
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


def _items_in(names: pl.Series) -> Array:
    """The items that tasks' names give, as in `naming (/64)`, or NaN."""
    return names.str.extract(r"(?i)(?:[/(\[=]|of|max)\s*(\d+)").cast(pl.Float64).to_numpy()


def _scores(
    table: Table,
    labels: pl.DataFrame,
    name: str,
    lengths: Array,
    items: int | None,
    sd: Array | float = np.nan,
) -> pl.DataFrame:
    """Each `line`'s `score`, `items` and `sd`.

    Cells are such as 50, 50/64, 78%, for controls 62.3 (1.6) or, all down a column, 0.78.
    """

    def numbers(cells: pl.Series) -> Array:
        column = replace(table, cells=cells.to_frame(name))
        return column.numbers(name, low=0, high=MOST_ITEMS, missing=np.nan)

    text, control = table.text(name, missing=True), labels["control"]
    text = text.set(text.str.contains(_NOT_GIVEN).fill_null(False), None)
    beside = numbers(text.str.extract(_WITH_SD, 2).set(~control, None))
    text = text.str.replace(_WITH_SD, "$1").zip_with(control, text)
    out_of = text.str.extract(_OUT_OF, 2).cast(pl.Float64).to_numpy()
    lengths = np.where(np.isnan(out_of), lengths, out_of)
    lengths = np.where(np.isnan(lengths), items or np.nan, lengths)
    percent = text.str.ends_with("%").fill_null(False).to_numpy()
    percent = percent | bool(re.search(f"(?i)%|{PERCENT}", name))
    scores = numbers(text.str.replace(_OUT_OF, "$1").str.strip_suffix("%").str.strip_chars())
    unit, unmarked = np.where(percent, lengths / 100, 1), ~percent & np.isnan(out_of)
    means = ~spread_lines(labels).to_numpy()
    if _are_proportions(table, name, np.where(unmarked & means, scores, np.nan)):
        unit = np.where(unmarked, lengths, unit)
    unit, sd = np.nan_to_num(unit, nan=1), np.where(np.isnan(beside), sd, beside)
    columns = {"score": scores * unit, "items": lengths, "sd": sd * unit}
    return pl.DataFrame({**columns, "line": np.arange(len(table))}, nan_to_null=True)


def _are_proportions(table: Table, name: str, scores: Array) -> bool:
    if not len(fractions := np.flatnonzero((scores > 0) & (scores < 1))):
        return False
    if (scores > 1).any():
        raise InputError(
            f"{table.where(fractions[0])}: {scores[fractions[0]]:g} may be a proportion, but "
            f"other cells under {name!r} are counts. Write it in the form 50% or 0.5/30."
        )
    notice(f"{table.source}: {name!r} is never above 1, so it was read as proportions.")
    return True


def _gathered(table: Table, who: pl.DataFrame, lines: pl.DataFrame) -> Patients:
    """Check the scores, and give each its row."""
    spread = spread_lines(who)
    labels, rows = numbered(who.filter(~spread))
    lines = lines.hstack(who[lines["line"]]).with_columns(choices=own_choices(lines))
    lines = _with_spreads(table, lines, spread[lines["line"]])
    lines = lines.with_columns(row=rows[((~spread).cum_sum() - 1)[lines["line"]]])
    lines = lines.hstack(as_scores(lines).drop(lines.columns, strict=False))
    naming = pl.col("items").filter(pl.col("measure") == "naming").sum().over("row")
    error = pl.col("measure").is_in(ERRORS)
    lines = lines.with_columns(
        items=pl.coalesce("items", pl.when(error & (naming > 0)).then(naming))
    )
    _check(table, lines)
    keys = ["row", "measure", "choices"]
    scored = lines.drop_nulls("score")
    _check_controls(table, scored)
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


def own_choices(lines: pl.DataFrame) -> pl.Expr:
    """The number of choices that is given, or else that of the published test."""
    names = lines["task"].unique()
    own = {
        n: c for n in names for test, c in OWN_CHOICES.items() if re.search(test, heading_key(n))
    }
    usual = pl.col("task").replace_strict(own, default=None, return_dtype=pl.Float64)
    return pl.coalesce("choices", usual)


def _with_spreads(table: Table, lines: pl.DataFrame, spread: pl.Series) -> pl.DataFrame:
    """Move the lines of standard deviations to the `sd` of the controls' means."""
    keys = [key for key in ("task", "test") if key in lines]
    spreads, lines = lines.filter(spread).drop_nulls("score"), lines.filter(~spread)
    orphans = spreads.join(lines.filter("control"), keys, "anti", nulls_equal=True)
    for line, task in orphans.select("line", "task").rows()[:1]:
        raise InputError(f"{table.where(line)}: the controls have an SD for {task!r}, but no mean.")
    spreads = spreads.group_by(keys).agg(control=True, stated=pl.mean("score"))
    joined = lines.join(
        spreads, [*keys, "control"], "left", nulls_equal=True, maintain_order="left"
    )
    return joined.with_columns(sd=pl.coalesce("sd", "stated"))


def _check_controls(table: Table, scored: pl.DataFrame) -> None:
    """Tests of one task are added up, so a patient must have had those that the controls had."""
    keys, tasks = [key for key in ("measure", "test") if key in scored], pl.col("task").unique()
    scored = scored.filter(pl.col("measure").is_in(_TASKS))
    theirs = scored.filter("control").group_by(keys).agg(theirs=tasks.sort())
    own = scored.filter(~pl.col("control")).group_by("patient", *keys, maintain_order=True)
    both = own.agg(own=tasks.sort()).join(theirs, keys, nulls_equal=True, maintain_order="left")
    unlike = both.filter(pl.col("own") != pl.col("theirs")).unique(["own", "theirs"], keep="first")
    for patient, had, normed in unlike.select("patient", "own", "theirs").sort("patient").rows():
        clash = (
            f"{table.source}: {patient!r} had {listing(had)}, and the controls {listing(normed)}."
        )
        if len(had) > 1 or len(normed) > 1:
            raise InputError(
                f"{clash} Tests of one task are added up, so these cannot be compared. Leave one "
                "out with --column NAME=ignore, or tell them apart in a column 'test'."
            )
        notice(f"{clash} They were taken to be the same test.")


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
