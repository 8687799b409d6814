"""Time courses beside a SciPy loop that does the same sums.

SciPy's matrix, with retention folded in, is built beforehand and not timed. It gets its best batch
size. Both run on one thread. Ours includes making the tidy table.
"""

from functools import partial

import numpy as np
from scipy import sparse

from benchmarks import graphs
from benchmarks.bench_spread import best_batch, random_network
from benchmarks.harness import Row, peak_memory, timed
from semory.files.graphs.links import read_links
from semory.studies.priming.experiment import priming_experiment
from semory.studies.priming.runs import prime, prime_each

STEPS, BATCH = 10, 256
_LEVELS_AT_ONCE = 32_000_000  # A larger batch is timed in part, and its time scaled up.


def rows(data):
    yield _usf(data / "words")
    yield from _compare("WordNet", read_links(graphs.wordnet()))
    yield from _compare("1M nodes, 10M links", random_network(10**6, 10**7))


def _usf(words):
    """As many primes as the Semantic Priming Project has, drawn from the norms' own cues."""
    network = read_links(words / "usf" / "cue_target.csv", columns="CUE,TARGET", weight="FSG")
    starts = np.random.default_rng(0).choice(network.graph.members(0), 1_661, replace=False)
    _, batched, levels = best_batch(_loop, _operator(network), starts)
    ours, memory = _every_node(network, network.shown(starts).to_list(), levels)
    plain = batched * len(starts)
    return Row("Prime, 1,661 words, every node", "USF", ours, None, plain, memory, "1 s")


def _compare(size, network):
    starts, targets = np.random.default_rng(1).choice(len(network.nodes), (2, BATCH), replace=False)
    primes, row = network.shown(starts).to_list(), partial(Row, size=size, must="2x SciPy")
    alone, batched, levels = best_batch(_loop, _operator(network), starts)

    def singly():
        return [prime(network, {word: 100}, STEPS, last=True).table.height for word in primes[:16]]

    ours, _ = timed(singly, budget=1)
    yield row("Prime, 1 word", ours=ours / 16, plain=alone, memory=peak_memory(singly))

    some = primes[: _LEVELS_AT_ONCE // len(network.nodes)]
    ours, memory = _every_node(network, some, levels)
    ours, plain = ours * BATCH / len(some), batched * BATCH
    yield row(f"Prime, {BATCH} words, every node", ours=ours, plain=plain, memory=memory)

    items = {"prime": primes, "target": network.shown(targets)}
    job = partial(priming_experiment, network, items, STEPS, workers=1)
    ours, result = timed(job, budget=1)
    expected = levels[targets[: levels.shape[1]]].diagonal()
    assert np.allclose(result.table["activation"][: len(expected)], expected, atol=0)
    yield row(f"Prime, {BATCH} items", ours=ours, plain=plain, memory=peak_memory(job))


def _every_node(network, primes, levels):
    def job():
        return prime_each(network, primes, STEPS, last=True, workers=1).table["activation"]

    assert np.allclose(job()[: levels.size], levels.T.ravel(), atol=0)
    return timed(lambda: len(job()), budget=2)[0], peak_memory(job)


def _operator(network):
    subject, _, target, weight = network.graph.triples()
    weight, size = np.ones(len(subject)) if weight is None else weight, len(network.nodes)
    totals = np.bincount(subject, weight, size)
    moved = sparse.csr_array(
        (0.5 * weight / totals[subject], (target, subject)), shape=(size, size)
    )
    return (moved + sparse.diags_array(np.where(totals > 0, 0.5, 1))).tocsr()


def _loop(operator, starts):
    levels = np.zeros((operator.shape[0], len(starts)))
    levels[starts, np.arange(len(starts))] = 100
    for _ in range(STEPS):
        levels = operator @ levels
    return levels
