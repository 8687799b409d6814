"""Files in saved format 1 must go on loading, and answering as they did.

Until format 1 is released, `python tests/files/test_format_1.py` writes them afresh.
"""

from pathlib import Path

import numpy as np

import semory

FOLDER = Path(__file__).with_name("format-1")
PATTERNS = np.array([[1] * 8, [1, -1] * 4])


def test_network():
    network = semory.load(FOLDER / "network.semory")
    assert network.ask("is(?x, 007)").table["answer"][0] == "nan"
    assert "thinks(bob, dog(rex))" in map(str, network.facts())


def test_learned_network():
    best = semory.load(FOLDER / "learned.semory").ask("child(b29, ?x)").table.row(0, named=True)
    assert (best["answer"], best["exact"], best["score"] > 0.5) == ("a29", False, True)


def test_cases():
    result = semory.load(FOLDER / "cases.semory").infer({"pupils": "round", "head": "tapered"})
    assert result.table["answer"][0] == "non-venomous"


def test_hopfield_memory():
    assert (semory.load(FOLDER / "hopfield.semory").recall(PATTERNS).states == PATTERNS).all()


def test_feature_map():
    assert semory.load(FOLDER / "map.semory").weights.shape == (2, 2, 3)


def test_attractor_model():
    named = semory.name(semory.load(FOLDER / "model.semory"))
    assert named.table["response"].to_list() == ["cat", "dog", "lark", "owl"]


if __name__ == "__main__":
    family = [f"parent(a{n}, b{n})" for n in range(30)] + [f"child(b{n}, a{n})" for n in range(29)]
    norms = {
        "concept": ["dog", "cat", "lark", "owl"],
        "category": ["mammal", "mammal", "bird", "bird"],
        "fur": [1, 1, 0, 0],
        "wings": [0, 0, 1, 1],
        "barks": [1, 0, 0, 0],
        "sings": [0, 0, 1, 0],
    }
    things = {
        "network": semory.read_facts("is(nan, 007) = 0.5, thinks(bob, dog(rex)), met(al, at=park)"),
        "learned": semory.learn(semory.read_facts(family)),
        "cases": semory.read_cases(FOLDER.parents[2] / "examples" / "snake_cases.csv", "venom"),
        "hopfield": semory.Hopfield.store(PATTERNS),
        "map": semory.FeatureMap.train(np.eye(3), shape=(2, 2)),
        "model": semory.train(norms=norms),
    }
    for name, thing in things.items():
        semory.save(thing, FOLDER / f"{name}.semory")
