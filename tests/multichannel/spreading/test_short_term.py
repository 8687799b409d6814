import numpy as np
import pytest

import semory
from semory.studies.replication import examples


def moccasin():
    memory = semory.ShortTermMemory("vwxyz")
    for feature, channel in zip(("elliptical", "triangular", "dark"), "wxy", strict=True):
        memory.stimulate(feature, channel)
    for relation, channel in zip(examples.SNAKE_RELATIONS, "wxyz", strict=True):
        memory.stimulate(relation, "v", channel)
    return memory


def test_features_are_vectors_and_relations_are_matrices():
    memory = semory.ShortTermMemory("xyz")
    memory.features["blue"][:] = [0, 1, 0.5]
    memory.stimulate("loves", "x", "y")
    assert (memory.level("blue", "z"), memory.level("red", "z")) == (0.5, 0)
    assert np.argwhere(memory.relations["loves"]).tolist() == [[0, 1]]
    assert memory.table.rows() == [("blue", "y", 1), ("blue", "z", 0.5), ("loves", "x, y", 1)]


@pytest.mark.parametrize(("cycles", "venomous"), [(2, 2 / 9), (10, 0.39306), (200, 0.4)])
def test_the_moccasin_as_the_paper_sets_it(cycles, venomous):
    after = examples.snake_network().propagate(moccasin(), cycles)
    assert after.level("venomous", "z") == pytest.approx(venomous, abs=1e-5)
    assert after.level("non-venomous", "z") == pytest.approx(venomous / 2, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "matrix", "message"),
    [
        ("color", np.full((5, 5), 0.5), "0 or 1"),
        ("color", np.eye(2), "shape"),
        ("colour", np.eye(5), "'color'"),
    ],
)
def test_bad_relations_are_refused(name, matrix, message):
    memory = moccasin()
    memory.relations[name] = matrix
    with pytest.raises(semory.InputError, match=message):
        examples.snake_network().propagate(memory)


def test_given_sources_act_as_weighted_constants():
    network = examples.snake_network()
    given = network.activate("color(?it, ?c)", {"it": {"copperhead": 0.25}}, every_cycle=False)
    named = network.ask("color(copperhead, ?c)").table["score"].item()
    assert given.table.filter(channel="?c")["activation"].item() == pytest.approx(named / 4)


def test_retrieval_through_proposition_nodes():
    last = examples.hippies().table.filter(channel="?z", cycle=10)
    expected = {
        "hippie": 0.1576,
        "captain": 0.1225,
        "church": 0.0870,
        "fireman": 0.0870,
        "debutante": 0.0351,
        "lawyer": 0.0349,
    }
    assert dict(last.select("node", "activation").rows()) == pytest.approx(expected, abs=1e-4)
