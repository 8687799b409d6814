"""Kernels that find the paths which join the two ends of stored facts, by bidirectional search."""

from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, I64
from semory.core.kernels import helper, kernel
from semory.prediction.adjacency import Adjacency

WALKS = 600
"""About how many walks of each length are sampled from each end of a fact."""
_MOST_JOINS = 6


class Walks(NamedTuple):
    """Walks from one node. Those of n steps lie at `level[n]:level[n + 1]`."""

    level: I64
    end: I32
    previous: I32
    """The node before the end."""
    code: I64
    """The kinds along the walk, plus one, as digits. The first step is the lowest digit."""
    code_back: I64
    probability: F64
    """The probability that a random walk along these kinds is this very walk."""
    probability_back: F64


class PathTable(NamedTuple):
    """A hash table of paths, by their codes."""

    code: I64
    last_fact: I32
    support: I32
    """How many facts the path joins, by direction and by the part that their subject is in."""
    probability: F64
    """The summed probabilities of its walks, likewise."""
    surprisal: F64
    """The sum of -log probability over one walk for each fact, by direction."""


@helper(forceinline=False, _nrt=False)
def _sample_walks(
    links: Adjacency,
    canonical: I32,
    bits: int,
    source: int,
    goal: int,
    steps: int,
    offset: int,
    walks: Walks,
) -> None:
    """Sample walks that avoid both ends of a fact, giving each group an even share."""
    first, kind, start, other, back, _ = links
    level, end, previous, code, code_back, p, p_back = walks
    end[0], previous[0], code[0], code_back[0], p[0], p_back[0] = source, goal, 0, 0, 1.0, 1.0
    level[0], level[1], count = 0, 1, 1
    for step in range(steps):
        groups = 1
        for walk in range(level[step], level[step + 1]):
            groups += first[end[walk] + 1] - first[end[walk]]
        stride, share, limit = 1 + groups // WALKS, 1 + WALKS // groups, count + 3 * WALKS
        for walk in range(level[step] + offset % stride * (step > 0), level[step + 1], stride):
            for group in range(first[end[walk]], first[end[walk] + 1]):
                size = start[group + 1] - start[group]
                skip = 1 + (size - 1) // (share * (4 if step == 0 else 1))
                for link in range(start[group] + offset % skip, start[group + 1], skip):
                    node = other[link]
                    if count == limit or node in (source, goal) or node == previous[walk]:
                        continue
                    end[count], previous[count] = node, end[walk]
                    code[count] = code[walk] | (canonical[kind[group]] + 1) << (bits * step)
                    code_back[count] = code_back[walk] << bits | (canonical[kind[group] ^ 1] + 1)
                    p[count] = p[walk] / size
                    p_back[count] = p_back[walk] / (start[back[link] + 1] - start[back[link]])
                    count += 1
        level[step + 2] = count


@helper(forceinline=False, _nrt=False)
def _record(
    table: PathTable, code: int, fact: int, parts: tuple[int, int], p: float, p_back: float
) -> None:
    """Count a path for a fact. A path that finds no free place near its own is passed over."""
    place = (code % 1_000_000_007) * 40_503 % 2_147_483_647
    for probe in range(8):
        at = (place + probe) & (len(table.code) - 1)
        if table.code[at] == 0 or table.code[at] == code:
            table.code[at] = code
            table.probability[at, 0, parts[0]] += p
            table.probability[at, 1, parts[1]] += p_back
            if table.last_fact[at] != fact:
                table.last_fact[at] = fact
                table.support[at, 0, parts[0]] += 1
                table.support[at, 1, parts[1]] += 1
                table.surprisal[at, 0] -= np.log(p)
                table.surprisal[at, 1] -= np.log(p_back)
            return


@kernel(_nrt=False)
def find_paths(
    links: Adjacency,
    canonical: I32,
    bits: int,
    longest: int,
    subjects: I32,
    objects: I32,
    near: Walks,
    far: Walks,
    head: I32,
    chain: I32,
    table: PathTable,
) -> int:
    """Record the paths of 2 to `longest` steps where walks from a fact's two ends meet.

        p(path) = p(the walk from the subject) * p(the walk from the object, backwards)

    `head` and `chain` are linked lists of the far walks that end at each node. Returns how many
    times two walks met.
    """
    steps, part_count = (longest + 1) // 2, table.support.shape[2]
    meetings = 0
    for i in range(len(subjects)):
        fact = subjects[i] * 1_000_003 + objects[i] & 0x3FFFFFFF
        parts = subjects[i] % part_count, objects[i] % part_count
        _sample_walks(links, canonical, bits, subjects[i], objects[i], steps, fact, near)
        _sample_walks(links, canonical, bits, objects[i], subjects[i], steps, fact, far)
        for behind in range(1, steps + 1):
            for walk in range(far.level[behind], far.level[behind + 1]):
                chain[walk], head[far.end[walk]] = head[far.end[walk]], walk
            for ahead in range(max(1, behind - 1), min(behind + 1, steps, longest - behind) + 1):
                for walk in range(near.level[ahead], near.level[ahead + 1]):
                    met, joins = head[near.end[walk]], 0
                    while met and joins < _MOST_JOINS:
                        if far.previous[met] != near.previous[walk]:
                            code = near.code[walk] | far.code_back[met] << (bits * ahead)
                            p = near.probability[walk] * far.probability_back[met]
                            p_back = near.probability_back[walk] * far.probability[met]
                            _record(table, code, fact, parts, p, p_back)
                        met, joins = chain[met], joins + 1
                    meetings += joins
            for walk in range(far.level[behind], far.level[behind + 1]):
                head[far.end[walk]] = 0
    return meetings
