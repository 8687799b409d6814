from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from semory.attractor.hierarchy import Hierarchy
from semory.attractor.lesions import CutSeries
from semory.attractor.training import Trainer
from semory.core.errors import InputError, Notice
from semory.files.material.source import Source
from semory.files.patients import read_patients
from semory.files.patients.records import KINDS
from semory.studies.lesions.run import lesion_study
from semory.studies.patients import simulating
from semory.studies.patients.fitting import fit, fit_tasks, fitted
from semory.studies.patients.likelihood import concept_odds
from semory.studies.patients.measures import Measure

TASKS = ("correct", "matching/10", "association-pictures/2", "association-words/2")
COLUMNS = ["patient", "task", "choices", "score", "items"]


def frame(*rows):
    return pl.DataFrame(list(rows), list(KINDS), orient="row")


def battery(items=60, **patients):
    """Each patient's scores on the first of `TASKS`. None is a task not given."""
    lines = [
        (name, *Measure.of(task), score, items)
        for name, scores in patients.items()
        for task, score in zip(TASKS, scores, strict=False)
        if score is not None
    ]
    return pl.DataFrame(lines, COLUMNS, orient="row")


@pytest.fixture(scope="module")
def networks():
    trainer = Trainer.of(Source().read("clinical"), simulating.settings_for(), 500)
    return [trainer.network(number, 500) for number in range(6)]


def simulated(model, seed=0, **severities):
    cuts = CutSeries.of({site.replace("_", "-"): each for site, each in severities.items()})
    shares = simulating.battery(model, cuts, range(len(cuts.severities[cuts.sites[0]])), seed)
    return np.rint(28 * np.column_stack([shares[task] for task in TASKS])).astype(int).tolist()


@pytest.fixture(scope="module")
def unseen(networks):
    """300 patients, from networks that no fit has seen."""
    random, truth, scores = np.random.default_rng(3), [], []
    for seed, model in enumerate(networks):
        for site in model.sites:
            severities = random.uniform(0.2, 0.9, 10)
            truth += [(site, severity) for severity in severities]
            scores += simulated(model, seed, **{site: severities})
    table = battery(28, **{str(number): each for number, each in enumerate(scores)})
    return pl.DataFrame(truth, ["site", "true"], orient="row"), table


@pytest.fixture(scope="module")
def study():
    return lesion_study(tasks=[], damages=["cut", "noise"], severities=[0.2, 0.3, 0.4, 0.5])


def test_unseen_patients_are_covered_and_a_battery_beats_naming(unseen):
    truth, scores = unseen
    result, naming = fit(scores), fit(scores.filter(task="correct"))
    at_truth = truth.with_row_index("row", 1).join(result.region, ["row", "site"])
    covered = at_truth.filter(pl.col("true").is_between("low", "high"))
    assert 0.82 < len(covered) / len(truth) < 0.97
    assert result.table["fits"].mean() > 0.92
    assert (result.table["verdict"] == "two sites").mean() < 0.05
    right = [(each.table["site"] == truth["site"]).mean() for each in (result, naming)]
    assert right[0] > right[1] + 0.1
    assert result.counts.select(pl.col("observed").is_between("low", "high").mean()).item() > 0.88
    assert result.settings["preset"] == result.table["preset"][0] == "clinical"


def test_a_task_that_was_not_given_is_predicted(unseen):
    words = pl.col("task") == "association-words"
    predicted = fit(unseen[1].with_columns(score=pl.when(~words).then("score"))).predictions
    predicted, true = predicted.filter(words), unseen[1].filter(words)["score"]
    assert true.is_between(predicted["low"], predicted["high"]).mean() > 0.85
    assert (predicted["predicted"] - true).abs().mean() < 0.6 * (true - true.mean()).abs().mean()


def test_healthy_people_need_no_lesion():
    result = fit(frame((57, 2, 0, 0, 1), (140, 0, 0, 0, 0), (139, 0, 0, 1, 0), (40, 9, 3, 0, 8)))
    well = result.table.select("site", "severity", "verdict", "fits").rows()
    assert well[:3] == [("none", 0, "no lesion needed", True)] * 3
    assert result.table["severity"][3] > 0


def test_controls_set_the_healthy_level():
    alone = battery(a=[44], b=[30])
    with_controls = fit(pl.concat([alone, battery(controls=[48])]))
    assert with_controls.table["patient"].to_list() == ["a", "b"]
    assert with_controls.table["site"][0] == "none" != fit(alone).table["site"][0]
    assert with_controls.counts["predicted"].to_list() == pytest.approx([48, 30], abs=3)
    memory = [
        each.region.filter(row=2, site="memory")["low"][0] for each in (with_controls, fit(alone))
    ]
    assert memory[0] < memory[1]
    with pytest.raises(InputError, match="no more than chance"):
        fit(battery(a=[44, 40], controls=[58, 5]))


