"""The ways to complete the rows of a goal, and what working them out has in common."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from semory.core.arrays import I32, I64
from semory.multichannel.store.graph import Graph

Columns = dict[int, I32]
"""For some places among a goal's arguments, a term in each row."""


class Matches(NamedTuple):
    parents: I64
    """The row that each match completes."""
    columns: Columns
    """The arguments that were not given."""
    steps: I32 | None = None
    """For a path over stored links, the length of the shortest."""


def searchable(graph: Graph) -> Graph:
    """The graph, or one with a lone node if it has none, as `in_graph` needs a node 0."""
    return graph if graph.nodes else replace(graph, start=np.zeros(2, np.int64))


def in_graph(graph: Graph, terms: I32, kinds: I32) -> tuple[I32, I32]:
    """Nodes and kinds that kernels may follow. A term that is no node has no link of any kind."""
    outside = terms >= graph.nodes
    return np.where(outside, 0, terms), np.where(outside, -2, kinds)
