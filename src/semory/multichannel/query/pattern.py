"""A query as channels and the links between them (section 4).

Each variable is a channel. So is each occurrence of a constant, which is a source, and each
proposition node that an atom needs. A `Pattern` is the shape alone. The nodes and relations that
fill it are a column of `values` for each query, so queries of one shape are answered together.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from semory.multichannel.store.names import HIDDEN
from semory.multichannel.store.propositions import Relation

MOST_CONDITIONS = 50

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


class Predicate(NamedTuple):
    """What a goal asks for: a relation that rules derive, or a path over one."""

    name: str
    """`STORED` for a path over stored links, and `ANY` where the relation is the first argument."""
    arity: int
    steps: str = ""


STORED, ANY = HIDDEN, HIDDEN + "any"


@dataclass(frozen=True, eq=False)
class Goal:
    """An atom that is worked out on demand: a path, a derived relation, or any relation."""

    predicate: Predicate
    arguments: tuple[int, ...]
    relation: int | None
    """The row of the values that has the stored relation of the same name."""
    ends: tuple[int, ...]
    """Its arguments, and a source for a one-place predicate, as there is where one is stored."""

    @functools.cached_property
    def channels(self) -> Channels:
        return frozenset(self.ends)

    @functools.cached_property
    def link(self) -> Link | None:
        """The link that would hold it as a stored fact, if one link could."""
        if self.relation is None or len(self.ends) != 2:
            return None
        return Link(self.relation, *self.ends)


@dataclass(frozen=True, eq=False)
class Test:
    """A comparison. An operand is a channel, or the complement (~) of a row of the values."""

    operator: str
    operands: tuple[int, ...]

    @functools.cached_property
    def channels(self) -> Channels:
        return frozenset(operand for operand in self.operands if operand >= 0)


class Operand(NamedTuple):
    """A name in a comparison."""

    place: int
    operator: str
    channel: int
    """That of the variable that it is compared with."""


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


Part = Link | Goal | Test | Negation | Disjunction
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
    goals: tuple[Goal, ...]
    operands: dict[int, Operand]
    """The name in each row of the values that a test compares with."""
    plain_atoms: dict[int, int]
    """For the place of each relation that could be a goal's, its number of arguments."""

    @property
    def rows(self) -> int:
        return len(self.constants) + len(self.relations) + len(self.operands)

    @functools.cached_property
    def parts(self) -> Parts:
        return tuple(itertools.chain(*self.conditions))

    @functools.cached_property
    def links(self) -> tuple[Link, ...]:
        """The links that carry activation: all that are not negated."""
        return tuple(positive_links(self.parts))

    @functools.cached_property
    def positive(self) -> tuple[Link | Goal, ...]:
        """The links and goals that are not negated."""
        return tuple(positive_parts(self.parts))

    @functools.cached_property
    def sources(self) -> list[int]:
        """The channels of the constants that are stimulated: all that are not negated."""
        return sorted(channels_of(self.positive).intersection(self.constants))

    @functools.cached_property
    def relation_channels(self) -> Channels:
        """The channels of the variables that stand for relations."""
        return frozenset(goal.arguments[0] for goal in self.goals if goal.predicate.name == ANY)

    @functools.cached_property
    def tests(self) -> dict[int, Test]:
        """The conditions that are comparisons, by their places."""
        firsts = enumerate(parts[0] for parts in self.conditions)
        return {place: part for place, part in firsts if isinstance(part, Test)}

    @functools.cached_property
    def ends(self) -> dict[int, tuple[int, int]]:
        """For a channel at an end of a relation, the relation's row, and 1 at its second end.

        Where a channel is in several, one that is not negated is taken.
        """
        parts = *self.atoms, *self.goals, *self.positive
        links = filter(None, (part.link if isinstance(part, Goal) else part for part in parts))
        return {
            end: (link.relation, at)
            for link in links
            for at, end in enumerate((link.first, link.second))
        }


def channels_of(parts: Iterable[Part]) -> Channels:
    return frozenset().union(*(part.channels for part in parts))


def positive_parts(parts: Iterable[Part]) -> Iterator[Link | Goal]:
    for part in parts:
        if isinstance(part, Link | Goal):
            yield part
        elif isinstance(part, Disjunction):
            yield from positive_parts(itertools.chain(*part.alternatives))


def positive_links(parts: Iterable[Part]) -> Iterator[Link]:
    return (part for part in positive_parts(parts) if isinstance(part, Link))


def tests_in(parts: Iterable[Part]) -> Iterator[Test]:
    """The comparisons among some parts, at any depth."""
    for part in parts:
        if isinstance(part, Test):
            yield part
        elif isinstance(part, Negation):
            yield from tests_in(part.parts)
        elif isinstance(part, Disjunction):
            yield from tests_in(itertools.chain(*part.alternatives))


def bound_by(parts: Iterable[Part]) -> Channels:
    """The channels that some parts bind, whichever alternatives hold."""
    bound: Channels = frozenset()
    for part in parts:
        if isinstance(part, Link | Goal):
            bound |= part.channels
        elif isinstance(part, Disjunction):
            bound |= frozenset.intersection(*map(bound_by, part.alternatives))
    return bound
