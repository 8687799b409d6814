import itertools

import numpy as np
import pytest

from semory.prediction import _cases, _paths
from semory.prediction.evidence import Inquiry, greatest
from semory.prediction.links import Links
from semory.prediction.mining import Miner
from semory.prediction.outlook import Outlooks, fit_profiles
from semory.prediction.paths import count, steps_of, tree_of
from tests.reference import learning as plain

SEEDS = range(6)
PATHS = [path for steps in (1, 2, 3) for path in itertools.product(range(4), repeat=steps)]
TREE, _ = tree_of(np.array(PATHS[20:], np.int32), np.ones((64, 4), bool))
STRENGTHS = np.random.default_rng(0).random((len(PATHS), 1), np.float32).repeat(17, 1)


def inquiry_into(graph):
    links = Links.of(graph)
    return Inquiry(links, Outlooks(links, fit_profiles(links, 2 * graph.relations)))


def questions(seed):
    """Each question in turn, on one inquiry, with the evidence by node."""
    graph, ends = plain.random_graph(seed)
    inquiry = inquiry_into(graph)
    for subject, kind in itertools.product(range(graph.nodes), (0, 3)):
        inquiry.gather(subject, kind, TREE, STRENGTHS)
        yield inquiry, ends, subject, kind, inquiry.sheet.evidence[inquiry.sheet.row]


def test_a_tree_holds_each_path_and_each_beginning_once():
    assert [tuple(steps_of(TREE, path)) for path in range(len(TREE.step))] == sorted(PATHS)


@pytest.mark.parametrize("seed", SEEDS)
def test_paths_carry_what_the_plain_version_does(seed):
    for inquiry, ends, subject, _, evidence in questions(seed):
        reached = [plain.follow(ends, subject, path) for path in sorted(PATHS)]
        ours, found = inquiry.ends, [{} for _ in PATHS]
        for i, path in enumerate(ours.path[: inquiry.fired]):
            for j in range(*ours.bound[i : i + 2]):
                found[path][ours.node[j]] = pytest.approx((ours.activation[j], ours.walks[j]))
        assert reached == found
        for node, row in enumerate(evidence):
            strengths = [
                s for s, nodes in zip(STRENGTHS[:, 0], reached, strict=True) if node in nodes
            ]
            best = sorted([*strengths, 0, 0, 0], reverse=True)[:3]
            assert row[: _paths.TOTAL + 1] == pytest.approx([*best, sum(strengths)], rel=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_cases_and_nearness_match_the_plain_versions(seed):
    for _, ends, subject, kind, evidence in questions(seed):
        second = plain.spread(ends, subject, 2)
        for node in set(range(len(evidence))) - ends[subject, kind]:
            shared = list(plain.shared_fact_strengths(ends, subject, kind, node))
            like = list(plain.like_answer_strengths(ends, subject, kind, node))
            columns = [_cases.SHARED, _cases.SHARED_TOTAL, _cases.LIKE, _cases.LIKE_TOTAL]
            expected = [max(shared, default=0), sum(shared), max(like, default=0), sum(like)]
            assert evidence[node, columns] == pytest.approx(expected, rel=1e-5)
            assert evidence[node, _cases.ROUND_TWO] == pytest.approx(second[node], rel=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_path_is_counted_right_where_it_ends_at_an_answer(seed):
    graph, ends = plain.random_graph(seed)
    links = Links.of(graph)
    groups = np.flatnonzero(links.kind == 0).astype(np.int32)
    counts = count(links, TREE, 0, groups, 1e9)
    for path, steps in enumerate(sorted(PATHS)):
        subjects = links.owners(groups).tolist()
        right = [end in ends[s, 0] for s in subjects for end in plain.follow(ends, s, steps)]
        if steps[0] != 0:
            assert counts[path, 0].tolist() == [right.count(False), right.count(True)]
    assert not counts[0].any(), "A fact must not be evidence for itself."


def test_every_mined_path_joins_some_of_the_facts():
    graph, ends = plain.random_graph(1, nodes=40, facts=150)
    miner = Miner(graph, Links.of(graph), np.arange(4, dtype=np.int32), seed=0)
    for kind, (tree, _) in enumerate(miner.mine(0)):
        leaves = np.flatnonzero(tree.after == 1 + np.arange(len(tree.step)))
        assert len(leaves) > 20
        for steps in (steps_of(tree, leaf) for leaf in leaves[:: 1 + len(leaves) // 40]):
            assert any(
                ends[node, kind] & plain.follow(ends, node, steps).keys() for node in range(40)
            )


def test_profiles_are_ridge_regressions_on_the_other_kinds():
    graph, ends = plain.random_graph(2)
    sizes = np.log1p([[len(ends[node, kind]) for kind in range(4)] for node in range(graph.nodes)])
    others = sizes[:, 1:]
    fitted = others @ np.linalg.solve(others.T @ others + 10 * np.eye(3), others.T @ sizes[:, 0])
    assert inquiry_into(graph).outlooks[0].expected == pytest.approx(fitted.clip(0), abs=1e-5)


def test_the_greatest_come_in_order_and_ties_by_place():
    values = np.array([0.5, -1, 2, 0, 0.5, 0.5], np.float32)
    assert greatest(values, 3).tolist() == [2, 0, 4]
    assert greatest(values, 9).tolist() == [2, 0, 4, 5, 3, 1]
