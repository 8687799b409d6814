import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

from semory.cli import COMMANDS

EXAMPLES = Path(__file__).parents[2] / "examples"
PEOPLE = EXAMPLES / "people.csv"


def test_csv_has_the_fixed_columns_at_full_precision(run):
    code, out, err = run(
        "ask", PEOPLE, "--find", "z", "in(?z, park)", "--rule", "spread", "--format", "csv"
    )
    header, first, *_ = out.splitlines()
    assert (code, err, header) == (0, "", "query,rank,answer,exact,met,score")
    assert first.startswith("1,1,hippie,true,1,0.339053")
    assert len(first.rpartition(",")[2]) > 15


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_of_queries(run, tmp_path, encoding):
    path = tmp_path / "queries.txt"
    path.write_bytes("# mine\r\nin(?x, cave)\r\n\r\nin(hippie, ?p)\r\n".encode(encoding))
    _, out, err = run("ask", PEOPLE, "--queries", path, "--top", 2, "--format", "json")
    assert [(row["query"], row["exact"]) for row in json.loads(out)] == [
        (1, True),
        (2, True),
        (2, True),
    ]
    assert "not shown: 1" in err


def test_explanations_in_each_format(run):
    ask = ("ask", PEOPLE, "in(?x, cave), in(?x, bank)", "--explain", "--top", 1, "--format")
    assert "because  in(lawyer, cave)" in run(*ask, "table")[1]
    assert json.loads(run(*ask, "json")[1])[0]["fails"] == ["in(?x, bank)"]
    assert next(csv.DictReader(io.StringIO(run(*ask, "csv")[1])))["facts"] == "in(lawyer, cave)"


def test_names_stay_text(run, tmp_path):
    path = tmp_path / "facts.txt"
    path.write_text('p(a, "=1+1") p(a, "[red]\x1b[2J") p(a, "$\\\\frac{$")')
    ask = ("ask", path, "p(a, ?x)")
    assert "[red]\\x1b[2J" in run(*ask, "--plot", tmp_path / "why.png")[1]
    assert (tmp_path / "why.png").read_bytes().startswith(b"\x89PNG")
    assert ",'=1+1," in run(*ask, "--format", "csv")[1]
    assert "=1+1" in [row["answer"] for row in json.loads(run(*ask, "--format", "json")[1])]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([PEOPLE, "in(?x, prak)"], "Did you mean 'park'"),
        ([PEOPLE], "Give one query"),
        ([PEOPLE, "in(?x, park)", "--top", "-1"], "top"),
        ([PEOPLE, "in(?x, park)", "--cycles", "0"], "cycles"),
        ([PEOPLE, "in(?x, park)", "--rule", "best"], "graded"),
        ([PEOPLE, "in(?x, park)", "--find", "y"], "no variable ?y"),
        (["absent.csv", "in(?x, park)"], "absent.csv"),
    ],
)
def test_a_mistake_exits_2_with_a_message(run, arguments, message):
    code, out, err = run("ask", *arguments)
    assert (code, out) == (2, "")
    assert message in err


def loaded_by(commands):
    script = f"import sys, semory.cli as c; [*map(c.main, {commands})]; print(*sys.modules)"
    output = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return set(output.stdout.splitlines()[-1].split())


def test_help_loads_nothing_heavy():
    modules = loaded_by(
        [["--help"], *([name, "--help"] for group in COMMANDS.values() for name in group)]
    )
    assert "semory.cli.ask" in modules
    assert not modules & {"numpy", "numba", "polars"}


def test_a_small_question_needs_no_compiler():
    modules = loaded_by([["ask", str(PEOPLE), "in(?x, park), in(?x, bank)", "--explain"]])
    assert "polars" in modules
    assert not modules & {"numba", "scipy", "matplotlib"}
