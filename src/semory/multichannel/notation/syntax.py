"""The parts of facts and queries. `str` gives each in the query notation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from semory.core.errors import QueryError

NOT_TEXT = r"\0\ud800-\udfff"
"""NUL, and the halves of characters that undecodable bytes become. No name holds these."""
BARE = rf'[^\s(),"“”=?#{NOT_TEXT}][^\s(),"“”={NOT_TEXT}]*'
"""A name that needs no quotes."""
KEYWORDS = ("not", "or", "and")
ESCAPES = {"\\": "\\", '"': '"', "n": "\n", "r": "\r", "t": "\t"}

_IS_BARE = re.compile(BARE).fullmatch
_ESCAPED = str.maketrans({character: "\\" + letter for letter, character in ESCAPES.items()})


def quote(name: str) -> str:
    """A name as a query spells it.

    >>> print(quote("park"), quote("New York"))
    park "New York"
    """
    if _IS_BARE(name) and name.lower() not in KEYWORDS and name != ".":
        return name
    return f'"{name.translate(_ESCAPED)}"'


@dataclass(frozen=True, slots=True)
class Variable:
    """An unknown in a query. `Variable("x")` is written `?x`."""

    name: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w+", self.name):
            raise QueryError(f"A variable's name is letters, digits and '_', not {self.name!r}.")

    def __str__(self) -> str:
        return f"?{self.name}"


class Formula:
    """A query or a part of one. Join formulas with `&` (and), `|` (or) and `~` (not)."""

    __slots__ = ()

    def __and__(self, other: "Formula") -> "Formula":
        return And((*conjuncts(self), *conjuncts(other)))

    def __or__(self, other: "Formula") -> "Formula":
        return Or((*disjuncts(self), *disjuncts(other)))

    def __invert__(self) -> "Formula":
        return Not(self)

    def __repr__(self) -> str:
        return f"<{self}>"


Term: TypeAlias = "str | Variable | Atom"


@dataclass(frozen=True, slots=True, repr=False)
class Atom(Formula):
    """A relation with its arguments and its named roles."""

    relation: str
    arguments: tuple[Term, ...]
    roles: tuple[tuple[str, Term], ...] = ()

    def terms(self) -> Iterator[tuple[int | str, Term]]:
        """Each argument with its position from 1, then each role with its name."""
        yield from enumerate(self.arguments, 1)
        yield from self.roles

    def __str__(self) -> str:
        roles = (f"{quote(role)}={_spelt(term)}" for role, term in self.roles)
        return f"{quote(self.relation)}({', '.join([*map(_spelt, self.arguments), *roles])})"


@dataclass(frozen=True, slots=True, repr=False)
class Not(Formula):
    part: Formula

    def __str__(self) -> str:
        return f"not {self.part}" if isinstance(self.part, Atom) else f"not ({self.part})"


@dataclass(frozen=True, slots=True, repr=False)
class And(Formula):
    parts: tuple[Formula, ...]

    def __str__(self) -> str:
        return ", ".join(map(str, self.parts))


@dataclass(frozen=True, slots=True, repr=False)
class Or(Formula):
    parts: tuple[Formula, ...]

    def __str__(self) -> str:
        return " or ".join(
            f"({part})" if isinstance(part, And) else str(part) for part in self.parts
        )


@dataclass(frozen=True, slots=True, repr=False)
class Fact:
    """An atom without variables, and the strength of its connections."""

    atom: Atom
    weight: float = 1.0

    def __str__(self) -> str:
        return str(self.atom) if self.weight == 1 else f"{self.atom} = {self.weight!r}"

    def __repr__(self) -> str:
        return f"<{self}>"


def atom(relation: str, /, *arguments: "Term | int", **roles: "Term | int") -> Atom:
    """Build a fact or a condition from any names, with no quoting to do.

    >>> x = Variable("x")
    >>> print(atom("part of", x, "New York") & ~atom("island", x))
    "part of"(?x, "New York"), not island(?x)
    """

    def term(given: "Term | int") -> Term:
        return given if isinstance(given, Variable | Atom) else str(given)

    named = tuple((role, term(given)) for role, given in sorted(roles.items()))
    return Atom(relation, tuple(map(term, arguments)), named)


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, And) else (formula,)


def disjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, Or) else (formula,)


def _spelt(term: Term) -> str:
    return quote(term) if isinstance(term, str) else str(term)
