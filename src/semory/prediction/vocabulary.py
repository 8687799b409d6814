"""The relations as learning sees them.

Equivalent relations, such as `parent_of` and its inverse `child_of`, say one thing, and a fact that
is missing from one is missing from the other. So they become one relation, as do both directions of
a symmetric relation. All one-place predicates become one relation too, which lets one predicate be
inferred from others. Nested propositions are no facts, and are left out.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from semory.core.arrays import F32, I32, I64, Mask
from semory.core.checks import well_formed
from semory.multichannel.store.graph import Graph, Triples
from semory.multichannel.store.long_term import Store
from semory.multichannel.store.names import HIDDEN, Names
from semory.multichannel.store.propositions import Relation

ONE_PLACE = HIDDEN
"""Stands for every one-place predicate."""
_LEAST_CONFIDENCE, _LEAST_SUPPORT = 0.99, 5
"""What it takes for two kinds to be equivalent."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The relations that were learned, numbered from the commonest."""

    names: Names
    kinds: I32
    """For each name, the learned kind of the link at its first argument."""
    symmetric: Mask
    """For each learned relation, whether it always holds both ways."""
    sizes: I32
    """For each learned relation, how many facts it had."""
    confidence: F32
    """For each learned relation, the confidence that its other names, or other direction, hold."""

    @classmethod
    def unmerged(cls, store: Store) -> "Vocabulary":
        """The relations as they are written, each with kinds of its own."""
        names = Names(pl.Series(sorted(set(map(_name, store.forms)) - {""}), dtype=pl.String))
        numbers, ones = np.arange(len(names), dtype=np.int32), np.ones(len(names), np.float32)
        return cls(names, 2 * numbers, np.zeros(len(names), bool), numbers, ones)

    @classmethod
    def of(cls, store: Store) -> "Vocabulary":
        unmerged = cls.unmerged(store)
        names, count, graph = unmerged.names, len(unmerged.names), unmerged.graph(store)
        lowest, confidence = _equivalents(graph)
        kept = np.unique(lowest >> 1)
        kept = kept[np.argsort(-graph.sizes[kept], kind="stable")]
        number = np.zeros(count, np.int32)
        number[kept] = np.arange(len(kept))
        kinds = (2 * number[lowest[::2] >> 1] + (lowest[::2] & 1)).astype(np.int32)
        symmetric = lowest[2 * kept] == lowest[2 * kept + 1]
        sizes = graph.sizes[kept].astype(np.int32)
        return cls(names, kinds, symmetric, sizes, confidence[2 * kept])

    @cached_property
    def canonical(self) -> I32:
        """For each kind, itself, or the forward kind if its relation is symmetric."""
        kinds = np.arange(2 * len(self.symmetric), dtype=np.int32)
        return np.where(self.symmetric.repeat(2), kinds & ~1, kinds)

    def canonical_kind(self, kind: int) -> int:
        """As `canonical`, for a kind that may have come after learning."""
        return int(self.canonical[kind]) if 0 <= kind < len(self.canonical) else kind

    def confidence_of(self, kind: int) -> float:
        """The probability of a fact that is stored under another of its relation's names."""
        return float(self.confidence[kind >> 1]) if kind >> 1 < len(self.confidence) else 1.0

    def kinds_in(self, store: Store) -> I32:
        """The kind for each of a store's relations, or -1. Later relations take new numbers."""
        kinds = dict(zip(self.names.text, self.kinds.tolist(), strict=True)) | {"": -1}
        names = list(map(_name, store.forms))
        later = [name for name in dict.fromkeys(names) if name not in kinds]
        kinds |= {name: 2 * number for number, name in enumerate(later, len(self.symmetric))}
        return np.array([kinds[name] for name in names], np.int32)

    def graph(self, store: Store) -> Graph:
        """A store's facts, under these relations and without weights."""
        kinds = self.kinds_in(store)
        count = max(len(self.symmetric), int(kinds.max(initial=-1)) // 2 + 1)
        subject, relation, object_, _ = store.graph.triples()
        kind = kinds[relation]
        symmetric = np.isin(kind >> 1, np.flatnonzero(self.symmetric))
        ahead = (kind >= 0) & ((kind & 1 == 0) | symmetric)
        behind = (kind >= 0) & ((kind & 1 == 1) | symmetric)
        triples = Triples(
            np.r_[subject[ahead], object_[behind]],
            np.r_[kind[ahead], kind[behind]] >> 1,
            np.r_[object_[ahead], subject[behind]],
        )
        return Graph.build(triples, store.graph.nodes, count)

    def is_sound(self) -> bool:
        """Whether every shape, number and name is as it should be."""
        count = self.symmetric.size
        return (
            well_formed(self.kinds, np.int32, (len(self.names),), 0, 2 * count - 1)
            and well_formed(self.symmetric, np.bool_, (count,), 0, 1)
            and well_formed(self.sizes, np.int32, (count,), 0, np.inf)
            and well_formed(self.confidence, np.float32, (count,), 0, 1)
            and len(np.unique(self.kinds >> 1)) == count
            and all(map(_is_name, self.names.text))
        )


def cooccurrence(graph: Graph) -> Any:
    """A sparse matrix of how many pairs of nodes each two kinds of link both join."""
    from scipy.sparse import csr_array

    places = np.arange(len(graph.kind)) if len(graph.kind) < 1 << 21 else _links_of_some(graph)
    pairs = graph.owner[places].astype(np.int64) << 32 | graph.other[places]
    _, pair = np.unique(pairs, return_inverse=True)
    shape = len(pairs), 2 * graph.relations
    joined = csr_array((np.ones(len(pair)), (pair, graph.kind[places])), shape)
    return (joined.T @ joined).tocsr()


def _links_of_some(graph: Graph) -> I64:
    """About a million links, with all or none of those between any two nodes."""
    return np.flatnonzero((graph.owner + graph.other) % (len(graph.kind) >> 20 | 1) == 0)


def _name(form: Relation) -> str:
    """The name under which a relation is learned, or "" for one that is not."""
    if form.use == "direct":
        return ONE_PLACE if form.arity == 1 else form.name
    # A short fact with named roles has a direct link too. Its roles would give it away when hidden.
    return form.name if form.use == "stated" and form.arity not in (1, 2) else ""


def _is_name(name: str) -> bool:
    """Whether a relation could be learned under this name."""
    try:
        return name == ONE_PLACE or _name(Relation.named(name)) == name != ""
    except (ValueError, IndexError):
        return False


def _equivalents(graph: Graph) -> tuple[I32, F32]:
    """For each kind, the lowest that is equivalent to it, and the confidence of that."""
    lowest = np.arange(2 * graph.relations, dtype=np.int32)
    confidence = np.ones(len(lowest), np.float32)
    both = cooccurrence(graph).tocoo()
    sizes = both.diagonal()
    either = np.maximum(sizes[both.row], sizes[both.col])
    enough = np.maximum(_LEAST_CONFIDENCE * either, _LEAST_SUPPORT)
    close = (both.data >= enough) & (both.row < both.col)
    shares = both.data[close] / (either[close] + 1)
    for low, high, share in sorted(zip(both.row[close], both.col[close], shares, strict=True)):
        if low % 2 == 0 and lowest[low] == low and lowest[high] == high:
            lowest[high], lowest[high ^ 1] = low, low if high == low + 1 else lowest[low + 1]
            confidence[low] = min(confidence[low], share)
    return lowest, confidence
