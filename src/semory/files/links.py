"""Word networks: lists of links, adjacency matrices, and any source of facts.

`doctor,nurse,9` is a link of weight 9 here, where `read_facts` would see the relation `nurse`.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from semory.core.errors import InputError, listing, notice
from semory.files import link_matrices
from semory.files.fact_tables import ANY_COLUMNS, Columns, column_of, fact_set_of
from semory.files.facts import facts_or_content, is_path, read_facts
from semory.files.link_matrices import numeric
from semory.multichannel.network import Network
from semory.multichannel.store.fact_set import FactSet
from semory.tables.content import Content
from semory.tables.roles import Role
from semory.tables.sources import read_table
from semory.tables.table import Table, as_table

_ENDS = [
    ("source", "target"), ("from", "to"), ("src", "tgt"), ("src", "dst"), ("cue", "target"),
    ("cue", "response"), ("node1", "node2"), ("word1", "word2"), ("v1", "v2"), ("var1", "var2"),
]  # fmt: skip
_WEIGHTS = ("weight", "wt", "strength", "count", "frequency", "freq", "value", "v3")
_WORDS = (*Columns().words, *map(Role, {*(end for pair in _ENDS for end in pair), *_WEIGHTS}))

Reader = Callable[..., Table]


def read_links(
    source: Any,
    *,
    columns: Sequence[str | int] | None = None,
    weight: str | int | None = None,
    names: Iterable[str] | None = None,
    merge_case: bool = False,
) -> Network:
    """Read a word network. Links run from the first column to the second, or from row to column.

    Args:
        source: A list of links (source, target and perhaps a weight) or an adjacency matrix, as a
            file, a data frame or rows. Or a SciPy or NumPy matrix, a NetworkX graph, or whatever
            `read_facts` takes. A weight of 0 is no link.
        columns: The columns for source and target, by header or by place from 1. Typed links
            take source, relation and target.
        weight: The column of weights, or the edge attribute of a NetworkX graph.
        names: The nodes of a SciPy or NumPy matrix, in its order. By default, 0, 1, 2 and so on.
        merge_case: Take names that differ only in letter case for one name.

    >>> [fact.weight for fact in read_links([("doctor", "nurse", 9), ("nurse", "ward", 1)]).facts()]
    [9.0, 1.0]
    """
    if isinstance(source, Network):
        return source
    if link_matrices.is_matrix(source) and not columns:
        return link_matrices.matrix_network(source, names)
    if names is not None:
        raise InputError("names is for a SciPy or NumPy matrix. Other sources name their nodes.")
    found = facts_or_content(source) if is_path(source) else source
    if isinstance(found, str | FactSet | Network) or hasattr(found, "is_multigraph"):
        return read_facts(found, columns=columns, weight=weight, merge_case=merge_case)
    if isinstance(found, Content):
        read = partial(read_table, found, compact=True)
    else:
        read = partial(
            as_table, list(found) if isinstance(found, Iterator) else found, compact=True
        )
    facts, chosen = _links_in(read, Columns.given(columns, weight))
    return read_facts(facts, columns=chosen.ends, weight=chosen.weight, merge_case=merge_case)


def _links_in(read: Reader, columns: Columns) -> tuple[FactSet | Table, Columns]:
    """The links of a matrix, or a list of links and its columns."""
    if columns == ANY_COLUMNS:
        table = _with_header(read)
        listed = _ends(table) and not table.find("v1")  # R heads a matrix V1, V2 and so on, too.
        if facts := link_matrices.labelled_matrix(table) or (
            not listed and link_matrices.bare_matrix(table)
        ):
            return facts, ANY_COLUMNS
        if not _ends(table):
            link_matrices.refuse_oblong(table)
    else:
        table = read([*columns.words, *(() if columns.ends else _WORDS)], headless=columns.headless)
    if not len(table):
        raise InputError(f"{table.source} holds no links.")
    columns = _chosen(table, columns)
    if columns.weight and not table.numbers(columns.weight, low=0).all():
        return _without_zeros(table, columns.ends, columns.weight), ANY_COLUMNS
    return table, columns


def _with_header(read: Reader) -> Table:
    """The table, under a header if it has known words or if it cannot be a link."""
    try:
        table = read(_WORDS, headless=True)
    except InputError:
        with suppress(InputError):  # R may write a matrix with no heading over its row names.
            if link_matrices.labelled_matrix(table := read((), headless=False)):
                return table
        raise
    last = table.columns[-1]
    if table.named:
        is_link = (
            len(table.columns) == 3
            and re.fullmatch(r"[\d.,]+", last)
            and any(table.find(w.name) for w in _WORDS)
        )
        return read((), headless=True) if is_link else table  # Such as `head,tail,5`.
    if link_matrices.has_names_on_top(table):
        return read((), headless=False)
    if len(table.columns) > 2 and _heads_numbers(table):
        table = read((), headless=False)
        if len(table.columns) == 3 and not link_matrices.labelled_matrix(table):
            notice(f"{table.source}: took {listing(table.columns)} for a header.")
    return table


def _heads_numbers(table: Table) -> bool:
    """Whether the first row has a word over a column of numbers, and is no link with a typo."""
    first, last = table.text(table.columns[0], missing=True).head(1_000), table.columns[-1]
    over_numbers = numeric(table, last, slice(1, 1_000)) and not numeric(table, last, slice(1))
    return over_numbers and not (len(table.columns) == 3 and first[0] in first[1:].drop_nulls())


def _ends(table: Table) -> list[str] | None:
    pairs = ([table.find(word) for word in pair] for pair in _ENDS)
    return next(([first, second] for first, second in pairs if first and second), None)


def _chosen(table: Table, columns: Columns) -> Columns:
    """Settle which columns are the ends, and which the weight. A third of numbers is a weight."""
    ends = [column_of(table, end) for end in columns.ends] if columns.ends else None
    weight = column_of(table, columns.weight) if columns.weight else table.find("weight")
    if ends and len(ends) == 3 and not columns.weight and numeric(table, ends[2]):
        return Columns(ends[:2], ends[2])
    if ends or table.find("relation") or table.find("predicate"):
        return Columns(ends, weight)
    ends = _ends(table)
    rest = [name for name in table.columns if name not in (*(ends or table.columns[:2]), weight)]
    if not weight and len(rest) == 1 and numeric(table, rest[0]):
        weight = rest.pop()
    if ends and rest and not columns.weight:
        notice(
            f"{table.source}: did not use {listing(rest)}. Name a column of weights with "
            "--weight, or one of relations with --columns (in Python, weight= and columns=)."
        )
    return Columns(ends, weight)


def _without_zeros(table: Table, ends: Sequence[str] | None, weight: str) -> FactSet:
    """The links whose weight is above 0. The others' nodes are kept."""
    weights = table.numbers(weight)
    links = fact_set_of(replace(table, cells=table.cells.drop(weight)), Columns(ends)).links
    nodes = pl.concat([links["subject"], links["object"]]).unique()
    return FactSet(links.with_columns(weight=weights).filter(weights > 0), nodes=tuple(nodes))
