"""The links of many nodes at once."""

import numpy as np

from semory.core.arrays import F64, I64
from semory.multichannel.store.graph import Graph


def places_in(low: I64, high: I64) -> tuple[I64, I64]:
    """Every place in some ranges, after the number of the range that it is in."""
    sizes = high - low
    which = np.repeat(np.arange(len(sizes)), sizes)
    return which, np.arange(len(which)) + (high - sizes.cumsum())[which]


def weights_at(graph: Graph, places: I64) -> F64:
    return graph.weight[places] if len(graph.weight) else np.ones(len(places))