def test_two_sites_are_taken_only_where_one_will_not_do(networks):
    one, other = np.full(8, 0.9), np.full(8, 0.65)
    scores = simulated(networks[0], word_semantic=one, semantic_name=other)
    table = fit(battery(28, **{str(n): each for n, each in enumerate(scores)})).table
    both = table.filter(site="word-semantic+semantic-name", verdict="two sites")
    assert len(both) >= 6
    assert both["severity"].mean() == pytest.approx(0.9, abs=0.08)
    assert both["second_severity"].mean() == pytest.approx(0.65, abs=0.1)


def test_the_next_task_is_the_one_that_parts_the_rivals():
    result = fit(battery(a=[30], b=[30, 60, 60, 60]))
    assert "semantic-name" in result.table["site"][0] + result.table["rivals"][0]
    assert result.table["next_task"][0] is not None
    assert result.table.select("site", "rivals", "next_task").row(1) == (
        "semantic-name",
        None,
        None,
    )


def test_repeated_tests_share_a_site():
    tests = {"10": [6, 60, 60, 60], "2": [30], "1": [59, 60]}
    lines = battery(**tests).rename({"patient": "test"}).with_columns(patient=pl.lit("A"))
    result = fit(pl.concat([lines, battery(B=[20])], how="diagonal"))
    assert result.course.select("test", "site").rows() == [
        (t, "semantic-name") for t in ("1", "2", "10")
    ]
    assert result.course["severity"].diff().min() > 0
    assert "clear decline" in result.findings("A")[1]


def test_which_items_failed_counts():
    known = simulating.simulations(Source(), simulating.settings_for(), 0)
    odds = dict(zip((site for site, _ in known.curves), concept_odds(known), strict=True))
    lead = odds["memory"] - odds["semantic-name"]
    rows = [
        {"patient": who, "target": name, "correct": int(right)}
        for who, kept in (("store", lead > np.median(lead)), ("names", lead < np.median(lead)))
        for name, right in zip(known.hierarchy.concepts, kept, strict=True)
    ]
    result = fit(rows)
    assert result.counts["observed"].to_list() == [14, 14]
    store, names = result.region.filter(site="memory")["probability"]
    assert store > names + 0.2


def test_a_row_is_fitted_the_same_whatever_else_is_in_the_file():
    patients = {"a": [30, 50], "b": [10, 12, 55, 31], "c": [None, None, 40]}
    columns = ["site", "severity", "low", "high", "p", "rivals"]
    alone = pl.concat(fit(battery(**{n: each})).table[columns] for n, each in patients.items())
    assert_frame_equal(fit(battery(**patients)).table[columns], alone)


def test_the_diagnosis_is_never_seen():
    scores = battery(a=[30, 50], b=[10, 12])
    groups = pl.Series(["semantic_dementia"] * 2 + ["wernicke"] * 2)
    assert_frame_equal(fit(scores.with_columns(group=groups)).table, fit(scores).table)


def test_any_counts_give_a_sound_result():
    random = np.random.default_rng(0)
    sizes = random.choice([2, 7, 140, 5_000], 300)
    rows = [random.multinomial(size, random.dirichlet([0.3] * 5)).tolist() for size in sizes]
    result = fit(frame(*rows))
    table = result.table
    assert table["severity"].is_between(table["low"], table["high"]).all(ignore_nulls=False)
    assert 0 <= table["low"].min() < table["high"].max() <= 1
    assert (table["off"].is_null() == table["fits"]).all()
    predicted = result.counts.group_by("row", maintain_order=True).agg(pl.sum("predicted"))
    np.testing.assert_allclose(predicted["predicted"], sizes)


def test_scores_that_no_lesion_produces_are_named():
    result = fit(pl.concat([battery(a=[60, 60, 30, 60])]))
    assert result.table["verdict"][0] == "no lesion fits"
    assert f"no lesion fits. Off: {result.table['off'][0]}" in result.remarks()[0]
    assert "No lesion of the model" in " ".join(result.findings("a"))


