"""Kernels that find the paths which join the two ends of stored facts."""

from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, I64
from semory.core.kernels import helper, kernel
from semory.prediction._paths import PARTS
from semory.prediction.links import Links

WALKS = 600
"""The most walks of each length from each end of a fact."""
_JOINS = 6


class Walks(NamedTuple):
    """Walks from one node. Those of n steps lie at `level[n]:level[n + 1]`."""

    level: I64
    end: I32
    before: I32
    code: I64
    """The kinds along the walk, plus one, as digits. The first step is the lowest digit."""
    reverse: I64
    """The same for the way back."""
    out: F64
    """The chance that a walker who follows these kinds takes this very walk."""
    home: F64
    """The same for the way back."""


class Found(NamedTuple):
    """A hash table of paths."""

    code: I64
    last: I32
    support: I32
    """How many facts the path joins, by direction and by the part that their first node is in."""
    chance: F64
    """The summed chances of its walks, likewise."""
    rarity: F64
    """The summed logarithms of those chances, by direction, for one walk a fact."""


@helper(forceinline=False, _nrt=False)
def _fan_out(
    links: Links, same: I32, bits: int, source: int, goal: int, steps: int, turn: int, walks: Walks
) -> None:
    """Sample walks that avoid both ends of a fact, giving each group an even share."""
    first, kind, start, other, back = links
    level, end, before, code, reverse, out, home = walks
    end[0], before[0], code[0], reverse[0], out[0], home[0] = source, goal, 0, 0, 1.0, 1.0
    level[0], level[1], count = 0, 1, 1
    for step in range(steps):
        groups = 1
        for walk in range(level[step], level[step + 1]):
            groups += first[end[walk] + 1] - first[end[walk]]
        stride, share, limit = 1 + groups // WALKS, 1 + WALKS // groups, count + 3 * WALKS
        for walk in range(level[step] + turn % stride * (step > 0), level[step + 1], stride):
            for group in range(first[end[walk]], first[end[walk] + 1]):
                size = start[group + 1] - start[group]
                skip = 1 + (size - 1) // (share * (4 if step == 0 else 1))
                for link in range(start[group] + turn % skip, start[group + 1], skip):
                    node = other[link]
                    if count == limit or node in (source, goal) or node == before[walk]:
                        continue
                    end[count], before[count] = node, end[walk]
                    code[count] = code[walk] | (same[kind[group]] + 1) << (bits * step)
                    reverse[count] = reverse[walk] << bits | (same[kind[group] ^ 1] + 1)
                    out[count] = out[walk] / size
                    home[count] = home[walk] / (start[back[link] + 1] - start[back[link]])
                    count += 1
        level[step + 2] = count


@helper(forceinline=False, _nrt=False)
def _record(
    found: Found, code: int, fact: int, parts: tuple[int, int], out: float, home: float
) -> None:
    """Count a path for a fact. A path that finds no free place near its own is passed over."""
    size = len(found.code)
    place = (code % 1_000_000_007) * 40_503 % 2_147_483_647
    for probe in range(8):
        at = (place + probe) & (size - 1)
        if found.code[at] == 0 or found.code[at] == code:
            found.code[at] = code
            found.chance[at, 0, parts[0]] += out
            found.chance[at, 1, parts[1]] += home
            if found.last[at] != fact:
                found.last[at] = fact
                found.support[at, 0, parts[0]] += 1
                found.support[at, 1, parts[1]] += 1
                found.rarity[at, 0] -= np.log(out)
                found.rarity[at, 1] -= np.log(home)
            return


@kernel(_nrt=False)
def join(
    links: Links,
    same: I32,
    bits: int,
    longest: int,
    subjects: I32,
    objects: I32,
    near: Walks,
    far: Walks,
    head: I32,
    chain: I32,
    found: Found,
) -> None:
    """Record the paths of 2 to `longest` steps where walks from a fact's two ends meet."""
    steps = (longest + 1) // 2
    for i in range(len(subjects)):
        fact = subjects[i] * 1_000_003 + objects[i] & 0x3FFFFFFF
        parts = subjects[i] % PARTS, objects[i] % PARTS
        _fan_out(links, same, bits, subjects[i], objects[i], steps, fact, near)
        _fan_out(links, same, bits, objects[i], subjects[i], steps, fact, far)
        for behind in range(1, steps + 1):
            for walk in range(far.level[behind], far.level[behind + 1]):
                chain[walk], head[far.end[walk]] = head[far.end[walk]], walk
            for ahead in range(max(1, behind - 1), min(behind + 1, steps, longest - behind) + 1):
                for walk in range(near.level[ahead], near.level[ahead + 1]):
                    met, joins = head[near.end[walk]], 0
                    while met and joins < _JOINS:
                        if far.before[met] != near.before[walk]:
                            code = near.code[walk] | far.reverse[met] << (bits * ahead)
                            out, home = (
                                near.out[walk] * far.home[met],
                                near.home[walk] * far.out[met],
                            )
                            _record(found, code, fact, parts, out, home)
                        met, joins = chain[met], joins + 1
            for walk in range(far.level[behind], far.level[behind + 1]):
                head[far.end[walk]] = 0
