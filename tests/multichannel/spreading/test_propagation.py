from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semory.core.errors import LimitError
from semory.core.kernels import Kernel
from semory.multichannel.spreading import frontier, link_orders, workspace
from semory.multichannel.spreading.propagation import history, spread
from semory.multichannel.spreading.stimulus import Stimulus
from semory.multichannel.spreading.workspace import Workspace, workspace_of
from semory.multichannel.store.graph import Graph, Triples
from tests.reference import neurons

NODES, RELATIONS, CHANNELS = 7, 3, 4

node, channel = st.integers(0, NODES - 1), st.integers(0, CHANNELS - 1)
triples = st.tuples(node, st.integers(0, RELATIONS - 1), node)
fact_sets = st.one_of(
    st.dictionaries(triples, weights, min_size=1, max_size=30)
    for weights in (st.just(1.0), st.floats(0.01, 50))
)
atom_lists = st.lists(st.tuples(st.integers(-1, RELATIONS - 1), channel, channel), max_size=6)
source_lists = st.lists(st.tuples(node, channel, st.floats(0.1, 5)), min_size=1, max_size=4)


def graph_of(facts):
    columns = np.array(list(facts), np.int32).T
    return Graph.build(Triples(*columns, np.array(list(facts.values()))), NODES, RELATIONS)


def stimulus_of(atoms, sources):
    table = np.array(atoms, np.int32).reshape(-1, 3)
    nodes, channels, amounts = map(np.array, zip(*sources, strict=True))
    return Stimulus(CHANNELS, table[:, 1:], table[:, :1], channels, nodes[:, None], amounts)


def group(reached, number):
    part = slice(*reached.bounds[number : number + 2])
    levels = dict(zip(reached.nodes[part].tolist(), reached.activation[part].tolist(), strict=True))
    assert len(levels) == part.stop - part.start
    return levels


def on(state, channel):
    return pytest.approx({n: level for (n, c), level in state.items() if c == channel}, rel=1e-12)


def sorted_for_sweeping(graph):
    copy = replace(graph)
    workspace_of(copy).sort_links()
    return copy


def random_job(nodes=3_000, links=12_000, queries=12):
    rng = np.random.default_rng(5)
    ends = (nodes * rng.random((2, links)) ** 2).astype(np.int32)
    relations = rng.integers(0, 2, links, np.int32)
    graph = Graph.build(Triples(ends[0], relations, ends[1], rng.random(links) + 0.1), nodes, 2)
    wires = np.array([[0, 1], [1, 2], [2, 3], [1, 2]], np.int32)
    asked, sources = rng.integers(0, 2, (4, queries)), rng.integers(0, nodes // 10, (2, queries))
    return graph, Stimulus(4, wires, asked, np.array([0, 3]), sources, np.ones(2))


@pytest.fixture
def never_sweeping(monkeypatch):
    monkeypatch.setattr(workspace, "_STEPS_BEFORE_SWEEPING", 1 << 60)


@given(fact_sets, atom_lists, source_lists, st.integers(1, 8), st.booleans())
def test_scalar_neurons_give_the_same_activations(facts, atoms, sources, cycles, sweeping):
    graph, stimulus = graph_of(facts), stimulus_of(atoms + atoms[:1], sources)
    graph = sorted_for_sweeping(graph) if sweeping else graph
    states = neurons.activations(facts, CHANNELS, atoms, sources, cycles)
    for channel, by_cycle in enumerate(history(graph, stimulus, cycles)):
        assert group(spread(graph, stimulus, cycles, channel), 0) == on(states[-1], channel)
        for cycle, state in enumerate(states):
            assert group(by_cycle, cycle) == on(state, channel)


@given(fact_sets, atom_lists, source_lists, channel)
def test_the_interpreted_kernel_gives_the_same_bits(facts, atoms, sources, channel):
    job = stimulus_of(atoms, sources), 5, channel
    compiled = group(spread(graph_of(facts), *job), 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Kernel, "patience", 60.0)
        for graph in (graph_of(facts), sorted_for_sweeping(graph_of(facts))):
            assert group(spread(graph, *job), 0) == compiled
        assert Kernel.patience < 60


@pytest.mark.usefixtures("never_sweeping")
def test_pushing_sweeping_batches_and_pauses_give_the_same_bits(monkeypatch):
    graph, stimulus = random_job()
    pushed = spread(graph, stimulus, 10, 2)
    assert not len(workspace_of(graph).by_kind.bounds)
    monkeypatch.setattr(link_orders, "_BLOCK_BITS", 7)
    monkeypatch.setattr(workspace, "_STEPS_IN_A_CALL", 1)
    monkeypatch.setattr(link_orders, "_LINKS_SORTED_IN_A_CALL", 1_000)
    swept = sorted_for_sweeping(graph)
    for query in range(12):
        alone = stimulus._replace(
            relations=stimulus.relations[:, [query]], source_nodes=stimulus.source_nodes[:, [query]]
        )
        assert group(spread(swept, alone, 10, 2), 0) == group(pushed, query)
    assert len(pushed.nodes) > 20_000


def test_threads_share_a_graph_and_results_are_their_own():
    graph, stimulus = random_job(queries=60)
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: spread(graph, stimulus, 10, 1), range(6))
    assert len(workspace_of(graph).by_kind.bounds)
    expected = [group(first, query) for query in range(60)]
    first.activation[:] = -1
    for reached in others:
        assert [group(reached, query) for query in range(60)] == expected


def test_an_interrupted_run_spoils_no_later_one(monkeypatch):
    graph, stimulus = random_job(queries=1)
    expected = group(spread(graph, stimulus, 10, 1), 0)

    def interrupted(space, job, *arguments):
        job(space.by_node, space.by_kind, 500, *arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "advance", interrupted)
        with pytest.raises(KeyboardInterrupt):
            spread(graph, stimulus, 10, 1)
    assert group(spread(graph, stimulus, 10, 1), 0) == expected


def test_work_follows_the_facts_that_are_touched():
    def steps(nodes):
        pairs = np.arange(0, nodes, 2, dtype=np.int32)
        graph = Graph.build(Triples(pairs, np.zeros_like(pairs), pairs + 1), nodes, 1)
        reached = spread(graph, stimulus_of([(0, 0, 1)], [(2, 0, 1.0)]), 10, 1)
        assert group(reached, 0) == {3: pytest.approx(1.17919, abs=1e-5)}
        return workspace_of(graph)._steps

    assert 0 < steps(200_000) == steps(10) < 50 * frontier.VISIT


def test_too_many_channels_are_refused():
    graph, stimulus = random_job()
    with pytest.raises(LimitError, match="channels"):
        workspace._blank_scratch(100_000, graph.nodes)
    assert len(spread(graph, stimulus._replace(channels=50), 2, 49).nodes) == 0


@pytest.mark.parametrize("patience", [0.0, 60.0])
def test_a_source_on_the_last_bit_of_a_word_of_marks_silences_no_other(monkeypatch, patience):
    monkeypatch.setattr(Kernel, "patience", patience)
    near = np.arange(40, dtype=np.int32)
    graph = Graph.build(Triples(near, np.zeros_like(near), near + 40), 80, 1)
    reached = spread(graph, stimulus_of([(0, 0, 1)], [(0, 0, 1.0), (31, 0, 1.0)]), 1, 1)
    assert group(reached, 0) == {40: 2 / 3, 71: 2 / 3}
