"""The nodes that are most like one node, by the facts that they share with it.

A node's *features* are its one-place and two-place facts with itself left out, such as
`in(_, park)`. A feature counts for its fact's weight times `log(1 + nodes / holders)`, so rare
ones count most. Likeness is the cosine between two nodes' features.
"""

from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, I64, Mask
from semory.core.ranges import ranges
from semory.multichannel.store.graph import Graph
from semory.multichannel.store.long_term import Store

_FIRST_TRIED = 256
_DIGITS = 12


class Similar(NamedTuple):
    node: int
    likeness: float
    shared: I64
    """The places of the links of its shared facts, the most telling first."""


def most_similar(store: Store, node: int, top: int) -> list[Similar]:
    """The `top` nodes that are most like one, or with 0 all that share a fact with it."""
    graph = store.graph
    direct = np.repeat([form.use == "direct" for form in store.forms], 2).astype(bool)
    _, own, values = _features(graph, direct, np.array([node], np.int32))
    low, high = graph.spans(graph.other[own], graph.kind[own] ^ 1)
    feature, places = ranges(low, high)
    rivals = (graph.other[places] != node) & (graph.other[places] >= store.nodes.hidden)
    feature, places = feature[rivals], places[rivals]
    holders = graph.other[places]
    products = (values * _rarity(graph, high - low))[feature] * graph.weights_at(places)
    shared_squares = np.bincount(holders, values[feature] ** 2)
    candidates = np.flatnonzero(shared_squares).astype(np.int32)
    length = np.linalg.norm(values)
    # No node can be more alike than one that has the shared features and nothing else.
    ceilings = np.sqrt(shared_squares[candidates]) / length
    dots = np.bincount(holders, products)[candidates] / length
    found = []
    for other, likeness in _best(graph, direct, candidates, dots, ceilings, top):
        mine = np.flatnonzero(holders == other)
        found.append(
            Similar(other, likeness, places[mine[np.argsort(-products[mine], stable=True)]])
        )
    return found


def _best(
    graph: Graph, direct: Mask, candidates: I32, dots: F64, ceilings: F64, top: int
) -> list[tuple[int, float]]:
    """Measure the likeliest candidates, and then only those that could still pass them."""

    def cosines(chosen: I64) -> F64:
        owner, _, values = _features(graph, direct, candidates[chosen])
        return np.round(dots[chosen] / np.sqrt(np.bincount(owner, values**2)), _DIGITS)

    tried = np.arange(len(candidates))
    if 0 < top < len(candidates) - _FIRST_TRIED:
        first = np.argpartition(-ceilings, top + _FIRST_TRIED)[: top + _FIRST_TRIED]
        tried = np.flatnonzero(ceilings >= np.sort(cosines(first))[-top] - 1e-9)
    likeness = cosines(tried)
    order = np.argsort(-likeness, stable=True)[: top or None]
    return list(zip(candidates[tried[order]].tolist(), likeness[order].tolist(), strict=True))


def _features(graph: Graph, direct: Mask, nodes: I32) -> tuple[I64, I64, F64]:
    """For each feature of some nodes: which of them has it, its link's place, and its value."""
    owner, places = ranges(graph.start[nodes], graph.start[nodes + 1])
    kept = direct[graph.kind[places]]
    owner, places = owner[kept], places[kept]
    low, high = graph.spans(graph.other[places], graph.kind[places] ^ 1)
    return owner, places, graph.weights_at(places) * _rarity(graph, high - low)


def _rarity(graph: Graph, holders: I64) -> F64:
    return np.log1p(graph.nodes / holders)
