"""Word networks: lists of links, adjacency matrices, and any source of facts.

`doctor,nurse,9` is a link of weight 9 here, where `read_facts` would see the relation `nurse`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from semory.core.errors import InputError, listing, notice
from semory.files.graphs import link_matrices
from semory.files.graphs.fact_columns import FactColumns, check_order
from semory.files.graphs.fact_tables import fact_set_of
from semory.files.graphs.facts import facts_or_content, is_path, read_facts
from semory.multichannel.network import Network
from semory.multichannel.store.fact_set import FactSet
from semory.tables.content import Content
from semory.tables.roles import Columns, Given


def read_links(
    source: Any,
    *,
    columns: Given | Sequence[str | int] = None,
    weight: str | int | None = None,
    names: Iterable[str] | None = None,
    merge_case: bool = False,
    encoding: str | None = None,
) -> Network:
    """Read a word network. Links run from the first column to the second, or from row to column.

    Args:
        source: A list of links (source, target and perhaps a weight) or an adjacency matrix, as a
            file, a data frame or rows. Or a SciPy or NumPy matrix, a NetworkX graph, or whatever
            `read_facts` takes. A weight of 0 is no link.
        columns: The roles of some columns, by header or by place from 1, such as
            `{"year": "ignore"}`. Or a list of the columns for source and target. Typed links take
            source, relation and target.
        weight: The column of weights, or the edge attribute of a NetworkX graph.
        names: The nodes of a SciPy or NumPy matrix, in its order. By default, 0, 1, 2 and so on.
        merge_case: Take names that differ only in letter case for one name.
        encoding: The code page of a file that is not Unicode.

    >>> [fact.weight for fact in read_links([("doctor", "nurse", 9), ("nurse", "ward", 1)]).facts()]
    [9.0, 1.0]
    """
    if isinstance(source, Network):
        return source
    if link_matrices.is_matrix(source) and not (columns and isinstance(source, np.ndarray)):
        return _with_loops_mentioned(link_matrices.matrix_network(source, names))
    if names is not None:
        raise InputError("names is for a SciPy or NumPy matrix. Other sources name their nodes.")
    found = facts_or_content(source, encoding=encoding) if is_path(source) else source
    if isinstance(found, str | FactSet | Network) or hasattr(found, "is_multigraph"):
        return read_facts(found, columns=columns, weight=weight, merge_case=merge_case)
    rows = list(found) if isinstance(found, Iterator) else found
    links = _links_in(rows, FactColumns.of(columns, weight, links=True))
    return _with_loops_mentioned(read_facts(links, merge_case=merge_case))


def _links_in(source: Any, columns: FactColumns) -> FactSet | Columns:
    """The links of a matrix, or a list of links and its columns."""
    table = columns.table(source)
    if not (headed := columns.headed(table)).given:
        listed = bool(headed.get("subject") and headed.get("object"))
        if matrix := link_matrices.matrix_in(table, listed):
            return matrix
    found = columns.assigned(table)
    if isinstance(source, Content):
        check_order(found)
    if weight := found.get("weight"):
        weights = table.numbers(weight, low=0, truths=True)
        cells = table.cells.with_columns(pl.Series(weight, weights))  # So they are parsed once.
        found = replace(found, table=replace(table, cells=cells))
        return found if weights.all() else fact_set_of(found, zeros=True)
    return found


def _with_loops_mentioned(network: Network) -> Network:
    near, _, far, _ = network.graph.triples()
    if len(loops := np.unique(near[near == far])):
        notice(
            f"Some nodes link to themselves: {listing(network.shown(loops), 3)}. Each keeps that "
            "link's share of its activation, which spreadr would drop."
        )
    return network
