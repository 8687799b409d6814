"""The paper's rule through `ask`, beside a SciPy loop that does the same sums.

SciPy's operator is built beforehand and not timed. Both run on one thread.
"""

from functools import partial

import numpy as np
import polars as pl
from scipy import sparse

from benchmarks import graphs
from benchmarks.harness import Row, peak_memory, timed
from semory.multichannel import Network

CYCLES, BATCH = 10, 256
_LEVELS_AT_ONCE = 64_000_000  # SciPy's batch is cut to this size, and its time scaled up.


def rows(data):
    wordnet = graphs.wordnet()
    yield from _compare("WordNet, 2 atoms", wordnet, ["hypernym", "hyponym"])
    yield from _compare("WordNet as one relation", wordnet.with_columns(relation=pl.lit("r")), "r")
    yield from _compare("1M nodes, 10M links", graphs.random_graph(10**6, 10**7), ["r0"])


def _compare(size, facts, path):
    network = Network.from_facts(facts)
    starts = facts.filter(pl.col("relation") == path[0])["subject"].unique().sort()
    starts = starts.sample(BATCH, seed=0).to_list()
    operator, nodes = _operator(network, path), len(network.nodes)
    for count in (1, BATCH):
        most = min(count, max(1, _LEVELS_AT_ONCE // operator.shape[0]))
        # One query's cost depends on where it starts, so the single time is a mean.
        batches = [[start] for start in starts[:3]] if count == 1 else [starts[:most]]
        ours = plain = 0
        for batch in batches:
            ask = partial(network.ask_many, _queries(batch, path), "x", "spread", CYCLES, workers=1)
            our_time, answers = timed(ask, budget=1)
            loop = partial(_loop, operator, network.nodes.find(batch), nodes)
            their_time, levels = timed(loop, budget=1)
            table = answers.table
            at = network.nodes.find(table["answer"]), table["query"].to_numpy() - 1
            assert np.allclose(table["score"], levels[at], rtol=1e-9, atol=0)
            assert np.allclose(table.filter(rank=1).unique("query").sort("query")["score"],
                               levels.max(axis=0)[levels.any(axis=0)])  # fmt: skip
            scale = count / len(batch) / len(batches)
            ours, plain = ours + our_time * scale, plain + their_time * scale
        job = f"Spread, {count} {'query' if count == 1 else 'queries'}"
        yield Row(job, size, ours, plain=plain, memory=peak_memory(ask), must="2x SciPy")


def _queries(starts, path):
    terms = ["{}", *(f"?y{step}" for step in range(1, len(path))), "?x"]
    query = ", ".join(f"{r}({a}, {b})" for r, a, b in zip(path, terms, terms[1:], strict=False))
    return [query.format(start) for start in starts]


def _operator(network, path):
    """The matrix of one cycle, over every channel of a chain of relations."""
    triples, nodes = network.graph.triples(), len(network.nodes)
    blocks = [[None] * (len(path) + 1) for _ in range(len(path) + 1)]
    for step, name in enumerate(path):
        own = triples.relation == [form.predicate for form in network.forms].index(name)
        ends = triples.subject[own], triples.object[own]
        forward = sparse.csr_array((np.ones(own.sum()), ends), shape=(nodes, nodes))
        blocks[step][step + 1], blocks[step + 1][step] = forward, forward.T.tocsr()
    operator = sparse.block_array(blocks, format="csr")
    operator.data *= (2 / 3 / operator.sum(axis=0).clip(1))[operator.indices]
    return operator


def _loop(operator, sources, nodes):
    levels, at = np.zeros((operator.shape[0], len(sources))), (sources, np.arange(len(sources)))
    for _ in range(CYCLES):
        levels[at] += 1
        levels = operator @ levels
    return levels[-nodes:]
