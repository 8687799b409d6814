"""The strongest chains of facts between two nodes, by intersection search.

Activation starts at 1 on each of the two. A node divides its activation among its links by their
weights, and keeps the most that any one link brings it. Where activation from both sides meets on
a link, there is a chain. Its strength is the geometric mean of what it carries each way:

    product of its weights / (sqrt(fan at one end * fan at the other) * product of the inner fans)

where a node's fan is the sum of its links' weights. So a chain through a hub is weak.

The code works with costs, which are negative logarithms of strengths and so add up along a chain.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I64, Mask
from semory.core.ranges import ranges
from semory.multichannel.store.graph import Graph
from semory.multichannel.store.long_term import Store

_DIGITS = 10
_SLACK = 1e-9


class Chain(NamedTuple):
    cost: float
    nodes: tuple[int, ...]
    places: tuple[int, ...]
    """The place of each link, from the first node on."""

    @property
    def strength(self) -> float:
        return float(np.exp(-self.cost))


def strongest_chains(store: Store, first: int, last: int, top: int) -> list[Chain]:
    """Of the strongest chains through each link, the first `top`, or with 0 all.

    No chain visits a node twice. Those through the same inner nodes count as one.
    """
    graph = _believed(store)
    weighted = len(graph.weight) > 0
    fans = np.bincount(graph.owner, graph.weight, graph.nodes) if weighted else np.diff(graph.start)
    ahead, behind = _Side(graph, fans, first, last), _Side(graph, fans, last, first)
    radius, chains = 0.0, list[Chain]()
    # Both sides spread until they have met often enough. That sets the cost to beat.
    while not (0 < top == len(chains)) and (len(ahead.waiting) or len(behind.waiting)):
        radius = 1 + min(side.costs[side.waiting].min(initial=np.inf) for side in (ahead, behind))
        ahead.spread_to(radius)
        behind.spread_to(radius)
        chains = _meetings(ahead, behind, radius, top)
        if not (chains or (len(ahead.waiting) and len(behind.waiting))):
            return []  # One side has reached all that it can, and not the other end.
    if 0 < top == len(chains):
        # A stronger chain may fork far from the middle, so each side goes on along the other's.
        most = chains[-1].cost + _SLACK
        ahead.spread_towards(behind, radius, most)
        behind.spread_towards(ahead, radius, most)
        chains = _meetings(ahead, behind, most, top)
    return [chain._replace(places=_in_store(store, graph, chain.places)) for chain in chains]


class _Side:
    """Activation from one end. It does not pass through the other end."""

    def __init__(self, graph: Graph, fans: F64 | I64, source: int, other_end: int) -> None:
        self.graph, self.fans, self.source, self.other_end = graph, fans, source, other_end
        self.costs = np.full(graph.nodes, np.inf)
        self.costs[source] = 0
        self.came_from = np.full(graph.nodes, -1)
        self.came_by = np.full(graph.nodes, -1)
        """The place of the link that brought each node its activation."""
        self.waiting = np.array([source])
        """The nodes that have yet to pass on what they have."""
        self.passed = np.zeros(graph.nodes, bool)

    def spread_to(self, radius: float) -> None:
        self._spread(lambda nodes: self.costs[nodes] <= radius)

    def spread_towards(self, other: "_Side", radius: float, most: float) -> None:
        """Spread only along chains that may cost `most` or less. `other` has spread to `radius`."""
        self._spread(lambda at: self.costs[at] + np.minimum(other.costs[at], radius) <= most)

    def links_from(self, nodes: I64) -> tuple[I64, I64]:
        """For each link of some nodes, its node and its place."""
        which, places = ranges(self.graph.start[nodes], self.graph.start[nodes + 1])
        return nodes[which], places

    def costs_beyond(self, near: I64, places: I64) -> F64:
        """The cost of reaching the far end of each of some links by that link."""
        fans = self.fans[near] * self.fans[self.graph.other[places]]
        costs: F64 = self.costs[near] + np.log(np.sqrt(fans) / self.graph.weights_at(places))
        return costs

    def way_back(self, node: int) -> tuple[list[int], list[int]]:
        """The nodes from one to the source, and the places of the links between them."""
        nodes, places = [node], []
        while nodes[-1] != self.source:
            places.append(int(self.came_by[nodes[-1]]))
            nodes.append(int(self.came_from[nodes[-1]]))
        return nodes, places

    def _spread(self, is_ready: Callable[[I64], Mask]) -> None:
        while (ready := is_ready(self.waiting)).any():
            self.passed[self.waiting[ready]] = True
            near, places = self.links_from(self.waiting[ready])
            far, costs = self.graph.other[places], self.costs_beyond(near, places)
            better = np.flatnonzero((costs < self.costs[far] - _SLACK) & (far != self.other_end))
            np.minimum.at(self.costs, far[better], costs[better])
            best = better[costs[better] == self.costs[far[better]]][::-1]
            self.came_from[far[best]], self.came_by[far[best]] = near[best], places[best]
            waiting = np.zeros(self.graph.nodes, bool)
            waiting[self.waiting[~ready]] = waiting[far[best]] = True
            self.waiting = np.flatnonzero(waiting)


def _meetings(ahead: _Side, behind: _Side, radius: float, top: int) -> list[Chain]:
    """The cheapest chains through the links that join the two sides within a radius."""
    near, places = ahead.links_from(np.flatnonzero(ahead.passed))
    far = ahead.graph.other[places]
    met = np.flatnonzero(behind.costs[far] <= radius)
    # A link that either side has just come by leads straight back.
    met = met[(ahead.came_from[near[met]] != far[met]) & (behind.came_from[far[met]] != near[met])]
    near, places, far = near[met], places[met], far[met]
    costs = (ahead.costs_beyond(near, places) + behind.costs[far]).round(_DIGITS)
    chains: dict[object, Chain] = {}
    for at in costs.argsort(stable=True):
        (before, to), (after, on) = ahead.way_back(int(near[at])), behind.way_back(int(far[at]))
        nodes = (*before[::-1], *after)
        key = nodes if len(nodes) > 2 else places[at]
        if key not in chains and len(set(nodes)) == len(nodes):
            chains[key] = Chain(float(costs[at]), nodes, (*to[::-1], int(places[at]), *on))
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


def _in_store(store: Store, graph: Graph, places: tuple[int, ...]) -> tuple[int, ...]:
    if graph is store.graph:
        return places
    at = list(places)
    return tuple(store.graph.locate(graph.owner[at], graph.kind[at], graph.other[at]).tolist())
