"""How many links of a kind each node has, should have, and is likely to be missing.

This stands in for types: a node with a birthplace and an employer should have a home too.
"""

import functools
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F32, F64, I32
from semory.prediction.adjacency import Adjacency
from semory.prediction.evidence import _degrees
from semory.prediction.evidence.top import greatest

MOST_KINDS = 1024
"""Only so many of the commonest kinds predict one another."""
_LIKELIEST = 256
_CACHED_NODES = 16_000_000


class Degrees(NamedTuple):
    """One kind, node by node."""

    group: I32
    """Each node's group of this kind, or -1."""
    degree: F32
    propensity: F32
    """About the chance that a node such as this has any such link."""
    expected: F32
    """About log(1 + degree) for a node such as this."""
    missing: F32
    """How many more links the node would show if as many facts again were seen."""
    total_missing: float
    likeliest: I32
    """The nodes that are missing the most."""


def fit_degree_weights(links: Adjacency, kinds: int) -> F32:
    """Ridge regressions of each kind on all the others: of having any, and of log(1 + degree).

    With P the inverse of the ridged Gram matrix, all of them are B = I - P / diag(P).
    """
    from scipy.sparse import csr_array

    common = min(kinds, MOST_KINDS)
    weights = np.zeros((common, common, 2), np.float32)
    log_degrees = np.log1p(np.diff(links.start))
    for which, values in enumerate([np.ones(len(log_degrees)), log_degrees]):
        by_node = csr_array((values, links.kind, links.first), (links.nodes, kinds))[:, :common]
        inverse = np.linalg.inv((by_node.T @ by_node).toarray() + 10 * np.eye(common))
        weights[..., which] = np.eye(common) - inverse / inverse.diagonal()[:, None]
    return weights


class DegreeModel:
    """The regressions on one graph. `of_kind(kind)` gives `Degrees`, and caches the latest."""

    def __init__(self, links: Adjacency, weights: F32) -> None:
        log_degrees = np.log1p(np.diff(links.start), dtype=np.float32)
        cached = functools.lru_cache(1 + max(4, _CACHED_NODES // max(links.nodes, 1)))
        self.of_kind = cached(functools.partial(_degrees_of, links, log_degrees, weights))


def _degrees_of(links: Adjacency, log_degrees: F32, weights: F32, kind: int) -> Degrees:
    group = np.empty(links.nodes, np.int32)
    degree, propensity, expected, missing = np.zeros((4, links.nodes), np.float32)
    own = weights[kind] if kind < len(weights) else np.zeros((0, 2), np.float32)
    counts = np.zeros((_degrees.BINS, _degrees.DEGREES + 1))
    _degrees.regress(links, log_degrees, kind, own, group, degree, propensity, expected, counts)
    _degrees.estimate_missing(degree, propensity, _good_turing(counts), missing)
    likeliest = greatest(missing, _LIKELIEST).astype(np.int32)
    return Degrees(group, degree, propensity, expected, missing, float(missing.sum()), likeliest)


def _good_turing(counts: F64) -> F32:
    """(n + 1) N(n + 1) / N(n): the new links that a node with n would show in a second sample."""
    n = np.arange(_degrees.DEGREES)
    overall = (counts[:, 1:].sum(0) + 0.05) / (counts[:, :-1].sum(0) + 1)
    rates = (n + 1) * (counts[:, 1:] + 3 * overall) / (counts[:, :-1] + 3)
    return np.array(np.minimum(rates, n + 2), np.float32)
