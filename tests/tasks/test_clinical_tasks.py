import numpy as np
import pytest

import semory
from semory import Cohort, InputError, Lesion, QueryError
from semory.tasks import fluency
from semory.tasks.battery import TASKS, administer
from semory.tasks.description import name_described
from semory.tasks.matching import _distinct_foils
from semory.tasks.own_facts import associates, features_of

NORMS = [
    {"concept": concept, "category": category, "feature": feature}
    for concept, category, features in [
        ("quoll", "beast", "has_spots can_climb is_furry"),
        ("wombat", "beast", "has_claws can_dig is_furry"),
        ("adze", "tool", "has_blade used_for_carving made_of_steel"),
        ("awl", "tool", "has_point used_for_piercing made_of_steel"),
    ]
    for feature in features.split()
]


@pytest.fixture(scope="module")
def model():
    return semory.train(preset="clinical", tuning=False, learn="one", held_out=False)


def means(model, site, severity, task, **options):
    scores = administer(task, Cohort(model, Lesion(site, severity), range(12)), **options)
    return {
        measure: np.nanmean(values)
        for measure, values in scores.items()
        if np.isfinite(values).any()
    }


def test_an_intact_model_is_at_ceiling(model):
    for task in ("matching", "description", "association", "cueing"):
        assert min(means(model, "memory", 0, task).values()) > 0.97
    said = means(model, "memory", 0, "fluency")
    assert said["count"] > 6.5
    assert said["intrusions"] == 0


@pytest.mark.parametrize("choices", [2, 4, 10])
def test_with_no_memory_choices_are_guesses(model, choices):
    assert means(model, "memory", 1, "matching", choices=choices)["near"] == pytest.approx(
        1 / choices, abs=0.07
    )
    assert means(model, "memory", 1, "association")["words"] == pytest.approx(0.5, abs=0.08)


def test_each_route_serves_its_own_tasks(model):
    words, pictures = (
        means(model, site, 0.95, "association") for site in ("word-semantic", "hidden-semantic")
    )
    assert words["pictures"] > 0.97 > 0.7 > words["words"]
    assert pictures["words"] > 0.97 > 0.7 > pictures["pictures"]
    assert means(model, "hidden-semantic", 0.95, "description")["exemplar"] > 0.97
    assert means(model, "semantic-name", 0.95, "matching")["near"] > 0.97
    assert means(model, "semantic-name", 0.95, "fluency")["count"] == 0


def test_each_task_has_trials_of_its_own(model):
    cohort = Cohort(model, Lesion("memory", 0.3), range(3))
    assert (cohort.own_trials("matching").named != cohort.trials.named).any()
    for task in TASKS:
        alone = administer(task, Cohort(model, Lesion("memory", 0.3), range(3)))
        for measure, scores in administer(task, cohort).items():
            assert scores.shape == (3, 28)
            assert np.array_equal(scores, alone[measure], equal_nan=True)


def test_foils_are_distinct_and_a_small_category_borrows_from_its_domain(model):
    cohort = Cohort(model, Lesion("memory", 0), range(3))
    lineage = model.semantics.hierarchy.lineage[:, cohort.targets]
    foils = _distinct_foils(cohort, 10)["near"][0]
    shared = (lineage[:, foils] == lineage[:, None, :, None]).sum(axis=3)
    assert all(len(set(row)) == 9 for row in foils.reshape(-1, 9))
    assert (shared[0] == 0).all()
    assert (shared[1] == 6).all()
    assert set(shared[2].ravel()) == {6, 9}
    with pytest.raises(InputError, match="at most 28 choices"):
        administer("matching", cohort, 29)


def test_fluency_counts_what_was_said(model, monkeypatch):
    place = model.concepts.index
    said = np.full((1, 4, 6), -1)
    said[0, 0, :5] = [place(name) for name in ("deer", "mouse", "deer", "harp", "fish")]
    monkeypatch.setattr(fluency, "_search", lambda cohort: said)
    cohort = Cohort(model, Lesion("memory", 0))
    scores = {name: each[0, place("deer")] for name, each in fluency.fluency(cohort).items()}
    assert scores == {
        "count": 3,
        "perseverations": 1,
        "intrusions": 1,
        "cluster_size": 5 / 3,
        "produced": True,
    }


def test_activation_spreads_through_shared_features(model):
    has = features_of(model.semantics)[1].astype(float)
    plain = (has / has.sum(axis=1, keepdims=True)) @ (has / has.sum(axis=0)).T
    np.fill_diagonal(plain, 0)
    reached = associates(model.semantics)
    assert ((reached > 0) == (plain > 0)).all()
    assert np.corrcoef(reached.ravel(), plain.ravel())[0, 1] > 0.98


def test_a_description_that_nothing_meets_is_pointed_out(model):
    with pytest.warns(semory.Notice, match="No concept meets all of '[^']*strings[^']*', so"):
        name_described(model, ["has(?it, antlers)", "has(?it, antlers), has(?it, strings)"])


def test_a_description_is_named_until_the_memory_fails(model):
    queries = ["has(?it, antlers), can(?it, run)", "has(?it, strings), has(?it, pillar)"]
    assert name_described(model, queries).table["response"].to_list() == ["deer", "harp"]
    assert name_described(model.lesion("memory", 0.8), queries).table["response"].null_count() == 2
    with pytest.raises(QueryError, match=r"\?it"):
        name_described(model, "has(?x, antlers)")
    with pytest.raises(QueryError, match="antlers"):
        name_described(model, "has(?it, antler)")


@pytest.mark.parametrize("preset", ["paper", "clinical"])
def test_a_model_of_norms_answers_from_its_own_features(preset):
    seen = semory.observe(semory.train(norms=NORMS, preset=preset), "quoll")
    known = seen.knowledge().table.filter("known").select("relation", "answer")
    assert set(known.rows()) == {
        ("has", "spots"),
        ("can", "climb"),
        ("is", "furry"),
        ("is_a", "beast"),
    }


def test_a_clinical_study_runs_again_from_its_folder(tmp_path):
    design = {"sites": "memory", "severities": [0.3], "networks": 2, "repeats": 2}
    results = semory.lesion_study(
        preset="clinical", features="visual", choices=5, out=tmp_path, **design
    )
    assert set(results.table["task"]) == set(TASKS)
    assert {"domain", "familiarity", "naming_time"} <= set(results.trials.columns)
    count = results.table.filter(measure="count").row(0, named=True)
    assert 1 < count["mean"] <= count["high"]
    assert semory.lesion_study(tmp_path / "study.toml").table.equals(results.table)
    with pytest.raises(InputError, match="Only the clinical preset has the task 'fluency'"):
        semory.lesion_study(tasks="fluency")
