import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import semory
from semory.prediction.evidence.gathering import FEATURES
from semory.prediction.ranker.batches import batches_of
from semory.prediction.ranker.trainer import Examples, Trainer
from tests.reference.learning import towns

QUERIES, ROWS = 64, 6


@pytest.fixture(scope="module")
def trainer():
    rng = np.random.default_rng(0)
    answers = rng.integers(1, 3, QUERIES, dtype=np.int32)
    wrong = np.arange(ROWS) >= answers[:, None]
    features = rng.normal(3, 1, (QUERIES, ROWS, len(FEATURES))).astype(np.float32)
    features[..., 5] -= 2 * wrong
    kind = rng.integers(3, size=QUERIES, dtype=np.int32)
    negatives = (wrong * rng.integers(1, 4, wrong.shape)).astype(np.float32)
    examples = Examples(features, negatives, kind, answers, answers + 1)
    trainer = Trainer(examples, FEATURES, 3, np.tile(np.arange(QUERIES), (30, 1)), rng)
    trainer.train(20)
    trainer.noise[:] = 0
    return trainer


def loss(trainer):
    ranker, total = trainer.ranker(), 0
    for features, negatives, kind, answers, hidden in zip(*trainer.examples, strict=True):
        odds = np.exp(ranker.scores(kind, features).astype(float))
        total += np.log1p(odds @ negatives / odds[:answers]).mean()
        total += 0.1 * (np.log1p(1 / odds[:answers]).mean() + np.log1p(odds) @ negatives / hidden)
    return total / QUERIES


def test_gradients_are_those_of_the_loss_that_the_saved_ranker_has(trainer):
    for name, gradient in trainer.gradients(np.arange(QUERIES)).items():
        weights, length = trainer.weights[name], np.linalg.norm(gradient)
        sides = []
        for way in (1, -1):
            trainer.weights[name] = weights + way * 0.01 * gradient / length
            sides.append(loss(trainer))
        trainer.weights[name] = weights
        assert (sides[0] - sides[1]) / 0.02 == pytest.approx(length, rel=0.05), name


def test_equal_candidates_tie_wherever_they_stand(trainer):
    ranker = trainer.ranker()
    for row in trainer.examples.features[:, :1]:
        scores = [ranker.scores(1, row.repeat(count, 0)) for count in (1, 2, 7, 16, 37, 401)]
        assert len(set(np.concatenate(scores))) == 1


def test_a_rare_kind_moves_less_than_a_common_one(trainer):
    kind = (np.arange(QUERIES) == 0).astype(np.int32)
    examples, rng = trainer.examples._replace(kind=kind), np.random.default_rng(0)
    lopsided = Trainer(examples, FEATURES, 2, np.tile(np.arange(QUERIES), (100, 1)), rng)
    lopsided.train(100)
    common, rare, unseen = np.linalg.norm(lopsided.weights["kind_skip"], axis=1)
    assert unseen < 1e-6 < rare < common / 3


@pytest.mark.parametrize(("examples", "valid"), [(0, 0), (5, 5), (900, 0), (900, 40), (900, 900)])
def test_validation_examples_come_in_the_last_steps(examples, valid):
    batches = batches_of(np.ones(examples, np.int32), valid, np.random.default_rng(0))
    assert set(batches.flat) == set(range(examples if examples > 10 else 0))
    assert valid == examples or (batches[: len(batches) // 2] >= valid).all()


QUERY = "speaks(?x, french)"
LATER_VERSION = f"""
import sys
from semory.prediction.evidence import feature_list as listed
listed.EVIDENCE = (listed.Feature("newer", maximum=True), *reversed(listed.EVIDENCE))
listed.CONTEXT = listed.CONTEXT[::-1]
import semory
network = semory.load(sys.argv[1])
assert network.learned.scorer(network).rankers[0].features[0] == "newer"
print(*network.ask("{QUERY}", top=0).table.sort("answer")["score"])
"""


def scores_of(network):
    return network.ask(QUERY, top=0).table.sort("answer")["score"].to_list()


def saved_with(ranker, path):
    semory.save(replace(towns(), learned=replace(towns().learned, rankers=(ranker,))), path)
    return semory.load(path)


def test_saved_scores_outlast_a_new_order_of_the_features_and_a_new_feature(tmp_path):
    semory.save(towns(), tmp_path / "towns")
    command = [sys.executable, "-c", LATER_VERSION, tmp_path / "towns"]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert list(map(float, printed.split())) == pytest.approx(scores_of(towns()), rel=1e-4)


def test_a_saved_ranker_may_lack_a_feature_and_have_layers_of_other_sizes(tmp_path):
    whole = towns().learned.rankers[0]
    older = replace(
        whole,
        features=whole.features[1:],
        first=whole.first[1:, :50],
        first_bias=whole.first_bias[:, :50],
        gain=whole.gain[:, :50],
        second=whole.second[:50],
        skip=whole.skip[:, 1:],
    )
    zeroed = replace(whole, **{n: getattr(whole, n).copy() for n in ("first", "second", "skip")})
    zeroed.first[0] = zeroed.second[50:] = zeroed.skip[:, 0] = 0
    scores = [scores_of(saved_with(each, tmp_path / "towns")) for each in (older, zeroed, whole)]
    assert scores[0] == pytest.approx(scores[1], rel=1e-4)
    assert scores[0] != pytest.approx(scores[2], rel=1e-2)


def test_a_saved_ranker_with_an_unknown_feature_is_refused(tmp_path):
    ranker = towns().learned.rankers[0]
    with pytest.raises(semory.InputError, match="this version lacks: 'newer'"):
        saved_with(replace(ranker, features=("newer", *ranker.features[1:])), tmp_path / "towns")
