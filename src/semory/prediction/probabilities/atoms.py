"""One atom of a query, taken from the end that is bound: where it may lead, and how likely."""

from collections.abc import Iterator

import numpy as np

from semory.core.arrays import F64, I32, I64, Mask
from semory.multichannel.store.graph import Graph
from semory.multichannel.store.long_term import Store
from semory.prediction.adjacency import ranges
from semory.prediction.probabilities.scorer import Candidates, Scorer

MOST_ROWS = 200_000
_BEAM_WIDTH = 32
"""How many of the nodes on a channel have their missing facts inferred: the likeliest."""
_FEW, _MANY = 128, 2000
"""How many candidates each of them gets, and how many a lone subject does."""
_UNLISTED = 0.1
"""About how often a missing answer is not among the candidates."""
_NEVER = 1e-6
"""The probability of a link that cannot be inferred. Above 0, it gives near misses an order."""
_ASSUMED_MISSING = 0.001
"""A subject that is at least this likely to lack an answer is taken to lack one, if asked."""


class AtomScorer:
    """Links of one stored kind, or of none (-1), from a node for each row of some bindings."""

    def __init__(self, scorer: Scorer, store: Store, stored_kind: int) -> None:
        self.scorer, self.store, self.stored_kind = scorer, store, stored_kind
        self.kind = scorer.kind_of(stored_kind) if stored_kind >= 0 else -1
        self.predictable = stored_kind >= 0 and store.forms[stored_kind >> 1].use == "direct"

    def answers(self, subject: int, most: int) -> Candidates:
        """The answers that are not stored, as when this link is the whole query."""
        scorer, subjects = self.scorer, np.array([subject], np.int32)
        nodes, probabilities = scorer.candidates(subject, self.kind, most)
        probabilities *= min(1, scorer.any_missing(subjects, self.kind)[0] / _ASSUMED_MISSING)
        implied = scorer.links.members(scorer.degrees(self.kind).group[subject])
        stated = self.store.graph.neighbours(subject, self.stored_kind)
        if len(implied) == len(stated):
            return Candidates(nodes, probabilities)
        implied = np.setdiff1d(implied, stated)
        confidence = np.full(len(implied), scorer.vocabulary.confidence_of(self.kind))
        return Candidates(np.r_[nodes, implied], np.r_[probabilities, confidence])

    def starts(self) -> I32:
        """Where such a link may begin, for a query that has no name to start from."""
        if self.stored_kind < 0:
            return np.zeros(0, np.int32)
        members = self.store.graph.members(self.stored_kind)
        if not self.predictable:
            return members
        return np.union1d(members, self.scorer.degrees(self.kind).likeliest)

    def ends(self, near: I32, priority: F64) -> Iterator[tuple[I64, I32]]:
        """Rows, and for each a node that its link may reach. Rows are served by priority."""
        order = np.argsort(-priority, kind="stable")
        if not self.predictable:
            yield _stored_ends(self.store.graph, self.stored_kind, near, order)
            return
        yield _stored_ends(self.scorer.graph, self.kind, near, order)
        beam = self._beam(near, priority)
        served = order[np.isin(near[order], list(beam))]
        each = max(MOST_ROWS // max(len(served), 1), 1)
        for subject, (nodes, probabilities) in beam.items():
            rows = served[near[served] == subject]
            if len(nodes) > each:
                nodes = nodes[np.argsort(-probabilities, kind="stable")[:each]]
            yield rows.repeat(len(nodes)), np.tile(nodes, len(rows))
        # Every row goes on, if only to the commonest answer, so that near misses are listed.
        yield order, self.scorer.degrees(self.kind ^ 1).likeliest[:1].repeat(len(order))

    def probabilities(self, near: I32, far: I32, priority: F64) -> F64:
        """For each row, the probability that its two nodes are linked."""
        probabilities = np.full(len(near), _NEVER)
        if self.predictable:
            probabilities = np.maximum(self._unstored(near, far, priority), _NEVER**2)
            confidence = self.scorer.vocabulary.confidence_of(self.kind)
            if confidence < 1:
                probabilities[_linked(self.scorer.graph, self.kind, near, far)] = confidence
        probabilities[self.is_stored(near, far)] = 1
        return probabilities

    def is_stored(self, near: I32, far: I32) -> Mask:
        """For each row, whether its link is stored."""
        return _linked(self.store.graph, self.stored_kind, near, far)

    def _unstored(self, near: I32, far: I32, priority: F64) -> F64:
        """A candidate has its own probability. Other nodes share by the links they are missing."""
        incoming = self.scorer.degrees(self.kind ^ 1)
        probabilities = incoming.missing[far].astype(float) / incoming.total_missing
        if beam := dict(sorted(self._beam(near, priority).items())):
            pairs = (node << 32 | nodes.astype(np.int64) for node, (nodes, _) in beam.items())
            keys = np.concatenate([*pairs, [1 << 62]])
            listed = np.concatenate([*(each.probabilities for each in beam.values()), [0]])
            wanted = near.astype(np.int64) << 32 | far
            places = keys.searchsorted(wanted)
            probabilities[np.isin(near, list(beam))] *= _UNLISTED
            probabilities = np.where(keys[places] == wanted, listed[places], probabilities)
        return np.asarray(probabilities * self.scorer.any_missing(near, self.kind))

    def _beam(self, near: I32, priority: F64) -> dict[int, Candidates]:
        """The candidates of each subject in the beam."""
        subjects, which = np.unique(near, return_inverse=True)
        best = np.zeros(len(subjects))
        np.maximum.at(best, which, priority)
        order = np.argsort(-best * self.scorer.any_missing(subjects, self.kind), kind="stable")
        most = _MANY if len(subjects) == 1 else _FEW
        return {
            subject: self.scorer.cached_candidates(subject, self.kind, most)
            for subject in subjects[order[:_BEAM_WIDTH]].tolist()
        }


def _linked(graph: Graph, kind: int, near: I32, far: I32) -> Mask:
    return graph.locate(near, np.full(len(near), kind, np.int32), far) >= 0


def _stored_ends(graph: Graph, kind: int, near: I32, order: I64) -> tuple[I64, I32]:
    """The stored links of some rows, taken in order until there are enough."""
    low, high = graph.spans(near[order], np.full(len(near), kind, np.int32))
    sizes = np.diff(np.minimum(np.cumsum(high - low), MOST_ROWS), prepend=0)
    return order.repeat(sizes), graph.other[ranges(low, sizes)]
