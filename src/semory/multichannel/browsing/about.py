"""What `Network.about` gives, for no name, one or two."""

import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from semory.core.checks import whole
from semory.core.errors import InputError, QueryError
from semory.core.result import Result
from semory.multichannel.browsing.chains import strongest_chains
from semory.multichannel.browsing.similarity import most_similar
from semory.multichannel.notation.syntax import Fact, quote
from semory.multichannel.store.long_term import Store

MOST_SHARED = 5
"""How many of the facts that a similar node shares are shown."""

Row = tuple[Sequence[Any], Sequence[Fact]]
"""A row's first cells, and the facts that it shows."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class About(Result):
    """What a network holds. The table's columns depend on how many names were given.

    With none: `relation`, `arguments`, `size` and a `sample` fact.
    With one: `kind` (`fact` or `similar`), the other `node`, `score`, `shared` and `facts`.
    With two: `rank`, `strength`, `chain` and `facts`.
    Where the network has labels, `label` and `labelled` say the same with them.
    """

    names: tuple[str, ...] = ()
    """The nodes that were asked about, as they are stored."""
    unlisted: int = 0
    """How many of one node's facts `top` left out."""


def about(store: Store, name: str | None, other: str | None, top: int) -> About:
    """Look around a store."""
    top = whole(top, "top", 0)
    nodes = [_node(store, str(each)) for each in (name, other) if each is not None]
    names = tuple(store.nodes[node] for node in nodes)
    if not nodes:
        schema = {"relation": str, "arguments": int, "size": int}
        return About(table=_table(store, _relations(store), schema, "relation", "sample"))
    if len(nodes) == 1:
        facts, unlisted = _facts_of(store, nodes[0], top)
        schema = {"kind": str, "node": str, "score": float, "shared": int}
        table = _table(store, [*facts, *_similar(store, nodes[0], top)], schema, "node")
        return About(table=table, names=names, unlisted=unlisted)
    if nodes[0] == nodes[1]:
        raise InputError(f"Both names stand for {names[0]!r}. Give one name, or two that differ.")
    schema = {"rank": int, "strength": float, "chain": str}
    return About(table=_table(store, list(_chains(store, nodes, top)), schema), names=names)


def _node(store: Store, name: str) -> int:
    try:
        return int(store.nodes.resolve([name])[0])
    except QueryError:
        if store.predicates.candidates(name) and not store.nodes.candidates(name):
            raise QueryError(
                f"{name!r} is a relation, and not a node. To list its facts, ask "
                f"{quote(name)}(?x, ?y) and find x,y."
            ) from None
        if any(name in (rule.head.relation, *rule.head.arguments) for rule in store.parsed_rules):
            raise QueryError(
                f"Only rules give {name!r}, and about reads stored facts. Use it in a query."
            ) from None
        raise


def _table(
    store: Store,
    rows: Sequence[Row],
    schema: dict[str, type],
    named: str | None = None,
    facts: str = "facts",
) -> pl.DataFrame:
    """The rows' cells and facts, then the label of the column `named` and the facts with labels."""
    glossary, cells = store.glossary, [(*row, "; ".join(map(str, shown))) for row, shown in rows]
    table = pl.DataFrame(cells, schema | {facts: str}, orient="row")
    if not glossary.has_labels:
        return table
    owner = glossary.of_relations if named == "relation" else glossary
    labels = [owner.labels_of(table[named]).alias("label")] if named else []
    labelled = [glossary.in_labels(*shown, between="; ") or None for _, shown in rows]
    return table.hstack([*labels, pl.Series("labelled", labelled, pl.String)])


def _relations(store: Store) -> list[Row]:
    """Each predicate of each arity that has stated facts, the largest first."""
    graph, found = store.graph, defaultdict[tuple[str, int], list[tuple[int, int]]](list)
    first_links = np.zeros(2 * graph.relations, np.int64)
    first_links[graph.kind[::-1]] = np.arange(len(graph.kind))[::-1]
    for number, form in enumerate(store.forms):
        # A fact with a node of its own has one link for its first argument.
        sign = {"direct": 1, "implied": -1, "stated": form.role == 1, "nested": 0}[form.use]
        if sign and graph.sizes[number]:
            found[form.predicate, form.arity].append((sign * graph.sizes[number], number))
    rows: list[Row] = []
    for (predicate, arity), parts in found.items():
        # A direct link may be only implied, so a fact with a node of its own is the safer sample.
        sample = max((n for size, n in parts if size > 0), key=lambda n: store.forms[n].use)
        size = int(sum(size for size, _ in parts))
        rows.append(((predicate, arity, size), [store.fact_at(first_links[2 * sample])]))
    return sorted([*rows, *_only_roles(store)], key=lambda row: (-row[0][2], row[0][0]))


