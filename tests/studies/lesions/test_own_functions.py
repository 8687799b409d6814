"""Studies of a trained model, and with users' own damage, tasks and storage rules."""

import functools
import subprocess
import sys
import textwrap

import numpy as np
import polars as pl
import pytest

import semory
from semory import InputError, Notice, lesion_study
from semory.tasks.matching import matching

DESIGN = {"sites": ["hidden-semantic", "memory"], "severities": [0.5, 0.9], "repeats": 3}


def halve(weights, severity, rng, share=0.5):
    return weights * (1 - severity * (rng.random(weights.shape) < share))


def my_task(cohort):
    """The <b>overlap</b> with the target."""
    overlaps = (cohort.trials.states * cohort.semantics.patterns[cohort.targets]).sum(axis=2)
    right = cohort.trials.named == cohort.targets
    return {"in_units": overlaps, "when_wrong": np.where(right, np.nan, overlaps)}


def projection(patterns):
    return np.linalg.pinv(patterns) @ patterns


OWN = {"damages": ["cut", halve], "tasks": ["naming", my_task]}


@pytest.fixture(scope="module")
def model():
    return semory.train(concepts=(3, 4))


@pytest.fixture
def _no_report(monkeypatch):
    monkeypatch.setattr("semory.report.lesion_study.page", lambda results: "report")


def interrupt(done, total):
    if done >= total / 2:
        raise KeyboardInterrupt


def test_a_study_of_a_model_is_that_of_its_network():
    whole = lesion_study(concepts=(3, 4), networks=1, **DESIGN)
    assert lesion_study(whole.model, **DESIGN).trials.equals(whole.trials)
    assert lesion_study(semory.Study(**DESIGN), model=whole.model).table.equals(whole.table)
    for options, message in (({"networks": 2}, "one network"), ({"hidden": 9}, "trained already")):
        with pytest.raises(InputError, match=message):
            lesion_study(whole.model, **options)
    with pytest.raises(InputError, match="not a Hopfield"):
        lesion_study(whole.model.memory)


def test_an_earlier_lesion_reaches_the_words(model):
    cohort = semory.Cohort(model.lesion("memory", 1), semory.Lesion("input-hidden", 0))
    assert abs((cohort.word_meanings() * model.semantics.patterns).mean()) < 0.2


def test_the_scores_are_those_of_each_lesioned_model(model):
    results = lesion_study(model, **DESIGN, **OWN)
    rows = results.trials.filter(site="hidden-semantic", damage="halve", severity=0.9, repeat=2)
    lesion, seed = semory.Lesion("hidden-semantic", 0.9, halve), results.settings.lesion_seed(0)
    cues = model.lesioned(lesion, seed, 2).pathway.start_states(model.items.inputs)
    states = model.trials_from(cues, lesion, range(2, 3), seed).states[0]
    overlaps = (states * model.semantics.patterns[model.items.concepts]).sum(axis=1)
    assert rows["my_task_in_units"].to_list() == overlaps.tolist()
    cell = {"site": "memory", "damage": "cut", "severity": 0.9}
    means = results.table.filter(task="my_task", **cell).select("measure", "mean").rows()
    trials = results.trials.filter(**cell)
    assert dict(means) == pytest.approx(
        {name: trials[f"my_task_{name}"].mean() for name, _ in means}
    )


def test_built_in_functions_are_their_names_and_can_be_wrapped(model):
    by_name = lesion_study(model, **DESIGN, tasks="matching").trials
    assert lesion_study(model, **DESIGN, tasks=matching).trials.equals(by_name)
    wrapped = lesion_study(model, **DESIGN, tasks=lambda cohort: matching(cohort)["near"]).trials
    assert wrapped["<lambda>_score"].equals(by_name["matching_near"])


def test_a_patients_own_trials_do_not_depend_on_the_cohort(model):
    def noisy(cohort):
        inputs = cohort.inputs + 4 * (cohort.random("noise", *cohort.inputs.shape) - 0.5)
        return (cohort.show("noisy", inputs).named == cohort.targets).mean(axis=1, keepdims=True)

    design = {"sites": "memory", "severities": 0.8, "damages": halve, "tasks": noisy}
    few, many = (lesion_study(model, **design, repeats=n).trials for n in (3, 400))
    assert many.head(len(few)).equals(few)
    assert many["noisy_score"].n_unique() > 3


def test_own_scores_are_not_taken_for_proportions(tmp_path):
    results = lesion_study(concepts=(3, 4), networks=3, **DESIGN, **OWN, out=tmp_path)
    own = results.table.filter(task="my_task", measure="in_units")
    assert (own["low"] <= own["mean"]).all()
    assert own["high"].max() >= own["mean"].max() > 50
    assert results.plot(my_task).axes[0].get_ylim()[1] > own["high"].max()
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "The &lt;b&gt;overlap&lt;/b&gt; with the target." in page
    assert f">{own['mean'][1]:.4g}" in page


def test_functions_need_names_of_their_own(model):
    damages = [functools.partial(halve, share=share) for share in (0.2, 0.8)]
    names = lesion_study(model, **DESIGN, damages=damages).table["damage"].unique().sort()
    assert names.to_list() == ["halve(share=0.2)", "halve(share=0.8)"]
    with pytest.raises(InputError, match="Two functions are called <lambda>"):
        lesion_study(model, tasks=[lambda cohort: 1, lambda cohort: 2])


def overwriting(cohort):
    cohort.trials.states[0] = 1


