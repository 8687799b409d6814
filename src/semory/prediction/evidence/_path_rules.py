"""Kernels that follow a kind's paths from a subject, and count or aggregate where they end."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semory.core.arrays import F32, I32, Array
from semory.core.kernels import helper, kernel
from semory.prediction.adjacency import Adjacency
from semory.prediction.evidence._accumulators import EvidenceTable, row_of
from semory.prediction.evidence._lookup import group_of

Marks = NDArray[np.int8]
"""For each node: 0, or whether it is a `KNOWN` or a `HIDDEN` answer to the query."""
KNOWN, HIDDEN = 1, 2

LONGEST = 6
LEAST_PROBABILITY = 1 / 4000
"""A walk is dropped when it becomes less likely than this, which bounds the work at hubs."""
BINS = 8
CONFIDENCES = 1 + 2 * BINS
"""A path has a confidence overall, for each bin of probability, and for each bin of walks."""
_MOST_ENDS = 200_000
_MOST_IN_A_STEP = round(1 / LEAST_PROBABILITY) + 8
_STEP = np.dtype([("end", np.uint32), ("group", np.uint32)], align=True)
_ARRIVAL = np.dtype(
    [("probability", np.float32), ("walks", np.float32), ("previous", np.int32)], align=True
)


class Trie(NamedTuple):
    """Paths in depth-first order. Each adds one `step`, a kind, to the last of lower `depth`."""

    step: I32
    depth: I32
    after: I32
    """The next path that does not begin with this one."""


class Ends(NamedTuple):
    """Where paths end. The i-th that leads anywhere, `path[i]`, has `bound[i]:bound[i + 1]`."""

    path: I32
    bound: I32
    node: I32
    previous: I32
    """The one node from which every walk came, or -1."""
    probability: F32
    walks: F32
    """How many walks along the path end at the node."""
    by_probability: NDArray[np.uint8]
    by_walks: NDArray[np.uint8]
    """The two columns of the path's confidences that apply to the end."""
    latest: I32
    """For each depth, the last i."""
    steps: Array
    """Scratch: the ends that the next step leads on from, each with the group that it takes."""
    arrivals: Array
    """Scratch: what that step has brought to each node of the graph."""

    @classmethod
    def empty(cls, nodes: int) -> "Ends":
        path, bound, node, previous = np.zeros((4, _MOST_ENDS), np.int32)
        probability, walks = np.zeros((2, _MOST_ENDS), np.float32)
        by_probability, by_walks = np.zeros((2, _MOST_ENDS), np.uint8)
        latest = np.zeros(LONGEST + 1, np.int32)
        scratch = np.zeros(_MOST_IN_A_STEP, _STEP), np.zeros(nodes, _ARRIVAL)
        ends = path, bound, node, previous, probability, walks, by_probability, by_walks
        return cls(*ends, latest, *scratch)


@kernel(_nrt=False)
def follow(links: Adjacency, paths: Trie, subject: int, asked: int, mark: Marks, ends: Ends) -> int:
    """Take a random walk along every path, and return how many paths lead anywhere.

        p'(j) = sum over the i with a link of the step's kind to j of p(i) / degree(i)

    No walk returns to the subject or turns straight back. The subject's links of the kind `asked`
    to `HIDDEN` nodes count as absent. Indices are unsigned so that Numba tests none for a sign, and
    lists grow by `count += wanted`, because a processor cannot predict such a branch.
    """
    start, other = links.start, links.other
    path, bound, node, previous, probability, walks, _, _, latest, steps, arrivals = ends
    node[0], probability[0], walks[0], previous[0] = subject, 1, 1, -1
    count, fired, at = 1, 0, 0
    bound[0] = 1
    while at < len(paths.step) and count + len(steps) < len(node):
        step, depth, begin, taken = paths.step[at], paths.depth[at], count, 0
        low = bound[latest[depth - 1]] if depth > 1 else 0
        high = bound[latest[depth - 1] + 1] if depth > 1 else 1
        for i in range(np.uint64(low), np.uint64(high)):  # The ends that have such a link
            group = group_of(links, node[i], step)
            steps[np.uint64(taken)].end, steps[np.uint64(taken)].group = i, group
            taken += group >= 0
        for each in steps[:taken]:  # Each passes on its walks
            first, last = start[each.group], start[each.group + np.uint64(1)]
            share = probability[each.end] / np.float32(last - first)
            if share < LEAST_PROBABILITY:
                continue
            here, came, many = node[each.end], previous[each.end], walks[each.end]
            for link in range(np.uint32(first), np.uint32(last)):
                if other[link] != came:
                    arrival = arrivals[np.uint32(other[link])]
                    new = arrival.probability == 0
                    node[np.uint64(count)], arrival.previous = other[link], here if new else -1
                    arrival.probability += share
                    arrival.walks += many
                    count += new
        reached, count, hiding = count, begin, depth == 1 and step == asked
        for i in range(np.uint64(begin), np.uint64(reached)):  # What arrived makes the new ends
            end, j = np.uint32(node[i]), np.uint64(count)
            arrival = arrivals[end]
            node[j], previous[j] = end, arrival.previous
            probability[j], walks[j] = arrival.probability, arrival.walks
            arrival.probability = arrival.walks = 0
            count += end != subject and not (hiding and mark[end] == HIDDEN)
        if count == begin:
            at = paths.after[at]
        else:
            path[fired], bound[fired + 1], latest[depth] = at, count, fired
            fired, at = fired + 1, at + 1
    for i in range(count):
        ends.by_probability[i], ends.by_walks[i] = _bins(probability[i], walks[i])
    return fired


