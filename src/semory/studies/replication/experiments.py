"""Both papers' experiments, beside the figures that they publish."""

import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from semory._version import __version__
from semory.attractor.hopfield import Hopfield
from semory.attractor.lesions import Lesion
from semory.attractor.local_fields import STRONG, local_fields
from semory.attractor.model import AttractorModel
from semory.attractor.patterns import Semantics
from semory.attractor.scoring import KINDS, Criteria
from semory.attractor.training import Trainer
from semory.core.arrays import Array
from semory.core.progress import Progress
from semory.core.result import Result
from semory.core.streams import stream
from semory.core.threads import each, serial_products
from semory.core.upward import above
from semory.files import folders
from semory.files.export import csv_text
from semory.studies.lesions.design import Study
from semory.studies.lesions.summary import across_networks
from semory.studies.replication import examples
from semory.studies.replication.conclusions import DEFAULT, PAPER_SITES, conclusions
from semory.studies.replication.published import PUBLISHED
from semory.tasks.cohort import Cohort
from semory.tasks.listing import listing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SEVERITIES = (0.05, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7)
LOADS = (0.28, 0.56)
DENSITIES = (0.05, 0.1, 0.15, 0.2, 0.3)

_AT_THE_ATTRACTOR = 0.94
"""Table 2 calls a response correct if it goes to an attractor. This lets two bits be wrong."""

_KEYS = ["figure", "site", "severity", "measure"]
_FILES = ("comparison.csv", "lesions.csv", "fields.csv", "report.html")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Replication(Result):
    """`figure`, `site`, `severity`, `measure`, `published`, `ours`, `low` and `high`.

    Values are proportions, or for the snakes activations. Table 4's are the shares of fields above
    1.5. The interval is Student's at 95%, with the network as the unit.
    """

    lesions: pl.DataFrame
    """Experiments 1 and 2 in full, under each `reading` of the paper."""
    fields: pl.DataFrame
    """Experiment 3 in full, by `margin`, `load` and `m`."""
    distributions: dict[str, Array]
    """Every category field and exemplar field at load 0.56 and m = 0.1."""
    conclusions: pl.DataFrame
    """Whether each of the paper's conclusions `holds` under each reading, with the `evidence`."""
    snakes: Result
    hippies: Result
    trainer: Trainer
    """The pictures and their map."""

    def differences(self) -> dict[str, float]:
        """The mean absolute difference from the paper, for each figure."""
        parts = self.table.partition_by("figure", as_dict=True)
        gaps = {str(key[0]): (part["ours"] - part["published"]) for key, part in parts.items()}
        return {figure: float(np.abs(gap.to_numpy()).mean()) for figure, gap in gaps.items()}

    def plot(self) -> "Figure":
        """Draw the lesion curves, with the published points."""
        figure: Figure = above("report.replication").published_figure(self)
        return figure


