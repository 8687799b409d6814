"""What goes into spreading activation, and what comes out."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, I64
from semory.core.errors import InputError
from semory.multichannel.store.names import Names


class Stimulus(NamedTuple):
    """Short-term memory at the start, for a batch of queries that use the same channels."""

    channels: int
    ends: I32
    """For each stimulated relation channel, its first and second feature channel: links x 2."""
    relations: I32
    """The relation that is stimulated on each: links x queries. -1 is none."""
    source_channels: I32
    source_nodes: I32
    """sources x queries."""
    amounts: F64
    """What each source receives in each cycle."""

    def with_sources(self, names: Names, channel: int, amounts: Mapping[str, float]) -> "Stimulus":
        """One query's stimulus, with more sources on one channel."""
        for name, amount in amounts.items():
            if not 0 <= amount < math.inf:
                raise InputError(f"The stimulation of {name!r} must be 0 or more, not {amount}.")
        active = {name: amount for name, amount in amounts.items() if amount}
        nodes = names.resolve(list(active))
        return self._replace(
            source_channels=np.append(self.source_channels, np.full_like(nodes, channel)),
            source_nodes=np.vstack([self.source_nodes, nodes[:, None]]),
            amounts=np.append(self.amounts, list(active.values())),
        )


class Reached(NamedTuple):
    """The active nodes of one channel. Group g takes the places `bounds[g]:bounds[g + 1]`."""

    bounds: I64
    nodes: I32
    """In any order."""
    activation: F64
