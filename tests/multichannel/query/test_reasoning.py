"""Paths, rules, comparisons, counts and relation variables, as a user meets them."""

import json
from pathlib import Path

import pytest

import semory
from semory import LimitError, Network, Notice, QueryError
from semory.core.kernels import Kernel
from semory.multichannel.query import budget
from semory.multichannel.query.rules import tabling

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture(scope="module")
def zoo():
    return semory.read_facts(EXAMPLES / "zoo.txt")


def exact(network, query, find=None):
    return network.ask(query, find, "exact", top=0).table["answer"].to_list()


def listed(network, query, find=None):
    return network.ask(query, find, top=0).table["answer"].to_list()


def chain(length):
    return Network.from_facts([(f"n{i}", "next", f"n{i + 1}") for i in range(length)])


def test_nearer_nodes_come_first_and_a_shortest_chain_explains(zoo):
    assert listed(zoo, "is_a+(tweety, ?x)") == ["canary", "bird", "animal"]
    why = zoo.with_facts("is_a(tweety, bird)").ask("is_a+(tweety, animal)").explanations[0]
    assert list(map(str, why.facts)) == ["is_a(tweety, bird)", "is_a(bird, animal)"]


def test_a_cycle_leads_back_to_its_start():
    ring = Network.from_facts("p(a, b) p(b, c) p(c, a) p(c, d)")
    assert exact(ring, "p+(?x, ?x)") == ["a", "b", "c"]
    assert len(ring.ask("p+(a, a)").explanations[0].facts) == 3


def test_a_relation_may_still_end_in_a_plus():
    network = Network.from_facts('B+(ann) a+(x, y) "part of"(x, y) "part of"(y, z)')
    assert exact(network, "B+(?who)") == ["ann"]
    assert exact(network, "a+(x, ?y)") == ["y"]
    assert exact(network, '"part of"+(x, ?y)') == ["y", "z"]


def test_an_exception_blocks_inheritance_and_is_shown(zoo):
    assert exact(zoo, "can(?x, fly)") == ["bird", "canary", "tweety"]
    why = zoo.ask("can(pingu, fly)").explanations[0]
    assert list(map(str, why.against)) == ["is_a(pingu, penguin)", "never(penguin, fly)"]


def test_near_misses_go_through_rules(zoo):
    table = zoo.ask("can(?x, swim), lives_in(?x, ?_), is_a+(?x, bird)", top=0).table
    met = dict(table["answer", "met"].rows())
    assert (met["pingu"], met["penguin"], met["tweety"], met["shark"]) == (3, 2, 2, 1)


def test_answers_follow_edits_and_survive_saving(zoo, tmp_path):
    freed = zoo.without_facts("never(penguin, fly)").with_facts("is_a(Aaron, canary)")
    semory.save(freed, tmp_path / "zoo.semory")
    flying = ["Aaron", "bird", "canary", "penguin", "pingu", "tweety"]
    with pytest.warns(Notice, match="No fact or rule has 'never'"):
        assert exact(semory.load(tmp_path / "zoo.semory"), "can(?x, fly)") == flying
    assert exact(freed, "can(?x, fly)") == flying
    assert exact(zoo.without_facts(zoo.rules[0]), "can(?x, fly)") == ["bird"]
    assert exact(zoo.lesion(1.0), "can(?x, fly)") == []


def test_a_pattern_may_have_a_variable_for_its_relation(zoo):
    assert len(zoo.without_facts("?r(pingu, ?_)")) == len(zoo) - 3


def test_a_rule_may_bring_names_of_its_own():
    network = Network.from_facts("dog(rex) says(?x, woof) if DOG(?x)\nloud(?x) if says(?x, woof).")
    assert exact(network, "says(rex, ?x)") == ["woof"]
    assert listed(network, "says(?x, Woof), loud(?x)") == ["rex"]
    assert listed(network, "dog(woof)") == ["no"]
    assert "loud" in network.activate("loud(?x)").table["channel"]


