"""Facts in the forms that users hold them: rows, tables, NetworkX graphs and the query notation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from semory.core.arrays import F64, I32
from semory.core.errors import InputError, listing, notice
from semory.multichannel.notation.parser import parse_facts
from semory.multichannel.notation.syntax import Atom, Fact
from semory.multichannel.store import editing
from semory.multichannel.store.fact_set import LINK_COLUMNS, FactSet
from semory.multichannel.store.graph import Column, Graph
from semory.multichannel.store.long_term import Store
from semory.multichannel.store.names import Names
from semory.multichannel.store.spelling import mention_case, names_in
from semory.tables.cells import cell_text, tidy_name
from semory.tables.numbering import renumbered, used_in
from semory.tables.table import MANY_ROWS, Reading, Table, as_table, folded

LINK = "link"
"""The relation of facts that name none."""

_ENDS = [("subject", "object"), ("head", "tail"), ("source", "target"), ("from", "to")]
_RELATIONS = ("relation", "predicate")
_WORDS = (*(end for pair in _ENDS for end in pair), *_RELATIONS, "weight")


@dataclass(frozen=True)
class Columns:
    """Which columns of a table make up a fact. Each is a header, or a place counted from 1."""

    ends: Sequence[str] | None = None
    """Subject, relation and object, or subject and object."""
    weight: str | None = None
    roles: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.ends is not None and len(self.ends) not in (2, 3):
            raise InputError(
                f"columns takes the subject, relation and object, not {listing(self.ends)}."
            )

    @property
    def words(self) -> list[str]:
        """What a header may hold."""
        named = [*(self.ends or _WORDS), *self.roles, *filter(None, [self.weight])]
        return [word for word in named if not word.isdecimal()]

    @property
    def headless(self) -> bool:
        return self.ends is None or not self.words


ANY_COLUMNS = Columns()


def as_store(source: Any) -> Store:
    """As `as_facts`, but stored. A long frame takes the quicker route of a compact table."""
    if not is_long_frame(source):
        return editing.built(as_facts(source))
    store = table_store(as_table(source, compact=True), ANY_COLUMNS)
    mention_case(store.nodes.text, store.predicates.text)
    return store


def as_facts(source: Any) -> FactSet:
    """Facts from anything in memory, with a notice of names that differ only in letter case."""
    if isinstance(source, FactSet):
        return source
    facts = facts_in(source)
    mention_case(*names_in(facts))
    return facts


def facts_in(source: Any, columns: Columns = ANY_COLUMNS) -> FactSet:
    """Facts from a frame, a graph, notation, or rows of cells, atoms, facts and notation."""
    if isinstance(source, FactSet):
        return source
    if isinstance(source, str | Atom | Fact):
        source = [source]
    if hasattr(source, "is_multigraph"):
        return _graph_facts(source, columns)
    if isinstance(source, Iterable) and not (isinstance(source, Mapping) or is_frame(source)):
        return _listed_facts(list(source), columns)
    return table_facts(as_table(source, columns.words, headless=columns.headless), columns)


def table_facts(table: Table, columns: Columns = ANY_COLUMNS) -> FactSet:
    """One fact for each row of a table."""
    ends, weight, roles = _chosen(table, columns)
    cells = [_names(table, end) for end in ends]
    if len(cells) == 2:
        cells.insert(1, pl.repeat(LINK, len(table), eager=True))
    links = pl.DataFrame(dict(zip(LINK_COLUMNS, cells, strict=True)))
    if weight:
        links = links.with_columns(weight=_weights(table, weight))
    return _with_roles(links, table, roles) if roles else FactSet(links)


def table_store(table: Table, columns: Columns) -> Store:
    """The store of a compact table with no roles, whose names are numbered already."""
    (subject, *middle, object_), weight, _ = _chosen(table, columns)
    nodes, (subjects, objects) = _sorted(table, subject, object_)
    relations, (kinds,) = (
        _sorted(table, *middle) if middle else (Names(pl.Series([LINK])), [_all_zero])
    )
    weights = _weights(table, weight) if weight else None
    graph = Graph.from_pieces(
        (subjects, kinds, objects), len(table), weights, len(nodes), len(relations)
    )
    store = Store(nodes, relations, graph)
    editing.count_duplicates(store, len(table))
    return store


def _all_zero(at: slice) -> I32:
    return np.zeros(at.stop - at.start, np.int32)


def _sorted(table: Table, *columns: str) -> tuple[Names, Sequence[Column]]:
    """As `Names.number`, but with work on text only for each distinct name."""
    cells = [table.filled(column) for column in columns]
    if (
        table.names is None
        or any(column.dtype != pl.Int32 for column in cells)
        or table.names.str.contains("\0", literal=True).any()
    ):
        names, numbers = Names.number(*(_names(table, column) for column in columns))
        return names, [each.__getitem__ for each in numbers]
    found = used_in(cells, len(table.names))
    # Polars sorts by two columns more than twice as fast as its `arg_sort` does by one.
    text, order = pl.DataFrame({"": table.names.gather(found), "place": found}).sort(pl.all())
    text += ""  # A copy lies in order in memory, which makes every later pass quicker.
    first = text.ne_missing(text.shift())  # Spellings that were tidied may have become one.
    places = np.empty(len(table.names), np.int32)
    places[order.to_numpy()] = first.cum_sum().to_numpy() - 1
    return Names(text.filter(first)), [partial(renumbered, column, places) for column in cells]


def _chosen(table: Table, columns: Columns) -> tuple[Sequence[str], str | None, list[str]]:
    """The table's own names for the columns of the ends, the weight and the roles."""
    weight = column_of(table, columns.weight) if columns.weight else table.find("weight")
    roles = [column_of(table, role) for role in columns.roles]
    free = [name for name in table.columns if name not in (weight, *roles)]
    ends = [column_of(table, end) for end in columns.ends] if columns.ends else _ends(table, free)
    if not columns.ends and (unused := [name for name in free if name not in ends]):
        notice(
            f"{table.source}: did not use {listing(unused)}. "
            "To keep a column as a named role, give --role (in Python, roles=)."
        )
    return ends, weight, roles


