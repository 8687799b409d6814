"""Time courses beside a SciPy loop that does the same sums.

SciPy's matrix, with retention folded in, is built beforehand and not timed. It gets its best batch
size. Both run on one thread. Ours includes making the tidy table.
"""

from functools import partial

import numpy as np
import polars as pl
from scipy import sparse

from benchmarks import graphs
from benchmarks.harness import Row, peak_memory, timed
from semory.files.links import read_links
from semory.studies.priming import prime, prime_each
from semory.studies.priming_experiment import priming_experiment

STEPS, BATCH = 10, 256
_LEVELS_AT_ONCE = 32_000_000  # A larger batch is timed in part, and its time scaled up.


def rows(data):
    yield _usf(data / "words")
    yield from _compare("WordNet", read_links(graphs.wordnet()))
    rng = np.random.default_rng(0)
    ends = rng.integers(10**6, size=(2, 10**7))
    matrix = sparse.csr_array((np.ones(10**7, bool), ends), shape=(10**6, 10**6))
    yield from _compare("1M nodes, 10M links", read_links(matrix))


def _usf(words):
    network = read_links(words / "usf" / "cue_target.csv", columns="CUE,TARGET", weight="FSG")
    primes = pl.read_csv(next(words.glob("priming/*-related*")), infer_schema=False)["Prime"]
    primes = [word for word in primes.str.to_uppercase() if word in network.nodes]
    job = partial(prime_each, network, primes, STEPS, last=True, workers=1)
    (ours, result), (plain, levels) = timed(job), _scipy(_operator(network), network, primes)
    assert np.allclose(result.table["activation"].to_numpy()[: levels.size], levels.ravel(), atol=0)
    size, memory = f"USF, {len(primes):,} primes", peak_memory(job)
    return Row(
        "Prime, every node", size, ours, plain=plain * len(primes), memory=memory, must="1 s"
    )


def _compare(size, network):
    operator, rng = _operator(network), np.random.default_rng(1)
    primes, targets = (
        network.nodes.text.gather(rng.choice(len(network.nodes), BATCH, replace=False)).to_list()
        for _ in range(2)
    )
    some = primes[: _LEVELS_AT_ONCE // len(network.nodes)]
    each, levels = _scipy(operator, network, some)
    row = partial(Row, size=size, must="2x SciPy")

    job = partial(prime_each, network, some, STEPS, last=True, workers=1)
    ours, result = timed(job, budget=1)
    assert np.allclose(result.table["activation"].to_numpy()[: levels.size], levels.ravel(), atol=0)
    del result
    batch = {"ours": ours * BATCH / len(some), "plain": each * BATCH, "memory": peak_memory(job)}

    def singly():
        return [prime(network, {word: 100}, STEPS, last=True) for word in primes[:4]]

    plain, _ = timed(lambda: [_loop(operator, network.nodes.find([word])) for word in primes[:4]])
    ours, _ = timed(singly)
    yield row("Prime, 1 word", ours=ours / 4, plain=plain / 4, memory=peak_memory(singly))
    yield row(f"Prime, {BATCH} words, every node", **batch)

    items = {"prime": primes, "target": targets}
    job = partial(priming_experiment, network, items, STEPS, workers=1)
    ours, result = timed(job)
    expected = levels[np.arange(len(levels)), network.nodes.find(targets[: len(levels)])]
    assert np.allclose(result.table["activation"][: len(levels)], expected, atol=0)
    yield row(f"Prime, {BATCH} items", ours=ours, plain=each * BATCH, memory=peak_memory(job))


def _operator(network):
    subject, _, target, weight = network.graph.triples()
    weight, size = np.ones(len(subject)) if weight is None else weight, len(network.nodes)
    totals = np.bincount(subject, weight, size)
    moved = sparse.csr_array(
        (0.5 * weight / totals[subject], (target, subject)), shape=(size, size)
    )
    return (moved + sparse.diags_array(np.where(totals > 0, 0.5, 1))).tocsr()


def _scipy(operator, network, primes):
    """The time for each prime at the best batch size, and the levels of the first few."""
    starts, tries = network.nodes.find(list(dict.fromkeys(primes))), []
    for width in {min(width, len(starts)) for width in (1, 8, 32, 256)}:
        seconds, levels = timed(partial(_loop, operator, starts[:width]), budget=0.5)
        tries.append((seconds / width, width, levels.T))
    return min(tries)[0], max(tries, key=lambda each: each[1])[2]


def _loop(operator, starts):
    levels = np.zeros((operator.shape[0], len(starts)))
    levels[starts, np.arange(len(starts))] = 100
    for _ in range(STEPS):
        levels = operator @ levels
    return levels
