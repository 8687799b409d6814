"""Damage and storage rules as plain functions."""

import numpy as np
import pytest

import semory
from semory import Hopfield, InputError, Lesion, Notice, TrainingError
from semory.attractor.damage import DAMAGES, cut, remove_recurrent
from semory.attractor.storage import RULES

PATTERNS = np.random.default_rng(0).choice([-1, 1], (6, 61))


def halve(weights, severity, rng):
    return weights * (1 - severity * (rng.random(weights.shape) < 0.5))


def prune(weights, severity, rng):
    return np.where(np.abs(weights) < np.quantile(np.abs(weights), severity), 0, weights)


def hebb(patterns):
    return patterns.T @ patterns / patterns.shape[1]


def projection(patterns):
    return np.linalg.pinv(patterns) @ patterns


@pytest.fixture(scope="module")
def model():
    return semory.train(concepts=(3, 4))


@pytest.mark.parametrize("site", semory.Settings().sites)
def test_a_function_gets_and_gives_weights_by_sender(model, site):
    before = model.weights(site)
    ratios = model.lesion(site, 0.3, halve).weights(site)[before != 0] / before[before != 0]
    assert set(ratios.round(2)) == {0.7, 1}
    assert ratios.mean() == pytest.approx(0.85, abs=0.01)
    raised = model.lesion(site, 0, lambda w, s, rng: w + (np.arange(len(w)) == 3)[:, None])
    added = raised.weights(site) - before
    assert added[3, 4:] == pytest.approx(1, abs=1e-4)
    assert added[3, 3] == pytest.approx(0 if site == "memory" else 1, abs=1e-4)
    assert np.abs(np.delete(added, 3, axis=0)).max() < 1e-4


def test_a_model_lists_its_sites(model):
    assert model.sites == model.settings.sites == ("input-hidden", "hidden-semantic", "memory")
    assert model.lesion("memory + input-hidden", 0.1).lesions[0].site == "input-hidden+memory"
    assert (model.weights("memory") == model.memory.weights.T).all()
    with pytest.raises(InputError, match="mean 'memory'"):
        model.trials(Lesion("memry", 0.1))


@pytest.mark.parametrize("damage", [*DAMAGES.values(), remove_recurrent])
def test_a_stack_of_built_in_damage_is_one_plain_call_after_another(damage):
    weights, rng = np.random.default_rng(0).normal(size=(7, 7)), np.random.default_rng(1)
    plain = [damage(weights, 0.4, rng) for _ in range(3)]
    assert (damage(weights, 0.4, np.random.default_rng(1), (3,)) == plain).all()
    assert (plain[0] != plain[1]).any()


def test_a_built_in_function_is_its_name():
    assert Lesion("memory", 0.3, cut) == Lesion("memory", 0.3, "cut")


def test_cutting_by_a_function_keeps_zero_fields_exact():
    memory = Hopfield.store(PATTERNS, "hebb")
    cues = np.random.default_rng(1).choice([-1, 1], (200, 61))
    assert (cues @ memory.counts == 0).any()
    for same in (memory.lesion(0.5, lambda w, s, rng: w * 1), Hopfield.store(PATTERNS, hebb)):
        assert (same.recall(cues).states == memory.recall(cues).states).all()


def test_repeats_stand_alone_and_progressive_ones_nest(model):
    lesion = Lesion("hidden-semantic+memory", 0.95, halve)
    together = model.trials(lesion, range(4)).states
    assert (model.trials(lesion, range(3, 4)).states == together[3]).all()
    assert (together[2] != together[3]).any()
    mild, severe = (model.lesion("input-hidden", s, halve, progressive=True) for s in (0.2, 0.4))
    intact = model.weights("input-hidden")
    assert (
        (mild.weights("input-hidden") == intact) == (severe.weights("input-hidden") == intact)
    ).all()


@pytest.mark.parametrize("site", ["hidden-semantic", "memory"])
def test_what_a_function_sets_to_zero_stays_lost(model, site):
    hurt = model.lesion(site, 0.6, prune)
    lost = (hurt.weights(site) == 0) & (model.weights(site) != 0)
    assert lost.mean() > 0.3
    for later in (hurt.relearn(model.concepts), hurt.lesion(site, 0, lambda w, s, rng: w + 1)):
        assert (later.weights(site) != hurt.weights(site)).any()
        assert not later.weights(site)[lost].any()


def in_place(weights, severity=0, rng=None):
    weights *= 0.5
    return weights


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (in_place, "in_place tried to change"),
        (lambda w, *_: w[:3], r"returned an array of shape \(3, 61\).*shape \(61, 61\)"),
        (lambda w, *_: None, "returned None"),
        (lambda w, *_: w.T @ w * np.nan, "row 0, column 0 .* is nan"),
        (lambda w, *_: w.T @ w * 1j, "complex"),
        (lambda: 1, r"must take \((weights, severity, rng|patterns)\)"),
    ],
)
def test_faulty_functions_are_named(function, message):
    with pytest.raises(InputError, match=message):
        Hopfield.store(PATTERNS).lesion(0.5, function)
    with pytest.raises(InputError, match=message):
        Hopfield.store(PATTERNS, function)


def test_a_functions_own_error_is_left_as_it_is():
    with pytest.raises(TypeError, match="len"):
        Hopfield.store(PATTERNS, lambda patterns: len(3))


@pytest.mark.parametrize("name", RULES)
def test_a_built_in_rule_works_as_a_users(name):
    wrapped = Hopfield.store(PATTERNS, lambda patterns: RULES[name](patterns))
    np.testing.assert_allclose(wrapped.weights, Hopfield.store(PATTERNS, name).weights, atol=1e-6)


def test_a_rule_that_leaves_patterns_unstable():
    with pytest.raises(TrainingError, match="hebb"), pytest.warns(Notice, match="The rule hebb"):
        semory.train(concepts=(3, 4), rule=hebb)
    table = semory.capacity([hebb, "hebb", projection], 40, 1).table
    assert table["rule"].to_list() == ["hebb", "hebb", "projection"]
    assert table["load"][0] == table["load"][1] < table["load"][2]


def test_a_saved_model_keeps_the_weights_and_the_names(tmp_path):
    hurt = semory.train(concepts=(3, 4), rule=projection).lesion("memory", 0.8, prune)
    semory.save(hurt, tmp_path / "model")
    loaded = semory.load(tmp_path / "model")
    assert (repr(loaded), str(loaded.settings.rule)) == (repr(hurt), "projection")
    further = (each.lesion("memory", 0.3, "noise").trials().states for each in (hurt, loaded))
    assert np.array_equal(*further)
    with pytest.raises(InputError, match="only the name of prune"):
        loaded.lesioned(loaded.lesions[0], 0, 0)
