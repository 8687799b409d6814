"""Counts of naming responses, under the column words and in the units that clinics use."""

import difflib
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from semory.core.arrays import Array
from semory.core.checks import whole
from semory.core.errors import InputError, listing, notice
from semory.files.patients.records import (
    FILLERS,
    GROUP,
    ITEMS,
    KIND,
    KIND_ROLES,
    KINDS,
    LABELS,
    MOST_COLUMNS,
    MOST_ITEMS,
    MOST_ROWS,
    Patients,
    as_scores,
    labels_of,
    with_patients,
    without_trial_times,
)
from semory.tables.cells import not_given
from semory.tables.headers import heading_key
from semory.tables.roles import IGNORE, WORDS, Columns, Given, Role, assign
from semory.tables.table import Table

WIDE = (KIND, *LABELS, GROUP, *KIND_ROLES, ITEMS)
_ITEM = Role("item", "target stimulus picture word image trial response", many=True)
_LONG = (KIND, *LABELS, GROUP, _ITEM, Role("count"))
_PERCENT = re.compile("%|per ?cent|pct", re.IGNORECASE)
_ROUNDING = 0.03
_UNCLASSIFIED = "unclassified"


def from_counts(found: Columns, items: int | None, given: Given) -> Patients:
    """Read a line of counts for each patient, or a line for each response with its `kind`."""
    if found.get("kind") and not found.get("correct"):
        found = _tallied(assign(found.table, _LONG, given), given)
    if given and not found.get("correct"):
        assign(found.table, WIDE, dict(given))  # If a name or role is misspelt, this says so.
    found = _without_blanks(_checked(found))
    table, roles = found.table, found.role_of
    whole(len(table), f"The number of patients in {table.source}", most=MOST_ROWS)
    names = found.all(*KINDS, "other")
    values, rest = _counts(table, names, _lengths(found, items))
    counts = values @ np.array([[roles[name] == kind for kind in KINDS] for name in names])
    others = {
        name.strip(): each
        for name, each in zip(names, values.T, strict=True)
        if roles[name] == "other"
    }
    others = {name: each for name, each in {**others, _UNCLASSIFIED: rest}.items() if each.any()}
    if len(empty := np.flatnonzero(counts.sum(axis=1) == 0)):
        raise InputError(f"{table.where(empty[0])}: this row has no responses that can be fitted.")
    kinds = tuple(kind for kind in KINDS if kind in roles.values())
    labels = _labels(found)
    found.mention()
    _mention(table, kinds, counts, others)
    scores = _by_row({kind: counts[:, KINDS.index(kind)] for kind in kinds}).select(
        "row",
        measure=pl.col("kind").replace("correct", "naming"),
        score="observed",
        items=pl.sum("observed").over("row"),
    )
    patients = Patients(labels, as_scores(scores), kinds, naming="correct")
    return replace(patients, others=_by_row(others)) if others else patients


def _by_row(counts: dict[str, Array]) -> pl.DataFrame:
    matrix = np.column_stack(list(counts.values()))
    rows, places = np.indices(matrix.shape).reshape(2, -1)
    kinds = pl.Series(list(counts))[places]
    return pl.DataFrame({"row": rows, "kind": kinds, "observed": matrix.ravel()})


def _without_blanks(found: Columns) -> Columns:
    """Leave out visits with no naming."""
    table = found.table
    blank = np.all([not_given(table.cells[name]) for name in found.all(*KINDS, "other")], axis=0)
    if blank.all():
        raise InputError(f"{table.source} has no patient with any responses.")
    return replace(found, table=table.without(blank, "with no responses"))


