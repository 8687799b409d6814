import functools
import gc
import itertools
import random
import weakref
from pathlib import Path

import numpy as np
import pytest

import semory
from semory import InputError, Network, Notice
from semory.prediction.calibrating.fitting import Levels
from semory.prediction.calibrating.regression import Prior, Regression
from semory.prediction.calibrating.trials import sample
from semory.prediction.probabilities.calibration import logistic
from semory.prediction.probabilities.proofs import Proofs
from tests.reference.learning import TOWNS, fleet, towns


def score(network, query):
    return network.ask(query, new=True).table["score"][0]


def test_regression_recovers_weights_and_offsets_and_keeps_its_bounds():
    rng = np.random.default_rng(0)
    terms, group = rng.normal(0, 1, (20_000, 3)), np.arange(20_000) // 10_000
    marked = rng.random(20_000) < logistic(terms @ [2, -1, -1] + np.array([1, -1])[group])
    for least, expected in (-9, [2, -1, -1]), (0, [1.75, -0.85, 0]):
        prior = Prior(np.zeros(3), np.ones(3), np.array([-9, -9, least]))
        weights, offsets = Regression(terms, marked, np.ones(20_000), prior, group).fit()
        assert weights == pytest.approx(expected, abs=0.1)
        assert offsets == pytest.approx([1, -1], abs=0.2)


@pytest.mark.parametrize("dilution", [1.5, 4])
def test_the_curve_allows_for_true_facts_that_are_not_marked(dilution):
    rng = np.random.default_rng(1)
    true = logistic(rng.normal(0, 3, 40_000))
    marked = rng.random(len(true)) < true / dilution
    levels = Levels(np.log(true / (dilution - true)), marked, np.ones(len(true)))
    assert abs(logistic(np.interp(levels.levels, *levels.curve(dilution))) - true).mean() < 0.03
    assert 1 / levels.best_precision() == pytest.approx(dilution, rel=0.15)


def test_a_sample_stands_for_the_whole():
    rng = np.random.default_rng(2)
    weights = np.r_[rng.exponential(size=500) ** 3, 0]
    samples = [sample(weights, 100, rng) for _ in range(300)]
    assert all(95 <= len(places) <= 101 and 500 not in places for places, _ in samples)
    assert all(
        weights[places] @ counts == pytest.approx(weights.sum(), rel=0.03)
        for places, counts in samples
    )


@pytest.mark.parametrize(
    "proofs", ["a", "a a", "a b", "ab a", "ab ac", "ab ac d", "abc abd ae", "aa", "ab ba c"]
)
def test_proofs_that_share_events_have_the_probability_that_counting_worlds_gives(proofs):
    chance = dict(zip("abcde", [0.5, 0.3, 0.9, 0.2, 0.7], strict=True))
    rows = [
        functools.reduce(
            lambda row, event: row.needing(np.array([ord(event)]), np.array([chance[event]])),
            proof,
            Proofs.certain(1),
        )
        for proof in proofs.split()
    ]
    expected = sum(
        np.prod([p if holds else 1 - p for p, holds in zip(chance.values(), world, strict=True)])
        for world in itertools.product([True, False], repeat=5)
        if any(set(proof) <= set(itertools.compress(chance, world)) for proof in proofs.split())
    )
    table, group = Proofs.stacked(rows), np.zeros(len(rows), int)
    assert table.any_holds(group, 1) == pytest.approx([expected])
    group, fewer = table.condensed(group, 1)
    assert fewer.any_holds(group, 1) == pytest.approx([expected])


def test_a_rule_that_holds_of_few_makes_no_likely_fact_from_either_end():
    asked = score(fleet(), "drives(p1, make1)")
    assert asked < 0.06
    for query in "drives(p1, ?x)", "drives(?x, make1)":
        assert score(fleet(), query) == pytest.approx(asked)


