"""The paths that stand in for one relation, and how often each is right."""

from dataclasses import dataclass

import numpy as np

from semory.multichannel.learning import _paths
from semory.multichannel.learning._paths import BANDS, HIDDEN, KNOWN, Ends, Tree
from semory.multichannel.learning.links import F32, I32, Links

_ROOM = 200_000
"""The most ends that one question's paths may have."""
_HIDE_ONE_IN = 5
_FEWEST_SUBJECTS = 6


def new_ends(nodes: int) -> Ends:
    path, bound, node, before = np.zeros((4, _ROOM), np.int32)
    activation, walks = np.zeros((2, _ROOM), np.float32)
    latest, place = np.zeros(16, np.int32), np.zeros(nodes, np.int32)
    return Ends(path, bound, node, activation, walks, before, latest, place)


def tree_of(paths: I32) -> Tree:
    """The tree of some paths, given as rows padded with -1, and of all their beginnings."""
    longest = paths.shape[1]
    starts = np.where(np.tri(longest, dtype=bool)[:, None], paths, -1).reshape(-1, longest)
    starts = starts[np.lexsort(starts.T[::-1])]
    starts = starts[(np.diff(starts, axis=0, prepend=-1) != 0).any(1)]
    depth = (starts >= 0).sum(1).astype(np.int32)
    return Tree(starts[np.arange(len(depth)), depth - 1].astype(np.int32), depth, after(depth))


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
    counts = np.zeros((len(tree.step), _paths.STRENGTHS, 2), np.float32)
    ends, mark = new_ends(links.nodes), np.zeros(links.nodes, np.int8)
    for done, (group, subject) in enumerate(np.c_[groups, links.owners(groups)].tolist(), 1):
        answers = links.members(group)
        hidden = answers[done % min(len(answers), _HIDE_ONE_IN) :: _HIDE_ONE_IN]
        mark[answers], mark[hidden] = KNOWN, HIDDEN
        fired = _paths.follow(links, tree, subject, kind, mark, ends)
        _paths.tally(tree, ends, fired, kind, mark, len(answers) / len(hidden), counts)
        mark[answers] = 0
        steps -= 1000 + 20 * fired + int(ends.bound[fired])
        if steps < 0 and done >= _FEWEST_SUBJECTS:
            break
    counts[:, 0] = counts[:, 1 : 1 + BANDS].sum(1)
    return counts


@dataclass(frozen=True)
class Counted:
    """A relation's paths, with the counts of their ends from each part of the subjects."""

    tree: Tree
    counts: F32

    def pruned(self) -> "Counted":
        """Without the paths that were never right, unless they begin one that was."""
        right = np.r_[0, np.cumsum(self.counts[:, :, 0, 1].sum(0) >= 1)]
        kept = right[self.tree.after] > right[:-1]
        depth = self.tree.depth[kept]
        return Counted(Tree(self.tree.step[kept], depth, after(depth)), self.counts[:, kept])

    def surest(self) -> float:
        """The greatest strength that a path with 50 answers has for sure, by two standard errors."""
        wrong, right = self.counts[:, :, 0].sum(0).T
        ends = wrong + right + 3
        low = (right - 2 * np.sqrt(right * (ends - right) / ends)) / ends
        return float(low[right >= 50].max(initial=0))

    def strengths(self, without: int | None = None) -> F32:
        """The share of each path's ends that are answers, in all and by band.

        Few ends prove little, so each band is drawn towards its path, and each path towards zero.
        """
        counts = self.counts if without is None else np.delete(self.counts, without, 0)
        wrong, right = counts.sum(0).transpose(2, 0, 1)
        ends = wrong + right
        mean = np.maximum(right[:, :1] - 0.5, 0) / (ends[:, :1] + 3)
        strengths: F32 = mean * (right + 1) / (mean * ends + 1)
        strengths[:, :1] = mean
        return strengths
