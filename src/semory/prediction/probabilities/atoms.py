"""One atom of a query, taken from the end that is bound: where it may lead, and how likely."""

from collections.abc import Iterator

import numpy as np

from semory.core.arrays import F64, I32, I64, Mask
from semory.core.errors import notice
from semory.core.ranges import ranges
from semory.multichannel.store.graph import Graph
from semory.multichannel.store.long_term import Store
from semory.prediction.evidence.top import greatest
from semory.prediction.probabilities.proofs import numbered
from semory.prediction.probabilities.scorer import Candidates, Scorer

MOST_ROWS = 200_000
_WIDEST_BEAM, _DOUBTFUL = 2_000, 32
"""How many of the nodes on a channel have their missing facts inferred: of those that are likelier
than not to be on it, and of the others."""
_FEW, _MANY = 128, 2000
"""How many candidates each of them gets, and how many a lone subject does."""
_UNLISTED = 0.1
"""About how often a missing answer is not among the candidates."""
_NEVER = 1e-6
"""The probability of a link that cannot be inferred. Above 0, it gives near misses an order."""
_PLAUSIBLE, _CONCEIVABLE = 0.25, 0.02
"""The propensity with which a node is tried for a kind of link that it lacks, always and at all."""


class AtomScorer:
    """Links of one stored kind, or of none (-1), from a node for each row of some bindings."""

    def __init__(self, scorer: Scorer, store: Store, stored_kind: int) -> None:
        self.scorer, self.store, self.stored_kind = scorer, store, stored_kind
        self.kind = scorer.kind_of(stored_kind) if stored_kind >= 0 else -1
        self.predictable = stored_kind >= 0 and store.forms[stored_kind >> 1].use == "direct"

    def answers(self, subjects: list[int], most: int) -> list[Candidates]:
        """Each subject's answers that are not stored, as when this link is the whole query."""
        found = self.scorer.candidates(subjects, self.kind, most)
        return list(map(self._with_implied, subjects, found))

    def implied(self, subject: int) -> I32:
        """The answers that are stored only under another of the relation's names, or in reverse."""
        known = self.scorer.links.members(self.scorer.degrees(self.kind).group[subject])
        stated = self.store.graph.neighbours(subject, self.stored_kind)
        return known[:0] if len(known) == len(stated) else np.setdiff1d(known, stated)

    def starts(self, most: int = _WIDEST_BEAM) -> I32:
        """Where such a link may begin: at nodes that have one, or resemble those that do.

        The `most` likeliest need resemble them only a little, and not at all if there are no more.
        """
        if self.stored_kind < 0:
            return np.zeros(0, np.int32)
        if not self.predictable:
            return self.store.graph.members(self.stored_kind)
        degrees = self.scorer.degrees(self.kind)
        plausible = (degrees.propensity >= _PLAUSIBLE) | (len(degrees.degree) <= most)
        likeliest = greatest(degrees.propensity, most)
        plausible[likeliest] |= degrees.propensity[likeliest] >= _CONCEIVABLE
        plausible[: self.scorer.propositions] = False
        return np.flatnonzero(plausible | (degrees.degree > 0)).astype(np.int32)

    def ends(self, near: I32, priority: F64) -> Iterator[tuple[I64, I32]]:
        """Rows, and for each a node that its link may reach. Rows are served by priority."""
        order = np.argsort(-priority, kind="stable")
        if not self.predictable:
            yield _stored_ends(self.store.graph, self.stored_kind, near, order)
            return
        yield _stored_ends(self.scorer.graph, self.kind, near, order)
        subjects, nodes, probabilities = self._beam(near, priority)
        by_node = near.argsort(kind="stable")
        low, high = (near[by_node].searchsorted(subjects, side) for side in ("left", "right"))
        best = np.zeros(self.store.graph.nodes)
        np.maximum.at(best, near, priority)
        links = np.argsort(-probabilities * best[subjects], kind="stable")
        sizes = _within_limit((high - low)[links])
        which, places = ranges(low[links], low[links] + sizes)
        yield by_node[places], nodes[links][which]
        # Every row goes on, if only to the commonest answer, so that near misses are listed.
        yield order, self.scorer.degrees(self.kind ^ 1).likeliest[:1].repeat(len(order))

    def probabilities(self, near: I32, far: I32, priority: F64) -> F64:
        """For each row, the probability that its two nodes are linked."""
        probabilities = np.full(len(near), _NEVER)
        if self.predictable:
            kinds = np.full(len(near), self.kind, np.int32)
            new = self.scorer.graph.locate(near, kinds, far) < 0
            probabilities[new] = self._unstored(near[new], far[new], priority[new])
            probabilities[~new] = self.scorer.vocabulary.confidence_of(self.kind)
        probabilities[self.is_stored(near, far)] = 1
        return probabilities

    def events(self, near: I32, far: I32) -> I64:
        """A number for each row's fact, which is the same under all its names and from each end."""
        if not self.predictable:
            kind, reverse = -2 - self.stored_kind, -2 - (self.stored_kind ^ 1)
        else:
            kind, reverse = self.kind, self.scorer.reverse(self.kind)
        forward = numbered(np.full(len(near), kind), near, far)
        return np.minimum(forward, numbered(np.full(len(near), reverse), far, near))

    def is_stored(self, near: I32, far: I32) -> Mask:
        """For each row, whether its link is stored."""
        kinds = np.full(len(near), self.stored_kind, np.int32)
        return self.store.graph.locate(near, kinds, far) >= 0

    def _with_implied(self, subject: int, found: Candidates) -> Candidates:
        if not len(implied := self.implied(subject)):
            return found
        confidence = np.full(len(implied), self.scorer.vocabulary.confidence_of(self.kind))
        return Candidates(np.r_[found.nodes, implied], np.r_[found.probabilities, confidence])

    def _unstored(self, near: I32, far: I32, priority: F64) -> F64:
        """Few links are each scored. Of many, those that are no candidate get a rough figure."""
        if len(near) <= _DOUBTFUL:
            return self.scorer.probabilities(near, self.kind, far)
        subjects, nodes, listed = self._beam(near, priority, scoring=True)
        keys, wanted = np.r_[_pairs(subjects, nodes), 1 << 62], _pairs(near, far)
        places = keys.searchsorted(wanted)
        probabilities, unlisted = np.append(listed, 0.0)[places], keys[places] != wanted
        near, far, lone = near[unlisted], far[unlisted], near.min() == near.max()
        if lone:
            far, which = np.unique(far, return_inverse=True)
            rest = self.scorer.probabilities(near[: len(far)], self.kind, far)[which]
        else:
            incoming = self.scorer.degrees(self.kind ^ 1)
            expected = self.scorer.lacking(near, self.kind) * incoming.missing[far]
            expected *= np.where(np.isin(near, subjects), _UNLISTED, 1) / incoming.total_missing
            rest = -np.expm1(-expected)
        probabilities[unlisted] = np.maximum(rest, _NEVER**2 * (not lone))
        return np.asarray(probabilities)

    def _beam(self, near: I32, priority: F64, scoring: bool = False) -> tuple[I32, I32, F64]:
        """Each candidate of each subject in the beam, in order: subject, node and probability.

        A link is proposed and then scored, and only `scoring` says that the beam is full.
        """
        subjects, which = np.unique(near, return_inverse=True)
        best = np.zeros(len(subjects))
        np.maximum.at(best, which, priority)
        order = np.argsort(-best * self.scorer.lacking(subjects, self.kind), kind="stable")
        likely, doubtful = order[best[order] >= 0.5], order[best[order] < 0.5]
        if len(likely) > _WIDEST_BEAM and scoring:
            notice(
                f"Missing facts of {self.store.forms[self.stored_kind >> 1].predicate!r} are "
                f"inferred only for the {_WIDEST_BEAM:,} nodes that are likeliest to lack one. "
                "`semory predict` searches the whole graph."
            )
        chosen = np.sort(subjects[np.r_[likely[:_WIDEST_BEAM], doubtful[:_DOUBTFUL]]])
        most = _MANY if len(subjects) == 1 else _FEW
        found = self.scorer.cached_candidates(chosen.tolist(), self.kind, most)
        return (
            chosen.repeat([len(each.nodes) for each in found]),
            np.concatenate([near[:0], *(each.nodes for each in found)]),
            np.concatenate([priority[:0], *(each.probabilities for each in found)]),
        )


def _pairs(near: I32, far: I32) -> I64:
    return near.astype(np.int64) << 32 | far


def _within_limit(sizes: I64) -> I64:
    """Some sizes, cut short where they add up to `MOST_ROWS`."""
    return np.diff(np.minimum(np.cumsum(sizes), MOST_ROWS), prepend=0)


def _stored_ends(graph: Graph, kind: int, near: I32, order: I64) -> tuple[I64, I32]:
    """The stored links of some rows, taken in order until there are enough."""
    low, high = graph.spans(near[order], np.full(len(near), kind, np.int32))
    sizes = _within_limit(high - low)
    which, places = ranges(low, low + sizes)
    return order[which], graph.other[places]
