"""Learn link prediction from a knowledge graph's own facts, or reuse what another taught."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from semory.core.checks import proportion
from semory.core.errors import InputError, listing, notice
from semory.core.progress import Progress
from semory.core.streams import stream
from semory.core.threads import each, serial_products, worker_count
from semory.core.upward import above
from semory.multichannel.network import Network
from semory.multichannel.store.graph import Graph
from semory.multichannel.store.long_term import Store
from semory.prediction.calibrating.calibrator import Calibrator, uncalibrated
from semory.prediction.calibrating.trials import Trial
from semory.prediction.evidence.degrees import fit_degree_weights
from semory.prediction.evidence.path_rules import PathRules
from semory.prediction.folds import FOLDS, Splitter
from semory.prediction.predictor import LinkPredictor, predictor_of
from semory.prediction.probabilities.calibration import Calibration
from semory.prediction.training import Training
from semory.prediction.validation import validation_graph

_FEWEST_VALID = 20
"""Fewer validation facts than this calibrate worse than hidden facts do."""


def learn(
    network: Network,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress | None = None,
    *,
    valid: Any = None,
    missing: float | None = None,
    reuse: Any = None,
) -> Network:
    """Learn link prediction: which path rules and similar cases point to missing facts.

    The result holds the same facts. Its `ask` lists likely answers after the exact ones, with
    probabilities for scores. Its `learned.missing` is the share of facts taken to be missing.

    Args:
        network: The knowledge graph to learn from. Anything that it has learned is replaced.
        seed: Chooses the facts that are hidden for training, and the ranker's first weights.
        workers: How many threads to use (default: all). The result is the same for any number.
        progress: Called now and then with the steps done and the steps in all.
        valid: A sample of facts that turned out to be missing, such as last month's additions:
            a file, or anything else that `read_facts` takes. They teach what missing facts look
            like, and are not stored.
        missing: The share of all true facts that the network lacks. By default it is estimated.
        reuse: A learned network with the same relations, or its file. Its rules and ranker are
            applied at once. So is its calibration, unless `valid` or `missing` is given.
    """
    stream(seed)  # Refuse a bad seed before any work.
    if missing is not None and (missing := proportion(missing, "missing")) == 1:
        raise InputError("missing must be below 1: the facts that are stored are not missing.")
    valid = None if valid is None else above("files.graphs.edits").read_in_names_of(network, valid)
    if reuse is not None:
        network = _reusing(network, above("files.graphs.facts").read_facts(reuse))
        if valid is None and missing is None:
            return network
        return recalibrated(network, valid, missing, seed, workers)
    with serial_products():
        training = Training(network, valid, seed, worker_count(workers), progress)
        return replace(network, learned=_trained(network, training, missing))


def _trained(network: Network, training: Training, missing: float | None) -> LinkPredictor:
    counts = training.mine_rules()
    rankers = training.train_rankers(counts)
    weights = fit_degree_weights(training.links, training.kinds)
    parts = PathRules.of(counts), weights, rankers, uncalibrated(training.kinds)
    predictor = LinkPredictor(training.vocabulary, *parts)
    calibrator = Calibrator(predictor.scorer(network), training.asked, training.seed, training.each)

    def trial(shown: Graph, hidden: Graph) -> Trial:
        return Trial(training.fold(shown, hidden, counts), hidden)

    calibration = _calibration(calibrator, training.splitter, trial, training.valid, missing)
    return replace(predictor, calibration=calibration)


def recalibrated(
    network: Network,
    valid: Store | None,
    missing: float | None,
    seed: int = 0,
    workers: int | None = None,
) -> Network:
    """A learned network with the same rules and ranker, and a calibration for its own facts."""
    predictor = predictor_of(network)
    scorer, vocabulary = predictor.scorer(network), predictor.vocabulary
    graph, kinds = scorer.graph, len(vocabulary.canonical)
    canonical = np.r_[vocabulary.canonical, kinds : 2 * graph.relations].astype(np.int32)
    direct = scorer.kinds[[form.use == "direct" for form in network.forms]] >> 1
    predictable = np.isin(np.arange(graph.relations), direct)
    asked = predictable.repeat(2)[:kinds] & (vocabulary.canonical == np.arange(kinds))
    known = None if valid is None else validation_graph(network, vocabulary, valid)
    splitter = Splitter(graph, canonical, predictable, seed)
    calibrator = Calibrator(scorer, asked, seed, lambda job, work, *_: each(job, work, workers))

    def trial(shown: Graph, hidden: Graph) -> Trial:
        return Trial(scorer if shown is graph else scorer.over(shown), hidden)

    with serial_products():
        calibration = _calibration(calibrator, splitter, trial, known, missing)
    return replace(network, learned=replace(predictor, calibration=calibration))


def _calibration(
    calibrator: Calibrator,
    splitter: Splitter,
    trial: Callable[[Graph, Graph], Trial],
    valid: Graph | None,
    missing: float | None,
) -> Calibration:
    """Calibrate on the validation facts if there are enough, and otherwise on hidden ones."""
    graph = calibrator.scorer.graph
    if valid and valid.sizes.sum() >= _FEWEST_VALID:
        return calibrator.calibration([trial(graph, valid)], (), missing, own=False)
    folds, held_out = splitter.folds(0), len(splitter.held_out())
    trials = (trial(graph.keeping(folds != n), graph.keeping(folds == n)) for n in range(FOLDS))
    return calibrator.calibration(list(islice(trials, held_out)), trials, missing, own=True)


def _reusing(network: Network, teacher: Network) -> Network:
    predictor = predictor_of(teacher)
    new = predictor.vocabulary.kinds_in(network) >= len(predictor.vocabulary.canonical)
    direct = [form for form in network.forms if form.use == "direct"]
    unknown = [form for form, is_new in zip(network.forms, new, strict=True) if is_new]
    names = listing(sorted({form.predicate for form in unknown}), most=3)
    if set(direct) <= set(unknown):
        raise InputError(
            f"The network to reuse has learned none of these facts' relations, such as {names}. "
            f"It has {listing(teacher.predicates.text, most=3)}."
        )
    if unknown:
        notice(
            f"The reused network has no rules for {names}, "
            "so such facts are inferred from similar cases alone."
        )
    return replace(network, learned=predictor)
