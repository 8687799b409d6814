"""Which category each concept belongs to, from columns or from other files."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from semory.attractor.hierarchy import MOST_LEVELS, Hierarchy, level_names
from semory.core.errors import InputError, listing, notice
from semory.files.spelling import mention_slips
from semory.tables.headers import folded, heading_key
from semory.tables.roles import WORDS, Columns, Given, Role
from semory.tables.sources import read_columns

CONCEPT = Role("concept", "exemplar cue word conceptname name label column1", "item noun", WORDS)
LEVELS = tuple(map(Role, level_names(MOST_LEVELS)[1:]))
"""The groups of a concept, from the category up."""

_ABOUT = Role(
    "id",
    "(concept|item|word|row|class|category)?(id|no|nr|num|number|index|idx|code) label "
    "trial participant "
    "(row|grand)?(total|sum) (n|no|num|number|total)(of)?feat(ure)? mean sd fold split "
    "(mean)?(familiarity|fam|typicality|imageability|concreteness|aoa|ageofacquisition)(rating)? "
    "(log|word|logword)?(frequency|freq) zipf",
)

Memberships = Iterable[tuple[str, tuple[str, ...]]]


def level_columns(found: Columns) -> list[str]:
    """The columns of groups that a table has, from the category up."""
    return [name for level in LEVELS if (name := found.get(level.name))]


def measurements(found: Columns, cells: str) -> list[str]:
    """The other columns of such cells, less those that number, total or rate the concepts."""
    fit = found.table.holding(found.rest, cells, empty=True)
    return [name for name in fit if not _ABOUT.rank(heading_key(name))]


def spellings(names: Iterable[str], what: str = "names") -> list[str]:
    """The names, with those that differ only in case or spacing spelt the commonest way."""
    given = list(names)
    uses = Counter(given)
    keys = {name: folded(name) for name in sorted(uses, key=lambda n: (uses[n], n.isascii(), n))}
    chosen = {key: name for name, key in keys.items()}
    mention_slips(pl.Series(sorted(chosen.values()), dtype=pl.String), what)
    return [chosen[keys[name]] for name in given]


def memberships(found: Columns) -> Memberships:
    """Each row's concept, with its category and any higher groups."""
    groups = map(found.table.text, level_columns(found))
    return zip(found.table.text(found["concept"]), zip(*groups, strict=True), strict=True)


def read_memberships(source: Any, columns: Given, encoding: str | None) -> Memberships:
    """A table of concepts and categories, or several files that each list one category's concepts.

    Such a file gives its category its name, less any ending that all the files' names share.
    """
    files = isinstance(source, list | tuple) and all(isinstance(p, str | Path) for p in source)
    paths = source if files else [source]
    tables = [read_columns(path, (CONCEPT, *LEVELS), columns, encoding) for path in paths]
    if len(tables) == 1 or all(map(level_columns, tables)):
        tables = [t.needing("concept", *["category"] * (not level_columns(t))) for t in tables]
        for found in tables:
            found.mention()
        return [pair for found in tables for pair in memberships(found)]
    words = [Path(path).stem.split("_")[::-1] for path in paths]
    same = itertools.takewhile(lambda ends: len(set(ends)) == 1, zip(*words, strict=False))
    shared = min(len(list(same)), min(map(len, words)) - 1)
    return [
        (concept, ("_".join(reversed(stem[shared:])),))
        for found, stem in zip(tables, words, strict=True)
        for concept in found.table.text(found["concept"])
    ]


def hierarchy_of(concepts: Sequence[str], pairs: Memberships) -> Hierarchy:
    """Place the concepts. One that is given several categories takes the first by name."""
    groups: dict[str, set[tuple[str, ...]]] = {}
    for concept, lineage in set(pairs):
        groups.setdefault(folded(concept), set()).add(lineage)
    if lacking := [name for name in concepts if folded(name) not in groups]:
        raise InputError(f"No category is given for {listing(lacking)}.")
    choices = [sorted(groups[folded(name)], key=lambda g: (folded(g[0]), g)) for name in concepts]
    if len({len(each[0]) for each in choices}) > 1:
        raise InputError("The tables of categories must all have the same levels.")
    torn = [
        f"{name}: {each[0][0]}"
        for name, each in zip(concepts, choices, strict=True)
        if len({tuple(map(folded, lineage)) for lineage in each}) > 1
    ]
    if torn:
        notice(f"A concept in several categories is put in the first by name: {listing(torn)}.")
    levels = [spellings(e, "categories") for e in zip(*(each[0] for each in choices), strict=True)]
    return Hierarchy(tuple(concepts), tuple(map(tuple, levels)))
