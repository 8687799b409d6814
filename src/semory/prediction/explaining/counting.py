"""Count in a network's facts as they are written, so that anyone can recount what is shown.

Learning's own confidences will not do for that. They come from a sample of the subjects that have
an answer, and from relations that were merged.
"""

import threading
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from semory.core.threads import check_stop
from semory.multichannel.store.graph import Graph
from semory.multichannel.store.long_term import Store
from semory.prediction.explaining._counting import BLOCK, count_pairs
from semory.prediction.vocabulary import Vocabulary

_BUDGET = 300_000_000
"""The most links that are crossed to count one rule."""
_SUBJECTS_IN_A_CALL = 32 * BLOCK

_counters: "WeakKeyDictionary[Graph, Counter]" = WeakKeyDictionary()
_lock = threading.Lock()

Step = tuple[str, bool]
"""A relation's name, and whether it is taken backward."""


class Tally(NamedTuple):
    """A rule's conclusion is stored for `support` of the `total` cases that its body fits."""

    support: int
    total: int

    @property
    def share(self) -> float:
        return self.support / max(self.total, 1)

    @property
    def cautious(self) -> float:
        """The share, drawn towards 0 where the cases are few. It chooses what to show."""
        return self.support / (self.total + 3)

    def __str__(self) -> str:
        return f"true of {self.support} in {self.total}"


class Counter:
    """Counts path rules in one network."""

    def __init__(self, store: Store) -> None:
        vocabulary = Vocabulary.unmerged(store)
        self.kinds = dict(zip(vocabulary.names.text, vocabulary.kinds.tolist(), strict=True))
        """The forward kind of each relation that the network has, by its name in learning."""
        names = [*self.kinds, ""]
        self.names = [names[kind >> 1] for kind in vocabulary.kinds_in(store).tolist()]
        """That name for each of the store's relations."""
        self.graph = vocabulary.graph(store)
        self._tallies: dict[tuple[Step, ...], Tally | None] = {}

    @staticmethod
    def of(store: Store) -> "Counter":
        """The counter for these facts. It is made once, and lasts as long as they do."""
        with _lock:
            if store.graph not in _counters:
                _counters[store.graph] = Counter(store)
            return _counters[store.graph]

    def tally(self, head: str, body: Sequence[Step]) -> Tally | None:
        """Of the distinct pairs that a path joins, how many have the relation `head`.

        These are the answers to the rule's body as a query. None stands for too many to count.
        """
        rule = (head, False), *body
        if rule not in self._tallies:
            kinds = [self.kinds.get(name, -2) + backward for name, backward in rule]
            self._tallies[rule] = self._count(*kinds) if min(kinds[1:]) >= 0 else Tally(0, 0)
        return self._tallies[rule]

    def _count(self, head: int, *steps: int) -> Tally | None:
        graph, counts = self.graph, np.zeros(3, np.int64)
        if len(graph.members(steps[-1] ^ 1)) < len(graph.members(steps[0])):
            head, steps = head ^ 1, tuple(step ^ 1 for step in reversed(steps))
        subjects, path = graph.members(steps[0]), np.array(steps, np.int32)
        room = np.zeros((2, graph.nodes), np.uint64), np.empty((2, graph.nodes + 1), np.int32)
        for begin in range(0, len(subjects), _SUBJECTS_IN_A_CALL):
            check_stop()
            if begin and counts[2] * len(subjects) / begin > _BUDGET:
                return None
            some = subjects[begin : begin + _SUBJECTS_IN_A_CALL]
            count_pairs(graph.start, graph.kind, graph.other, head, path, some, *room, counts)
        return Tally(int(counts[0]), int(counts[1]))
