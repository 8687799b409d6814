"""Which category each concept belongs to, from columns or from other files."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from semory.attractor.hierarchy import MOST_LEVELS, Hierarchy, level_names
from semory.core.errors import InputError, listing, notice
from semory.tables.headers import folded, heading_key
from semory.tables.roles import WORDS, Columns, Given, Role
from semory.tables.sources import read_columns

CONCEPT = Role("concept", "exemplar cue word conceptname name label column1", "item noun", WORDS)
LEVELS = tuple(map(Role, level_names(MOST_LEVELS)[1:]))
"""The groups of a concept, from the category up."""

_ABOUT = Role(
    "id",
    "(concept|item|word|row|record|class|category)?(id|no|nr|num|number|index|idx|code) "
    "label trial participant subject "
    "(row|grand)?(total|sum) (n|no|num|number|total)(of)?feat(ure)? mean sd fold split "
    "(mean)?(familiarity|fam|typicality|imageability|concreteness|aoa|ageofacquisition)(rating)? "
    "(log|word|logword)?(frequency|freq) zipf",
)
_REDCAP = re.compile(r"redcap_\w+|(?!(is|has|can|looks)_)\w+_complete")
"""The columns that REDCap adds to an export, such as each form's status."""

Memberships = Iterable[tuple[str, tuple[str, ...]]]


def level_columns(found: Columns) -> list[str]:
    """The columns of groups that a table has, from the category up."""
    return [name for level in LEVELS if (name := found.get(level.name))]


def measurements(found: Columns, cells: str) -> list[str]:
    """The other columns of such cells, less those that number, total or rate the concepts."""
    fit = found.table.holding(found.rest, cells, empty=True)
    return [n for n in fit if not (_ABOUT.rank(heading_key(n)) or _REDCAP.fullmatch(n))]


@lru_cache(1 << 14)
def name_key(name: str) -> str:
    """A name as it is matched: in any letter case or spacing, with or without a full stop."""
    return folded(name).removesuffix(".").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def spellings(names: Iterable[str], what: str = "names") -> list[str]:
    """The names, with those of one `name_key` spelt the commonest way."""
    given = names.to_list() if isinstance(names, pl.Series) else list(names)
    uses = Counter(given)
    ranked = sorted(uses, key=lambda name: (uses[name], name[-1:] != ".", name.isascii(), name))
    best = {name_key(name): name for name in ranked}
    chosen = {name: best[name_key(name)] for name in ranked}
    if slips := [name for name, to in chosen.items() if name != to and folded(name) != folded(to)]:
        notice(f"Some {what} were taken for others that they look like: {listing(slips)}.")
    return [chosen[name] for name in given]


def memberships(found: Columns) -> Memberships:
    """Each concept, with its category and any higher groups."""
    rows = pl.DataFrame([found.table.text(c) for c in (found["concept"], *level_columns(found))])
    return [(row[0], row[1:]) for row in rows.unique().rows()]


def read_memberships(source: Any, columns: Given, encoding: str | None) -> Memberships:
    """A table of concepts and categories, or several files that each list one category's concepts.

    Such a file gives its category its name, less any ending that all the files' names share.
    """
    files = isinstance(source, list | tuple) and all(isinstance(p, str | Path) for p in source)
    paths = source if files else [source]
    tables = [_listed(path, columns, encoding) for path in paths]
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


def _listed(source: Any, columns: Given, encoding: str | None) -> Columns:
    """A file with no known heading may have no header. If it has, that is one spare concept."""
    found = read_columns(source, (CONCEPT, *LEVELS), columns, encoding)
    if found.role_of or not isinstance(source, str | Path):
        return found
    return read_columns(source, found.roles, columns, encoding, headless=True)


def hierarchy_of(concepts: Sequence[str], pairs: Memberships) -> Hierarchy:
    """Place the concepts. One that is given several categories takes the first by name."""
    groups: dict[str, set[tuple[str, ...]]] = {}
    for concept, lineage in set(pairs):
        groups.setdefault(name_key(concept), set()).add(lineage)
    if lacking := [name for name in concepts if name_key(name) not in groups]:
        raise InputError(f"No category is given for {listing(lacking)}.")
    choices = [sorted(groups[name_key(name)], key=lambda g: (folded(g[0]), g)) for name in concepts]
    if len({len(each[0]) for each in choices}) > 1:
        raise InputError("The tables of categories must all have the same levels.")
    torn = [
        f"{name}: {each[0][0]}"
        for name, each in zip(concepts, choices, strict=True)
        if len({tuple(map(name_key, lineage)) for lineage in each}) > 1
    ]
    if torn:
        notice(f"A concept in several categories is put in the first by name: {listing(torn)}.")
    levels = [spellings(e, "categories") for e in zip(*(each[0] for each in choices), strict=True)]
    return Hierarchy(tuple(concepts), tuple(map(tuple, levels)))
