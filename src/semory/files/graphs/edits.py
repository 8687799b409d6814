"""What a network is given, in its own names: facts to add or to test, and patterns to remove."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from semory.core.errors import QueryError, notice
from semory.core.forks import refuse_if_forked
from semory.files import spelling
from semory.files.graphs.fact_tables import fact_set_of
from semory.files.graphs.facts import read_facts
from semory.files.graphs.facts_in_memory import facts_in
from semory.multichannel.notation.parser import parse_query
from semory.multichannel.notation.syntax import (
    And,
    Atom,
    Fact,
    Formula,
    OpenAtom,
    Rule,
    Variable,
)
from semory.multichannel.store import editing
from semory.multichannel.store.fact_set import LINK_COLUMNS, FactSet
from semory.multichannel.store.long_term import Store
from semory.multichannel.store.matching import matching, variables_in
from semory.multichannel.store.renaming import as_stored, resolved


def to_add(store: Store, source: Any) -> FactSet:
    """The facts that `with_facts` is given, in the store's own names."""
    refuse_if_forked()
    facts = as_stored(store, _fact_set(source), adding=True)
    if not len(facts.glossary.terms):
        nodes, relations = spelling.names_in(facts)
        spelling.mention_lookalikes(
            spelling.beside(nodes, store.nodes), spelling.beside(relations, store.predicates)
        )
    return facts


def read_in_names_of(store: Store, source: Any) -> Store:
    """Other facts, such as a test set, with a store's name for each IRI or label that it knows."""
    other = read_facts(source)
    if not store.glossary:
        return other
    return editing.built(as_stored(store, other.fact_set(), adding=False))


def to_remove(store: Store, source: Any) -> FactSet:
    """The stated facts that `without_facts` is asked to remove."""
    refuse_if_forked()
    if isinstance(source, str | Formula | Fact | Rule):
        source = [source]
    if not _is_listing(source):
        return _with_any_roles(store, _fact_set(source))
    found, whole, others = [], [], []
    for item in source:
        if isinstance(item, Fact):
            whole.append(item)
        elif pattern := _pattern(item):
            fitting = [matching(store, resolved(store, each)) for each in _atoms(store, pattern)]
            found += fitting
            if not any(len(each.links) or each.statements for each in fitting):
                notice(f"No stated fact fits {pattern}, so it removes nothing.")
        else:
            others.append(item)
    named = _with_any_roles(store, _fact_set(others))
    return replace(
        named,
        links=pl.concat([each.links.select(*LINK_COLUMNS) for each in (named, *found)]),
        statements=(*whole, *(fact for each in (named, *found) for fact in each.statements)),
    )


def _fact_set(source: Any) -> FactSet:
    source = read_facts(source) if isinstance(source, os.PathLike) else source
    return source.fact_set() if isinstance(source, Store) else fact_set_of(facts_in(source))


def _is_listing(source: Any) -> bool:
    """Whether a source is facts one after another, and not a table or a graph."""
    whole = isinstance(source, Mapping) or hasattr(source, "columns") or hasattr(source, "edges")
    return isinstance(source, Iterable) and not whole


def _atoms(store: Store, pattern: Atom | OpenAtom) -> list[Atom]:
    """A pattern, or one for each relation if it has a variable in place of that."""
    if isinstance(pattern, Atom):
        heads = {rule.head.relation for rule in store.parsed_rules}
        if pattern.relation in heads and not store.predicates.matches(pattern.relation):
            raise QueryError(f"No fact of {pattern.relation!r} is stored.{editing.ONLY_STORED}")
        return [pattern]
    names = sorted({form.predicate for form in store.forms if form.arity == len(pattern.arguments)})
    same = [term == pattern.relation != Variable("_") for term in pattern.arguments]
    terms = list(zip(same, pattern.arguments, strict=True))
    return [
        Atom(name, tuple(name if own else term for own, term in terms))
        for name in names
        if name in store.nodes or not any(same)
    ]


def _pattern(item: Any) -> Atom | OpenAtom | None:
    """The pattern that an item is, if it has a variable."""
    if isinstance(item, str) and "?" in item:
        try:
            item = parse_query(item)
        except QueryError:
            return None  # It may be facts with a question mark in a name.
    if isinstance(item, OpenAtom):
        return item
    if isinstance(item, Atom):
        return item if variables_in(item) else None
    if isinstance(item, Formula) and not (
        isinstance(item, And)
        and all(isinstance(part, Atom) and not variables_in(part) for part in item.parts)
    ):
        raise QueryError(
            f"A pattern is one fact with variables, such as in(?x, park), and not {item}. "
            "Give several patterns as a list."
        )
    return None


def _with_any_roles(store: Store, facts: FactSet) -> FactSet:
    """In place of each fact, the stated ones that are it with any more roles."""
    facts = as_stored(store, facts, adding=False)
    with_roles = {form.predicate for form in store.forms if isinstance(form.role, str)}
    if not with_roles:
        return facts
    statements: list[Fact] = []
    for atom in facts.atoms():
        found = matching(store, atom).statements if atom.relation in with_roles else ()
        statements += found or [Fact(atom)]
    return replace(facts, links=FactSet().links, statements=tuple(statements))
