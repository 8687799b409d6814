from pathlib import Path

import numpy as np
import pytest

import semory
from semory import Cohort, InputError, Lesion
from semory.attractor import _graded, storage
from semory.tasks.battery import administer
from tests.reference import graded


@pytest.fixture(scope="module")
def model():
    return semory.train(preset="clinical", tuning=False, learn="one", held_out=False)


@pytest.fixture(scope="module")
def quiet():
    return semory.train(preset="clinical", concepts=(3, 5), noise=0)


def naming(model, lesion, repeats=10):
    return (model.response_kinds(lesion, repeats) == 0).mean()


@pytest.mark.parametrize("severity", [0, 0.3, 0.6])
@pytest.mark.parametrize("follows", [False, True])
def test_the_kernel_follows_its_equation(quiet, severity, follows):
    damaged, rest = quiet.lesion("memory", severity), quiet.semantics.rest
    patients, given = damaged.patients(None, range(1), 0), quiet.semantics.patterns - rest
    last = np.roll(quiet.semantics.patterns, 1, axis=0) if follows else None
    plain = graded.relax(
        damaged.weights("memory"), rest, given, quiet.settings.dynamics, _graded.RATE, 50, last
    )
    early = patients.drive("test", given, last, sweeps=3)
    assert np.abs(early.states[0] - plain[3]).max() < 0.01
    trials = patients.drive("test", given, last)
    assert np.abs(trials.states[0] - plain[-1]).mean() < 0.03
    left = np.linalg.norm(plain - plain[-1], axis=2) / np.linalg.norm(plain[-1] - rest, axis=1)
    assert np.median(np.abs(trials.time[0] - (left > _graded.LEFT).sum(axis=0))) < 1.2


def test_the_delta_rule_is_each_units_regression_on_the_others(monkeypatch):
    monkeypatch.setattr(storage, "_OVERLEARNING", 0)
    patterns = semory.Semantics.ultrametric((2, 4), units=30, m=0.2).patterns
    rows, margins = patterns - patterns.mean(axis=0), np.linspace(0.8, 1.2, 8)
    counts, step = storage.delta(patterns, margins)
    plain = graded.ridge_without_self(rows, margins[:, None] * rows, storage._DECAY)
    assert np.allclose(counts * step, plain, atol=1e-4)


def test_only_a_large_domain_is_set_aside():
    small, large = (semory.Semantics.ultrametric((2, 5, n), units=400) for n in (2, 20))
    rows = small.patterns - small.rest
    assert np.array_equal(storage.within_domains(rows), rows)
    rows = large.patterns - large.rest
    finer, domain = storage.within_domains(rows), rows[:100].mean(axis=0)
    assert np.linalg.norm(finer[:100].mean(axis=0)) < 0.05 * np.linalg.norm(domain)
    assert np.allclose(finer[0] - finer[1], rows[0] - rows[1], atol=0.2)


def test_an_intact_model_names_and_a_blank_cue_is_not_named(model):
    assert model.sites[3:] == ("word-semantic", "semantic-name")
    assert naming(model, Lesion("memory", 0)) > 0.98
    blank = model.trials_from(np.zeros((5, model.memory.units)), Lesion("memory", 0), range(9), 0)
    assert (blank.named == -1).all()
    assert (blank.states == model.semantics.rest).all()


@pytest.mark.parametrize("damage", ["cut", "remove", "noise", "shrink", "trial-noise"])
@pytest.mark.parametrize("site", ["hidden-semantic", "memory", "semantic-name"])
def test_every_damage_costs_names_by_degrees(model, site, damage):
    mild, severe = (naming(model, Lesion(site, s, damage)) for s in (0.02, 0.9))
    assert mild > 0.9 > 0.5 > severe


@pytest.mark.parametrize("rule", ["krauth-mezard", lambda rows: np.linalg.pinv(rows) @ rows])
def test_other_storage_rules_serve_graded_units(rule):
    other = semory.train(preset="clinical", concepts=(4, 7), rule=rule)
    assert naming(other, Lesion("memory", 0)) > 0.8 > naming(other, Lesion("memory", 0.6))


