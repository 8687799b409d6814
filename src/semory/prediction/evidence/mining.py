"""Rule mining: choose the paths whose confidence is worth counting, bottom-up from stored facts."""

import numpy as np

from semory.core.arrays import F64, I32, I64, Mask
from semory.core.streams import stream
from semory.core.threads import check_stop
from semory.multichannel.store.graph import Graph
from semory.prediction.adjacency import Adjacency
from semory.prediction.evidence._mining import WALKS, PathTable, Walks, find_paths
from semory.prediction.evidence._path_rules import LEAST_PROBABILITY, LONGEST, Trie
from semory.prediction.evidence.path_rules import PARTS, trie_of
from semory.prediction.vocabulary import cooccurrence

_MOST_WALKS = 50_000
"""Paths grow as long as a typical node has no more walks than this."""
_SAMPLED_FACTS = 120_000
"""About how many facts are searched, over all relations."""
_QUERY_BUDGET = 50_000
"""About how many links one kind's paths may cross for one query."""
_MOST_PATHS = 3000
_LARGEST_TABLE = 1 << 17
_MOST_FACTS = 10_000
_MEETINGS_PER_FACT = 4_000
"""In a dense graph any two walks meet, and some of the facts show all the paths there are."""
_BATCH = 30


class Miner:
    """Mines one graph. `canonical` is the vocabulary's."""

    def __init__(self, graph: Graph, links: Adjacency, canonical: I32, seed: int) -> None:
        self.links, self.canonical, self.seed = links, canonical, seed
        self.bits, self.cooccurrence = max(len(canonical).bit_length(), 1), cooccurrence(graph)
        degrees = np.diff(graph.start)[graph.other]
        branching = max(np.log(degrees).mean(), 0.1) if len(degrees) else 1.0
        self.longest = min(max(int(np.log(_MOST_WALKS) / branching), 3), LONGEST, 62 // self.bits)
        subjects, relations, objects, _ = graph.triples()
        order = np.argsort(relations.astype(np.int16), kind="stable")
        self.subjects, self.objects = subjects[order], objects[order]
        self.bounds = np.r_[0, np.cumsum(graph.sizes)]
        self.shares = np.sqrt(graph.sizes) / max(np.sqrt(graph.sizes).sum(), 1)
        """Each relation's share of the work."""

    def mine(self, relation: int) -> list[tuple[Trie, Mask]]:
        """For each of a relation's two kinds, the `paths` and `mined_without` of `PathCounts`."""
        facts = np.arange(*self.bounds[relation : relation + 2])
        facts = stream(self.seed, "mining", relation).permutation(facts)
        facts = facts[: 20 + min(int(_SAMPLED_FACTS * self.shares[relation]), _MOST_FACTS)]
        budget = _MEETINGS_PER_FACT * len(self.subjects) * self.shares[relation]
        table, searched = self._search(facts, budget)
        mined = []
        for direction, paths in enumerate(self._decoded(table.code)):
            best, mined_without = self._select(table, direction, searched)
            single = self._single_steps(2 * relation + direction)
            mined_without = np.r_[mined_without, np.ones((len(single), PARTS), bool)]
            mined.append(with_prefixes(np.r_[paths[best], single], mined_without))
        return mined

    def _search(self, facts: I64, budget: float) -> tuple[PathTable, int]:
        """The paths that join the ends of two facts or more, and how many facts were searched."""
        size = min(_LARGEST_TABLE, 256 << len(facts).bit_length())
        table = PathTable(
            np.zeros(size, np.int64),
            np.full(size, -1, np.int32),
            np.zeros((size, 2, PARTS), np.int32),
            np.zeros((size, 2, PARTS)),
            np.zeros((size, 2)),
        )
        graph, near, far = (self.links, self.canonical, self.bits), _no_walks(), _no_walks()
        head, chain = np.zeros(self.links.nodes, np.int32), np.zeros(len(far.end), np.int32)
        searched = 0
        while searched < len(facts) and budget > 0:
            check_stop()
            batch = facts[searched : searched + _BATCH]
            ends = self.subjects[batch], self.objects[batch]
            budget -= find_paths(*graph, self.longest, *ends, near, far, head, chain, table)
            searched += len(batch)
        used = np.flatnonzero(table.code)
        used = used[table.support[used, 0].sum(1) >= 2]
        return PathTable(*(column[used] for column in table)), searched

    def _decoded(self, codes: I64) -> tuple[I32, I32]:
        """Paths forwards and backwards, as rows of kinds that are padded with -1."""
        shifts = np.minimum(self.bits * np.arange(LONGEST), 63)
        forwards = ((codes[:, None] >> shifts & (1 << self.bits) - 1) - 1).astype(np.int32)
        lengths = (forwards >= 0).sum(1, keepdims=True)
        mirrored = np.take_along_axis(forwards, (lengths - 1 - np.arange(LONGEST)).clip(0), 1)
        return forwards, np.where(forwards >= 0, self.canonical[mirrored ^ 1], -1)

    def _select(self, table: PathTable, direction: int, facts: int) -> tuple[I64, Mask]:
        """The best paths that the budget allows, and the parts that each could do without."""
        supports, probabilities = table.support[:, direction], table.probability[:, direction]
        support, probability = supports.sum(1), probabilities.sum(1)
        most_ends = min(4 * self.links.nodes, 1 / LEAST_PROBABILITY)
        ends = np.exp(table.surprisal[:, direction] / support).clip(max=most_ends)
        cost, quality = 5 + np.sqrt(support / facts) * ends, _quality(support, probability)
        best = np.argsort(-quality, kind="stable")[:_MOST_PATHS]
        best = best[np.cumsum(cost[best]) <= _QUERY_BUDGET]
        without = _quality(support[:, None] - supports, probability[:, None] - probabilities)
        return best, without[best] > np.delete(quality, best).max(initial=0)

    def _single_steps(self, kind: int) -> I32:
        """The other kinds that ever join the same two nodes as this one."""
        steps = self.cooccurrence.indices[slice(*self.cooccurrence.indptr[kind : kind + 2])]
        paths = np.full((len(steps), LONGEST), -1, np.int32)
        paths[:, 0] = self.canonical[steps]
        return paths.compress(paths[:, 0] != self.canonical[kind], axis=0)


def with_prefixes(paths: I32, flags: Mask) -> tuple[Trie, Mask]:
    """The trie of some paths, given as rows padded with -1. A prefix takes its paths' flags."""
    longest = paths.shape[1]
    prefixes = np.where(np.tri(longest, dtype=bool)[:, None], paths, -1).reshape(-1, longest)
    order = np.lexsort(prefixes.T[::-1])
    firsts = np.flatnonzero(np.diff(prefixes[order], axis=0, prepend=-1).any(1))
    prefixes = prefixes[order[firsts]]
    depth = (prefixes >= 0).sum(1).astype(np.int32)
    trie = trie_of(prefixes[np.arange(len(depth)), depth - 1].astype(np.int32), depth)
    return trie, np.logical_or.reduceat(np.tile(flags, (longest, 1))[order], firsts)


def _quality(support: I64, probability: F64) -> F64:
    """A path is best if it joins many facts, and leads to little else."""
    quality: F64 = (support - 1).clip(0) * probability
    return quality


def _no_walks() -> Walks:
    most = 1 + 3 * WALKS * (LONGEST // 2)
    ends, codes, probabilities = (np.zeros((2, most), each) for each in (np.int32, np.int64, float))
    return Walks(np.zeros(LONGEST, np.int64), *ends, *codes, *probabilities)
