"""Gather the evidence for each candidate answer to `kind(subject, ?)`."""

import threading
from collections.abc import Iterable

import numpy as np

from semory.core.arrays import F32, I32, Array
from semory.prediction.adjacency import Adjacency
from semory.prediction.evidence import _gathering, _path_rules, _similarity
from semory.prediction.evidence._accumulators import EvidenceTable, SparseVector
from semory.prediction.evidence._path_rules import KNOWN, Ends, Trie
from semory.prediction.evidence.degrees import DegreeModel
from semory.prediction.evidence.feature_list import CONTEXT, EVIDENCE, LOW_RANK, Feature
from semory.prediction.evidence.node_vectors import NodeVectors
from semory.prediction.evidence.top import greatest

SHORTLIST = 400
"""How many candidates the ranker usually sees."""
_MOST_CANDIDATES = 100_000
_NEAREST_CASES = 48

_MAXIMA = [Feature(f"max_{each.name}") for each in EVIDENCE if each.maximum]
FEATURES = (*EVIDENCE, *_MAXIMA, *CONTEXT, *LOW_RANK)
"""The columns of `Gatherer.features`."""
_COLUMNS = _gathering.Columns(
    scale=np.array([each.scale for each in FEATURES], np.float32),
    odds=np.flatnonzero([each.odds for each in FEATURES]),
    maximum=np.flatnonzero([each.maximum for each in EVIDENCE]),
)


def _record_type(features: Iterable[Feature]) -> np.dtype[np.void]:
    return np.dtype([(each.name, np.float32) for each in features], align=True)


_EVIDENCE_RECORD, _FEATURE_RECORD = _record_type(EVIDENCE), _record_type(FEATURES)


class Gatherer(threading.local):
    """The evidence on the latest query. Each thread has its own, and reuses its arrays."""

    def __init__(self, links: Adjacency, degrees: DegreeModel, vectors: NodeVectors) -> None:
        self.links, self.degrees, self.vectors = links, degrees, vectors
        nodes, rows = links.nodes, 1 + min(links.nodes, _MOST_CANDIDATES)
        matrix = np.zeros((rows, len(EVIDENCE)), np.float32)
        places = np.zeros(nodes, np.int32), np.zeros(rows, np.int32)
        self.table = EvidenceTable(*places, _as_records(matrix, _EVIDENCE_RECORD), matrix)
        self.ends, self.mark = Ends.empty(nodes), np.zeros(nodes, np.int8)
        self.known = np.zeros(0, np.int32)
        self._prescores = np.zeros(rows, np.float32)
        self._maxima = np.zeros(len(_MAXIMA), np.float32)
        self._walk = SparseVector.zeros(nodes), SparseVector.zeros(nodes), SparseVector.zeros(nodes)
        self._cases, self._facts = SparseVector.zeros(nodes), SparseVector.zeros(len(links.kind))
        self._similarity = np.zeros((_NEAREST_CASES, 2), np.float32)
        self._costs = np.zeros(24, np.int32)

    def gather(self, subject: int, kind: int, paths: Trie, confidence: F32) -> None:
        """Take up a new query, with its kind's path rules."""
        links, table, mark = self.links, self.table, self.mark
        outgoing, incoming = self.degrees.of_kind(kind), self.degrees.of_kind(kind ^ 1)
        self.subject, self.outgoing, self.incoming = subject, outgoing, incoming
        own = int(outgoing.group[subject])
        mark[self.known] = 0
        self.known = links.members(own)
        mark[self.known] = KNOWN
        _gathering.restart(table, subject, incoming.likeliest)
        self.fired = 0
        if len(paths.step):
            self.fired = _path_rules.follow(links, paths, subject, kind, mark, self.ends)
            _path_rules.aggregate(paths, confidence, self.ends, self.fired, kind, mark, table)
        self._consult_cases()
        if own >= 0:
            _similarity.answer_facts(links, own, kind, self._facts, self._costs, table)
        _similarity.random_walk(links, subject, outgoing.group, *self._walk, table)
        _gathering.prescore(table, _COLUMNS, incoming.missing, mark, self._prescores, self._maxima)

    def shortlist(self, most: int) -> I32:
        """The candidates with the best prescores, best first. Known answers are not among them."""
        prescores = self._prescores[: self.table.node[0]]
        best = greatest(prescores, most)
        return self.table.node[1 + best[prescores[best] >= 0]]

    def features(self, candidates: I32) -> F32:
        """A row of `FEATURES` for each candidate."""
        matrix = np.zeros((len(candidates), len(FEATURES)), np.float32)
        sources = self.links, self.vectors, self.table, _COLUMNS, self.outgoing, self.incoming
        records = _as_records(matrix, _FEATURE_RECORD)
        _gathering.describe(*sources, self._maxima, self.subject, candidates, records, matrix)
        return np.log(matrix, out=matrix)

    def _consult_cases(self) -> None:
        votes, cases = self._walk[0], self._cases
        query = self.links, self.subject, self.outgoing.group
        _similarity.shared_facts(*query, votes, cases, self.table)
        found = cases.nonzero[1 : 1 + cases.nonzero[0]]
        nearest = found[greatest(cases.value[found], _NEAREST_CASES)]
        _similarity.nearest_cases(*query, nearest, self._similarity, self._facts, self.table)


def _as_records(matrix: F32, record: np.dtype[np.void]) -> Array:
    """A view of a matrix through which kernels reach its columns by name."""
    return np.ndarray(len(matrix), record, matrix)
