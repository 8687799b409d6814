"""How near the main kernels come to the machine's limits, on one thread.

The limit is the time that a job's multiply-adds would take at the rate of a large matrix product,
plus the time that the weights it must fetch would take to stream. The ratio is our share of it.
"""

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.attractor_peers import fashion
from benchmarks.graphs import random_graph
from benchmarks.harness import Row, timed
from semory import FeatureMap, Hopfield, Network, prime
from semory.attractor.pathway import Pathway, _Learner

LIMIT = "the machine's limit"


def rows(data):
    random = np.random.default_rng(0)
    with threadpool_limits(1):
        square = random.random((1_500, 1_500), np.float32)
        each_product = timed(lambda: square @ square)[0] / 1_500**3
        for units, count in ((1_000, 200), (4_000, 400)):
            yield from _memory(random.choice([-1, 1], (count, units)), random, each_product)
        yield _map(each_product)
        yield _pathway(random, each_product)
        for nodes in (100_000, 1_000_000):
            yield _sweep(nodes, 10 * nodes)


def _sweep(nodes, links):
    """One step of spreading once every node is active, beside reading each link and level once."""
    network = Network.from_facts(random_graph(nodes, links))
    short, long = (
        timed(lambda steps=steps: prime(network, {"n1": 1}, steps=steps, last=True))[0]
        for steps in (20, 60)
    )
    targets, levels = np.ones(links, np.int32), np.ones((2, nodes))
    limit = LIMIT, timed(lambda: (targets.max(), levels.max()), repeats=20)[0]
    return Row("Kernel: spreading", f"a step over {links:,} links", (long - short) / 40, limit)


def _memory(patterns, random, each_product):
    count, units = patterns.shape
    ours, memory = timed(lambda: Hopfield.store(patterns))
    # The Gram matrix, the weights, and a row of the Gram matrix for each step of the rule.
    steps = np.abs(np.linalg.lstsq(patterns.T, memory.counts, rcond=None)[0]).round().sum()
    products = count * units * (count / 2 + units) + steps * count
    yield Row("Kernel: storage", f"{count} x {units:,}", ours, (LIMIT, products * each_product))
    cues = np.where(random.random((200, units)) < 0.1, -patterns[:200], patterns[:200])
    ours, recalled = timed(lambda: memory.recall(cues, workers=1), repeats=20)
    weights = memory.counts.astype(np.int16)
    fetching = (recalled.states != cues).sum() * timed(weights.max, repeats=20)[0] / units
    limit = LIMIT, cues.size * units * each_product + fetching
    yield Row("Kernel: settling", f"200 cues of {units:,}", ours, limit)


def _map(each_product):
    data = fashion(20_000)[0].reshape(20_000, -1) / np.float32(255)
    ours = timed(lambda: FeatureMap.train(data, (20, 20)))[0]
    # One search in full, the projection on 48 components, and the searches in those.
    products = data.size * (400 + 48) + (24 * 3_200 + len(data)) * 400 * 48
    return Row("Kernel: map", "20 x 20 on 20,000 x 784", ours, (LIMIT, products * each_product))


def _pathway(random, each_product):
    shapes = (400, 350), 350, (350, 100), 100
    inputs, targets = random.random((192, 400), np.float32), np.ones((192, 100), np.float32)
    learner = _Learner(Pathway(*(random.normal(0, 0.05, shape) for shape in shapes)), inputs)
    ours = timed(lambda: learner.step(inputs, targets, *learner.forward(inputs)), repeats=50)[0]
    limit = LIMIT, 192 * (2 * 400 * 350 + 3 * 350 * 100) * each_product
    return Row("Kernel: back-propagation", "192 rows of 400-350-100", ours, limit)
