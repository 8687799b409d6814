import numpy as np
import pytest

from semory.multichannel.store.graph import Graph, Triples, _sorting_order


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("nodes", "count"), [(1, 300), (4, 300), (40, 900), (3000, 500)])
def test_a_graph_holds_each_link_once_in_order(nodes, count, weighted):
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


def test_keys_that_differ_only_in_their_last_bits_are_put_in_order():
    rng = np.random.default_rng(0)
    keys = rng.integers(4, size=5_000, dtype=np.uint64) << 62 | rng.integers(
        99, size=5_000, dtype=np.uint64
    )
    assert np.array_equal(keys[_sorting_order(keys)], np.sort(keys))
