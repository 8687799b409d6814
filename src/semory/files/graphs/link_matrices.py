"""Adjacency matrices, in a table or in memory. A link runs from its row to its column."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from semory.core.errors import InputError, listing, notice
from semory.files.graphs.fact_tables import LINK
from semory.multichannel.network import Network
from semory.multichannel.store.fact_set import FactSet
from semory.multichannel.store.graph import Graph, Triples
from semory.multichannel.store.names import Names
from semory.tables.cells import NUMBERS_OR_TRUTHS, as_text, tidy
from semory.tables.headers import heading_key
from semory.tables.table import Table


def matrix_in(table: Table, listed: bool) -> FactSet | None:
    """The links of a table that is a matrix. A `listed` one has the headings of a list of links."""
    corner, *across = columns = table.columns
    if not across or table.holding(across[:3], NUMBERS_OR_TRUTHS, empty=True) != across[:3]:
        return None
    numbered = table.holds(corner, NUMBERS_OR_TRUTHS)
    if table.named and len(table) == len(across) > 1:
        down = table.text(corner, missing=True)
        known = {heading_key(name): name for name in down.drop_nulls()}  # R writes `ice.cream`.
        top = across if set(down) == set(across) else [known.get(heading_key(c), c) for c in across]
        if set(down) == set(top):
            return _matrix_links(table, down, top, across)
        if len(across) > 2 and not numbered:
            odd = listing(sorted(set(top).symmetric_difference(down.drop_nulls())))
            raise InputError(f"{table.source} looks like a matrix, but its names differ in {odd}.")
    if listed:
        return None
    size, names = len(columns), [corner.removeprefix("#").lstrip() or corner, *across]
    if not table.named and names[0] != "0":  # pandas counts from 0, as an array does.
        names = [str(node + 1) for node in range(size)]
    if not table.named and len(table) - 1 == size > 3 and len(set(table.row(0))) == size:
        names, table = list(map(str, table.row(0))), table[1:]
    if len(table) == size and numbered and (size > 3 or _is_small_matrix(table)):
        return _matrix_links(table, pl.Series(names), names, columns)
    if size > 3:
        raise InputError(
            f"{table.source} has {len(table):,} rows and {size - (not numbered):,} columns of "
            "weights, but a matrix is square. If it is a list, give --column 1=source 2=target."
        )
    return None


def _is_small_matrix(table: Table) -> bool:
    """Two or three links between numbered nodes make a square too."""
    cells = table.numbers(table.columns, missing=0, truths=True)
    unlike_links = (cells[:, :2] % 1).any() or not cells[:, 2:].all() or cells.max() <= 1
    symmetric = (cells == cells.T).all()
    matrix = unlike_links or not cells.diagonal().any() or (symmetric and cells.max() > 2)
    if matrix:
        notice(f"{table.source}: took this for a matrix. For a list, give --column 1=source.")
    elif symmetric:
        notice(f"{table.source}: took this for a list. For a matrix, name its rows and columns.")
    return bool(matrix)


def is_matrix(source: Any) -> bool:
    """Whether this is a SciPy matrix, or a NumPy array of numbers that is no list of links."""
    if not isinstance(source, np.ndarray) or source.dtype.kind not in "biuf" or source.ndim != 2:
        return hasattr(source, "tocoo") and not hasattr(source, "columns")
    return bool(source.shape[0] == source.shape[1] or source.shape[1] not in (2, 3))


def matrix_network(matrix: Any, names: Iterable[str] | None) -> Network:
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
    relation = np.zeros(cells.nnz, np.int32)
    triples = Triples(numbers[cells.row], relation, numbers[cells.col], cells.data)
    return Network(nodes, Names(pl.Series([LINK])), Graph.build(triples, size, 1))


def _matrix_links(table: Table, down: pl.Series, across: list[str], columns: list[str]) -> FactSet:
    """A cell with no number is no link."""
    weights = table.numbers(columns, low=0, missing=0, truths=True)
    margins = across[-1].lower() in ("total", "sum") and down[-1] == across[-1]
    if margins and np.allclose(weights[-1], weights[:-1].sum(axis=0)):
        notice(f"{table.source}: left out the row and the column {across[-1]!r}.")
        weights, across = weights[:-1, :-1], across[:-1]
    rows, places = weights.nonzero()
    links = {
        "subject": down.gather(rows),
        "relation": pl.repeat(LINK, len(rows), dtype=pl.String, eager=True),
        "object": pl.Series(across).gather(places),
        "weight": weights[rows, places],
    }
    return FactSet(pl.DataFrame(links), nodes=tuple(across))
