"""A query as channels and the links between them (section 4).

Each variable is a channel. So is each occurrence of a constant, which is a source, and each
proposition node that an atom needs. A `Pattern` is the shape alone. The nodes and relations that
fill it are a column of `values` for each query, so queries of one shape are answered together.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from semory.core.errors import LimitError, QueryError
from semory.multichannel.notation.parser import parse_query
from semory.multichannel.notation.syntax import (
    And,
    Atom,
    Formula,
    Not,
    Or,
    Term,
    Variable,
    conjuncts,
)
from semory.multichannel.store.propositions import Relation, is_direct

MOST_CONDITIONS = 50
MOST_LINKS = 100

Channels = frozenset[int]


@dataclass(frozen=True, eq=False)
class Link:
    """The relation in row `relation` of the values, from channel `first` to channel `second`."""

    relation: int
    first: int
    second: int

    @functools.cached_property
    def channels(self) -> Channels:
        return frozenset((self.first, self.second))


@dataclass(frozen=True, eq=False)
class Negation:
    """`not`: no binding of the channels that are its own makes all of its parts hold."""

    parts: "Parts"
    channels: Channels
    """The channels that it shares with the rest of the query."""


@dataclass(frozen=True, eq=False)
class Disjunction:
    """`or`: all the parts of some alternative hold."""

    alternatives: "tuple[Parts, ...]"

    @functools.cached_property
    def channels(self) -> Channels:
        return channels_of(itertools.chain(*self.alternatives))


Part = Link | Negation | Disjunction
Parts = tuple[Part, ...]


@dataclass(frozen=True, eq=False)
class Pattern:
    """The shape of a query. Where it needs a name, it holds that name's place in the query."""

    conditions: tuple[Parts, ...]
    """The parts of each condition, in the order written."""
    channels: int
    variables: dict[str, int]
    """The channel of each variable that is not private to a `not`."""
    private: tuple[str, ...]
    """The names of the other variables."""
    constants: dict[int, tuple[int, int]]
    """For each source's channel, its row of the values and its name's place."""
    relations: dict[int, Relation]
    """For each relation's row of the values, what it is, with places for predicate and role."""
    atoms: dict[Link, Link]
    """For each link, the first link of the outermost atom that it serves."""

    @functools.cached_property
    def parts(self) -> Parts:
        return tuple(itertools.chain(*self.conditions))

    @functools.cached_property
    def links(self) -> tuple[Link, ...]:
        """The links that carry activation: all that are not negated."""
        return tuple(positive_links(self.parts))


def channels_of(parts: Iterable[Part]) -> Channels:
    return frozenset().union(*(part.channels for part in parts))


def positive_links(parts: Iterable[Part]) -> Iterator[Link]:
    for part in parts:
        if isinstance(part, Link):
            yield part
        elif isinstance(part, Disjunction):
            yield from positive_links(itertools.chain(*part.alternatives))


def bound_by(parts: Iterable[Part]) -> Channels:
    """The channels that some parts bind, whichever alternatives hold."""
    bound: Channels = frozenset()
    for part in parts:
        if isinstance(part, Link):
            bound |= part.channels
        elif isinstance(part, Disjunction):
            bound |= frozenset.intersection(*map(bound_by, part.alternatives))
    return bound


@functools.lru_cache(maxsize=1024)
def pattern_of(between: tuple[str, ...]) -> Pattern:
    """The pattern of the queries that have this text between their names."""
    *leading, last = between
    text = "".join(f"{piece} {place} " for place, piece in enumerate(leading)) + last
    return _Builder().pattern(parse_query(text))


