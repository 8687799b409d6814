import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from semory.studies.patients.designs import Design
from semory.studies.patients.emulator import Emulator, as_shares, normalised
from semory.studies.patients.healthy import least_healthy
from semory.studies.patients.likelihood import FREEDOM, Likelihood, which_failed
from semory.studies.patients.measures import with_choices
from tests.reference import patient_likelihood as reference


@given(st.integers(0, 1_000), st.integers(1, 4))
def test_any_mix_of_tasks_follows_students_t(seed, count):
    random = np.random.default_rng(seed)
    roots = random.normal(0, 0.05, (3, 5, 5))
    emulator = Emulator(random.random((3, 5)), roots @ roots.mT)
    taken, small = random.permutation(5) < count, np.full(5, 0.003)
    design = Design(taken, random.integers(1, 99, 5), small, small, np.ones(5), *np.zeros((2, 5)))
    ours, scores = Likelihood.of(emulator, design), random.uniform(0, 1.5, (1, 5))
    means, spreads = ours.conditional(scores, np.array([[0, 1, 2]]))
    places = list(zip(ours.mean, ours.covariance, strict=True))
    logs = [reference.log_likelihood(scores[0], taken, *each, FREEDOM) for each in places]
    assert np.diff(ours.log(ours.deviance(scores))[0]) == pytest.approx(np.diff(logs), abs=1e-4)
    for place, each in enumerate(places):
        expected = np.array(reference.conditional(scores[0], taken, *each))
        assert np.array([means[0, place], spreads[0, place]]) == pytest.approx(expected)


@given(st.floats(0, 1), st.integers(1, 500))
def test_the_arcsine_can_be_undone(share, items):
    assert as_shares(normalised(np.array(share), items), items) == pytest.approx(share, abs=1e-9)


@given(st.integers(1, 200), st.floats(0.5, 0.99), st.integers(1, 5))
def test_the_healthy_range_is_a_beta_binomials(items, level, tasks):
    least = least_healthy(*map(np.array, ([items], [level], [0.02], [tasks])))
    people = stats.betabinom(items, 49 * level, 49 * (1 - level))
    assert round(least[0] * items) == people.ppf(0.04 / tasks)


def test_choices_convert_as_noisy_judgements_do():
    judged = np.random.default_rng(0).normal(size=(40_000, 10)) + np.eye(10)[0] * 1.3
    four, ten = (np.mean(judged[:, :choices].argmax(axis=1) == 0) for choices in (4, 10))
    converted = with_choices(np.array([0.25, four, 1]), 4, 10)
    assert converted == pytest.approx([0.1, ten, 1], abs=0.01)


def test_which_items_failed_favours_the_site_that_takes_them():
    odds = np.array([[1.0, 1, -1, -1], [0, 0, 0, 0], [-1, -1, 1, 1]])
    some, every = which_failed(odds, np.ones((2, 4)), np.array([[1, 1, 0, 0], [1, 1, 1, 1]]))
    assert some == pytest.approx(4 * np.log(1 / (1 + np.exp([-1, 0, 1]))))
    assert every == pytest.approx(0, abs=1e-3)
