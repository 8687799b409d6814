"""The paper's rule through `ask`, beside a SciPy loop that does the same sums.

SciPy's operator is built beforehand and not timed, and it gets its best batch size. Both run on one
thread. Ours includes parsing the query and ranking the top ten.
"""

from functools import partial

import numpy as np
from scipy import sparse

from benchmarks import graphs
from benchmarks.harness import Row, peak_memory, timed
from semory.files.graphs.links import read_links
from semory.multichannel.network import Network

CYCLES, BATCH = 10, 256
# A batch that is larger than these allow is timed in part, and its time is scaled up.
_LEVELS_AT_ONCE, _NODE_QUERIES = 16_000_000, 32_000_000


def rows(data):
    wordnet = graphs.wordnet()
    yield from _compare("WordNet, 2 atoms", Network.from_facts(wordnet), ["hypernym", "hyponym"])
    merged = read_links(wordnet.select(source="subject", target="object").unique())
    yield from _compare("WordNet as one relation", merged, ["link"])
    yield from _compare("1M nodes, 10M links", random_network(10**6, 10**7), ["link"])


def random_network(nodes, links):
    ends = np.random.default_rng(0).integers(nodes, size=(2, links))
    return read_links(sparse.csr_array((np.ones(links, bool), ends), shape=(nodes, nodes)))


def best_batch(loop, operator, starts):
    """SciPy's time for one run, alone and at its best batch size, and the first few results."""
    most = min(len(starts), _LEVELS_AT_ONCE // operator.shape[0])
    times = []
    for width in sorted({min(width, most) for width in (1, 8, 32, 256)}):
        seconds, levels = timed(partial(loop, operator, starts[:width]), budget=0.5)
        times.append(seconds / width)
    return times[0], min(times), levels


def _compare(size, network, path):
    operator, nodes = _operator(network, path), len(network.nodes)
    senders = np.unique(operator[nodes : 2 * nodes, :nodes].indices)
    starts = np.random.default_rng(0).choice(senders, BATCH, replace=False)
    alone, batched, levels = best_batch(partial(_loop, nodes=nodes), operator, starts)
    # One query's cost depends on where it starts, so ours is a mean over many.
    queries = _queries(network.nodes.text.gather(starts[: _NODE_QUERIES // nodes]), path)
    ask = partial(network.ask_many, find="x", rule="spread", cycles=CYCLES, workers=1)
    together, answers = timed(partial(ask, queries), budget=1)
    singly, _ = timed(lambda: [ask([query]) for query in queries], budget=1)

    for query, column in enumerate(levels.T, 1):
        best = answers.table.filter(query=query)
        assert np.allclose(best["score"], column[network.nodes.find(best["answer"])], atol=0)
        assert np.allclose(best["score"], np.sort(column[column > 0])[::-1][:10], atol=0)
    row = partial(Row, size=size, memory=peak_memory(partial(ask, queries[:4])), must="2x SciPy")
    yield row("Spread, 1 query", ours=singly / len(queries), plain=alone)
    scale = BATCH / len(queries)
    yield row(f"Spread, {BATCH} queries", ours=together * scale, plain=batched * BATCH)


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
