"""Random queries of every shape, drawn around the facts of a graph so that many have answers."""

from collections import defaultdict

from semory.multichannel.notation.syntax import And, Atom, Not, Or, Variable
from tests.reference.logic import alternatives, variables


class Queries:
    """Draws formulas over facts, which are tuples of a relation and its arguments."""

    def __init__(self, facts, rng):
        self.facts, self.rng = sorted(facts), rng
        self.around = defaultdict(list)
        for fact in self.facts:
            for node in fact[1:]:
                self.around[node].append(fact)

    def draw(self, conditions, named=0.3, wrong=0.15):
        """A formula, and the variables that every one of its alternatives binds.

        `named` is the chance that a node stays a constant, and `wrong` that a term is changed.
        """
        self.named, self.wrong, self.terms = named, wrong, {}
        parts = [self._atom()]
        for _ in range(conditions - 1):
            parts.append(self.rng.choice([self._atom] * 4 + [self._or, self._not])())
        self.rng.shuffle(parts)
        formula = And(tuple(parts))
        ways = [variables(And(tuple(way)), negated=False) for way in alternatives(formula)]
        certain = set.intersection(*ways)
        negated = set().union(*(variables(part) for part in parts if isinstance(part, Not)))
        if negated & set.union(*ways) - certain:
            return self.draw(conditions, named, wrong)
        return formula, sorted(certain)

    def _atom(self):
        near = self.terms and self.rng.random() < 0.95
        pool = self.around[self.rng.choice(list(self.terms))] if near else self.facts
        relation, *nodes = self.rng.choice(pool)
        return Atom(relation, tuple(map(self._term, nodes)))

    def _term(self, node):
        if self.rng.random() < self.wrong:
            return self.rng.choice([*self.terms.values(), self.rng.choice(self.facts)[1]])
        if node not in self.terms:
            variable = Variable(f"v{len(self.terms)}")
            self.terms[node] = node if self.rng.random() < self.named else variable
        return self.terms[node]

    def _or(self):
        return Or((self._atom(), self._atom()))

    def _not(self):
        inner = self.rng.choice([self._atom] * 4 + [self._or, lambda: self._atom() & self._atom()])
        return Not(inner())


def small_facts(rng, nodes, count, relations):
    """Some facts over a few nodes. `relations` gives each relation's number of arguments."""
    names = [f"n{i}" for i in range(nodes)]
    drawn = rng.choices(sorted(relations), k=count)
    return {(relation, *rng.choices(names, k=relations[relation])) for relation in drawn}
