import itertools
import subprocess

import numpy as np
import pytest

from semory.core.kernels import Kernel
from semory.prediction import adjacency
from semory.prediction.adjacency import Adjacency
from semory.prediction.evidence.degrees import DegreeModel, fit_degree_weights
from semory.prediction.evidence.feature_list import EVIDENCE
from semory.prediction.evidence.gathering import FEATURES, Gatherer
from semory.prediction.evidence.mining import Miner, with_prefixes
from semory.prediction.evidence.node_vectors import NodeVectors
from semory.prediction.evidence.path_rules import count_ends, steps_of
from semory.prediction.evidence.precompiling import precompiling
from semory.prediction.evidence.top import greatest
from tests.reference import learning as plain

SEEDS = range(6)
PATHS = [path for steps in (1, 2, 3) for path in itertools.product(range(4), repeat=steps)]
TRIE, _ = with_prefixes(np.array(PATHS[20:], np.int32), np.ones((64, 4), bool))
CONFIDENCE = np.random.default_rng(0).random((len(PATHS), 1), np.float32).repeat(17, 1)


def gatherer_for(graph, low_rank=False):
    links = Adjacency.of(graph)
    degrees = DegreeModel(links, fit_degree_weights(links, 2 * graph.relations))
    return Gatherer(links, degrees, NodeVectors.of(links, low_rank))


def queries(seed):
    """Each query in turn, on one gatherer, with the evidence by node."""
    graph, ends = plain.random_graph(seed)
    gatherer = gatherer_for(graph)
    for subject, kind in itertools.product(range(graph.nodes), (0, 3)):
        gatherer.gather(subject, kind, TRIE, CONFIDENCE)
        yield gatherer, ends, subject, kind, gatherer.table.records[gatherer.table.row]


def test_a_trie_holds_each_path_and_each_prefix_once():
    assert [tuple(steps_of(TRIE, path)) for path in range(len(TRIE.step))] == sorted(PATHS)


