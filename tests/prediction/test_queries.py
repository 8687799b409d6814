import random

import numpy as np
import pytest

import semory
from semory import InputError, LimitError, Network
from tests.reference.learning import TOWNS, towns
from tests.reference.random_queries import Queries, small_facts


def scores(query, find=None, network=None):
    table = (network or towns()).ask(query, find, top=0).table.filter(exact=False)
    return dict(table.select("answer", "score").iter_rows())


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("lives_in(ada, ?t), town_in(?t, ?x)", "portugal"),
        ("lives_in(ada, ?t), town_in(?t, ?c), language(?c, ?x)", "portuguese"),
        ("lives_in(?x, lisbon), works_at(?x, bakery), not speaks(?x, english)", "ada"),
        ("lives_in(ada, ?x) or lives_in(ben, ?x)", "lisbon"),
        ("lives_in(ada, ?x), works_at(ada, ?w), based_in(?w, ?x)", "lisbon"),
        (
            "town_in(?x, ?c), not lives_in(ben, ?x), (lives_in(ada, ?x) or language(?x, french))",
            "lisbon",
        ),
    ],
)
def test_any_link_of_a_whole_query_may_be_the_missing_one(query, best):
    found = scores(query, "x")
    assert found[best] > 0.3
    assert found[best] >= 0.5 * max(found.values())


def test_a_stored_fact_under_not_rules_an_answer_out():
    assert scores("lives_in(ada, ?x), not based_in(bakery, ?x)")["lisbon"] == 0
    assert scores("lives_in(ada, ?x), not based_in(dairy, ?x)")["lisbon"] > 0.3


def test_a_likely_fact_under_not_counts_against_an_answer():
    plain, denied = (
        scores(f"lives_in(ada, lisbon), not lives_in({who})")
        for who in ("ada, milan", "ada, lisbon")
    )
    assert 0.5 < plain["likely"] < scores("lives_in(ada, lisbon)")["likely"]
    assert denied == {"unlikely": 0}


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("lives_in(ada, lisbon)", "likely"),
        ("lives_in(?x, lisbon)", "ada"),
        ("lives_in(?x, ?y)", "ada, lisbon"),
        ("lives_in(ada, lisbon), works_at(ada, bakery)", "likely"),
        ("works_at(?x, bakery), lives_in(?x, lisbon)", "ada"),
        ("works_at(?x, ?_w), based_in(?_w, ?y), lives_in(?x, ?y)", "ada, lisbon"),
        ("lives_in(ada, lisbon), lives_in(ada, lisbon)", "likely"),
        ("lives_in(ada, ?x), lives_in(ada, lisbon)", "lisbon"),
        ("lives_in(ada, lisbon) or lives_in(ada, lisbon)", "likely"),
        ("lives_in(ada, lisbon), (lives_in(ada, lisbon) or speaks(ada, french))", "likely"),
        ("lives_in(ada, lisbon), works_at(?_p, bakery)", "likely"),
        ("lives_in(ada, ?x), based_in(?_w, ?x), works_at(?_p, ?_w)", "lisbon"),
    ],
)
def test_one_fact_has_one_score_however_it_is_asked(query, answer):
    find = "x,y" if "?y" in query else None
    assert scores(query, find)[answer] == pytest.approx(scores("lives_in(ada, ?x)")["lisbon"])


def test_a_missing_fact_counts_once_though_many_stored_paths_follow_it():
    towns_of_ada = np.array(list(scores("lives_in(ada, ?x)").values()))
    asked = scores("lives_in(ada, ?_t), based_in(?_w, ?_t), works_at(?_p, ?_w)")["likely"]
    assert towns_of_ada.max() <= asked <= 1.01 * (1 - np.prod(1 - towns_of_ada))


def test_both_ends_agree_on_every_fact_that_is_not_unlikely():
    both = [
        (score, scores(f"speaks(?x, {language})")[person])
        for person in towns().ask("works_at(?x, ?_w)", rule="exact", top=0).table["answer"]
        for language, score in list(scores(f"speaks({person}, ?x)").items())[:1]
    ]
    likely = [pair for pair in both if max(pair) >= 0.1]
    assert len(likely) >= 4
    assert all(one == pytest.approx(other) for one, other in likely)


