"""Patients' naming responses, under the column words and in the units that clinics use."""

import difflib
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from semory.attractor.scoring import KINDS
from semory.core.arrays import Array
from semory.core.checks import one_of, whole
from semory.core.errors import InputError, listing, notice
from semory.tables.cells import not_given, parse_numbers
from semory.tables.sources import read_table
from semory.tables.table import Table

MOST_ROWS = 100_000
MOST_ITEMS = 1_000_000
MOST_COLUMNS = 1_000

_WORDS = {
    "correct": "correct corr right",
    "semantic": "semantic sem coordinate semanticcoordinate",
    "superordinate": "superordinate super sup semanticsuperordinate",
    "unrelated": "unrelated unrel unrelatedword",
    "none": "none noresponse nonresponse noanswer nr omission omitted dontknow dk",
    "other": "other formal phonological phonemic phonetic nonword neologism neologistic mixed "
    "visual perseveration circumlocution description associative morphological miscellaneous",
    "patient": "patient patientid subject subjectid participant participantid id case caseid name",
    "test": "test testtime session time timepoint visit wave occasion date testdate",
    "items": "item n total trial testlength",
    "kind": "kind type responsetype",
}
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
_FILLERS = {"error", "paraphasia", "count", "number", "num", "n", "of", "total", "naming"}
_FILLERS |= {"proportion", "prop", "percent", "percentage", "pct"}
_PERCENT = re.compile("%|per ?cent|pct", re.IGNORECASE)
_SUMMARY = "(?i)^((grand )?totals?|sum|mean|average|median|sd):?$"
_ROUNDING = 0.03
_UNCLASSIFIED = "unclassified"


@dataclass(frozen=True, eq=False)
class Patients:
    """One row for each time that a patient was tested."""

    labels: pl.DataFrame
    """`patient`, and `test` where the file has one or a patient comes again."""
    kinds: tuple[str, ...]
    """Those of `KINDS` that were scored."""
    counts: Array
    """Rows by `KINDS`."""
    others: dict[str, Array]
    """The counts of each kind of response that the model cannot make."""


def read_patients(
    source: Any, items: int | None = None, columns: Mapping[str, str] | None = None
) -> Patients:
    """Read a row for each patient, or a row for each response with its `kind`."""
    table = read_table(source, [*_ROLES, *(columns or ())])
    whole(len(table.columns), f"The number of columns in {table.source}", most=MOST_COLUMNS)
    table = _without_summaries(table)
    if not len(table):
        raise InputError(f"{table.source} has a header and no patients.")
    given = {
        name: one_of(role, "role", [*_WORDS, "ignore"]) for name, role in (columns or {}).items()
    }
    roles = {name: given.get(name) or _role(name) for name in table.columns}
    roles |= {found: role for name, role in given.items() if (found := table.find(name))}
    if "correct" not in roles.values() and "kind" in roles.values():
        table, roles = _tallied(table, roles, given)
    else:
        roles |= {table.column(name): role for name, role in given.items()}
    whole(len(table), f"The number of patients in {table.source}", most=MOST_ROWS)
    _check_roles(table, roles, {table.find(name) for name in given})
    names = [name for name, role in roles.items() if role in (*KINDS, "other")]
    values, rest = _counts(table, names, _lengths(table, roles, items))
    counts = values @ np.array([[roles[name] == kind for kind in KINDS] for name in names])
    others = {
        name: each for name, each in zip(names, values.T, strict=True) if roles[name] == "other"
    }
    others = {name: each for name, each in {**others, _UNCLASSIFIED: rest}.items() if each.any()}
    if len(empty := np.flatnonzero(counts.sum(axis=1) == 0)):
        raise InputError(f"{table.where(empty[0])}: this row has no responses that can be fitted.")
    kinds = tuple(kind for kind in KINDS if kind in roles.values())
    patients = Patients(_labels(table, roles), kinds, counts, others)
    _mention(table, roles, patients)
    return patients


def _without_summaries(table: Table) -> Table:
    """A sheet often ends in a row of totals or means, which is no patient."""
    first = table.text(table.columns[0], missing=True)
    summary = first.str.contains(_SUMMARY).fill_null(False)
    if summary.any():
        notice(f"{table.source}: passed over the summary {listing(first.filter(summary))}.")
    return table.filter(~summary)


