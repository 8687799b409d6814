import pytest

import semory
from semory import InputError, Network
from tests.reference.learning import TOWNS, towns

RULE = "lives_in(?x, ?y) if works_at(?x, ?a), based_in(?a, ?y)"


@pytest.mark.parametrize("query", ["lives_in(ada, ?x)", "lives_in(ada, ?t), town_in(?t, ?x)"])
def test_an_answer_comes_with_its_path_and_a_similar_case(query):
    reasons = towns().ask(query, "x").explanations[0].reasons
    assert {str(reason.missing) for reason in reasons} == {"lives_in(ada, lisbon)"}
    facts = {reason.text: list(map(str, reason.facts)) for reason in reasons}
    assert facts[RULE] == ["works_at(ada, bakery)", "based_in(bakery, lisbon)"]
    assert any(text.endswith("which is like ada") for text in facts)


def test_a_rule_reads_the_same_way_when_the_subject_is_asked_for():
    answers = towns().ask("lives_in(?x, lisbon)", top=20)
    ada = answers.explanations[answers.table["answer"].index_of("ada")]
    assert RULE in [reason.text for reason in ada.reasons]


def test_each_path_that_is_given_as_a_reason_holds_as_a_query():
    for explanation in towns().ask("speaks(ada, ?x)", top=4).explanations[1:]:
        for reason in explanation.reasons:
            if "?y" in reason.text:
                body = reason.text.partition(" if ")[2].replace("?x", "ada")
                exact = towns().ask(body, "y", "exact", top=0).table["answer"]
                assert explanation.answer in exact


def test_rules_are_listed_strongest_first_with_their_support():
    table = semory.learned_rules(towns(), "LIVES_IN", top=3).table
    assert table["strength"].is_sorted(descending=True)
    pairs = towns().ask(
        "lives_in(?x, ?y), works_at(?x, ?a), based_in(?a, ?y)", "x,y", "exact", top=0
    )
    assert table.filter(rule=RULE)["support"].item() == pairs.table.height
    married = semory.learned_rules(towns(), top=1).table.filter(relation="married_to")
    assert married["rule"].to_list() == ["married_to(?x, ?y) if married_to(?y, ?x)"]


def test_names_that_need_quotes_have_them():
    rows = [line.replace("_", " ").split(",") for line in TOWNS.read_text().splitlines()[1:]]
    rules = semory.learned_rules(semory.learn(Network.from_facts(rows)), "lives in").table["rule"]
    assert '"lives in"(?x, ?y) if "works at"(?x, ?a), "based in"(?a, ?y)' in rules


def test_mistakes_are_named():
    with pytest.raises(InputError, match="Did you mean 'lives_in'"):
        semory.learned_rules(towns(), "live_in")
    with pytest.raises(InputError, match="has not learned"):
        semory.learned_rules(Network.from_facts("likes(a, b)"))
