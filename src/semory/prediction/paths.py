"""The paths that stand in for one relation, and how often each is right."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F32, I32, Mask
from semory.core.threads import check_stop
from semory.prediction import _paths
from semory.prediction._paths import BANDS, CHECKED, HIDDEN, KNOWN, Ends, Tree
from semory.prediction.links import Links

OVERHEAD = 1000
"""What any subject costs, counted in links crossed."""
_ROOM = 200_000
"""The most ends that one question's paths may have."""
_HIDE_ONE_IN = 5
_FEWEST_SUBJECTS = 6


def new_ends(nodes: int) -> Ends:
    path, bound, node, before, upcoming = np.zeros((5, _ROOM), np.int32)
    activation, walks = np.zeros((2, _ROOM), np.float32)
    latest, place = np.zeros(16, np.int32), np.zeros(nodes, np.int32)
    return Ends(path, bound, node, activation, walks, before, upcoming, latest, place)


class Mined(NamedTuple):
    """The paths that were found for one kind."""

    tree: Tree
    chosen: Mask
    """For each path and each part of the subjects, whether the other parts would have chosen it."""


def tree_of(paths: I32, chosen: Mask) -> Mined:
    """The tree of some paths, given as rows padded with -1, and of all their beginnings."""
    longest = paths.shape[1]
    starts = np.where(np.tri(longest, dtype=bool)[:, None], paths, -1).reshape(-1, longest)
    order = np.lexsort(starts.T[::-1])
    firsts = np.flatnonzero(np.diff(starts[order], axis=0, prepend=-1).any(1))
    starts = starts[order[firsts]]
    depth = (starts >= 0).sum(1).astype(np.int32)
    tree = Tree(starts[np.arange(len(depth)), depth - 1].astype(np.int32), depth, after(depth))
    return Mined(tree, np.logical_or.reduceat(np.tile(chosen, (longest, 1))[order], firsts))


def after(depth: I32) -> I32:
    """For each path, the next one that is no deeper."""
    places = np.empty(len(depth), np.int32)
    for level in range(1, depth.max(initial=0) + 1):
        stops, here = np.append(np.flatnonzero(depth <= level), len(depth)), depth == level
        places[here] = stops[np.searchsorted(stops, np.flatnonzero(here), "right")]
    return places


def steps_of(tree: Tree, path: int) -> list[int]:
    """The kinds along one path."""
    depths = range(1, tree.depth[path] + 1)
    return [int(tree.step[np.flatnonzero(tree.depth[: path + 1] == each)[-1]]) for each in depths]


def count(links: Links, tree: Tree, kind: int, groups: I32, steps: float) -> F32:
    """Follow paths from the owners of groups of one kind, in turn, for about so many steps.

    The result counts each path's ends by band, and by whether they are answers.
    """
    counts = np.zeros((len(tree.step), CHECKED + 1, 2), np.float32)
    ends, mark = new_ends(links.nodes), np.zeros(links.nodes, np.int8)
    for done, (group, subject) in enumerate(np.c_[groups, links.owners(groups)].tolist(), 1):
        check_stop()
        answers = links.members(group)
        hidden = answers[done % min(len(answers), _HIDE_ONE_IN) :: _HIDE_ONE_IN]
        mark[answers], mark[hidden] = KNOWN, HIDDEN
        fired = _paths.follow(links, tree, subject, kind, mark, ends)
        _paths.tally(tree, ends, fired, kind, mark, len(answers), len(hidden), counts)
        mark[answers] = 0
        steps -= OVERHEAD + 20 * fired + int(ends.bound[fired])
        if steps < 0 and done >= _FEWEST_SUBJECTS:
            break
    counts[:, 0] = counts[:, 1 : 1 + BANDS].sum(1)
    return counts


@dataclass(frozen=True)
class Counted:
    """A relation's paths, with the counts of their ends from each part of the subjects."""

    tree: Tree
    chosen: Mask
    counts: F32

    def pruned(self) -> "Counted":
        """Without the paths that were never right, unless they begin one that was."""
        right = np.r_[0, np.cumsum(self.counts[:, :, 0, 1].sum(0) >= 1)]
        kept = right[self.tree.after] > right[:-1]
        depth = self.tree.depth[kept]
        tree = Tree(self.tree.step[kept], depth, after(depth))
        return Counted(tree, self.chosen[kept], self.counts[:, kept])

    def surest(self) -> float:
        """How often the surest path ends at a stored answer, at least.

        Only subjects with answers are tried, so a subject's one answer is stored whatever the file
        lacks, and is left out. Three standard errors allow for choosing among thousands of paths.
        """
        wrong, right = self.counts[:, :, CHECKED].sum(0).T
        ends = wrong + right + 3
        return float(((right - 3 * np.sqrt(right * (ends - right) / ends)) / ends).max(initial=0))

    def strengths(self, without: int | None = None) -> F32:
        """The share of each path's ends that are answers, in all and by band.

        Few ends prove little, so each band is drawn towards its path, and each path towards zero.
        `without` gives the strengths as they would be without one part of the subjects.
        """
        counts = self.counts if without is None else np.delete(self.counts, without, 0)
        wrong, right = counts.sum(0)[:, :CHECKED].transpose(2, 0, 1)
        ends = wrong + right
        mean = np.maximum(right[:, :1] - 0.5, 0) / (ends[:, :1] + 3)
        if without is not None:
            mean *= self.chosen[:, without, None]
        strengths: F32 = mean * (right + 1) / (mean * ends + 1)
        strengths[:, :1] = mean
        return strengths
