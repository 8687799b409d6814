"""Numeric vectors, such as a vision model's embeddings, to stand in for the map's output."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from semory.attractor.validation import finite
from semory.core.arrays import Array
from semory.core.checks import whole
from semory.core.errors import InputError
from semory.files.material.categories import CONCEPT, LEVELS, measurements, spellings
from semory.tables.roles import NUMBERS, Columns, Given, Role
from semory.tables.sources import read_columns

MOST_VALUES = 8_192

_ITEM = Role("item", "picture image file filename path id")
_ROLES = (CONCEPT, *LEVELS, _ITEM, Role("number", many=True))


def is_array(source: Any) -> bool:
    """Whether the source is an array or a NumPy file, and so has no labels of its own."""
    path = isinstance(source, str | os.PathLike)
    return Path(source).suffix.lower() == ".npy" if path else isinstance(source, np.ndarray)


def read_vectors(
    source: Any,
    labels: Any = None,
    columns: tuple[str, ...] = (),
    given: Given = None,
    encoding: str | None = None,
) -> tuple[Array, Columns | None, tuple[str, ...]]:
    """Rows of numbers, the table that labels them, and the headings of the numbers, if any.

    A table labels itself, and gives the `columns` that are asked for, or else all its numbers.
    `labels` is the table for an array.
    """
    if not is_array(source):
        found = read_columns(source, _ROLES, given, encoding)
        numbers = list(map(found.table.column, columns)) or measurements(found, NUMBERS)
        found = found.taking("number", numbers)
        columns = columns or tuple(found.all("number"))
        return _checked(found.table.numbers(columns), found.table.source), found, columns
    name = "vectors" if isinstance(source, np.ndarray) else os.fspath(source)
    try:
        rows = _checked(source if name == "vectors" else np.load(name, mmap_mode="r"), name)
    except InputError:
        raise
    except (ValueError, EOFError) as error:
        raise InputError(f"{name} is not a NumPy file of numbers.") from error
    if labels is None:
        return rows, None, ()
    labels = labels[0] if isinstance(labels, tuple) and len(labels) == 1 else labels
    table = (found := read_columns(labels, _ROLES, given, encoding)).table
    if len(table) != len(rows):
        raise InputError(f"{table.source} has {len(table):,} rows for {len(rows):,} vectors.")
    return rows, found, ()


def vector_names(found: Columns | None, count: int, before: int = 0) -> tuple[str, ...]:
    """Each vector's own name, or its concept and a number, or a number alone."""
    if found and (column := found.get("item")):
        return tuple(found.table.text(column))
    if not found or not (column := found.get("concept")):
        return tuple(str(before + number) for number in range(1, count + 1))
    seen = Counter[str]()
    names = []
    for concept in spellings(found.table.text(column)):
        seen[concept] += 1
        names.append(f"{concept}/{seen[concept]}")
    return tuple(names)


def _checked(values: Array, name: str) -> Array:
    rows = finite(values, name)
    whole(rows.shape[1], f"The length of a vector in {name}", most=MOST_VALUES)
    return rows