def test_new_leaves_out_the_exact_answers_and_counts_the_others():
    for network in towns(), semory.read_facts(TOWNS):
        query = "lives_in(?x, lisbon), works_at(?x, bakery)"
        others = network.ask(query, top=0).table.filter(exact=False)[:3]
        new = network.ask(query, top=3, new=True).table
        assert new["answer", "score"].equals(others["answer", "score"])
        assert new["rank"].to_list() == (others["rank"] - others["rank"][0] + 1).to_list()
        assert network.ask("works_at(ada, bakery)", new=True).table.is_empty()
    with pytest.raises(InputError, match="has no others"):
        towns().ask(query, rule="exact", new=True)


def test_only_a_network_that_infers_answers_likely_or_unlikely():
    queries = ["works_at(ada, bakery)", "lives_in(ada, lisbon)", "lives_in(ada, turin)"]
    assert towns().ask_many(queries).table["answer"].to_list() == ["yes", "likely", "unlikely"]
    assert towns().ask_many(queries, rule="exact").table["answer"].to_list() == ["yes", "no", "no"]


def test_several_variables_and_no_name():
    query = "lives_in(?x, ?y), works_at(?x, ?w), based_in(?w, ?y)"
    whole = towns().with_facts(semory.read_facts(TOWNS.with_stem("towns-test")).facts())
    true = set(whole.ask(query, "x,y", "exact", top=0).table["answer"])
    assert len(true.intersection(list(scores(query, "x,y"))[:15])) >= 12


def test_a_hopeless_query_claims_little():
    assert max(scores("lives_in(ben, ?x), town_in(?x, italy)").values()) < 0.1


def test_near_misses_of_a_many_place_fact_are_listed():
    network = semory.learn(Network.from_facts("gave(a, book, c), gave(d, pen, f)"))
    assert set(scores("gave(a, ?x, f)", network=network)) == {"book", "pen"}


def test_top_cuts_the_list_and_changes_nothing_else():
    for query in "speaks(?x, italian)", "lives_in(?x, ?_t), town_in(?_t, italy)":
        whole = towns().ask(query, top=0).table
        assert towns().ask(query, top=30).table.equals(whole[:30])


@pytest.mark.parametrize("seed", range(3))
def test_queries_of_every_shape_keep_exact_answers_first_and_explain_from_stored_facts(seed):
    rng = random.Random(seed)
    facts = small_facts(rng, 12, 70, {"r": 2, "s": 2, "p": 1, "q": 1, "g": 3})
    network = semory.learn(Network.from_facts([semory.atom(*fact) for fact in sorted(facts)]))
    stored, queries = set(network.facts()), Queries(facts, rng)
    for _ in range(40):
        query, variables = queries.draw(rng.randint(1, 4))
        find = rng.sample(variables, min(len(variables), rng.choice([1, 1, 2])))
        table = network.ask(query, find, top=0).table
        exact = network.ask(query, find, "exact", top=0).table.filter(exact=True)["answer"]
        rest = table[len(exact) :]
        assert set(table["answer"][: len(exact)]) == set(exact)
        assert table["answer"].is_unique().all()
        assert not rest["exact"].any()
        assert rest["score"].is_between(0, 1).all()
        assert (np.diff(rest["score"]) <= 0).all()
        for explanation in network.ask(query, find, top=len(exact) + 2).explanations[len(exact) :]:
            for reason in explanation.reasons:
                assert reason.missing not in stored
                assert set(reason.facts) <= stored


def test_a_query_whose_search_would_explode_is_refused():
    query = "lives_in(ada, ?x)"
    for depth in range(12):
        query = f"(based_in(?w{depth}, ?x), ({query})) or lives_in(ada, ?x)"
    with pytest.raises(LimitError, match="too large to infer"):
        towns().ask(query, "x")
