"""Paths, rules, comparisons and counts against pyoxigraph, SQLite and brute force."""

import random

import pytest

import semory
from semory.multichannel.notation.parser import parse_statements
from semory.multichannel.notation.syntax import (
    And,
    Atom,
    Not,
    PathAtom,
    Rule,
    Variable,
    conjuncts,
    variables_in,
)
from tests.reference import datalog, sparql
from tests.reference.logic import database
from tests.reference.random_queries import Queries, small_facts

pytestmark = pytest.mark.filterwarnings("ignore::semory.Notice")

VALUES = ["-3", "2", "10", "9.5", "1990-05-03", "1989-12-31"]


def rows_of(table, find):
    table = table.filter("exact") if "exact" in table.columns else table
    if not find:
        return [()] * table.height
    return table.select([f"?{name}" for name in find] if len(find) > 1 else "answer").rows()


def network_of(facts, rules=()):
    return semory.Network.from_facts([*(semory.atom(*fact) for fact in facts), *rules])


@pytest.mark.parametrize("seed", range(8))
def test_answers_and_counts_equal_pyoxigraph(seed, tmp_path):
    rng = random.Random(seed)
    facts = small_facts(rng, rng.randint(4, 9), rng.randint(8, 20), {"p": 2, "q": 2})
    facts |= {("v", subject, rng.choice(VALUES)) for _, subject, _ in sorted(facts)}
    (path := tmp_path / "facts.ttl").write_text(text := sparql.turtle(facts))
    network, store, queries = semory.read_facts(path), sparql.store_of(text), Queries(facts, rng)
    answered = 0
    for _ in range(80):
        formula, names = queries.draw(rng.randint(1, 3), named=rng.choice([0, 0.3]))
        formula = sparql.enriched(formula, names, rng, "pq", VALUES)
        names += [name for name in variables_in(formula) if name[0] == "r"]
        find = rng.sample(names, rng.randint(min(1, len(names)), min(2, len(names))))
        expected = sparql.sparql_answers(store, formula, find)
        for rule in ("exact", "graded"):
            ours = rows_of(network.ask(formula, find, rule, top=0).table, find)
            assert sorted(ours) == sorted(expected), (formula, find, rule)
        if names and set(names) == set(variables_in(formula, negated=False)):
            groups = find[1:]
            table = network.count(formula, groups, top=0).table
            ours = dict(zip(rows_of(table, groups), table["count"], strict=True))
            assert ours == sparql.sparql_counts(store, formula, groups), (formula, groups)
        answered += bool(expected)
    assert answered > 20


@pytest.mark.parametrize(
    "body",
    [
        "p(?x, ?z), far(?z, ?y)",
        "far(?x, ?z), p(?z, ?y)",
        "far(?x, ?z), far(?z, ?y)",
        "far(?x, ?z), p(?z, ?y), p(?x, ?_)",
        "p(?x, ?z), far+(?z, ?y), p(?_, ?y)",
    ],
)
def test_recursive_rules_equal_sqlite(body):
    rng = random.Random(0)
    facts = small_facts(rng, 40, 50, {"p": 2})
    network = network_of(facts, ["far(?x, ?y) if p(?x, ?y)", f"far(?x, ?y) if {body}"])
    expected = database((s, r, o) for r, s, o in facts).execute(
        "with recursive far(x, y) as "
        "(select s, o from fact union select x, o from far join fact on y = s) select * from far"
    )
    pairs = sorted(expected)
    assert rows_of(network.ask("far(?x, ?y)", "x,y", top=0).table, "xy") == pairs
    nodes = network.nodes.text.to_list()
    for form, ends in (("far({}, ?x)", pairs), ("far(?x, {})", sorted(p[::-1] for p in pairs))):
        table = network.ask_many(map(form.format, nodes), rule="exact", top=0).table
        assert [(nodes[query - 1], x) for query, x in table["query", "answer"].rows()] == ends


@pytest.mark.parametrize("seed", range(24))
def test_random_rules_equal_brute_force_and_are_proved(seed):
    rng = random.Random(seed)
    stored = {"p": 2, "q": 2, "gave": 3}
    nodes = [f"n{i}" for i in range(4)]
    facts = small_facts(rng, 4, 12, stored) | {("node", node, node) for node in nodes}
    strata = datalog.random_strata(rng, {"p": 2, "gave": 3}, nodes)
    network = network_of(facts, [*strata[0], *strata[1]])
    known = datalog.closure(facts, strata, nodes)
    for name, arity in {"a": 2, "b": 2, "c": 1, "d": 2, "e": 3, "q": 2}.items():
        for _ in range(4):
            terms = tuple(
                rng.choice([*map(Variable, "xyz"), rng.choice(nodes)]) for _ in range(arity)
            )
            path = arity == 2 and rng.random() < 0.3
            query = PathAtom(name, rng.choice("+*"), terms) if path else Atom(name, terms)
            find = variables_in(query)
            rule = Rule(Atom("", tuple(map(Variable, find))), query)
            expected = sorted(fact[1:] for fact in datalog.heads(rule, known, nodes))
            assert sorted(rows_of(network.ask(query, find, top=0).table, find)) == expected, query
        answers = network.ask(query, find, "exact", top=2)
        for row, why in zip(rows_of(answers.table, find), answers.explanations, strict=False):
            grounds = {(fact.atom.relation, *fact.atom.arguments) for fact in why.facts}
            assert grounds <= facts
            assert all(
                (step.fact.relation, *step.fact.arguments) in known for step in why.derivations
            )
            enough = datalog.closure(
                grounds, [[without_nots(step.rule) for step in why.derivations]], nodes
            )
            assert path or datalog.holds(query, dict(zip(find, row, strict=True)), enough, nodes)


def without_nots(rule):
    parts = conjuncts(rule.body)
    return Rule(rule.head, And(tuple(part for part in parts if not isinstance(part, Not))))


@pytest.mark.parametrize("seed", range(6))
def test_derived_facts_have_the_near_misses_that_stored_ones_would(seed):
    rng = random.Random(seed)
    nodes = [f"n{i}" for i in range(6)]
    facts = small_facts(rng, 6, 10, {"p": 2, "q": 2})
    text = """
        a(?x, ?y) if p+(?x, ?y), not q(?x, ?y)
        b(?x) if q(?x, ?w)
        c(?x, ?y, ?z) if p(?x, ?y), q(?y, ?z)
    """
    rules = parse_statements(text)[1]
    known = datalog.closure(facts, [rules], nodes)
    derived, stored, queries = network_of(facts, rules), network_of(known), Queries(known, rng)
    for _ in range(50):
        formula, names = queries.draw(rng.randint(1, 4))
        find = rng.sample(names, min(len(names), rng.choice([0, 1, 1, 1, 2])))
        tables = (network.ask(formula, find, top=0).table for network in (derived, stored))
        ours, theirs = (dict(t.filter(t["met"] > 0)["answer", "met"].rows()) for t in tables)
        assert ours == theirs, (formula, find)
