"""Which category each concept belongs to, from columns or from other files."""

import itertools
import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from semory.attractor.hierarchy import MOST_LEVELS, Hierarchy, level_names
from semory.core.errors import InputError, listing, notice
from semory.files.spelling import mention_slips
from semory.tables.headers import folded
from semory.tables.sources import read_table
from semory.tables.table import Table

CONCEPT = ("concept", "exemplar", "word", "name", "label", "item")
"""Headings of the column of concepts."""
LEVELS = level_names(MOST_LEVELS)[1:]
"""Headings of the columns of groups, from the category up."""

Memberships = Iterable[tuple[str, tuple[str, ...]]]


def concept_column(table: Table) -> str:
    """The column of concepts: the one with such a heading, or else the first of no other use."""
    others = [name for name in table.columns if folded(name) not in LEVELS]
    return table.find(*CONCEPT) or (others or table.columns)[0]


def level_columns(table: Table) -> list[str]:
    """The columns of groups that a table has, from the category up."""
    return [name for word in LEVELS if (name := table.find(word))]


def without_remarks(table: Table, columns: list[str], words: Collection[str] = ()) -> list[str]:
    """Set aside, with a notice, columns of text in which no cell is a number or one of `words`."""
    if not columns:
        return columns
    cells = pl.concat(table.cells[columns].get_columns()).str.to_lowercase()
    value = cells.str.contains(r"^[-+\u2212]?[.,]?\d|^(na|nan|n/a|null)$") | cells.is_in(
        list(words)
    )
    values, filled = (
        marks.to_numpy().reshape(len(columns), -1).max(axis=1, initial=False)
        for marks in (value.fill_null(False), cells.is_not_null())
    )
    if remarks := list(itertools.compress(columns, filled & ~values)):
        notice(f"{table.source}: passed over {listing(remarks)}, where no cell is a number.")
    return list(itertools.compress(columns, values | ~filled))


def spellings(names: Iterable[str]) -> list[str]:
    """The names, with those that differ only in case or spacing spelt the commonest way."""
    given = list(names)
    uses = Counter(given)
    chosen = {folded(name): name for name in sorted(uses, key=lambda n: (uses[n], n.isascii(), n))}
    same = {name: chosen[folded(name)] for name in uses}
    return [same[name] for name in given]


def memberships(table: Table) -> Memberships:
    """Each row's concept, with its category and any higher groups."""
    groups = [table.text(name) for name in level_columns(table) or [table.column(LEVELS[0])]]
    return zip(table.text(concept_column(table)), zip(*groups, strict=True), strict=True)


def read_memberships(source: Any) -> Memberships:
    """A table of concepts and categories, or several files that each list one category's concepts.

    Such a file gives its category its name, less any ending that all the files' names share.
    """
    paths = [source] if isinstance(source, str | os.PathLike) else source
    if not isinstance(paths, list | tuple) or not all(isinstance(p, str | Path) for p in paths):
        return memberships(read_table(source, (*CONCEPT, *LEVELS)))
    tables = [read_table(path, (*CONCEPT, *LEVELS)) for path in paths]
    if len(tables) == 1 or all(map(level_columns, tables)):
        return [pair for table in tables for pair in memberships(table)]
    words = [Path(path).stem.split("_")[::-1] for path in paths]
    same = itertools.takewhile(lambda ends: len(set(ends)) == 1, zip(*words, strict=False))
    shared = min(len(list(same)), min(map(len, words)) - 1)
    return [
        (concept, ("_".join(reversed(stem[shared:])),))
        for table, stem in zip(tables, words, strict=True)
        for concept in table.text(concept_column(table))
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
    levels = [spellings(level) for level in zip(*(each[0] for each in choices), strict=True)]
    mention_slips(pl.Series(sorted(set().union(*levels)), dtype=pl.String), "categories")
    return Hierarchy(tuple(concepts), tuple(map(tuple, levels)))
