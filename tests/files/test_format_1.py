"""Files that the release with format 1 saved must go on opening, and answering as they did.

`format-1/write.py` wrote the pinned files and `pinned.json`, under commit 44a7cbf.
"""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import semory
from semory.prediction.probabilities.scorer import Scorer

FOLDER = Path(__file__).with_name("format-1")
PATTERNS = np.array([[1] * 8, [1, -1] * 4])
PINNED = json.loads((FOLDER / "pinned.json").read_text())
RESULTS = runpy.run_path(FOLDER / "write.py")["RESULTS"]


@pytest.mark.parametrize("name", PINNED)
@pytest.mark.parametrize("saved_again", [False, True])
def test_results_are_those_of_the_release(name, saved_again, tmp_path, monkeypatch):
    thing = semory.load(FOLDER / f"{name}.semory")
    if saved_again:
        semory.save(thing, tmp_path / name)
        thing = semory.load(tmp_path / name)
    if name == "towns":  # Asked from one end, as in the release, it must rank as it did then.
        monkeypatch.setattr(Scorer, "two_ended", lambda *arguments: arguments[-1])
    results, pinned = RESULTS[name](thing), PINNED[name]
    if name == "towns":  # It is calibrated anew, so the scores change.
        assert list(results) == list(pinned)
    else:
        assert results == pytest.approx(pinned, rel=1e-3, abs=1e-6)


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
