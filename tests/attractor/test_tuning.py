import numpy as np
import pytest

import semory
from semory.attractor import evidence
from semory.attractor.edges import CELLS, DIRECTIONS, edges
from semory.attractor.evidence import Examples
from semory.attractor.perception import perceive
from semory.core.errors import InputError
from semory.files.pictures.folders import read_folder


@pytest.fixture(scope="module")
def model():
    return semory.train(held_out=False)


def trained_on(rows, labels, **options):
    concepts = [f"c{label}" for label in labels]
    table = {"concept": concepts, "category": [f"k{label % 2}" for label in labels]}
    return semory.train(vectors=rows, categories=table, held_out=False, **options)


def correct(model, rows, labels):
    kinds = semory.name(model, rows, [f"c{label}" for label in labels]).table["kind"]
    return (kinds == "correct").mean()


def clusters(rng, concepts=12, each=8, width=120, noise=1.6):
    labels = np.tile(np.arange(concepts), each)
    centres = np.random.default_rng(0).normal(size=(concepts, width))
    return centres[labels] + rng.normal(0, noise, (len(labels), width)), labels


def test_edges_have_the_direction_of_the_stripes():
    stripes = np.tile(np.repeat(np.uint8([0, 255]), 5), (50, 5))
    rows = edges(np.array([stripes, stripes.T, 128 + stripes // 2]))[:, : DIRECTIONS * CELLS**2]
    by_direction = rows.reshape(3, DIRECTIONS, -1).sum(axis=2)
    assert by_direction.argmax(axis=1).tolist() == [0, DIRECTIONS // 2, 0]
    assert rows[2] == pytest.approx(rows[0], abs=0.01)


def test_leaving_out_by_formula_equals_fitting_again():
    rng = np.random.default_rng(1)
    items, concepts = rng.normal(0, 0.4, (12, 2, 6)).astype(np.float32), np.arange(12) % 3
    fit = evidence._fit(Examples(items, concepts, items[:0, 0]), 2.0, 0.05, rng)
    strongest = []
    for out in range(12):
        rows = np.delete(items, out, 0).reshape(-1, 6)
        targets = (np.eye(3)[np.delete(concepts, out).repeat(2)] - 1 / 3) * 1.5
        kernel = np.exp(-np.square(np.vstack([rows, items[out, 0]])[:, None] - rows).sum(axis=2))
        strongest.append(
            max(kernel[-1] @ np.linalg.solve(kernel[:-1] + 0.05 * np.eye(22), targets))
        )
    assert sorted(fit.strongest) == pytest.approx(sorted(strongest), abs=0.002)


def test_new_vectors_are_named_as_well_as_by_their_nearest_mean():
    rng = np.random.default_rng(2)
    (rows, labels), (new, shown) = clusters(rng), clusters(rng)
    means = np.array([rows[labels == label].mean(axis=0) for label in range(12)])
    nearest = np.square(new[:, None] - means).sum(axis=2).argmin(axis=1)
    tuned = correct(trained_on(rows, labels), new, shown)
    assert tuned > np.mean(nearest == shown) - 0.05
    assert tuned > correct(trained_on(rows, labels, tuning=False), new, shown) + 0.1


def test_concepts_may_wind_around_each_other():
    rows = np.random.default_rng(3).uniform(-1, 1, (600, 2))
    labels = (np.floor(1.5 * rows + 0.5).sum(axis=1) % 2).astype(int)
    assert correct(trained_on(rows[:450], labels[:450]), rows[450:], labels[450:]) > 0.8


def test_items_that_fit_no_rule_are_known_by_heart():
    rng = np.random.default_rng(4)
    rows, labels = rng.normal(size=(300, 3)), rng.integers(4, size=300)
    assert correct(trained_on(rows, labels), rows, labels) == 1


def test_vectors_like_nothing_learnt_get_no_name():
    rng = np.random.default_rng(5)
    model = trained_on(*clusters(rng, noise=0.7))
    strange = np.vstack([rng.normal(0, 1.5, (40, 120)), rng.uniform(5, 9, (5, 120))])
    assert (semory.name(model, strange).table["level"] == "none").mean() > 0.95


def test_a_higher_criterion_names_less():
    rng = np.random.default_rng(6)
    (rows, labels), (new, shown) = clusters(rng), clusters(rng)
    low, high = (correct(trained_on(rows, labels, criterion=c), new, shown) for c in (0.05, 0.6))
    assert low > high + 0.15


def test_unseen_drawings_are_named():
    shares = [semory.train(seed=seed).accuracy["held-out"] for seed in range(3)]
    assert np.mean(shares) > 0.4


@pytest.mark.parametrize("preset", ["paper", "clinical"])
def test_noise_gets_no_response_and_gives_no_knowledge(preset):
    model = semory.train(preset=preset, held_out=False)
    noise = list(np.random.default_rng(0).integers(0, 256, (20, 64, 64), np.uint8))
    for each in (model, model.lesion("memory", 0.3), model.lesion("hidden-semantic", 0.3, "noise")):
        assert set(semory.name(each, noise).table["level"]) == {"none"}
    seen = semory.observe(model, noise[0])
    assert not seen.activity.any()
    assert not seen.ask("has(?it, ?what)").table["known"].any()


def test_a_pathway_lesion_degrades_naming_gradually(model):
    lesions = (semory.Lesion("input-hidden", severity) for severity in (0.01, 0.1, 0.5, 0.9))
    named = [np.mean(model.response_kinds(lesion, 10) == 0) for lesion in lesions]
    assert named[0] > 0.99
    assert named[1] > 0.9 > named[2] > 0.3 > named[3]


def test_a_saved_model_sees_as_it_did(model, tmp_path):
    semory.save(model, tmp_path / "model")
    turned = read_folder().data[:, ::-1]
    before, after = (m.perception for m in (model, semory.load(tmp_path / "model")))
    assert (perceive(before, turned) == perceive(after, turned)).all()


def test_studies_keep_the_papers_perception_unless_given_an_encoder():
    small = {"networks": 1, "repeats": 1, "severities": 0.1, "sites": "memory", "tasks": "naming"}
    assert isinstance(semory.lesion_study(**small).model.perception, semory.FeatureMap)
    assert semory.lesion_study(encoder="Edges", **small).model.perception.front.name == "edges"
    assert isinstance(semory.train(tuning=False, held_out=False).perception, semory.FeatureMap)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoder": "edge"}, "Did you mean 'edges'"),
        ({"encoder": "edges", "tuning": False}, "Only the encoder pixels"),
        ({"encoder": "edges", "norms": "norms.csv"}, "goes with pictures"),
        ({"criterion": 0.5, "concepts": (2, 3)}, "goes with tuning"),
    ],
)
def test_settings_that_do_not_go_together(options, message):
    with pytest.raises(InputError, match=message):
        semory.train(**options)


def test_a_folder_is_named_and_scored(model):
    folder = next(iter(semory.bundled_pictures().values())).parents[1]
    table = semory.name(model, folder).table
    assert table.height == 35
    assert set(table["kind"]) == {"correct"}
