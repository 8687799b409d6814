import random

import pytest

import semory
from semory import InputError, Network, Notice
from semory.prediction.listing import scoring, search
from semory.prediction.probabilities import atoms
from tests.reference.learning import TOWNS, towns

ROWS = [tuple(line.split(",")) for line in TOWNS.read_text().split()[1:]]
TEST = [tuple(line.split(",")) for line in TOWNS.with_stem("towns-test").read_text().split()[1:]]


def scores(predictions):
    return {tuple(fact): score for *fact, score in predictions.table.rows()}


def asked(network, facts):
    return network.ask_many([f"{r}({s}, {o})" for s, r, o in facts]).table["score"].to_list()


def test_the_list_is_the_head_of_what_asking_every_question_gives():
    every = [(s, r) for s in towns().nodes.text for r in towns().predicates.text]
    table = towns().ask_many([f"{r}({s}, ?x)" for s, r in every], top=3, new=True).table
    listed = scores(semory.predict(towns(), top=40))
    assert list(listed.values()) == pytest.approx(
        table["score"].sort(descending=True)[:40].to_list()
    )
    assert list(listed.values()) == pytest.approx(asked(towns(), listed))
    assert len(set(list(listed)[:15]) & set(TEST)) >= 12


def test_searching_from_the_end_with_fewer_nodes_finds_the_same_likely_facts(monkeypatch):
    whole = semory.predict(towns(), top=15).table
    monkeypatch.setattr(search, "_EVERY_QUERY", 0)
    monkeypatch.setattr(search, "_NODES_IN_A_SWEEP", 4)
    monkeypatch.setattr(search, "_SPARE_LEADERS", 0)
    assert semory.predict(towns(), top=15, workers=3).table.equals(whole)


def test_relations_and_top_choose_what_is_listed():
    table = semory.predict(towns(), ["SPEAKS", "lives_in"], top=0).table
    assert set(table["relation"]) == {"speaks", "lives_in"}
    longer = semory.predict(towns(), ["speaks", "lives_in"], top=table.height + 1).table
    assert (longer[:-1].equals(table), longer["score"][-1] < 0.01) == (True, True)
    assert semory.predict(towns(), "speaks").table.height == 20


def test_a_stored_fact_is_scored_as_a_network_without_it_would():
    stored = scores(semory.predict(towns(), stored=True, top=0))
    assert (set(stored), list(stored.values())) == (set(ROWS), sorted(stored.values()))
    for s, r, o in random.Random(0).sample(ROWS, 12):
        rest = towns().without_facts([(s, r, o)] + [(o, r, s)] * (r == "married_to"))
        assert [stored[s, r, o]] == pytest.approx(asked(rest, [(s, r, o)]))
    given = scores(semory.predict(towns(), facts=ROWS[::9] + TEST))
    assert given == pytest.approx(
        {fact: stored[fact] for fact in ROWS[::9]}
        | dict(zip(TEST, asked(towns(), TEST), strict=True))
    )


def test_a_wrong_fact_stands_out_though_many_are_hidden_at_once(monkeypatch):
    monkeypatch.setattr(scoring, "_INDEXED_LINKS", 0)
    monkeypatch.setattr(scoring, "_FEWEST_FOLDS", 20)
    network = towns().with_facts("lives_in(yann, milan)")
    worst = semory.predict(network, "lives_in", 3, stored=True)
    assert ("yann", "lives_in", "milan") in scores(worst)
    for reasons in worst.reasons:
        assert all(reason.missing not in reason.facts for reason in reasons)


def test_a_fact_with_an_unknown_name_is_listed_last_with_no_score():
    given = [("nobody", "lives_in", "lisbon"), ("ada", "owns", "lyon"), TEST[0]]
    with pytest.warns(Notice, match="no score: 2. It lacks 'nobody', 'owns'"):
        found = semory.predict(towns(), facts=given)
    assert found.table["score"].is_null().to_list() == [False, True, True]
    assert [bool(each) for each in found.reasons] == [True, False, False]


def test_a_given_fact_may_use_labels_or_another_letter_case_as_a_query_may():
    network = towns().with_labels({"ada": "Ada Lovelace"})
    table = semory.predict(network, facts=[("Ada Lovelace", "LIVES_IN", "Lisbon")]).table
    fact = "ada", "lives_in", "lisbon"
    assert table.rows() == [(*fact, *asked(network, [fact]), "Ada Lovelace", None)]


def test_reasons_are_those_that_asking_gives():
    found = semory.predict(towns(), top=3)
    for (s, r, o), reasons in zip(scores(found), found.reasons, strict=True):
        assert reasons == towns().ask(f"{r}({s}, {o})").explanations[0].reasons


def test_one_place_facts_and_the_missing_half_of_a_mutual_one_are_listed():
    facts = [f"{p}({kind}{i})" for kind in "ab" for p in (kind, 2 * kind) for i in range(25)]
    facts += [f"met(a{i}, b{i}), met(b{i}, a{i})" for i in range(25)]
    network = semory.learn(Network.from_facts(", ".join([*facts, "gave(a0, a1, a2)"])), missing=0.1)
    listed = scores(semory.predict(network.with_facts("a(tom), met(a1, a2)"), top=5))
    assert listed.keys() >= {("a2", "met", "a1"), ("tom", "aa", None)}
    with pytest.raises(InputError, match="one or two places"):
        semory.predict(network, "gave")


def test_a_fact_that_follows_from_a_rule_is_not_missing():
    network = towns().with_facts("lives_in(?x, lisbon) if works_at(?x, bakery)")
    ada = "ada", "lives_in", "lisbon"
    listed = scores(semory.predict(network, "lives_in", top=12))
    assert (ada in listed, len(listed)) == (False, 12)
    assert list(listed.values()) == pytest.approx(asked(network, listed))
    assert scores(semory.predict(network, facts=[ada])) == {ada: 1}


def test_a_query_with_no_name_finds_what_predict_finds_or_says_why_not(monkeypatch):
    table = towns().ask("speaks(?x, ?y)", "x,y", new=True).table
    listed = semory.predict(towns(), "speaks", 10).table
    assert table["score"].to_list() == pytest.approx(listed["score"].to_list())
    monkeypatch.setattr(atoms, "_WIDEST_BEAM", 5)
    with pytest.warns(Notice, match="only for the 5 nodes") as notices:
        towns().ask("speaks(?x, ?y)", "x,y", new=True)
    assert len(notices) == 1


def test_a_cluster_gives_what_threads_give():
    distributed = pytest.importorskip("distributed")
    local, steps = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}, []
    with distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **local) as cluster:
        there = semory.predict(
            towns(), scheduler=cluster, progress=lambda *step: steps.append(step)
        )
    assert there.table.equals(semory.predict(towns()).table)
    assert (steps == sorted(steps), steps[-1]) == (True, (1000, 1000))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"relations": "live_in"}, "Did you mean 'lives_in'"),
        ({"top": -1}, "top must be"),
        ({"stored": True, "facts": TEST}, "not both"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        semory.predict(towns(), **options)
