"""Kernels that send activation along a relation's paths, and weigh where it ends."""

from typing import NamedTuple

import numpy as np

from semory.core.arrays import F32, I32
from semory.core.kernels import helper, kernel
from semory.prediction.links import Links, Marks

FAINTEST = 1 / 4000
"""No link carries less of the source's activation than this, which bounds the work at hubs."""
LONGEST = 6
KNOWN, HIDDEN = 1, 2
BANDS = 8
"""A path has a strength for each band of activation, and one for each band of walk counts."""
STRENGTHS = 1 + 2 * BANDS
CHECKED = STRENGTHS
"""A further row of counts, for ends whose subject has some other answer."""
PARTS = 4
"""Subjects are dealt into parts, so that each part can be judged by what the others taught."""
_NO_MORE = 2**31 - 1
COLUMNS = 16
BEST, SECOND, THIRD, TOTAL, BEST_COUNTED, TOTAL_COUNTED, BEST_OWN, TOTAL_OWN = range(8)
PATHS, ONE_STEP, TWO_STEPS, TOTAL_TWO, TOTAL_LONG, CARRIED, BEST_FOREIGN, JOINT = range(8, 16)


class Tree(NamedTuple):
    """Paths in sorted order. Each adds one `step` to the last path of lower `depth`."""

    step: I32
    depth: I32
    after: I32
    """The next path that does not begin with this one."""


class Ends(NamedTuple):
    """Where paths end. The i-th that leads anywhere, `path[i]`, has `bound[i]:bound[i + 1]`."""

    path: I32
    bound: I32
    node: I32
    activation: F32
    walks: F32
    before: I32
    """The one node from which every walk came, or -1."""
    upcoming: I32
    """The node has no link of a kind between its last step and this one."""
    latest: I32
    """For each depth, the last i."""
    place: I32
    """For each node of the network, its last place here."""


@helper(_nrt=False)
def _group(first: I32, kind: I32, node: int, wanted: int) -> tuple[int, int]:
    """A node's group of one kind, or -1, and the next higher kind that it has."""
    low, end = np.uint64(first[np.uint32(node)]), np.uint64(first[np.uint32(node + 1)])
    size, one = end - low, np.uint64(1)
    if not size:
        return -1, _NO_MORE
    while size > one:
        half = size >> one
        low += half * np.uint64(kind[low + half] <= wanted)
        size -= half
    above = low + np.uint64(kind[low] <= wanted)
    group = int(np.int64(low)) if kind[low] == wanted else -1
    return group, kind[above] if above < end else _NO_MORE


@kernel(_nrt=False)
def follow(links: Links, tree: Tree, source: int, asked: int, mark: Marks, ends: Ends) -> int:
    """Follow every path from a source, and return how many lead anywhere.

    At each step a node splits its activation evenly over its links of that step's kind:
    a'(j) = sum_i a(i) / n(i). No walk returns to the source or turns straight back. The source's
    links of the kind `asked` to HIDDEN nodes count as absent.
    """
    first, kind, start, other, _ = links
    path, bound, node, activation, walks, before, upcoming, latest, place = ends
    node[0], activation[0], walks[0], before[0], upcoming[0] = source, 1, 1, -1, 0
    count, fired, at = 1, 0, 0
    bound[0] = 1
    while at < len(tree.step) and count + 1 / FAINTEST + 8 < len(node):
        step, depth, begin = tree.step[at], tree.depth[at], count
        low = bound[latest[depth - 1]] if depth > 1 else 0
        high = bound[latest[depth - 1] + 1] if depth > 1 else 1
        hiding = depth == 1 and step == asked
        for i in range(np.uint64(low), np.uint64(high)):
            if upcoming[i] > step:
                continue
            group, upcoming[i] = _group(first, kind, node[i], step)
            if group < 0:
                continue
            share = activation[i] / np.float32(start[group + 1] - start[group])
            if share < FAINTEST:
                continue
            here, came, many = node[i], before[i], walks[i]
            for link in range(np.uint32(start[group]), np.uint32(start[group + 1])):
                end = np.uint32(other[link])
                if end == source or (hiding and mark[end] == HIDDEN) or end == came:  # noqa: SIM109
                    continue
                j = np.uint32(place[end])  # No branch below: `seen` is hard to predict.
                seen = (begin <= j) & (j < count) & (node[j] == end)
                j = j if seen else np.uint32(count)
                place[end], node[j], upcoming[j], before[j] = j, end, 0, -1 if seen else here
                activation[j] = activation[j] * np.float32(seen) + share
                walks[j] = walks[j] * np.float32(seen) + many
                count += not seen
        if count == begin:
            at = tree.after[at]
        else:
            path[fired], bound[fired + 1], latest[depth] = at, count, fired
            fired, at = fired + 1, at + 1
    return fired


