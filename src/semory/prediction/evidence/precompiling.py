"""On a first run, a second process compiles the gatherer's kernels while rules are being mined.

Numba compiles on one thread at a time, so only another process can share that work. It hands over
the kernels through Numba's cache. If it fails, they are compiled when needed, as usual.
"""

import gc
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from semory.multichannel.store.graph import Graph, Triples
from semory.prediction.adjacency import Adjacency
from semory.prediction.evidence import _similarity
from semory.prediction.evidence._path_rules import CONFIDENCES
from semory.prediction.evidence.degrees import DegreeModel
from semory.prediction.evidence.gathering import Gatherer
from semory.prediction.evidence.node_vectors import NodeVectors
from semory.prediction.evidence.path_rules import trie_of


@contextmanager
def precompiling(workers: int) -> Iterator[None]:
    """Compile beside the work of the block, if a core is free, and wait for that at its end."""
    # In a frozen or embedding program, `sys.executable` is that program and not Python.
    python = Path(sys.executable or "").name.lower().startswith("python")
    python &= not hasattr(sys, "frozen")
    if workers == 1 or not python or not _similarity.random_walk.awaits_caching():
        yield
        return
    command, quiet = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as process:
        try:
            yield
            _describe_once()
            process.wait()
        finally:
            process.kill()


def _small_gatherer() -> Gatherer:
    zero = np.zeros(1, np.int32)
    links = Adjacency.of(Graph.build(Triples(zero, zero, zero + 1), 2, 1))
    degrees = DegreeModel(links, np.zeros((2, 2, 2), np.float32))
    return Gatherer(links, degrees, NodeVectors.of(links, wanted=False))


def _gather_once() -> None:
    """The second process's share. The query has no rules, as mining compiles their kernels."""
    none = np.zeros(0, np.int32)
    _small_gatherer().gather(0, 0, trie_of(none, none), np.zeros((0, CONFIDENCES), np.float32))


def _describe_once() -> None:
    """This process's share, for the time that it would otherwise wait."""
    gatherer = _small_gatherer()
    gatherer.subject = 0
    gatherer.outgoing = gatherer.incoming = gatherer.degrees.of_kind(0)
    gatherer.features(np.zeros(0, np.int32))


if __name__ == "__main__":
    gc.disable()  # Collecting takes a tenth of the compiler's time, and this process is short.
    _gather_once()
