"""What a network's rules define: the clauses of each predicate, and which depend on which."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from semory.core.errors import QueryError
from semory.multichannel.notation.syntax import (
    Atom,
    Formula,
    OpenAtom,
    PathAtom,
    Rule,
    Simple,
    Variable,
    rewritten,
    simple_parts,
)
from semory.multichannel.query.pattern import ANY, STORED, Predicate
from semory.multichannel.query.queries import role_named
from semory.multichannel.query.rules.recursion import as_path, is_recursive
from semory.multichannel.query.terms import RELATION, Terms, relations_with
from semory.multichannel.store.names import HIDDEN

BASE = HIDDEN + "base "
"""Starts the name of what a relation holds without its recursive rule."""

_X, _Y, _Z = map(Variable, "xyz")


class Clause(NamedTuple):
    """A rule as it is worked out."""

    rule: Rule
    written: Rule | None = None
    """The user's rule that it stands for. Stored facts and the steps of paths have none."""


class Program:
    """Rules whose heads name their relations. In a body, `STORED + name` is just what is stored."""

    def __init__(self, terms: Terms, clauses: Iterable[Clause]) -> None:
        self.terms, self.store = terms, terms.store
        clauses = list(clauses)
        heads = {str(each.rule.head.relation) for each in clauses}
        self.relations = relations_with(self.store, heads)
        self._clauses: dict[Predicate, list[Clause]] = {}
        self._closures: dict[str, str] = {}
        self._circles: dict[Predicate, frozenset[Predicate]] = {}
        self._needs: dict[Predicate, list[tuple[Predicate, bool, Rule | None]]] = {}
        written: dict[Predicate, list[Clause]] = {}
        for clause in clauses:
            head = Atom(self._spelt(str(clause.rule.head.relation)), clause.rule.head.arguments)
            own = written.setdefault(Predicate(head.relation, len(head.arguments)), [])
            own.append(clause._replace(rule=Rule(head, self.respelt(clause.rule.body))))
        self.derived = tuple(written)
        for predicate, own in written.items():
            self._define(predicate, own)
        self.defined = tuple(self._clauses)
        for predicate in self.defined:
            self._refuse_circles_through_not(predicate)

    def relation_named(self, written: str, arity: int) -> str:
        """The spelling of a relation in a query, or an error with suggestions."""
        name = self.relations[self.relations.resolve([written], "relation")[0]]
        arities = sorted(each.arity for each in self.derived if each.name == name)
        if arity not in arities and name not in self.store.predicates:
            takes = f"{' or '.join(map(str, arities))} argument{'s' * (arities != [1])}"
            raise QueryError(f"{name!r} takes {takes}, not {arity}.")
        return name

    def predicate(self, name: str, arity: int, steps: str = "") -> Predicate | None:
        """The predicate of a relation that rules derive, or of a path over it."""
        return Predicate(name, arity, steps) if Predicate(name, arity) in self._clauses else None

    def predicate_of(self, atom: Atom | PathAtom) -> Predicate | None:
        """The predicate of an atom in a clause's body. None if it is a matter of stored links."""
        steps = atom.steps if isinstance(atom, PathAtom) else ""
        derived = self.predicate(atom.relation, len(atom.arguments), steps)
        return derived or (Predicate(STORED, 2, steps) if steps else None)

    def clauses(self, predicate: Predicate) -> list[Clause]:
        """The clauses of a derived relation, of a path over one, or of any relation."""
        if predicate.name == ANY:
            return list(self._open_clauses(predicate.arity - 1))
        if predicate.steps and predicate.name != STORED:
            return self._path_clauses(predicate)
        return self._clauses.get(predicate, [])

    def is_tabled(self, predicate: Predicate) -> bool:
        if predicate.name == ANY:
            return any(each.arity == predicate.arity - 1 for each in self.derived)
        return predicate.name != STORED

    def circle(self, predicate: Predicate) -> frozenset[Predicate]:
        """The predicates that both depend on one and are depended on by it, and itself."""
        if predicate not in self._circles:
            callers: dict[Predicate, list[Predicate]] = {}
            for caller in self._routes(predicate):
                for needed, _, _ in self._needed(caller):
                    callers.setdefault(needed, []).append(caller)
            members = [predicate]
            for member in members:
                members += [each for each in callers.pop(member, ()) if each in callers]
            circle = frozenset(members)
            self._circles |= dict.fromkeys(circle, circle)
        return self._circles[predicate]

    def is_known(self, atom: Atom | PathAtom) -> bool:
        """Whether a fact or a rule could match an atom of a rule as it is written."""
        name, arity = self._spelt(atom.relation), len(atom.arguments)
        stored = any((form.predicate, form.arity) == (name, arity) for form in self.store.forms)
        return bool(stored or self.predicate(name, arity) or role_named(self.store, name))

    def respelt(self, formula: Formula) -> Formula:
        """A formula with the network's own spelling of each relation that it knows."""

        def change(part: Simple) -> Formula:
            if isinstance(part, Atom | PathAtom):
                return replace(part, relation=self._spelt(part.relation))
            return part

        return rewritten(formula, change)

    def _spelt(self, name: str) -> str:
        if name in self.relations or not self.relations.matches(name):
            return name
        return self.relations[self.relations.resolve([name], "relation")[0]]

    def _define(self, predicate: Predicate, own: list[Clause]) -> None:
        name, arity, _ = predicate
        terms = tuple(Variable(f"v{place}") for place in range(arity))
        head, stored = Atom(name, terms), Atom(STORED + name, terms)
        facts = [Clause(Rule(head, stored))] if name in self.store.predicates else []
        recursive = [clause for clause in own if is_recursive(clause.rule)]
        others = [clause for clause in own if clause not in recursive]
        base = BASE + name if others else STORED + name
        body = as_path(recursive[0].rule, base) if len(recursive) == 1 else None
        if body is None:
            self._clauses[predicate] = facts + own
            return
        if others:
            self._clauses[Predicate(base, arity)] = facts + others
        if isinstance(body, PathAtom):
            self._closures[name] = base
        path = recursive[0]._replace(rule=replace(recursive[0].rule, body=body))
        self._clauses[predicate] = [Clause(Rule(head, Atom(base, terms))), path]

    def _path_clauses(self, predicate: Predicate) -> list[Clause]:
        """A longer path is a shorter one and a step. `plans` picks the order for a question."""
        name, head = predicate.name, Atom(predicate.name, (_X, _Y))
        bodies: list[Formula]
        if name in self._closures:
            bodies = [PathAtom(self._closures[name], predicate.steps, (_X, _Y))]
        elif predicate.steps == "*":
            bodies = [PathAtom(STORED, "*", (_X, _Y)), PathAtom(name, "+", (_X, _Y))]
        else:
            forward = PathAtom(name, "+", (_X, _Z)) & Atom(name, (_Z, _Y))
            bodies = [head, forward, Atom(name, (_X, _Z)) & PathAtom(name, "+", (_Z, _Y))]
        return [Clause(Rule(head, body)) for body in bodies]

    def _open_clauses(self, arity: int) -> Iterator[Clause]:
        terms = (_X, _Y)[:arity]
        for name in (each.name for each in self.derived if each.arity == arity):
            yield Clause(Rule(Atom(ANY, (RELATION + name, *terms)), Atom(name, terms)))

    def _needed(self, predicate: Predicate) -> list[tuple[Predicate, bool, Rule | None]]:
        """Each predicate that one's clauses use, whether under a `not`, and in which rule."""
        if predicate not in self._needs:
            self._needs[predicate] = [
                (needed, negated, clause.written)
                for clause in self.clauses(predicate)
                for part, negated in simple_parts(clause.rule.body)
                if (needed := self._goal_of(part)) and self.is_tabled(needed)
            ]
        return self._needs[predicate]

    def _goal_of(self, part: Simple) -> Predicate | None:
        if isinstance(part, OpenAtom):
            return Predicate(ANY, len(part.arguments) + 1)
        if isinstance(part, PathAtom) or (isinstance(part, Atom) and not part.roles):
            return self.predicate_of(part)
        return None

    def _routes(self, start: Predicate) -> dict[Predicate, tuple[Rule | None, ...]]:
        """Every predicate that one depends on, with the fewest rules that lead to it."""
        routes: dict[Predicate, tuple[Rule | None, ...]] = {start: ()}
        queue = [start]
        for predicate in queue:
            for needed, _, rule in self._needed(predicate):
                if needed not in routes:
                    routes[needed] = (*routes[predicate], rule)
                    queue.append(needed)
        return routes

    def _refuse_circles_through_not(self, predicate: Predicate) -> None:
        for needed, negated, rule in self._needed(predicate):
            if negated and needed in self.circle(predicate):
                rules = dict.fromkeys(filter(None, (rule, *self._routes(needed)[predicate])))
                raise QueryError(
                    f"{predicate.name.removeprefix(BASE)!r} depends on itself through a 'not', so "
                    "it has no clear meaning:" + "".join(f"\n  {each}" for each in rules)
                )
