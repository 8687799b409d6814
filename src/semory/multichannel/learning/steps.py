"""One link of a query, taken from the end that is bound: where it may lead, and how likely."""

import numpy as np

from semory.multichannel.learning.evidence import SHORTLIST
from semory.multichannel.learning.links import F64, I32, I64, Mask
from semory.multichannel.learning.predictor import Guess, Predictor
from semory.multichannel.store import Store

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
        return Guess(
            np.r_[nodes, implied], np.r_[chances, np.full(len(implied), predictor.sure(self.kind))]
        )

    def starts(self) -> I32:
        """Where such a link may begin, for a query that has no name to start from."""
        if self.stored < 0:
            return np.zeros(0, np.int32)
        members = self.store.graph.members(self.stored)
        return (
            np.union1d(members, self.predictor.outlooks[self.kind].likely)
            if self.inferred
            else members
        )

    def ends(self, near: I32, worth: F64) -> tuple[I64, I32]:
        """Rows, and for each a node that its link may reach. The worthiest are served first."""
        if self.stored < 0:
            return np.zeros(0, np.int64), np.zeros(0, np.int32)
        graph, kind = (
            (self.predictor.graph, self.kind) if self.inferred else (self.store.graph, self.stored)
        )
        order = np.argsort(-worth, kind="stable")
        low, high = graph.spans(near[order], np.full(len(near), kind, np.int32))
        sizes = np.diff(np.minimum(np.cumsum(high - low), MOST_ROWS), prepend=0)
        rows, ends = [order.repeat(sizes)], [graph.other[_ranges(low, sizes)]]
        if self.inferred:
            guesses = self._guesses(near, worth)
            served = order[np.isin(near[order], list(guesses))]
            each = max(MOST_ROWS // max(len(served), 1), 1)
            for source, (nodes, chances) in guesses.items():
                some, best = (
                    served[near[served] == source],
                    nodes[np.argsort(-chances, kind="stable")[:each]],
                )
                rows, ends = [*rows, some.repeat(len(best))], [*ends, np.tile(best, len(some))]
            # Every row goes on, if only to the commonest answer, so that near misses are listed.
            common = self.predictor.outlooks[self.kind ^ 1].likely[:1]
            rows, ends = [*rows, order], [*ends, common.repeat(len(order))]
        return np.concatenate(rows), np.concatenate(ends)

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
            keys = np.concatenate(
                [
                    *(
                        source << 32 | guess.nodes.astype(np.int64)
                        for source, guess in guesses.items()
                    ),
                    [1 << 62],
                ]
            )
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


def _ranges(starts: I64, sizes: I64) -> I64:
    places: I64 = np.arange(sizes.sum()) + (starts - np.cumsum(sizes) + sizes).repeat(sizes)
    return places
