"""Leave out the names that edits have left with no fact, so that no saved file holds them."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from semory.core.arrays import Mask
from semory.multichannel.notation.tokens import split_at_names, split_steps, unquote
from semory.multichannel.store.editing import AnyStore
from semory.multichannel.store.graph import Graph
from semory.multichannel.store.long_term import Store
from semory.multichannel.store.names import Names


def compacted(store: AnyStore, needed: Collection[str] = ()) -> AnyStore:
    """A store without its emptied nodes and relations, but for those whose names are `needed`.

    A node that never had a fact, as in a network of words, stays.
    """
    graph, relations = store.graph, _relations_in_use(store, needed)
    # A one-place predicate is a node too, even where it is only ever nested.
    forms = [form for form, kept in zip(store.forms, relations, strict=True) if kept]
    features = {form.predicate for form in forms if form.arity == 1}
    emptied = store.nodes.find([*set(store.emptied) - features - set(needed)])
    nodes = np.ones(graph.nodes, bool)
    nodes[emptied[graph.start[emptied] == graph.start[emptied + 1]]] = False
    if nodes.all() and relations.all() and not store.glossary:
        return store
    text, predicates = store.nodes.text.filter(nodes), [form.predicate for form in forms]
    others = pl.Series([*predicates, *needed, *_meant_by_rules(store)], dtype=pl.String)
    glossary = store.glossary.only(pl.concat([text, others]))
    kinds = (relations.repeat(2).cumsum() - 1).astype(np.int32)
    numbers = (nodes.cumsum() - 1).astype(np.int32)
    start = graph.start[np.append(nodes, True)]
    return replace(
        store,
        nodes=Names(text, glossary),
        relations=Names(store.relations.text.filter(relations)),
        graph=Graph(start, kinds[graph.kind], numbers[graph.other], graph.weight, len(forms)),
        emptied=(),
    )


def _meant_by_rules(store: Store) -> Iterator[str]:
    """The relations that rules give, and the names that they write by a label or an IRI."""
    yield from (str(rule.head.relation) for rule in store.parsed_rules)
    for rule in store.rules if store.glossary else ():
        for written in split_at_names(rule)[1]:
            word = unquote(split_steps(written)[0])
            for names in (store.nodes, store.predicates):
                yield from {names[number] for number in names.matches(word)} - {word}


def _relations_in_use(store: Store, needed: Collection[str]) -> Mask:
    """A predicate with a fact keeps each form that later edits need, but not its unused roles."""
    used = list(zip(store.forms, store.graph.sizes > 0, strict=True))
    alive = {form.predicate for form, has_links in used if has_links}
    return np.array(
        [
            has_links
            or form.predicate in needed
            or (form.predicate in alive and not isinstance(form.role, str))
            for form, has_links in used
        ],
        bool,
    )
