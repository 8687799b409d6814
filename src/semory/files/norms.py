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
from semory.files.categories import CONCEPT, LEVELS, measurements, name_key, spellings
from semory.files.familiarity import FAMILIARITY
from semory.tables.roles import NUMBERS, Columns, Given, Role, assign
from semory.tables.sources import read_columns
from semory.tables.table import Table

_TRUTH = dict.fromkeys(("yes", "y", "true", "x"), "1") | dict.fromkeys(("no", "n", "false"), "0")
_VALUES = f"{NUMBERS}|^(?i:{'|'.join(_TRUTH)})$"
_VALUE = Role(
    "value",
    "present frequency freq prodfreq productionfrequency pf frequencyfeature count strength weight "
    "rating",
    cells=_VALUES,
)
_TYPE = Role("feature-type", "brlabel featureclass", "type")
_LONG = (
    CONCEPT,
    *LEVELS,
    FAMILIARITY,
    _TYPE,
    Role("feature", "attribute property featurename", "trait"),
    _VALUE,
)
_WIDE = (CONCEPT, *LEVELS, FAMILIARITY, Role("feature", many=True))
_ANY = (*_LONG[:-2], replace(_LONG[-2], many=True), replace(_VALUE, many=True))


@dataclass(frozen=True, eq=False)
class Norms:
    """Concepts and their features, both in the order of their names."""

    columns: Columns
    concepts: tuple[str, ...]
    features: Features


def read_norms(
    source: Any, threshold: float | None = None, columns: Given = None, encoding: str | None = None
) -> Norms:
    """Read norms. A concept has the features that reach `threshold`, by default any above 0.

    Values may also be yes and no, true and false, or x. An empty cell is 0.
    """
    if threshold is not None and not np.isfinite(threshold):
        raise InputError(f"threshold must be a number, not {threshold}.")
    found = read_columns(source, _ANY, columns, encoding)
    table, listed = found.table, found.all("feature")
    long = bool(listed) and not table.holding(listed, _VALUES)
    found = _long(assign(table, _LONG, columns), threshold) if long else _wide(table, columns)
    found.mention()
    names = spellings(table.text(found["concept"]))
    concepts, rows = _numbered(names, f"The number of concepts in {table.source}", 2, MOST_CONCEPTS)
    if long:
        features = spellings(table.text(found["feature"]))
        attributes, places = _numbered(features, "The number of features", 1, MOST_UNITS)
        present = _present(table, found.all("value"), threshold).all(axis=1)
        has = np.zeros((len(concepts), len(attributes)), bool)
        has[rows[present], places[present]] = True
        return Norms(found, concepts, Features(attributes, has, _types(found, places)))
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"{table.where(len(names) - 1 - names[::-1].index(twice[0]))}: there is more than one "
            f"row for {listing(twice)}. For norms in long form, give --column NAME=feature."
        )
    if not (attributes := tuple(sorted(found.all("feature")))):
        raise InputError(f"{table.source} has no columns of features.")
    has = _present(table, list(attributes), threshold)[np.argsort(rows)]
    if has.all() and threshold is None:
        raise InputError(
            f"{table.source}: no value is 0, so every concept would have every feature. "
            "Write 0 where one is absent, or give the least value that counts as --threshold."
        )
    return Norms(found, concepts, Features(attributes, has))


def features_of(norms: Norms, concepts: tuple[str, ...]) -> Features:
    """The features of the concepts that some pictures or vectors show."""
    rows = {name_key(name): row for row, name in enumerate(norms.concepts)}
    if lacking := [name for name in concepts if name_key(name) not in rows]:
        raise InputError(f"{norms.columns.table.source} has no features for {listing(lacking)}.")
    wanted = [rows[name_key(name)] for name in concepts]
    if spare := [norms.concepts[row] for row in sorted(set(rows.values()) - set(wanted))]:
        notice(
            f"{norms.columns.table.source}: nothing shows {listing(spare)}, so they are left out."
        )
    return replace(norms.features, has=norms.features.has[wanted])


def _types(found: Columns, places: Array) -> tuple[str, ...]:
    """The type that each feature is most often given, if there is a column of types."""
    if not (column := found.get(_TYPE.name)):
        return ()
    given = found.table.text(column, missing=True).fill_null("")
    uses = pl.DataFrame({"place": places, "type": spellings(given)}).group_by(pl.all()).len()
    ranked = uses.sort("place", pl.col("type") != "", "len", "type")
    return tuple(ranked.unique("place", keep="last", maintain_order=True)["type"])


def _numbered(names: list[str], what: str, least: int, most: int) -> tuple[tuple[str, ...], Array]:
    places = {name: place for place, name in enumerate(sorted(set(names)))}
    whole(len(places), what, least, most)
    return tuple(places), np.array([places[name] for name in names])


def _long(found: Columns, threshold: float | None) -> Columns:
    """A column of values under an unknown heading is looked for where it would matter."""
    found = found.needing("concept")
    numeric = found.table.holding(found.rest, _VALUES)
    denies = found.table.joined(numeric).str.contains(r"(?i)^(0|0\.0|-1|no?|false)$").any()
    return found.needing("value") if denies or threshold is not None else found


def _wide(table: Table, columns: Given) -> Columns:
    """Beside features of 0 and 1, a column that is never 0 and passes 1 is some other measure."""
    found = assign(table, _WIDE, columns)
    names = measurements(found, _VALUES)
    values = _values(table, names)
    other = (values > 0).all(axis=0) & (values > 1).any(axis=0)
    if 2 * other.sum() <= len(names) and np.isin(values[:, ~other], (0, 1)).all():
        names = [names[place] for place in np.flatnonzero(~other)]
    return found.taking("feature", names).needing("concept")


def _values(table: Table, columns: list[str]) -> Array:
    cells = table.joined(columns)
    words = cells.str.to_lowercase().is_in(list(_TRUTH))
    if words.any():
        cells = cells.str.to_lowercase().replace(_TRUTH).zip_with(words.fill_null(False), cells)
        parts = {name: cells.slice(at * len(table), len(table)) for at, name in enumerate(columns)}
        table = replace(table, cells=pl.DataFrame(parts))
    return table.numbers(columns, missing=0)


def _present(table: Table, columns: list[str], threshold: float | None) -> Array:
    values = _values(table, columns)
    return values > 0 if threshold is None else values >= threshold
