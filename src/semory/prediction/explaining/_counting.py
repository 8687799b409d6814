"""The kernel that counts the pairs of nodes which a path joins."""

import numpy as np

from semory.core.arrays import I32, I64, U64
from semory.core.kernels import helper, kernel
from semory.multichannel.store.search import link_span

BLOCK = 64
"""So many subjects walk at once, each as one bit of a word."""


@helper(_nrt=False)
def _bits(word: np.uint64) -> int:
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count


@kernel(_nrt=False)
def count_pairs(
    start: I64,
    kind: I32,
    other: I32,
    head: int,
    steps: I32,
    subjects: I32,
    reached: U64,
    nodes: I32,
    counts: I64,
) -> None:
    """Add to `counts` the pairs that have a link of the kind `head`, all pairs, and the work done.

        reached'(j) = or over the i with a link of the step's kind to j of reached(i)

    `reached` and `nodes` have a row for one layer of the walk and a row for the next. `reached` is
    all 0, before and after.
    """
    for begin in range(0, len(subjects), BLOCK):
        size, now = min(BLOCK, len(subjects) - begin), 0
        for i in range(size):
            nodes[0, i] = subjects[begin + i]
            reached[0, subjects[begin + i]] = np.uint64(1) << np.uint64(i)
        for step in steps:
            before, after, found = reached[now], reached[1 - now], 0
            for i in range(size):
                node = nodes[now, i]
                low, high = link_span(start, kind, node, step)
                for link in range(low, high):
                    nodes[1 - now, found] = other[link]
                    found += after[other[link]] == 0
                    after[other[link]] |= before[node]
                counts[2] += 4 + high - low
                before[node] = 0
            size, now = found, 1 - now
        for i in range(min(BLOCK, len(subjects) - begin)):
            low, high = link_span(start, kind, subjects[begin + i], head)
            for link in range(low, high):
                counts[0] += (reached[now, other[link]] >> np.uint64(i)) & np.uint64(1) != 0
        for i in range(size):
            counts[1] += _bits(reached[now, nodes[now, i]])
            reached[now, nodes[now, i]] = 0
