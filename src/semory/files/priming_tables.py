"""The tables of a priming study: its items, its starting activation and each node's retention."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from semory.core.arrays import F64, I64
from semory.core.errors import InputError, listing, suggestion
from semory.multichannel.spreading.time_course import MOST_AMOUNT, MOST_STEPS, check_amount
from semory.tables.cells import cell_text
from semory.tables.headers import folded
from semory.tables.sources import read_table
from semory.tables.table import Table

_TIMES = ("rt", "response time", "response_time", "reaction time", "reaction_time")

Headings = str | Sequence[str] | None


def read_retention(retention: Any) -> Any:
    """A table of `node` and `retention` as a mapping. A number or a mapping stays as it is."""
    if not (isinstance(retention, str | os.PathLike) or hasattr(retention, "columns")):
        return _unindexed(retention)
    table = read_table(retention, ("node", "retention"))
    nodes = table.text("node")
    for row in (~nodes.is_first_distinct()).arg_true()[:1]:
        raise InputError(f"{table.where(row)}: {nodes[row]!r} has a retention already.")
    return dict(zip(nodes, table.numbers("retention", low=0, high=1).tolist(), strict=True))


def read_start(start: Any, channels: list[str]) -> tuple[list[str], F64, I64, list[str | None]]:
    """Each input's node, amount, time and channel, which is None for all channels."""
    start = _unindexed(start)
    if isinstance(start, Mapping) and not any(map(np.ndim, start.values())):
        for name, amount in start.items():
            check_amount(f"The activation of {name!r}", amount)
        names, count = [cell_text(name) or "" for name in start], len(start)
        return names, np.array([*start.values()], float), np.zeros(count, np.int64), [None] * count
    table = read_table(start, ("node", "activation", "time", "channel"))
    times, named = np.zeros(len(table)), [None] * len(table)
    if table.find("time"):
        times = table.numbers("time", low=0, high=MOST_STEPS, whole=True, missing=0)
    if table.find("channel"):
        named = table.text("channel", missing=True).to_list()
    for row, name in enumerate(named):
        if name is not None and name not in channels:
            hint = suggestion(name, filter(None, channels))
            raise InputError(f"{table.where(row)}: there is no channel {name!r}.{hint}")
    amounts = table.numbers(table.find("amount") or "activation", low=0, high=MOST_AMOUNT)
    return table.text("node").to_list(), amounts, times.astype(np.int64), list(named)


def read_items(
    source: Any, prime: Headings, target: str, condition: str | None, rt: Headings
) -> pl.DataFrame:
    """The items, one a row, whether their conditions were in a column or side by side."""
    primes, times = ([each] if isinstance(each, str) else list(each or ()) for each in (prime, rt))
    table = read_table(source, (*(primes or ["prime"]), target, condition or "condition", *times))
    if not len(table):
        raise InputError(f"{table.source} holds no items.")
    primes = [table.column(name) for name in primes] or _prime_columns(table)
    times = times or list(filter(None, map(table.find, _TIMES * (len(primes) == 1))))[:1]
    if times and len(times) != len(primes):
        raise InputError(f"Name one column of response times for each of {listing(primes)}.")
    parts = []
    for place, name in enumerate(primes):
        if len(primes) == 1 and (condition or table.find("condition")):
            label: Any = table.text(condition or "condition")
        else:
            label = pl.lit(re.sub(r"(?i)^prime[\W_]+|[\W_]+prime$", "", name))
        part = pl.DataFrame({"prime": table.text(name), "target": table.text(target)})
        timed = {"rt": table.numbers(times[place], missing=np.nan)} if times else {}
        parts.append(part.with_columns(condition=label, **timed))
    items = pl.concat(parts)
    # A condition is one in any letter case, as a column's name is.
    same = pl.col("condition").str.to_lowercase()
    return items.with_columns(pl.max("condition").over(same))


def _prime_columns(table: Table) -> list[str]:
    if not table.find("prime"):
        beside = [name for name in table.columns if "prime" in re.split(r"[\W_]", folded(name))]
        if len(beside) > 1:
            return beside
    return [table.column("prime")]


def _unindexed(values: Any) -> Any:
    """A pandas series as a mapping. Anything else stays as it is."""
    is_series = hasattr(values, "iloc") and not hasattr(values, "columns")
    return dict(values.items()) if is_series else values