def _key(name: str) -> str:
    """A column's name without its spacing, its plurals, and words such as `errors`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).casefold()
    words = [word.removesuffix("s") for word in re.findall(r"[^\W_]+", spaced) if word != "t"]
    for kept in (words, [word for word in words if word not in _FILLERS]):
        joined = "".join(kept).replace("donknow", "dontknow")
        for key in (joined, joined.removesuffix("response")):
            if key in _ROLES:
                return key
    return joined


def _role(name: str) -> str | None:
    key = _key(name)
    if key in _ROLES:
        return _ROLES[key]
    return "other" if key and re.search("error|paraphasia", name.casefold()) else None


def _named(roles: Mapping[str, str | None], role: str) -> list[str]:
    return [name for name in roles if roles[name] == role]


def _tallied(
    table: Table, roles: dict[str, str | None], given: Mapping[str, str]
) -> tuple[Table, dict[str, str | None]]:
    """A table of single responses, or of counts by kind, as one with a column for each kind."""
    labels = [*_named(roles, "patient")[:1], *_named(roles, "test")]
    kinds, amount = table.text(_named(roles, "kind")[0]), table.find("count", "n", "frequency")
    spellings = {kind: kind.casefold() for kind in kinds.unique(maintain_order=True)}
    whole(len(spellings), f"The number of kinds in {table.source}", most=MOST_COLUMNS)
    chosen = {name.casefold(): role for name, role in given.items()}
    own = {kind: chosen.get(kind) or _role(kind) for kind in spellings.values()}
    own = {kind: role if role in (*KINDS, "ignore") else "other" for kind, role in own.items()}
    if "correct" not in own.values() and not set(own.values()) & set(KINDS):
        raise InputError(f"{table.source} has no column 'correct', and no such kind of response.")
    own |= {kind: kind for kind in KINDS if kind not in own.values()}
    amounts = table.numbers(amount, low=0, high=MOST_ITEMS) if amount else np.ones(len(table))
    rows = pl.DataFrame({"kind": kinds.replace(spellings), "n": amounts, "line": table.lines})
    keys = [table.text(name).alias(f"key {name}") for name in labels] or [
        kinds.is_null().alias("key ")
    ]
    sums = (pl.col("n").filter(pl.col("kind") == kind).sum().alias(f"n {kind}") for kind in own)
    tally = rows.with_columns(keys).group_by("^key .*$", maintain_order=True)
    wide = tally.agg(pl.col("line").first(), *sums).drop("key ", strict=False)
    cells = wide.drop("line").cast(pl.String).rename(lambda name: name.partition(" ")[2])
    new_roles = {**{name: roles[name] for name in labels}, **own}
    return replace(table, cells=cells, lines=wide["line"].to_numpy()), new_roles


def _check_roles(table: Table, roles: dict[str, str | None], given: set[str | None]) -> None:
    free = [name for name, role in roles.items() if name not in given and role != "ignore"]
    absent = [kind for kind in KINDS if kind not in roles.values()]
    for name in (name for name in free if _key(name) not in _ROLES):
        if close := difflib.get_close_matches(_key(name), absent, 1, 0.8):
            raise InputError(
                f"{table.source} has no column {close[0]!r}. Is it {name!r}? Say which with "
                f'--column "{name}={close[0]}", or with the role other or ignore.'
            )
    if "correct" in absent or len(absent) == len(KINDS) - 1:
        raise InputError(
            f"{table.source} needs a column 'correct', and one or more of {listing(KINDS[1:])}. "
            f"It has {listing(table.columns)}. Say what a column holds with --column NAME=KIND."
        )
    counted = [name for name in free if roles[name] in (*KINDS, "other")]
    for key, times in Counter(map(_key, counted)).items():
        if times > 1:
            twice = listing(name for name in counted if _key(name) == key)
            raise InputError(
                f"{table.source}: {twice} seem to hold the same responses. "
                "Pass over all but one with --column NAME=ignore."
            )


def _lengths(table: Table, roles: dict[str, str | None], items: int | None) -> Array | None:
    """How many items each row's test had, where that is known."""
    if items is not None:
        return np.full(len(table), whole(items, "items", most=MOST_ITEMS))
    for name in _named(roles, "items"):
        return table.numbers(name, low=1, high=MOST_ITEMS, whole=True)
    return None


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


def _labels(table: Table, roles: dict[str, str | None]) -> pl.DataFrame:
    order, first = list(_ROLES), table.columns[0]
    names = sorted(_named(roles, "patient"), key=lambda name: _rank(_key(name), order))
    if not names and roles[first] is None and not _is_numeric(table, first):
        names = [first]
    numbers = pl.int_range(1, len(table) + 1, eager=True).cast(pl.String)
    labels = pl.DataFrame({"patient": table.text(names[0]) if names else numbers})
    if tests := [table.text(name, missing=True) for name in _named(roles, "test")]:
        return labels.with_columns(test=pl.concat_str(tests, separator=" ", ignore_nulls=True))
    again = labels["patient"].filter(labels["patient"].is_duplicated()).unique(maintain_order=True)
    if not len(again):
        return labels
    notice(f"{table.source} has several rows for {listing(again)}. Each is fitted as one test.")
    return labels.with_columns(test=pl.col("patient").cum_count().over("patient").cast(pl.String))


def _rank(key: str, order: list[str]) -> int:
    """A column that the user named as the patient's comes before those known by their words."""
    return order.index(key) if _ROLES.get(key) == "patient" else -1


def _is_numeric(table: Table, name: str) -> bool:
    cells = table.text(name, missing=True)
    given = ~not_given(cells)
    return bool(given.any() and np.isfinite(parse_numbers(cells, True)[0][given]).all())


def _mention(table: Table, roles: dict[str, str | None], patients: Patients) -> None:
    """Name everything that the fit goes without."""
    if patients.others:
        left = sum(each.sum() for each in patients.others.values())
        notice(
            f"The model cannot make {listing(patients.others, MOST_COLUMNS)} responses. They are "
            f"{left / (left + patients.counts.sum()):.1%} of those in {table.source}, and the fit "
            "is of the rest. To count one as a kind that the model makes, use --column NAME=KIND."
        )
    absent = [kind for kind in KINDS if kind not in patients.kinds]
    if "superordinate" in absent and "semantic" in patients.kinds:
        absent.remove("superordinate")
        notice(f"{table.source} has no 'superordinate', so the model's count as semantic errors.")
    if absent:
        notice(f"{table.source} has no {listing(absent)}, so the model's are left out too.")
    if unused := [name for name in roles if roles[name] is None and _is_numeric(table, name)]:
        notice(f"{table.source}: the numbers under {listing(unused, MOST_COLUMNS)} were not used.")
