"""Goals and tests, worked out for the joins of one batch."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from semory.core.arrays import I32, Mask
from semory.multichannel.query.bindings import QUERY, Bindings
from semory.multichannel.query.budget import Budget
from semory.multichannel.query.comparisons import Compared
from semory.multichannel.query.joins import Joins
from semory.multichannel.query.matches import Columns, Matches, searchable
from semory.multichannel.query.open_atoms import OpenAtoms
from semory.multichannel.query.paths import Paths
from semory.multichannel.query.pattern import ANY, STORED, Predicate, Test
from semory.multichannel.query.queries import Queries
from semory.multichannel.query.rules.plans import Plans
from semory.multichannel.query.rules.tabling import Tables
from semory.multichannel.query.terms import Terms
from semory.multichannel.store.long_term import Store


class Reasoner:
    """The `Reasoning` of the joins. Stored facts need no terms and no plans, so both are lazy."""

    def __init__(self, store: Store, plans: Callable[[], Plans]) -> None:
        self.store, self.graph, self.budget = store, searchable(store.graph), Budget(store.graph)
        self._plans = plans
        self._open_atoms: dict[int, OpenAtoms] = {}
        self.notices: dict[Test, str] = {}
        """A notice for each test that met values which it could not compare."""

    @cached_property
    def plans(self) -> Plans:
        return self._plans()

    @property
    def terms(self) -> Terms:
        return self.plans.program.terms

    @cached_property
    def paths(self) -> Paths:
        return Paths(self.graph, self.store.nodes.hidden, self.budget)

    @cached_property
    def tables(self) -> Tables:
        return Tables(self.plans, self, lambda n, *rows: self.open_atoms(n).matches(*rows))

    def open_atoms(self, arity: int) -> OpenAtoms:
        if arity not in self._open_atoms:
            self._open_atoms[arity] = OpenAtoms(self.terms, arity, self.budget)
        return self._open_atoms[arity]

    def matches(self, predicate: Predicate, relations: I32, given: Columns) -> Matches:
        if predicate.name == STORED:
            return self.paths.matches(relations, given, reflexive=predicate.steps == "*")
        if self.plans.program.is_tabled(predicate):
            return self.tables.matches(predicate, given, len(relations))
        return self.open_atoms(predicate.arity - 1).matches(given, len(relations))

    def excepted(self, predicate: Predicate, given: Columns) -> Mask:
        """For facts that are not derived, whether only its `denials` keep a rule from each."""
        count = len(given[0])
        excepted = np.zeros(count, bool)
        if predicate.name == ANY:
            for each in self.plans.program.derived:
                own = np.flatnonzero(given[0] == self.terms.of_relation(each.name))
                if each.arity == predicate.arity - 1 and len(own):
                    arguments = {at: given[at + 1][own] for at in range(each.arity)}
                    excepted[own] = self.excepted(each, arguments)
            return excepted
        for body in self.plans.with_exceptions(predicate):
            if body.denials:
                joins = Joins(self, body.query)
                rest = tuple(part for part in body.parts if part not in body.denials)
                rows, kept = joins.unified({QUERY: np.zeros(count, np.int32)}, body.head, given)
                excepted[slice(None) if kept is None else kept] |= joins.satisfied(rows, rest)
        return excepted

    def passes(self, queries: Queries, rows: Bindings, test: Test) -> Mask:
        compared = Compared(self.terms, queries, rows, test)
        if test not in self.notices and (message := compared.why_incomparable()):
            self.notices[test] = message
        return compared.passes()
