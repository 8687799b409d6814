import re

import pytest

import semory
from semory import InputError, Network
from semory.prediction.explaining import counting
from tests.reference.learning import TOWNS, fleet, random_rows, towns

RULE = "lives_in(?x, ?y) if works_at(?x, ?a), based_in(?a, ?y)"


@pytest.mark.parametrize("query", ["lives_in(ada, ?x)", "lives_in(ada, ?t), town_in(?t, ?x)"])
def test_an_answer_comes_with_its_path_and_a_similar_case(query):
    reasons = towns().ask(query, "x").explanations[0].reasons
    assert {str(reason.missing) for reason in reasons} == {"lives_in(ada, lisbon)"}
    facts = {reason.text: list(map(str, reason.facts)) for reason in reasons}
    assert facts[RULE] == ["works_at(ada, bakery)", "based_in(bakery, lisbon)"]
    assert any(text.endswith("which is like ada") for text in facts)


def test_the_stored_and_the_inferred_facts_of_an_answer_make_one_chain():
    query = "works_at(?x, bakery), lives_in(?x, ?t), town_in(?t, ?c), language(?c, ?_l)"
    answers = towns().ask(query, "x,c", new=True)
    why = answers.explanations[answers.table["answer"].index_of("ada, portugal")]
    assert why.fails == ("lives_in(?x, ?t)",)
    assert "town_in(lisbon, portugal)" in map(str, why.facts)
    why = towns().ask("lives_in(?p, ?t), town_in(?t, ?c), married_to(?p, ?_q)", "p", new=True)
    assert all(len(each.facts) + len(each.fails) == 3 for each in why.explanations)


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


def recount(network, rule):
    """A rule's support and total, from exact queries."""
    head, body = rule.split(" if ")
    find = "x,y" if "?y" in head else "x"
    queries = f"{head}, {body}", body
    return tuple(network.ask(query, find, "exact", top=0).table.height for query in queries)


def crowd():
    """A random graph, with more subjects than a word has bits, loops, and a relation's inverse."""
    rows = random_rows(3, 90, 450, 3)
    inverses = [(o, "back", s) for s, r, o in rows if r == "r0"]
    return semory.learn(Network.from_facts(rows + inverses[1:]))


@pytest.mark.parametrize("learned", [towns, fleet, crowd])
def test_every_number_in_the_rules_and_the_reasons_can_be_recounted(learned):
    network = learned()
    for _, rule, strength, *counts in semory.learned_rules(network, top=4).table.rows():
        assert (tuple(counts), strength) == (recount(network, rule), counts[0] / counts[1])
    facts = [(str(f.atom.relation), *f.atom.arguments) for f in network.facts()]
    some = facts[:: len(facts) // 6]
    queries = [query for r, s, o in some for query in (f"{r}({s}, ?x)", f"{r}(?x, {o})")]
    explanations = network.ask_many(queries, top=2, new=True).explanations
    reasons = [reason for each in explanations for reason in each.reasons]
    assert len(reasons) > 20
    for reason in reasons:
        part, whole = map(int, re.findall(r"(?<= )\d+", reason.count))
        assert reason.strength == part / whole
        if " if " in reason.text:
            assert (part, whole) == recount(network, reason.text)
        elif names := re.fullmatch("the case of (.*), which is like (.*)", reason.text):
            case, node = names.groups()
            own = [fact for fact in facts if node in fact[1:]]
            theirs = [(r, case, o) if s == node else (r, s, case) for r, s, o in own]
            assert (part, whole) == (sum(fact in facts for fact in theirs), len(own))


def test_those_with_no_fact_of_the_relation_are_counted_too():
    text = str(fleet().ask("drives(p1, make1)").explanations[0])
    assert "drives(?x, make1) if works_at(?x, firm1), true of 10 in 30" in text
    assert "fleet(?a, ?y), true of 100 in 300 (0.33)" in text


def test_a_rule_with_too_many_pairs_to_count_is_listed_without_numbers(monkeypatch):
    monkeypatch.setattr(counting, "_BUDGET", 0)
    monkeypatch.setattr(counting, "_SUBJECTS_IN_A_CALL", 1)
    table = semory.learned_rules(towns().with_facts("speaks(zoe, french)"), "lives_in", 2).table
    assert table["strength", "support", "pairs"].rows() == [(None, None, None)] * 2


def test_names_that_need_quotes_have_them():
    rows = [line.replace("_", " ").split(",") for line in TOWNS.read_text().splitlines()[1:]]
    rules = semory.learned_rules(semory.learn(Network.from_facts(rows)), "lives in").table["rule"]
    assert '"lives in"(?x, ?y) if "works at"(?x, ?a), "based in"(?a, ?y)' in rules


def test_mistakes_are_named():
    with pytest.raises(InputError, match="Did you mean 'lives_in'"):
        semory.learned_rules(towns(), "live_in")
    with pytest.raises(InputError, match="has not learned"):
        semory.learned_rules(Network.from_facts("likes(a, b)"))
