import numpy as np
import pytest

import semory
from semory import Network
from semory.prediction.probabilities.calibration import Calibration, HeldOutQuery


def logistic(odds):
    return 1 / (1 + np.exp(-odds))


def terms_of(scores):
    return np.c_[scores, np.zeros((len(scores), 5)), np.ones(len(scores))]


def test_the_chance_of_being_the_target_is_recovered():
    rng = np.random.default_rng(0)
    terms = terms_of(rng.normal(0, 2, 6000))
    hidden = rng.random(6000) < logistic(2 * terms[:, 0] - 1)
    fitted = Calibration.fit(
        list(map(HeldOutQuery, terms[:, None], hidden[:, None], [1] * 6000)), 1
    )
    assert fitted.target[[0, -1]] == pytest.approx([2, -1], abs=0.2)


@pytest.mark.parametrize("missing", [0.5, 2])
def test_the_chance_of_an_extra_answer_allows_for_facts_that_the_file_lacks(missing):
    rng = np.random.default_rng(1)
    terms = terms_of(rng.normal(0, 2, 30_000))
    true = rng.random(len(terms)) < logistic(2 * terms[:, 0] - 1)
    hidden = true & (rng.random(len(terms)) < 1 / (1 + missing))
    queries = list(map(HeldOutQuery, terms[:, None], hidden[:, None], 1 + hidden))
    said = logistic(terms @ Calibration.fit(queries, missing).extra)
    for low in (-2, 0, 2):
        unstored = ~hidden & (terms[:, 0] > low) & (terms[:, 0] < low + 2)
        assert said[unstored].mean() == pytest.approx(true[unstored].mean(), abs=0.03)


def clubs(kept):
    """Each member plays a club's games and lives in its town. Some facts are lost."""
    rng = np.random.default_rng(2)
    members = [(f"m{club}_{i}", club) for club in range(40) for i in range(8)]
    rows = [(f"club{club}", "based_in", f"town{club}") for club in range(40)]
    for member, club in members:
        rows += [(member, "joined", f"club{club}"), (member, "lives_in", f"town{club}")]
        rows += [(member, "plays", f"game{club}_{game}") for game in range(4)]
        rows += [(f"club{club}", "offers", f"game{club}_{game}") for game in range(4)]
    return Network.from_facts([row for row in sorted(set(rows)) if rng.random() < kept])


def test_the_share_of_missing_facts_is_read_from_the_file_though_some_relations_have_one_answer():
    whole, gappy = (
        semory.learn(clubs(kept)).learned.calibration.missing_per_hidden for kept in (1, 0.85)
    )
    assert whole < 0.5
    assert gappy == pytest.approx(10 * 0.15 / 0.85, abs=0.5)
