"""How familiar each concept is: from a column of the norms, or from tables of ratings."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from semory.core.arrays import Array
from semory.core.errors import InputError, listing, notice
from semory.files.material.categories import CONCEPT, name_key
from semory.tables.roles import NUMBERS, Columns, Given, Role
from semory.tables.sources import read_columns

FAMILIARITY = Role("familiarity", "(mean)?(familiarity|fam)(rating|mean)?", cells=NUMBERS)

_RATING = Role(
    "familiarity",
    f"{FAMILIARITY.headings} mean(rating)? average rating",
    cells=NUMBERS,
    needed=True,
)


def heading_in(given: Any, has_norms: bool) -> str | None:
    """The column of the norms that is meant, unless a file or a table is."""
    is_text = has_norms and isinstance(given, str) and not re.search(r"/|\.(csv|tsv|xlsx)$", given)
    return given if is_text and not os.path.isfile(given) else None  # noqa: PTH113


def read_ratings(source: Any, columns: Given, encoding: str | None) -> list[Columns]:
    """A table of concepts and their ratings, or a file of them for each category."""
    files = isinstance(source, list | tuple) and all(isinstance(p, str | Path) for p in source)
    tables = [
        read_columns(each, (CONCEPT, _RATING), columns, encoding).needing("concept")
        for each in (source if files else [source])
    ]
    for found in tables:
        if found.inferred:
            found.mention()
    return tables


def of(concepts: Sequence[str], tables: Sequence[Columns]) -> Array | None:
    """Each concept's mean rating in the tables, or NaN. `None` if they have no ratings."""
    rated = [found for found in tables if found.get("familiarity")]
    if not rated:
        return None
    rows = pl.concat(map(_ratings, rated)).drop_nans().group_by("concept").agg(pl.mean("rating"))
    known = dict(rows.rows())
    ratings = np.array([known.get(name_key(name), np.nan) for name in concepts]).round(9)
    lacking = [name for name, rating in zip(concepts, ratings, strict=True) if np.isnan(rating)]
    if 2 * len(lacking) > len(concepts):
        raise InputError(f"Most concepts have no familiarity, such as {listing(lacking)}.")
    if lacking:
        notice(f"No familiarity is given for {listing(lacking)}, so they count as middling.")
    return ratings


def _ratings(found: Columns) -> pl.DataFrame:
    names = [name_key(name) for name in found.table.text(found["concept"])]
    ratings = found.table.numbers([found["familiarity"]], missing=np.nan)[:, 0]
    return pl.DataFrame({"concept": names, "rating": ratings}, {"concept": str, "rating": float})