def column_of(table: Table, word: str) -> str:
    if word.isdecimal() and not table.find(word) and 1 <= int(word) <= len(table.columns):
        return table.columns[int(word) - 1]
    return table.column(word)


def _ends(table: Table, free: Sequence[str]) -> Sequence[str]:
    """The columns of subject, relation and object: by their headers, or else by their order."""
    relation = table.find(*_RELATIONS)
    for first, second in _ENDS:
        found = [table.find(first), relation, table.find(second)]
        if found[0] and found[2]:
            if not relation and (first, second) in _ENDS[:2] and len(free) > 2:
                table.column(*_RELATIONS)
            return [name for name in found if name]
    for first, second in _ENDS:
        if relation and table.find(first, second):
            return [table.column(first), relation, table.column(second)]
    if len(free) not in (2, 3):
        raise InputError(
            f"{table.source} has {len(free)} column{'s' * (len(free) != 1)}, and no header that "
            "names the subject, relation and object. Add one, or say which they are with "
            "--columns and --weight (in Python, columns= and weight=)."
        )
    return free


def _names(table: Table, column: str) -> pl.Series:
    names = table.text(column)
    for row in names.str.contains("\0", literal=True).arg_true()[:1]:
        raise InputError(f"{table.where(row)}: a name cannot hold a NUL character.")
    return names


def _weights(table: Table, column: str) -> F64:
    weights = table.numbers(column, low=0)
    for row in np.flatnonzero(weights == 0)[:1]:
        raise InputError(f"{table.where(row)}: a weight must be above 0. Leave the fact out.")
    return weights


