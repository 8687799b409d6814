"""The paper's spreading activation over cases: a column is a relation, and a value a source."""

import numpy as np

from semory.cases.stored_cases import StoredCases
from semory.core.arrays import F64
from semory.multichannel.spreading.propagation import spread
from semory.multichannel.spreading.stimulus import Stimulus
from semory.multichannel.store.graph import Graph, Triples

_CASE, _ANSWER, _FIRST_SOURCE = range(3)


class CaseNetwork:
    """Stored cases as facts. The nodes are the cases, and then each column's values."""

    def __init__(self, cases: StoredCases) -> None:
        columns = np.vstack([cases.cells.T, cases.outcomes])
        self._values = [np.unique(column[~np.isnan(column)]) for column in columns]
        self._firsts = np.cumsum([len(cases), *map(len, self._values)])
        nodes = self._nodes(columns)
        relation, case = np.nonzero(nodes >= 0)
        triples = Triples(case.astype(np.int32), relation.astype(np.int32), nodes[nodes >= 0])
        self._graph = Graph.build(triples, int(self._firsts[-1]), len(columns))

    @property
    def answers(self) -> F64:
        """The outcome that each answer stands for."""
        return self._values[-1]

    def answer_activation(self, cases: F64, cycles: int) -> F64:
        """new cases x answers."""
        return self._read(cases, cycles, _ANSWER, self._firsts[-2], len(self.answers))

    def case_activation(self, cases: F64, cycles: int) -> F64:
        """new cases x stored cases."""
        return self._read(cases, cycles, _CASE, 0, self._firsts[0])

    def _nodes(self, columns: F64) -> np.ndarray:
        """The node of each value, or -1."""
        nodes = np.full(columns.shape, -1, np.int32)
        for at, (column, values) in enumerate(zip(columns, self._values, strict=False)):
            known = np.isin(column, values)
            nodes[at, known] = self._firsts[at] + np.searchsorted(values, column[known])
        return nodes

    def _read(self, cases: F64, cycles: int, channel: int, first: int, count: int) -> F64:
        sources = self._nodes(cases.T)
        columns = np.arange(len(sources), dtype=np.int32)
        channels = columns + _FIRST_SOURCE
        # A missing value's relation is not stimulated, so its source has nowhere to spread.
        relations = np.where(sources >= 0, columns[:, None], np.int32(-1))
        stimulus = Stimulus(
            channels=len(sources) + _FIRST_SOURCE,
            ends=np.array([(_CASE, other) for other in (*channels, _ANSWER)], np.int32),
            relations=np.vstack([relations, np.full(len(cases), len(sources), np.int32)]),
            source_channels=channels,
            source_nodes=sources.clip(0),
            amounts=np.ones(len(sources)),
        )
        reached = spread(self._graph, stimulus, cycles, channel)
        activation = np.zeros((len(cases), count))
        rows = np.arange(len(cases)).repeat(np.diff(reached.bounds))
        activation[rows, reached.nodes - first] = reached.activation
        return activation
