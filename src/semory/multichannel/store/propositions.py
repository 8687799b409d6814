"""How facts of any form become binary links (sections 2 and 3).

    loves(tony, maria)         one interface node
    blue(rex)                  an interface node from rex to the feature node blue
    gave(mary, book, john)     a proposition node, with one interface node for each argument
    met(al, bo, place=park)    the same, and also the interface node of met(al, bo), as implied
    thinks(bob, blue(rex))     blue(rex) is a proposition node, whose links are marked as nested

Stated and nested propositions use different relations, so what is only thought or said never
matches a query for a fact.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from semory.core.errors import InputError
from semory.multichannel.notation.parser import parse_facts
from semory.multichannel.notation.syntax import NOT_TEXT, Atom, Term
from semory.multichannel.store.names import HIDDEN

NamedLink = tuple[str, str, str]

_NOT_TEXT = re.compile(f"[{NOT_TEXT}]").search


class Relation(NamedTuple):
    """What a relation node stands for."""

    predicate: str
    arity: int
    use: str = "direct"
    """`direct`; `stated` or `nested` from a proposition node; `implied` beside a direct link."""
    role: int | str = 0
    """The position or named role that a proposition node's link fills."""

    @property
    def name(self) -> str:
        if self.use == "direct" and self.arity == 2:
            return self.predicate
        role = f"={self.role}" if isinstance(self.role, str) else self.role
        return HIDDEN.join(["", self.predicate, str(self.arity), self.use, str(role)])

    @classmethod
    def named(cls, name: str) -> "Relation":
        if not name.startswith(HIDDEN):
            return cls(name, 2)
        _, predicate, arity, use, role = name.split(HIDDEN)
        return cls(predicate, int(arity), use, role[1:] if role[0] == "=" else int(role))


def is_direct(atom: Atom) -> bool:
    """Whether an atom needs no proposition node of its own."""
    return not atom.roles and len(atom.arguments) in (1, 2)


def core(atom: Atom) -> Atom | None:
    """The one-place or two-place fact that a fact with named roles implies."""
    return replace(atom, roles=()) if atom.roles and len(atom.arguments) in (1, 2) else None


def node_name(term: Term) -> str:
    """The name of the node that stands for a name or a proposition."""
    if isinstance(term, Atom):
        return HIDDEN + str(term)
    if not isinstance(term, str) or not term or _NOT_TEXT(term):
        raise InputError(f"A fact holds names and other facts, not {str(term)!r}.")
    return term


def term_named(name: str) -> str | Atom:
    """The name or proposition that a node stands for."""
    return parse_facts(name[1:])[0].atom if name.startswith(HIDDEN) else name


def direct_link(atom: Atom, use: str = "direct") -> NamedLink:
    """The link of a one-place or two-place fact."""
    first, second, *_ = (*atom.arguments, atom.relation)
    relation = Relation(node_name(atom.relation), len(atom.arguments), use)
    return node_name(first), relation.name, node_name(second)


def role_links(atom: Atom, use: str) -> list[NamedLink]:
    """The links from a proposition's node to its arguments."""
    if not atom.arguments and not atom.roles:
        raise InputError(f"The fact {atom} needs an argument.")
    handle, predicate, arity = node_name(atom), node_name(atom.relation), len(atom.arguments)
    return [
        (handle, Relation(predicate, arity, use, role).name, node_name(term))
        for role, term in atom.terms()
    ]


def stated_links(atom: Atom) -> list[NamedLink]:
    """The links that make an atom a fact."""
    return [direct_link(atom)] if is_direct(atom) else role_links(atom, "stated")


def nested_in(atom: Atom) -> Iterator[Atom]:
    """The propositions inside an atom, outer ones first."""
    for _, term in atom.terms():
        if isinstance(term, Atom):
            yield term
            yield from nested_in(term)