@pytest.mark.parametrize("missing", [0.2, 0.5])
def test_scores_add_up_to_the_share_that_is_said_to_be_missing(missing):
    network = semory.learn(fleet(), missing=missing, reuse=fleet())
    assert network.learned.missing == missing
    expected = 100 * missing / (1 - missing) / 200
    # Missing facts of the other relations have no place to be, so some of their share comes here.
    assert 0.8 * expected < score(network, "drives(p1, make1)") < 2 * expected


def test_validation_facts_show_which_facts_go_missing():
    valid = [(f"p{n}", "drives", f"make{n % 10}") for n in range(1, 300, 3)]
    network = semory.learn(fleet(), valid=valid, missing=0.3, reuse=fleet())
    assert score(network, "drives(p2, make2)") > 0.7
    with pytest.warns(Notice, match="alone are 19.6% of the true facts"):
        semory.learn(fleet(), valid=valid, missing=0.01, reuse=fleet())


def clubs(kept):
    """Each member plays a club's games and lives in its town. Some facts are lost."""
    rng = random.Random(2)
    members = [(f"m{club}_{i}", club) for club in range(40) for i in range(8)]
    rows = [(f"club{club}", "based_in", f"town{club}") for club in range(40)]
    for member, club in members:
        rows += [(member, "joined", f"club{club}"), (member, "lives_in", f"town{club}")]
        rows += [(member, "plays", f"game{club}_{game}") for game in range(4)]
        rows += [(f"club{club}", "offers", f"game{club}_{game}") for game in range(4)]
    return Network.from_facts([row for row in sorted(set(rows)) if rng.random() < kept])


def test_the_share_of_missing_facts_is_estimated():
    whole, gappy = (semory.learn(clubs(kept)).learned for kept in (1, 0.8))
    assert whole.missing < 0.03
    assert gappy.missing == pytest.approx(0.2, abs=0.07)
    assert semory.learn(Network.from_facts("likes(a, b)")).learned.calibration.basis == "assumed"


@pytest.mark.parametrize(
    ("missing", "message"), [(20, "write 0.2"), (1, "below 1"), (-1, "0 to 1")]
)
def test_a_share_that_cannot_be_is_refused(missing, message):
    with pytest.raises(InputError, match=message):
        semory.learn(towns(), missing=missing)


def test_what_one_graph_taught_serves_another_that_lacks_some_relations(tmp_path):
    rows = [line.split(",") for line in TOWNS.read_text().splitlines()[1:]]
    other = Network.from_facts([(f"x{s}", r, f"x{o}") for s, r, o in rows if r != "married_to"])
    semory.save(semory.learn(other, reuse=towns()), tmp_path / "other")
    best = semory.load(tmp_path / "other").ask("lives_in(xada, ?x)").table.row(0, named=True)
    assert (best["answer"], best["score"] > 0.3) == ("xlisbon", True)
    with pytest.warns(Notice, match="no rules for 'owns'"):
        semory.learn(other.with_facts("owns(xada, xbakery)"), reuse=tmp_path / "other", missing=0.1)
    with pytest.raises(InputError, match="none of these facts' relations"):
        semory.learn(Network.from_facts("owns(a, b)"), reuse=towns())
    with pytest.raises(InputError, match="has not learned"):
        semory.learn(towns(), reuse=other)


def test_a_network_of_the_release_is_calibrated_anew():
    old = semory.load(Path(__file__).parents[1] / "files" / "format-1" / "towns.semory")
    first = old.ask("lives_in(?x, town0)", new=True).table.row(0, named=True)
    assert 0.1 < first["score"] < 0.99
    assert score(old, f"lives_in({first['answer']}, town0)") == pytest.approx(first["score"])


def test_what_was_built_for_a_network_goes_with_it_and_waits_for_no_collector():
    gc.disable()
    try:
        grown = towns().with_facts("works_at(zoe, dairy)")
        grown.ask("lives_in(zoe, ?t), town_in(?t, ?x)", "x")
        scorer = grown.learned.scorer(grown)
        built = [weakref.ref(each) for each in (scorer, scorer.gatherer, scorer.links.back)]
        del grown, scorer
        assert [each() for each in built] == [None] * 3
    finally:
        gc.enable()
