"""A trial: ask a sample of all queries of a graph that lacks some known facts, the *hidden* ones.

Queries with no hidden answer are asked too, because a probability must allow for those. Queries and
candidates are sampled unevenly, and each is counted for as many as it stands for.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from semory.core.arrays import F64, I32, I64, Mask
from semory.multichannel.store.graph import Graph
from semory.prediction.evidence.gathering import SHORTLIST, Gatherer
from semory.prediction.probabilities.calibration import Terms
from semory.prediction.ranker.perceptron import Ranker, ensemble_scores

_UNMARKED_ROWS = 10
"""How many candidates stand for those of a query that are not hidden facts."""
_BLIND_SHARE = 0.1
"""This much of a sample takes no notice of which nodes seem to lack answers."""


class Source(Protocol):
    """Gathers evidence from a graph."""

    gatherer: Gatherer

    def evidence(self, subject: int, kind: int) -> Gatherer: ...


class Outcome(NamedTuple):
    """One query of a trial, with some of its candidates."""

    kind: int
    terms: Terms
    marked: Mask
    """Whether each is a hidden fact."""
    counts: F64
    """How many candidates each stands for, in all queries."""


class Trial(NamedTuple):
    """The `source` has a graph without the `hidden` links."""

    source: Source
    hidden: Graph

    def outcomes(
        self, kind: int, queries: float, rankers: Sequence[Ranker], random: np.random.Generator
    ) -> Iterator[Outcome]:
        """Ask about so many queries of a kind: half with hidden answers, and half without."""
        answered, wants = self.hidden.members(kind), wants_of(self.source.gatherer, kind)
        low, high = self.hidden.spans(answered, np.full(len(answered), kind, np.int32))
        sizes = np.zeros(len(wants))
        sizes[answered] = (high - low) * (wants[answered] > 0)
        for weights in sizes, wants * (sizes == 0):
            for subject, count in zip(*sample(weights, queries / 2, random), strict=True):
                evidence = self.source.evidence(int(subject), kind)
                nodes = evidence.shortlist(SHORTLIST)
                if len(nodes):
                    features = evidence.features(nodes)
                    scores = ensemble_scores(rankers, kind, features)
                    terms = Terms.of(evidence, features, scores, len(nodes))
                    marked = _among(nodes, self.hidden.neighbours(subject, kind))
                    rows, counts = _rows(terms.candidates[:, 0], marked, random)
                    terms = terms._replace(candidates=terms.candidates[rows])
                    yield Outcome(kind, terms, marked[rows], counts * count)


def wants_of(gatherer: Gatherer, kind: int) -> F64:
    """How much each node is worth asking. One with no fact at all would not be in a network."""
    missing = gatherer.degrees.of_kind(kind).missing.astype(float)
    blind = _BLIND_SHARE * missing.sum() / max(len(missing), 1) + 1e-9
    wants: F64 = (missing + blind) * (np.diff(gatherer.links.first) > 0)
    return wants


def sample(weights: F64, size: float, random: np.random.Generator) -> tuple[I64, F64]:
    """A systematic sample in proportion to weight, and how many places each one stands for."""
    chances = np.minimum(weights * size / max(weights.sum(), 1e-300), 1)
    for _ in range(3):  # What the heaviest cannot take goes to the others.
        sure = chances == 1
        rest = max(size - sure.sum(), 0) / max(weights[~sure].sum(), 1e-300)
        chances = np.where(sure, 1, np.minimum(weights * rest, 1))
    start = random.random()
    places = np.flatnonzero(np.diff(np.floor(start + np.cumsum(chances)), prepend=0))
    return places, 1 / chances[places]


def _among(nodes: I32, answers: I32) -> Mask:
    """As `np.isin` for sorted answers, in a tenth of its time."""
    found: Mask = answers.searchsorted(nodes) < answers.searchsorted(nodes, "right")
    return found


def _rows(scores: F64, marked: Mask, random: np.random.Generator) -> tuple[I64, F64]:
    """Every marked candidate, and one from each of some runs that widen as the scores fall."""
    order = np.argsort(-scores, kind="stable")
    right, wrong = order[marked[order]], order[~marked[order]]
    runs = min(_UNMARKED_ROWS, len(wrong))
    steps = np.arange(runs + 1)
    bounds = steps + ((len(wrong) - runs) * (steps / max(runs, 1)) ** 6).astype(int)
    widths = bounds[1:] - bounds[:-1]
    chosen = wrong[bounds[:-1] + (widths * random.random()).astype(int)]
    return np.concatenate([right, chosen]), np.concatenate([np.ones(len(right)), widths])
