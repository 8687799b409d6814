import csv
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy import stats

from semory.attractor.hierarchy import Hierarchy
from semory.attractor.lesions import Lesion
from semory.attractor.material import Features, Material
from semory.attractor.settings import Settings
from semory.attractor.training import train
from semory.core.errors import InputError, Notice, SemoryError, TrainingError
from semory.studies.lesions.design import Study
from semory.studies.lesions.run import lesion_study
from semory.studies.lesions.trials import Examiner
from semory.tasks.battery import TASKS
from semory.tasks.cohort import Cohort

SMALL = {"concepts": (3, 4), "severities": [0.3, 0.5], "networks": 3, "repeats": 4, "seed": 7}


@pytest.fixture(scope="module")
def small():
    return lesion_study(**SMALL, workers=1)


@pytest.fixture
def _no_report(monkeypatch):
    monkeypatch.setattr("semory.report.lesion_study.page", lambda results: "report")


def test_shared_rows_are_identical(small):
    assert small.trials.height == 3 * 2 * 3 * 4 * 12
    assert lesion_study(**SMALL, workers=2).trials.equals(small.trials)
    more = lesion_study(**SMALL | {"severities": [0.1, 0.3, 0.5], "repeats": 6, "networks": 4})
    shared = pl.col("severity") > 0.1, pl.col("repeat") < 4, pl.col("network") < 3
    assert more.trials.filter(*shared).equals(small.trials)
    assert not lesion_study(**SMALL | {"seed": 8}).trials.equals(small.trials)


def test_intervals_take_the_network_as_the_unit(small):
    cell = {"site": "hidden-semantic", "severity": 0.5}
    means = small.trials.filter(**cell).group_by("network").agg(pl.mean("listing_shared"))[:, 1]
    expected = means.mean(), *stats.t.interval(0.95, 2, means.mean(), stats.sem(means))
    row = small.table.filter(task="listing", measure="shared", **cell).row(0)
    assert row[5:] == pytest.approx(np.minimum(expected, 1))
    assert lesion_study(**SMALL | {"networks": 1}).table["low"].is_null().all()


def test_the_battery_runs_from_perfect_to_chance():
    table = lesion_study(sites="memory", severities=[0, 0.4, 1], networks=2, repeats=20).table
    intact, hurt, lost = (
        {(row[0], row[4]): row[5] for row in part.rows()} for part in table.partition_by("severity")
    )
    errors = {"semantic", "superordinate", "unrelated", "none"}
    assert all(mean == (measure not in errors) for (_, measure), mean in intact.items())
    for task, easy, hard, chance in (
        ("naming", "category", "exemplar", (0, 0)),
        ("matching", "far", "near", (0.25, 0.25)),
        ("sorting", "category", "exemplar", (0.25, 1 / 28)),
        ("listing", "shared", "distinctive", (0, 0)),
        ("verification", "shared", "distinctive", (0.5, 0.5)),
    ):
        assert hurt[task, easy] > hurt[task, hard] + 0.05
        assert (lost[task, easy], lost[task, hard]) == pytest.approx(chance, abs=0.05)


def test_attributes_and_foils_of_uneven_norms():
    tree = Hierarchy(("cat", "dog", "fox", "owl"), (("beast", "beast", "beast", "bird"),))
    has = np.array([[1, 1, 0, 0, 0], [1, 0, 1, 0, 0], [1, 0, 0, 1, 0], [0, 0, 0, 0, 1]], bool)
    features = Features(("fur", "purrs", "barks", "sly", "flies"), has)
    model = train(Material.words(tree, features), Settings())
    cohort = Cohort(model, Lesion("memory", 0))
    cohort._trials = cohort.show(
        "mistaken", cohort.inputs[[1, 1, 2, 3]]
    )  # The cat looks like a dog.
    scores = {task: TASKS[task](cohort) for task in ("listing", "verification", "matching")}
    assert [each[0, 0] for each in scores["listing"].values()][:3] == [1, 0, 0.5]
    assert [each[0, 0] for each in scores["verification"].values()] == [1, 0.25]
    assert np.isnan(scores["matching"]["near"][0]).tolist() == [False, False, False, True]
    assert np.isnan(scores["listing"]["distinctive"][0, 3])


