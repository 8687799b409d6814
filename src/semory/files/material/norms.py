"""Feature norms, wide (a column for each feature) or long (a row for each concept and feature)."""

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
from semory.files.material.categories import CONCEPT, LEVELS, measurements, name_key, spellings
from semory.files.material.familiarity import FAMILIARITY
from semory.tables.cells import NUMBERS_OR_TRUTHS, truths_as_digits
from semory.tables.roles import Columns, Given, Role, assign
from semory.tables.sources import read_columns
from semory.tables.table import Table

_VALUE = Role(
    "value",
    "present frequency freq prodfreq productionfrequency pf frequencyfeature count strength weight "
    "rating",
    cells=NUMBERS_OR_TRUTHS,
)
_TYPE = Role("feature-type", "brlabel featureclass", "type")
_FEATURE = Role("feature", "attribute property featurename", "trait")
_OF_CONCEPTS = CONCEPT, *LEVELS, FAMILIARITY
_LONG = *_OF_CONCEPTS, _TYPE, _FEATURE, _VALUE
_WIDE = *_OF_CONCEPTS, Role("feature", many=True)
_EITHER = *_OF_CONCEPTS, _TYPE, replace(_FEATURE, many=True), replace(_VALUE, many=True)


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
    found = read_columns(source, _EITHER, columns, encoding)
    table, listed = found.table, found.all("feature")
    long = bool(listed) and not table.holding(listed, NUMBERS_OR_TRUTHS)
    found = _long(assign(table, _LONG, columns), threshold) if long else _wide(table, columns)
    found.mention()
    names = spellings(table.text(found["concept"]))
    concepts, rows = _numbered(names, f"The number of concepts in {table.source}", 2, MOST_CONCEPTS)
    features = _listed_features if long else _tabled_features
    return Norms(found, concepts, features(found, rows, threshold))


def _listed_features(found: Columns, rows: Array, threshold: float | None) -> Features:
    """From long norms, in which `rows` numbers each row's concept."""
    names = spellings(found.table.text(found["feature"]))
    attributes, places = _numbered(names, "The number of features", 1, MOST_UNITS)
    present = _present(found.table, found.all("value"), threshold).all(axis=1)
    has = np.zeros((rows.max() + 1, len(attributes)), bool)
    has[rows[present], places[present]] = True
    return Features(attributes, has, _types(found, places))


def _tabled_features(found: Columns, rows: Array, threshold: float | None) -> Features:
    """From wide norms, likewise."""
    table, attributes = found.table, sorted(found.all("feature"))
    if len(again := (~pl.Series(rows).is_first_distinct()).arg_true()):
        twice = listing(table.text(found["concept"])[again].unique(maintain_order=True))
        raise InputError(
            f"{table.where(again[0])}: there is more than one row for {twice}. "
            "For norms in long form, give --column NAME=feature."
        )
    if not attributes:
        raise InputError(f"{table.source} has no columns of features.")
    has = _present(table, attributes, threshold)[np.argsort(rows)]
    if has.all() and threshold is None:
        raise InputError(
            f"{table.source}: no value is 0, so every concept would have every feature. "
            "Write 0 where one is absent, or give the least value that counts as --threshold."
        )
    return Features(tuple(attributes), has)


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
    table = found.table
    if table.holds(found["feature"], "[,;]") and table.cells[found["concept"]].is_unique().all():
        raise InputError(f"{table.source} lists several features in a cell. Give each a row.")
    numeric = table.holding(found.rest, NUMBERS_OR_TRUTHS)
    denies = truths_as_digits(table.joined(numeric)).is_in(["0", "0.0", "-1"]).any()
    return found.needing("value") if denies or threshold is not None else found


def _wide(table: Table, columns: Given) -> Columns:
    """Beside features of 0 and 1, a column that is never 0 and passes 1 is some other measure."""
    found = assign(table, _WIDE, columns)
    names = measurements(found, NUMBERS_OR_TRUTHS)
    values = table.numbers(names, missing=0, truths=True)
    other = (values > 0).all(axis=0) & (values > 1).any(axis=0)
    if 2 * other.sum() <= len(names) and np.isin(values[:, ~other], (0, 1)).all():
        names = [names[place] for place in np.flatnonzero(~other)]
    return found.taking("feature", names).needing("concept")


def _present(table: Table, columns: list[str], threshold: float | None) -> Array:
    values = table.numbers(columns, missing=0, truths=True)
    return values > 0 if threshold is None else values >= threshold
