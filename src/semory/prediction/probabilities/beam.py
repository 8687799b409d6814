"""The beam of a search: the likeliest bindings so far, each with its proof."""

from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, I64
from semory.multichannel.query.bindings import QUERY, Bindings, distinct, size, take
from semory.multichannel.query.pattern import Channels
from semory.prediction.probabilities.proofs import Proofs

_MOST_BINDINGS = 100_000


class Beam(NamedTuple):
    """A row for each binding. In a nested search, `QUERY` names the outer row."""

    nodes: Bindings
    proofs: Proofs
    outer_priority: F64
    """How much each outer row matters."""

    @classmethod
    def start(cls) -> "Beam":
        return cls({QUERY: np.zeros(1, np.int32)}, Proofs.certain(1), np.ones(1))

    @classmethod
    def nested(cls, nodes: Bindings, given: Proofs, priority: F64) -> "Beam":
        """The start of a search within each of some rows."""
        return cls(nodes | {QUERY: np.arange(size(nodes), dtype=np.int32)}, given, priority)

    @property
    def priority(self) -> F64:
        return self.proofs.probability * self.outer_priority[self.nodes[QUERY]]

    def take(self, which: I64 | I32) -> "Beam":
        nodes = take(self.nodes, which.astype(np.int64, copy=False))
        return Beam(nodes, self.proofs.take(which), self.outer_priority)

    def merged(self, needed: Channels) -> "Beam":
        """Without the channels that are not needed."""
        channels = [channel for channel in self.nodes if channel in needed]
        if len(channels) + 1 == len(self.nodes):
            return self
        nodes, which = distinct(self.nodes, channels)
        which, proofs = self.proofs.condensed(which, size(nodes))
        return Beam(take(nodes, which), proofs, self.outer_priority)

    def pruned(self) -> "Beam":
        if size(self.nodes) <= _MOST_BINDINGS:
            return self
        return self.take(np.argsort(-self.priority, kind="stable")[:_MOST_BINDINGS])
