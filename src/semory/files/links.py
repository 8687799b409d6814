"""Word networks: lists of links, adjacency matrices, and any source of facts.

`doctor,nurse,9` is a link of weight 9 here, where `read_facts` would see the relation `nurse`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from semory._cells import as_text, not_given, parse_numbers, tidy
from semory._tables import Table, as_table, folded
from semory.errors import InputError, listing, notice
from semory.files.facts import columns_from, facts_or_bytes, is_path, read_facts
from semory.files.tables import table_in
from semory.multichannel.facts import FactSet
from semory.multichannel.graph import Graph, Triples
from semory.multichannel.intake import LINK, Columns, column_of, table_facts
from semory.multichannel.names import Names
from semory.multichannel.network import Network

_ENDS = [
    ("source", "target"), ("from", "to"), ("src", "tgt"), ("src", "dst"), ("cue", "target"),
    ("cue", "response"), ("node1", "node2"), ("word1", "word2"), ("v1", "v2"), ("var1", "var2"),
]  # fmt: skip
_WEIGHTS = ("weight", "wt", "strength", "count", "frequency", "freq", "value", "v3")
_WORDS = (*Columns().words, *(end for pair in _ENDS for end in pair), *_WEIGHTS)
_SAMPLE = 1_000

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
    if hasattr(source, "tocoo") or (_is_array(source) and not columns):
        return _from_matrix(source, names)
    if names is not None:
        raise InputError("names is for a SciPy or NumPy matrix. Other sources name their nodes.")
    if is_path(source):
        source, path = facts_or_bytes(source), source
        read = partial(table_in, path, source)
    elif isinstance(source, str | FactSet) or hasattr(source, "is_multigraph"):
        return read_facts(source, columns=columns, weight=weight, merge_case=merge_case)
    else:
        read = partial(as_table, list(source) if isinstance(source, Iterator) else source)
    if not isinstance(source, FactSet | Network):
        source = _table_links(read, columns_from(columns, weight, ()))
    return read_facts(source, merge_case=merge_case)


def _table_links(read: Reader, columns: Columns) -> FactSet:
    if columns != Columns():
        words = columns.words if columns.ends else (*_WORDS, *columns.words)
        return _list_links(read(words, headless=columns.headless), columns)
    try:
        table = read(_WORDS, headless=True)
    except InputError:
        with suppress(InputError):  # R writes a matrix with no heading over its row names.
            if matrix := _labelled_matrix(read((), headless=False)):
                return matrix
        raise
    if (
        table.named
        and len(table.columns) == 3
        and _is_number(table.columns[2])
        and table.find(*_WORDS)
    ):
        table = read((), headless=True)  # `head,tail,5` is a link.
    if not table.named and _is_headed(table):
        table = read((), headless=False)
        if len(table.columns) == 3 and not _labelled_matrix(table):
            notice(f"{table.source}: took {listing(table.columns)} for a header.")
    return _labelled_matrix(table) or _bare_matrix(table) or _list_links(table, columns)


def _is_headed(table: Table) -> bool:
    """Whether the first row, though it has no known words, cannot be a link or a row of weights."""
    if len(table) < 2 or len(table.columns) < 3:
        return False
    first, last = table.cells.row(0), table.cells[1:, -1]
    if (
        len(table) - 1 == len(first) > 3
        and _numeric(table.cells[1:, 1])
        and len(set(first)) == len(first)
    ):
        return True  # A square of numbers, with one more row above it.
    if first[0] is None or (len(table) == len(first) > 3 and _numeric(last)):
        return not all(map(_is_number, first)) or first[1:] == tuple(table.cells[1:, 0])
    return _numeric(last) and not _numeric(table.cells[:1, -1])


def _list_links(table: Table, columns: Columns) -> FactSet:
    """One link a row. Nodes whose only links have weight 0 are kept."""
    if not len(table):
        raise InputError(f"{table.source} holds no links.")
    columns = _chosen(table, columns)
    if columns.weight is None:
        return table_facts(table, columns)
    weights = table.numbers(column_of(table, columns.weight), low=0)
    ends = [column_of(table, end) for end in columns.ends or ()]
    kept = ends or [name for name in table.columns if name != column_of(table, columns.weight)]
    plain = replace(table, cells=table.cells[list(dict.fromkeys(kept))])
    links = table_facts(plain, Columns(ends or None)).links.with_columns(weight=weights)
    if weights.all():
        return FactSet(links)
    absent = links.filter(weights == 0)
    nodes = pl.concat([absent["subject"], absent["object"]]).unique()
    return FactSet(links.filter(weights > 0), nodes=tuple(nodes))


def _chosen(table: Table, columns: Columns) -> Columns:
    """Settle which columns are the ends, and which the weight. A third of numbers is a weight."""
    ends, weight = columns.ends, columns.weight or table.find("weight")
    if ends is None and not table.find("relation", "predicate"):
        pairs = [[table.find(word) for word in pair] for pair in _ENDS]
        ends = next(([first, second] for first, second in pairs if first and second), None)
        rest = [
            name for name in table.columns if name not in (*(ends or table.columns[:2]), weight)
        ]
        if not weight and len(rest) == 1 and _numeric(table.cells[rest[0]]):
            weight = rest.pop()
        if ends and rest and not columns.weight:
            notice(
                f"{table.source}: did not use {listing(rest)}. Name a column of weights with "
                "--weight, or one of relations with --columns (in Python, weight= and columns=)."
            )
    elif (
        ends and len(ends) == 3 and not weight and _numeric(table.cells[column_of(table, ends[2])])
    ):
        ends, weight = ends[:2], ends[2]
    return Columns(ends, weight)


def _labelled_matrix(table: Table) -> FactSet | None:
    """A matrix with its nodes' names along the top and down the side, in any order."""
    corner, *across = table.columns
    if not (table.named and len(table) == len(across) > 1 and _numeric(table.cells[:, -1])):
        return None
    down = table.cells[corner]
    if set(down) != set(across):
        if len(across) < 4 or _numeric(down) or not _numeric(table.cells[:, 1]):
            return None
        odd = sorted(set(across).symmetric_difference(down.drop_nulls()))
        raise InputError(
            f"{table.source} looks like a matrix, "
            f"but its two sets of names differ in {listing(odd)}."
        )
    return _matrix_links(table, down, across, across)


