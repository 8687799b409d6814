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
    count, place = vector.nonzero[0], np.uint32(index)
    vector.nonzero[np.uint64(count + 1)] = index
    vector.nonzero[0] = count + (vector.value[place] == 0)
    vector.value[place] += amount


@helper(_nrt=False)
def add_to_each(vector: SparseVector, indices: I32, amount: np.float32, but: int) -> None:
    """As `add` for all of some indices but one, with the count kept in a register."""
    count = np.int64(vector.nonzero[0])
    for index in indices:
        if index != but:
            value = vector.value[np.uint32(index)]
            vector.nonzero[np.uint64(count + 1)] = index
            vector.value[np.uint32(index)] = value + amount
            count += value == 0
    vector.nonzero[0] = count


@helper(_nrt=False)
def clear(vector: SparseVector) -> None:
    for i in range(vector.nonzero[0]):
        vector.value[np.uint32(vector.nonzero[i + 1])] = 0
    vector.nonzero[0] = 0


@helper(_nrt=False)
def row_of(table: EvidenceTable, node: int) -> np.uint32:
    """A node's row. A node that has none becomes a candidate."""
    row = table.row[np.uint32(node)]
    if row == 0 and table.node[0] + 1 < len(table.node):
        row = table.node[0] = table.node[0] + 1
        table.row[np.uint32(node)], table.node[np.uint32(row)] = row, node
    return np.uint32(row)
