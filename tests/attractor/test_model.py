from dataclasses import replace

import numpy as np
import pytest

from semory.attractor.backpropagation import Learner
from semory.attractor.damage import DAMAGES
from semory.attractor.hierarchy import Hierarchy
from semory.attractor.lesions import Lesion
from semory.attractor.material import Material
from semory.attractor.settings import Settings
from semory.attractor.training import train
from semory.core.errors import InputError, Notice, TrainingError
from semory.files.pictures.folders import read_folder
from semory.files.saved import load, save

SITES = Settings().sites
WORDS = Material.words(Hierarchy.regular((4, 7)))


@pytest.fixture(scope="module")
def model():
    return train(read_folder(), Settings(learn="one"), held_out=False)


def weights(model):
    return dict(
        zip(
            SITES,
            (model.pathway.input_hidden, model.pathway.hidden_semantic, model.memory.weights),
            strict=True,
        )
    )


def right(model, rows=slice(None)):
    return np.mean((model.trials().named[0] == model.items.concepts)[rows])


def test_the_papers_architecture_learns_all_560():
    model = train(read_folder(), Settings())
    assert repr(model.pathway) == "Pathway(100-40-100 units)"
    assert model.perception.weights.shape == (10, 10, 2_500)
    assert model.accuracy["training"] == 1
    assert 2 / 28 < model.accuracy["held-out"] < 0.8


def test_back_propagation_follows_the_gradient():
    random = np.random.default_rng(0)
    inputs, targets = random.random((5, 4), np.float32), random.choice([-1, 1], (5, 2))
    layers = [random.normal(0, 0.5, shape) for shape in ((4, 3), 3, (3, 2), 2)]

    def loss(first, hidden_bias, second, semantic_bias):
        net = (1 + np.tanh(inputs @ first + hidden_bias)) @ second + semantic_bias
        return np.log1p(np.exp(-2 * targets * net)).sum()

    learner = Learner(layers, inputs)
    learner.step(inputs, targets.astype(np.float32), *learner.forward(inputs))
    for place, gradient in enumerate(learner.gradients):
        nudge = random.normal(0, 1e-6, gradient.shape)
        moved = [layer + nudge if at == place else layer for at, layer in enumerate(layers)]
        assert loss(*moved) - loss(*layers) == pytest.approx((gradient * nudge).sum(), rel=1e-3)


def test_the_basin_method_stops_short_of_the_attractor():
    exact, near = (train(WORDS, Settings(method=method)) for method in ("attractor", "basin"))
    gaps = [(m.pathway.start_states(WORDS.data) != m.memory.patterns).sum() for m in (exact, near)]
    assert gaps[0] == 0 < gaps[1]
    assert right(near) == 1


def test_failure_to_learn_is_an_error():
    with pytest.raises(TrainingError, match=r"1 hidden units .* misnames 'c1\.1'"):
        train(WORDS, Settings(hidden=1))
    with pytest.raises(TrainingError, match="Hebb"), pytest.warns(Notice):
        train(WORDS, Settings(rule="hebb"))


def test_noisy_vectors_of_many_concepts():
    random, concepts = np.random.default_rng(0), np.arange(1_200) % 60
    data = random.normal(50, 1, (60, 200))[concepts] + random.normal(0, 1.5, (1_200, 200))
    names = tuple(map(str, range(1_200)))
    material = Material(Hierarchy.regular((6, 10)), "vectors", names, concepts, data.astype("f4"))
    accuracy = train(material, Settings()).accuracy
    assert accuracy["training"] == 1
    assert accuracy["held-out"] > 0.8
    material.data[1] = material.data[0]
    with pytest.raises(InputError, match=r"told apart: \('0', '1'\)"):
        train(material, Settings(), held_out=False)


