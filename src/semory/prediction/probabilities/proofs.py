"""Proofs: the uncertain events on which each binding of a query rests.

Events, such as facts that are not stored, are taken to be independent. But proofs that share an
event are not, and an event that a proof needs twice counts once. So each event has a number.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, I64


class Proofs(NamedTuple):
    """A row for each proof, which holds if all its events do. The number 0 stands for none."""

    events: I64
    chances: F64

    @classmethod
    def certain(cls, count: int) -> "Proofs":
        return cls(np.zeros((count, 0), np.int64), np.ones((count, 0)))

    @classmethod
    def stacked(cls, tables: Sequence["Proofs"]) -> "Proofs":
        width = max(each.events.shape[1] for each in tables)
        pads = [((0, 0), (0, width - each.events.shape[1])) for each in tables]
        pairs = list(zip(tables, pads, strict=True))
        return cls(
            np.concatenate([np.pad(each.events, pad) for each, pad in pairs]),
            np.concatenate([np.pad(each.chances, pad, constant_values=1) for each, pad in pairs]),
        )

    @property
    def probability(self) -> F64:
        probability: F64 = self.chances.prod(1)
        return probability

    def take(self, which: I64 | I32) -> "Proofs":
        return Proofs(self.events[which], self.chances[which])

    def granted(self) -> "Proofs":
        """The same events as certain ones, to find what else holds given them."""
        return Proofs(self.events, np.ones(self.chances.shape))

    def needing(self, events: I64, chances: F64) -> "Proofs":
        """Each proof with one more event. The number -n stands for the failure of event n."""
        chances = np.where((self.events == -events[:, None]).any(1), 0, chances)
        new = (chances < 1) & (self.events != events[:, None]).all(1)
        if not new.any():
            return self
        return Proofs(np.c_[self.events, events * new], np.c_[self.chances, chances**new])

    def any_holds(self, group: I64, groups: int) -> F64:
        """For each group of proofs, the probability that at least one holds.

        Proofs that share no event combine by noisy-or, 1 - prod(1 - p). The others are first
        bundled by their commonest event, which is factored out: P(ab or ac) = P(a) P(b or c).
        """
        probability, (rows, columns) = self.probability, np.nonzero(self.chances < 1)
        _, pair, uses = np.unique(
            numbered(group[rows], self.events[rows, columns]),
            return_inverse=True,
            return_counts=True,
        )
        if uses.max(initial=0) > 1:
            merit = np.zeros(self.events.shape, np.int64)
            merit[rows, columns] = (uses[pair] > 1) * (uses[pair] << 32 | pair)
            sharing = np.flatnonzero(merit.any(1))
            column = merit[sharing].argmax(1)
            _, first, bundle = np.unique(merit[sharing, column], True, True)
            rest = self.take(sharing)
            common = rest.chances[first, column[first]]
            rest.chances[np.arange(len(sharing)), column] = 1
            probability[sharing] = 0
            probability[sharing[first]] = common * rest.any_holds(bundle, len(first))
        with np.errstate(divide="ignore"):
            return -np.expm1(np.bincount(group, np.log1p(-probability), groups)) + 0.0

    def either(self, group: I64, groups: int) -> tuple[I64, F64]:
        """For each group, the event that one of its proofs holds, and its probability."""
        events = np.zeros(groups, np.int64)
        np.add.at(events, group, numbered((self.events * (self.chances < 1)).sum(1)))
        return numbered(events), self.any_holds(group, groups)

    def condensed(self, group: I64, groups: int) -> tuple[I64, "Proofs"]:
        """Fewer proofs with the same probability for each group, and their groups.

        A group keeps its likeliest proof, which other groups may share. One event stands for the
        rest.
        """
        probability = self.probability
        most, best = np.zeros(groups), np.zeros(groups, np.int64)
        np.maximum.at(most, group, probability)
        leading = np.flatnonzero(probability == most[group])[::-1]
        best[group[leading]] = leading
        events, total = self.either(group, groups)
        more = np.flatnonzero(total > most * (1 + 1e-9))
        chances = (total[more] - most[more]) / (1 - most[more])
        rest = Proofs(events[more, None], chances[:, None])
        return np.r_[np.arange(groups), more], Proofs.stacked([self.take(best), rest])


def numbered(*parts: I64 | I32) -> I64:
    """A positive number for each event, from the numbers that describe it: a 62-bit hash."""
    key = np.zeros(len(parts[0]), np.uint64)
    for part in parts:
        key = (key + part.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        key = (key ^ key >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
        key ^= key >> np.uint64(29)
    return (key >> np.uint64(2)).astype(np.int64) + 1
