import csv
import io
import json
import re

import polars as pl
import pytest

from semory.files.pictures.folders import BUNDLED
from semory.studies.replication.experiments import replicate

DEER = BUNDLED / "animals/deer/noto_deer.png"


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_replicate(run, tmp_path):
    code, out, err = run("replicate", "--out", tmp_path, "--seed", 3, "--workers", 2)
    assert (code, "published" in out, "Table 3" in err) == (0, True, True)
    table = pl.read_csv(tmp_path / "comparison.csv")
    assert ",".join(table.columns) == "figure,site,severity,measure,published,ours,low,high"
    result = replicate(3, workers=1)
    assert result.table.equals(table)
    away = result.differences()
    assert away["table1"] < 0.05
    assert away["table3"] < 0.06
    assert table.filter(figure="snakes")["ours"].to_list() == pytest.approx(
        [0.393, 0.197], abs=5e-4
    )
    assert result.conclusions.filter(reading="default")["holds"].all()
    failing = set(result.conclusions.filter(holds=False)["reading"])
    assert {"margin 0", "symmetric cuts, no exemplar bound"} <= failing
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (page.count("<svg"), page.count("<img")) == (5, 5)
    assert not re.findall(r'(?:src|href)="(?!data:|#)', page)
    misses = ((table["ours"] - table["published"]).abs() > 0.05).sum()
    assert page.partition('id="misses"')[2].count('class="miss"') == misses
    assert run("replicate", "--out", tmp_path)[0] == 2
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == page


@pytest.fixture
def model(run, tmp_path):
    code, out, _ = run("train", "--out", tmp_path / "model", "--format", "json")
    assert (code, [row["items"] for row in json.loads(out)]) == (0, ["training", "held-out"])
    return tmp_path / "model"


def test_train_and_name(run, model):
    assert rows(run("name", model, DEER, "--format", "csv")[1]) == [
        {"picture": str(DEER), "response": "deer", "level": "exemplar"}
    ]
    options = "--lesion", "memory=100%", "--lesion", "input-hidden=0.1", "--format", "csv"
    assert rows(run("name", model, DEER, "--target", "deer", *options)[1])[0]["kind"] == "none"
    asking = "name", model, DEER, "--ask", "has(?it, ?what)", "--format", "csv"
    assert "antlers" in [row["answer"] for row in rows(run(*asking)[1])]
    assert [row["answer"] for row in rows(run(*asking, "--lesion", "facts=1")[1])] == [""]
    for wrong, message in (
        (("--lesion", "memory=50"), "write 0.5"),
        (("--lesion", "memory"), "SITE=SEVERITY"),
        (("--target", "dear"), "mean 'deer'"),
        (("missing.png",), "missing.png"),
    ):
        code, _, err = run("name", model, DEER, *wrong)
        assert (code, message in err) == (2, True)


def test_train_spares_a_file_that_is_not_a_model(run, tmp_path):
    (tmp_path / "norms.csv").write_text("mine")
    assert run("train", "--out", tmp_path / "norms.csv")[0] == 2
    assert (tmp_path / "norms.csv").read_text() == "mine"


def test_lesion(run, tmp_path):
    design = "--site", "memory", "input-hidden", "--severity", "0.1,0.4", "--networks", 2
    code, out, _ = run("lesion", *design, "--task", "naming", "--out", tmp_path, "--format", "csv")
    assert code == 0
    assert out == (tmp_path / "summary.csv").read_text()
    assert {"category", "exemplar"} < {row["measure"] for row in rows(out)}
    assert pl.read_parquet(tmp_path / "trials.parquet").height == 2 * 2 * 2 * 10 * 28
    code, _, err = run("lesion", "--severity", "50", "--out", tmp_path / "other")
    assert (code, "0.5" in err, (tmp_path / "other").exists()) == (2, True, False)


def test_lesion_prints_the_tasks_that_were_asked_for(run, tmp_path):
    design = "--concepts", "2,4", "--site", "memory", "--severity", 0, "--networks", 1
    out = run("lesion", *design, "--task", "matching", "--out", tmp_path)[1]
    assert re.search(r"\nMatching\n.* near +far\n.*\nmemory +cut +0 +1 +1\n", out)
    assert "Sorting" not in out
