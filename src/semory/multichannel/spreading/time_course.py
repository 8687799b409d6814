"""The one-channel case: activation that spreads over a word network, step by step, as in spreadr.

Each step, a node keeps its retention and splits the rest over its outgoing links by their weights.
One with no outgoing link keeps all. Then comes decay, then suppression, and then any timed input.
`_time_course` has the equation and its kernel.
"""

import math
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, I64, U32, Mask
from semory.core.checks import proportion, whole
from semory.core.errors import InputError, LimitError
from semory.multichannel.spreading._time_course import Run, find_rings, time_steps
from semory.multichannel.spreading.frontier import DONE, TIME
from semory.multichannel.spreading.lanes import ALL_LANES, ONE_LANE
from semory.multichannel.spreading.link_orders import UNSORTED
from semory.multichannel.spreading.workspace import workspace_of
from semory.multichannel.store import editing
from semory.multichannel.store.graph import Graph
from semory.multichannel.store.long_term import Store

MOST_STEPS = 100_000
MOST_AMOUNT = 1e100
SIDE_BY_SIDE = len(ALL_LANES)

_MOST_KEPT = 8
_PULLED_SHARE = 12  # Pulling pays while it follows under one link in this many.

Relations = Sequence[str] | Mapping[str, Sequence[str]] | None


@dataclass(frozen=True, kw_only=True)
class PrimeSettings:
    """How activation spreads.

    Args:
        steps: How many steps to take.
        retention: The proportion that a node keeps at each step, or a mapping from node to
            proportion. Nodes that a mapping leaves out keep 0.5.
        decay: The proportion of all activation that is lost at each step.
        suppress: Activation below this becomes 0 after each step.
        undirected: Spread both ways along each link. A pair that is linked in both directions
            counts once, with the greater weight.
        relations: The relations to spread along; by default, all. A mapping from channel name to
            relations gives several channels, which never mix.
        lesion: The proportion of links to cut first.
    """

    steps: int = 10
    retention: float | Mapping[str, float] = 0.5
    decay: float = 0.0
    suppress: float = 0.0
    undirected: bool = False
    relations: Relations = None
    lesion: float = 0.0

    def __post_init__(self) -> None:
        whole(self.steps, "steps")
        if self.steps > MOST_STEPS:
            raise LimitError(f"steps may be {MOST_STEPS:,} at most.")
        if isinstance(self.retention, Mapping):
            for node, share in self.retention.items():
                proportion(share, f"The retention of {node!r}")
        else:
            proportion(self.retention, "retention")
        proportion(self.decay, "decay")
        proportion(self.lesion, "lesion")
        check_amount("suppress", self.suppress)
        if self.relations is not None and not (self.channels and all(self.channels.values())):
            raise InputError("relations must name at least one relation for each channel.")

    @property
    def channels(self) -> dict[str, Sequence[str] | None]:
        """Each channel's relations. A lone channel has the empty name."""
        named = self.relations if isinstance(self.relations, Mapping) else {"": self.relations}
        return {name: [each] if isinstance(each, str) else each for name, each in named.items()}


class Inputs(NamedTuple):
    """What is added to which node, in order of time, in one run or in a few side by side."""

    times: I64
    nodes: I32
    amounts: F64
    runs: I64 | int = 0


