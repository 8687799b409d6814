import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semory.studies.patients.likelihood import Grid, Likelihood
from semory.studies.patients.simulations import Simulations
from tests.reference.patient_likelihood import log_likelihood

SIZE = 30


def shares(severity):
    return np.array([1 - severity, *(severity * np.array([0.4, 0.3, 0.2, 0.1]))])


@pytest.fixture(scope="module")
def simulations():
    """Dirichlet-multinomial counts, whose true parameters are known."""
    random, severity = np.random.default_rng(0), np.repeat(np.arange(2, 9) / 10, 600)
    counts = [random.multinomial(100, random.dirichlet(SIZE * shares(each))) for each in severity]
    places = np.arange(len(severity))
    return Simulations(
        (("memory", "cut"),), places * 0, severity, places % 10, np.array(counts), 100
    )


@pytest.fixture(scope="module")
def likelihood(simulations):
    return Likelihood.of(simulations, Grid.of(simulations))


def test_shares_and_dispersions_are_recovered_between_the_simulated_severities(
    simulations, likelihood
):
    severities = Grid.of(simulations).severities
    share, dispersion = likelihood.kinds(np.arange(len(severities)))
    np.testing.assert_allclose(share, [shares(each) for each in severities], atol=0.012)
    np.testing.assert_allclose(dispersion, 1 / (SIZE + 1), rtol=0.35)


@given(counts=st.lists(st.integers(0, 60), min_size=5, max_size=5).filter(any))
def test_the_likelihood_matches_the_plain_one(likelihood, counts):
    places, correlations = [0, 37, 100], np.linalg.inv(likelihood.precision)
    plain = [
        log_likelihood(
            counts, likelihood.share[:, at], likelihood.dispersion[:, at], correlations[at]
        )
        for at in places
    ]
    ours = likelihood.log(np.array([counts]))[0, places]
    np.testing.assert_allclose(np.diff(ours), np.diff(plain), atol=1e-3)


def test_a_shorter_test_draws_from_each_lesions_own_responses(simulations):
    shorter = simulations.shortened(20, seed=0).counts
    assert (shorter.sum(axis=1) == 20).all()
    assert (shorter <= simulations.counts).all()
    np.testing.assert_allclose(shorter.mean(axis=0) * 5, simulations.counts.mean(axis=0), rtol=0.05)


def test_simulations_are_scored_as_the_patient_was(simulations):
    scored = simulations.scored_as(["correct", "semantic", "unrelated"]).counts
    assert (scored[:, 1] == simulations.counts[:, 1:3].sum(axis=1)).all()
    assert not scored[:, [2, 4]].any()
    assert simulations.scored_as(["correct", "superordinate"]).severity.max() == 0.8
    assert simulations.scored_as(["unrelated", "none"]).severity.size == 0
