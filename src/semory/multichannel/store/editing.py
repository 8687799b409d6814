"""Put facts into a store and take them out. What is already there is spliced, never re-sorted."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import TypeVar

import numpy as np
import polars as pl

from semory.core.errors import InputError, notice
from semory.core.streams import stream
from semory.multichannel.notation.syntax import Atom
from semory.multichannel.store.fact_set import LINK_COLUMNS, FactSet
from semory.multichannel.store.graph import Graph, Triples
from semory.multichannel.store.long_term import Store
from semory.multichannel.store.names import Names
from semory.multichannel.store.propositions import (
    NamedLink,
    Relation,
    core,
    direct_link,
    is_direct,
    nested_in,
    node_name,
    role_links,
    stated_links,
)

Weighted = Iterable[tuple[NamedLink, float]]
AnyStore = TypeVar("AnyStore", bound=Store)
ONLY_STORED = " To undo what a rule derives, remove the rule or a fact that it rests on."


def built(facts: FactSet) -> Store:
    """A store of some facts."""
    nothing = Names(pl.Series(dtype=pl.String))
    none = np.empty(0, np.int32)
    return added(Store(nothing, nothing, Graph.build(Triples(none, none, none), 0, 0)), facts)


def added(store: AnyStore, facts: FactSet) -> AnyStore:
    """A store with some more facts. One that is stored already takes its new weight."""
    links = pl.concat(
        [facts.links, _frame(_links_of(facts))], how="diagonal_relaxed", rechunk=False
    )
    implied = _newly_implied(store, facts, links)
    fresh = _numbered(pl.concat([links, implied], how="diagonal", rechunk=False), facts)
    mention_duplicates(fresh, len(facts.links) + len(facts.statements))
    if not len(store.nodes):
        nodes = replace(fresh.nodes, glossary=store.glossary.merged(fresh.glossary))
        return replace(store, nodes=nodes, relations=fresh.relations, graph=fresh.graph)
    nodes, node_map, new_nodes = store.nodes.merged(fresh.nodes)
    relations, relation_map, new_relations = store.relations.merged(fresh.relations)
    subject, relation, object_, weight = fresh.graph.triples()
    graph = store.graph.renumbered(node_map, len(nodes), relation_map, len(relations))
    graph = graph.with_triples(
        Triples(new_nodes[subject], new_relations[relation], new_nodes[object_], weight)
    )
    grown = replace(store, nodes=nodes, relations=relations, graph=graph)
    if any(form.use == "implied" for form in store.forms):
        now_stated = filter(is_direct, facts.atoms())
        grown = _cut(grown, [direct_link(atom, "implied") for atom in now_stated])
    return grown


def removed(store: AnyStore, facts: FactSet) -> AnyStore:
    """A store without some facts. Their nodes and relations stay known."""
    if not (store.nodes.hidden or facts.statements):
        subject, relation, object_ = (facts.links[column] for column in LINK_COLUMNS)
        near, far = store.nodes.find(subject), store.nodes.find(object_)
        kinds = store.relations.find(relation)
        if (
            near.min(initial=0) >= 0
            and store.graph.locate(near, 2 * kinds, far).min(initial=0) >= 0
        ):
            return _shrunk(store, store.graph.without_triples(Triples(near, kinds, far)))
    return _shrunk(store, _without_atoms(store, facts.atoms()).graph)


def _shrunk(store: AnyStore, graph: Graph) -> AnyStore:
    """A store with fewer links, which knows the nodes that have lost their last."""
    start, before = graph.start, store.graph.start
    bare = np.flatnonzero(start[1:] == start[:-1])
    emptied = store.nodes.text.gather(bare[before[bare] < before[bare + 1]]).to_list()
    return replace(store, graph=graph, emptied=(*store.emptied, *emptied))


def _without_atoms(store: Store, atoms: list[Atom]) -> Store:
    for atom, stated in zip(atoms, store.states(atoms), strict=True):
        if not stated:
            hint = ONLY_STORED * bool(store.rules)
            raise InputError(f"{atom} is not a {'stored ' * bool(hint)}fact of this network.{hint}")
    cores = {implied for atom in atoms if (implied := core(atom))}
    marked = store.holds([direct_link(atom, "implied") for atom in cores])
    unstated = {atom for atom, mark in zip(cores, marked, strict=True) if mark}
    unstated |= set(filter(is_direct, atoms))
    store = _cut(store, [link for a in atoms if not is_direct(a) for link in stated_links(a)])
    still_implied = {atom for atom in unstated if _has_occasion(store, atom)}
    gone = unstated - still_implied
    store = _cut(store, [direct_link(atom, use) for atom in gone for use in ("direct", "implied")])
    if still_implied:
        marks = _triples(store, [direct_link(atom, "implied") for atom in still_implied])
        store = replace(store, graph=store.graph.with_triples(marks))
    return _without_orphans(store, {inner for atom in atoms for inner in nested_in(atom)})


def lesioned(store: AnyStore, severity: float, seed: int) -> AnyStore:
    """A store that has lost each of its facts with some probability."""
    rng = stream(seed, "fact lesion")
    if store.nodes.hidden:  # A proposition's links go together.
        facts = list(store.stated())
        lost = compress(facts, rng.random(len(facts)) < severity)
        return removed(store, FactSet(statements=tuple(lost)))
    subject, relation, object_, _ = store.graph.triples()
    cut = rng.random(len(subject)) < severity
    graph = store.graph.without_triples(Triples(subject[cut], relation[cut], object_[cut]))
    return _shrunk(store, graph)


def _links_of(facts: FactSet) -> Weighted:
    for fact in facts.statements:
        if not 0 < fact.weight < np.inf:
            raise InputError(f"The weight of {fact.atom} must be above 0, not {fact.weight}.")
        yield from ((link, fact.weight) for link in stated_links(fact.atom))
        for inner in nested_in(fact.atom):
            yield from ((link, 1.0) for link in role_links(inner, "nested"))


def _frame(links: Weighted) -> pl.DataFrame:
    rows = [(*link, weight) for link, weight in links]
    if not rows:
        return pl.DataFrame(schema=LINK_COLUMNS)
    return pl.DataFrame(rows, schema={**LINK_COLUMNS, "weight": pl.Float64}, orient="row")


def _newly_implied(store: Store, facts: FactSet, stated: pl.DataFrame) -> pl.DataFrame:
    """The links, and their marks, of what facts with named roles imply and no fact states."""
    cores = [(atom, fact.weight) for fact in facts.statements if (atom := core(fact.atom))]
    if not cores:
        return _frame([])
    links = [direct_link(atom) for atom, _ in cores]
    given = stated.select(*LINK_COLUMNS).join(
        _frame((link, 1) for link in links), list(LINK_COLUMNS), "semi"
    )
    known = {
        *given.iter_rows(),
        *(link for link, held in zip(links, store.holds(links), strict=True) if held),
    }
    return _frame(
        (direct_link(atom, use), weight)
        for (atom, weight), link in zip(cores, links, strict=True)
        if link not in known
        for use in ("direct", "implied")
    )


def _numbered(links: pl.DataFrame, facts: FactSet) -> Store:
    # Later edits and queries need these names, even where no link has them yet.
    atoms = [atom for fact in facts.statements for atom in (fact.atom, *nested_in(fact.atom))]
    features = [atom.relation for atom in atoms if len(atom.arguments) == 1]
    marks = [direct_link(atom, "implied")[1] for atom in map(core, atoms) if atom]
    more_nodes, more_relations = (
        pl.Series(each, dtype=pl.String) for each in ([*facts.nodes, *features], marks)
    )
    nodes, (subject, object_, _) = Names.number(links["subject"], links["object"], more_nodes)
    relations, (relation, _) = Names.number(links["relation"], more_relations)
    weight = links["weight"].fill_null(1.0).to_numpy() if "weight" in links.columns else None
    triples = Triples(subject, relation, object_, weight)
    graph = Graph.build(triples, len(nodes), len(relations))
    return Store(replace(nodes, glossary=facts.glossary), relations, graph)


def mention_duplicates(store: Store, given: int) -> None:
    """Give a notice if a store holds fewer facts than it was given."""
    if repeats := given - len(store):
        kept = ", with its greatest weight" if len(store.graph.weight) else ""
        notice(f"{repeats:,} duplicate fact{'s' * (repeats > 1)}: each is stored once{kept}.")


def _triples(store: Store, links: list[NamedLink]) -> Triples:
    """The links whose names are all known, as numbers."""
    names = store.nodes, store.relations, store.nodes
    numbers = np.array([each.find([link[i] for link in links]) for i, each in enumerate(names)])
    subject, relation, object_ = numbers[:, (numbers >= 0).all(axis=0)]
    return Triples(subject, relation, object_)


def _cut(store: AnyStore, links: list[NamedLink]) -> AnyStore:
    if not links:
        return store
    return replace(store, graph=store.graph.without_triples(_triples(store, links)))


def _has_occasion(store: Store, atom: Atom) -> bool:
    """Whether a stated fact with named roles has this atom as its core."""
    arity = len(atom.arguments)
    roles = [Relation(atom.relation, arity, "stated", role).name for role, _ in atom.terms()]
    relations = store.relations.find(roles)
    if relations[0] < 0:
        return False
    nodes = store.nodes.find([node_name(term) for term in atom.arguments])
    handles = [store.graph.neighbours(n, 2 * r + 1) for n, r in zip(nodes, relations, strict=True)]
    return bool(len(np.intersect1d(handles[0], handles[-1])))


def _without_orphans(store: Store, nested: set[Atom]) -> Store:
    """Cut the links of nested propositions that no fact holds any longer."""
    while orphans := {atom for atom in nested if not _is_mentioned(store, atom)}:
        store = _cut(store, [link for atom in orphans for link in role_links(atom, "nested")])
        nested = nested - orphans
    return store


def _is_mentioned(store: Store, atom: Atom) -> bool:
    node = store.nodes.find([node_name(atom)])[0]
    kinds = store.graph.kind[store.graph.start[node] : store.graph.start[node + 1]]
    return any(kind & 1 or store.forms[kind >> 1].use == "direct" for kind in kinds)