@dataclass
class _Builder:
    channels: int = 0
    constants: dict[int, tuple[int, int]] = field(default_factory=dict)
    relations: dict[int, Relation] = field(default_factory=dict)
    atoms: dict[Link, Link] = field(default_factory=dict)
    labels: dict[int, str] = field(default_factory=dict)

    def pattern(self, formula: Formula) -> Pattern:
        written = conjuncts(formula)
        if len(written) > MOST_CONDITIONS:
            raise LimitError(f"A query may have {MOST_CONDITIONS} conditions, not {len(written)}.")
        variables = self._scope(formula, {})
        conditions = tuple(self._parts(each, variables) for each in written)
        self._check(tuple(itertools.chain(*conditions)), frozenset())
        private = tuple(name for name in self.labels.values() if name not in variables)
        return Pattern(
            conditions,
            self.channels,
            variables,
            private,
            self.constants,
            self.relations,
            self.atoms,
        )

    def _scope(self, formula: Formula, outer: dict[str, int]) -> dict[str, int]:
        scope = dict(outer)
        for name in _variables(formula):
            if name not in scope and name != "_":
                scope[name] = self._channel()
                self.labels[scope[name]] = name
        return scope

    def _parts(self, formula: Formula, scope: dict[str, int]) -> Parts:
        if isinstance(formula, And):
            return tuple(part for each in formula.parts for part in self._parts(each, scope))
        if isinstance(formula, Or):
            return (Disjunction(tuple(self._parts(each, scope) for each in formula.parts)),)
        if isinstance(formula, Not):
            parts = self._parts(formula.part, self._scope(formula.part, scope))
            return (Negation(parts, channels_of(parts) & frozenset(scope.values())),)
        assert isinstance(formula, Atom)
        links = self._atom(formula, scope)
        self.atoms |= dict.fromkeys(links, links[0])
        return tuple(links)

    def _atom(self, atom: Atom, scope: dict[str, int]) -> list[Link]:
        if not is_direct(atom):
            return self._proposition(atom, self._channel(), "stated", scope)
        nested: list[Link] = []
        ends = [self._term(term, scope, nested) for term in (*atom.arguments, atom.relation)[:2]]
        return [self._link(Relation(atom.relation, len(atom.arguments)), *ends), *nested]

    def _proposition(self, atom: Atom, handle: int, use: str, scope: dict[str, int]) -> list[Link]:
        links: list[Link] = []
        nested: list[Link] = []
        for role, term in atom.terms():
            relation = Relation(atom.relation, len(atom.arguments), use, role)
            links.append(self._link(relation, handle, self._term(term, scope, nested)))
        return links + nested

    def _term(self, term: Term, scope: dict[str, int], nested: list[Link]) -> int:
        if isinstance(term, Variable) and term.name in scope:
            return scope[term.name]
        channel = self._channel()
        if isinstance(term, Atom):
            nested += self._proposition(term, channel, "nested", scope)
        elif isinstance(term, str):
            self.constants[channel] = (len(self.constants) + len(self.relations), int(term))
        return channel

    def _link(self, relation: Relation, first: int, second: int) -> Link:
        if len(self.relations) == MOST_LINKS:
            raise LimitError(f"A query may need {MOST_LINKS} links at most.")
        row = len(self.constants) + len(self.relations)
        self.relations[row] = relation
        return Link(row, first, second)

    def _channel(self) -> int:
        self.channels += 1
        return self.channels - 1

    def _check(self, parts: Parts, bound: Channels) -> None:
        bound |= bound_by(parts)
        for part in parts:
            if isinstance(part, Disjunction):
                for alternative in part.alternatives:
                    self._check(alternative, bound)
            elif isinstance(part, Negation):
                if loose := part.channels - bound:
                    name = self.labels[min(loose)]
                    raise QueryError(f"?{name} is in a 'not', but only some alternatives bind it.")
                self._check(part.parts, bound)


def _variables(formula: "Formula | Term") -> Iterator[str]:
    """The names of the variables that are outside every `not`."""
    if isinstance(formula, Variable):
        yield formula.name
    elif isinstance(formula, And | Or):
        for part in formula.parts:
            yield from _variables(part)
    elif isinstance(formula, Atom):
        for _, term in formula.terms():
            yield from _variables(term)