@helper(_nrt=False)
def _bands(activation: float, walks: float) -> tuple[int, int]:
    """The columns of a path's strengths for this much activation and this many walks."""
    a, w = np.float32(activation), np.float32(walks)
    faint = (
        (a < 0.7) + (a < 0.3) + (a < 0.12) + (a < 0.04) + (a < 0.012) + (a < 0.004) + (a < 0.001)
    )
    many = (w > 1) + (w > 2) + (w > 3) + (w > 5) + (w > 9) + (w > 20) + (w > 60)
    return int(1 + faint), int(1 + BANDS + many)


@kernel(_nrt=False)
def tally(
    tree: Tree,
    ends: Ends,
    fired: int,
    asked: int,
    mark: Marks,
    answers: int,
    hidden: int,
    counts: F32,
) -> None:
    """Add to `counts[path, band]` the ends that are no answer, and those that are.

    A path that starts on the asked relation is judged on the `hidden` answers alone, which stand
    for all the `answers`: it would reach the others by way of themselves.
    """
    circular, scale = False, answers / hidden
    for i in range(fired):
        path = ends.path[i]
        if tree.depth[path] == 1:
            circular = tree.step[path] == asked
        for j in range(ends.bound[i], ends.bound[i + 1]):
            state = mark[ends.node[j]]
            worth = 1.0 if not (circular and state) else scale * (state == HIDDEN)
            faint, many = _bands(ends.activation[j], ends.walks[j])
            counts[path, faint, min(state, 1)] += worth
            counts[path, many, min(state, 1)] += worth
            counts[path, CHECKED, min(state, 1)] += not circular and answers > min(state, 1)


@kernel(_nrt=False)
def weigh(
    tree: Tree,
    strength: F32,
    ends: Ends,
    fired: int,
    asked: int,
    mark: Marks,
    row: I32,
    reached: I32,
    evidence: F32,
) -> None:
    """Sum up, for each node that paths reach, how strong those paths are.

    A path's *own* strength for this subject is (known answers reached + 4 s) / (ends + 4).
    """
    circular, count = False, reached[0]
    for i in range(fired):
        path, low, high = ends.path[i], ends.bound[i], ends.bound[i + 1]
        depth = tree.depth[path]
        if depth == 1:
            circular = tree.step[path] == asked
        known = 0
        for j in range(low, high):
            known += mark[ends.node[j]]
        if strength[path, 0] == 0:
            continue
        own = np.float32((known + 4 * strength[path, 0]) / (high - low + 4))
        for j in range(low, high):
            node = ends.node[j]
            if row[node] == 0 and count + 1 < len(reached):
                count += 1
                row[node], reached[count] = count, node
            e = evidence[row[node]]
            faint, many = _bands(ends.activation[j], ends.walks[j])
            s, counted = strength[path, faint], strength[path, many]
            e[THIRD] = max(e[THIRD], min(e[SECOND], s))
            e[SECOND] = max(e[SECOND], min(e[BEST], s))
            e[BEST] = max(e[BEST], s)
            e[TOTAL] += s
            e[BEST_COUNTED] = max(e[BEST_COUNTED], counted)
            e[TOTAL_COUNTED] += counted
            e[BEST_OWN] = max(e[BEST_OWN], own)
            e[TOTAL_OWN] += own
            e[PATHS] += 1
            e[CARRIED] += s * ends.activation[j]
            e[JOINT] += s * counted
            if depth == 1:
                e[ONE_STEP] = max(e[ONE_STEP], s)
            elif depth == 2:
                e[TWO_STEPS] = max(e[TWO_STEPS], s)
                e[TOTAL_TWO] += s
            elif depth > 3:
                e[TOTAL_LONG] += s
            if depth > 1 and not circular:
                e[BEST_FOREIGN] = max(e[BEST_FOREIGN], s)
    reached[0] = count
