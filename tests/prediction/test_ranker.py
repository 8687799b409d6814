import numpy as np
import pytest

from semory.prediction._evidence import FEATURES
from semory.prediction.ranker import Examples, Trainer

QUESTIONS, ROWS = 64, 6


@pytest.fixture(scope="module")
def trainer():
    rng = np.random.default_rng(0)
    answers = rng.integers(1, 3, QUESTIONS, dtype=np.int32)
    wrong = np.arange(ROWS) >= answers[:, None]
    features = rng.normal(3, 1, (QUESTIONS, ROWS, FEATURES)).astype(np.float32)
    features[..., 5] -= 2 * wrong
    kind = rng.integers(3, size=QUESTIONS, dtype=np.int32)
    stands_for = (wrong * rng.integers(1, 4, wrong.shape)).astype(np.float32)
    trainer = Trainer(Examples(features, stands_for, kind, answers, answers + 1), 3, 30, rng)
    trainer.train(20)
    trainer.noise[:] = 0
    return trainer


def loss(trainer):
    ranker, total = trainer.ranker(), 0
    for features, stands_for, kind, answers, hidden in zip(*trainer.examples, strict=True):
        odds = np.exp(ranker.scores(kind, features.T.copy()).astype(float))
        total += np.log1p(odds @ stands_for / odds[:answers]).mean()
        total += 0.1 * (np.log1p(1 / odds[:answers]).mean() + np.log1p(odds) @ stands_for / hidden)
    return total / QUESTIONS


def test_slopes_are_those_of_the_loss_that_the_saved_ranker_has(trainer):
    for name, slope in trainer.slopes(np.arange(QUESTIONS)).items():
        weights, length = trainer.weights[name], np.linalg.norm(slope)
        sides = []
        for way in (1, -1):
            trainer.weights[name] = weights + way * 0.01 * slope / length
            sides.append(loss(trainer))
        trainer.weights[name] = weights
        assert (sides[0] - sides[1]) / 0.02 == pytest.approx(length, rel=0.05), name


def test_equal_candidates_tie_wherever_they_stand(trainer):
    column = trainer.examples.features[0, 0][:, None]
    scores = [trainer.ranker().scores(1, column.repeat(count, 1)) for count in (2, 7, 16, 37, 401)]
    assert len(set(np.concatenate(scores))) == 1
