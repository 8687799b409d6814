import json
import subprocess
import sys

import pytest

WORDS, ITEMS = "examples/words.csv", "examples/priming_items.csv"


@pytest.fixture
def links(tmp_path):
    path = tmp_path / "links.csv"
    path.write_text("doctor,nurse,9\ndoctor,hospital,1\n")
    return path


def test_a_time_course(run, links):
    assert run("prime", links, "--start", "doctor=100", "--steps", 1, "--format", "csv") == (
        0,
        "node,time,activation\ndoctor,1,50.0\nhospital,1,5.0\nnurse,1,45.0\n",
        "",
    )


def test_several_starts_at_several_times(run, links, tmp_path):
    options = "--steps", 2, "--undirected", "--retention", 0, "--last", "--format", "json"
    (tmp_path / "starts.csv").write_text("node,activation,time\nnurse,10,\nhospital,4,1\n")
    outputs = {
        run("prime", links, *starts, *options)[1]
        for starts in (
            ("--start", "nurse=10", "hospital=4@1"),
            ("--start", "Nurse=10", "--start", "hospital=4@1"),
            ("--starts", tmp_path / "starts.csv"),
        )
    }
    (output,) = outputs
    assert [row["activation"] for row in json.loads(output)] == [4, 1, 9]


def test_each_prime_on_each_channel(run):
    _, out, _ = run(
        "prime", "examples/typed_words.csv", "--each", "cat", "dog", "--node", "hat", "--steps", 1,
        "--channel", "meaning=is_a,chases", "rhymes", "--amount", 8, "--format", "csv",
    )  # fmt: skip
    assert out.split() == [
        "channel,prime,node,time,activation",
        *("meaning,cat,hat,1,0.0", "meaning,dog,hat,1,0.0"),
        *("rhymes,cat,hat,1,4.0", "rhymes,dog,hat,1,0.0"),
    ]


def test_an_experiment(run):
    code, out, err = run("prime", WORDS, "--items", ITEMS, "--format", "csv")
    assert (code, len(out.splitlines())) == (0, 13)
    assert "related less unrelated" in err
    _, out, _ = run("prime", WORDS, "--items", ITEMS, "--effects", "--format", "json")
    (effect,) = json.loads(out)
    assert 0 < effect["low"] < effect["effect"] < effect["high"]
    assert "baseline_mean" in run("prime", WORDS, "--items", ITEMS)[1]


def test_names_stay_text(run, tmp_path):
    path, plot = tmp_path / "links.csv", tmp_path / "plot.svg"
    path.write_text("=1+1,$_a^$ <b>\n")
    _, out, _ = run("prime", path, "--start", "=1+1=4", "--format", "csv", "--plot", plot)
    assert "'=1+1,1,2.0" in out
    assert "$_a^$ &lt;b&gt;" in plot.read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Give one of"),
        (["--start", "doctor"], "NODE=AMOUNT"),
        (["--start", "doctor=-1"], "from 0 up"),
        (["--start", "docter=1"], "Did you mean 'doctor'"),
        (["--start", "doctor=1", "--retention", "50"], "write 0.5"),
        (["--start", "doctor=1", "--retention", "half"], "proportion"),
        (["--start", "doctor=1", "--effects"], "only with --items"),
        (["--start", "doctor=1", "--weight", "FSG"], "no column 'FSG'"),
        (["--items", ITEMS, "--last"], "only with"),
        (["--items", ITEMS, "--target", "targt"], "Did you mean 'target'"),
        (["--items", ITEMS, "--baseline", "unrelatd"], "Did you mean 'unrelated'"),
    ],
)
def test_mistakes_exit_2(run, options, message):
    code, out, err = run("prime", WORDS, *options)
    assert (code, out) == (2, "")
    assert message in err


def test_a_small_job_loads_neither_numba_nor_scipy():
    script = (
        "import sys; from semory.cli import main; from semory.core.kernels import Kernel;"
        f"Kernel.patience = 60; main(['prime', {WORDS!r}, '--start', 'cat=1', '--undirected']);"
        "print({'numba', 'scipy'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.splitlines()[-1] == "set()"
