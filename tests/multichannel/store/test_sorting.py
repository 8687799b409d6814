import numpy as np
import pytest

from semory.multichannel.store import _sorting
from semory.multichannel.store.graph import Graph, Triples


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("nodes", "count"), [(1, 300), (4, 300), (40, 900), (3000, 500)])
def test_a_graph_built_in_pieces_holds_each_link_once_in_order(monkeypatch, nodes, count, weighted):
    monkeypatch.setattr(_sorting, "_PIECE", 16)
    monkeypatch.setattr(_sorting, "_STRETCH", 64)
    rng = np.random.default_rng(nodes)
    columns = [rng.integers(most, size=count, dtype=np.int32) for most in (nodes, 3, nodes)]
    weights = 1 + weighted * rng.random(count)
    expected = {}
    for subject, relation, object_, weight in zip(*columns, weights, strict=True):
        for link in (subject, 2 * relation, object_), (object_, 2 * relation + 1, subject):
            expected[link] = max(expected.get(link, 0), weight)
    graph = Graph.build(Triples(*columns, weights), nodes, 3)
    graph.verify()
    links = zip(graph.owner, graph.kind, graph.other, strict=True)
    assert list(zip(links, graph.weights(), strict=True)) == sorted(expected.items())
