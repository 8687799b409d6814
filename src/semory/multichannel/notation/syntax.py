"""The parts of facts, queries and rules. `str` gives each in the query notation."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias, overload

from semory.core.checks import one_of
from semory.core.errors import QueryError

NOT_TEXT = r"\0\ud800-\udfff"
"""NUL, and the halves of characters that undecodable bytes become. No name holds these."""
_LETTERS = rf'[^\s(),"“”=<>!{NOT_TEXT}]'
BARE = rf"(?![?#])(?:{_LETTERS}++|(?![<>!]=?\s*+\?\w)[<>!])++"
"""A name that needs no quotes. It stops before the sign in `1990<?y`."""
OPERATORS = ("<=", ">=", "!=", "<", ">", "=")
STEPS = ("+", "*")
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
    return _quoted(name)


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
        like_path = self.relation.endswith(STEPS) and len(self.arguments) == 2 and not self.roles
        relation = _quoted(self.relation) if like_path else quote(self.relation)
        return f"{relation}({', '.join([*map(_spelt, self.arguments), *roles])})"


@dataclass(frozen=True, slots=True, repr=False)
class PathAtom(Formula):
    """A chain of facts of one relation: `+` is one step or more, and `*` is none or more."""

    relation: str
    steps: str
    arguments: tuple[Term, ...]

    def __str__(self) -> str:
        return f"{quote(self.relation)}{self.steps}({', '.join(map(_spelt, self.arguments))})"


@dataclass(frozen=True, slots=True, repr=False)
class OpenAtom(Formula):
    """An atom of one or two arguments whose relation is a variable."""

    relation: Variable
    arguments: tuple[Term, ...]

    def __str__(self) -> str:
        return f"{self.relation}({', '.join(map(_spelt, self.arguments))})"


@dataclass(frozen=True, slots=True, repr=False)
class Comparison(Formula):
    """A test of two numbers, dates or names, of which at least one is a variable."""

    operator: str
    arguments: tuple["str | Variable", "str | Variable"]

    def __str__(self) -> str:
        def operand(term: str | Variable) -> str:
            unclear = isinstance(term, str) and re.search(r"^[<>!]|[<>!.]$", term)
            return _quoted(str(term)) if unclear else _spelt(term)

        return f" {self.operator} ".join(map(operand, self.arguments))


Simple: TypeAlias = Atom | PathAtom | OpenAtom | Comparison


@dataclass(frozen=True, slots=True, repr=False)
class Not(Formula):
    part: Formula

    def __str__(self) -> str:
        return f"not {self.part}" if isinstance(self.part, Simple) else f"not ({self.part})"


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


@dataclass(frozen=True, slots=True, repr=False)
class Rule:
    """The head holds for every binding that satisfies the body."""

    head: Atom | OpenAtom
    body: Formula

    def __str__(self) -> str:
        return f"{self.head} if {self.body}"

    def __repr__(self) -> str:
        return f"<{self}>"


@overload
def atom(relation: str, /, *arguments: "Term | int", **roles: "Term | int") -> Atom: ...
@overload
def atom(relation: Variable, /, *arguments: "Term | int") -> OpenAtom: ...
def atom(
    relation: str | Variable, /, *arguments: "Term | int", **roles: "Term | int"
) -> Atom | OpenAtom:
    """Build a fact or a condition from any names or variables, with no quoting to do.

    >>> x = Variable("x")
    >>> print(atom("part of", x, "New York") & ~atom("island", x))
    "part of"(?x, "New York"), not island(?x)
    """
    terms = tuple(map(_term, arguments))
    if not isinstance(relation, Variable):
        return Atom(relation, terms, tuple((r, _term(each)) for r, each in sorted(roles.items())))
    if roles:
        raise QueryError("An atom whose relation is a variable cannot have named roles.")
    return OpenAtom(relation, terms)


def path(relation: str, first: "Term | int", last: "Term | int", steps: str = "+") -> PathAtom:
    """Build a path from any names. `steps` is `+` for one or more, or `*` for none or more.

    >>> print(path("part of", Variable("x"), "New York", "*"))
    "part of"*(?x, "New York")
    """
    one_of(steps, "steps", STEPS)
    return PathAtom(relation, steps, (_term(first), _term(last)))


def compare(left: Variable, operator: str, right: object) -> Comparison:
    """Build a comparison of a variable with another, or with a number, a date or a name.

    >>> print(compare(Variable("year"), ">=", 1990))
    ?year >= 1990
    """
    one_of(operator, "operator", OPERATORS)
    return Comparison(operator, (left, right if isinstance(right, Variable) else str(right)))


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, And) else (formula,)


def disjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, Or) else (formula,)


def simple_parts(formula: Formula, negated: bool = False) -> Iterator[tuple[Simple, bool]]:
    """Each atom and comparison of a formula, and whether it is under a `not`."""
    if isinstance(formula, And | Or):
        for part in formula.parts:
            yield from simple_parts(part, negated)
    elif isinstance(formula, Not):
        yield from simple_parts(formula.part, True)
    else:
        assert isinstance(formula, Simple)
        yield formula, negated


def terms_in(part: Simple) -> Iterator["str | Variable"]:
    """The names and variables of an atom or a comparison, with those of nested propositions."""
    if isinstance(part, OpenAtom):
        yield part.relation
    for term in (term for _, term in part.terms()) if isinstance(part, Atom) else part.arguments:
        yield from terms_in(term) if isinstance(term, Atom) else [term]


def variables_in(formula: Formula, negated: bool = True) -> list[str]:
    """The names of a formula's variables, with or without those that are only under a `not`."""
    parts = (part for part, under_not in simple_parts(formula) if negated or not under_not)
    terms = (term for part in parts for term in terms_in(part))
    return list(dict.fromkeys(term.name for term in terms if isinstance(term, Variable)))


def rewritten(formula: Formula, change: Callable[[Simple], Formula]) -> Formula:
    """A formula with each of its atoms and comparisons changed."""
    if isinstance(formula, And | Or):
        return type(formula)(tuple(rewritten(part, change) for part in formula.parts))
    if isinstance(formula, Not):
        return Not(rewritten(formula.part, change))
    assert isinstance(formula, Simple)
    return change(formula)


def substituted(formula: Formula, names: dict[str, str]) -> Formula:
    """A formula with names in place of some of its variables."""

    def term(given: Term) -> Term:
        if isinstance(given, Atom):
            roles = tuple((role, term(each)) for role, each in given.roles)
            return Atom(given.relation, tuple(map(term, given.arguments)), roles)
        return names.get(given.name, given) if isinstance(given, Variable) else given

    def change(part: Simple) -> Formula:
        if isinstance(part, OpenAtom) and part.relation.name in names:
            part = Atom(names[part.relation.name], part.arguments)
        if isinstance(part, Atom):
            return term(part)  # type: ignore[return-value]
        return replace(part, arguments=tuple(map(term, part.arguments)))  # type: ignore[arg-type]

    return rewritten(formula, change)


def _term(given: "Term | int") -> Term:
    return given if isinstance(given, Variable | Atom) else str(given)


def _quoted(name: str) -> str:
    return f'"{name.translate(_ESCAPED)}"'


def _spelt(term: Term) -> str:
    return quote(term) if isinstance(term, str) else str(term)
