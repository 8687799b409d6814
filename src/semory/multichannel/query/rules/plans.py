"""A clause as a query, and the order in which to solve it once some of its head is known.

Only a goal in the head's own circle has to wait for answers that are still coming. All else is left
to the joins. So a plan is a run of stages, each of which solves some parts and then calls one such
goal, passing on to it what is known by then (sideways information passing).
"""

import itertools
import math
from typing import NamedTuple

from semory.core.errors import InputError, LimitError
from semory.multichannel.query.pattern import (
    Channels,
    Disjunction,
    Goal,
    Link,
    Negation,
    Parts,
    Predicate,
    channels_of,
)
from semory.multichannel.query.queries import Queries, query_of_rule
from semory.multichannel.query.rules.program import BASE, Clause, Program
from semory.multichannel.query.shapes import pattern_of_rule

MOST_ALTERNATIVES = 256


class Body(NamedTuple):
    """One alternative of a clause's body."""

    clause: Clause
    query: Queries
    head: tuple[int, ...]
    parts: Parts
    calls: tuple[Goal, ...]
    """The goals that are in the head's own circle."""

    @property
    def positive(self) -> Parts:
        """The parts other than each `not`."""
        return tuple(part for part in self.parts if not isinstance(part, Negation))

    @property
    def denials(self) -> Parts:
        """Each `not` that has all of the head's variables, and so speaks of the very fact."""
        head = frozenset(self.head).difference(self.query.pattern.constants)
        return tuple(p for p in self.parts if isinstance(p, Negation) and p.channels >= head)


class Stage(NamedTuple):
    parts: Parts
    keep: tuple[int, ...]
    """The channels that later stages or the head need."""
    call: Goal | None
    """None at the last stage, whose rows are answers."""


class Plans:
    """The bodies and plans of a program, each made when it is first needed."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._bodies: dict[Predicate, list[Body]] = {}
        self._plans: dict[tuple[Predicate, tuple[int, ...]], list[tuple[Body, list[Stage]]]] = {}

    def bodies(self, predicate: Predicate) -> list[Body]:
        if predicate not in self._bodies:
            circle, clauses = self.program.circle(predicate), self.program.clauses(predicate)
            self._bodies[predicate] = [
                body for clause in clauses for body in self._compiled(clause, circle)
            ]
        return self._bodies[predicate]

    def with_exceptions(self, predicate: Predicate) -> list[Body]:
        """The bodies of a derived relation that have a `not`."""
        own = (predicate, predicate._replace(name=BASE + predicate.name))
        bodies = (
            body for each in own if each in self.program.defined for body in self.bodies(each)
        )
        return [body for body in bodies if body.positive != body.parts]

    def plans(self, predicate: Predicate, given: tuple[int, ...]) -> list[tuple[Body, list[Stage]]]:
        """The stages of each body, for questions that give the arguments at some places."""
        if (predicate, given) not in self._plans:
            bodies = self.bodies(predicate)
            if predicate.steps == "+" and len(bodies) == 3:
                # A path grows at its open end, so that it asks no new question of itself.
                bodies = [bodies[0], bodies[2 if 1 in given else 1]]
            self._plans[predicate, given] = [(body, _stages(body, given)) for body in bodies]
        return self._plans[predicate, given]

    def _compiled(self, clause: Clause, circle: frozenset[Predicate]) -> list[Body]:
        try:
            pattern, head, names = pattern_of_rule(clause.rule, self.program.predicate_of)
            query = query_of_rule(self.program.terms, pattern, names)
            recursive = [goal for goal in pattern.goals if goal.predicate in circle]
            ways = _alternatives(pattern.parts) if recursive else [pattern.parts]
        except InputError as error:
            raise type(error)(f"In the rule {clause.written}: {error}") from None
        return [
            Body(clause, query, head, parts, tuple(goal for goal in recursive if goal in parts))
            for parts in ways
        ]


def _alternatives(parts: Parts) -> list[Parts]:
    """The ways to choose one alternative of each `or`."""
    choices = [
        [way for each in part.alternatives for way in _alternatives(each)]
        if isinstance(part, Disjunction)
        else [(part,)]
        for part in parts
    ]
    if math.prod(map(len, choices)) > MOST_ALTERNATIVES:
        raise LimitError(f"A recursive rule may have {MOST_ALTERNATIVES} alternatives at most.")
    return [tuple(itertools.chain(*chosen)) for chosen in itertools.product(*choices)]


def _stages(body: Body, given: tuple[int, ...]) -> list[Stage]:
    sources = frozenset(body.query.pattern.constants)
    head = frozenset(body.head) - sources
    known = frozenset(body.head[place] for place in given) - sources
    calls, stages = list(body.calls), []
    left = tuple(part for part in body.parts if part not in calls)
    while calls:
        tied = _tied(left, known)
        if not any(known.union(channels_of(tied)).intersection(c.arguments) for c in calls):
            tied = _tied(left, known | sources)
        known |= channels_of(tied) - sources
        checks = (part for part in left if not isinstance(part, Link | Goal))
        now = (*tied, *(part for part in checks if part.channels <= known | sources))
        left = tuple(part for part in left if part not in now)
        call = max(
            calls, key=lambda goal: (len(known & goal.channels), len(sources & goal.channels))
        )
        stages.append(Stage(now, tuple(known & (head | channels_of([*left, *calls]))), call))
        calls.remove(call)
        known |= call.channels - sources
    return [*stages, Stage(left, tuple(head), None)]


def _tied(parts: Parts, known: Channels) -> Parts:
    """The links and goals that some channels lead to."""
    atoms = [part for part in parts if isinstance(part, Link | Goal)]
    for _ in atoms:
        known |= channels_of(atom for atom in atoms if atom.channels & known)
    return tuple(atom for atom in atoms if atom.channels & known)
