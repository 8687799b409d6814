"""Queries with paths, comparisons and relation variables, as pyoxigraph answers them."""

import itertools
import re

import pyoxigraph as ox

from semory.multichannel.notation.syntax import (
    And,
    Comparison,
    Not,
    OpenAtom,
    PathAtom,
    Variable,
    rewritten,
    variables_in,
)
from tests.reference.logic import alternatives

XSD = "http://www.w3.org/2001/XMLSchema#"
_TYPES = {r"-?\d+": "integer", r"-?\d+\.\d+": "decimal", r"\d{4}-\d\d-\d\d": "date"}


def term_of(name):
    """A name as Turtle and SPARQL write it. Numbers and dates are typed literals."""
    kind = next((kind for form, kind in _TYPES.items() if re.fullmatch(form, name)), None)
    return f'"{name}"^^<{XSD}{kind}>' if kind else f"<x:{name}>"


def turtle(facts):
    return "".join(f"{term_of(s)} {term_of(r)} {term_of(o)} .\n" for r, s, o in facts)


def store_of(text):
    store = ox.Store()
    store.load(text, ox.RdfFormat.TURTLE)
    return store


def where(formula, term=term_of):
    """A graph pattern. `term` spells a name."""

    def spelt(given):
        return str(given) if isinstance(given, Variable) else term(given)

    def line(part):
        if isinstance(part, Not):
            return f"filter not exists {where(part.part, term)}"
        first, second = map(spelt, part.arguments)
        if isinstance(part, Comparison):
            return f"filter ({first} {part.operator} {second})"
        return f"{first} {spelt(part.relation)}{getattr(part, 'steps', '')} {second} ."

    ways = (f"{{ {' '.join(map(line, way))} }}" for way in alternatives(formula))
    return f"{{ {' union '.join(ways)} }}"


def sparql_answers(store, formula, find, term=term_of, name=lambda t: t.value.removeprefix("x:")):
    if not find:
        return {()} if store.query(f"ask {where(formula, term)}") else set()
    wanted = " ".join(f"?{each}" for each in find)
    rows = store.query(f"select distinct {wanted} {where(formula, term)}")
    return {tuple(map(name, row)) for row in rows}


def sparql_counts(store, formula, find, term=term_of, name=lambda t: t.value.removeprefix("x:")):
    """For each group, how many distinct bindings there are of the variables outside any `not`."""
    every = " ".join(f"?{each}" for each in variables_in(formula, negated=False))
    groups = " ".join(f"?{each}" for each in find)
    inner = f"select distinct {every} {where(formula, term)}"
    query = f"select (count(*) as ?n) {groups} {{ {inner} }}" + f" group by {groups}" * bool(find)
    return {tuple(map(name, rest)): int(n.value) for n, *rest in map(list, store.query(query))}


def enriched(formula, bound, rng, paths, values, open_share=0.15):
    """A formula with some of its atoms made paths or open, and perhaps with comparisons."""
    relations = itertools.cycle(["r0", "r0", "r1"])

    def change(atom):
        if atom.relation in paths and rng.random() < 0.5:
            return PathAtom(atom.relation, rng.choice("++*"), atom.arguments)
        return atom

    parts = list(rewritten(formula, change).parts)
    for place, part in enumerate(parts):
        if hasattr(part, "roles") and rng.random() < open_share:
            parts[place] = OpenAtom(Variable(next(relations)), part.arguments)
    while bound and rng.random() < 0.35:
        left = Variable(rng.choice(bound))
        if rng.random() < 0.3:
            test = Comparison(rng.choice(["=", "!="]), (left, Variable(rng.choice(bound))))
        else:
            sides = (left, rng.choice(values))[:: rng.choice([1, 1, -1])]
            test = Comparison(rng.choice(["<", "<=", ">", ">=", "="]), sides)
        parts.append(test)
    return And(tuple(parts))
