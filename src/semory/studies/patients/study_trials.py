"""A lesion study's trials, as simulated patients."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import polars as pl

from semory.attractor.hierarchy import Hierarchy
from semory.core.checks import whole
from semory.core.errors import InputError, listing, notice
from semory.files.patients.records import KINDS
from semory.files.study_file import read_study_file
from semory.studies.patients.simulations import Simulations

if TYPE_CHECKING:
    from semory.studies.lesions.results import LesionResults

StudySource: TypeAlias = "str | os.PathLike[str] | LesionResults"

MOST_SEVERITIES = 201

_MOST_LESIONS = 40_000
_MOST_NAMINGS = 20_000_000
_FEW_NETWORKS, _FEW_LESIONS = 5, 150
_LESION = ["site", "damage", "severity", "network", "repeat"]


def from_study(study: StudySource) -> Simulations:
    """The simulated patients of a study's results, or of its folder."""
    if isinstance(study, str | os.PathLike):
        name, trials, file = os.fspath(study), _trials(Path(study)), Path(study) / "study.toml"
        options = read_study_file(file) if file.is_file() else {}
    elif isinstance(getattr(study, "scan", None), pl.LazyFrame):
        name, trials = "The study", study.scan
        options = study.settings.options() | vars(study.model.settings)
    else:
        raise InputError("study must be a lesion study's results, or its folder.")
    try:
        hierarchy, items, trials = _first_repeats(trials)
        lesions = _scores(trials, hierarchy, options)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        wanted = listing([*_LESION, "concept", "kind"])
        raise InputError(f"{name}: the trials are damaged, or lack one of {wanted}.") from error
    _check_design(lesions, name)
    named = lesions["named"].list.to_array(len(hierarchy.concepts)).to_numpy()
    folder = f" in {name}" if isinstance(study, str | os.PathLike) else ""
    about = {
        "preset": options.get("preset", "paper"),
        "material": f"the material of the study{folder}",
    }
    return Simulations(lesions.drop("named"), items, hierarchy, named, about)


def _trials(folder: Path) -> pl.LazyFrame:
    path = folder / "trials.parquet"
    if not path.is_file():
        cause = "is not finished" if (folder / "unfinished").exists() else "has no trials.parquet"
        raise InputError(f"{folder} {cause}. Give the folder that `semory lesion --out` wrote.")
    return pl.scan_parquet(path.resolve(), glob=False)


def _first_repeats(trials: pl.LazyFrame) -> tuple[Hierarchy, int, pl.LazyFrame]:
    """A study's concepts, the number of its items, and as many of its repeats as a fit needs."""
    first = trials.filter(pl.col("repeat") == 0)
    cells = first.group_by(_LESION).len().collect(engine="streaming")
    groups = first.select("concept", "^(category|domain)$").unique().sort("concept")
    concepts, *levels = groups.collect(engine="streaming").get_columns()
    known = [tuple(level) for level in levels if not level.has_nulls()]
    hierarchy = Hierarchy(tuple(concepts), tuple(known) or (("all",) * len(concepts),))
    repeats = max(1, min(_MOST_LESIONS, _MOST_NAMINGS // len(concepts)) // len(cells))
    return hierarchy, cells["len"][0], trials.filter(pl.col("repeat") < repeats)


def _scores(trials: pl.LazyFrame, hierarchy: Hierarchy, options: dict[str, Any]) -> pl.DataFrame:
    """The rows of `Simulations.lesions`, with a list of how each concept was `named`."""
    groups, choices = len(set(hierarchy.levels[0])), options.get("choices") or 4
    tasks = {
        "matching_near": f"matching/{choices}",
        "matching_any": f"matching/{choices}",
        "association_pictures": "association-pictures/2",
        "association_words": "association-words/2",
        "description_exemplar": "description",
        "fluency_count": "fluency",
        "verification_distinctive": "verification/2",
        **({"sorting_category": f"sorting/{groups}"} if groups > 1 else {}),
    }
    kind, given = pl.col("kind").replace("same-domain", "unrelated"), trials.collect_schema()
    scores = {name: pl.col(column) for column, name in tasks.items() if column in given}
    scores |= {name: kind == name for name in KINDS}
    concepts = trials.group_by(*_LESION, "concept").agg(
        pl.len(), **{name: score.cast(pl.Float64).mean() for name, score in scores.items()}
    )
    weighted = (
        (pl.col(n) * pl.col("len")).sum() / pl.col("len").filter(pl.col(n) >= 0).sum()
        for n in scores
    )
    lesions = (
        concepts.with_columns(pl.col("severity").cast(pl.Float64))
        .collect(engine="streaming")
        .sort(*_LESION, "concept")
        .group_by(_LESION, maintain_order=True)
        .agg(*weighted, named=pl.col("correct").cast(pl.Float32))
    )
    unscored = [name for name in scores if not np.isfinite(lesions[name].to_numpy()).all()]
    second = {"second_site": pl.lit(None, pl.String), "second_severity": pl.lit(None, pl.Float64)}
    return lesions.drop(unscored).with_columns(**second)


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
