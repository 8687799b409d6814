"""Tables of facts: the one route from their columns to a network."""

import numpy as np
import polars as pl

from semory.core.arrays import F64, I32
from semory.core.errors import InputError
from semory.core.sorting import name_order
from semory.files import spelling
from semory.multichannel.network import Network
from semory.multichannel.notation.syntax import Atom, Fact
from semory.multichannel.query.solver import with_rules
from semory.multichannel.store import editing
from semory.multichannel.store.fact_set import LINK_COLUMNS, FactSet
from semory.multichannel.store.graph import Graph, Triples
from semory.multichannel.store.long_term import Store
from semory.multichannel.store.names import Names
from semory.tables.cells import codes
from semory.tables.roles import Columns
from semory.tables.table import Table

LINK = "link"
"""The relation of facts that name none."""


def fact_set_of(found: FactSet | Columns, zeros: bool = False) -> FactSet:
    """One fact for each row of a table, by name. With `zeros`, a weight of 0 is no link."""
    if isinstance(found, FactSet):
        return found
    table, relation = found.table, found.get("relation")
    links = pl.DataFrame({end: _names(table, found[end]) for end in ("subject", "object")})
    links = links.with_columns(relation=_names(table, relation) if relation else pl.lit(LINK))
    links, lone = links.select(*LINK_COLUMNS), links["subject"].clear()
    rows = pl.int_range(len(table), eager=True)
    if weight := found.get("weight"):
        links = links.with_columns(
            weight=table.numbers(weight, low=0) if zeros else _weights(table, weight)
        )
        rows, unlinked = rows.filter(links["weight"] > 0), links.filter(weight=0)
        lone = pl.concat([unlinked["subject"], unlinked["object"]]).unique(maintain_order=True)
    parts = [links[rows]]
    if direction := found.get("direction"):
        both = table.text(direction, missing=True).str.contains("(?i)^(undirected|mutual)$")
        back = rows.filter((both & (links["subject"] != links["object"]))[rows])
        parts.append(links[back].with_columns(subject="object", object="subject"))
        rows = pl.concat([rows, back])
    fillers = pl.DataFrame([table.text(c, missing=True)[rows] for c in sorted(found.all("role"))])
    return _with_roles(pl.concat(parts), fillers, tuple(lone))


def network_of(facts: FactSet | Columns, merge_case: bool = False) -> Network:
    """The network of some facts, or of a table with one in each row."""
    plain = isinstance(facts, Columns) and not (facts.all("role", "direction") or merge_case)
    if isinstance(facts, Columns) and plain and len(facts.table):
        store = _table_store(facts)
        return Network(store.nodes, store.relations, store.graph)
    facts = fact_set_of(facts)
    store = editing.built(spelling.merge_case(facts) if merge_case else facts)
    return with_rules(Network(store.nodes, store.relations, store.graph), facts.rules)


def _table_store(found: Columns) -> Store:
    """Plain links go straight to numbers, with no frame of their names in between."""
    table, weight = found.table, found.get("weight")
    nodes, (subjects, objects) = _numbered(table, found["subject"], found["object"])
    relations, kinds = Names(pl.Series([LINK])), np.zeros(len(table), np.int32)
    if relation := found.get("relation"):
        relations, (kinds,) = _numbered(table, relation)
    triples = Triples(subjects, kinds, objects, _weights(table, weight) if weight else None)
    store = Store(nodes, relations, Graph.build(triples, len(nodes), len(relations)))
    editing.mention_duplicates(store, len(table))
    return store


def _numbered(table: Table, *columns: str) -> tuple[Names, list[I32]]:
    """As `Names.number`. In a compact table, it works on text only for each distinct name."""
    cells = [table.filled(column) for column in columns]
    if (
        table.names is None
        or any(column.dtype != pl.Int32 for column in cells)
        or table.names.str.contains("\0", literal=True).any()
    ):
        return Names.number(*(_names(table, column) for column in columns))
    numbers, used = [column.to_numpy() for column in cells], np.zeros(len(table.names), bool)
    for each in numbers:
        used[each] = True
    found = np.flatnonzero(used)
    text = table.names.gather(found)
    order = name_order(text)
    text = text.gather(order) + ""  # A copy lies in order in memory, which speeds every later pass.
    first = text.ne_missing(text.shift())  # Spellings that were tidied may have become one.
    places = np.empty(len(table.names), np.int32)
    places[found[order]] = first.cum_sum().to_numpy() - 1
    for column in columns if codes(text) else ():
        table.text(column)  # This names the line.
    return Names(text.filter(first)), [places[each] for each in numbers]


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


def _with_roles(links: pl.DataFrame, fillers: pl.DataFrame, nodes: tuple[str, ...]) -> FactSet:
    """Rows that fill a role become propositions. The others stay plain links."""
    if not (roles := fillers.columns):
        return FactSet(links, nodes=nodes)
    filled = fillers.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    statements = []
    for (subject, relation, object_, *weight), values in zip(
        links.filter(filled).iter_rows(), fillers.filter(filled).iter_rows(), strict=True
    ):
        named = tuple(pair for pair in zip(roles, values, strict=True) if pair[1] is not None)
        statements.append(Fact(Atom(relation, (subject, object_), named), *weight))
    return FactSet(links.filter(~filled), tuple(statements), nodes)
