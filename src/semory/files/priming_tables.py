"""The tables of a priming study: its items, its starting activation and each node's retention."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from semory.core.arrays import F64, I64
from semory.core.errors import InputError, listing, notice, suggestion
from semory.files.material.categories import spellings
from semory.multichannel.spreading.time_course import MOST_AMOUNT, MOST_STEPS, check_amount
from semory.tables.cells import cell_text
from semory.tables.headers import folded
from semory.tables.roles import NUMBERS, WORDS, Columns, Given, Role, assign
from semory.tables.sources import expected, read_columns, read_table
from semory.tables.table import Table

_NODE = Role("node", "word name", needed=True)
_RETENTION = _NODE, Role("retention", cells=NUMBERS, needed=True)
_START = (
    _NODE,
    Role("activation", "amount", cells=NUMBERS, needed=True),
    Role("time"),
    Role("channel"),
)
_TARGET = Role("target", "target(word|stim|text)")
_CONDITION = Role("condition", "cond relatedness primetype primecondition", "(is)?related relation")
_ITEMS = _TARGET, _CONDITION, Role("prime", many=True), Role("rt", many=True)
_PRIME = Role("prime", "prime(word|stim|text)", cells=WORDS)
_TIME = Role(
    "rt",
    "(mean)?(rt|responsetime|reactiontime|latency)(ms|s|sec)?",
    "target(rt|latency) .*resp.*rt",
    NUMBERS,
)

Headings = str | Sequence[str] | None
Starts = tuple[list[str], F64, I64, list[str | None]]


def read_retention(retention: Any, columns: Given = None, encoding: str | None = None) -> Any:
    """A table of `node` and `retention` as a mapping. A number or a mapping stays as it is."""
    if not (isinstance(retention, str | os.PathLike) or hasattr(retention, "columns")):
        return _unindexed(retention)
    (found := read_columns(retention, _RETENTION, columns, encoding, headless=True)).mention()
    table, nodes = found.table, found.table.text(found["node"])
    for row in (~nodes.is_first_distinct()).arg_true()[:1]:
        raise InputError(f"{table.where(row)}: {nodes[row]!r} has a retention already.")
    return dict(zip(nodes, table.numbers(found["retention"], low=0, high=1).tolist(), strict=True))


def read_start(
    start: Any, channels: list[str], columns: Given = None, encoding: str | None = None
) -> Starts:
    """Each input's node, amount, time and channel, which is None for all channels."""
    start = _unindexed(start)
    if isinstance(start, Mapping) and not any(map(np.ndim, start.values())):
        for name, amount in start.items():
            check_amount(f"The activation of {name!r}", amount)
        names, count = [cell_text(name) or "" for name in start], len(start)
        return names, np.array([*start.values()], float), np.zeros(count, np.int64), [None] * count
    (found := read_columns(start, _START, columns, encoding, headless=True)).mention()
    table, channel = found.table, found.get("channel")
    times = table.numbers(found.all("time"), low=0, high=MOST_STEPS, whole=True, missing=0).sum(1)
    named = table.text(channel, missing=True).to_list() if channel else [None] * len(table)
    for row, name in enumerate(named):
        if name is not None and name not in channels:
            hint = suggestion(name, filter(None, channels))
            raise InputError(f"{table.where(row)}: there is no channel {name!r}.{hint}")
    amounts = table.numbers(found["activation"], low=0, high=MOST_AMOUNT)
    return table.text(found["node"]).to_list(), amounts, times.astype(np.int64), list(named)


def read_items(
    source: Any, named: Mapping[str, Headings], columns: Given = None, encoding: str | None = None
) -> pl.DataFrame:
    """The items, one a row, whether their conditions were in a column or side by side.

    `named` has the headings of each role. Primes go with times in that order, or else the table's.
    """
    own = {
        c: role for role, cs in named.items() for c in ([cs] if isinstance(cs, str) else cs or ())
    }
    table = read_table(source, expected(_ITEMS, columns, own), encoding)
    if not len(table):
        raise InputError(f"{table.source} holds no items.")
    found = _item_columns(assign(table, _ITEMS, columns, own))
    primes, times = (
        [c for c, its in found.role_of.items() if its == role] for role in ("prime", "rt")
    )
    if times and len(times) != len(primes):
        raise InputError(f"Name one column of response times for each of {listing(primes)}.")
    table, parts = found.table, []
    for place, name in enumerate(primes):
        label: Any = pl.lit(re.sub(r"(?i)^prime[\W_]+|[\W_]+prime$", "", name))
        if len(primes) == 1 and found.get("condition"):
            label = table.text(found["condition"])
        part = pl.DataFrame({"prime": table.text(name), "target": table.text(found["target"])})
        timed = {"rt": _times(table, times[place])} if times else {}
        parts.append(part.with_columns(condition=label, **timed))
    items = pl.concat(parts)
    return items.with_columns(condition=pl.Series(spellings(items["condition"], "conditions")))


def _item_columns(found: Columns) -> Columns:
    """One column of primes and one of times, unless there are primes for each condition."""
    beside = [name for name in found.rest if "prime" in re.split(r"[\W_]", folded(name))]
    if not found.get("prime") and len(beside := found.table.holding(beside, WORDS)) > 1:
        found = found.taking("prime", beside)
    single = len(found.all("prime")) < 2
    found = found.refined(_PRIME) if single else found
    if not found.get("prime") and (found.inferred or not found.get("target")):
        raise found.doubt("no heading says which are the primes.", "NAME=prime NAME=target")
    found = found.needing("prime", "target")
    # PsychoPy gives instructions rows of their own, whose times are not those of any item.
    blank = found.table.blank(found.all("prime", "target"))
    found = replace(found, table=found.table.without(blank, "with no prime or target"))
    found = found.refined(_TIME) if single else found
    found.mention()
    return found


def _times(table: Table, column: str) -> F64:
    """Response times. Unless they are centred, a whole number up to 0 stands for no response."""
    times = table.numbers(column, missing=np.nan)
    codes = np.unique(times[times <= 0])
    if not 0 < len(codes) <= 2 or (codes % 1).any():
        return times
    places = f"{table.unit} {listing(table.lines[times <= 0].tolist())}"
    notice(
        f"{table.source}: took {listing(map(int, codes))} under {column!r} for no time: {places}."
    )
    return np.where(times > 0, times, np.nan)


def _unindexed(values: Any) -> Any:
    """A pandas series as a mapping. Anything else stays as it is."""
    is_series = hasattr(values, "iloc") and not hasattr(values, "columns")
    return dict(values.items()) if is_series else values
