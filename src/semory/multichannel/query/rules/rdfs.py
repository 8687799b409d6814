"""The rules of RDF Schema for subclasses and subproperties: rdfs5, rdfs7, rdfs9 and rdfs11."""

import re

from semory.core.errors import notice
from semory.multichannel.notation.syntax import OpenAtom, Rule, Variable, atom
from semory.multichannel.store.long_term import Store

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_X, _Y, _Z, _P, _Q = map(Variable, "xyzpq")


def rdfs_rules(store: Store) -> list[Rule]:
    """The rules in a network's own names for RDF's words."""
    type_ = _relation(store, _RDF, "type")
    subclass, subproperty = (_relation(store, _RDFS, w) for w in ("subClassOf", "subPropertyOf"))
    if subclass not in store.predicates and subproperty not in store.predicates:
        notice(
            "These facts have no subClassOf and no subPropertyOf, so RDFS adds nothing. "
            "Add the ontology with --with (in Python, with_facts)."
        )
    chains = (type_, subclass), (subclass, subclass), (subproperty, subproperty)
    return [
        *(Rule(atom(a, _X, _Z), atom(a, _X, _Y) & atom(b, _Y, _Z)) for a, b in chains),
        Rule(OpenAtom(_Q, (_X, _Y)), atom(subproperty, _P, _Q) & OpenAtom(_P, (_X, _Y))),
    ]


def _relation(store: Store, namespace: str, word: str) -> str:
    """A table of triples has no IRIs, and may spell the word bare, prefixed or in full."""
    if name := store.glossary.name_of(namespace + word):
        return name
    spelling = re.compile(rf"(rdfs?:|<?{re.escape(namespace)})?{word}>?", re.IGNORECASE)
    names = (name for name in store.predicates.text if not store.glossary.is_term(name))
    return next(filter(spelling.fullmatch, names), word)
