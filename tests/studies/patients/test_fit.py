import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from semory.attractor.lesions import Lesion
from semory.attractor.scoring import KINDS
from semory.attractor.settings import Settings
from semory.attractor.training import Trainer
from semory.core.errors import InputError, Notice
from semory.files.material_source import Source
from semory.studies.lesions.run import lesion_study
from semory.studies.patients.fitting import fit
from semory.studies.patients.simulations import naming_counts


def frame(*rows):
    return pl.DataFrame(list(rows), list(KINDS), orient="row")


@pytest.fixture(scope="module")
def unseen():
    """600 patients, from 20 networks that no fit has seen."""
    material, random, truth, rows = Source().read(), np.random.default_rng(3), [], []
    for seed in range(500, 520):
        model = Trainer.of(material, Settings(), seed).model(seed)
        for site in model.sites * 10:
            truth.append((site, random.uniform(0.2, 0.7)))
            rows += naming_counts(model, Lesion(*truth[-1]), 1, seed).tolist()
    return pl.DataFrame(truth, ["site", "true"], orient="row"), frame(*rows)


@pytest.fixture(scope="module")
def study():
    return lesion_study(tasks=[], damages=["cut", "noise"], severities=[0.2, 0.3, 0.4, 0.5])


def test_unseen_patients_are_covered_and_seldom_rejected(unseen):
    truth, counts = unseen
    result = fit(counts)
    at_truth = truth.with_row_index("row", 1).join(result.region, ["row", "site"])
    covered = at_truth.filter(pl.col("true").is_between("low", "high"))
    assert 0.84 < len(covered) / len(truth) < 0.96
    assert 0.9 < result.table["fits"].mean() < 0.995
    assert (result.table["site"] == truth["site"]).mean() > 0.7
    assert (result.table["severity"] - truth["true"]).abs().mean() < 0.11
    assert result.counts.select(pl.col("observed").is_between("low", "high").mean()).item() > 0.85


def test_a_row_is_fitted_the_same_whatever_else_is_in_the_file(unseen):
    rows = [*unseen[1].head(3).rows(), (9, 2, 1, 0, 3), (30, 9, 4, 1, 6)]
    together = fit(frame(*rows[::-1])).table.drop("patient").reverse()
    alone = pl.concat(fit(frame(row)).table.drop("patient") for row in rows)
    assert_frame_equal(together, alone)


def test_any_counts_give_a_sound_result():
    random = np.random.default_rng(0)
    sizes = random.choice([2, 7, 140, 5_000], 300)
    rows = [random.multinomial(size, random.dirichlet([0.3] * 5)).tolist() for size in sizes]
    result = fit(frame(*rows))
    table = result.table
    assert table["severity"].is_between(table["low"], table["high"]).all(ignore_nulls=False)
    assert table["low"].min() >= 0
    assert table["high"].max() <= 1
    assert (table["off"].is_null() == table["fits"]).all()
    predicted = result.counts.group_by("row", maintain_order=True).agg(pl.sum("predicted"))
    np.testing.assert_allclose(predicted["predicted"], sizes)


@pytest.mark.parametrize(
    ("counts", "off"),
    [
        ((70, 0, 70, 0, 0), "superordinate 70"),
        ((0, 140, 0, 0, 0), "semantic 140"),
        ((95, 2, 1, 42, 0), "unrelated 42"),
    ],
)
def test_counts_that_no_lesion_produces_are_named(counts, off):
    result = fit(frame(counts))
    assert not result.table["fits"][0]
    assert result.table["off"][0].startswith(off)
    assert f"no lesion fits. Off: {off}" in result.remarks()[0]


def test_sites_are_told_apart_only_where_they_can_be():
    result = fit(frame((140, 0, 0, 0, 0), (10, 7, 8, 7, 108)))
    assert "hidden-semantic" in result.table["rivals"][0]
    assert result.table.select("site", "rivals").row(1) == ("memory", None)
    assert len(result.remarks()) == 1
    assert "cannot be told apart" in result.remarks()[0]


def test_a_shorter_test_gives_a_wider_interval_and_a_longer_one_no_narrower():
    rows = [[count * times for count in (17, 4, 2, 0, 5)] for times in (1, 5, 50)]
    memory = fit(frame(*rows)).region.filter(site="memory")
    short, full, long = memory["high"] - memory["low"]
    assert short > full == pytest.approx(long)


def test_many_responses_that_the_model_cannot_make_are_a_misfit():
    rows = frame(*[(83, 19, 13, 1, 24)] * 2).with_columns(nonword=pl.Series([3, 90]))
    with pytest.warns(Notice, match="cannot make 'nonword'"):
        result = fit(rows)
    assert result.table.select("fits", "off", "left_out").rows() == [
        (True, None, 3),
        (False, "nonword 90 (never made)", 90),
    ]
    assert result.counts.filter(kind="nonword")["observed"].to_list() == [3, 90]


def test_a_kind_that_was_not_scored_is_not_taken_for_zero():
    with pytest.warns(Notice):
        result = fit([{"correct": 70, "semantic": 35, "unrelated": 2}])
    assert result.table["fits"][0]
    assert result.counts["kind"].to_list() == ["correct", "semantic", "unrelated"]
    assert not fit(frame((70, 35, 0, 2, 0))).table["fits"][0]


def test_a_study_bounds_the_search(study):
    result = fit(frame((28, 0, 0, 0, 0), (8, 3, 3, 1, 13)), study)
    assert result.table["damage"].is_in(["cut", "noise"]).all()
    assert result.table["site"][1] == "memory"
    assert result.table["low"].min() == 0.2
    assert result.table["high"].max() == 0.5
    assert len(result.region) == 2 * 6
    assert any("stops at 0.2" in line for line in result.remarks())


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
