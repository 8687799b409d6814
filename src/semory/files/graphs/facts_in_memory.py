"""Facts as a program holds them: frames, rows, NetworkX graphs, atoms and the query notation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import polars as pl

from semory.core.errors import InputError
from semory.core.text import tidy_name
from semory.files.graphs.fact_columns import FactColumns
from semory.files.graphs.fact_tables import LINK, fact_set_of, network_of
from semory.files.spelling import mention_lookalikes
from semory.multichannel.network import Network
from semory.multichannel.notation.parser import parse_statements
from semory.multichannel.notation.syntax import Atom, Fact, Rule
from semory.multichannel.store.fact_set import LINK_COLUMNS, FactSet
from semory.tables.cells import cell_text
from semory.tables.reading import Reading
from semory.tables.roles import Columns

_AS_HEADED = FactColumns()


def as_network(source: Any) -> Network:
    """The work of `Network.from_facts`."""
    network = network_of(facts_in(source))
    mention_lookalikes(network.nodes.text, network.predicates.text)
    return network


def facts_in(source: Any, columns: FactColumns = _AS_HEADED) -> FactSet | Columns:
    """The facts in a graph, notation or rows, or the table in a frame or a mapping of columns."""
    if isinstance(source, FactSet | Columns):
        return source
    if isinstance(source, str | Atom | Fact | Rule):
        source = [source]
    if hasattr(source, "is_multigraph"):
        return _graph_facts(source, columns)
    tabular = isinstance(source, Mapping | pl.LazyFrame) or hasattr(source, "columns")
    if isinstance(source, Iterable) and not tabular:
        return _listed_facts(list(source), columns)
    return columns.assigned(columns.table(source))


def _listed_facts(items: Sequence[Any], columns: FactColumns) -> FactSet:
    rows: dict[int, Any] = {}
    statements: list[Fact] = []
    rules: list[Rule] = []
    for place, item in enumerate(items, 1):
        if isinstance(item, str | Rule):
            more_facts, more_rules = parse_statements(str(item))
            statements += more_facts
            rules += more_rules
        elif isinstance(item, Atom | Fact):
            statements.append(Fact(item) if isinstance(item, Atom) else item)
        else:
            rows[place] = item
    facts = _row_facts(list(rows.values()), list(rows), columns) if rows else FactSet()
    return replace(facts, statements=(*facts.statements, *statements), rules=tuple(rules))


def _row_facts(rows: list[Any], places: list[int], columns: FactColumns) -> FactSet:
    """In Python's own rows a fourth item that is a number, and not text, is a weight."""
    weighted = any(_is_row(row) and len(row) == 4 and isinstance(row[3], Real) for row in rows)
    headed = not _is_row(rows[0]) or (len(rows[0]) == 4 and isinstance(rows[0][3], str))
    if weighted and columns == _AS_HEADED and not headed:
        rows = [(*row, 1) if _is_row(row) and len(row) == 3 else row for row in rows]
        columns = FactColumns.of(None, 4)
    table = Reading("the facts", "row", columns.words, headless=True).records(rows, places)
    return fact_set_of(columns.assigned(table))


def _is_row(item: Any) -> bool:
    return isinstance(item, tuple | list)


def _graph_facts(graph: Any, columns: FactColumns) -> FactSet:
    """An edge's relation is an attribute, or its key in a multigraph. Undirected is both ways."""
    wanted = columns.named("relation") or ("relation", "predicate", "label")
    weight, roles = [*columns.named("weight"), "weight"][0], columns.named("role")
    edges = graph.edges(keys=True, data=True) if graph.is_multigraph() else graph.edges(data=True)
    names = {node: _node_name(node) for node in graph}
    if len(set(names.values())) < len(names):
        raise InputError("Two of the graph's nodes are spelt alike, such as 1 and '1'.")
    rows, places = [], []
    for place, (first, second, *key, data) in enumerate(edges, 1):
        known = [data[word] for word in wanted if word in data]
        relation = [*known, *(part for part in key if isinstance(part, str)), LINK][0]
        rest = [data.get(weight, 1), *map(data.get, roles)]
        ways = [(first, second), (second, first)][: 1 if graph.is_directed() else 2]
        for near, far in dict.fromkeys(ways):
            rows.append((names[near], relation, names[far], *rest))
            places.append(place)
    header = [*LINK_COLUMNS, "weight", *roles]
    table = Reading("the graph", "edge").records([header, *rows], [0, *places])
    found = FactColumns.of(None, None, roles).assigned(table)
    return replace(fact_set_of(found, zeros=True), nodes=tuple(names.values()))


def _node_name(node: Any) -> str:
    name = str(node) if isinstance(node, tuple | frozenset | bytes) else cell_text(node)
    name = tidy_name(name or "")
    if not name or "\0" in name:
        raise InputError(f"The graph's node {node!r} cannot be a name.")
    return name
