"""From an answer down to stored facts: whole bindings, the links of paths, and proofs by rules."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from semory.multichannel.notation.syntax import Atom, Fact, Rule
from semory.multichannel.query.bindings import QUERY, Bindings, size, take
from semory.multichannel.query.joins import Joins
from semory.multichannel.query.pattern import (
    ANY,
    STORED,
    Disjunction,
    Goal,
    Link,
    Negation,
    Parts,
    Predicate,
    channels_of,
    positive_parts,
)
from semory.multichannel.query.reasoner import Reasoner
from semory.multichannel.query.rules.plans import Body
from semory.multichannel.query.rules.program import BASE
from semory.multichannel.query.rules.row_sets import matrix
from semory.multichannel.store.propositions import term_named


@dataclass(frozen=True)
class Derivation:
    """One use of a rule."""

    fact: Atom
    """The fact that it derives."""
    rule: Rule

    def __str__(self) -> str:
        return f"{self.fact} by {self.rule}"


class Binding(NamedTuple):
    """One row with every channel bound, and the parts that hold in it, with no `or` left."""

    joins: Joins
    row: Bindings
    parts: Parts


class _Claim(NamedTuple):
    """A goal whose arguments are all known."""

    predicate: Predicate
    relation: int
    terms: tuple[int, ...]


_Step = Fact | Derivation | _Claim


def whole_bindings(joins: Joins, row: Bindings, parts: Parts, most: int) -> Iterator[Binding]:
    """Up to `most` whole bindings that extend a row."""
    if not joins.satisfied(row, parts).any():
        return
    either = next((part for part in parts if isinstance(part, Disjunction)), None)
    if either:
        place = parts.index(either)
        choices = [(row, parts[:place] + each + parts[place + 1 :]) for each in either.alternatives]
    elif unbound := channels_of(positive_parts(parts)) - joins.bound(row):
        more = joins.solve(row, parts, [*(c for c in row if c != QUERY), min(unbound)])
        choices = [(take(more, np.array([i])), parts) for i in range(min(most, size(more)))]
    else:
        yield Binding(joins, row, parts)
        return
    for choice in choices:
        for binding in whole_bindings(joins, *choice, most) if most else ():
            most -= 1
            yield binding


class Prover:
    """Finds the grounds of bindings. It keeps each proof, as the answers to a query share many."""

    def __init__(self, reasoner: Reasoner) -> None:
        self.reasoner, self.store = reasoner, reasoner.store
        self._proofs: dict[_Claim, list[_Step]] = {}

    def grounds(
        self, bindings: Iterable[Binding]
    ) -> tuple[tuple[Fact, ...], tuple[Derivation, ...]]:
        """The stored facts that some bindings rest on, and the rules that lead down to them."""
        pending: list[_Step] = [step for each in bindings for step in self._premises(each)]
        pending.reverse()
        seen: dict[_Step, None] = {}
        while pending:  # No recursion, as a proof may be thousands of steps deep.
            if (item := pending.pop()) not in seen:
                seen[item] = None
                if isinstance(item, _Claim):
                    if item not in self._proofs:
                        self._proofs[item] = list(self._proof(item))
                    pending += reversed(self._proofs[item])
        facts = tuple(item for item in seen if isinstance(item, Fact))
        return facts, tuple(item for item in seen if isinstance(item, Derivation))

    def exceptions(self, joins: Joins, row: Bindings, goal: Goal) -> Iterator[Binding]:
        """What keeps a rule from giving a goal whose arguments are bound, if only a `not` does."""
        claim = self._claim(joins, row, goal)
        for body in self.reasoner.plans.with_exceptions(goal.predicate):
            inner, start = self._start(body, claim)
            for _, found, _ in whole_bindings(inner, start, body.positive, 1):
                for negation in (part for part in body.parts if isinstance(part, Negation)):
                    yield from whole_bindings(inner, found, negation.parts, 1)

    def _premises(self, binding: Binding) -> Iterator[Fact | _Claim]:
        joins, row, parts = binding
        for part in parts:
            if isinstance(part, Goal):
                yield self._claim(joins, row, part)
            elif isinstance(part, Link) and joins.queries.pattern.atoms[part] is part:
                yield self.store.fact_at(joins.places(row, part)[0])

    def _claim(self, joins: Joins, row: Bindings, goal: Goal) -> _Claim:
        relation = -1 if goal.relation is None else int(joins.queries.values[goal.relation, 0])
        terms = tuple(int(joins.nodes(row, channel)[0]) for channel in goal.arguments)
        return _Claim(goal.predicate, relation, terms)

    def _proof(self, claim: _Claim) -> Iterator[_Step]:
        """One step down from a claim that is known to hold."""
        reasoner, (predicate, relation, terms) = self.reasoner, claim
        reasoner.budget.renew()
        if predicate.name == STORED:
            places = reasoner.paths.chain(relation, terms[0], terms[1], predicate.steps == "*")
            yield from map(self.store.fact_at, places)
        elif predicate.name == ANY and len(
            places := reasoner.open_atoms(len(terms) - 1).places(_columns(claim))
        ):
            yield self.store.fact_at(places[0])
        else:
            bodies = sorted(reasoner.plans.bodies(predicate), key=lambda body: bool(body.calls))
            body, binding = next((b, each) for b in bodies for each in self._uses(b, claim))
            if body.clause.written:
                names = tuple(term_named(reasoner.terms[term]) for term in terms)
                yield Derivation(
                    Atom(predicate.name.removeprefix(BASE), names), body.clause.written
                )
            yield from self._premises(binding)

    def _start(self, body: Body, claim: _Claim) -> tuple[Joins, Bindings]:
        joins = Joins(self.reasoner, body.query)
        return joins, joins.unified(joins.start(), body.head, _columns(claim))[0]

    def _uses(self, body: Body, claim: _Claim) -> Iterator[Binding]:
        """A binding of a body that gives a claim from facts which were derived before it."""
        joins, rows = self._start(body, claim)
        if size(rows) and body.calls:
            tables, given = self.reasoner.tables, _columns(claim)
            tables.matches(claim.predicate, given, 1)
            keep = channels_of(body.calls).union(rows) - joins.sources - {QUERY}
            rows = joins.solve(rows, body.parts, sorted(keep))
            times = [
                tables.times(
                    call.predicate,
                    matrix([joins.nodes(rows, c) for c in call.arguments], size(rows)),
                )
                for call in body.calls
            ]
            latest = np.max(times, axis=0)
            best = latest.argsort(kind="stable")[:1]
            own = tables.times(claim.predicate, matrix(list(given.values()), 1))
            rows = take(rows, best[latest[best] < own])
        yield from whole_bindings(joins, rows, body.parts, 1)


def _columns(claim: _Claim) -> Bindings:
    return dict(enumerate(np.array(claim.terms, np.int32)[:, None]))
