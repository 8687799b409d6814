"""What a variable may stand for: a node, a relation, or a name that only a rule has.

Nodes keep their numbers. The other *terms* are numbered after them, and have no links. A relation
that has a node's name is that node, as it is in RDF.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from semory.core.arrays import I32
from semory.multichannel.notation.syntax import Atom, Comparison, Rule, simple_parts, terms_in
from semory.multichannel.store.long_term import Store
from semory.multichannel.store.names import HIDDEN, Fits, Names

RELATION = HIDDEN + "relation "
"""Starts a name that is the relation of just this spelling, whatever node it may look like."""


class Terms:
    """The terms of one network."""

    def __init__(self, store: Store) -> None:
        # A copy, so that the cache below does not keep the network alive.
        self.store = Store(store.nodes, store.relations, store.graph, rules=store.rules)
        self.nodes = len(store.nodes)
        self.rules = store.parsed_rules
        constants = {name for rule in self.rules for name in _constants(rule)}
        heads = {rule.head.relation for rule in self.rules if isinstance(rule.head, Atom)}
        self._known_others = {name for name in constants if not store.nodes.matches(name)}
        self.relations = relations_with(store, heads)
        relations = self.relations.text
        unlisted = (store.nodes.find(relations) < 0).tolist()
        words = {name for name, new in zip(relations, unlisted, strict=True) if new}
        self.others = Names(
            pl.Series(sorted(words | self._known_others), dtype=pl.String), store.glossary
        )

    def __len__(self) -> int:
        return self.nodes + len(self.others)

    def __getitem__(self, term: int) -> str:
        return self.store.nodes[term] if term < self.nodes else self.others[term - self.nodes]

    @cached_property
    def text(self) -> pl.Series:
        """Each term's name as users see it."""
        return pl.concat(
            [self.store.shown(np.arange(self.nodes, dtype=np.int32)), self.others.text]
        )

    @cached_property
    def of_relations(self) -> I32:
        """The term of each stored relation."""
        return np.array([self.of_relation(form.predicate) for form in self.store.forms], np.int32)

    def of_relation(self, name: str) -> int:
        node = int(self.store.nodes.find([name])[0])
        return node if node >= 0 else self.nodes + int(self.others.find([name])[0])

    def relation_named(self, written: str) -> int:
        """The term of the relation that a name, label or IRI stands for."""
        return self.of_relation(self.relations[self.relations.resolve([written], "relation")[0]])

    def named(self, names: Sequence[str], kinds: I32, derived: Fits | None = None) -> I32:
        """As `Store.nodes_named`, but a name that fits no node may be another term.

        `derived` says whether a derived fact has a node in this place, where no stored one need.
        """
        nodes, terms = self.store.nodes, np.full(len(names), -1, np.int32)
        for place in np.flatnonzero(nodes.find(names) < 0).tolist():
            name = names[place]
            if name.startswith(RELATION):
                terms[place] = self.of_relation(name.removeprefix(RELATION))
            elif self._is_other(name):
                terms[place] = self.nodes + self.others.resolve([name])[0]
        rest = np.flatnonzero(terms < 0)
        written = [names[place] for place in rest.tolist()]
        if derived:
            terms[rest] = nodes.resolve(written, "name", lambda _: derived)
        else:
            terms[rest] = self.store.nodes_named(written, kinds[rest])
        return terms

    def _is_other(self, name: str) -> bool:
        if name not in self._known_others and not self.store.nodes.candidates(name):
            if not self.others.matches(name) or self.store.nodes.matches(name):
                return False
            self._known_others.add(name)
        return name in self._known_others


_terms: WeakKeyDictionary[Store, Terms] = WeakKeyDictionary()


def terms_of(store: Store) -> Terms:
    """A network's terms, which last as long as it does."""
    return _terms[store] if store in _terms else _terms.setdefault(store, Terms(store))


def relations_with(store: Store, heads: Iterable[str]) -> Names:
    """The stored relations, and those heads of rules that are not a way to write another."""
    glossary = store.predicates.glossary
    derived = {head for head in heads if not store.predicates.matches(head)}
    aliases = {
        head
        for head in derived
        if not glossary.is_labelled(head) and derived.intersection(glossary.meanings(head)) - {head}
    }
    words = sorted({*store.predicates.text, *derived - aliases})
    return Names(pl.Series(words, dtype=pl.String), glossary)


def shown(store: Store, terms: I32) -> pl.Series:
    """As `Store.shown`, for any terms."""
    if terms.max(initial=-1) < store.graph.nodes:
        return store.shown(terms)
    return terms_of(store).text[terms]


def _constants(rule: Rule) -> Iterator[str]:
    for part, _ in simple_parts(rule.head & rule.body):
        if not isinstance(part, Comparison):
            yield from (term for term in terms_in(part) if isinstance(term, str))