@pytest.fixture(scope="module")
def sparse():
    random = np.random.default_rng(0)
    has = (random.random((4, 400)) < 0.02).repeat(6, axis=0) | (random.random((24, 400)) < 0.02)
    norms = pl.DataFrame(has.astype(int), [f"f{n}" for n in range(400)], orient="row")
    return norms.select(pl.format("c{}", pl.int_range(24)).alias("concept"), pl.all())


def means(results, task, measure):
    return results.table.filter(task=task, measure=measure)["mean"].to_numpy()


def test_removed_units_stay_silent_and_false_features_count(sparse):
    norms = sparse.with_columns(category=pl.format("k{}", pl.int_range(24) // 6))
    design = {"sites": "memory", "networks": 1, "norms": norms}
    removed = lesion_study(**design, damages="remove", severities=0.1)
    assert means(removed, "naming", "exemplar") > 0.9
    assert means(removed, "listing", "false") < 0.05
    chained = removed.model.lesion("memory", 0.1, "remove").trials().states
    assert 0.03 < np.mean(chained == 0) < 0.2
    cut = lesion_study(**design, severities=[0.3, 0.7, 0.9, 0.995, 1])
    for measure in ("shared", "distinctive"):
        assert (np.diff(means(cut, "listing", measure)) < 0.02).all()
    dense = lesion_study(concepts=(4, 7), sites="memory", damages="remove", severities=0.1)
    assert means(dense, "naming", "category") >= means(dense, "naming", "exemplar") > 0.9


def test_without_categories_no_kind_of_error_is_claimed(sparse, tmp_path):
    with pytest.warns(Notice, match="categor"):
        results = lesion_study(norms=sparse, severities=0.7, networks=1, out=tmp_path)
    assert set(results.trials["kind"]) == {"correct", "unclassified", "none"}
    assert "all" not in results.trials["response"]
    assert not {"category", "semantic", "superordinate", "near"} & set(results.table["measure"])
    with pytest.raises(InputError, match="no category"):
        results.by("category")


def test_summaries_and_plots_split():
    results = lesion_study(**SMALL | {"concepts": (2, 2, 3)})
    cell = {"site": "input-hidden", "severity": 0.5}
    split = results.by("domain").filter(task="naming", measure="same-domain", domain="c2", **cell)
    kinds = results.trials.filter(domain="c2", **cell)["kind"]
    assert split["mean"].item() == pytest.approx((kinds == "same-domain").mean())
    rated = results.scan.with_columns(familiarity=pl.col("concept").rank("dense"))
    thirds = replace(results, scan=rated).by("familiarity")
    assert thirds["familiarity"][:3].to_list() == ["low", "middle", "high"]
    assert len(results.plot("errors", by="domain").axes) == 6
    figure = Figure()
    one, *three = figure.subplots(4)
    assert results.plot(by="category", ax=three) is results.plot(ax=one) is figure
    assert [len(axes.lines) for axes in figure.axes] == [6, 4, 4, 4]
    with pytest.raises(InputError, match="3 Matplotlib axes"):
        results.plot("errors", ax=one)


def test_relearning_is_a_task():
    options = SMALL | {"sites": "hidden-semantic", "severities": 0.8, "tasks": "naming"}
    table = lesion_study(**options, retrain=["c1.1", "c2.1"]).table.filter(task="relearning")
    means = dict(table.select("measure", "mean").rows())
    assert means["treated_after"] > means["treated_before"] + 0.2
    assert len(means) == 4


def test_the_folder_holds_everything_and_reruns(small, tmp_path):
    out = tmp_path / "study[1]"
    results = lesion_study(**SMALL, out=out)
    names = {path.name for path in out.glob("[!.]*")}
    assert names == {"report.html", "study.toml", "summary.csv", "trials.parquet"}
    assert results.trials.equals(small.trials)
    header = (out / "summary.csv").read_text().splitlines()[0]
    assert header == "task,site,damage,severity,measure,mean,low,high"
    assert (out / "report.html").read_text(encoding="utf-8").count("<svg") == 6
    assert lesion_study(out / "study.toml").table.equals(small.table)


def test_names_stay_text_and_frames_are_kept_for_a_rerun(tmp_path):
    norms = {"concept": ["=1+1", "$a^$", "c"], "category": ["<script>", "<script>", "y"]}
    norms |= {"p": [1, 1, 0], "q": [0, 1, 0], "r": [0, 0, 1]}
    design = {"sites": "memory", "severities": 0.9, "networks": 1, "tasks": "naming"}
    results = lesion_study(norms=pl.DataFrame(norms), **design, out=tmp_path)
    assert "<script>" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert set(results.trials["concept"]) == set(norms["concept"])
    assert lesion_study(tmp_path / "study.toml").trials.equals(results.trials)


@pytest.mark.usefixtures("_no_report")
def test_an_interrupted_study_resumes(small, tmp_path, monkeypatch):
    def interrupt(done, total):
        if done >= total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lesion_study(**SMALL, out=tmp_path, workers=1, progress=interrupt)
    assert not (tmp_path / "summary.csv").exists()
    parts, rows = [], Examiner.rows
    monkeypatch.setattr(Examiner, "rows", lambda *given: parts.append(1) or rows(*given))
    results = lesion_study(**SMALL, out=tmp_path)
    assert len(parts) == 9
    assert results.trials.equals(small.trials)
    assert results.table.equals(small.table)


@pytest.mark.usefixtures("_no_report")
def test_a_full_disk_loses_no_trials(small, tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill(done, total):
        if done == total:
            resource.setrlimit(resource.RLIMIT_FSIZE, (1_000, limits[1]))

    try:
        with pytest.raises((SemoryError, OSError), match=r"disk full|too large"):
            lesion_study(**SMALL, out=tmp_path, progress=fill)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not (tmp_path / "trials.parquet").exists()
    assert len(list((tmp_path / "unfinished").iterdir())) == 18
    assert lesion_study(**SMALL, out=tmp_path).trials.equals(small.trials)


@pytest.mark.usefixtures("_no_report")
def test_other_results_are_not_destroyed_unasked(tmp_path):
    lesion_study(**SMALL, out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match="--overwrite"):
        lesion_study(**SMALL | {"seed": 1}, out=tmp_path)
    with pytest.raises(TrainingError):
        lesion_study(**SMALL, hidden=1, out=tmp_path, overwrite=True)
    lesion_study(**SMALL, out=tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    lesion_study(**SMALL | {"severities": 0.2}, out=tmp_path, overwrite=True)
    with (tmp_path / "summary.csv").open() as file:
        assert {row["severity"] for row in csv.DictReader(file)} == {"0.2"}


@pytest.mark.usefixtures("_no_report")
def test_a_users_study_file_keeps_its_comments(tmp_path):
    text = "\ufeff# Mine\r\nConcepts = [2, 3]\r\nsites = 'memory'\r\nnetworks = 1\r\n".encode()
    (tmp_path / "study.toml").write_bytes(text)
    lesion_study(tmp_path / "study.toml", out=tmp_path)
    assert (tmp_path / "study.toml").read_bytes() == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("netwroks = 3", "mean 'networks'"),
        ("severities = [10, 20]", r"write 0\.1"),
        ("repeats = '3'", "whole number"),
        ("sites = [memory]", "line 1"),
        ("norms = 3", "path"),
        ("sites = []", "sites by damages"),
        ("concepts = 4", "concepts"),
        ("norms = []", "path"),
        ("", "no settings"),
    ],
)
def test_bad_study_files(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(InputError, match=rf"study\.toml.*{message}"):
        Study.read(tmp_path / "study.toml")


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(tmp_path):
    distributed = pytest.importorskip("distributed")
    design = SMALL | {"severities": [0.2, 0.3, 0.4, 0.5], "networks": 4}
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, processes=True, **loopback) as cluster:
        address = cluster.scheduler_address
        command = [sys.executable, "-m", "dask", "worker", address, "--no-nanny", "--nthreads", "1"]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        quiet = {"stderr": subprocess.DEVNULL, "cwd": tmp_path, "env": os.environ}
        workers = [subprocess.Popen(command, **quiet) for _ in range(2)]
        try:
            cluster.wait_for_workers(2, timeout=120)

            def kill(done, total):
                if done >= total / 3:
                    workers[0].kill()

            results = lesion_study(**design, scheduler=address, progress=kill)
            assert workers[0].wait(10) != 0
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert results.trials.equals(lesion_study(**design).trials)