def test_training_says_what_the_intact_model_confuses():
    with pytest.warns(semory.Notice, match="bicycle as car"):
        semory.train(preset="clinical", norms=Path(__file__).parents[2] / "examples" / "norms.csv")


def test_only_correct_trials_are_timed_and_damage_slows_them(model):
    intact, damaged = (
        administer("naming", Cohort(model, Lesion("memory", s), range(5))) for s in (0, 0.3)
    )
    assert (np.isnan(damaged["time"]) == ~damaged["exemplar"]).all()
    assert np.nanmean(damaged["time"]) > 1.2 * np.nanmean(intact["time"])


def test_a_patient_does_not_depend_on_the_others(model):
    for lesion in (Lesion("memory", 0.3), Lesion("hidden-semantic", 0.5, "trial-noise")):
        together, alone = (model.trials(lesion, repeats) for repeats in (range(4), range(2, 3)))
        assert np.allclose(together.states[2], alone.states[0], atol=0.02)
        assert (together.named[2] == alone.named[0]).all()


def test_trial_noise_leaves_the_weights_and_needs_the_preset(model):
    noisy = model.lesion("hidden-semantic", 0.7, "trial-noise")
    assert np.array_equal(noisy.weights("hidden-semantic"), model.weights("hidden-semantic"))
    assert naming(noisy, Lesion("memory", 0)) < 0.8
    with pytest.raises(InputError, match="Only the clinical preset"):
        semory.train(concepts=(2, 3)).lesion("memory", 0.3, "trial-noise")


@pytest.mark.parametrize("damage", ["cut", "remove", lambda w, severity, rng: 0 * w])
def test_features_aim_a_lesion(model, damage):
    visual = np.array(model.semantics.types) == "visual"
    before, after = (
        each.weights("memory")
        for each in (model, model.lesion("memory", 1, damage, features="Visual"))
    )
    assert not after[visual].any()
    assert not after[:, visual].any()
    assert np.allclose(after[~visual][:, ~visual], before[~visual][:, ~visual], atol=1e-5)
    words = model.lesion("word-semantic", 1, damage, features="visual").weights("word-semantic")
    assert (words.any(axis=0) == (~visual & model.weights("word-semantic").any(axis=0))).all()


def test_features_that_cannot_aim_are_refused(model, quiet):
    with pytest.raises(InputError, match=r"No feature is of type 'smell'.*'functional'"):
        model.lesion("memory", 0.3, features="smell")
    with pytest.raises(InputError, match="no semantic units"):
        model.lesion("input-hidden", 0.3, features="visual")
    with pytest.raises(InputError, match="feature type"):
        quiet.lesion("memory", 0.3, features="visual")


@pytest.mark.parametrize(("site", "severity"), [("memory", 0.4), ("semantic-name", 0.7)])
def test_relearning_restores_treated_names(model, site, severity):
    damaged, treated = model.lesion(site, severity), ["deer", "harp", "hat"]
    before, after = (
        (semory.name(each, treated, treated).table["kind"] == "correct").sum()
        for each in (damaged, damaged.relearn(treated))
    )
    assert before < after == 3
    assert not damaged.relearn(treated).weights(site)[~damaged.spared[site]].any()


def test_a_saved_model_answers_the_same(model, tmp_path):
    damaged = model.lesion("word-semantic", 0.6, features="visual").lesion("memory", 0.3)
    semory.save(damaged, tmp_path / "model.semory")
    loaded = semory.load(tmp_path / "model.semory")
    assert loaded.settings == model.settings
    assert semory.name(loaded).table.equals(semory.name(damaged).table)
    one, other = (Cohort(each, Lesion("memory", 0)).word_meanings() for each in (damaged, loaded))
    assert np.array_equal(one, other)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": 0.1}, "Only the clinical preset has 'noise'"),
        ({"rule": "delta"}, "Only the clinical preset"),
        ({"preset": "clinic"}, "clinical"),
        ({"preset": "clinical", "gain": 0}, "gain must be from"),
        ({"preset": "clinical", "noise": float("nan")}, "noise must be from"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        semory.Settings(**options)