def _bare_matrix(table: Table) -> FactSet | None:
    """A square of numbers, with names along the top or with none. Its nodes then count from 1."""
    size = len(table.columns)
    known = sum(folded(name) in _WORDS for name in table.columns if name[0] != "V") > 1 and size < 5
    if len(table) != size or size < 3 or known or not _numeric(table.cells[:, 0]):
        return None
    if size == 3:  # Three links between numbered nodes look the same, but have no weight of 0.
        if not (_numeric(table.cells[:, 1]) and (parse_numbers(table.cells[:, 2])[0] == 0).any()):
            return None
        notice(
            f"{table.source}: took this for a matrix. For a list of links, give --columns 1,2,3."
        )
    names = table.columns if table.named else [str(node + 1) for node in range(size)]
    return _matrix_links(table, pl.Series(names), names, table.columns)


def _matrix_links(table: Table, down: pl.Series, across: list[str], columns: list[str]) -> FactSet:
    filled = replace(table, cells=table.cells.fill_null("0"))
    weights = filled.numbers(columns, low=0)
    rows, places = weights.nonzero()
    links = {
        "subject": down.gather(rows),
        "relation": pl.repeat(LINK, len(rows), dtype=pl.String, eager=True),
        "object": pl.Series(across).gather(places),
        "weight": weights[rows, places],
    }
    return FactSet(pl.DataFrame(links), nodes=tuple(across))


def _from_matrix(matrix: Any, names: Iterable[str] | None) -> Network:
    from scipy import sparse

    size = matrix.shape[0]
    if matrix.shape != (size, size) or not size or matrix.dtype.kind not in "biuf":
        raise InputError(f"An adjacency matrix is a square of real numbers, not {matrix.shape}.")
    labels = tidy(as_text(np.arange(size) if names is None else list(names)))
    if len(labels) != size or labels.drop_nulls().n_unique() != size:
        raise InputError(f"names must be {size:,} distinct names, one for each row of the matrix.")
    if labels.str.contains("\0", literal=True).any():
        raise InputError("A name cannot hold a NUL character.")
    cells = sparse.csr_array(matrix, dtype=float, copy=True)
    cells.sum_duplicates()
    cells.eliminate_zeros()
    cells = cells.tocoo()
    for at in np.flatnonzero(~np.isfinite(cells.data) | (cells.data < 0))[:1]:
        raise InputError(
            f"The matrix holds {cells.data[at]} at row {cells.row[at]}, column {cells.col[at]}. "
            "A weight is a number from 0 up."
        )
    nodes, (numbers,) = Names.number(labels)
    triples = Triples(
        numbers[cells.row], np.zeros(cells.nnz, np.int32), numbers[cells.col], cells.data
    )
    return Network(nodes, Names(pl.Series([LINK])), Graph.build(triples, size, 1))


def _is_array(source: Any) -> bool:
    """Whether this is a NumPy array of numbers that cannot be a list of links."""
    if not isinstance(source, np.ndarray) or source.dtype.kind not in "biuf" or source.ndim != 2:
        return False
    return bool(source.shape[0] == source.shape[1] or source.shape[1] not in (2, 3))


def _numeric(cells: pl.Series) -> bool:
    """Whether a column is meant as numbers. Some that are not will be errors, with their lines."""
    cells = cells.head(_SAMPLE)
    values, unclear = parse_numbers(cells)
    return bool((~np.isnan(values) | unclear | not_given(cells)).mean() >= 0.5)


def _is_number(cell: str | None) -> bool:
    return cell is not None and _numeric(pl.Series([cell]))
