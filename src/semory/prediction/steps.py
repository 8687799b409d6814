"""One link of a query, taken from the end that is bound: where it may lead, and how likely."""

from collections.abc import Iterator

import numpy as np

from semory.core.arrays import F64, I32, I64, Mask
from semory.multichannel.store.graph import Graph
from semory.multichannel.store.long_term import Store
from semory.prediction.evidence import SHORTLIST
from semory.prediction.links import ranges
from semory.prediction.predictor import Guess, Predictor

MOST_ROWS = 200_000
SOURCES = 32
"""How many of the nodes on a channel have their missing facts inferred: the likeliest."""
_FEW, _MANY = 128, 2000
"""How many candidates each of them gets, and how many a lone source does."""
_UNLISTED = 0.1
"""About how often a missing answer is not among the candidates."""
_NEVER = 1e-6
"""The chance of a link that cannot be inferred. It is above 0 so that near misses have an order."""
_EXPECTED = 0.001
"""A subject that is at least this likely to lack an answer is taken to lack one, if asked."""


class Step:
    """Links of one stored kind, or of none (-1), from a node for each row of some bindings."""

    def __init__(self, predictor: Predictor, store: Store, stored: int) -> None:
        self.predictor, self.store, self.stored = predictor, store, stored
        self.kind = predictor.kind_of(stored) if stored >= 0 else -1
        self.inferred = stored >= 0 and store.forms[stored >> 1].use == "direct"

    def alone(self, subject: int, most: int = SHORTLIST) -> Guess:
        """The answers that are not stored, as when this link is the whole query."""
        predictor, source = self.predictor, np.array([subject], np.int32)
        nodes, chances = predictor.guess(subject, self.kind, most)
        chances = chances * min(1, predictor.wanting(source, self.kind)[0] / _EXPECTED)
        implied = predictor.links.members(predictor.outlooks[self.kind].group[subject])
        stated = self.store.graph.neighbours(subject, self.stored)
        if len(implied) == len(stated):
            return Guess(nodes, chances)
        implied = np.setdiff1d(implied, stated)
        sure = np.full(len(implied), predictor.sure(self.kind))
        return Guess(np.r_[nodes, implied], np.r_[chances, sure])

    def starts(self) -> I32:
        """Where such a link may begin, for a query that has no name to start from."""
        if self.stored < 0:
            return np.zeros(0, np.int32)
        members = self.store.graph.members(self.stored)
        if not self.inferred:
            return members
        return np.union1d(members, self.predictor.outlooks[self.kind].likely)

    def ends(self, near: I32, worth: F64) -> Iterator[tuple[I64, I32]]:
        """Rows, and for each a node that its link may reach. The worthiest are served first."""
        order = np.argsort(-worth, kind="stable")
        if not self.inferred:
            yield _stored_ends(self.store.graph, self.stored, near, order)
            return
        yield _stored_ends(self.predictor.graph, self.kind, near, order)
        guesses = self._guesses(near, worth)
        served = order[np.isin(near[order], list(guesses))]
        each = max(MOST_ROWS // max(len(served), 1), 1)
        for source, (nodes, chances) in guesses.items():
            rows = served[near[served] == source]
            best = (
                nodes if len(nodes) <= each else nodes[np.argsort(-chances, kind="stable")[:each]]
            )
            yield rows.repeat(len(best)), np.tile(best, len(rows))
        # Every row goes on, if only to the commonest answer, so that near misses are listed.
        yield order, self.predictor.outlooks[self.kind ^ 1].likely[:1].repeat(len(order))

    def chances(self, near: I32, far: I32, worth: F64) -> F64:
        """For each row, the chance that its two nodes are linked."""
        chances = np.full(len(near), _NEVER)
        if self.inferred:
            chances = np.maximum(self._unstored(near, far, worth), _NEVER**2)
            sure = self.predictor.sure(self.kind)
            if sure < 1:
                kinds = np.full(len(near), self.kind, np.int32)
                chances[self.predictor.graph.locate(near, kinds, far) >= 0] = sure
        chances[self.holds(near, far)] = 1
        return chances

    def holds(self, near: I32, far: I32) -> Mask:
        """For each row, whether its link is stored."""
        return self.store.graph.locate(near, np.full(len(near), self.stored, np.int32), far) >= 0

    def _unstored(self, near: I32, far: I32, worth: F64) -> F64:
        """A ranked candidate has its own chance. Any other shares by how many links it lacks."""
        answering = self.predictor.outlooks[self.kind ^ 1]
        chances = answering.lacking[far].astype(float) / answering.total
        if guesses := dict(sorted(self._guesses(near, worth).items())):
            pairs = (node << 32 | nodes.astype(np.int64) for node, (nodes, _) in guesses.items())
            keys = np.concatenate([*pairs, [1 << 62]])
            listed = np.concatenate([*(guess.chances for guess in guesses.values()), [0]])
            wanted = near.astype(np.int64) << 32 | far
            places = keys.searchsorted(wanted)
            chances[np.isin(near, list(guesses))] *= _UNLISTED
            chances = np.where(keys[places] == wanted, listed[places], chances)
        return np.asarray(chances * self.predictor.wanting(near, self.kind))

    def _guesses(self, near: I32, worth: F64) -> dict[int, Guess]:
        sources, which = np.unique(near, return_inverse=True)
        best = np.zeros(len(sources))
        np.maximum.at(best, which, worth)
        order = np.argsort(-best * self.predictor.wanting(sources, self.kind), kind="stable")
        most = _MANY if len(sources) == 1 else _FEW
        return {
            source: self.predictor.remembered(source, self.kind, most)
            for source in sources[order[:SOURCES]].tolist()
        }


def _stored_ends(graph: Graph, kind: int, near: I32, order: I64) -> tuple[I64, I32]:
    """The stored links of some rows, taken in order until there are enough."""
    low, high = graph.spans(near[order], np.full(len(near), kind, np.int32))
    sizes = np.diff(np.minimum(np.cumsum(high - low), MOST_ROWS), prepend=0)
    return order.repeat(sizes), graph.other[ranges(low, sizes)]