def test_rules_may_come_before_any_fact(monkeypatch):
    monkeypatch.setattr(Kernel, "patience", 1e9)  # Interpreted, a kernel checks its bounds.
    with pytest.warns(Notice, match="never holds"):
        assert listed(Network.from_facts("p(?x, a) if q+(?x, a), ?_(?x, b)"), "p*(?x, a)") == ["a"]


def test_a_head_may_have_a_variable_for_its_relation():
    network = Network.from_facts(
        "symmetric(wed) wed(al, bo) likes(al, cy) ?r(?y, ?x) if symmetric(?r), ?r(?x, ?y)"
    )
    assert exact(network, "?r(?x, al)") == ["wed, bo"]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (
            "a(?x) if n(?x), not b(?x)  b(?x) if c(?x)  c(?x) if a(?x)  d(?x) if a(?x)",
            r"through a 'not'.*\n  a\(\?x\) if n.*\n  b\(\?x\) if c.*\n  c\(\?x\) if a\(\?x\)$",
        ),
        ("p(?x, ?y) if n(?x), n(?y), not p+(?y, ?x)", "through a 'not'"),
        ("p(?x, ?y) if n(?x), n(?y), not ?r(?y, ?x)", "through a 'not'"),
        ("a(?x, ?y) if n(?x)", r"In the rule a\(\?x, \?y\).*\?y is in the head"),
        ("a(?x) if not n(?x)", "is in the head"),
        ("a(?x) if n(?x), ?y > 3", r"\?y is compared"),
        ("a+(?x, ?y) if n(?x), n(?y)", "cannot be a path"),
        ("a(?x, time=now) if n(?x)", "named role"),
        ("?r(?y, ?x) if ?r(?x, ?y)", "which relations"),
        ("a(?x) when n(?x)", "needs 'if'"),
    ],
)
def test_rules_without_a_clear_meaning_are_refused(rules, message):
    with pytest.raises(QueryError, match=message):
        Network.from_facts("n(one)").with_facts(rules)


@pytest.mark.parametrize(
    "body", ["next(?x, ?z), far(?z, ?y)", "far(?x, ?z), next(?z, ?y), ?x != ?y"]
)
def test_a_question_costs_what_it_touches(body, monkeypatch):
    monkeypatch.setattr(budget, "MOST_ROWS", 200_000)
    network = chain(3_000).with_facts(f"far(?x, ?y) if next(?x, ?y)  far(?x, ?y) if {body}")
    assert len(exact(network, "far(n2990, ?y)")) == 10
    with pytest.raises(LimitError, match="partial answers"):
        network.count("far(?x, ?y)")


def test_a_long_proof_needs_no_deep_recursion():
    network = chain(400).with_facts("on(n0)  on(?y) if on(?x), next(?x, ?y)")
    why = network.ask("on(n400)").explanations[0]
    assert (len(why.facts), len(why.derivations)) == (401, 400)


def test_a_tower_of_rules_is_answered_or_refused():
    rules = [f"p{i + 1}(?x) if p{i}(?x), not q(?x, ?_)" for i in range(tabling.DEEPEST + 1)]
    network = Network.from_facts(["p0(a) q(b, b)", *rules])
    assert listed(network, f"p{tabling.DEEPEST}(?x)") == ["a"]
    with pytest.raises(LimitError, match="deep at most"):
        network.ask(f"p{tabling.DEEPEST + 1}(?x)")


@pytest.mark.parametrize(
    "test",
    ["?y>=1990", "?y >=1990", "1990<=?y", "1989.5 < ?y < 1e4", "not ?y < 1990", '?y >= "1990".'],
)
def test_spellings_of_a_comparison_agree(zoo, test):
    assert exact(zoo, f"born(?x, ?y), {test}", "x") == ["bruce", "pingu"]


