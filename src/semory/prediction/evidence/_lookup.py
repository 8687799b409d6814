"""Find a node's group of one kind, in constant time where the adjacency has a directory for it."""

import numpy as np

from semory.core.kernels import helper
from semory.multichannel.store.search import first_at_least
from semory.prediction.adjacency import PAGE, Adjacency


@helper(_nrt=False)
def _ones(bits: np.uint32) -> np.uint32:
    """How many bits are set. The compiler knows this idiom, and emits one instruction for it."""
    u = np.uint32
    bits = u(bits - u(bits >> u(1) & u(0x55555555)))
    bits = u(u(bits & u(0x33333333)) + u(bits >> u(2) & u(0x33333333)))
    return u(u(u(bits + (bits >> u(4)) & u(0x0F0F0F0F)) * u(0x01010101)) >> u(24))


@helper(_nrt=False)
def group_of(links: Adjacency, node: int, kind: int) -> int:
    """A node's group of one kind, or -1."""
    page, bit = np.uint32(kind) // np.uint32(PAGE), np.uint32(kind) % np.uint32(PAGE)
    if page < len(links.directory):
        entry = links.directory[page, np.uint32(node)]
        group = np.int64(entry.first + _ones(np.uint32(entry.kinds & ((1 << bit) - 1))))
        return group if entry.kinds >> bit & 1 else -1  # type: ignore[return-value]
    last = links.first[node + 1]
    at = first_at_least(links.kind, links.first[node], last, kind)
    return at if at < last and links.kind[at] == kind else -1
