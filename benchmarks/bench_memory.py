"""Storage and recall beside hopfieldkit and batched NumPy, each on one thread."""

import time

import numpy as np
from hopfieldkit import HopfieldNetwork, PerceptronHopfieldNetwork
from threadpoolctl import threadpool_limits

from benchmarks import attractor_peers as plain
from benchmarks.harness import Row, peak_memory, timed
from semory import Hopfield

SIZES = ((100, 28, 2_800), (1_000, 200, 200), (4_000, 400, 200))


def rows(data):
    """Cues are stored patterns with a tenth of their bits flipped. The lesion cuts 30%."""
    random = np.random.default_rng(0)
    with threadpool_limits(1):
        for units, count, trials in SIZES:
            patterns = random.choice(np.array([-1, 1], np.int8), (count, units))
            yield _storage(patterns)
            wanted = patterns[np.arange(trials) % count]
            cues = np.where(random.random(wanted.shape) < 0.1, -wanted, wanted)
            memory = Hopfield.store(patterns)
            yield _recall("Recall", memory, cues, wanted)
            yield _recall("Recall, lesioned", memory.lesion(0.3), cues, wanted)


def _storage(patterns):
    ours, memory = timed(lambda: Hopfield.store(patterns))
    numpy, weights = timed(lambda: plain.store(patterns), repeats=2)
    results, peer = [memory.weights, weights], None
    if memory.units <= 1_000:
        began = time.perf_counter()
        network = PerceptronHopfieldNetwork(memory.units, kappa=1).fit(patterns, seed=0)
        peer = "hopfieldkit", time.perf_counter() - began
        results.append(network.weights)
    assert all((patterns * (patterns @ each.T)).min() > 0.999 for each in results)
    must = "150x hopfieldkit, 2x NumPy" if memory.units == 1_000 else "2x NumPy"
    peak = peak_memory(lambda: Hopfield.store(patterns))
    return Row("Store", "{:,} x {:,}".format(*patterns.shape), ours, peer, numpy, peak, must)


def _recall(job, memory, cues, wanted):
    ours, recalled = timed(lambda: memory.recall(cues, workers=1), repeats=20)
    network, single = HopfieldNetwork(memory.units), memory.weights.astype(np.float32, order="C")
    network.weights = np.ascontiguousarray(memory.weights)
    numpy, states = timed(lambda: plain.recall(single, cues))
    # hopfieldkit takes one cue at a time, so a sample of them gives its time.
    sample = cues[: 50_000 // memory.units]
    kit, theirs = timed(lambda: [network.recall(cue, max_steps=50, seed=0) for cue in sample], 2)
    overlaps = [np.mean(each * wanted[: len(each)]) for each in (recalled.states, states, theirs)]
    assert np.ptp(overlaps) < 0.03, overlaps
    peer = "hopfieldkit", kit * len(cues) / len(sample)
    must = "100x hopfieldkit, 2x NumPy" if memory.units <= 1_000 else "2x NumPy"
    peak = peak_memory(lambda: memory.recall(cues))
    return Row(job, "{:,} cues of {:,}".format(*cues.shape), ours, peer, numpy, peak, must)