def test_a_shorter_test_gives_a_wider_interval():
    short, long = (fit(battery(n, a=[n // 2, n, n, n])).table.row(0, named=True) for n in (8, 60))
    assert short["high"] - short["low"] > long["high"] - long["low"]


def test_responses_that_the_model_cannot_make_are_errors_all_the_same():
    rows = frame(*[(70, 30, 5, 2, 33)] * 2, (100, 0, 0, 0, 0))
    with pytest.warns(Notice, match="cannot make 'nonword'"):
        result = fit(rows.with_columns(nonword=pl.Series([3, 90, 22])))
    assert result.table["left_out"].to_list() == [3, 90, 22]
    assert [("never made" in (off or "")) for off in result.table["off"]] == [False, True, True]


def test_a_kind_that_was_not_scored_is_not_taken_for_zero():
    with pytest.warns(Notice):
        result = fit([{"correct": 70, "semantic": 35, "unrelated": 2}])
    assert result.table["fits"][0]
    assert result.counts["kind"].to_list() == ["correct", "semantic", "unrelated"]


def test_assumed_choices_and_missing_tasks_are_pointed_out(study):
    scores = battery(a=[30, 40]).drop("choices")
    with pytest.warns(Notice, match="4 in matching"):
        assert fit(scores).counts["choices"][1] == 4
    assert fit(scores, choices=6).counts["choices"][1] == 6
    with pytest.warns(Notice, match="do not score 'matching'"):
        assert fit(scores, study).counts["kind"].to_list() == ["naming"]
    assert fit_tasks().table.filter(task="matching")["choices"].item() == 4


def test_simulations_are_cached_by_their_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("SEMORY_CACHE", str(tmp_path))
    monkeypatch.setitem(simulating._PLANS, "paper", simulating._Plan("all", 1, 4, 12, 2))
    made, simulate = [], simulating._simulated
    monkeypatch.setattr(simulating, "_simulated", lambda *given: made.append(1) or simulate(*given))

    def fitted(**options):
        monkeypatch.setattr(simulating, "_recent", {})
        return fit(battery(a=[30, 40]), preset="paper", concepts=(2, 4), **options)

    first = fitted()
    assert (first.settings["preset"], first.settings["material"]) == ("paper", "concepts (2, 4)")
    assert_frame_equal(fitted().table, first.table)
    assert len(made) == 1
    next(tmp_path.rglob("*.parquet")).write_bytes(b"cut short")
    assert_frame_equal(fitted().table, first.table)
    fitted(margin=2)
    assert len(made) == 3


def test_a_study_bounds_the_search(study):
    result = fit(frame((22, 3, 2, 0, 1), (8, 3, 3, 1, 13)), study)
    assert result.table["damage"].is_in(["cut", "noise"]).all()
    assert result.table["site"][1] == "memory"
    assert 0.2 <= result.table["low"].min() < 0.25
    assert result.table["high"].max() == 0.5
    assert len(result.region) == 2 * 6
    assert any("stops at 0.5" in line for line in result.remarks())


def test_a_folder_gives_the_same_as_its_results_in_any_row_order(study, tmp_path):
    study.trials.reverse().write_parquet(tmp_path / "trials.parquet")
    patient = frame((12, 4, 2, 1, 1))
    assert_frame_equal(fit(patient, tmp_path).table, fit(patient, study).table)


def test_unusable_studies_are_refused(study, tmp_path):
    patient, path = frame((20, 4, 2, 1, 1)), tmp_path / "trials.parquet"
    with pytest.raises(InputError, match=r"has no trials\.parquet"):
        fit(patient, tmp_path)
    with pytest.raises(InputError, match="must be a lesion study"):
        fit(patient, 3)
    path.write_bytes(b"PAR1 cut short")
    with pytest.raises(InputError, match="damaged"):
        fit(patient, tmp_path)
    for trials, message in (
        (study.trials.drop("kind"), "lack one of"),
        (study.trials.filter(network=0), "2 or more networks"),
        (study.trials.filter(severity=0.2), "2 or more severities"),
        (study.trials.with_columns(pl.col("severity") * 100), "not from 0 to 1"),
    ):
        trials.write_parquet(path)
        with pytest.raises(InputError, match=message):
            fit(patient, tmp_path)


def test_a_tiny_study_is_used_with_a_notice():
    tiny = lesion_study(tasks=[], networks=2, repeats=1, severities=[0.2, 0.5], sites="memory")
    with pytest.warns(Notice, match="rough"):
        table = fit(frame((20, 3, 2, 0, 3)), tiny).table
    assert 0.2 <= table["severity"][0] <= 0.5


def dated(*dates):
    lines = [("A", date, "naming", f"{10 + 9 * n}/60") for n, date in enumerate(dates)]
    return fit(pl.DataFrame(lines, ["patient", "date", "task", "score"], orient="row"))


@pytest.mark.parametrize(
    "dates",
    [
        ("10/03/2021", "02/11/2019"),
        ("3.4.2021", "25.3.2021"),
        ("4/3/2021", "3/25/2021"),
        ("1 Feb 2021", "9 January 2021"),
        ("2021/02/01", "2021-01-09"),
    ],
)
def test_a_course_follows_the_dates(dates):
    assert dated(*dates).course["test"].to_list() == [dates[1], dates[0]]


def test_dates_that_could_be_in_either_order_are_pointed_out():
    with pytest.warns(Notice, match="day or the month first"):
        assert dated("01/06/2021", "02/03/2021").course["test"][0] == "01/06/2021"


def test_matching_without_categories_is_pointed_out():
    known = simulating.simulations(Source(), simulating.settings_for(), 0)
    concepts = known.hierarchy.concepts
    flat = replace(known, hierarchy=Hierarchy(concepts, (("all",) * len(concepts),)))
    with pytest.warns(Notice, match="foils in matching are unrelated"):
        fitted(read_patients(battery(a=[30, 40]), None), flat)


def test_a_fluency_far_above_the_healthy_count_needs_controls():
    lines = [{"patient": "A", "task": "fluency", "score": 110}]
    with pytest.raises(InputError, match="several categories"):
        fit(lines)
    result = fit([*lines, {"patient": "controls", "task": "fluency", "score": 115}])
    assert result.counts["observed"].to_list() == pytest.approx([110])