@pytest.mark.parametrize("seed", SEEDS)
def test_paths_carry_what_the_plain_version_does(seed):
    for gatherer, ends, subject, _, evidence in queries(seed):
        reached = [plain.follow(ends, subject, path) for path in sorted(PATHS)]
        ours, found = gatherer.ends, [{} for _ in PATHS]
        for i, path in enumerate(ours.path[: gatherer.fired]):
            for j in range(*ours.bound[i : i + 2]):
                found[path][ours.node[j]] = pytest.approx((ours.probability[j], ours.walks[j]))
        assert reached == found
        for node, row in enumerate(evidence):
            confidences = [
                s for s, nodes in zip(CONFIDENCE[:, 0], reached, strict=True) if node in nodes
            ]
            best = sorted([*confidences, 0, 0, 0], reverse=True)[:3]
            names = ["path_best", "path_second", "path_third", "path_sum"]
            assert row[names].item() == pytest.approx([*best, sum(confidences)], rel=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_rules_with_constants_and_the_random_walk_match_the_plain_versions(seed):
    for _, ends, subject, kind, evidence in queries(seed):
        second = plain.random_walk(ends, subject, 2)
        for node in set(range(len(evidence))) - ends[subject, kind]:
            shared = list(plain.shared_fact_confidences(ends, subject, kind, node))
            like = list(plain.answer_fact_confidences(ends, subject, kind, node))
            names = ["shared_fact_best", "shared_fact_sum", "answer_fact_best", "answer_fact_sum"]
            expected = [max(shared, default=0), sum(shared), max(like, default=0), sum(like)]
            assert evidence[node][names].item() == pytest.approx(expected, rel=1e-5)
            assert evidence[node]["walk_2"] == pytest.approx(second[node], rel=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_path_is_counted_right_where_it_ends_at_an_answer(seed):
    graph, ends = plain.random_graph(seed)
    links = Adjacency.of(graph)
    groups = np.flatnonzero(links.kind == 0).astype(np.int32)
    counts = count_ends(links, TRIE, 0, groups, 1e9)
    for path, steps in enumerate(sorted(PATHS)):
        subjects = links.owners(groups).tolist()
        right = [end in ends[s, 0] for s in subjects for end in plain.follow(ends, s, steps)]
        if steps[0] != 0:
            assert counts[path, 0].tolist() == [right.count(False), right.count(True)]
    assert not counts[0].any(), "A fact must not be evidence for itself."


def test_every_mined_path_joins_some_of_the_facts():
    graph, ends = plain.random_graph(1, nodes=40, facts=150)
    miner = Miner(graph, Adjacency.of(graph), np.arange(4, dtype=np.int32), seed=0)
    for kind, (trie, _) in enumerate(miner.mine(0)):
        leaves = np.flatnonzero(trie.after == 1 + np.arange(len(trie.step)))
        assert len(leaves) > 20
        for steps in (steps_of(trie, leaf) for leaf in leaves[:: 1 + len(leaves) // 40]):
            assert any(
                ends[node, kind] & plain.follow(ends, node, steps).keys() for node in range(40)
            )


def test_expected_degrees_are_ridge_regressions_on_the_other_kinds():
    graph, ends = plain.random_graph(2)
    sizes = np.log1p([[len(ends[node, kind]) for kind in range(4)] for node in range(graph.nodes)])
    others = sizes[:, 1:]
    fitted = others @ np.linalg.solve(others.T @ others + 10 * np.eye(3), others.T @ sizes[:, 0])
    assert gatherer_for(graph).degrees.of_kind(0).expected == pytest.approx(
        fitted.clip(0), abs=1e-5
    )


def test_each_feature_is_in_the_column_that_has_its_name():
    names, scales = [each.name for each in FEATURES], [each.scale for each in FEATURES]
    for gatherer, ends, subject, kind, evidence in queries(0):
        nodes = gatherer.shortlist(100)
        for node, row in zip(nodes, np.expm1(gatherer.features(nodes)) * scales, strict=True):
            expected = {each.name: evidence[node][each.name] for each in EVIDENCE if not each.odds}
            best = evidence[node]["path_best"]
            expected |= {"path_best": best / (1.005 - best), "is_subject": int(node == subject)}
            expected["max_walk_2"] = evidence[nodes]["walk_2"].max()
            for who, at, way in ("subject", subject, kind), ("candidate", node, kind ^ 1):
                degrees = [len(ends[at, each]) for each in range(4)]
                expected[f"{who}_degree"] = degrees[way]
                expected[f"{who}_reverse_degree"] = degrees[way ^ 1]
                expected[f"{who}_links"] = sum(degrees)
                expected[f"{who}_kinds"] = np.count_nonzero(degrees)
            found = {name: row[names.index(name)] for name in expected}
            assert found == pytest.approx(expected, rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("pages", [0, 1, 3])
def test_paths_are_the_same_with_any_part_of_the_directory(pages, monkeypatch):
    graph, ends = plain.random_graph(0, nodes=12, facts=400, relations=40)
    monkeypatch.setattr(adjacency, "_MOST_ENTRIES", pages * graph.nodes)
    trie, _ = with_prefixes(np.arange(80, dtype=np.int32)[:, None], np.ones((80, 4), bool))
    gatherer = gatherer_for(graph)
    assert len(gatherer.links.directory) == pages
    for subject in range(graph.nodes):
        gatherer.gather(subject, 0, trie, CONFIDENCE)
        ours, fired = gatherer.ends, range(gatherer.fired)
        found = {ours.path[i]: set(ours.node[slice(*ours.bound[i : i + 2])]) for i in fired}
        assert found == {k: far for k in range(80) if (far := ends[subject, k] - {subject})}


def test_node_vectors_project_on_the_facts_that_nodes_share():
    """With fewer nodes than dimensions, the projection is exact."""
    graph, ends = plain.random_graph(3, nodes=30, facts=25)
    groups = [members for members in ends.values() if len(members) > 1]
    facts = np.array([[node in members for members in groups] for node in range(30)], float)
    facts *= (2 + np.diff(graph.start))[:, None] ** -0.4
    projection = facts @ np.linalg.pinv(facts) * 30 / 64
    gatherer, nodes = gatherer_for(graph, low_rank=True), np.arange(30, dtype=np.int32)
    for subject in range(30):
        gatherer.gather(subject, 0, TRIE, CONFIDENCE)
        ours = np.sinh(np.log(np.expm1(gatherer.features(nodes)[:, -2:]) * 0.1)) / 3
        for y in range(30):
            sums = projection[subject, list(ends[y, 1])], projection[y, list(ends[subject, 0])]
            assert ours[y] == pytest.approx([each.sum() for each in sums], abs=1e-3)


def test_the_greatest_come_in_order_and_ties_by_place():
    values = np.array([0.5, -1, 2, 0, 0.5, 0.5], np.float32)
    assert greatest(values, 3).tolist() == [2, 0, 4]
    assert greatest(values, 9).tolist() == [2, 0, 4, 5, 3, 1]


def test_a_second_process_compiles_only_what_was_never_cached(monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[0]
    )
    next(queries(0))
    with precompiling(2):
        assert not started
    monkeypatch.setattr(Kernel, "awaits_caching", lambda _: True)
    with precompiling(2):
        pass
    assert [process.returncode for process in started] == [0]