@pytest.mark.parametrize("site", SITES)
def test_a_lesion_leaves_the_model_untouched(model, site):
    before = weights(model)[site].copy()
    for severity in (0.1, 0.5):
        after = weights(model.lesion(site, severity))
        assert np.mean(after[site][before != 0] == 0) == pytest.approx(severity, abs=0.03)
        assert all((after[other] == weights(model)[other]).all() for other in set(SITES) - {site})
    assert (weights(model)[site] == before).all()


def test_each_kind_of_damage(model):
    intact = model.memory.weights
    cut, both, gone, noisy, shrunk = (model.lesion("memory", 0.3, kind) for kind in DAMAGES)
    assert (cut.spared["memory"] != cut.spared["memory"].T).any()
    assert (both.spared["memory"] == both.spared["memory"].T).all()
    dead = ~gone.memory.weights.any(axis=0)
    assert 15 < dead.sum() < 45
    assert (gone.memory.weights == intact * np.outer(~dead, ~dead)).all()
    assert (noisy.memory.weights - intact).std() / intact.std() == pytest.approx(3 / 7, abs=0.03)
    assert not noisy.memory.weights.diagonal().any()
    shares = shrunk.memory.weights[intact != 0] / intact[intact != 0]
    assert shares.mean() == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("site", [*SITES, "memory+input-hidden"])
def test_severity_runs_from_no_harm_to_no_knowledge(model, site, damage):
    shares = [np.mean(model.response_kinds(Lesion(site, s, damage), 4) == 0) for s in (0, 1)]
    assert shares[0] == 1
    assert shares[1] < 0.08


def test_progressive_lesions_nest_and_others_do_not(model):
    for progressive in (True, False):
        mild, severe = (model.lesion("memory", s, progressive=progressive) for s in (0.2, 0.4))
        assert (severe.spared["memory"] <= mild.spared["memory"]).all() == progressive


def test_lesions_chain(model):
    twice = model.lesion("memory", 0.5).lesion("memory", 0.5)
    assert twice.spared["memory"].mean() == pytest.approx(0.25, abs=0.02)
    assert not twice.lesion("memory", 0.5, "noise").memory.counts[~twice.spared["memory"]].any()


def test_a_repeat_is_the_same_alone_or_with_others(model):
    lesion = Lesion("hidden-semantic+memory", 0.4)
    together = model.trials(lesion, range(6), seed=2).states
    assert (model.trials(lesion, range(4, 5), seed=2).states == together[4]).all()
    assert (together[3] != together[4]).any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("memory", 50), r"write 0\.5"),
        (("memry", 0.1), "mean 'memory'"),
        (("memory", np.nan), "0 to 1"),
    ],
)
def test_bad_lesions_are_refused(model, arguments, message):
    with pytest.raises(InputError, match=message):
        model.lesion(*arguments)


@pytest.mark.parametrize("site", SITES)
def test_relearning_restores_treated_items_on_what_remains(model, site):
    hurt = model.lesion(site, 0.5)
    healed = hurt.relearn(model.concepts[::2], epochs=300)
    assert right(healed, slice(0, None, 2)) > max(0.85, right(hurt, slice(0, None, 2)))
    lost = ~hurt.spared[site]
    assert not weights(healed)[site][lost.T if site == "memory" else lost].any()


def test_saving_keeps_behaviour_and_loading_checks_indices(model, tmp_path):
    hurt = model.lesion("memory", 0.4)
    save(hurt, tmp_path / "model")
    assert (load(tmp_path / "model").trials().states == hurt.trials().states).all()
    save(
        replace(model, items=replace(model.items, concepts=model.items.concepts + 1)),
        tmp_path / "bad",
    )
    with pytest.raises(InputError, match="items"):
        load(tmp_path / "bad")


def test_a_direct_pathway_starts_on_each_attractor_and_degrades_gradually():
    model = train(WORDS, Settings(method="direct"))
    assert len(model.pathway.hidden_bias) == len(model.concepts)
    assert (model.pathway.start_states(WORDS.data) == model.memory.patterns).all()
    for site in model.pathway.sites:
        assert right(model.lesion(site, 0.05)) == 1 > right(model.lesion(site, 0.95))
