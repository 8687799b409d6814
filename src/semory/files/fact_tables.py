"""Tables of facts: which columns make up a fact, and the one route from there to a network."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from semory.core.arrays import F64, I32
from semory.core.errors import InputError, listing, notice
from semory.files import spelling
from semory.multichannel.network import Network
from semory.multichannel.notation.syntax import Atom, Fact
from semory.multichannel.store import editing
from semory.multichannel.store.fact_set import LINK_COLUMNS, FactSet
from semory.multichannel.store.graph import Graph, Triples
from semory.multichannel.store.long_term import Store
from semory.multichannel.store.names import Names
from semory.tables.roles import Role
from semory.tables.table import Table

LINK = "link"
"""The relation of facts that name none."""

_ENDS = [("subject", "object"), ("head", "tail"), ("source", "target"), ("from", "to")]
RELATION_WORDS = ("relation", "predicate")
_WORDS = (*(end for pair in _ENDS for end in pair), *RELATION_WORDS, "weight")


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

    @classmethod
    def given(cls, ends: Sequence[Any] | None, weight: Any, roles: Sequence[Any] = ()) -> "Columns":
        """From a reader's options, in which a list may be one text with commas."""

        def names(listed: Sequence[Any]) -> tuple[str, ...]:
            parts = listed.split(",") if isinstance(listed, str) else listed
            return tuple(str(part).strip() for part in parts)

        return cls(
            names(ends) if ends else None, None if weight is None else str(weight), names(roles)
        )

    @property
    def words(self) -> list[Any]:
        """What a header may hold."""
        named = [*(self.ends or _WORDS), *self.roles, *filter(None, [self.weight])]
        return [Role(word) for word in named if not word.isdecimal()]

    @property
    def headless(self) -> bool:
        return self.ends is None or not self.words


ANY_COLUMNS = Columns()


def fact_set_of(table: FactSet | Table, columns: Columns = ANY_COLUMNS) -> FactSet:
    """One fact for each row of a table, by name."""
    if isinstance(table, FactSet):
        return table
    ends, weight, roles = _chosen(table, columns)
    cells = [_names(table, end) for end in ends]
    if len(cells) == 2:
        cells.insert(1, pl.repeat(LINK, len(table), eager=True))
    links = pl.DataFrame(dict(zip(LINK_COLUMNS, cells, strict=True)))
    if weight:
        links = links.with_columns(weight=_weights(table, weight))
    return _with_roles(links, table, roles) if roles else FactSet(links)


def network_of(
    facts: FactSet | Table, columns: Columns = ANY_COLUMNS, merge_case: bool = False
) -> Network:
    """The network of some facts, or of a table with one in each row."""
    if isinstance(facts, Table) and len(facts) and not (columns.roles or merge_case):
        store = _table_store(facts, columns)
    else:
        facts = fact_set_of(facts, columns)
        store = editing.built(spelling.merge_case(facts) if merge_case else facts)
    return Network(store.nodes, store.relations, store.graph)


def _table_store(table: Table, columns: Columns) -> Store:
    """Plain links go straight to numbers, with no frame of their names in between."""
    (subject, *middle, object_), weight, _ = _chosen(table, columns)
    nodes, (subjects, objects) = _numbered(table, subject, object_)
    relations, kinds = Names(pl.Series([LINK])), np.zeros(len(table), np.int32)
    if middle:
        relations, (kinds,) = _numbered(table, *middle)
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
    # Polars sorts by two columns more than twice as fast as its `arg_sort` does by one.
    text, order = pl.DataFrame({"": table.names.gather(found), "place": found}).sort(pl.all())
    text += ""  # A copy lies in order in memory, which makes every later pass quicker.
    first = text.ne_missing(text.shift())  # Spellings that were tidied may have become one.
    places = np.empty(len(table.names), np.int32)
    places[order.to_numpy()] = first.cum_sum().to_numpy() - 1
    return Names(text.filter(first)), [places[each] for each in numbers]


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
    relation = table.find("relation") or table.find("predicate")
    for first, second in _ENDS:
        found = [table.find(first), relation, table.find(second)]
        if found[0] and found[2]:
            if not relation and (first, second) in _ENDS[:2] and len(free) > 2:
                table.column("relation")
            return [name for name in found if name]
    for first, second in _ENDS:
        if relation and (table.find(first) or table.find(second)):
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
