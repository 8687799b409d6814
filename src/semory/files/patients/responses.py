"""A line for each item, with what the patient said, scored against the model's concepts."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from semory.attractor import scoring
from semory.attractor.hierarchy import Hierarchy
from semory.core.errors import listing, notice
from semory.files.patients.batteries import CHOICES, TASK, known_tasks, own_choices
from semory.files.patients.records import (
    ERRORS,
    GROUP,
    LABELS,
    Patients,
    as_scores,
    labels_of,
    numbered,
    with_patients,
    without_trial_times,
)
from semory.tables.headers import folded
from semory.tables.roles import Columns, Given, Role
from semory.tables.table import Table

_TARGET = Role("target", "targetword stimulus|concept picture|image|word item")
_RESPONSE = Role("response", "answer|said|responseword")
_ACCURACY = Role("accuracy", "acc|corr|correct|iscorrect score")
ROLES = (_TARGET, _RESPONSE, _ACCURACY, TASK, *LABELS, GROUP, CHOICES)

_SILENCE = {"", "na", "n a", "nr", "dk", "none", "nothing", "pass", "omission"}
_SILENCE |= {"no response", "no answer", "don t know", "dont know", "i don t know", "no idea"}
_LEAD_IN = r"^((it|that|this) (is|s) )?((an?|the) )?"
_PLURALS = {"mice": "mouse", "geese": "goose", "teeth": "tooth", "feet": "foot", "oxen": "ox"}
_PLURALS |= {"lice": "louse", "children": "child", "men": "man", "women": "woman", "buses": "bus"}
_PLURALS |= {"knives": "knife", "leaves": "leaf", "wolves": "wolf", "scarves": "scarf"}
_MARKS = dict.fromkeys(("true", "yes", "y", "correct", "right"), "1")
_MARKS |= dict.fromkeys(("false", "no", "n", "incorrect", "wrong"), "0")
_UNRECORDED = "(not recorded)"
_MOST_UNCLASSED = 0.1


def from_responses(found: Columns, hierarchy: Hierarchy, given: Given) -> Patients:
    """Read `patient,target,response`, with `test`, `task` and `choices` optional.

    An `accuracy` of 1 or 0 may stand in for the response, and decides where both are given.
    """
    found = without_trial_times(with_patients(found))
    found.mention()
    table, tasks = found.table, pl.repeat("naming", len(found.table), eager=True)
    if name := found.get("task"):
        table, tasks = known_tasks(table, name, given)
    labels, rows = numbered(labels_of(replace(found, table=table)))
    choices = np.full(len(table), np.nan)
    if name := found.get("choices"):
        choices = table.numbers(name, low=0, whole=True, missing=np.nan)
    said = pl.repeat(_UNRECORDED, len(table), eager=True)
    if name := found.get("response"):
        said = table.text(name, missing=True).fill_null("")
    lines = _scored(table.text(found["target"]), said, hierarchy).with_columns(
        row=rows, measure=tasks, choices=pl.Series(choices, nan_to_null=True)
    )
    if name := found.get("task"):
        lines = lines.with_columns(task=table.text(name))
        lines = lines.with_columns(choices=own_choices(lines))
    if name := found.get("accuracy"):
        lines = lines.with_columns(kind=_as_marked(table, name))
    right, naming = pl.col("kind").eq_missing("correct"), lines.filter(measure="naming")
    scores = lines.group_by("row", "measure", "choices", maintain_order=True).agg(
        score=right.sum(), items=pl.len()
    )
    if found.get("response") and len(unknown := naming.filter(pl.col("kind").is_null())):
        pairs = unknown.select(pl.format("{} for {}", "response", "target"))[:, 0]
        notice(
            f"{table.source}: {len(unknown):,} of {len(naming):,} naming responses count as wrong, "
            f"but are not classed, since the model lacks a word or a category: "
            f"{listing(pairs.unique(maintain_order=True))}. To class them, give a column 'kind'."
        )
    return Patients(
        labels,
        pl.concat(
            [
                as_scores(scores),
                as_scores(_errors(naming if found.get("response") else naming.clear())),
            ]
        ),
        named=naming.filter(pl.col("concept") >= 0).select("row", "concept", correct=right),
    )


def _scored(targets: pl.Series, responses: pl.Series, hierarchy: Hierarchy) -> pl.DataFrame:
    """Each target's `concept` or -1, and each response's `kind`, or null where it is unknown."""
    nodes = {_key(name): place for place, (_, name) in reversed(list(enumerate(hierarchy.nodes)))}
    keys = {text: _key(text) for text in {*targets, *responses}}
    wanted, said = (each.replace_strict(keys) for each in (targets, responses))
    concept, named = (each.replace_strict(nodes, default=-1).to_numpy() for each in (wanted, said))
    concept = np.where(concept < len(hierarchy.concepts), concept, -1)
    kinds = pl.Series(scoring.KINDS)[scoring.kinds_of(hierarchy, named, concept).astype(int)]
    kind = (
        pl.when(wanted == said)
        .then(pl.lit("correct"))
        .when(said.is_in([_key(each) for each in _SILENCE]))
        .then(pl.lit("none"))
        .when(pl.Series((concept >= 0) & (named >= 0)))
        .then(kinds.replace({"same-domain": "unrelated", "unclassified": None}))
    )
    return pl.select(target=targets, response=responses, concept=pl.Series(concept), kind=kind)


def _as_marked(table: Table, column: str) -> pl.Expr:
    """The kinds, with the examiner's mark deciding what is correct."""
    words = table.text(column).str.to_lowercase().replace(_MARKS)
    marks = replace(table, cells=words.to_frame(column)).numbers(column, low=0, high=1, whole=True)
    wrong = pl.col("kind").replace("correct", None)
    return pl.when(pl.Series(marks > 0)).then(pl.lit("correct")).otherwise(wrong)


def _key(text: str) -> str:
    """A name without its letter case, article and plural, or a picture's folder and ending."""
    bare = re.sub(r"^(.*[/\\])?(.+)\.(png|jpe?g|bmp|gif|tiff?)$", r"\2", folded(text))
    words = re.sub(r"[\W_]+", " ", bare).strip()
    words = re.sub(r"\w+$", lambda last: _PLURALS.get(last[0], last[0]), words)
    single = re.sub(rf"{_LEAD_IN}|(?<=\w[^s])s$", "", words)
    # What is left of -es and -ies is dropped from singulars too, so axe and axes stay alike.
    return re.sub(r"(?<=\w\w)ie$", "y", re.sub(r"(ss|x|ch|sh|\w\wo)e$", r"\1", single))


def _errors(naming: pl.DataFrame) -> pl.DataFrame:
    """The counts of errors. Where many are not classed, only the omissions can be trusted."""
    counts = naming.group_by("row", maintain_order=True).agg(
        *(pl.col("kind").eq(kind).sum().alias(kind) for kind in ERRORS),
        unclassed=pl.col("kind").null_count(),
        errors=pl.col("kind").ne_missing("correct").sum(),
        items=pl.len(),
    )
    fixed = ["row", "items", "unclassed", "errors"]
    long = counts.unpivot(ERRORS, index=fixed, variable_name="measure", value_name="score")
    classed = pl.col("unclassed") <= _MOST_UNCLASSED * pl.col("errors")
    return long.filter(classed | (pl.col("measure") == "none"))
