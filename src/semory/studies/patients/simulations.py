"""Simulated patients, with whom real ones are compared: each is one lesion of one network."""

import functools
import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import polars as pl

from semory.attractor.lesions import Lesion
from semory.attractor.model import AttractorModel
from semory.attractor.settings import Settings
from semory.attractor.training import Trainer
from semory.core.arrays import Array
from semory.core.checks import whole
from semory.core.errors import InputError, listing, notice
from semory.core.streams import stream
from semory.core.threads import check_stop, each, serial_products
from semory.files.material_source import Source
from semory.files.patients import KINDS

if TYPE_CHECKING:
    from semory.studies.lesions.results import LesionResults

StudySource: TypeAlias = "str | os.PathLike[str] | LesionResults"

MOST_SEVERITIES = 201

# Close together near 0, where the first few cuts can cost many names.
_SEVERITIES = (0, 0.002, 0.007, 0.02, *(step / 20 for step in range(1, 14)), 0.75, 0.85, 1)
_MAPS, _NETWORKS_A_MAP, _REPEATS = 8, 3, 3
_MOST_LESIONS = 40_000
_LEAST_SCORED = 0.25
_FEW_NETWORKS, _FEW_LESIONS = 5, 150
_LESION = ["site", "damage", "severity", "network", "repeat"]


@dataclass(frozen=True, eq=False)
class Simulations:
    """The counts of each kind of response under many lesions. A curve is a site and a damage."""

    curves: tuple[tuple[str, str], ...]
    curve: Array
    severity: Array
    network: Array
    counts: Array
    """Lesions by `KINDS`."""
    items: int

    @classmethod
    def of(cls, lesions: pl.DataFrame) -> "Simulations":
        """From a row for each lesion, with its site, damage, severity, network and counts."""
        pairs = lesions.select("site", "damage").rows()
        places = {pair: place for place, pair in enumerate(dict.fromkeys(pairs))}
        counts = lesions.select(KINDS).to_numpy().astype(np.int64)
        return cls(
            tuple(places),
            np.array([places[pair] for pair in pairs]),
            lesions["severity"].to_numpy(),
            np.unique(lesions["network"].to_numpy(), return_inverse=True)[1],
            counts,
            int(counts.sum(axis=1).max()),
        )

    def subset(self, keep: Array) -> "Simulations":
        """Some of the lesions."""
        columns = ("curve", "severity", "network", "counts")
        return replace(self, **{name: getattr(self, name)[keep] for name in columns})

    def scored_as(self, kinds: Collection[str]) -> "Simulations":
        """The counts as a test with only these kinds would give them.

        Such a test takes a superordinate for a semantic error, and leaves out other responses.
        Lesions whose responses it would nearly all leave out cannot stand for its patients.
        """
        counts = self.counts.copy()
        if "superordinate" not in kinds:
            counts[:, KINDS.index("semantic")] += counts[:, KINDS.index("superordinate")]
        counts *= np.isin(KINDS, list(kinds))
        cell = np.unique(self.curve * 2 + self.severity, return_inverse=True)[1]
        scored = np.bincount(cell, counts.sum(axis=1)) / np.bincount(cell) / self.items
        return replace(self, counts=counts).subset((scored[cell] >= _LEAST_SCORED) & counts.any(1))

    def shortened(self, items: int, seed: int) -> "Simulations":
        """The counts on a shorter test, whose items are drawn without replacement."""
        generator, counts = stream(seed, "shorter test", items), np.zeros_like(self.counts)
        rest = self.counts.sum(axis=1)
        wanted = np.minimum(rest, items)
        for kind, have in enumerate(self.counts.T):
            rest = rest - have
            counts[:, kind] = generator.hypergeometric(have, rest, wanted)
            wanted = wanted - counts[:, kind]
        return replace(self, counts=counts)


