"""The strongest chains of facts between two nodes, by intersection search.

Activation starts at 1 on each of the two. A node divides its activation among its links by their
weights, and keeps the most that any one link brings it. Where activation from both sides meets on
a link, there is a chain. Its strength is the geometric mean of what it carries each way:

    product of its weights / (sqrt(fan at one end * fan at the other) * product of the inner fans)

where a node's fan is the sum of its links' weights. So a chain through a hub is weak.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, I64
from semory.multichannel.store.graph import Graph
from semory.multichannel.store.long_term import Store

_DIGITS = 10
_FIRST_SORTED = 4_096


class Chain(NamedTuple):
    strength: float
    nodes: tuple[int, ...]
    places: tuple[int, ...]
    """The place of each link, from the first node on."""


def strongest_chains(store: Store, first: int, last: int, top: int) -> list[Chain]:
    """Of the strongest chains through each link, the first `top`, or with 0 all.

    No chain visits a node twice. Those through the same inner nodes count as one.
    """
    graph = _believed(store)
    weights, owner = graph.weights(), graph.owner
    fans = np.bincount(owner, weights, graph.nodes)
    # Activation is kept as its negative logarithm, which does not underflow on long chains.
    losses = np.log(fans[owner] / weights)
    (ahead, came_from), (behind, leads_to) = (
        _spread(graph, losses, *ends) for ends in ((first, last), (last, first))
    )
    meetings = np.flatnonzero(np.isfinite(ahead[owner] + behind[graph.other]))
    near, far = owner[meetings], graph.other[meetings]
    costs = ahead[near] + losses[meetings] + behind[far] + np.log(fans[far])
    if not len(costs):
        return []
    costs -= np.log(fans[first] * fans[last]) / 2
    # Most links lie on a chain that a neighbouring link gives too, or turn straight back.
    fresh = ((came_from[far] != near) | (far == last)) & (came_from[near] != far)
    fresh &= leads_to[far] != near
    meetings, costs = meetings[fresh], costs[fresh].round(_DIGITS)
    chains: dict[object, Chain] = {}
    for at in _rising(costs):
        place = int(meetings[at])
        before = _walked(came_from, int(owner[place]))[::-1]
        after = _walked(leads_to, int(graph.other[place]))
        nodes = (*before, *after)
        key = nodes if len(nodes) > 2 else place
        if key not in chains and len(set(nodes)) == len(nodes):
            places = (*_links(graph, weights, before), place, *_links(graph, weights, after))
            chains[key] = Chain(float(np.exp(-costs[at])), nodes, _in_store(store, graph, places))
            if len(chains) == top:
                break
    return list(chains.values())


def _believed(store: Store) -> Graph:
    """The links of stated facts: not what is only thought or said, nor a second link for one."""
    graph = store.graph
    if not store.nodes.hidden:
        return graph
    uses = np.repeat([form.use for form in store.forms], 2)
    keep = np.isin(uses, ["direct", "stated"])[graph.kind]
    marks = np.flatnonzero((uses == "implied")[graph.kind])
    direct = store.relations.find([form._replace(use="direct").name for form in store.forms])
    kinds = 2 * direct[graph.kind[marks] >> 1] + (graph.kind[marks] & 1)
    keep[graph.locate(graph.owner[marks], kinds, graph.other[marks])] = False
    return graph.keeping(keep)


def _spread(graph: Graph, losses: F64, source: int, other_end: int) -> tuple[F64, I32]:
    """How much activation is lost on the way to each node, and the node that it came from."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    losses = losses.copy()
    losses[graph.start[other_end] : graph.start[other_end + 1]] = np.inf
    links = csr_array((losses, graph.other, graph.start.astype(np.int32)), (graph.nodes,) * 2)
    lost, came_from = dijkstra(links, indices=source, return_predecessors=True)
    lost[other_end] = np.inf
    return lost, came_from


def _rising(costs: F64) -> Iterator[int]:
    """The places of some costs from the least. Most are never asked for, and stay unsorted."""
    few = min(_FIRST_SORTED, len(costs))
    early = costs <= np.partition(costs, few - 1)[few - 1] if few else costs < 0
    for places in map(np.flatnonzero, (early, ~early)):
        yield from places[costs[places].argsort(stable=True)].tolist()


def _walked(next_node: I32, node: int) -> list[int]:
    nodes = [node]
    while (node := int(next_node[node])) >= 0:
        nodes.append(node)
    return nodes


def _links(graph: Graph, weights: F64, nodes: list[int]) -> Iterator[int]:
    """The strongest link from each node to the next."""
    for near, far in pairwise(nodes):
        low, high = graph.start[near : near + 2]
        places: I64 = low + np.flatnonzero(graph.other[low:high] == far)
        yield int(places[weights[places].argmax()])


def _in_store(store: Store, graph: Graph, places: tuple[int, ...]) -> tuple[int, ...]:
    at = list(places)
    return tuple(store.graph.locate(graph.owner[at], graph.kind[at], graph.other[at]).tolist())
