"""What follows from rules, found by trying every binding until nothing is new."""

import itertools

from semory.multichannel.notation.syntax import (
    And,
    Atom,
    Comparison,
    Not,
    OpenAtom,
    Or,
    PathAtom,
    Rule,
    Variable,
    variables_in,
)


def closure(facts, strata, nodes):
    """Facts are tuples of a relation and its arguments. A `not` looks only at earlier strata."""
    facts = set(facts)
    for rules in strata:
        while new := {fact for rule in rules for fact in heads(rule, facts, nodes)} - facts:
            facts |= new
    return facts


def heads(rule, facts, nodes):
    names = variables_in(rule.head & rule.body, negated=False)
    for values in itertools.product(nodes, repeat=len(names)):
        binding = dict(zip(names, values, strict=True))
        if holds(rule.body, binding, facts, nodes):
            yield rule.head.relation, *_ground(rule.head, binding)


def holds(formula, binding, facts, nodes):
    if isinstance(formula, And | Or):
        every = all if isinstance(formula, And) else any
        return every(holds(part, binding, facts, nodes) for part in formula.parts)
    if isinstance(formula, Not):
        own = [name for name in variables_in(formula.part) if name not in binding]
        choices = (
            dict(zip(own, v, strict=True)) for v in itertools.product(nodes, repeat=len(own))
        )
        return not any(holds(formula.part, binding | more, facts, nodes) for more in choices)
    terms = _ground(formula, binding)
    if isinstance(formula, Comparison):
        return {"!=": terms[0] != terms[1], "<": terms[0] < terms[1]}[formula.operator]
    if isinstance(formula, OpenAtom):
        return any(fact[1:] == terms for fact in facts)
    if isinstance(formula, PathAtom):
        reached, frontier = {terms[0]} if formula.steps == "*" else set(), {terms[0]}
        while frontier:
            frontier = {b for a in frontier for b in nodes if (formula.relation, a, b) in facts}
            frontier, reached = frontier - reached, reached | frontier
        return terms[1] in reached
    return (formula.relation, *terms) in facts


def _ground(part, binding):
    return tuple(binding[t.name] if isinstance(t, Variable) else t for t in part.arguments)


def random_strata(rng, stored, nodes):
    """Two strata of safe rules. `stored` gives each stored relation's number of arguments."""
    strata, lower = [], dict(stored)
    for derived in ({"a": 2, "b": 2, "c": 1}, {"d": 2, "e": 3, "q": 2}):
        lower.pop("q", None)
        known = lower | derived
        chosen = [*derived, *rng.choices(list(derived), k=3)]
        strata.append([_rule(rng, head, known, lower, nodes) for head in chosen])
        lower = known
    return strata


def _rule(rng, head, known, lower, nodes):
    x, y, z = variables = [Variable(name) for name in "xyz"]

    def atom(relations, terms):
        name = rng.choice(list(relations))
        arguments = tuple(
            rng.choice(terms if rng.random() < 0.9 else nodes) for _ in range(known[name])
        )
        path = known[name] == 2 and rng.random() < 0.25
        return PathAtom(name, rng.choice("++*"), arguments) if path else Atom(name, arguments)

    if known[head] == 2 and rng.random() < 0.3:
        steps = [head, rng.choice([name for name in known if known[name] == 2])]
        rng.shuffle(steps)
        return Rule(Atom(head, (x, y)), Atom(steps[0], (x, z)) & Atom(steps[1], (z, y)))
    parts = [atom(rng.choice([known, lower]), variables) for _ in range(rng.randint(1, 3))]
    bound = [Variable(name) for name in variables_in(And(tuple(parts)))] or nodes
    if rng.random() < 0.3:
        parts.append(Not(atom(lower, [*bound, Variable("w")])))
    if rng.random() < 0.2:
        parts.append(Or((atom(known, bound), atom(known, bound))))
    if rng.random() < 0.2 and bound is not nodes:
        parts.append(
            Comparison(rng.choice(["!=", "<"]), (rng.choice(bound), rng.choice(bound + nodes)))
        )
    terms = tuple(rng.choice(bound if rng.random() < 0.9 else nodes) for _ in range(known[head]))
    return Rule(Atom(head, terms), And(tuple(parts)))
