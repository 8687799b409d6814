"""From the formula of a query or a rule to its pattern."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field

from semory.core.errors import LimitError, QueryError
from semory.multichannel.notation.parser import parse_query
from semory.multichannel.notation.syntax import (
    And,
    Atom,
    Comparison,
    Formula,
    Not,
    OpenAtom,
    Or,
    PathAtom,
    Rule,
    Term,
    Variable,
    conjuncts,
    variables_in,
)
from semory.multichannel.query.pattern import (
    ANY,
    MOST_CONDITIONS,
    Channels,
    Disjunction,
    Goal,
    Link,
    Negation,
    Operand,
    Parts,
    Pattern,
    Predicate,
    Test,
    bound_by,
    channels_of,
)
from semory.multichannel.store.propositions import Relation, is_direct

MOST_LINKS = 100

PredicateOf = Callable[[Atom | PathAtom], Predicate | None]
"""Gives the predicate of an atom that is a goal, and None for one that is only stored."""


@functools.lru_cache(maxsize=1024)
def pattern_of(between: tuple[str, ...], goals: tuple[tuple[int, Predicate], ...] = ()) -> Pattern:
    """The pattern of the queries that have this text between their names.

    `goals` gives the places of the relations that are paths or are derived.
    """
    *leading, last = between
    text = "".join(f"{piece} {place} " for place, piece in enumerate(leading)) + last
    predicates = dict(goals)
    return _Builder(int, lambda atom: predicates.get(int(atom.relation))).query(parse_query(text))


def pattern_of_rule(
    rule: Rule, predicate_of: PredicateOf
) -> tuple[Pattern, tuple[int, ...], list[str]]:
    """The pattern of a rule's body, the channels of its head, and the names at its places."""
    names: list[str] = []

    def place(name: str) -> int:
        names.append(name)
        return len(names) - 1

    return *_Builder(place, predicate_of).rule(rule), names


