"""How near the main kernels come to the machine's limits, on one thread.

The limit is the time that a job's multiply-adds would take at the rate of a large matrix product,
plus the time that the weights it must fetch would take to stream. For a kernel that looks things
up, it is the time to gather as many scattered values from arrays of the same size. The ratio is our
share of it.
"""

from functools import partial
from pathlib import Path

import numba
import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks.attractor_peers import fashion
from benchmarks.graphs import facts, random_graph
from benchmarks.harness import Row, timed
from semory import FeatureMap, Hopfield, Network, learn, prime, read_cases
from semory.attractor.backpropagation import Learner
from semory.prediction.evidence._path_rules import follow
from semory.prediction.evidence.gathering import FEATURES
from semory.prediction.ranker.trainer import FIRST, SECOND, Examples, Trainer
from semory.tables.numbering import Block, HashTable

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
        yield _join(random)
        yield _names(random)
        yield _conjunctions(Path(data))
        yield _following(Path(data), random)
        yield _ranker(random, each_product)


def _gathering(*arrays):
    """The seconds for one value from a scattered place in each array."""
    words = (np.ones(1 << int(np.log2(array.nbytes / 8)), np.uint64) for array in arrays)
    return sum(timed(partial(_gather, each, 1 << 22))[0] for each in words) / (1 << 22)


@numba.njit
def _gather(words, count):
    one = two = three = four = place = np.uint64(0)
    mask, stride = np.uint64(len(words) - 1), np.uint64(0x9E3779B97F4A7C15)
    for _ in range(count // 4):
        place = (place + stride) & mask
        half = place >> np.uint64(1)
        # Plain sums would be compiled to vector gathers, which are slower.
        one, two = one - words[place], two ^ words[place ^ mask]
        three, four = words[half] - three, words[mask - half] - four
    return one + two + three + four


def _join(random):
    """Each link needs its node's start, and at least one kind and one far end."""
    graph = Network.from_facts(random_graph(1_000_000, 10_000_000, 20)).graph
    some = random.integers(len(graph.kind), size=1_000_000)
    asked = graph.owner[some], graph.kind[some], graph.other[some]
    ours, places = timed(lambda: graph.locate(*asked))
    assert np.array_equal(places, some)
    limit = LIMIT, len(some) * _gathering(graph.start, graph.kind, graph.other)
    return Row("Kernel: finding links", "1,000,000 among 10M facts", ours, limit)


def _names(random):
    text, numbering = pl.Series("name", random.integers(10**6, size=10**7)).cast(str), HashTable()
    block = Block.of(text.to_frame(), ["name"])
    ours = timed(lambda: numbering.numbered(block))[0]
    limit = LIMIT, len(text) * _gathering(numbering._slots.ravel())
    return Row("Kernel: numbering names", "10M uses of 1M names", ours, limit)


def _conjunctions(data):
    """Each step down a tree reads a node's column, child and bounds, and one cell of the case."""
    path = data / "cases" / "mushroom.csv"
    memory = read_cases(path, pl.read_csv(path, n_rows=1).columns[-1])
    trees, cases = memory.learned.trees, memory.cases.cells
    ours = timed(lambda: trees.outputs(cases), repeats=20)[0]
    reads = trees.column, trees.child, trees.low, trees.high, cases[:128].ravel()
    limit = LIMIT, len(cases) * trees.depths.sum() * _gathering(*reads)
    return Row("Kernel: conjunctions", f"8,124 cases, {len(trees.roots)} trees", ours, limit)


def _following(data, random):
    """Each node that a path reaches is a link's end, has a place, and has a group to look up."""
    network = learn(Network.from_facts(facts(data, "codex-s")))
    scorer = network.learned.scorer(network)
    links, gatherer = scorer.links, scorer.gatherer
    groups = random.integers(len(links.kind), size=1_000)
    asked = [
        (scorer.rules(kind)[0], subject, kind, gatherer.mark, gatherer.ends)
        for subject, kind in np.c_[links.owners(groups), links.kind[groups]].tolist()
    ]
    ours, ends = timed(lambda: sum(each[-1].bound[follow(links, *each)] for each in asked))
    reads = links.other, gatherer.ends.place, links.first, links.kind, links.start
    limit = LIMIT, ends * _gathering(*reads)
    return Row("Kernel: following paths", "1,000 questions on CoDEx-S", ours, limit)


def _ranker(random, each_product):
    shape = 4_096, 16, len(FEATURES)
    rows = random.random(shape, np.float32), np.ones(shape[:2], np.float32)
    examples = Examples(*rows, *np.ones((3, shape[0]), np.int32))
    trainer = Trainer(examples, FEATURES, 100, random.integers(shape[0], size=(1_000, 128)), random)
    ours = timed(lambda: trainer.train(50))[0] / 50
    products = 128 * shape[1] * FIRST * (2 * len(FEATURES) + 3 * SECOND)
    limit = LIMIT, products * each_product
    return Row("Kernel: training the ranker", "a step on 2,048 candidates", ours, limit)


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
    learner = Learner([random.normal(0, 0.05, shape) for shape in shapes], inputs)
    ours = timed(lambda: learner.step(inputs, targets, *learner.forward(inputs)), repeats=50)[0]
    limit = LIMIT, 192 * (2 * 400 * 350 + 3 * 350 * 100) * each_product
    return Row("Kernel: back-propagation", "192 rows of 400-350-100", ours, limit)
