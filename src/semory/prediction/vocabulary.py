"""The relations as learning sees them.

Relations that always come together, such as `parent_of` and `child_of`, say one thing, and a fact
that is missing from one is missing from the other. So they become one relation, as do both
directions of a mutual relation. All one-place predicates become one relation too, which lets one
predicate be inferred from others. Nested propositions are no facts, and are left out.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semory.core.arrays import F32, I32
from semory.multichannel.store.graph import Graph, Triples
from semory.multichannel.store.long_term import Store
from semory.multichannel.store.names import HIDDEN, Names
from semory.multichannel.store.propositions import Relation

ONE_PLACE = HIDDEN
"""Stands for every one-place predicate."""
_ALWAYS = 0.99
_FEWEST = 5


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The relations that were learned, numbered from the commonest."""

    names: Names
    kinds: I32
    """For each name, the learned kind of the link at its first argument."""
    mutual: NDArray[np.bool_]
    """For each learned relation, whether it always holds both ways."""
    sizes: I32
    """For each learned relation, how many facts it had."""
    sure: F32
    """For each learned relation, how surely its other names, or other direction, then hold."""

    @classmethod
    def of(cls, store: Store) -> "Vocabulary":
        names = Names(
            pl.Series(sorted(set(filter(None, map(_name, store.forms)))), dtype=pl.String)
        )
        count = len(names)
        numbers = np.arange(count, dtype=np.int32)
        apart = cls(names, 2 * numbers, np.zeros(count, bool), numbers, np.ones(count, np.float32))
        graph = apart.graph(store)
        twin, sure = _twins(graph)
        leaders = np.unique(twin >> 1)
        leaders = leaders[np.argsort(-graph.sizes[leaders], kind="stable")]
        number = np.zeros(count, np.int32)
        number[leaders] = np.arange(len(leaders))
        kinds = (2 * number[twin[::2] >> 1] + (twin[::2] & 1)).astype(np.int32)
        mutual = twin[2 * leaders] == twin[2 * leaders + 1]
        return cls(names, kinds, mutual, graph.sizes[leaders].astype(np.int32), sure[2 * leaders])

    @cached_property
    def same(self) -> I32:
        """For each kind, the one that speaks for it: itself, unless its relation is mutual."""
        kinds = np.arange(2 * len(self.mutual), dtype=np.int32)
        return np.where(self.mutual.repeat(2), kinds & ~1, kinds)

    def kinds_in(self, store: Store) -> I32:
        """The kind for each of a store's relations, or -1. Later relations take new numbers."""
        kinds = dict(zip(self.names.text, self.kinds.tolist(), strict=True)) | {"": -1}
        names = list(map(_name, store.forms))
        later = [name for name in dict.fromkeys(names) if name not in kinds]
        kinds |= {name: 2 * number for number, name in enumerate(later, len(self.mutual))}
        return np.array([kinds[name] for name in names], np.int32)

    def graph(self, store: Store) -> Graph:
        """A store's facts, under these relations and without weights."""
        kinds = self.kinds_in(store)
        count = max(len(self.mutual), int(kinds.max(initial=-1)) // 2 + 1)
        subject, relation, object_, _ = store.graph.triples()
        kind = kinds[relation]
        mutual = np.isin(kind >> 1, np.flatnonzero(self.mutual))
        ahead = (kind >= 0) & ((kind & 1 == 0) | mutual)
        behind = (kind >= 0) & ((kind & 1 == 1) | mutual)
        triples = Triples(
            np.r_[subject[ahead], object_[behind]],
            np.r_[kind[ahead], kind[behind]] >> 1,
            np.r_[object_[ahead], subject[behind]],
        )
        return Graph.build(triples, store.graph.nodes, count)

    def is_sound(self, store: Store) -> bool:
        """Whether every shape and number is as it should be, and every name is the store's."""
        arrays = self.kinds, self.mutual, self.sizes, self.sure
        return bool(
            [(each.dtype.str[1:], each.ndim) for each in arrays]
            == [("i4", 1), ("b1", 1), ("i4", 1), ("f4", 1)]
            and len(self.kinds) == len(self.names)
            and len(self.mutual) == len(self.sizes) == len(self.sure)
            and np.array_equal(np.unique(self.kinds >> 1), np.arange(len(self.mutual)))
            and set(self.names.text) <= set(map(_name, store.forms)) - {""}
            and (self.sizes >= 0).all()
            and ((self.sure >= 0) & (self.sure <= 1)).all()
        )


def together(graph: Graph) -> Any:
    """A sparse matrix of how many pairs of nodes each two kinds of link both join."""
    from scipy.sparse import csr_array

    places = np.arange(len(graph.kind)) if len(graph.kind) < 1 << 21 else _links_of_some(graph)
    pairs = graph.owner[places].astype(np.int64) << 32 | graph.other[places]
    _, pair = np.unique(pairs, return_inverse=True)
    shape = len(pairs), 2 * graph.relations
    joined = csr_array((np.ones(len(pair)), (pair, graph.kind[places])), shape)
    return (joined.T @ joined).tocsr()


def _links_of_some(graph: Graph) -> NDArray[np.int64]:
    """About a million links, with all or none of those between any two nodes."""
    return np.flatnonzero((graph.owner + graph.other) % (len(graph.kind) >> 20 | 1) == 0)


def _name(form: Relation) -> str:
    """The name under which a relation is learned, or "" for one that is not."""
    if form.use == "direct":
        return ONE_PLACE if form.arity == 1 else form.name
    # A short fact with named roles has a direct link too. Its roles would give it away when hidden.
    return form.name if form.use == "stated" and form.arity not in (1, 2) else ""


def _twins(graph: Graph) -> tuple[I32, F32]:
    """For each kind, the lowest that nearly always comes with it, and how surely they do."""
    twin = np.arange(2 * graph.relations, dtype=np.int32)
    sure = np.ones(len(twin), np.float32)
    both = together(graph).tocoo()
    sizes = both.diagonal()
    either = np.maximum(sizes[both.row], sizes[both.col])
    close = (both.data >= np.maximum(_ALWAYS * either, _FEWEST)) & (both.row < both.col)
    shares = both.data[close] / (either[close] + 1)
    for low, high, share in sorted(zip(both.row[close], both.col[close], shares, strict=True)):
        if low % 2 == 0 and twin[low] == low and twin[high] == high:
            twin[high], twin[high ^ 1] = low, low if high == low + 1 else twin[low + 1]
            sure[low] = min(sure[low], share)
    return twin, sure
