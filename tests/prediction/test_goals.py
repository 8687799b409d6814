"""Paths, rules, comparisons and relation variables on a learned network."""

import random

import pytest

import semory
from semory.multichannel.notation.syntax import variables_in
from tests.reference import sparql
from tests.reference.learning import towns
from tests.reference.random_queries import Queries


def inferred(network, query, find=None):
    table = network.ask(query, find, top=0).table.filter(exact=False)
    return dict(table.select("answer", "score").iter_rows())


def test_an_analogy_is_completed_by_a_missing_fact():
    home = towns().ask("lives_in(ben, ?x)").table["answer"][0]
    answers = towns().ask(f"?r(ben, {home}), ?r(ada, ?x)")
    assert answers.table.row(0, named=True)["answer"] == "lisbon"
    direct = inferred(towns(), "lives_in(ada, ?x)")["lisbon"]
    assert answers.table["score"][0] == pytest.approx(direct, abs=0.02)
    assert str(answers.explanations[0].reasons[0].missing) == "lives_in(ada, lisbon)"


def test_the_relation_itself_may_be_inferred():
    found = inferred(towns(), "?r(ada, lisbon)")
    assert max(found, key=found.get) == "lives_in"


def test_paths_and_rules_narrow_down_what_is_inferred():
    network = towns().with_facts("portuguese_town(?t) if town_in(?t, portugal)")
    direct = inferred(network, "lives_in(ada, ?x)")["lisbon"]
    for condition in ("town_in+(?x, portugal)", "portuguese_town(?x)", "?x != porto"):
        found = inferred(network, f"lives_in(ada, ?x), {condition}")
        assert found["lisbon"] == pytest.approx(direct, abs=0.02)
        assert found.get("milan", 0) < 0.01 or condition == "?x != porto"
    assert inferred(network, "lives_in(ada, ?x), not portuguese_town(?x)")["lisbon"] == 0


def test_a_derived_fact_is_exact_and_an_exception_is_not_inferred():
    rule = "lives_in(?x, ?t) if works_at(?x, ?w), based_in(?w, ?t), not commutes(?x, ?t)"
    network = towns().with_facts([rule, "commutes(ben, paris)"])
    assert network.ask("lives_in(ada, lisbon)").table["answer"][0] == "yes"
    assert inferred(network.with_facts("commutes(ada, lisbon)"), "lives_in(ada, lisbon)") == {
        "unlikely": 0
    }


def test_a_rule_that_does_not_apply_leaves_a_fact_as_likely_as_it_was():
    rule = "lives_in(?x, ?t) if works_at(?x, ?w), based_in(?w, ?t), not works_at(?x, bakery)"
    before, after = (
        inferred(each, "lives_in(ada, ?x)") for each in (towns(), towns().with_facts(rule))
    )
    assert after["lisbon"] == pytest.approx(before["lisbon"], abs=0.02)


def test_close_misses_keep_their_order_and_scores_stay_probabilities():
    network = towns().with_facts("age(ada, 20) age(ben, 29) age(gus, 35) age(sam, 3)")
    table = network.ask("age(?x, ?_a), ?_a > 30", top=4).table
    assert table["answer"].to_list() == ["gus", "ben", "ada", "sam"]
    assert table["score"][1:].max() < 0.5


@pytest.mark.filterwarnings("ignore::semory.Notice")
def test_random_queries_keep_their_exact_answers_and_are_explained():
    rng = random.Random(0)
    network = towns().with_facts(
        ["near(?a, ?b) if town_in(?a, ?c), town_in(?b, ?c)", "on(?x, map) if near(?x, ?_)"]
    )
    facts = {(fact.atom.relation, *fact.atom.arguments) for fact in network.facts()}
    queries = Queries(facts | {("near", "lisbon", "porto"), ("on", "lisbon", "map")}, rng)
    for _ in range(40):
        formula, names = queries.draw(rng.randint(1, 3), named=0.4)
        formula = sparql.enriched(formula, names, rng, ["married_to", "near"], ["5", "lisbon"])
        names += [name for name in variables_in(formula) if name[0] == "r"]
        find = rng.sample(names, min(len(names), rng.choice([1, 1, 2])))
        exact = network.ask(formula, find, "exact", top=5).table.filter("exact")
        answers = network.ask(formula, find, top=5)
        assert answers.table.filter("exact")["answer"].equals(exact["answer"]), formula
        assert answers.table["score"].is_between(0, 1).all()
        assert len(answers.explanations) == answers.table.height


@pytest.mark.parametrize("format", ["table", "csv", "json"])
def test_learned_rules_read_back_as_rules(format, run, tmp_path):
    semory.save(towns(), saved := tmp_path / "towns.semory")
    (listing := tmp_path / f"rules.{format}").write_text(run("rules", saved, "--format", format)[1])
    with pytest.warns(semory.Notice, match="taken as certain"):
        network = towns().with_facts(listing)
    assert list(network.rules) == semory.learned_rules(towns()).table["rule"].to_list()
    if format == "table":
        assert "lisbon" in network.ask("lives_in(ada, ?x)", rule="exact").table["answer"]


def test_learned_rules_of_one_place_and_many_place_facts_read_back():
    network = semory.Network.from_facts(
        "blue(a) twin(a, b) gave(a, ball, c)"
        "is(?x, ?y) if twin(?a, ?x), is(?a, ?y)  thanks(?x, ?y) if gave.3(?a, ?x), gave.1(?a, ?y)"
    )
    assert network.ask("blue(?x)").table["answer"].to_list() == ["a", "b"]
    assert network.ask("thanks(c, ?x)").table["answer"].to_list() == ["a"]
