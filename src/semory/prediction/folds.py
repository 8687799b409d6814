"""Training queries: hide a tenth of the facts, and gather the evidence for them from the rest."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from semory.core.arrays import I32, I64, U64, Mask
from semory.core.streams import stream
from semory.core.threads import check_stop
from semory.multichannel.store.graph import Graph
from semory.prediction.adjacency import Adjacency
from semory.prediction.evidence.degrees import DegreeModel, fit_degree_weights
from semory.prediction.evidence.gathering import FEATURES, Gatherer
from semory.prediction.evidence.node_vectors import NodeVectors
from semory.prediction.evidence.path_rules import PARTS, PathCounts
from semory.prediction.ranker.trainer import Examples

FOLDS = 10
"""One fact in so many is hidden at a time."""
ROWS = 32
"""How many candidates stand for a training query."""
_MOST_ANSWERS = 8
_CANDIDATES = 1000
_QUERIES_IN_A_JOB = 100
_USUALLY_WHOLE = 0.2
"""What is known of two nodes often goes missing all at once, so some pairs lose every fact."""
_FEW_FACTS = 10


class Splitter:
    """Splits facts into folds. A fact's two links share one, as do a symmetric fact's four."""

    def __init__(self, graph: Graph, canonical: I32, predictable: Mask, seed: int) -> None:
        owner, other = graph.owner, graph.other
        kind = canonical[graph.kind ^ (owner > other)]
        kind[owner == other] &= ~1
        pairs = np.minimum(owner, other).astype(np.int64) << 32 | np.maximum(owner, other)
        self.pairs, self.kinds = _hashed(pairs.view(np.uint64)), 1 + kind.astype(np.uint64)
        self.predictable, self.seed = predictable[graph.kind >> 1], seed

    def folds(self, split: int, whole: float = 0) -> NDArray[np.int8]:
        """Each link's fold, or -1 for the link of a proposition node, which is never hidden.

        For the share `whole` of the pairs of nodes, all facts between the two are in one fold.
        """
        salt = stream(self.seed, "folds", split).integers(1 << 63, dtype=np.uint64)
        pairs = _hashed(self.pairs + salt)
        apart = pairs % np.uint64(1000) >= round(1000 * whole)
        folds = _hashed(_hashed(pairs + self.kinds * apart)) % np.uint64(FOLDS)
        return np.where(self.predictable, folds.astype(np.int8), np.int8(-1))

    def whole_share(self, valid: "Splitter | None") -> float:
        """The share of pairs to hide whole, so that hidden facts are like the `valid` ones.

        Facts that go missing one by one leave another link between their two nodes as often as
        stored facts have one. Where pairs go whole, they never do.
        """
        if valid is None:
            return _USUALLY_WHOLE
        pairs, links = np.unique(self.pairs, return_counts=True)
        facts = np.unique(self.pairs + self.kinds, return_index=True)[1]
        crowded = np.unique(self.pairs[facts], return_counts=True)[1] > 1
        expected = links[crowded].sum() / links.sum() * len(valid.pairs) / 2
        found = np.isin(valid.pairs, pairs).sum() / 2
        apart = (found + _FEW_FACTS * (1 - _USUALLY_WHOLE)) / (expected + _FEW_FACTS)
        return max(1 - float(apart), 0)

    def held_out(self) -> list[Mask]:
        """The links that are kept for calibration. A small graph needs two folds of them.

        The estimate of what is missing takes facts to go one by one, so no pair goes whole.
        """
        folds = self.folds(0)
        return [folds == fold for fold in range(2 if len(folds) < 4_000 else 1)]


class Fold:
    """A graph, and `hidden` links that it lacks. Each group of those is a query's answers."""

    def __init__(
        self,
        graph: Graph,
        hidden: Graph,
        counts: Sequence[PathCounts],
        canonical: I32,
        low_rank: bool,
    ) -> None:
        links, self.counts = Adjacency.of(graph), counts
        # A node with no other fact would not be in the network at all, so nobody could ask for it.
        present = np.diff(graph.start) > 0
        asked = present[hidden.owner] & present[hidden.other]
        self.hidden = Adjacency.of(hidden.keeping(asked & (canonical[hidden.kind] == hidden.kind)))
        degrees = DegreeModel(links, fit_degree_weights(links, 2 * graph.relations))
        self.gatherer = Gatherer(links, degrees, NodeVectors.of(links, low_rank))

    def evidence(self, subject: int, kind: int) -> Gatherer:
        """The evidence on one query, until this thread asks another.

        The rules' confidences owe nothing to the answers of the query's own subject.
        """
        confidence = self.counts[kind].cross_fitted[subject % PARTS]
        self.gatherer.gather(subject, kind, self.counts[kind].paths, confidence)
        return self.gatherer

    def jobs(self, most: int, random: np.random.Generator) -> list[I64]:
        """Up to so many queries, in short runs that share their rules."""
        groups = random.permutation(len(self.hidden.kind))[:most]
        groups = groups[np.lexsort((self.hidden.owners(groups) % PARTS, self.hidden.kind[groups]))]
        starts = range(0, len(groups), _QUERIES_IN_A_JOB)
        return [groups[begin : begin + _QUERIES_IN_A_JOB] for begin in starts]

    def examples(self, groups: I64, random: np.random.Generator) -> Examples:
        """For each query, its hidden answers and a stratified sample of its wrong candidates."""
        features = np.zeros((len(groups), ROWS, len(FEATURES)), np.float32)
        negatives = np.zeros((len(groups), ROWS), np.float32)
        answers = np.zeros(len(groups), np.int32)
        for i, (_, candidates, hidden) in enumerate(self._gathered(groups, _CANDIDATES)):
            right, wrong = candidates[hidden], candidates[~hidden]
            if len(right) > _MOST_ANSWERS:
                right = random.permutation(right)[:_MOST_ANSWERS]
            starts, widths = _strata(len(wrong), ROWS - len(right))
            rows = np.concatenate([right, wrong[starts + (widths * random.random()).astype(int)]])
            features[i, : len(rows)] = self.gatherer.features(rows)
            answers[i], negatives[i, len(right) : len(rows)] = len(right), widths
        kinds, sizes = self.hidden.kind[groups], self.hidden.sizes(groups)
        return Examples(features, negatives, kinds, answers, sizes).take(answers > 0)

    def _gathered(self, groups: I64, most: int) -> Iterator[tuple[int, I32, Mask]]:
        """Gather for each query in turn. Yield its kind, its shortlist, and which is hidden."""
        mark = self.gatherer.mark
        queries = np.c_[groups, self.hidden.owners(groups), self.hidden.kind[groups]]
        for group, subject, kind in queries.tolist():
            check_stop()
            candidates = self.evidence(subject, kind).shortlist(most)
            answers = self.hidden.members(group)
            mark[answers] = 1  # As `np.isin`, in a tenth of its time.
            hidden = mark[candidates] > 0
            mark[answers] = 0
            yield kind, candidates, hidden


def _hashed(keys: U64) -> U64:
    """Keys whose every bit depends on all of the old ones."""
    keys = (keys ^ keys >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return keys ^ keys >> np.uint64(29)


@functools.lru_cache(maxsize=16_384)
def _strata(candidates: int, rows: int) -> tuple[I64, I64]:
    """Cut a shortlist into runs that widen towards its end. One candidate stands for each run."""
    rows = min(rows, candidates)
    widening = ((candidates - rows) * np.linspace(0, 1, rows + 1) ** 4).astype(int)
    bounds = np.arange(rows + 1) + widening
    return bounds[:-1], np.diff(bounds)