def replicate(
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Replication:
    """Run Experiments 1 to 3, at 10 networks by 10 lesions a cell, and the multichannel examples.

    Args:
        seed: The seed of everything.
        out: A folder for comparison.csv, lesions.csv, fields.csv and report.html.
        overwrite: Whether to replace other results that the folder holds.
        workers: How many threads to use. The results do not depend on it.
        progress: Called with the networks done and the networks in all.
    """
    study = Study(sites=PAPER_SITES, severities=SEVERITIES, seed=seed)
    progress = progress or (lambda done, total: None)
    if out is None:
        return _run(study, workers, progress)
    with folders.claim(Path(out), f"replication {__version__} {seed}", _FILES, overwrite):
        replication = _run(study, workers, progress)
        tables = map(csv_text, (replication.table, replication.lesions, replication.fields))
        texts = *tables, above("report.replication").page(replication)
        for name, text in zip(_FILES, texts, strict=True):
            folders.write_text(Path(out) / name, text)
    return replication


@serial_products()
def _run(study: Study, workers: int | None, progress: Progress) -> Replication:
    trainer = Trainer.of(study.source.read(), study.settings, study.seed)
    networks = ((trainer.network(number, study.seed), number) for number in range(study.networks))
    rows = []
    for done, cells in enumerate(each(lambda n: list(_lesions(study, *n)), networks, workers), 1):
        rows += cells
        progress(done, study.networks)
    keys = ["reading", "site", "severity", "measure"]
    lesions = across_networks(pl.DataFrame(rows, [*keys, "value"], orient="row"), keys)
    fields, distributions = _fields(study)
    snakes = examples.snakes()
    return Replication(
        table=_comparison(lesions, fields, snakes.table),
        lesions=lesions,
        fields=fields,
        distributions=distributions,
        conclusions=conclusions(lesions, fields),
        snakes=snakes,
        hippies=examples.hippies(),
        trainer=trainer,
        settings=study,
        seed=study.seed,
    )


def _lesions(study: Study, model: AttractorModel, network: int) -> Iterator[tuple[Any, ...]]:
    """Experiments 1 and 2 on one network, under every reading."""
    bare = replace(model, memory=Hopfield.store(model.memory.patterns, margin=0))
    unbounded = replace(model.criteria, bound=np.full(len(model.concepts), -np.inf))
    near = np.full(len(model.concepts), round(_AT_THE_ATTRACTOR * model.memory.units, 6))
    repeats, seed = range(study.repeats), study.lesion_seed(network)
    for lesion in study.lesions():
        both = paper = Cohort(model, lesion, repeats, seed)
        if lesion.site == "memory":
            mutual = Lesion("memory", lesion.severity, "symmetric-cut")
            both = Cohort(model, mutual, repeats, seed)
        readings = {
            DEFAULT: (both, replace(model.criteria, bound=near)),
            "stated criteria": (paper, model.criteria),
            "margin 0": (Cohort(bare, lesion, repeats, seed), model.criteria),
            "symmetric cuts": (both, model.criteria),
            "no exemplar bound": (paper, unbounded),
            "symmetric cuts, no exemplar bound": (both, unbounded),
        }
        for reading, scored in readings.items():
            for measure, value in _measures(*scored).items():
                yield reading, lesion.site, lesion.severity, measure, value


def _measures(cohort: Cohort, criteria: Criteria) -> dict[str, float]:
    trials, hierarchy = cohort.trials, criteria.semantics.hierarchy
    targets = np.tile(cohort.targets, len(cohort))
    named, category = criteria.respond(trials.closeness.reshape(len(targets), -1))
    kinds = criteria.kinds(named, targets)
    shares = {kind: np.mean(kinds == KINDS.index(kind)) for kind in criteria.possible_kinds}
    kept = listing(cohort)
    return {
        "category": np.mean(category == hierarchy.lineage[1, targets]),
        "exemplar": shares.pop("correct"),
        **shares,
        "failed": shares["unrelated"] + shares["none"],
        "unsettled": 1 - trials.settled.mean(),
        "category bits lost": 1 - kept["shared"].mean(),
        "exemplar bits lost": 1 - kept["distinctive"].mean(),
    }


def _fields(study: Study) -> tuple[pl.DataFrame, dict[str, Array]]:
    """Experiment 3: mean fields, the shares of strong ones, and the central cell's fields."""
    rows, central = [], []
    grid = [(1.0, *cell) for cell in itertools.product(LOADS, DENSITIES)] + [(0.0, 0.56, 0.1)]
    for (margin, load, m), network in itertools.product(grid, range(study.networks)):
        seed = int(stream(study.seed, "fields", load, m, network).integers(2**62))
        semantics = Semantics.ultrametric((4, round(25 * load)), m=m, seed=seed)
        found = local_fields(semantics, Hopfield.store(semantics.patterns, margin=margin))
        values = {f"{bits} field": fields.mean() for bits, fields in found.items()}
        values["difference"] = values["category field"] - values["exemplar field"]
        values |= {bits: np.mean(fields > STRONG) for bits, fields in found.items()}
        rows += [(margin, load, m, *pair) for pair in values.items()]
        central += [found] * ((margin, load, m) == (1, 0.56, 0.1))
    keys = ["margin", "load", "m", "measure"]
    table = across_networks(pl.DataFrame(rows, [*keys, "value"], orient="row"), keys, (0, np.inf))
    return table, {bits: np.concatenate([each[bits] for each in central]) for bits in central[0]}


def _comparison(lesions: pl.DataFrame, fields: pl.DataFrame, snakes: pl.DataFrame) -> pl.DataFrame:
    ours = {row[1:4]: row[4:] for row in lesions.filter(reading=DEFAULT).rows()}
    central = fields.filter(margin=1.0, load=0.56, m=0.1)
    ours |= {(None, None, row[3]): row[4:] for row in central.rows()}
    answers = snakes.filter(channel="?z", cycle=10).select("node", "activation")
    ours |= {(None, None, node): (level, level, level) for node, level in answers.rows()}
    rows = [(*row, *ours[row[1:4]]) for row in PUBLISHED]
    return pl.DataFrame(rows, [*_KEYS, "published", "ours", "low", "high"], orient="row")
