"""Kernels that follow a kind's paths from a subject, and count or aggregate where they end."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semory.core.arrays import F32, I32
from semory.core.kernels import helper, kernel
from semory.multichannel.store.search import first_at_least
from semory.prediction.adjacency import Adjacency
from semory.prediction.evidence._accumulators import EvidenceTable, row_of

Marks = NDArray[np.int8]
"""For each node: 0, or whether it is a `KNOWN` or a `HIDDEN` answer to the query."""
KNOWN, HIDDEN = 1, 2

LONGEST = 6
LEAST_PROBABILITY = 1 / 4000
"""A walk is dropped when it becomes less likely than this, which bounds the work at hubs."""
BINS = 8
CONFIDENCES = 1 + 2 * BINS
"""A path has a confidence overall, for each bin of probability, and for each bin of walks."""
WITH_OTHER_ANSWER = CONFIDENCES
"""A further row of counts, for the ends whose subject has some answer besides them."""
_MOST_ENDS = 200_000
_NO_KIND = 2**31 - 1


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
    next_kind: I32
    """The node has no link of a kind between the last that was tried from it and this one."""
    probability: F32
    walks: F32
    """How many walks along the path end at the node."""
    latest: I32
    """For each depth, the last i."""
    place: I32
    """For each node of the graph, its last place here."""

    @classmethod
    def empty(cls, nodes: int) -> "Ends":
        path, bound, node, previous, next_kind = np.zeros((5, _MOST_ENDS), np.int32)
        probability, walks = np.zeros((2, _MOST_ENDS), np.float32)
        latest, place = np.zeros(LONGEST + 1, np.int32), np.zeros(nodes, np.int32)
        return cls(path, bound, node, previous, next_kind, probability, walks, latest, place)


@helper(_nrt=False)
def _group(first: I32, kind: I32, node: int, wanted: int) -> tuple[int, int]:
    """A node's group of one kind, or -1, and the next higher kind that it has."""
    low, last = first[np.uint32(node)], first[np.uint32(node + 1)] - 1
    if last < low:
        return -1, _NO_KIND
    at = first_at_least(kind, low, last, wanted)
    above = at + (kind[np.uint64(at)] <= wanted)
    group = at if kind[np.uint64(at)] == wanted else -1
    return group, kind[np.uint64(above)] if above <= last else _NO_KIND


@kernel(_nrt=False)
def follow(links: Adjacency, paths: Trie, subject: int, asked: int, mark: Marks, ends: Ends) -> int:
    """Take a random walk along every path, and return how many paths lead anywhere.

        p'(j) = sum over the i with a link of the step's kind to j of p(i) / degree(i)

    No walk returns to the subject or turns straight back. The subject's links of the kind `asked`
    to `HIDDEN` nodes count as absent. Indices are unsigned so that Numba tests none for a sign.
    """
    first, kind, start, other, _ = links
    path, bound, node, previous, next_kind, probability, walks, latest, place = ends
    node[0], probability[0], walks[0], previous[0], next_kind[0] = subject, 1, 1, -1, 0
    count, fired, at = 1, 0, 0
    bound[0] = 1
    while at < len(paths.step) and count + 1 / LEAST_PROBABILITY + 8 < len(node):
        step, depth, begin = paths.step[at], paths.depth[at], count
        low = bound[latest[depth - 1]] if depth > 1 else 0
        high = bound[latest[depth - 1] + 1] if depth > 1 else 1
        hiding = depth == 1 and step == asked
        for i in range(np.uint64(low), np.uint64(high)):
            if next_kind[i] > step:
                continue
            group, next_kind[i] = _group(first, kind, node[i], step)
            if group < 0:
                continue
            share = probability[i] / np.float32(start[group + 1] - start[group])
            if share < LEAST_PROBABILITY:
                continue
            here, came, many = node[i], previous[i], walks[i]
            for link in range(np.uint32(start[group]), np.uint32(start[group + 1])):
                end = np.uint32(other[link])
                if end == subject or (hiding and mark[end] == HIDDEN) or end == came:  # noqa: SIM109
                    continue
                j = np.uint32(place[end])  # No branch below: `seen` is hard to predict.
                seen = (begin <= j) & (j < count) & (node[j] == end)
                j = j if seen else np.uint32(count)
                place[end], node[j], next_kind[j], previous[j] = j, end, 0, -1 if seen else here
                probability[j] = probability[j] * np.float32(seen) + share
                walks[j] = walks[j] * np.float32(seen) + many
                count += not seen
        if count == begin:
            at = paths.after[at]
        else:
            path[fired], bound[fired + 1], latest[depth] = at, count, fired
            fired, at = fired + 1, at + 1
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
        for j in range(ends.bound[i], ends.bound[i + 1]):
            state = mark[ends.node[j]]
            right = min(state, 1)
            weight = scale * (state == HIDDEN) if recursive and right else 1.0
            by_probability, by_walks = _bins(ends.probability[j], ends.walks[j])
            counts[path, by_probability, right] += weight
            counts[path, by_walks, right] += weight
            counts[path, WITH_OTHER_ANSWER, right] += not recursive and answers > right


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
        path, low, high = ends.path[i], ends.bound[i], ends.bound[i + 1]
        depth = paths.depth[path]
        if depth == 1:
            recursive = paths.step[path] == asked
        if confidence[path, 0] == 0:
            continue
        known = 0
        for j in range(low, high):
            known += mark[ends.node[j]]
        local = np.float32((known + 4 * confidence[path, 0]) / (high - low + 4))
        for j in range(low, high):
            y = table.records[row_of(table, ends.node[j])]
            by_probability, by_walks = _bins(ends.probability[j], ends.walks[j])
            c, w = confidence[path, by_probability], confidence[path, by_walks]
            y.path_third = max(y.path_third, min(y.path_second, c))
            y.path_second = max(y.path_second, min(y.path_best, c))
            y.path_best = max(y.path_best, c)
            y.path_sum += c
            y.path_best_by_walks = max(y.path_best_by_walks, w)
            y.path_sum_by_walks += w
            y.path_best_local = max(y.path_best_local, local)
            y.path_sum_local += local
            y.path_count += 1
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