@helper(_nrt=False)
def _bins(probability: float, walks: float) -> tuple[int, int]:
    """The columns of a path's confidences for an end with this probability and so many walks."""
    p, w = np.float32(probability), np.float32(walks)
    rare = (p < 0.7) + (p < 0.3) + (p < 0.12) + (p < 0.04) + (p < 0.012) + (p < 0.004) + (p < 0.001)
    many = (w > 1) + (w > 2) + (w > 3) + (w > 5) + (w > 9) + (w > 20) + (w > 60)
    return int(1 + rare), int(1 + BINS + many)


@kernel(_nrt=False)
def count_ends(
    paths: Trie,
    ends: Ends,
    fired: int,
    asked: int,
    mark: Marks,
    answers: int,
    hidden: int,
    counts: F32,
) -> None:
    """Add to `counts[path, bin]` the ends that are no answer, and those that are.

    A recursive path, which begins with the asked kind, would reach known answers by way of
    themselves. It is judged on the `hidden` ones alone, which stand for all the `answers`.
    """
    recursive, scale = False, answers / hidden
    for i in range(fired):
        path = ends.path[i]
        if paths.depth[path] == 1:
            recursive = paths.step[path] == asked
        row, worth = counts[path], (0.0, scale) if recursive else (1.0, 1.0)
        for j in range(np.uint32(ends.bound[i]), np.uint32(ends.bound[i + 1])):
            state = mark[np.uint32(ends.node[j])]
            right, weight = (1, worth[state - KNOWN]) if state else (0, 1.0)
            row[ends.by_probability[j], right] += np.float32(weight)
            row[ends.by_walks[j], right] += np.float32(weight)


@kernel(_nrt=False)
def aggregate(
    paths: Trie,
    confidence: F32,
    ends: Ends,
    fired: int,
    asked: int,
    mark: Marks,
    table: EvidenceTable,
) -> None:
    """Aggregate, for each node, the confidences of the paths that reach it.

    local confidence = (known answers among the path's ends + 4 confidence) / (its ends + 4)
    """
    recursive = False
    for i in range(fired):
        path, low, high = ends.path[i], np.uint32(ends.bound[i]), np.uint32(ends.bound[i + 1])
        depth = paths.depth[path]
        if depth == 1:
            recursive = paths.step[path] == asked
        if confidence[path, 0] == 0:
            continue
        known = 0
        for j in range(low, high):
            known += mark[np.uint32(ends.node[j])]
        local = np.float32((known + 4 * confidence[path, 0]) / (high - low + 4))
        for j in range(low, high):
            y = table.records[row_of(table, ends.node[j])]
            c, w = confidence[path, ends.by_probability[j]], confidence[path, ends.by_walks[j]]
            y.path_third = max(y.path_third, min(y.path_second, c))
            y.path_second = max(y.path_second, min(y.path_best, c))
            y.path_best = max(y.path_best, c)
            y.path_sum += c
            y.path_best_by_walks = max(y.path_best_by_walks, w)
            y.path_sum_by_walks += w
            y.path_best_local = max(y.path_best_local, local)
            y.path_sum_local += local
            y.path_count += np.float32(1)
            y.path_probability_sum += c * ends.probability[j]
            y.path_product_sum += c * w
            if depth == 1:
                y.one_step_best = max(y.one_step_best, c)
            elif depth == 2:
                y.two_step_best = max(y.two_step_best, c)
                y.two_step_sum += c
            elif depth > 3:
                y.long_path_sum += c
            if depth > 1 and not recursive:
                y.nonrecursive_best = max(y.nonrecursive_best, c)