@dataclass(frozen=True)
class Channel:
    """One channel, ready for any number of runs on any number of threads."""

    graph: Graph
    """The links that activation may follow: outgoing ones only, and all of kind 0."""
    totals: F64
    """The weight of each node's outgoing links."""
    retention: F64
    settings: PrimeSettings

    def until(self, steps: int) -> "Channel":
        return replace(self, settings=replace(self.settings, steps=steps))

    def run(self, inputs: Inputs, watched: U32, recorded: F64, stop_below: float = 0) -> int:
        """Fill `recorded` by run, by each of the last times and by node. Return the end's time."""
        workspace, settings = workspace_of(self.graph), self.settings
        limits = float(settings.decay), float(settings.suppress), float(stop_below)
        due = inputs.times.searchsorted(np.arange(settings.steps + 2))
        lanes = ALL_LANES if len(recorded) > 1 else ONE_LANE
        given = inputs.nodes.astype(np.int64) * len(lanes) + inputs.runs, inputs.amounts
        run = Run(lanes, self.totals, self.retention, *limits, due, *given, watched, recorded)
        most = len(self.graph.other) // _PULLED_SHARE
        pulling = 0 < len(watched) < min(most, self.graph.nodes // _PULLED_SHARE) and not stop_below
        inward, progress = workspace.inward() if pulling else UNSORTED, np.zeros(4, np.int64)
        rings = np.empty(0 if inward is UNSORTED else settings.steps // 2 + 1, np.int64)
        with workspace.scratch(1, len(lanes)) as scratch:
            if len(rings):
                rings = rings[: find_rings(inward, watched, most, scratch, rings)]
            while not progress[DONE]:
                workspace.advance(time_steps, scratch, run, inward, rings, progress)
        return int(progress[TIME])


def open_channels(store: Store, settings: PrimeSettings, seed: int) -> dict[str, Channel]:
    """Each channel of a network, after any lesion."""
    if settings.lesion:
        # An undirected link is cut whole, however many ways it was written.
        graph = _one_way(store.graph) if settings.undirected else store.graph
        store = editing.lesioned(replace(store, graph=graph), settings.lesion, seed)
    retention = _retention(store, settings.retention)
    return {
        name: Channel(*_outgoing(store, relations, settings.undirected), retention, settings)
        for name, relations in settings.channels.items()
    }


def check_amount(what: str, amount: float) -> None:
    if not isinstance(amount, Real) or not 0 <= float(amount) < math.inf:
        raise InputError(f"{what} must be a number from 0 up, not {amount!r}.")
    if float(amount) > MOST_AMOUNT:
        raise LimitError(f"{what} may be {MOST_AMOUNT:g} at most.")


def _retention(store: Store, retention: float | Mapping[str, float]) -> F64:
    if not isinstance(retention, Mapping):
        return np.array([retention], float)
    shares = np.full(len(store.nodes), PrimeSettings.retention, float)
    shares[store.nodes.resolve(list(map(str, retention)), "node")] = list(retention.values())
    return shares


_kept: weakref.WeakKeyDictionary[Graph, dict[tuple[bytes, bool], tuple[Graph, F64]]]
_kept = weakref.WeakKeyDictionary()


def _outgoing(store: Store, relations: Sequence[str] | None, undirected: bool) -> tuple[Graph, F64]:
    followed, kept = _followed(store, relations, undirected), _kept.setdefault(store.graph, {})
    key = followed.tobytes(), undirected
    if (outgoing := kept.get(key)) is None:
        if len(kept) >= _MOST_KEPT:
            kept.clear()
        graph = _one_way(store.graph) if undirected else store.graph
        outgoing = kept[key] = _along(graph, followed)
    return outgoing


def _followed(store: Store, relations: Sequence[str] | None, undirected: bool) -> Mask:
    """Which kinds of link are followed. A proposition node has no direction."""
    chosen = None
    if relations is not None:
        known = store.predicates
        chosen = {known[number] for number in known.resolve(list(relations), "relation")}
    ways = [
        (used, used and (undirected or form.use != "direct"))
        for form in store.forms
        for used in [form.use != "implied" and (chosen is None or form.predicate in chosen)]
    ]
    return np.array(ways, bool).ravel()


def _one_way(graph: Graph) -> Graph:
    """The graph with each pair that one relation links in both directions linked in one."""
    twins = graph.locate(graph.owner, graph.kind ^ 1, graph.other)
    twinned, rising = (twins >= 0) & (graph.owner != graph.other), graph.owner < graph.other
    weight = graph.weight
    if len(weight):
        weight = np.where(twinned, np.maximum(weight, weight.take(twins, mode="clip")), weight)
    return replace(graph, weight=weight).keeping(~twinned | (rising ^ (graph.kind & 1 > 0)))


def _along(graph: Graph, followed: Mask) -> tuple[Graph, F64]:
    keep = followed[graph.kind]
    if followed[1::2].any():  # A node's link to itself is stored twice, and counts once.
        keep &= (graph.kind & 1 == 0) | (graph.owner != graph.other)
    graph = graph.keeping(keep)
    graph = replace(graph, kind=np.zeros(len(graph.other), np.int32), relations=1)
    totals = np.diff(graph.start).astype(float)
    if len(graph.weight):
        totals[totals > 0] = np.add.reduceat(graph.weight, graph.start[:-1][totals > 0])
    return graph, totals