@pytest.mark.parametrize(
    ("left", "operator", "right"),
    [
        ("9", "<", "10"),
        ("007", "=", "7.0"),
        ("9007199254740993", ">", "9007199254740992"),
        ("9007199254740993", "!=", "9007199254740992"),
        ("1e400", ">", "1e399"),
        ("1990/5/3", "=", "3 May 1990"),
        ("1990-05-03T01:00:00+02:00", "<", "1990-05-03"),
        ("1990-05", "<", "May 2, 1990"),
        ("Zed", "<", "ada"),
        ("1990", "!=", "1990-01-01"),
        ("<a>", "!=", "<b>"),
    ],
)
def test_values_compare_by_their_sort(left, operator, right):
    network = Network.from_facts([("l", "is", left), ("r", "is", right)])
    opposite = {"<": ">=", ">": "<=", "=": "!=", "!=": "="}[operator]
    for sign, answer in ((operator, "yes"), (opposite, "no")):
        assert listed(network, f"is(l, ?_a), is(r, ?_b), ?_a {sign} ?_b") == [answer]
        assert listed(network, f'is(l, ?_a), ?_a {sign} "{right}"') == [answer]


def test_typed_literals_that_clash_are_still_compared(tmp_path):
    (path := tmp_path / "a.ttl").write_text(
        "@prefix x: <http://www.w3.org/2001/XMLSchema#> .\n"
        '<x:a> <x:v> 1990 . <x:b> <x:v> "1990"^^x:gYear . <x:c> <x:v> "2.5e3"^^x:double .'
    )
    assert exact(semory.read_facts(path), "v(?x, ?_v), 1000 < ?_v < 2000") == ["a", "b"]


@pytest.mark.parametrize(
    ("value", "message"),
    [("unknown", "'unknown' is a name"), ("1991-02-03", "is a date"), ("1,200", "in two ways")],
)
def test_values_that_cannot_be_compared_are_mentioned(value, message):
    network = Network.from_facts([("a", "born", value), ("b", "born", "1995")])
    with pytest.warns(Notice, match=message):
        assert exact(network, "born(?x, ?_y), ?_y > 1990") == ["b"]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("born(?x, ?_y), ?_y > 3/4/1990", "two ways"),
        ("born(?x, ?_y), ?x != pingo", "Did you mean 'pingu'"),
        ("?x > 3", "an atom must say what it is"),
        ("born(?x, ?_), 1 < 2", "Expected|needs a"),
        ("?r+(pingu, ?x)", "name of its relation"),
        ("?r(a, b, ?x)", "one or two"),
        ("is_b+(pingu, ?x)", "Did you mean 'is_a'"),
        ("cannot(?x)", "takes 2 arguments, not 1"),
    ],
)
def test_mistakes_are_named(zoo, query, message):
    with pytest.raises(QueryError, match=message):
        zoo.ask(query)


def test_closer_values_rank_higher_on_both_sides_of_a_range():
    years = {"a": 1950, "b": 1989, "c": 1995, "d": 2003, "e": 2100}
    network = Network.from_facts([(who, "born", str(year)) for who, year in years.items()])
    table = network.ask("born(?x, ?_y), 1990 <= ?_y <= 2000").table
    assert table["answer", "met"].rows() == [("c", 3), ("b", 2), ("d", 2), ("a", 2), ("e", 2)]


def test_failing_only_a_comparison_comes_before_other_near_misses(zoo):
    assert listed(zoo, "is_a+(?x, bird), born(?x, ?_y), ?_y > 2000")[:2] == ["pingu", "tweety"]


def test_an_analogy_has_near_misses(zoo):
    table = zoo.ask("?r(tweety, cage), ?r(pingu, ?x)").table
    assert table["answer", "exact"].rows()[0] == ("antarctica", True)
    assert "penguin" in table.filter(exact=False, met=1)["answer"]