def _with_roles(links: pl.DataFrame, table: Table, roles: Sequence[str]) -> FactSet:
    """Rows that fill a role become propositions. The others stay plain links."""
    roles = sorted(set(roles))
    fillers = pl.DataFrame([table.text(role, missing=True) for role in roles])
    filled = fillers.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    statements = []
    for (subject, relation, object_, *weight), values in zip(
        links.filter(filled).iter_rows(), fillers.filter(filled).iter_rows(), strict=True
    ):
        named = tuple(pair for pair in zip(roles, values, strict=True) if pair[1] is not None)
        statements.append(Fact(Atom(relation, (subject, object_), named), *weight))
    return FactSet(links.filter(~filled), tuple(statements))


def _listed_facts(items: Sequence[Any], columns: Columns) -> FactSet:
    rows: dict[int, Any] = {}
    statements: list[Fact] = []
    for place, item in enumerate(items, 1):
        if isinstance(item, str):
            statements += parse_facts(item)
        elif isinstance(item, Atom | Fact):
            statements.append(Fact(item) if isinstance(item, Atom) else item)
        else:
            rows[place] = item
    facts = _row_facts(list(rows.values()), list(rows), columns) if rows else FactSet()
    return replace(facts, statements=(*facts.statements, *statements))


def _row_facts(rows: list[Any], places: list[int], columns: Columns) -> FactSet:
    """In Python's own rows a fourth item that is a number, and not text, is a weight."""
    reading = Reading("the facts", "row", columns.words, columns.headless)
    weighted = any(_is_row(row) and len(row) == 4 and isinstance(row[3], Real) for row in rows)
    if weighted and columns == ANY_COLUMNS and _is_row(rows[0]) and not _is_header(rows[0]):
        rows = [(*row, 1) if _is_row(row) and len(row) == 3 else row for row in rows]
        columns = Columns(weight="4")
    return table_facts(reading.records(rows, places), columns)


def is_frame(source: Any) -> bool:
    return isinstance(source, pl.LazyFrame) or hasattr(source, "columns")


def is_long_frame(source: Any) -> bool:
    return is_frame(source) and getattr(source, "shape", [0])[0] >= MANY_ROWS


def _is_header(row: Sequence[Any]) -> bool:
    return sum(folded(str(cell)) in _WORDS for cell in row) > 1


def _is_row(item: Any) -> bool:
    return isinstance(item, tuple | list)


def _graph_facts(graph: Any, columns: Columns) -> FactSet:
    """An edge's relation is an attribute, or its key in a multigraph. Undirected is both ways."""
    wanted = columns.ends[1:2] if columns.ends else (*_RELATIONS, "label")
    edges = graph.edges(keys=True, data=True) if graph.is_multigraph() else graph.edges(data=True)
    names = {node: _node_name(node) for node in graph}
    if len(set(names.values())) < len(names):
        raise InputError("Two of the graph's nodes are spelt alike, such as 1 and '1'.")
    rows, places = [], []
    for place, (first, second, *key, data) in enumerate(edges, 1):
        known = [data[word] for word in wanted if word in data]
        relation = [*known, *(part for part in key if isinstance(part, str)), LINK][0]
        rest = [data.get(columns.weight or "weight", 1), *map(data.get, columns.roles)]
        ways = [(first, second), (second, first)][: 1 if graph.is_directed() else 2]
        for near, far in dict.fromkeys(ways):
            rows.append((names[near], relation, names[far], *rest))
            places.append(place)
    header = [*LINK_COLUMNS, "weight", *columns.roles]
    table = Reading("the graph", "edge").records([header, *rows], [0, *places])
    return replace(table_facts(table, Columns(roles=columns.roles)), nodes=tuple(names.values()))


def _node_name(node: Any) -> str:
    name = str(node) if isinstance(node, tuple | frozenset | bytes) else cell_text(node)
    name = tidy_name(name or "")
    if not name or "\0" in name:
        raise InputError(f"The graph's node {node!r} cannot be a name.")
    return name