def _only_roles(store: Store) -> list[Row]:
    """The predicates of facts that have named roles and no plain argument."""
    found = defaultdict[str, set[int]](set)
    for number, form in enumerate(store.forms):
        if form.use == "stated" and not form.arity:
            found[form.predicate].update(store.graph.members(2 * number).tolist())
    return [
        ((predicate, 0, len(handles)), _stated_at(store, min(handles))[:1])
        for predicate, handles in found.items()
        if handles
    ]


def _facts_of(store: Store, node: int, top: int) -> tuple[list[Row], int]:
    """The `top` heaviest facts of each relation and direction, and how many more there are."""
    if store.nodes.hidden:
        return _with_propositions(store, node, top)
    graph, places = store.graph, []
    own = np.arange(*graph.start[node : node + 2])
    # A fact that joins the node to itself has both of its links here.
    own = own[(graph.other[own] != node) | (graph.kind[own] & 1 == 0)]
    for group in np.split(own, np.flatnonzero(np.diff(graph.kind[own])) + 1):
        order = np.argsort(-graph.weight[group], stable=True) if len(graph.weight) else ...
        places += group[order][: top or None].tolist()
    unlisted = len(own) - len(places)
    places.sort(key=lambda place: graph.kind[place] & 1)
    return [_fact_row(store.fact_at(place), store.nodes[node]) for place in places], unlisted


def _with_propositions(store: Store, node: int, top: int) -> tuple[list[Row], int]:
    """As `_facts_of`, where a fact may hold the node in a role or in a nested proposition."""
    name, groups = store.nodes[node], defaultdict[tuple[bool, str], list[Fact]](list)
    for fact in _stated_at(store, node):
        groups[fact.atom.arguments[:1] != (name,), fact.atom.relation].append(fact)
    listed = [
        fact
        for _, facts in sorted(groups.items())
        for fact in sorted(facts, key=lambda fact: -fact.weight)[: top or None]
    ]
    return [_fact_row(fact, name) for fact in listed], sum(map(len, groups.values())) - len(listed)


def _stated_at(store: Store, node: int) -> list[Fact]:
    """The stated facts that hold a node, at any depth."""
    graph, facts = store.graph, []
    for place in range(*graph.start[node : node + 2]):
        relation, backward = divmod(int(graph.kind[place]), 2)
        use = store.forms[relation].use
        if use in ("direct", "stated"):
            facts.append(store.fact_at(place))
        elif use == "nested" and backward:
            facts += _stated_at(store, int(graph.other[place]))
    stated = store.states([fact.atom for fact in facts])
    return list(
        dict.fromkeys(fact for fact, is_stated in zip(facts, stated, strict=True) if is_stated)
    )


def _fact_row(fact: Fact, name: str) -> Row:
    others = [term for term in fact.atom.arguments if term != name]
    other = others[0] if len(others) == 1 and isinstance(others[0], str) else None
    return ("fact", other, fact.weight, None), [fact]


def _similar(store: Store, node: int, top: int) -> Iterator[Row]:
    for other, likeness, shared in most_similar(store, node, top):
        facts = list(map(store.fact_at, shared[:MOST_SHARED]))
        yield ("similar", store.nodes[other], likeness, len(shared)), facts


def _chains(store: Store, ends: list[int], top: int) -> Iterator[Row]:
    chains = strongest_chains(store, ends[0], ends[1], top)
    costs = [chain.cost for chain in chains]
    for chain in chains:
        names = (store.nodes[node] for node in chain.nodes if node >= store.nodes.hidden)
        cells = bisect.bisect_left(costs, chain.cost) + 1, chain.strength, " > ".join(names)
        yield cells, list(dict.fromkeys(map(store.fact_at, chain.places)))
