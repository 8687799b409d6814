import numpy as np
import polars as pl
import pytest
from scipy import stats

import semory
from semory import Cohort, InputError, Lesion
from semory.studies.findings.run import findings
from semory.studies.findings.sample import Sample
from semory.studies.findings.ten import _rank_correlation
from semory.tasks.matching import matching


@pytest.fixture(scope="module")
def result():
    return findings(patients=30)


def test_the_bundled_model_shows_the_findings(result):
    assert result.holds[1]
    assert sum(result.holds.values()) >= 9
    assert (result.table["low"] <= result.table["high"]).all()


def test_matching_at_a_tenth_named_is_what_fresh_patients_show(result):
    ours = result.table.filter(measure="matching where naming is 10%")["ours"].item()
    cohorts = [
        Cohort(result.clinic.model, Lesion("memory", s), range(30), 5)
        for s in np.arange(0.3, 0.5, 0.02)
    ]
    nearest = min(cohorts, key=lambda each: abs((each.trials.named == each.targets).mean() - 0.1))
    assert matching(nearest, 10)["near"].mean() == pytest.approx(ours, abs=0.07)


def test_a_sample_counts_what_is_drawn_twice(result):
    course, patients, items = result.clinic.memory, np.array([0, 0, 3]), np.array([1, 5, 5, 9])
    plain = np.nanmean(course.scores["listing shared"][:, patients][:, :, items], axis=(1, 2))
    assert np.allclose(Sample(result.clinic, patients, items).mean(course, "listing shared"), plain)


def test_rank_correlation_is_spearmans():
    values, *rows = np.random.default_rng(0).integers(5, size=(4, 30))
    plain = [stats.spearmanr(values, row > 2).statistic for row in rows]
    assert _rank_correlation(values, np.array(rows) > 2) == pytest.approx(plain)


def test_a_finding_fails_without_its_mechanism():
    holds = findings(patients=4, familiarity_effect=0, carry_over=0, choice_noise=0).holds
    assert [holds[1], holds[4], holds[10]] == [False] * 3


def test_the_command_passes_over_what_the_material_cannot_show(run, tmp_path):
    words = "findings", "--concepts", "3,5", "--patients", 2, "--out", tmp_path
    code, _, error = run(*words)
    assert code == 0
    assert "Finding 4 needs familiarity" in error
    table = pl.read_csv(tmp_path / "findings.csv")
    assert table.columns == ["finding", "measure", "published", "ours", "low", "high", "holds"]
    assert table.filter(pl.col("holds").is_null())["finding"].to_list() == [4, 8]
    assert len(list((tmp_path / "figures").iterdir())) == 2 * 9
    page = (tmp_path / "report.html").read_text()
    assert page.index("Categories can fail apart") < page.index("<svg")
    assert "--overwrite" in run(*words, "--seed", 1)[2]


def test_the_papers_preset_is_refused():
    with pytest.raises(InputError, match="clinical preset"):
        semory.findings(preset="paper")
