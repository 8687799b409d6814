"""Path rules, such as `lives_in(X, Y) <- works_at(X, A), based_in(A, Y)`, and their confidences.

A rule's *ends* are the nodes that its path reaches from a subject. Its *support* counts the ends
that are answers, and its *confidence* is their share. Only subjects with an answer are counted.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from semory.core.arrays import F32, I32, Mask
from semory.core.checks import well_formed
from semory.core.threads import check_stop
from semory.prediction.adjacency import Adjacency
from semory.prediction.evidence import _path_rules
from semory.prediction.evidence._path_rules import (
    BINS,
    CONFIDENCES,
    HIDDEN,
    KNOWN,
    LONGEST,
    Ends,
    Trie,
)

PARTS = 4
"""For cross-fitting, subject n is in part n % PARTS. A training query gets the rules that the other
parts give, so that the ranker sees them as they will be on facts that they were not counted on."""
SUBJECT_COST = 1000
"""What any subject costs, counted in links crossed."""
_HIDE_ONE_IN = 5
_FEWEST_SUBJECTS = 6


def trie_of(step: I32, depth: I32) -> Trie:
    """The trie of paths that are in depth-first order."""
    after = np.empty(len(depth), np.int32)
    for level in range(1, depth.max(initial=0) + 1):
        stops, here = np.append(np.flatnonzero(depth <= level), len(depth)), depth == level
        after[here] = stops[np.searchsorted(stops, np.flatnonzero(here), "right")]
    return Trie(step, depth, after)


def steps_of(paths: Trie, path: int) -> list[int]:
    """The kinds along one path."""
    depth = paths.depth[: path + 1]
    return [int(paths.step[np.flatnonzero(depth == each + 1)[-1]]) for each in range(depth[-1])]


def count_ends(links: Adjacency, paths: Trie, kind: int, groups: I32, budget: float) -> F32:
    """Follow paths from the owners of groups of one kind, until about `budget` links are crossed.

    The result counts each path's ends by bin, and by whether they are answers.
    """
    counts = np.zeros((len(paths.step), CONFIDENCES, 2), np.float32)
    ends, mark = Ends.empty(links.nodes), np.zeros(links.nodes, np.int8)
    for done, (group, subject) in enumerate(np.c_[groups, links.owners(groups)].tolist(), 1):
        check_stop()
        answers = links.members(group)
        hidden = answers[done % min(len(answers), _HIDE_ONE_IN) :: _HIDE_ONE_IN]
        mark[answers], mark[hidden] = KNOWN, HIDDEN
        fired = _path_rules.follow(links, paths, subject, kind, mark, ends)
        _path_rules.count_ends(paths, ends, fired, kind, mark, len(answers), len(hidden), counts)
        mark[answers] = 0
        budget -= SUBJECT_COST + 20 * fired + int(ends.bound[fired])
        if budget < 0 and done >= _FEWEST_SUBJECTS:
            break
    counts[:, 0] = counts[:, 1 : 1 + BINS].sum(1)
    return counts


@dataclass(frozen=True)
class PathCounts:
    """One kind's paths during learning, with what each part of the subjects says of them."""

    paths: Trie
    mined_without: Mask
    """For each path and part, whether the other parts alone would have had the path mined."""
    counts: F32
    """For each part, the result of `count_ends`."""

    @property
    def support(self) -> F32:
        support: F32 = self.counts[:, :, 0, 1].sum(0)
        return support

    def pruned(self) -> "PathCounts":
        """Without the paths that have no support, unless they begin one that has."""
        supported = np.r_[0, np.cumsum(self.support >= 1)]
        kept = supported[self.paths.after] > supported[:-1]
        paths = trie_of(self.paths.step[kept], self.paths.depth[kept])
        return PathCounts(paths, self.mined_without[kept], self.counts[:, kept])

    @cached_property
    def cross_fitted(self) -> list[F32]:
        """For each part, the confidences that the other parts give."""
        return [self.confidence(part) for part in range(PARTS)]

    def confidence(self, without: int | None = None) -> F32:
        """Each path's confidence overall and by bin, from all the parts or `without` one.

            overall = (support - 1/2) / (ends + 3)
            by bin = (support + 1) / (ends + 1 / overall)

        Few ends prove little, so each path is drawn towards 0, and each bin towards its path.
        """
        counts = sum(each for part, each in enumerate(self.counts) if part != without)
        wrong, right = np.transpose(counts, (2, 0, 1))
        ends = wrong + right
        overall = np.maximum(right[:, :1] - 0.5, 0) / (ends[:, :1] + 3)
        if without is not None:
            overall *= self.mined_without[:, without, None]
        confidence: F32 = overall * (right + 1) / (overall * ends + 1)
        confidence[:, :1] = overall
        return confidence


@dataclass(frozen=True, eq=False)
class PathRules:
    """The learned rules. Those of kind k lie at `bounds[k]:bounds[k + 1]`, as in a `Trie`."""

    bounds: I32
    step: I32
    depth: I32
    confidence: F32
    support: F32

    @classmethod
    def of(cls, kinds: Sequence[PathCounts]) -> "PathRules":
        none, no_rows = np.zeros(0, np.int32), np.zeros((0, CONFIDENCES), np.float32)
        return cls(
            np.cumsum([0, *(len(each.paths.step) for each in kinds)], dtype=np.int32),
            np.concatenate([none, *(each.paths.step for each in kinds)]),
            np.concatenate([none, *(each.paths.depth for each in kinds)]),
            np.concatenate([no_rows, *(each.confidence() for each in kinds)]),
            np.concatenate([none, *(each.support for each in kinds)], dtype=np.float32),
        )

    def span(self, kind: int) -> slice:
        """Where one kind's rules lie. A kind that came after learning has none."""
        return slice(*self.bounds[kind : kind + 2]) if kind + 1 < len(self.bounds) else slice(0)

    def of_kind(self, kind: int) -> tuple[Trie, F32]:
        """One kind's paths and their confidences."""
        some = self.span(kind)
        return trie_of(self.step[some].copy(), self.depth[some].copy()), self.confidence[
            some
        ].copy()

    def is_sound(self, kinds: int) -> bool:
        """Whether every shape and number is as it should be."""
        bounds, depth, paths = self.bounds, self.depth, self.step.size
        return bool(
            well_formed(bounds, np.int32, (kinds + 1,), 0, paths)
            and well_formed(self.step, np.int32, (paths,), 0, kinds - 1)
            and well_formed(depth, np.int32, (paths,), 1, LONGEST)
            and well_formed(self.confidence, np.float32, (paths, CONFIDENCES), 0, 1)
            and well_formed(self.support, np.float32, (paths,), 0, 1e9)
            and (bounds[0], bounds[-1]) == (0, paths)
            and (np.diff(bounds) >= 0).all()
            and (depth[bounds[bounds < paths]] == 1).all()
            and (np.diff(depth) <= 1).all()
        )
