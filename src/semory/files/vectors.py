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
from semory.files.categories import CONCEPT, LEVELS, level_columns, spellings, without_remarks
from semory.tables.sources import read_table
from semory.tables.table import Table

MOST_VALUES = 8_192

ITEM = ("item", "picture", "image", "file", "id")
"""Headings of the column that names each vector."""


def is_array(source: Any) -> bool:
    """Whether the source is an array or a NumPy file, and so has no labels of its own."""
    path = isinstance(source, str | os.PathLike)
    return Path(source).suffix.lower() == ".npy" if path else isinstance(source, np.ndarray)


def read_vectors(
    source: Any, labels: Any = None, columns: tuple[str, ...] = ()
) -> tuple[Array, Table | None, tuple[str, ...]]:
    """Rows of numbers, the table that labels them, and the headings of the numbers, if any.

    A table labels itself, and gives the `columns` that are asked for, or else all its numbers.
    `labels` is the table for an array.
    """
    words = (*CONCEPT, *LEVELS, *ITEM)
    if not is_array(source):
        table = read_table(source, words)
        named = {*level_columns(table), *map(table.find, (*CONCEPT, *ITEM))}
        others = [name for name in table.columns if name not in named]
        columns = columns or tuple(without_remarks(table, others))
        return _checked(table.numbers(columns), table.source), table, columns
    name = "vectors" if isinstance(source, np.ndarray) else os.fspath(source)
    try:
        rows = _checked(source if name == "vectors" else np.load(name, mmap_mode="r"), name)
    except InputError:
        raise
    except (ValueError, EOFError) as error:
        raise InputError(f"{name} is not a NumPy file of numbers.") from error
    if labels is None:
        return rows, None, ()
    table = read_table(
        labels[0] if isinstance(labels, tuple) and len(labels) == 1 else labels, words
    )
    if len(table) != len(rows):
        raise InputError(f"{table.source} has {len(table):,} rows for {len(rows):,} vectors.")
    return rows, table, ()


def vector_names(table: Table | None, count: int, before: int = 0) -> tuple[str, ...]:
    """Each vector's own name, or its concept and a number, or a number alone."""
    if table and (column := table.find(*ITEM)):
        return tuple(table.text(column))
    if not table or not (column := table.find(*CONCEPT)):
        return tuple(str(before + number) for number in range(1, count + 1))
    seen = Counter[str]()
    names = []
    for concept in spellings(table.text(column)):
        seen[concept] += 1
        names.append(f"{concept}/{seen[concept]}")
    return tuple(names)


def _checked(values: Array, name: str) -> Array:
    rows = finite(values, name)
    whole(rows.shape[1], f"The length of a vector in {name}", most=MOST_VALUES)
    return rows
