"""What was learned, applied to one network's facts: the probability of each fact.

A fact can be asked for from either end, and the evidence differs. So one that reaches `TWO_ENDED`
from the end that is asked is judged from its other end too, and gets the mean of the two levels. If
it falls short there, asking from there would show a low figure, so the mean is held below `AGREED`.
Hence a probability of `AGREED` or more is the same from both ends.
"""

import copy
import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F32, F64, I32, I64
from semory.core.threads import check_stop
from semory.multichannel.store.graph import Graph
from semory.multichannel.store.long_term import Store
from semory.prediction.adjacency import Adjacency
from semory.prediction.evidence.degrees import DegreeModel
from semory.prediction.evidence.feature_list import LOW_RANK
from semory.prediction.evidence.gathering import FEATURES, Gatherer
from semory.prediction.evidence.node_vectors import NodeVectors
from semory.prediction.evidence.path_rules import PathRules
from semory.prediction.probabilities.calibration import LEADERS, Calibration, Terms
from semory.prediction.ranker.perceptron import Ranker, ensemble_scores
from semory.prediction.vocabulary import Vocabulary

TWO_ENDED, AGREED = 0.05, 0.1
_SMALL_GRAPH, _LOWER_IF_SMALL = 4_000, 25
"""A graph with so few links can afford both bounds so many times lower."""
_CACHED_QUERIES = 4_096


class Candidates(NamedTuple):
    """Nodes in order of number, each with the probability that it is an answer."""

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
        names = [each.name for each in FEATURES]
        self.vocabulary, self.calibration = vocabulary, calibration.taking(names)
        self.rankers = [ranker.taking(names) for ranker in rankers]
        self.kinds, self.propositions = vocabulary.kinds_in(store), store.nodes.hidden
        self.rules = functools.cache(rules.of_kind)
        self._degree_weights = np.array(degree_weights, order="C")
        self._low_rank = any(LOW_RANK[0].name in ranker.features for ranker in rankers)
        self._index(vocabulary.graph(store))

    def _index(self, graph: Graph) -> None:
        self.graph, self.links = graph, Adjacency.of(graph)
        degrees = DegreeModel(self.links, self._degree_weights)
        vectors = NodeVectors.of(self.links, self._low_rank)
        self.degrees, self.gatherer = degrees.of_kind, Gatherer(self.links, degrees, vectors)
        self._cache: dict[tuple[int, int, int], Candidates] = {}

    def over(self, graph: Graph) -> "Scorer":
        """A scorer for other links between the same nodes, such as these with some hidden."""
        other = copy.copy(self)
        other._index(graph)
        return other

    def calibrated(self, calibration: Calibration) -> "Scorer":
        """The same scorer with another calibration."""
        other = copy.copy(self)
        other.calibration, other._cache = calibration.taking(self.calibration.features), {}
        return other

    def kind_of(self, stored_kind: int) -> int:
        """The vocabulary's kind for a kind of the store."""
        return self.vocabulary.canonical_kind(int(self.kinds[stored_kind >> 1]) ^ (stored_kind & 1))

    def reverse(self, kind: int) -> int:
        """The kind of the same links, taken from their other end."""
        return self.vocabulary.canonical_kind(kind ^ 1)

    def lacking(self, subjects: I32, kind: int) -> F64:
        """Roughly how many answers each subject lacks, judged by its degrees alone."""
        share = self.calibration.missing
        lacking: F64 = self.degrees(kind).missing[subjects].astype(float) * share / (1 - share)
        return lacking

    def evidence(self, subject: int, kind: int) -> Gatherer:
        """The evidence on one query, until this thread asks another."""
        check_stop()
        self.gatherer.gather(subject, kind, *self.rules(kind))
        return self.gatherer

    def candidates(self, subjects: Sequence[int], kind: int, most: int) -> list[Candidates]:
        """Up to so many candidates for each subject. Stored answers are not among them.

        Subjects that are asked together share the work at their candidates' ends.
        """
        lists = [self.one_ended(subject, kind, most) for subject in subjects]
        if not lists:
            return []
        sizes = [len(nodes) for nodes, _ in lists]
        nodes, levels = map(np.concatenate, zip(*lists, strict=True))
        levels = self.two_ended(np.array(subjects, np.int32).repeat(sizes), kind, nodes, levels)
        cuts = np.cumsum(sizes[:-1], dtype=int)
        probabilities = np.split(self.calibration.probabilities(levels), cuts)
        return [
            Candidates(nodes, own) for (nodes, _), own in zip(lists, probabilities, strict=True)
        ]

    def cached_candidates(self, subjects: Sequence[int], kind: int, most: int) -> list[Candidates]:
        """As `candidates`, for the steps of a search, which often ask again."""
        cache = self._cache
        if len(cache) > _CACHED_QUERIES:
            cache = self._cache = {}
        fresh = [subject for subject in subjects if (subject, kind, most) not in cache]
        for subject, found in zip(fresh, self.candidates(fresh, kind, most), strict=True):
            cache[subject, kind, most] = found
        return [cache[subject, kind, most] for subject in subjects]

    def probabilities(self, subjects: I32, kind: int, answers: I32) -> F64:
        """The probability of each of some links that are not stored, candidates or not."""
        levels = self.two_ended(subjects, kind, answers, self.levels(subjects, kind, answers))
        return self.calibration.probabilities(levels)

    def one_ended(self, subject: int, kind: int, most: int) -> tuple[I32, F64]:
        """One query's candidates in order of number, and their levels from the subject's end."""
        evidence = self.evidence(subject, kind)
        nodes = evidence.shortlist(max(most, LEADERS))
        levels, order = self._levels(kind, nodes, len(nodes)), nodes.argsort()
        if self.propositions:  # One is a candidate only where it already answers the relation.
            fits = (nodes >= self.propositions) | (evidence.incoming.degree[nodes] > 0)
            order = order[fits[order]]
        return nodes[order], levels[order]

    def two_ended(self, subjects: I32, kind: int, answers: I32, levels: F64) -> F64:
        """The levels of some links, given those from their subjects' end."""
        lower = _LOWER_IF_SMALL if len(self.links.other) <= _SMALL_GRAPH else 1
        least, agreed = map(self.calibration.level_of, (TWO_ENDED / lower, AGREED / lower))
        likely, levels = np.flatnonzero(levels >= least), levels.copy()
        other = self.levels(answers[likely], self.reverse(kind), subjects[likely])
        mean = (levels[likely] + other) / 2
        rise = np.maximum(mean - least, 0)
        held = np.minimum(mean, least) + (agreed - least) * rise / (agreed - least + rise)
        levels[likely] = np.where(other >= least, mean, held)
        return levels

    def levels(self, subjects: I32, kind: int, answers: I32) -> F64:
        """The level of each of some links, from its subject's end."""
        levels = np.empty(len(subjects))
        for subject, places in groups_of(subjects):
            leaders = self.evidence(subject, kind).shortlist(LEADERS)
            nodes = np.concatenate([leaders, answers[places]])
            levels[places] = self._levels(kind, nodes, len(leaders))[len(leaders) :]
        return levels

    def _levels(self, kind: int, nodes: I32, listed: int) -> F64:
        if not len(nodes):
            return np.zeros(0)
        features = self.gatherer.features(nodes)
        scores = ensemble_scores(self.rankers, kind, features)
        return self.calibration.levels(kind, Terms.of(self.gatherer, features, scores, listed))


def groups_of(values: I32 | I64) -> Iterator[tuple[int, I64]]:
    """Each distinct value in order, with the places that hold it."""
    order = values.argsort(kind="stable")
    distinct, starts = np.unique(values[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=False)