@dataclass
class _Builder:
    place: Callable[[str], int]
    predicate_of: PredicateOf
    channels: int = 0
    constants: dict[int, tuple[int, int]] = field(default_factory=dict)
    relations: dict[int, Relation] = field(default_factory=dict)
    atoms: dict[Link, Link] = field(default_factory=dict)
    goals: list[Goal] = field(default_factory=list)
    operands: dict[int, Operand] = field(default_factory=dict)
    plain_atoms: dict[int, int] = field(default_factory=dict)
    labels: dict[int, str] = field(default_factory=dict)

    def query(self, formula: Formula) -> Pattern:
        pattern = self._pattern(formula, self._scope(formula, {}))
        self._check(pattern.parts, frozenset())
        return pattern

    def rule(self, rule: Rule) -> tuple[Pattern, tuple[int, ...]]:
        variables = self._scope(rule.head & rule.body, {})
        head = tuple(self._term(term, variables, []) for term in rule.head.arguments)
        pattern = self._pattern(rule.body, variables)
        if loose := set(head) - bound_by(pattern.parts) - set(pattern.constants):
            raise QueryError(
                f"?{self.labels[min(loose)]} is in the head, so an atom of the body must bind it, "
                "outside any 'not' and in every alternative."
            )
        self._check(pattern.parts, frozenset())
        return pattern, head

    def _pattern(self, formula: Formula, variables: dict[str, int]) -> Pattern:
        written = conjuncts(formula)
        if len(written) > MOST_CONDITIONS:
            raise LimitError(f"A query may have {MOST_CONDITIONS} conditions, not {len(written)}.")
        conditions = tuple(self._parts(each, variables) for each in written)
        private = tuple(name for name in self.labels.values() if name not in variables)
        return Pattern(
            conditions,
            self.channels,
            variables,
            private,
            self.constants,
            self.relations,
            self.atoms,
            tuple(self.goals),
            self.operands,
            self.plain_atoms,
        )

    def _scope(self, formula: Formula, outer: dict[str, int]) -> dict[str, int]:
        scope = dict(outer)
        for name in variables_in(formula, negated=False):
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
        if isinstance(formula, Comparison):
            return (self._test(formula, scope),)
        if isinstance(formula, OpenAtom):
            terms = formula.relation, *formula.arguments
            return self._goal(Predicate(ANY, len(terms)), None, terms, scope)
        assert isinstance(formula, Atom | PathAtom)
        if predicate := None if getattr(formula, "roles", ()) else self.predicate_of(formula):
            relation = self._relation(Relation(formula.relation, len(formula.arguments)))
            return self._goal(predicate, relation, formula.arguments, scope)
        assert isinstance(formula, Atom)
        links = self._atom(formula, scope)
        self.atoms |= dict.fromkeys(links, links[0])
        if not formula.roles:
            place = int(self.relations[links[0].relation].predicate)
            self.plain_atoms[place] = len(formula.arguments)
        return tuple(links)

    def _goal(
        self,
        predicate: Predicate,
        relation: int | None,
        terms: tuple[Term, ...],
        scope: dict[str, int],
    ) -> Parts:
        if len(self.goals) == MOST_LINKS:
            raise LimitError(f"A query may need {MOST_LINKS} links at most.")
        nested: list[Link] = []
        ends = arguments = tuple(self._term(term, scope, nested) for term in terms)
        if len(terms) == 1 and relation is not None:
            ends += (self._constant(int(self.relations[relation].predicate)),)
        self.goals.append(Goal(predicate, arguments, relation, ends))
        self.atoms |= dict.fromkeys(nested, Link(-1, 0, 0))  # None of them is an outermost link.
        return self.goals[-1], *nested

    def _test(self, comparison: Comparison, scope: dict[str, int]) -> Test:
        variables = [term.name for term in comparison.arguments if isinstance(term, Variable)]
        if not all(name in scope for name in variables):
            raise QueryError("?_ matches anything, so it cannot be compared. Give it a name.")
        operands = []
        for term in comparison.arguments:
            if isinstance(term, str):
                row, channel = self._row(), scope[variables[0]]
                self.operands[row] = Operand(self.place(term), comparison.operator, channel)
                operands.append(~row)
            else:
                operands.append(scope[term.name])
        return Test(comparison.operator, tuple(operands))

    def _atom(self, atom: Atom, scope: dict[str, int]) -> list[Link]:
        if not is_direct(atom):
            return self._proposition(atom, self._channel(), "stated", scope)
        nested: list[Link] = []
        ends = [self._term(term, scope, nested) for term in atom.arguments]
        row = self._relation(Relation(atom.relation, len(atom.arguments)))
        if len(ends) == 1:  # The predicate is also a feature node.
            ends.append(self._constant(int(self.relations[row].predicate)))
        return [Link(row, *ends), *nested]

    def _proposition(self, atom: Atom, handle: int, use: str, scope: dict[str, int]) -> list[Link]:
        links: list[Link] = []
        nested: list[Link] = []
        for role, term in atom.terms():
            filler = self._term(term, scope, nested)
            row = self._relation(Relation(atom.relation, len(atom.arguments), use, role))
            links.append(Link(row, handle, filler))
        return links + nested

    def _term(self, term: Term, scope: dict[str, int], nested: list[Link]) -> int:
        if isinstance(term, Variable) and term.name in scope:
            return scope[term.name]
        if isinstance(term, str):
            return self._constant(self.place(term))
        channel = self._channel()
        if isinstance(term, Atom):
            nested += self._proposition(term, channel, "nested", scope)
        return channel

    def _constant(self, place: int) -> int:
        channel = self._channel()
        self.constants[channel] = self._row(), place
        return channel

    def _relation(self, form: Relation) -> int:
        if len(self.relations) == MOST_LINKS:
            raise LimitError(f"A query may need {MOST_LINKS} links at most.")
        role = str(self.place(form.role)) if isinstance(form.role, str) else form.role
        row = self._row()
        self.relations[row] = form._replace(predicate=str(self.place(form.predicate)), role=role)
        return row

    def _row(self) -> int:
        return len(self.constants) + len(self.relations) + len(self.operands)

    def _channel(self) -> int:
        self.channels += 1
        return self.channels - 1

    def _check(self, parts: Parts, bound: Channels) -> None:
        bound |= bound_by(parts)
        for part in parts:
            if isinstance(part, Disjunction):
                for alternative in part.alternatives:
                    self._check(alternative, bound)
            elif isinstance(part, Test) and (loose := part.channels - bound):
                name = self.labels[min(loose)]
                raise QueryError(
                    f"?{name} is compared, so an atom must say what it is, in every alternative."
                )
            elif isinstance(part, Negation):
                if loose := part.channels - bound:
                    name = self.labels[min(loose)]
                    raise QueryError(f"?{name} is in a 'not', but only some alternatives bind it.")
                self._check(part.parts, bound)
