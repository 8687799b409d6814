"""Kernel helpers that move activation along links: level[far] += sent[near] * weight.

The *frontier* is the nodes that have something to send. A small one is *pushed*, node by node. A
large one is *swept*, in one flat pass over all the links of a kind. Either way each node adds up
what it receives in the order of the senders' numbers, so the two give the same bits.

A helper returns its cost in *steps*, each about the time that it takes to sweep one link. A kernel
stops when it has spent its budget of steps, and goes on from `progress` when it is called again.
"""

import numpy as np

from semory.core.arrays import F64
from semory.core.kernels import helper
from semory.multichannel.spreading.lanes import Lanes, add
from semory.multichannel.spreading.link_orders import LinksByKind, LinksByNode
from semory.multichannel.spreading.workspace import Scratch

DONE, TIME, SWEEPING, GROUPS = range(4)
"""The places in `progress`: runs done, the time, whether it sweeps, and groups written."""

VISIT, PUSH, PASS = 48, 5, 3
"""Steps to find a node's links, to push along one, and to pass over a node in a list."""

_DE_BRUIJN = 0x077CB531
_BIT = np.argsort([(_DE_BRUIJN << bit >> 27) & 31 for bit in range(32)]).astype(np.uint8)


@helper(_nrt=False)
def mark(scratch: Scratch, channel: int, node: int) -> None:
    """Note that a node has received something, so that `collect` will list it."""
    scratch.marks[channel, node >> 5] |= 1 << int(node & 31)  # Interpreted, an int32 would wrap.
    scratch.pages[channel, node >> 10] = 1


@helper(_nrt=False)
def collect(scratch: Scratch, channel: int) -> int:
    """List a channel's marked nodes in order as its active ones, unmark them, and count them."""
    marks, pages, active = scratch.marks[channel], scratch.pages[channel], scratch.active[channel]
    count = 0
    for page in range(len(pages)):
        if pages[page]:
            pages[page] = 0
            for place in range(32 * page, 32 * page + 32):
                word, marks[place] = marks[place], 0
                while word:
                    active[count] = 32 * place + int(_BIT[((word & -word) * _DE_BRUIJN >> 27) & 31])
                    count += 1
                    word &= word - 1
    return count


@helper(_nrt=False)
def push(
    by_node: LinksByNode,
    span: tuple[int, int],
    lanes: Lanes,
    sent: F64,
    near: int,
    scratch: Scratch,
    channel: int,
) -> int:
    """Send along some of the links of the node `near`, to another channel or its own."""
    level, weighted = scratch.level[channel], len(by_node.weight) > 0
    for link in range(span[0], span[1]):
        far = by_node.other[link]
        add(lanes, level, far, sent, near, by_node.weight[link] if weighted else 1.0, 1.0)
        mark(scratch, channel, far)
    return VISIT + PUSH * (span[1] - span[0])


@helper(_nrt=False)
def sweep(by_kind: LinksByKind, kind: int, lanes: Lanes, sent: F64, level: F64) -> int:
    """Send along every link of one kind."""
    low, high = by_kind.bounds[kind], by_kind.bounds[kind + 1]
    near, far, weight = by_kind.near[low:high], by_kind.far[low:high], by_kind.weight[low:high]
    if len(weight):
        for link in range(len(near)):
            add(lanes, level, far[link], sent, near[link], weight[link], 1.0)
    else:
        for link in range(len(near)):
            add(lanes, level, far[link], sent, near[link], 1.0, 1.0)
    return len(near)
