"""How many links of a kind each node would be expected to have, given its other kinds."""

import threading
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F32, F64, I32
from semory.prediction import _outlook
from semory.prediction.links import Links

MOST_KINDS = 1024
"""Only so many of the commonest kinds predict one another."""
_LIKELY = 256
_CACHED_NODES = 16_000_000


class Outlook(NamedTuple):
    """One kind, node by node."""

    group: I32
    """Each node's group of this kind, or -1."""
    size: F32
    fit: F32
    """About the chance that a node such as this has any."""
    expected: F32
    """About log(1 + size) for a node such as this."""
    lacking: F32
    """How many more the node would show if as many facts again were seen."""
    total: float
    """The sum of `lacking`."""
    likely: I32
    """The nodes that are likeliest to lack one."""


def fit_profiles(links: Links, kinds: int) -> F32:
    """Ridge regressions of each kind on all the others: of having any, and of log(1 + size).

    With P the inverse of the ridged Gram matrix, all of them are B = I - P / diag(P).
    """
    from scipy.sparse import csr_array

    common = min(kinds, MOST_KINDS)
    weights = np.zeros((common, common, 2), np.float32)
    sizes = np.log1p(np.diff(links.start))
    for which, values in enumerate([np.ones(len(sizes)), sizes]):
        profiles = csr_array((values, links.kind, links.first), (links.nodes, kinds))[:, :common]
        inverse = np.linalg.inv((profiles.T @ profiles).toarray() + 10 * np.eye(common))
        weights[..., which] = np.eye(common) - inverse / inverse.diagonal()[:, None]
    return weights


class Outlooks:
    """Makes outlooks, and keeps the latest."""

    def __init__(self, links: Links, profiles: F32) -> None:
        self.links, self.profiles = links, profiles
        self.logs = np.log1p(np.diff(links.start), dtype=np.float32)
        self._kept: dict[int, Outlook] = {}
        self._lock = threading.Lock()

    def __getitem__(self, kind: int) -> Outlook:
        outlook = self._kept.get(kind)
        if outlook is None:
            outlook = self._made(kind)
            with self._lock:
                if len(self._kept) > max(4, _CACHED_NODES // self.links.nodes):
                    del self._kept[next(iter(self._kept))]
                self._kept[kind] = outlook
        return outlook

    def _made(self, kind: int) -> Outlook:
        nodes = self.links.nodes
        group = np.empty(nodes, np.int32)
        size, fit, expected, lacking = np.zeros((4, nodes), np.float32)
        weights = self.profiles[kind] if kind < len(self.profiles) else np.zeros((0, 2), np.float32)
        counts = np.zeros((_outlook.FITS, _outlook.SIZES + 1))
        _outlook.survey(self.links, self.logs, kind, weights, group, size, fit, expected, counts)
        _outlook.lack(size, fit, _good_turing(counts), lacking)
        most = min(_LIKELY, nodes)
        likely = np.flatnonzero(lacking >= np.partition(lacking, -most)[-most])
        likely = likely[np.argsort(-lacking[likely], kind="stable")[:most]]
        return Outlook(
            group, size, fit, expected, lacking, float(lacking.sum()), likely.astype(np.int32)
        )


def _good_turing(counts: F64) -> F32:
    """(n + 1) N(n + 1) / N(n): the new links that a node with n would show in a second sample."""
    sizes = np.arange(_outlook.SIZES)
    overall = (counts[:, 1:].sum(0) + 0.05) / (counts[:, :-1].sum(0) + 1)
    rates = (sizes + 1) * (counts[:, 1:] + 3 * overall) / (counts[:, :-1] + 3)
    return np.array(np.minimum(rates, sizes + 2), np.float32)
