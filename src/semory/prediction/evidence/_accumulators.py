"""Sparse sums that kernels add to. Each is cleared in time proportional to what was added."""

from typing import NamedTuple

import numpy as np

from semory.core.arrays import F32, I32, Array
from semory.core.kernels import helper


class SparseVector(NamedTuple):
    """A dense `value`, with a list of where it is not 0. `nonzero[0]` counts those that follow."""

    nonzero: I32
    value: F32

    @classmethod
    def zeros(cls, size: int) -> "SparseVector":
        return cls(np.zeros(size + 2, np.int32), np.zeros(size, np.float32))


class EvidenceTable(NamedTuple):
    """A row of evidence for each node reached. Row 0 takes what there is no room for."""

    row: I32
    """Each node's row, or 0."""
    node: I32
    """Each row's node. `node[0]` counts them."""
    records: Array
    """The rows, with a field for each feature in `feature_list.EVIDENCE`."""
    matrix: F32
    """The same memory, with a column for each."""


@helper(_nrt=False)
def add(vector: SparseVector, index: int, amount: float | np.float32) -> None:
    count = vector.nonzero[0]
    vector.nonzero[count + 1] = index
    vector.nonzero[0] = count + (vector.value[index] == 0)
    vector.value[index] += amount


@helper(_nrt=False)
def clear(vector: SparseVector) -> None:
    for i in range(1, vector.nonzero[0] + 1):
        vector.value[vector.nonzero[i]] = 0
    vector.nonzero[0] = 0


@helper(_nrt=False)
def row_of(table: EvidenceTable, node: int) -> np.uint32:
    """A node's row, unsigned so that Numba tests no sign. A new node becomes a candidate."""
    at = np.uint32(node)
    if table.row[at] == 0 and table.node[0] + 1 < len(table.node):
        table.node[0] += 1
        table.row[at], table.node[table.node[0]] = table.node[0], node
    return np.uint32(table.row[at])