def naming(cohort):
    return cohort.trials.settled


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tasks": lambda cohort: cohort.targets}, r"shape \(12,\).*\(1, 12\) or \(1, 1\)"),
        ({"tasks": lambda cohort: None}, "returned None"),
        ({"tasks": lambda cohort: {"x": np.full((len(cohort), 1), np.inf)}}, "infinite 'x'"),
        ({"tasks": lambda model, lesion: 1}, r"must take \(cohort\)"),
        ({"tasks": lambda cohort: cohort.settle("half", np.zeros(100))}, r"-1 and \+1"),
        ({"tasks": lambda cohort: cohort.show(cohort.inputs)}, "First give the purpose"),
        ({"tasks": overwriting}, "overwriting tried to change"),
        ({"tasks": naming}, "use the name 'naming'"),
        ({"damages": lambda w, s, rng: w * np.random.default_rng().random()}, "`rng` alone"),
        ({"damages": lambda w, s, rng: w[0]}, "shape"),
    ],
)
def test_a_faulty_function_leaves_the_folder_alone(model, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        lesion_study(model, **DESIGN, **options, out=tmp_path / "study")
    assert not (tmp_path / "study").exists()


def test_a_task_must_give_scores_and_always_the_same_measures(model):
    with pytest.raises(InputError, match="nothing but NaN"):
        lesion_study(model, **DESIGN, tasks=lambda cohort: np.full((len(cohort), 1), np.nan))
    with pytest.raises(InputError, match="always or never"):
        lesion_study(model, **DESIGN, tasks=lambda c: {f"of_{len(c)}": c.trials.settled})


@pytest.mark.usefixtures("_no_report")
def test_the_study_file_says_what_it_needs(model, tmp_path, run):
    results, file = lesion_study(model, **DESIGN, **OWN, out=tmp_path), tmp_path / "study.toml"
    given = "damages=['cut', halve], tasks=['naming', my_task])"
    assert given in file.read_text().splitlines()[1]
    code, _, error = run("lesion", file, "--out", tmp_path / "again")
    assert (code, "'halve', 'my_task'" in error, given in error) == (2, True, True)
    with pytest.raises(InputError, match="your own 'my_task',"):
        lesion_study(file, damages=halve)
    assert lesion_study(file, **OWN, out=tmp_path).trials.equals(results.trials)
    other = functools.wraps(halve)(lambda weights, severity, rng: weights)
    with pytest.warns(Notice, match="'halve' changed"):
        lesion_study(file, **OWN | {"damages": other})


@pytest.mark.usefixtures("_no_report")
def test_a_rule_is_recorded_too(tmp_path):
    results = lesion_study(concepts=(3, 4), networks=2, rule=projection, **DESIGN, out=tmp_path)
    with pytest.raises(InputError, match=r"rule=projection\)"):
        lesion_study(tmp_path / "study.toml")
    assert lesion_study(tmp_path / "study.toml", rule=projection).table.equals(results.table)


@pytest.mark.usefixtures("_no_report")
def test_a_study_resumes_only_with_the_same_functions_and_model(model, tmp_path):
    def defined(share, comment=""):
        """The function as a notebook's cell would define it."""
        names = {"SHARE": share}
        exec(f"{comment}\ndef thin(w, s, rng): return w * (rng.random(w.shape) > s * SHARE)", names)
        return names["thin"]

    hurt, options = model.lesion("input-hidden", 0.2, halve), DESIGN | {"tasks": my_task}
    with pytest.raises(KeyboardInterrupt):
        lesion_study(hurt, damages=defined(0.5), **options, out=tmp_path, progress=interrupt)
    with pytest.raises(InputError, match="before 'thin' changed"):
        lesion_study(hurt, damages=defined(0.6), **options, out=tmp_path)
    with pytest.raises(InputError, match="other work"):
        lesion_study(model, damages=defined(0.5), **options, out=tmp_path)
    first = tmp_path / "unfinished" / "0.arrow"
    pl.read_ipc(first.read_bytes()).with_columns(item=pl.lit("kept")).write_ipc(first)
    again = {"damages": defined(0.5, "# A remark\n"), "tasks": my_task, "out": tmp_path}
    resumed = lesion_study(tmp_path / "study.toml", **again).trials
    assert resumed["item"][0] == "kept"
    whole = lesion_study(hurt, damages=defined(0.5), **options).trials
    assert resumed.drop("item").equals(whole.drop("item"))


def test_the_command_takes_a_saved_model(model, tmp_path, run):
    semory.save(model, tmp_path / "model")
    design = "--site", "memory", "--severity", "0.5", "--task", "naming", "--format", "csv"
    code, out, _ = run("lesion", tmp_path / "model", *design, "--out", tmp_path / "one")
    assert (code, "exemplar" in out) == (0, True)
    again = "lesion", tmp_path / "one" / "study.toml", "--out", tmp_path / "two", "--format", "csv"
    assert run(*again)[1] == out


def test_functions_of_a_script_and_of_its_modules_reach_a_cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "mine.py").write_text(
        "def thin(weights, severity, rng): return weights * (rng.random(weights.shape) > severity)"
    )
    script = """
        import os, sys, numpy, semory, mine
        def process(cohort):
            return numpy.full((len(cohort), 1), os.getpid())
        def projection(patterns):
            return numpy.linalg.pinv(patterns) @ patterns
        design = dict(concepts=(3, 4), rule=projection, damages=mine.thin, tasks=process)
        here = semory.lesion_study(**design).trials
        there = semory.lesion_study(**design, scheduler=sys.argv[1]).trials
        assert there.drop("process_score").equals(here.drop("process_score"))
        assert os.getpid() not in there["process_score"].to_list()
    """
    (tmp_path / "script.py").write_text(textwrap.dedent(script))
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", **loopback
    ) as cluster:
        command = [sys.executable, tmp_path / "script.py", cluster.scheduler_address]
        subprocess.run(command, check=True, timeout=300)
