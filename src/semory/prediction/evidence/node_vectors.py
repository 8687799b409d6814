"""Node vectors: a low-rank picture of which nodes share facts, as in PureSVD.

X has a row for each node and a column for each group, that is, for each fact that nodes may share.
The vectors U are its leading left singular vectors, and U U' X fills in the facts that X lacks.
They come from the graph in hand and are never saved, so a new node has one at once.
"""

from typing import NamedTuple

import numpy as np

from semory.core.arrays import F32
from semory.core.streams import stream
from semory.core.threads import serial_products
from semory.prediction.adjacency import Adjacency

_RANK = 64
_ROUNDS = 4
_FEWEST_NODES, _MOST_LINKS = 1_000, 300_000
"""Vectors of this rank only repeat a smaller graph, and say too little of a larger one."""


class NodeVectors(NamedTuple):
    """The vectors, scaled to a mean square length of 1."""

    of_node: F32
    of_group: F32
    """The sum over each group's members. A last row of zeros serves for group -1."""

    @classmethod
    def of(cls, links: Adjacency, wanted: bool = True) -> "NodeVectors":
        """The vectors of a graph. If they are not `wanted`, they have no dimensions."""
        groups = len(links.kind) + 1
        if not wanted:
            return cls(np.zeros((links.nodes, 0), np.float32), np.zeros((groups, 0), np.float32))
        from scipy.sparse import csr_array

        with serial_products():
            vectors = _singular_vectors(links) * np.float32(np.sqrt(links.nodes / _RANK))
        ones, bounds = np.ones(len(links.other), np.float32), np.r_[links.start, links.start[-1]]
        return cls(vectors, csr_array((ones, links.other, bounds), (groups, links.nodes)) @ vectors)


def worth_having(links: Adjacency) -> bool:
    """Whether a ranker that learns from this graph should see node vectors."""
    return links.nodes >= _FEWEST_NODES and len(links.other) <= _MOST_LINKS


def _singular_vectors(links: Adjacency) -> F32:
    """Subspace iteration on X[node, group] = size^(-1/4) (2 + links of the node)^(-2/5)."""
    from scipy.sparse import csr_array

    bounds, sizes = links.start[links.first], np.diff(links.start)[links.back]
    degrees = np.diff(bounds)
    values = (sizes**-0.25 * ((2 + degrees) ** -0.4).repeat(degrees)).astype(np.float32)
    facts = csr_array((values, links.back, bounds), (links.nodes, len(links.kind)))
    shared = facts[:, np.flatnonzero(np.diff(links.start) > 1)]
    vectors = stream(0, "node vectors").standard_normal((links.nodes, _RANK), np.float32)
    for _ in range(_ROUNDS):
        by_group = shared.T @ vectors
        vectors = shared @ by_group
        whitening = _whitening(vectors)
        vectors = vectors @ whitening
    # The same again, but BLAS has no say in the last step, so nodes with the same facts are equal.
    return np.asarray(shared @ (by_group @ whitening))


def _whitening(vectors: F32) -> F32:
    """The matrix that makes some columns orthonormal. Those that repeat others become 0."""
    values, axes = np.linalg.eigh((vectors.T @ vectors).astype(float))
    return np.array(
        axes / np.sqrt(np.where(values > 1e-6 * values[-1], values, np.inf)), np.float32
    )
