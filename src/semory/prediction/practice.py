"""Practice questions: hide a tenth of the facts, and gather the evidence for them from the rest."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from semory.core.arrays import I32, I64, Mask
from semory.core.streams import stream
from semory.core.threads import check_stop
from semory.multichannel.store.graph import Graph
from semory.prediction._evidence import FEATURES
from semory.prediction._paths import PARTS
from semory.prediction.calibration import FOLDS, Trial
from semory.prediction.evidence import SHORTLIST, Inquiries, Inquiry
from semory.prediction.links import Links
from semory.prediction.outlook import Outlooks, fit_profiles
from semory.prediction.paths import Counted
from semory.prediction.ranker import Examples, Ranker, mean_scores

ROWS = 32
_MOST_ANSWERS = 8
_CANDIDATES = 1000
_JOB = 100
_TOGETHER_ONE_IN = 5
"""What is known of two nodes often goes missing all at once, so some pairs lose every fact."""


class Dealer:
    """Deals facts into folds. Both links of a fact, and both ways of a mutual one, go together."""

    def __init__(self, graph: Graph, same: I32, direct: Mask, seed: int) -> None:
        owner, other = graph.owner, graph.other
        kind = same[graph.kind ^ (owner > other)]
        kind[owner == other] &= ~1
        pairs = np.minimum(owner, other).astype(np.int64) << 32 | np.maximum(owner, other)
        self.pairs, self.kinds = _mixed(pairs.view(np.uint64)), 1 + kind.astype(np.uint64)
        self.direct, self.seed = direct[graph.kind >> 1], seed

    def folds(self, turn: int) -> NDArray[np.int8]:
        """Each link's fold, or -1 for the link of a proposition node, which is never hidden.

        Turn 0 is for calibration, whose estimate of what is absent takes facts to go one by one.
        """
        salt = stream(self.seed, "folds", turn).integers(1 << 63, dtype=np.uint64)
        pairs = _mixed(self.pairs + salt)
        apart = (pairs % np.uint64(_TOGETHER_ONE_IN) > 0) | (turn == 0)
        folds = _mixed(_mixed(pairs + self.kinds * apart)) % np.uint64(FOLDS)
        return np.where(self.direct, folds.astype(np.int8), np.int8(-1))


class Fold:
    """A graph with some links hidden, and a question for each group that lost any."""

    def __init__(self, graph: Graph, hidden: Mask, counted: Sequence[Counted], same: I32) -> None:
        rest = graph.keeping(~hidden)
        links, self.counted = Links.of(rest), counted
        # A node with no other fact would not be in the network at all, so nobody could ask for it.
        present = np.diff(rest.start) > 0
        hidden = hidden & present[graph.owner] & present[graph.other]
        self.hidden = Links.of(graph.keeping(hidden & (same[graph.kind] == graph.kind)))
        self.inquiries = Inquiries(links, Outlooks(links, fit_profiles(links, 2 * graph.relations)))

    def jobs(self, most: int, random: np.random.Generator) -> list[I64]:
        """Up to so many questions, in short runs that share their paths."""
        groups = random.permutation(len(self.hidden.kind))[:most]
        groups = groups[np.lexsort((self.hidden.owners(groups) % PARTS, self.hidden.kind[groups]))]
        return [groups[begin : begin + _JOB] for begin in range(0, len(groups), _JOB)]

    def examples(self, groups: I64, random: np.random.Generator) -> Examples:
        """For each question, its hidden answers and a sample of its wrong candidates."""
        features = np.zeros((len(groups), ROWS, FEATURES), np.float32)
        stands_for = np.zeros((len(groups), ROWS), np.float32)
        answers = np.zeros(len(groups), np.int32)
        for i, (inquiry, _, candidates, hidden) in enumerate(self._asked(groups, _CANDIDATES)):
            right, wrong = candidates[hidden], candidates[~hidden]
            if len(right) > _MOST_ANSWERS:
                right = random.permutation(right)[:_MOST_ANSWERS]
            starts, widths = _strata(len(wrong), ROWS - len(right))
            rows = np.concatenate([right, wrong[starts + (widths * random.random()).astype(int)]])
            features[i, : len(rows)] = inquiry.features(rows).T
            answers[i], stands_for[i, len(right) : len(rows)] = len(right), widths
        examples = Examples(
            features, stands_for, self.hidden.kind[groups], answers, self.hidden.sizes(groups)
        )
        return examples.take(answers > 0)

    def trials(self, groups: I64, rankers: Sequence[Ranker]) -> list[Trial]:
        """How some rankers do together on each question."""
        asked = zip(self._asked(groups, SHORTLIST), self.hidden.sizes(groups).tolist(), strict=True)
        return [
            Trial.of(inquiry, mean_scores(rankers, kind, inquiry.features(some)), hidden, answers)
            for (inquiry, kind, some, hidden), answers in asked
        ]

    def _asked(self, groups: I64, most: int) -> Iterator[tuple[Inquiry, int, I32, Mask]]:
        """Ask each question with strengths that owe nothing to its own subject's answers."""
        inquiry = self.inquiries.mine
        strengths = functools.lru_cache(1)(lambda kind, part: self.counted[kind].strengths(part))
        for group, subject, kind in np.c_[
            groups, self.hidden.owners(groups), self.hidden.kind[groups]
        ].tolist():
            check_stop()
            inquiry.gather(subject, kind, self.counted[kind].tree, strengths(kind, subject % PARTS))
            candidates, answers = inquiry.shortlist(most), self.hidden.members(group)
            inquiry.mark[answers] = 1
            hidden = inquiry.mark[candidates] > 0
            inquiry.mark[answers] = 0
            yield inquiry, kind, candidates, hidden


def _mixed(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Keys whose every bit depends on all of the old ones."""
    keys = (keys ^ keys >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return keys ^ keys >> np.uint64(29)


@functools.lru_cache(maxsize=16_384)
def _strata(candidates: int, rows: int) -> tuple[I64, I64]:
    """Cut a shortlist into runs that widen towards its end. One candidate stands for each run."""
    rows = min(rows, candidates)
    bounds = np.arange(rows + 1) + ((candidates - rows) * np.linspace(0, 1, rows + 1) ** 4).astype(
        int
    )
    return bounds[:-1], np.diff(bounds)
