"""Run a lesion study, here or on a cluster, from its start or from where it stopped."""

import itertools
import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from semory.attractor.material import Material
from semory.attractor.model import AttractorModel
from semory.attractor.training import Trainer
from semory.core.arrays import Array
from semory.core.cluster import on_cluster
from semory.core.forks import refuse_if_forked
from semory.core.progress import Progress
from semory.core.threads import each, serial_products
from semory.core.upward import above
from semory.files.pictures.vision_models import pinned
from semory.studies.lesions.design import Study
from semory.studies.lesions.folder import StudyFolder
from semory.studies.lesions.options import chosen_study
from semory.studies.lesions.results import LesionResults
from semory.studies.lesions.summary import network_means, summary, totals
from semory.studies.lesions.trials import Examiner, Part


def lesion_study(
    study: Study | AttractorModel | str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> LesionResults:
    """Train networks, or take a trained one, and test them under many lesions.

    Args:
        study: A `Study`, a TOML file, a trained or saved model, or a folder of pictures. By
            default, the bundled pictures.
        out: A folder for summary.csv, trials.parquet, report.html and study.toml. Trials then stay
            out of memory, and a study that was interrupted goes on from where it stopped.
        overwrite: Whether to replace other results that the folder holds.
        workers: How many threads to use. The default is one for each core.
        scheduler: The address of a Dask scheduler, or a cluster or client, to run on.
        progress: Called with the lesions done and the lesions in all.
        **options: Any field of `Study`, `Source` or `Settings`, such as `sites=["memory"]`,
            `norms="norms.csv"` or `hidden=60`. They take the place of the study's own.
    """
    refuse_if_forked()
    design = chosen_study(study, options)
    material = None if design.trained else design.source.read(design.settings.preset)
    if material:  # A misspelt concept should not wait for the training.
        for concept in design.retrain:
            material.hierarchy.find(concept)
    # Taken before any of the user's functions has run, and changed a value that it keeps.
    identity = "" if out is None else design.identity(material)
    with serial_products():
        # A study that cannot be trained, or whose functions fail, leaves the folder as it was.
        run = _Run(design, material, workers, progress or (lambda done, total: None))
        if out is None:
            return run.finish(scheduler)
        encoder = pinned(material.encoder) if material else None
        with StudyFolder.claim(Path(out), design, identity, overwrite, encoder) as folder:
            run.folder = folder
            results = run.finish(scheduler)
            folder.close(results.table, above("report.lesion_study").page(results))
    return results


class _Run:
    """A study under way. It keeps only each network's totals, and without a folder the trials."""

    def __init__(
        self, study: Study, material: Material | None, workers: int | None, progress: Progress
    ) -> None:
        self.study, self.workers, self.progress = study, workers, progress
        self.trainer = Trainer.of(material, study.settings, study.seed) if material else None
        self.first = self._network(0)
        self.examiner = Examiner.of(study, self.first)
        self.blocks = list(self.first.blocks(study.repeats))
        self.folder: StudyFolder | None = None
        self.sums: dict[tuple[int, int], Array] = {}
        self.done = 0

    def finish(self, scheduler: Any) -> LesionResults:
        """Do the parts that are not yet done, and sum up."""
        start, kept = self._resume(), []
        work, rows_of = self._work(start), self.examiner.rows
        if scheduler is None:
            outcomes = each(lambda job: self._keep(job[1], rows_of(*job)), work, self.workers, 16)
        else:
            outcomes = (self._keep(*done) for done in on_cluster(rows_of, work, scheduler))
        with closing(outcomes):  # type: ignore[type-var]
            for part, sums, rows in outcomes:
                self._count(part, sums)
                kept += rows
        networks = network_means(self.sums, self.examiner, self.study.networks)
        return LesionResults(
            table=summary(networks, self.study),
            networks=networks,
            scan=self.folder.join_parts() if self.folder else pl.concat(kept).lazy(),
            model=self.first,
            settings=self.study,
            seed=self.study.seed,
        )

    def _resume(self) -> int:
        """Count the parts that an earlier run finished, and say how many they are."""
        if not self.folder:
            return 0
        start = self.folder.parts_done()
        parts = itertools.chain.from_iterable(map(self._parts, range(self.study.networks)))
        for part in itertools.islice(parts, start):
            self._count(part, totals(self.folder.read_part(part.number), self.examiner))
        return start

    def _parts(self, network: int) -> Iterator[Part]:
        cells, seed = range(len(self.examiner.lesions)), self.study.lesion_seed(network)
        pairs = enumerate(itertools.product(cells, self.blocks), network * self._parts_a_network)
        return (Part(number, network, seed, *pair) for number, pair in pairs)

    @property
    def _parts_a_network(self) -> int:
        return len(self.examiner.lesions) * len(self.blocks)

    def _work(self, start: int) -> Iterator[tuple[AttractorModel, Part]]:
        networks = range(start // self._parts_a_network, self.study.networks)
        # Training a small network is Python's work, which threads would only share out slowly.
        threads = 1 if self.first.pathway.hidden_semantic.size < 20_000 else self.workers
        models = each(lambda n: self._network(n) if n else self.first, networks, threads)
        for network, model in zip(networks, models, strict=True):
            blind = replace(model, perception=None)  # The items have been through it already.
            yield from ((blind, part) for part in self._parts(network) if part.number >= start)

    def _network(self, number: int) -> AttractorModel:
        model = (
            self.trainer.network(number, self.study.seed) if self.trainer else self.study.trained
        )
        assert model
        return model

    def _keep(self, part: Part, rows: pl.DataFrame) -> tuple[Part, Array, list[pl.DataFrame]]:
        if self.folder:
            self.folder.write_part(part.number, rows)
        return part, totals(rows, self.examiner), [] if self.folder else [rows]

    def _count(self, part: Part, sums: Array) -> None:
        key, lesions = (part.cell, part.network), len(self.examiner.lesions)
        self.sums[key] = self.sums.get(key, 0) + sums
        self.done += len(part.repeats)
        self.progress(self.done, lesions * self.study.networks * self.study.repeats)
