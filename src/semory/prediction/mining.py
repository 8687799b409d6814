"""Choose the paths that may stand in for each relation."""

import numpy as np

from semory.core.arrays import F64, I32, I64, Mask
from semory.core.streams import stream
from semory.core.threads import check_stop
from semory.multichannel.store.graph import Graph
from semory.prediction import _mining
from semory.prediction._paths import FAINTEST, LONGEST, PARTS
from semory.prediction.links import Links
from semory.prediction.paths import Mined, tree_of
from semory.prediction.vocabulary import together

_REACH = 50_000
"""Paths grow as long as a typical node has no more walks than this."""
_FACTS = 200_000
"""About how many facts are searched, over all relations."""
_STEPS = 50_000
"""About how many links one relation's paths may cross for one question."""
_MOST_PATHS = 3000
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
        order = np.argsort(relations.astype(np.int16), kind="stable")
        self.subjects, self.objects = subjects[order], objects[order]
        self.bounds = np.r_[0, np.cumsum(graph.sizes)]
        self.shares = np.sqrt(graph.sizes) / max(np.sqrt(graph.sizes).sum(), 1)

    def mine(self, relation: int) -> list[Mined]:
        """A relation's paths from its subject, and those from its object."""
        facts = np.arange(*self.bounds[relation : relation + 2])
        facts = stream(self.seed, "mining", relation).permutation(facts)
        facts = facts[: 20 + min(int(_FACTS * self.shares[relation]), 20 * _BATCH)]
        found = self._search(facts)
        places = np.flatnonzero(found.code)
        places = places[found.support[places, 0].sum(1) >= 2]
        found = _mining.Found(*(column[places] for column in found))
        mined = []
        for way, paths in enumerate(self._decoded(found.code)):
            best, chosen = self._best(found, way, len(facts))
            single = self._single_steps(2 * relation + way)
            chosen = np.r_[chosen, np.ones((len(single), PARTS), bool)]
            mined.append(tree_of(np.r_[paths[best], single], chosen))
        return mined

    def _search(self, facts: I64) -> _mining.Found:
        size = min(_TABLE, 256 << len(facts).bit_length())
        found = _mining.Found(
            np.zeros(size, np.int64),
            np.full(size, -1, np.int32),
            np.zeros((size, 2, PARTS), np.int32),
            np.zeros((size, 2, PARTS)),
            np.zeros((size, 2)),
        )
        near, far = _walks(), _walks()
        head, chain = np.zeros(self.links.nodes, np.int32), np.zeros(len(far.end), np.int32)
        for begin in range(0, len(facts), _BATCH):
            check_stop()
            batch = facts[begin : begin + _BATCH]
            ends = self.subjects[batch], self.objects[batch]
            _mining.join(
                self.links, self.same, self.bits, self.longest, *ends, near, far, head, chain, found
            )
        return found

    def _decoded(self, codes: I64) -> tuple[I32, I32]:
        """Paths forwards and backwards, as rows of kinds that are padded with -1."""
        shifts = np.minimum(self.bits * np.arange(LONGEST), 63)
        forwards = ((codes[:, None] >> shifts & (1 << self.bits) - 1) - 1).astype(np.int32)
        lengths = (forwards >= 0).sum(1, keepdims=True)
        mirrored = np.take_along_axis(forwards, (lengths - 1 - np.arange(LONGEST)).clip(0), 1)
        return forwards, np.where(forwards >= 0, self.same[mirrored ^ 1], -1)

    def _best(self, found: _mining.Found, way: int, facts: int) -> tuple[I64, Mask]:
        """The paths of most worth that the budget allows, and which parts each could do without."""
        supports, chances = found.support[:, way], found.chance[:, way]
        support, chance = supports.sum(1), chances.sum(1)
        walks = np.exp(found.rarity[:, way] / support).clip(
            max=min(4 * self.links.nodes, 1 / FAINTEST)
        )
        cost, worth = 5 + np.sqrt(support / facts) * walks, _worth(support, chance)
        best = np.argsort(-worth, kind="stable")[:_MOST_PATHS]
        best = best[np.cumsum(cost[best]) <= _STEPS]
        bar = np.delete(worth, best).max(initial=0)
        return best, _worth(
            support[best, None] - supports[best], chance[best, None] - chances[best]
        ) > bar

    def _single_steps(self, kind: int) -> I32:
        """The other kinds that ever join the same two nodes as this one."""
        steps = self.together.indices[slice(*self.together.indptr[kind : kind + 2])]
        paths = np.full((len(steps), LONGEST), -1, np.int32)
        paths[:, 0] = self.same[steps]
        return paths.compress(paths[:, 0] != self.same[kind], axis=0)


def _worth(support: I64, chance: F64) -> F64:
    """A path is worth most if it joins many facts, and leads to little else."""
    worth: F64 = (support - 1).clip(0) * chance
    return worth


def _walks() -> _mining.Walks:
    most = 1 + 3 * _mining.WALKS * (LONGEST // 2)
    ends, codes, chances = (np.zeros((2, most), each) for each in (np.int32, np.int64, float))
    return _mining.Walks(np.zeros(LONGEST, np.int64), *ends, *codes, *chances)
