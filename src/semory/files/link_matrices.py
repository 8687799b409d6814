"""Adjacency matrices, in a table or in memory. A link runs from its row to its column."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from semory.core.errors import InputError, listing, notice
from semory.files.fact_tables import LINK
from semory.multichannel.network import Network
from semory.multichannel.store.fact_set import FactSet
from semory.multichannel.store.graph import Graph, Triples
from semory.multichannel.store.names import Names
from semory.tables.cells import as_text, not_given, parse_numbers, tidy
from semory.tables.table import Table

_SAMPLE = 1_000


def numeric(table: Table, column: str, rows: slice = slice(_SAMPLE)) -> bool:
    """Whether a column is meant as numbers. Cells that are not will be errors, with their lines."""
    cells = replace(table, cells=table.cells[rows, [column]]).text(column, missing=True)
    values, unclear = parse_numbers(cells)
    return bool(len(cells) and (~np.isnan(values) | unclear | not_given(cells)).mean() >= 0.5)


def has_names_on_top(table: Table) -> bool:
    """Whether a table that was read as if it had no header is a matrix under a row of names."""
    size, (corner, *across) = len(table.columns), table.columns
    if len(table) - size not in (0, 1) or size < 3 or not numeric(table, across[0], slice(1, None)):
        return False
    top = [table.text(name, missing=True)[0] for name in table.columns]
    if len(table) > size:
        return size > 3 and len(set(top)) == size
    down = table.text(corner, missing=True)[1:]
    return top[0] is None or (size > 3 and set(top[1:]) == set(down) and len(set(top)) == size)


def labelled_matrix(table: Table) -> FactSet | None:
    """A matrix with its nodes' names along the top and down the side, in any order."""
    corner, *across = table.columns
    if not (table.named and len(table) == len(across) > 1 and numeric(table, across[0])):
        return None
    down = table.text(corner, missing=True)
    spellings = {name.casefold(): name for name in down.drop_nulls()}
    top = across if set(down) == set(across) else [spellings.get(c.casefold(), c) for c in across]
    if set(down) == set(top):
        return _matrix_links(table, down, top, across)
    if len(across) < 3 or numeric(table, corner) or not numeric(table, across[-1]):
        return None
    odd = listing(sorted(set(top).symmetric_difference(down.drop_nulls())))
    raise InputError(
        f"{table.source} looks like a matrix, but its two sets of names differ in {odd}."
    )


def refuse_oblong(table: Table) -> None:
    """Say what is wrong with a table of numbers that is too wide for a list, and is not square."""
    columns = table.columns
    if (
        len(columns) > 3
        and not table.find("weight")
        and all(numeric(table, c) for c in columns[1:4])
    ):
        width = len(columns) - (not numeric(table, columns[0]))
        raise InputError(
            f"{table.source} has {len(table):,} rows and {width:,} columns of weights, but a "
            "matrix is square. If it is a list, name its columns with --columns and --weight."
        )


def bare_matrix(table: Table) -> FactSet | None:
    """A square of numbers, with names along the top or with none. Its nodes then count from 1."""
    size = len(table.columns)
    if len(table) != size or size < 3 or not all(numeric(table, c) for c in table.columns[:3]):
        return None
    if size == 3:  # Three links between numbered nodes look the same, but have no weight of 0.
        if table.numbers(table.columns[2], missing=1).all():
            return None
        notice(f"{table.source}: took this for a matrix. For a list, give --columns 1,2,3.")
    names = table.columns if table.named else [str(node + 1) for node in range(size)]
    return _matrix_links(table, pl.Series(names), names, table.columns)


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
    """An empty cell is no link."""
    filled = pl.DataFrame([table.text(name, missing=True) for name in columns]).fill_null("0")
    weights = replace(table, cells=filled, names=None).numbers(columns, low=0)
    rows, places = weights.nonzero()
    links = {
        "subject": down.gather(rows),
        "relation": pl.repeat(LINK, len(rows), dtype=pl.String, eager=True),
        "object": pl.Series(across).gather(places),
        "weight": weights[rows, places],
    }
    return FactSet(pl.DataFrame(links), nodes=tuple(across))
