"""Choose the paths that may stand in for each relation."""

import os
import numpy as np

from semory._random import stream
from semory.multichannel.graph import Graph
from semory.multichannel.learning import _mining
from semory.multichannel.learning._paths import FAINTEST, LONGEST, Tree
from semory.multichannel.learning.links import I32, I64, Links
from semory.multichannel.learning.paths import tree_of
from semory.multichannel.learning.vocabulary import together

_REACH = float(os.environ.get("REACH", 50_000))
"""Paths grow as long as a typical node has no more walks than this."""
_FACTS = int(os.environ.get("MFACTS", 200_000))
"""About how many facts are searched, over all relations."""
_STEPS = int(os.environ.get("STEPS", 50_000))
"""About how many links one relation's paths may cross for one question."""
_MOST_PATHS = int(os.environ.get("MOSTP", 3000))
_TABLE = 1 << 17
_BATCH = 500


class Miner:
    """Searches one graph. `same` maps each kind to the one that speaks for it."""

    def __init__(self, graph: Graph, links: Links, same: I32, seed: int) -> None:
        self.links, self.same, self.seed = links, same, seed
        self.bits, self.together = max(len(same).bit_length(), 1), together(graph)
        degrees = np.diff(graph.start)[graph.other]
        branching = max(np.log(degrees).mean(), 0.1) if len(degrees) else 1.0
        self.longest = min(max(int(np.log(_REACH) / branching), 3), LONGEST, 62 // self.bits)
        subjects, relations, objects, _ = graph.triples()
        order = np.argsort(relations, kind="stable")
        self.subjects, self.objects = subjects[order], objects[order]
        self.bounds = np.r_[0, np.cumsum(graph.sizes)]
        self.shares = np.sqrt(graph.sizes) / max(np.sqrt(graph.sizes).sum(), 1)

    def trees(self, relation: int) -> list[Tree]:
        """A relation's paths from its subject, and those from its object."""
        kinds = enumerate(self._paths(relation), 2 * relation)
        return [tree_of(np.r_[paths, self._single_steps(kind)]) for kind, paths in kinds]

    def _single_steps(self, kind: int) -> I32:
        """The other kinds that ever join the same two nodes as this one."""
        steps = self.together.indices[slice(*self.together.indptr[kind : kind + 2])]
        paths = np.full((len(steps), LONGEST), -1, np.int32)
        paths[:, 0] = self.same[steps]
        return paths[paths[:, 0] != self.same[kind]]

    def _paths(self, relation: int) -> tuple[I32, I32]:
        """The longer paths each way, as rows padded with -1."""
        facts = np.arange(*self.bounds[relation : relation + 2])
        facts = stream(self.seed, "mining", relation).permutation(facts)
        facts = facts[: 20 + min(int(_FACTS * self.shares[relation]), 20 * _BATCH)]
        found = self._search(facts)
        kept = np.flatnonzero(found.support >= 2)
        forwards = self._decoded(found.code[kept])
        lengths = (forwards >= 0).sum(1, keepdims=True)
        mirrored = np.take_along_axis(forwards, (lengths - 1 - np.arange(LONGEST)).clip(0), 1)
        backwards = np.where(forwards >= 0, self.same[mirrored ^ 1], -1)
        ahead, behind = (self._best(found, kept, way, len(facts)) for way in (0, 1))
        return forwards[ahead], backwards[behind]

    def _search(self, facts: I64) -> _mining.Found:
        size = min(_TABLE, 256 << len(facts).bit_length())
        found = _mining.Found(
            np.zeros(size, np.int64),
            np.full(size, -1, np.int32),
            np.zeros(size, np.int32),
            *np.zeros((2, size, 2)),
        )
        near, far = _walks(), _walks()
        head, chain = np.zeros(self.links.nodes, np.int32), np.zeros(len(far.end), np.int32)
        for begin in range(0, len(facts), _BATCH):
            batch = facts[begin : begin + _BATCH]
            _mining.join(
                *(self.links, self.same, self.bits, self.longest),
                *(self.subjects[batch], self.objects[batch], near, far, head, chain, found),
            )
        return found

    def _decoded(self, codes: I64) -> I32:
        shifts = np.minimum(self.bits * np.arange(LONGEST), 63)
        return ((codes[:, None] >> shifts & (1 << self.bits) - 1) - 1).astype(np.int32)

    def _best(self, found: _mining.Found, kept: I64, way: int, facts: int) -> I64:
        """The paths that lead to most answers for the links that they cross."""
        support = found.support[kept]
        walks = np.exp(found.rarity[kept, way] / support)
        cost = 5 + np.sqrt(support / max(facts, 1)) * np.minimum(
            walks, min(self.links.nodes * 4, 1 / FAINTEST)
        )
        worth = np.sqrt((support - 1) * found.chance[kept, way])
        order = np.argsort(-worth, kind="stable")[:_MOST_PATHS]
        return order[np.cumsum(cost[order]) <= _STEPS]


def _walks() -> _mining.Walks:
    most = 1 + 3 * _mining.WALKS * (LONGEST // 2)
    ends, codes, chances = (np.zeros((2, most), each) for each in (np.int32, np.int64, float))
    return _mining.Walks(np.zeros(LONGEST, np.int64), *ends, *codes, *chances)