def _tallied(found: Columns, given: Given) -> Columns:
    """A table of single responses, or of counts by kind, as one with a column for each kind."""
    table = found.table.without(found.table.cells[found["kind"]].is_null(), "with no response")
    found = without_trial_times(with_patients(replace(found, table=table)))
    labels, kinds = labels_of(found), table.text(found["kind"]).str.to_lowercase()
    rows = labels.with_columns(kind=kinds, line=table.lines)
    # Beside an item, a frequency is that of its word.
    if not found.all("item", "count") and rows.drop("line").is_unique().all():
        counts = [c for c in found.rest if heading_key(c) in ("n", "frequency", "freq")]
        found = found.taking("count", counts[:1])
    found.mention()
    amounts = table.numbers(found.all("count"), low=0, high=MOST_ITEMS).prod(axis=1)
    names = kinds.unique(maintain_order=True).to_list()
    whole(len(names), f"The number of kinds in {table.source}", most=MOST_COLUMNS)
    header = replace(table, cells=pl.DataFrame(schema=names), source=f"The kinds in {table.source}")
    own = dict.fromkeys(names, "other") | assign(header, KIND_ROLES, given).role_of
    if not set(own.values()) & set(KINDS):
        raise InputError(f"{table.source} has no column 'correct', and no such kind of response.")
    own |= {kind: kind for kind in KINDS if kind not in own.values()}
    # A space keeps a kind apart from a label of the same name.
    sums = (pl.col("n").filter(pl.col("kind") == kind).sum().alias(f"{kind} ") for kind in own)
    tally = rows.with_columns(n=amounts).group_by(labels.columns, maintain_order=True)
    wide = tally.agg(pl.col("line").first(), *sums)
    group = pl.when("control").then(pl.lit("controls"))
    cells = wide.with_columns(group=group).drop("line", "control").cast(pl.String)
    roles = {name: name for name in ("patient", "test", "group") if name in cells}
    roles |= {f"{kind} ": role for kind, role in own.items()}
    return Columns(
        replace(table, cells=cells, lines=wide["line"].to_numpy()), WIDE, roles, frozenset(roles)
    )


def _stem(name: str) -> str:
    return re.sub(f"^{FILLERS}|s?{FILLERS}$", "", heading_key(name))


def _checked(found: Columns) -> Columns:
    """Refuse misspelt, missing and doubled kinds. A column of words may name the patients."""
    absent = {_stem(kind): kind for kind in KINDS if not found.get(kind)}
    for name in (c for c in found.rest + found.all("other") if c not in found.given):
        for close in difflib.get_close_matches(_stem(name), absent, 1, 0.8):
            why = f"there is no column {absent[close]!r}. Is it {name!r}?"
            raise found.doubt(why, *(f"{name}={role}" for role in (absent[close], "other", IGNORE)))
    if not found.get("correct") or len(absent) == len(KINDS) - 1:
        why = f"it needs a column 'correct', and one or more of {listing(KINDS[1:])}."
        tasks = "Scores on tasks need 'task', 'score' and 'items'."
        raise found.doubt(f"{why} {tasks} It has {listing(found.table.columns)}.", "NAME=KIND")
    stems = {name: _stem(name) for name in found.all(*KINDS, "other") if name not in found.given}
    for stem, times in Counter(stems.values()).items():
        if times > 1:
            twice = [name for name in stems if stems[name] == stem]
            why = f"{listing(twice)} seem to hold the same responses."
            raise found.doubt(why, *(f"{name}=ignore" for name in twice))
    words = [] if found.get("patient") else found.table.holding(found.rest, WORDS)
    names = [name for name in words if found.table.cells[name].is_unique().all()]
    names += [name for name in words if name == found.table.columns[0]]
    return found.taking("patient", names[:1], inferred=True)


def _lengths(found: Columns, items: int | None) -> Array | None:
    """How many items each row's test had, where that is known."""
    if items is not None:
        return np.full(len(found.table), whole(items, "items", most=MOST_ITEMS))
    name = found.get("items")
    return found.table.numbers(name, low=1, high=MOST_ITEMS, whole=True) if name else None


