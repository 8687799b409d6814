"""What was learned, applied to one network's facts: the probability of each candidate."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F32, F64, I32
from semory.multichannel.store.long_term import Store
from semory.prediction.adjacency import Adjacency
from semory.prediction.evidence.degrees import DegreeModel
from semory.prediction.evidence.gathering import FEATURES, Gatherer
from semory.prediction.evidence.path_rules import PathRules
from semory.prediction.probabilities.calibration import FOLDS, Calibration
from semory.prediction.ranker.perceptron import Ranker, ensemble_scores
from semory.prediction.vocabulary import Vocabulary

_CACHED_QUERIES = 4_096


class Candidates(NamedTuple):
    """Nodes, each with its probability given that some answer is missing."""

    nodes: I32
    probabilities: F64


class Scorer:
    """Threads may share it. Its kinds are those of the vocabulary, not of the store."""

    def __init__(
        self,
        store: Store,
        vocabulary: Vocabulary,
        rules: PathRules,
        degree_weights: F32,
        rankers: Sequence[Ranker],
        calibration: Calibration,
    ) -> None:
        self.vocabulary, self.calibration = vocabulary, calibration
        self.rankers = [ranker.taking([each.name for each in FEATURES]) for ranker in rankers]
        self.kinds, self.propositions = vocabulary.kinds_in(store), store.nodes.hidden
        self.graph = vocabulary.graph(store)
        self.links = Adjacency.of(self.graph)
        degrees = DegreeModel(self.links, np.array(degree_weights, order="C"))
        self.degrees, self.gatherer = degrees.of_kind, Gatherer(self.links, degrees)
        self.rules = functools.cache(rules.of_kind)
        self.cached_candidates = functools.lru_cache(_CACHED_QUERIES)(self.candidates)

    def kind_of(self, stored_kind: int) -> int:
        """The vocabulary's kind for a kind of the store."""
        return self.vocabulary.canonical_kind(int(self.kinds[stored_kind >> 1]) ^ (stored_kind & 1))

    def any_missing(self, subjects: I32, kind: int) -> F64:
        """The probability that each subject has an answer that is not stored."""
        rate = self.calibration.missing_per_hidden / FOLDS
        probability: F64 = -np.expm1(-rate * self.degrees(kind).missing[subjects].astype(float))
        return probability

    def evidence(self, subject: int, kind: int) -> Gatherer:
        """The evidence on one query, until this thread asks another."""
        self.gatherer.gather(subject, kind, *self.rules(kind))
        return self.gatherer

    def candidates(self, subject: int, kind: int, most: int) -> Candidates:
        """Up to so many candidates, in order of number. Stored answers are not among them."""
        evidence = self.evidence(subject, kind)
        nodes = evidence.shortlist(most)
        if self.propositions:  # One is a candidate only where it already answers the relation.
            nodes = nodes[(nodes >= self.propositions) | (evidence.incoming.degree[nodes] > 0)]
        scores = ensemble_scores(self.rankers, kind, evidence.features(nodes))
        order = nodes.argsort()
        return Candidates(nodes[order], self.calibration.probabilities(evidence, scores)[order])
