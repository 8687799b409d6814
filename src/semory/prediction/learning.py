"""Learn link prediction from a knowledge graph's own facts."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np

from semory.core.streams import stream
from semory.core.threads import serial_products, worker_count
from semory.core.upward import above
from semory.multichannel.network import Network
from semory.prediction.evidence.degrees import fit_degree_weights
from semory.prediction.evidence.path_rules import PathCounts, PathRules
from semory.prediction.folds import Fold
from semory.prediction.predictor import LinkPredictor
from semory.prediction.probabilities.calibration import Calibration, missing_per_hidden
from semory.prediction.ranker.perceptron import Ranker
from semory.prediction.training import Progress, Training

_CALIBRATION_QUERIES = 6_000


def learn(
    network: Network,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress | None = None,
    *,
    valid: Any = None,
) -> Network:
    """Learn link prediction: which path rules and similar cases point to missing facts.

    The result holds the same facts. Its `ask` lists likely answers after the exact ones, with
    probabilities for scores.

    Args:
        network: The knowledge graph to learn from. Anything that it has learned is replaced.
        seed: Chooses the facts that are hidden for training, and the ranker's first weights.
        workers: How many threads to use (default: all). The result is the same for any number.
        progress: Called now and then with the steps done and the steps in all.
        valid: A sample of facts that turned out to be missing, such as last month's additions:
            a file, or anything else that `read_facts` takes. They teach what missing facts look
            like, and are not stored.
    """
    stream(seed)  # Refuse a bad seed before any work.
    valid = None if valid is None else above("files.facts").read_facts(valid)
    with serial_products():
        training = Training(network, valid, seed, worker_count(workers), progress)
        counts = training.mine_rules()
        rankers = training.train_rankers(counts)
        calibration = _calibrate(training, counts, rankers)
        weights = fit_degree_weights(training.links, training.kinds)
    parts = PathRules.of(counts), weights, rankers, calibration
    return replace(network, learned=LinkPredictor(training.vocabulary, *parts))


def _calibrate(
    training: Training, counts: list[PathCounts], rankers: tuple[Ranker, ...]
) -> Calibration:
    queries = []
    for hidden in filter(np.any, training.held_out):
        fold = Fold.hiding(training.graph, hidden, counts, training.canonical)
        jobs = fold.jobs(_CALIBRATION_QUERIES, stream(training.seed, "trials"))
        for some in training.each(functools.partial(fold.scored, rankers=rankers), jobs, 95, 100):
            queries += some
    return Calibration.fit(queries, missing_per_hidden(counts))