def test_a_batch_of_mixed_kinds_equals_its_queries_one_by_one(zoo):
    atoms = [
        "is_a(?x, bird)",
        "is_a+(?x, bird)",
        "is_a*(?x, fish)",
        "can(?x, fly)",
        "can+(?x, swim)",
    ]
    texts = [f"{atom}, born(?x, ?_y), ?_y > {year}" for atom in atoms for year in (1950, 2000)]
    together = zoo.ask_many(texts * 2, workers=1).table
    for number, text in enumerate(texts, 1):
        assert together.filter(query=number).drop("query").equals(zoo.ask(text).table.drop("query"))


def test_counts(zoo, run):
    assert zoo.count(["can(?x, ?y)", "can(?x, ?_)", "can(?x, cage)"]).table["count"].to_list() == [
        17,
        9,
        0,
    ]
    code, out, error = run(
        "ask",
        EXAMPLES / "zoo.txt",
        "can(?x, ?y)",
        "--count",
        "--find",
        "y",
        "--top",
        "2",
        "--format",
        "csv",
    )
    assert (code, out.split()) == (0, ["query,answer,count", "1,breathe,9", "1,swim,5"])
    assert "Groups not shown: 1" in error


def test_rdfs_follows_edits_and_takes_an_ontology_from_another_file(tmp_path, run):
    network = semory.read_facts(EXAMPLES / "zoo.ttl").with_rdfs()
    assert exact(network, "type(?x, Animal), caresFor(ada, ?x)") == ["pingu"]
    assert exact(network.with_facts("subPropertyOf(caresFor, knows)"), "knows(ada, ?x)") == [
        "pingu"
    ]
    (more := tmp_path / "more.csv").write_text("subject,relation,object\nAnimal,subClassOf,Thing\n")
    words = "type(?x, Thing)", "--with", more, "--rdfs", "--count", "--format", "json"
    assert json.loads(run("ask", EXAMPLES / "zoo.ttl", *words)[1]) == [{"query": 1, "count": 2}]


def test_rules_and_comparisons_take_labels():
    network = Network.from_facts("P1(Q1, Q2) P1(Q2, Q3)").with_labels(
        {"P1": "parent", "Q1": "Ada", "Q2": "Bo", "Q3": "Cy"}
    )
    network = network.with_facts("elder(?x) if parent+(Ada, ?x), ?x != Bo")
    assert network.ask("elder(?x)").table["answer", "label"].rows() == [("Q3", "Cy")]
    assert network.count("?r(?x, ?y)", "r").table.rows() == [(1, "P1", 2, "parent")]


def test_derived_facts_tell_namesakes_apart(tmp_path):
    (path := tmp_path / "a.ttl").write_text(
        "@prefix s: <http://www.w3.org/2000/01/rdf-schema#> .\n"
        "<x:rex> a <x:Dog> . <x:Dog> s:subClassOf <x:Animal> ; <x:tag> <tag:Animal> ."
    )
    with pytest.warns(Notice, match="is taken for"):
        assert exact(semory.read_facts(path).with_rdfs(), "type(?x, Animal)") == ["rex"]


def test_the_query_may_follow_the_added_files(run):
    words = "--with", EXAMPLES / "zoo_rules.txt", "older(?x, pingu), born(?x, ?y), ?y < 1950"
    assert "tweety" in run("ask", EXAMPLES / "zoo.txt", *words)[1]


def test_queries_with_different_answer_variables_share_a_table(zoo):
    queries = ["born(pingu, ?x)", "?r(?x, 1990)", "?p(tweety, ?y), ?y = cage"]
    table = zoo.with_labels({"1990": "that year"}).ask_many(queries, rule="exact").table
    assert table["answer", "?x", "?p", "label"].rows() == [
        ("1990", None, None, "that year"),
        ("born, pingu", "pingu", None, None),
        ("lives_in, cage", None, "lives_in", None),
    ]


def test_a_misspelt_name_in_a_rule_is_mentioned(zoo):
    with pytest.warns(Notice, match=r"the name 'brid', so it never holds in: winged"):
        assert exact(zoo.with_facts("winged(?x) if is_a+(?x, brid)"), "winged(?x)") == []
