"""Run a lesion study: one row for each trial, a summary by network, and a report."""

import functools
import os
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from semory.attractor.hierarchy import Hierarchy
from semory.attractor.lesions import Lesion
from semory.attractor.model import AttractorModel, Items
from semory.attractor.scoring import KINDS
from semory.attractor.training import Trainer
from semory.core.arrays import Array
from semory.core.cluster import on_cluster
from semory.core.threads import each, serial_products
from semory.core.upward import above
from semory.files.material_source import Source
from semory.studies.lesions.design import Study
from semory.studies.lesions.folder import StudyFolder
from semory.studies.lesions.intervals import across_networks
from semory.studies.lesions.results import LesionResults
from semory.tasks import battery as tasks
from semory.tasks.naming import responses

CELL = ("task", "site", "damage", "severity", "measure")

Progress = Callable[[int, int], None]


class Part(NamedTuple):
    """Some repeats of one lesion of one network."""

    study: Study
    network: int
    lesion: Lesion
    repeats: range
    number: int


def lesion_study(
    study: Study | str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> LesionResults:
    """Train networks, lesion them and test them.

    Args:
        study: A `Study`, a TOML file, or a folder of pictures. By default, the bundled pictures.
        out: A folder for summary.csv, trials.parquet, report.html and study.toml. Trials then stay
            out of memory, and a study that was interrupted goes on from where it stopped.
        overwrite: Whether to replace other results that the folder holds.
        workers: How many threads to use. The default is one for each core.
        scheduler: The address of a Dask scheduler, or a cluster object, to run on.
        progress: Called with the lesions done and the lesions in all.
        **options: Any field of `Study`, `Source` or `Settings`, such as `sites=["memory"]`,
            `norms="norms.csv"` or `hidden=60`. They take the place of the study's own.
    """
    design = _design(study, options)
    material = design.source.read()
    for concept in design.retrain:
        material.hierarchy.find(concept)
    with serial_products():
        trainer = Trainer.of(material, design.settings, design.seed)
        # A study that cannot even be trained should leave the folder as it was.
        first = trainer.network(0, design.seed)
        folder = None if out is None else StudyFolder.claim(Path(out), design, material, overwrite)
        run = _Run(design, trainer, first, folder, workers, progress or (lambda done, total: None))
        results = run.finish(scheduler)
    if folder:
        folder.close(results.table, above("report.lesion_study").page(results))
    return results


def score(model: AttractorModel, part: Part) -> tuple[Part, pl.DataFrame]:
    """The rows of one part's trials."""
    study, network, lesion, repeats, _ = part
    with serial_products():
        sitting = tasks.Sitting.of(model, lesion, repeats, study.lesion_seed(network))
        scores = {task: tasks.TASKS[task](sitting) for task in study.tasks[1:]}
        if study.retrain:
            scores["relearning"] = tasks.relearning(sitting, study.retrain, study.retrain_epochs)
    trials, size = sitting.trials, len(model.items) * len(repeats)
    kinds, categories = model.kinds(trials).ravel(), model.semantics.hierarchy.lineage[1]
    columns = {
        "site": pl.Series([lesion.site]).new_from_index(0, size),
        "damage": pl.Series([lesion.damage]).new_from_index(0, size),
        "severity": np.full(size, lesion.severity),
        "network": np.full(size, network, np.int32),
        "repeat": np.arange(repeats.start, repeats.stop, dtype=np.int32).repeat(len(model.items)),
        **_labels(model.items, model.semantics.hierarchy, len(repeats)),
        "response": responses(model, trials.named.ravel())["response"],
        "kind": pl.Series(KINDS)[kinds.astype(np.uint32)],
        "naming_exemplar": kinds == 0,
        "naming_category": (trials.category == categories[model.items.concepts]).ravel(),
        "naming_settled": trials.settled.ravel(),
    }
    for task, measures in scores.items():
        columns |= {f"{task}_{name}": values.ravel() for name, values in measures.items()}
    return part, pl.DataFrame(columns, nan_to_null=True)


@functools.lru_cache(maxsize=4)
def _labels(items: Items, hierarchy: Hierarchy, repeats: int) -> dict[str, pl.Series]:
    """The columns that all of a network's parts share."""
    rows = np.tile(np.arange(len(items)), repeats)
    return {
        "item": pl.Series(items.names)[rows],
        "concept": pl.Series(hierarchy.concepts)[items.concepts[rows]],
        "category": pl.Series(hierarchy.levels[0])[items.concepts[rows]],
    }


class _Run:
    """A study under way. It keeps only each network's sums, and without a folder the trials."""

    def __init__(
        self,
        study: Study,
        trainer: Trainer,
        first: AttractorModel,
        folder: StudyFolder | None,
        workers: int | None,
        progress: Progress,
    ) -> None:
        self.study, self.trainer, self.folder = study, trainer, folder
        self.first, self.workers, self.progress = first, workers, progress
        self.blocks = list(self.first.blocks(study.repeats))
        self.lesions = study.lesions()
        self.sums: dict[tuple[Lesion, int], Array] = {}
        self.measures: list[str] = []
        self.kept: list[pl.DataFrame] = []
        self.done = 0

    def finish(self, scheduler: Any) -> LesionResults:
        """Do the parts that are not yet done, and sum up."""
        start = self.folder.parts_done() if self.folder else 0
        for part in self._parts():
            if not self.folder or part.number >= start:
                break
            self._count(part, _sums(self.folder.read_part(part.number)))
        work = self._work(start)
        if scheduler is None:
            outcomes = each(lambda pair: self._keep(*score(*pair)), work, self.workers, ahead=16)
        else:
            outcomes = (self._keep(*rows) for rows in on_cluster(score, work, scheduler))
        with closing(outcomes):  # type: ignore[type-var]
            for part, sums, rows in outcomes:
                self._count(part, sums)
                self.kept += rows
        networks = self._networks()
        return LesionResults(
            table=across_networks(networks, CELL),
            networks=networks,
            scan=self.folder.join_parts() if self.folder else pl.concat(self.kept).lazy(),
            model=self.first,
            settings=self.study,
            seed=self.study.seed,
        )

    def _parts(self, network: int | None = None) -> Iterator[Part]:
        # A part goes to the workers, who have no use for the material.
        study, share = replace(self.study, source=Source()), len(self.lesions) * len(self.blocks)
        for each_network in range(study.networks) if network is None else [network]:
            pairs = ((lesion, block) for lesion in self.lesions for block in self.blocks)
            for number, pair in enumerate(pairs, each_network * share):
                yield Part(study, each_network, *pair, number)

    def _work(self, start: int) -> Iterator[tuple[AttractorModel, Part]]:
        networks = range(start // (len(self.lesions) * len(self.blocks)), self.study.networks)
        # Training a small network is Python's work, which threads would only share out slowly.
        small = self.first.pathway.hidden_semantic.size < 20_000
        models = each(self._network, networks, 1 if small else self.workers)
        for network, model in zip(networks, models, strict=True):
            yield from ((model, part) for part in self._parts(network) if part.number >= start)

    def _network(self, number: int) -> AttractorModel:
        model = self.trainer.network(number, self.study.seed) if number else self.first
        return replace(model, perception=None)

    def _keep(self, part: Part, rows: pl.DataFrame) -> tuple[Part, "_Sums", list[pl.DataFrame]]:
        if self.folder:
            self.folder.write_part(part.number, rows)
        return part, _sums(rows), [] if self.folder else [rows]

    def _count(self, part: Part, sums: "_Sums") -> None:
        cell, self.measures = (part.lesion, part.network), list(sums)
        self.sums[cell] = self.sums.get(cell, 0) + np.array(list(sums.values()))
        self.done += len(part.repeats)
        self.progress(self.done, len(self.lesions) * self.study.networks * self.study.repeats)

    def _networks(self) -> pl.DataFrame:
        measures = [name.split("_", 1) for name in self.measures]
        rows = [
            (task, lesion.site, lesion.damage, lesion.severity, measure, network, total / count)
            for wanted in dict.fromkeys(task for task, _ in measures)
            for lesion in self.lesions
            for place, (task, measure) in enumerate(measures)
            if task == wanted
            for network in range(self.study.networks)
            for total, count in [self.sums[lesion, network][place].tolist()]
            if count
        ]
        return pl.DataFrame(rows, [*CELL, "network", "value"], orient="row")


_Sums = dict[str, tuple[float, float]]


def _sums(rows: pl.DataFrame) -> _Sums:
    """Each measure's total, and the number of trials to which it applied."""
    scores = {c.name: c.to_numpy() for c in rows.get_columns()[rows.get_column_index("kind") + 1 :]}
    sums = {name: (np.nansum(v), len(v) - np.isnan(v).sum()) for name, v in scores.items()}
    return sums | {
        f"naming_{kind}": (float((rows["kind"] == kind).sum()), len(rows)) for kind in KINDS[1:]
    }


def _design(study: Study | str | os.PathLike[str] | None, options: dict[str, Any]) -> Study:
    if isinstance(study, str | os.PathLike):
        is_file = Path(study).suffix.lower() == ".toml"
        study = Study.read(study) if is_file else Study.of(pictures=study)
    return Study.of(**(study.options() if study else {}) | options)
