"""Picture naming: as a task of a study, and of whatever a user shows one model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from semory.attractor.model import AttractorModel
from semory.attractor.scoring import KINDS
from semory.core.arrays import Array
from semory.core.errors import InputError
from semory.core.result import Result
from semory.tables.roles import Given
from semory.tasks.cohort import Cohort, Scores
from semory.tasks.stimuli import folder_targets, stimuli


def naming(cohort: Cohort) -> Scores:
    """Whether the response meets the criteria for the item's exemplar, and for its category."""
    trials, categories = cohort.trials, cohort.semantics.hierarchy.lineage[1]
    scores = {"exemplar": trials.named == cohort.targets}
    if cohort.semantics.hierarchy.categorised:
        scores["category"] = trials.category == categories[cohort.targets]
    scores["settled"] = trials.settled
    if cohort.clinical:  # Errors are left out, as they are from people's response times.
        scores["time"] = np.where(scores["exemplar"], trials.time, np.nan)
    return scores


def name(
    model: AttractorModel,
    pictures: Any = None,
    target: str | Sequence[str] | None = None,
    seed: int = 0,
    *,
    columns: Given = None,
    encoding: str | None = None,
) -> Result:
    """Name pictures. The table has `picture`, `response` and `level`, and with a target `kind`.

    Under the clinical preset it also has the settling `time`, in sweeps.

    Args:
        model: A trained model, intact or lesioned.
        pictures: One or a list of what `read_picture` takes, or of folders. For a model of
            vectors, rows of numbers or a table of them. The name of a concept or item stands for
            that item. By default the model names all its items, whose targets it knows.
        target: The concept that every picture shows, or one for each picture. Folders that are
            named after concepts give the targets of their own pictures.
        seed: The seed of the order in which units are updated.
        columns: The roles of some columns in a table of vectors.
        encoding: Its code page, if it is not Unicode.
    """
    if pictures is None:
        pictures = model.items.names
        target = target or [model.concepts[concept] for concept in model.items.concepts]
        labels, inputs = list(pictures), model.items.inputs
    else:
        labels, inputs = stimuli(model, pictures, columns, encoding)
        target = folder_targets(model, pictures, labels) if target is None else target
    trials = model.trials(seed=seed, inputs=inputs)
    named, timed = trials.named[0], {"time": trials.time[0]} if model.settings.clinical else {}
    table = pl.DataFrame({"picture": labels, **responses(model, named), **timed})
    if target is not None:
        wanted = [target] * len(labels) if isinstance(target, str) else list(target)
        if len(wanted) != len(labels):
            raise InputError(f"There are {len(wanted):,} targets for {len(labels):,} pictures.")
        places = {concept: model.semantics.hierarchy.find(concept) for concept in set(wanted)}
        kinds = model.criteria.kinds(named, np.array([places[concept] for concept in wanted]))
        table = table.with_columns(kind=pl.Series(KINDS)[kinds])
    return Result(table=table, settings={"lesions": model.lesions}, seed=seed)


def responses(model: AttractorModel, named: Array) -> dict[str, pl.Series]:
    """The `response` and `level` for places among the hierarchy's nodes."""
    hierarchy = model.semantics.hierarchy
    levels = [hierarchy.level_names[level] for level, _ in hierarchy.nodes]
    words = pl.Series([None, *(word for _, word in hierarchy.nodes)], dtype=pl.String)
    places = pl.Series((named + 1).astype(np.uint32))
    return {"response": words[places], "level": pl.Series(["none", *levels])[places]}
