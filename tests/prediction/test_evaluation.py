import numpy as np
import pytest

import semory
from semory import InputError, Network, Notice
from semory.prediction.listing.discrimination import accuracy
from tests.reference.learning import TOWNS, towns

TEST = [tuple(line.split(",")) for line in TOWNS.with_stem("towns-test").read_text().split()[1:]]


def rank_by_asking(network, fact, missing, true):
    subject, relation, object_ = fact
    query = f"{relation}({subject}, ?x)" if missing == "object" else f"{relation}(?x, {object_})"
    answer, place = (object_, 2) if missing == "object" else (subject, 0)
    table = network.ask(query, top=0).table
    scores = dict(table.filter(exact=False).select("answer", "score").iter_rows())
    rivals = [
        s for name, s in scores.items() if (*fact[:place], name, *fact[place + 1 :]) not in true
    ]
    return 1 + sum(s > scores[answer] for s in rivals) + rivals.count(scores[answer]) / 2


def test_ranks_are_those_that_asking_gives_with_other_true_answers_passed_over():
    test, known = TEST[::2], TEST[1::2]
    result = semory.evaluate(towns(), test, [known])
    rows = result.ranks.rows()
    ranks = np.array([rank_by_asking(towns(), row[:3], row[3], set(TEST)) for row in rows])
    assert len(rows) == 2 * len(test)
    assert result.ranks["rank"].to_list() == ranks.tolist()
    both = result.table.row(2, named=True)
    assert both["mrr"] == pytest.approx((1 / ranks).mean())
    assert both["hits@3"] == pytest.approx((ranks <= 3).mean())
    assert both["mrr"] > 0.8


def test_ties_take_their_mean_rank():
    network = towns().with_facts([(name, "works_at", "dairy") for name in ("x1", "x2", "x3")])
    ranks = semory.evaluate(network, [("x2", "lives_in", "turin")]).ranks
    shared = network.ask("lives_in(?x, turin)", top=0).table.filter(exact=False)
    assert ranks["rank"][1] == 1 + (shared["answer"].index_of("x1")) + 1


def test_a_fact_with_an_unknown_name_is_a_miss():
    test = [
        ("ada", "lives_in", "lisbon"),
        ("nobody", "lives_in", "lisbon"),
        ("ada", "owns", "lyon"),
    ]
    with pytest.warns(Notice, match="count as misses: 2. It lacks 'nobody', 'owns'"):
        result = semory.evaluate(towns(), test)
    assert result.table.row(0)[:4] == ("object", 3, pytest.approx(1 / 3), pytest.approx(1 / 3))
    with pytest.warns(Notice):
        assert semory.evaluate(towns(), test[1:]).table["mrr"].to_list() == [0, 0, 0]


def test_other_test_facts_never_reach_the_scores():
    alone = semory.evaluate(towns(), TEST[:1]).ranks
    among = semory.evaluate(towns(), TEST).ranks.join(
        alone[:, :4], alone.columns[:4], maintain_order="left"
    )
    assert among["first_score"].to_list() == alone["first_score"].to_list()


def test_the_first_answer_is_the_one_that_asking_gives():
    row = semory.evaluate(towns(), [("ada", "lives_in", "turin")]).ranks.row(0, named=True)
    asked = towns().ask("lives_in(ada, ?x)").table.row(0, named=True)
    assert (row["first"], row["first_right"]) == (asked["answer"], False)
    assert row["first_score"] == pytest.approx(asked["score"])


def test_a_test_fact_that_is_stored_is_pointed_out():
    with pytest.warns(Notice, match="already stores"):
        assert semory.evaluate(towns(), [("lyon", "town_in", "france")]).table["mrr"][2] == 1


def test_threads_change_nothing():
    one, three = (semory.evaluate(towns(), TEST, workers=count) for count in (1, 3))
    assert one.ranks.equals(three.ranks)


def test_a_network_that_has_not_learned_is_refused():
    with pytest.raises(InputError, match="semory learn"):
        semory.evaluate(Network.from_facts("likes(a, b)"), [("b", "likes", "a")])


def test_names_that_would_need_quotes_in_a_query_are_evaluated():
    names = ['"a', "007", "?x", "And", "b, c(d)", "not", "“e”"]
    network = towns().with_facts([(name, "works_at", "dairy") for name in names])
    ranks = semory.evaluate(network, [(name, "lives_in", "turin") for name in names]).ranks
    assert ranks["rank"].to_list()[: len(names)] == [1] * len(names)


def test_false_facts_give_the_auc_of_the_scores_that_predict_gives():
    false = [(s, "lives_in", "milan") for s in ("ada", "ben", "kim", "sam")] + [TEST[0][::-1]]
    with pytest.warns(Notice, match="lacks score 0: 1"):
        table = semory.evaluate(towns(), TEST, false=[*false, ("nobody", "speaks", "french")]).table
    high, low = (semory.predict(towns(), facts=each).table["score"] for each in (TEST, false))
    auc = np.mean([(a > b) + (a == b) / 2 for a in high for b in [*low, 0]])
    assert table["auc"].to_list() == [None, None, pytest.approx(auc)]
    assert (auc > 0.9, table["accuracy"][2] > 0.85) == (True, True)
    with pytest.warns(Notice, match="both true and false: 1"):
        semory.evaluate(towns(), TEST, false=TEST[:1])


def test_accuracy_has_a_threshold_for_each_relation_but_gains_nothing_from_noise():
    rng, truth, relations = np.random.default_rng(0), np.arange(60) < 30, np.arange(60) % 2
    noise = [accuracy(rng.random(60), truth, relations) for _ in range(50)]
    assert np.mean(noise) == pytest.approx(0.5, abs=0.04)
    assert accuracy(0.1 + 0.1 * truth + 0.5 * relations, truth, relations) == 1