def _counts(table: Table, names: list[str], lengths: Array | None) -> tuple[Array, Array]:
    """Whole counts under some columns, and how many of each row's items they leave over."""
    cells = table.cells.select(pl.all().cast(pl.String))
    signed = any(cells[name].str.ends_with("%").any() for name in names)
    bare = cells.with_columns(cells[name].str.strip_suffix("%").str.strip_chars() for name in names)
    values = replace(table, cells=bare).numbers(names, low=0, high=MOST_ITEMS)
    marked = signed or all(map(_PERCENT.search, names))
    if scale := _scale(table, values, lengths, marked):
        if lengths is None:
            raise InputError(
                f"{table.source} holds {'proportions' if scale == 1 else 'percentages'}, and a fit "
                "needs counts. Give the number of items with --items, or in a column 'items'."
            )
        values = _apportioned(table, values / scale, lengths)
    totals = values.sum(axis=1)
    rest = np.zeros(len(table)) if lengths is None else lengths - totals
    if len(over := np.flatnonzero(rest < 0)):
        total = totals[over[0]]
        raise InputError(
            f"{table.where(over[0])}: the counts add up to {total:g}, "
            f"but the test has {total + rest[over[0]]:g} items."
        )
    return values.astype(np.int64), rest.astype(np.int64)


def _scale(table: Table, values: Array, lengths: Array | None, marked: bool) -> int | None:
    """1 for proportions, 100 for percentages, or None for counts."""
    totals, broken = values.sum(axis=1), (values % 1).any(axis=1)
    hundreds = np.abs(totals / 100 - 1) <= _ROUNDING
    if totals.max() <= 1 + _ROUNDING and totals.any():
        return 1
    if marked or (hundreds.all() and broken.any()):
        return 100
    if broken.any():
        sound = (np.abs(totals - 1) <= _ROUNDING) | hundreds
        row = np.argmax(broken & ~sound if (broken & ~sound).any() else broken)
        raise InputError(
            f"{table.where(row)}: these are not whole counts, and they add up to {totals[row]:g}. "
            "Give every row as counts, as proportions of all responses, or as percentages."
        )
    if hundreds.all() and lengths is not None and (np.abs(lengths / 100 - 1) > _ROUNDING).any():
        notice(f"{table.source}: every row adds up to about 100, so they were read as percentages.")
        return 100
    if hundreds.all() and lengths is None and len(totals) > 1:
        notice(
            f"{table.source}: every row adds up to about 100, and was read as counts. "
            "If they are percentages, give the number of items with --items."
        )
    return None


def _apportioned(table: Table, shares: Array, lengths: Array) -> Array:
    """Counts from shares. Shares that add up to 1 but for rounding give exactly the items."""
    totals = shares.sum(axis=1, keepdims=True)
    if len(over := np.flatnonzero(totals > 1 + _ROUNDING)):
        share = totals[over[0], 0]
        raise InputError(f"{table.where(over[0])}: the responses add up to {share:.0%}.")
    exact = shares / np.where(totals >= 1 - _ROUNDING, totals, 1) * lengths[:, None]
    counts = np.floor(exact + 1e-9)
    short = np.rint(exact.sum(axis=1)) - counts.sum(axis=1)
    ranks = np.argsort(np.argsort(counts - exact, kind="stable"))
    return np.asarray(counts + (ranks < short[:, None]))


def _labels(found: Columns) -> pl.DataFrame:
    table, labels = found.table, labels_of(found)
    if not found.get("patient"):
        labels = labels.with_columns(patient=pl.int_range(1, pl.len() + 1).cast(pl.String))
    if "test" in labels:
        return labels
    again = labels["patient"].filter(labels["patient"].is_duplicated()).unique(maintain_order=True)
    if not len(again):
        return labels
    notice(f"{table.source} has several rows for {listing(again)}. Each is fitted as one test.")
    return labels.with_columns(test=pl.col("patient").cum_count().over("patient").cast(pl.String))


def _mention(table: Table, kinds: tuple[str, ...], counts: Array, others: dict[str, Array]) -> None:
    """Name everything that the fit goes without."""
    if others:
        left = sum(each.sum() for each in others.values())
        notice(
            f"The model cannot make {listing(others, MOST_COLUMNS)} responses. They are "
            f"{left / (left + counts.sum()):.1%} of those in {table.source}, and the fit "
            "is of the rest. To count one as a kind that the model makes, use --column NAME=KIND."
        )
    absent = [kind for kind in KINDS if kind not in kinds]
    if "superordinate" in absent and "semantic" in kinds:
        absent.remove("superordinate")
        notice(f"{table.source} has no 'superordinate', so the model's count as semantic errors.")
    if absent:
        notice(f"{table.source} has no {listing(absent)}, so the model's are left out too.")
