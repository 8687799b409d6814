"""Looking around, beside NetworkX and SciPy, and queries by label."""

import math
from functools import partial

import networkx as nx
import numpy as np
import polars as pl
from scipy import sparse

import semory
from benchmarks import graphs
from benchmarks.harness import Row, command, timed

NODES = 10


def rows(data):
    for name in ("umls", "wn18rr", "fb15k-237"):
        yield from _rows(graphs.facts(data, name).unique(maintain_order=True), name)
    path = data / "graphs" / "brick" / "soda-hall.ttl"
    for words in ([], ["ahu_A1"], ["vav_C180", "vav_R306"]):
        seconds, memory = command("about", path, *words, runs=2)
        yield Row(f"`semory about`, {len(words)} names", "Soda Hall", seconds, memory=memory)


def _rows(facts, name):
    network, size = semory.Network.from_facts(facts), f"{name}, {len(facts):,} facts"
    names = facts["subject"].unique().sort().sample(2 * NODES, seed=0).to_list()
    yield Row("about: relations", size, timed(network.about)[0])
    yield _similar(network, names[:NODES], size)
    yield _chains(network, facts, list(zip(names[:NODES], names[NODES:], strict=True))[:3], size)
    labels = pl.DataFrame({"id": network.nodes.text, "label": "the " + network.nodes.text})
    yield Row("Add a label to every node", size, timed(partial(network.with_labels, labels))[0])


def _similar(network, names, size):
    """SciPy's matrix of features is made beforehand, and it lists no facts."""
    graph = network.graph
    _, feature, holders = np.unique(
        graph.kind.astype(np.int64) << 32 | graph.other, return_inverse=True, return_counts=True
    )
    values = np.log1p(graph.nodes / holders[feature])
    values /= np.sqrt(np.bincount(graph.owner, values**2))[graph.owner]
    matrix = sparse.csr_array((values, (graph.owner, feature)))

    def theirs(node):
        cosines = matrix @ matrix[[node]].toarray()[0]
        cosines[node] = 0
        return cosines.max()

    ours, found = timed(lambda: [network.about(name).table for name in names], budget=1)
    plain, expected = timed(lambda: list(map(theirs, network.nodes.find(names))), budget=1)
    best = [table.filter(kind="similar")["score"].max() or 0 for table in found]
    assert np.allclose(best, expected)
    return Row("about: a node's facts and its like", size, ours / NODES, plain=plain / NODES)


def _chains(network, facts, pairs, size):
    """Ten chains, beside NetworkX's one by Dijkstra's search from both ends."""
    fans = dict(pl.concat([facts["subject"], facts["object"]]).value_counts().iter_rows())
    graph = nx.Graph()
    graph.add_weighted_edges_from(
        (a, b, math.log(fans[a] * fans[b]) / 2) for a, _, b in facts.iter_rows()
    )
    pairs = [pair for pair in pairs if nx.has_path(graph, *pair)]
    ours, found = timed(lambda: [network.about(*pair).table for pair in pairs], budget=1)
    peer, costs = timed(lambda: [nx.bidirectional_dijkstra(graph, *p)[0] for p in pairs], budget=1)
    assert np.allclose([-math.log(table["strength"][0]) for table in found], costs)
    return Row("about: chains", size, ours / len(pairs), ("NetworkX", peer / len(pairs)))
