"""Feature norms, wide (a column for each feature) or long (a row for each concept and feature)."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from semory.attractor.hierarchy import MOST_CONCEPTS
from semory.attractor.hopfield import MOST_UNITS
from semory.attractor.material import Features
from semory.core.arrays import Array
from semory.core.checks import whole
from semory.core.errors import InputError, listing, notice
from semory.files.categories import (
    CONCEPT,
    LEVELS,
    concept_column,
    level_columns,
    spellings,
    without_remarks,
)
from semory.tables.headers import folded
from semory.tables.sources import read_table
from semory.tables.table import Table

_FEATURE = ("feature", "attribute", "property")
_VALUE = ("value", "frequency", "freq", "prod_freq", "pf", "count", "strength", "weight", "rating")
_TRUTH = dict.fromkeys(("yes", "y", "true", "x"), "1") | dict.fromkeys(("no", "n", "false"), "0")


@dataclass(frozen=True, eq=False)
class Norms:
    """Concepts and their features, both in the order of their names."""

    table: Table
    concepts: tuple[str, ...]
    features: Features


def read_norms(source: Any, threshold: float | None = None) -> Norms:
    """Read norms. A concept has the features that reach `threshold`, by default any above 0.

    Values may also be yes and no, true and false, or x. An empty cell is 0.
    """
    table = read_table(source, (*CONCEPT, *LEVELS, *_FEATURE))
    if threshold is not None and not np.isfinite(threshold):
        raise InputError(f"threshold must be a number, not {threshold}.")
    column = concept_column(table)
    names = spellings(table.text(column))
    concepts, rows = _numbered(names, f"The number of concepts in {table.source}", 2, MOST_CONCEPTS)
    others = [name for name in table.columns if name not in (column, *level_columns(table))]
    if feature := table.find(*_FEATURE):
        listed = spellings(table.text(feature))
        attributes, places = _numbered(listed, "The number of features", 1, MOST_UNITS)
        present = _present(_long_values(table, others, feature, threshold), threshold)
        has = np.zeros((len(concepts), len(attributes)), bool)
        has[rows[present], places[present]] = True
        return Norms(table, concepts, Features(attributes, has))
    others = without_remarks(table, others, _TRUTH)
    if not others:
        raise InputError(f"{table.source} has no columns of features.")
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"{table.where(len(names) - 1 - names[::-1].index(twice[0]))}: there is more than one "
            f"row for {listing(twice)}. Norms in long form need a column headed 'feature'."
        )
    has = _present(_values(table, sorted(others)), threshold)[np.argsort(rows)]
    return Norms(table, concepts, Features(tuple(sorted(others)), has))


def features_of(norms: Norms, concepts: tuple[str, ...]) -> Features:
    """The features of the concepts that some pictures or vectors show."""
    rows = {folded(name): row for row, name in enumerate(norms.concepts)}
    if lacking := [name for name in concepts if folded(name) not in rows]:
        raise InputError(f"{norms.table.source} has no features for {listing(lacking)}.")
    wanted = [rows[folded(name)] for name in concepts]
    if spare := [norms.concepts[row] for row in sorted(set(rows.values()) - set(wanted))]:
        notice(f"{norms.table.source}: nothing shows {listing(spare)}, so they are left out.")
    return Features(norms.features.attributes, norms.features.has[wanted])


def _numbered(names: list[str], what: str, least: int, most: int) -> tuple[tuple[str, ...], Array]:
    places = {name: place for place, name in enumerate(sorted(set(names)))}
    whole(len(places), what, least, most)
    return tuple(places), np.array([places[name] for name in names])


def _long_values(table: Table, others: list[str], feature: str, threshold: float | None) -> Array:
    """The column of values: one with such a heading, or the only other column if it is numeric."""
    spare = [name for name in others if name != feature]
    column = table.find(*_VALUE)
    if not column and len(spare) == 1:
        cells = table.cells[spare[0]].drop_nulls().str.to_lowercase().replace(_TRUTH)
        column = spare[0] if cells.str.contains(r"^[-+.,]?\d").any() else None
    if column:
        return _values(table, [column])[:, 0]
    if threshold is not None:
        table.column(_VALUE[0])
    return np.ones(len(table))


def _values(table: Table, columns: list[str]) -> Array:
    cells = pl.concat(table.cells[columns].get_columns())
    words = cells.str.to_lowercase().is_in(list(_TRUTH))
    if words.any():
        cells = cells.str.to_lowercase().replace(_TRUTH).zip_with(words.fill_null(False), cells)
        parts = {name: cells.slice(at * len(table), len(table)) for at, name in enumerate(columns)}
        table = replace(table, cells=pl.DataFrame(parts))
    return table.numbers(columns, missing=0)


def _present(values: Array, threshold: float | None) -> Array:
    return values > 0 if threshold is None else values >= threshold