@functools.lru_cache(maxsize=4, typed=True)
def bundled(seed: int) -> Simulations:
    """Lesion networks like the one that `semory train` makes from the bundled pictures."""
    material = Source().read()

    def lesions(number: int) -> pl.DataFrame:
        own = int(stream(seed, "patient fit", number).integers(2**62))
        trainer = Trainer.of(material, Settings(), own)
        networks = range(number * _NETWORKS_A_MAP, (number + 1) * _NETWORKS_A_MAP)
        return pl.concat(_lesions(trainer.network(network, own), network) for network in networks)

    with serial_products():
        return Simulations.of(pl.concat(each(lesions, range(_MAPS))))


def naming_counts(model: AttractorModel, lesion: Lesion, repeats: int, seed: int) -> Array:
    """How often each of `KINDS` is given, for each repeat of a lesion."""
    kinds = model.response_kinds(lesion, repeats, seed)
    return np.asarray((kinds[..., None] == np.arange(len(KINDS))).sum(axis=1))


def _lesions(model: AttractorModel, network: int) -> pl.DataFrame:
    rows = []
    for site in model.sites:
        for severity in _SEVERITIES:
            check_stop()
            lesion = Lesion(site, severity)
            for counts in naming_counts(model, lesion, _REPEATS, model.seed).tolist():
                rows.append((site, lesion.damage, lesion.severity, network, *counts))
    return pl.DataFrame(rows, [*_LESION[:-1], *KINDS], orient="row")


def from_study(study: StudySource) -> Simulations:
    """The naming trials of a lesion study."""
    if isinstance(study, str | os.PathLike):
        name, trials = os.fspath(study), _trials(Path(study))
    elif isinstance(getattr(study, "scan", None), pl.LazyFrame):
        name, trials = "The study", study.scan
    else:
        raise InputError("study must be a lesion study's results, or its folder.")
    try:
        lesions = _counted(trials)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        wanted = listing([*_LESION, "kind"])
        raise InputError(f"{name}: the trials are damaged, or lack one of {wanted}.") from error
    _check_design(lesions, name)
    return Simulations.of(lesions)


def _trials(folder: Path) -> pl.LazyFrame:
    path = folder / "trials.parquet"
    if not path.is_file():
        cause = "is not finished" if (folder / "unfinished").exists() else "has no trials.parquet"
        raise InputError(f"{folder} {cause}. Give the folder that `semory lesion --out` wrote.")
    return pl.scan_parquet(path.resolve(), glob=False)


def _counted(trials: pl.LazyFrame) -> pl.DataFrame:
    """Each lesion's counts. Of a very large study, the first repeats are enough."""
    cells = trials.filter(pl.col("repeat") == 0).select(_LESION).unique().select(pl.len())
    repeats = max(1, _MOST_LESIONS // max(1, cells.collect(engine="streaming").item()))
    return (
        trials.filter(pl.col("repeat") < repeats)
        .with_columns(pl.col("severity").cast(pl.Float64))
        .with_columns(pl.col("kind").replace("same-domain", "unrelated"))
        .group_by(_LESION)
        .agg((pl.col("kind") == kind).sum().alias(kind) for kind in KINDS)
        .sort(_LESION)
        .collect(engine="streaming")
    )


def _check_design(lesions: pl.DataFrame, name: str) -> None:
    severities, networks = (lesions[column].n_unique() for column in ("severity", "network"))
    whole(max(severities, 1), "The number of the study's severities", most=MOST_SEVERITIES)
    if severities < 2 or networks < 2:
        raise InputError(
            f"{name}: a fit needs 2 or more severities and 2 or more networks, "
            f"and this study has {severities} and {networks}."
        )
    if not lesions["severity"].is_between(0, 1).fill_null(False).all():
        raise InputError(f"{name}: the trials have severities that are not from 0 to 1.")
    in_a_cell = len(lesions) // lesions.n_unique(_LESION[:3])
    if networks < _FEW_NETWORKS or in_a_cell * severities < _FEW_LESIONS:
        notice(
            f"{name} has {networks} networks and {in_a_cell} lesions at each severity, so the "
            "intervals and tests are rough. Use 10 networks and 10 repeats, or more."
        )
