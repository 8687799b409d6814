"""Spell the facts of an edit as a store does, so that a label or an IRI makes no second node."""

from dataclasses import replace
from functools import partial

import polars as pl

from semory.multichannel.notation.syntax import Atom, Fact, Term
from semory.multichannel.store.fact_set import FactSet
from semory.multichannel.store.long_term import Store
from semory.multichannel.store.names import Fits, Names


def as_stored(store: Store, facts: FactSet, adding: bool) -> FactSet:
    """Some facts, with a store's own name for each thing that it knows by another."""
    if not store.glossary:
        return facts
    if len(facts.glossary.terms):
        names = store.glossary.names_for(facts.glossary, adding)
        return facts.renamed(names, names)
    relations = {name: _own(store.predicates, name) for name in facts.links["relation"].unique()}
    links = facts.links.with_columns(pl.col("relation").replace(relations))
    ends = [_ends(store, links, column, end) for end, column in enumerate(("subject", "object"))]
    statements = tuple(Fact(_atom(store, fact.atom), fact.weight) for fact in facts.statements)
    return replace(facts, links=links.with_columns(ends), statements=statements)


def resolved(store: Store, pattern: Atom) -> Atom:
    """A pattern with its names looked up as a query's are. An unknown one is an error."""
    return _atom(store, pattern, strict=True)


def _own(names: Names, written: str, fits: Fits | None = None) -> str:
    """A name as it is stored. One that is unknown is new, and stays as it is."""
    candidates = names.candidates(written)
    if not candidates or (names.glossary.is_labelled(written) and written not in names):
        return written
    return names[names.choose(written, candidates, "name", fits)]


def _kind(store: Store, relation: str, end: int) -> int:
    return 2 * int(store.relations.find([relation])[0]) + end


def _ends(store: Store, links: pl.DataFrame, column: str, end: int) -> pl.Series:
    """One column of names. Only those that the glossary could change are looked at one by one."""
    names = links[column]
    places = names.is_in(store.glossary.unclear(names)).arg_true()
    written = links[places].select(column, "relation").rows()
    meant = {
        (name, relation): _own(
            store.nodes, name, partial(store.has_link, _kind(store, relation, end))
        )
        for name, relation in dict.fromkeys(written)
    }
    return names.clone().scatter(places, pl.Series(map(meant.get, written), dtype=pl.String))


def _atom(store: Store, atom: Atom, strict: bool = False) -> Atom:
    relation = _own(store.predicates, atom.relation)
    if strict:
        relation = store.predicates[store.predicates.resolve([relation], "relation")[0]]

    def term(written: Term, kind: int = -1) -> Term:
        if isinstance(written, Atom):
            return _atom(store, written, strict)
        if not isinstance(written, str):
            return written
        if strict:
            return store.nodes[store.nodes_named([written], [kind])[0]]
        return _own(store.nodes, written, partial(store.has_link, kind))

    two_place = len(atom.arguments) == 2
    arguments = tuple(
        term(written, _kind(store, relation, end) if two_place else -1)
        for end, written in enumerate(atom.arguments)
    )
    roles = tuple((role, term(written)) for role, written in atom.roles)
    return replace(atom, relation=relation, arguments=arguments, roles=roles)
