import io
import json
from pathlib import Path

import polars as pl
import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "patients.csv"
BATTERY = EXAMPLE.with_name("battery.csv")


def test_csv_begins_with_the_fixed_columns(run):
    code, out, err = run("fit", EXAMPLE, "--format", "csv")
    table = pl.read_csv(io.StringIO(out))
    assert (code, err) == (0, "")
    assert table.columns[:6] == ["patient", "site", "severity", "low", "high", "fits"]
    assert not table["fits"][-1]


def test_the_summary_names_the_model_and_the_healthy_level(run):
    out = run("fit", BATTERY)[1]
    assert out.startswith("The clinical preset, on the bundled pictures.")
    assert "naming 96% (controls)" in out
    assert "Observed (predicted)" in out
    assert "p4, test 2026: no lesion needed." in out


@pytest.mark.parametrize(
    ("name", "rows", "columns"),
    [
        ("counts", 15, {"patient", "kind", "observed", "predicted"}),
        ("region", 75, {"site", "probability", "low"}),
        ("predictions", 25, {"task", "predicted", "low", "high"}),
        ("course", 2, {"test", "site", "severity"}),
    ],
)
def test_the_other_tables(run, name, rows, columns):
    shown = json.loads(run("fit", BATTERY, "--show", name, "--format", "json")[1])
    assert len(shown) == rows
    assert columns <= shown[0].keys()


def test_a_clinics_file(run, tmp_path):
    path = tmp_path / "clinic.csv"
    path.write_text(
        "SubjectID,TestTime,Correct,Semantic.error,Mixed.error,Nonword.error,Unrelated.error\n"
        "=A$1$,0,0.7,0.15,0.05,0.08,0.02\n=A$1$,1,0.9,0.06,0.02,0.02,0\n"
    )
    code, _, err = run("fit", path)
    assert code == 2
    assert "holds proportions" in err
    options = "--items", 100, "--column", "mixed.error=Semantic", "--plot", tmp_path / "fit.svg"
    code, out, err = run("fit", path, *options, "--format", "csv")
    table = pl.read_csv(io.StringIO(out)).select("patient", "test", "left_out")
    assert table.rows() == [("'=A$1$", 0, 8), ("'=A$1$", 1, 2)]
    assert "cannot make 'Nonword.error' responses" in err
    assert "=A$1$, test 1" in (tmp_path / "fit.svg").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--column", "correct"], "NAME=ROLE"),
        (["--study", "nowhere"], "nowhere has no trials.parquet"),
        (["--study", "x", "--preset", "paper"], "A study has its own model"),
        (["--items", "0"], "items must be a whole number"),
        (["--seed=-1"], "seed must be"),
    ],
)
def test_mistakes_exit_2(run, options, message):
    code, out, err = run("fit", EXAMPLE, *options)
    assert (code, out) == (2, "")
    assert message in err
