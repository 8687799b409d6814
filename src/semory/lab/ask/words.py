"""Facts in words, with labels in place of ids."""

from collections.abc import Iterator
from typing import NamedTuple

import semory
from semory.multichannel.notation.syntax import Atom, Term


class Piece(NamedTuple):
    text: str
    kind: str = "plain"
    """`name`, `relation` or `plain`."""
    name: str = ""
    """The name as it is stored."""


class Words:
    """Writes the facts of one network."""

    def __init__(self, network: semory.Network) -> None:
        self._glossary = network.glossary

    def name(self, name: str) -> str:
        return self._glossary.label(name)

    def relation(self, relation: str) -> str:
        # No one article suits both "animal" and "clothing".
        words = self._glossary.of_relations.label(relation).replace("_", " ")
        return "is of the kind" if words == "is a" else words

    def text(self, atom: Atom) -> str:
        """A fact as one sentence.

        >>> words = Words(network := semory.read_facts("said(al, gave(bo, rex, cy, time=noon))"))
        >>> words.text(network.facts()[0].atom)
        'al said that bo gave rex, cy (time: noon)'
        """
        return "".join(piece.text for piece in self.pieces(atom))

    def pieces(self, atom: Atom) -> Iterator[Piece]:
        """The first argument, the relation, the other arguments, and then the named roles."""
        relation = Piece(self.relation(atom.relation), "relation")
        if len(atom.arguments) == 1:
            yield from (relation, Piece(" is true of "), *self._term(atom.arguments[0]))
        elif atom.arguments:
            yield from (*self._term(atom.arguments[0]), Piece(" "), relation)
        else:
            yield relation
        for place, term in enumerate(atom.arguments[1:]):
            yield from (Piece(", " if place else " "), *self._term(term))
        for role, term in atom.roles:
            yield from (Piece(f" ({role}: "), *self._term(term), Piece(")"))

    def _term(self, term: Term) -> Iterator[Piece]:
        if isinstance(term, Atom):
            yield from (Piece("that "), *self.pieces(term))
        else:
            yield Piece(self.name(str(term)), "name", str(term))
