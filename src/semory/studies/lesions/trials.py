"""A study's trials: a row for each item under each lesion, with every task's scores."""

import functools
from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from semory.attractor.lesions import Lesion
from semory.attractor.model import AttractorModel, Items
from semory.attractor.patterns import Semantics
from semory.attractor.scoring import KINDS
from semory.core.arrays import Array
from semory.core.errors import InputError, listing
from semory.core.threads import serial_products
from semory.core.user_functions import Function, name_of
from semory.studies.lesions.design import Study
from semory.tasks.battery import administer
from semory.tasks.cohort import Cohort
from semory.tasks.naming import responses
from semory.tasks.relearning import relearning

Measure = tuple[str, str]
"""A task's name, and the name of one of its measures."""


class Part(NamedTuple):
    """Some repeats of one lesion of one network: the unit of a study's work."""

    number: int
    network: int
    seed: int
    cell: int
    """The lesion's place among the study's."""
    repeats: range


@dataclass(frozen=True, eq=False)
class Examiner:
    """Gives a study's tasks to its lesioned networks. A worker needs no more of the study."""

    lesions: list[Lesion]
    tasks: dict[str, str | Function]
    errors: tuple[str, ...]
    """The kinds of naming error that the material can show."""
    choices: int | None
    measures: tuple[Measure, ...] = ()

    @classmethod
    def of(cls, study: Study, model: AttractorModel) -> "Examiner":
        """Try the study's functions once, to learn their measures and to meet faults early."""
        tasks, lesions = {name_of(task): task for task in study.tasks}, study.lesions()
        if study.retrain:
            treated, epochs = study.retrain, study.retrain_epochs
            tasks["relearning"] = functools.partial(relearning, treated=treated, epochs=epochs)
        middling = study.severities[len(study.severities) // 2]
        for lesion in lesions:
            if callable(lesion.damage) and lesion.severity == middling:
                _check_repeatable(model, lesion)
        examiner = cls(lesions, tasks, model.criteria.possible_kinds[1:], study.choices)
        measures = tuple(examiner._scores(Cohort(model, lesions[0])))
        if twice := [name for name, uses in Counter(map(column, measures)).items() if uses > 1]:
            raise InputError(f"Two tasks' scores would share the column {listing(twice)}.")
        return replace(examiner, measures=measures)

    def rows(self, model: AttractorModel, part: Part) -> pl.DataFrame:
        """The trials of one part."""
        lesion, repeats = self.lesions[part.cell], part.repeats
        cohort, size = Cohort(model, lesion, repeats, part.seed), len(model.items) * len(repeats)
        with serial_products():
            scores = self._scores(cohort)
        if odd := sorted(scores.keys() ^ set(self.measures)):
            task, measure = odd[0]
            raise InputError(f"{task} must give {measure!r} always or never. NaN is for no score.")
        columns = {
            "site": pl.Series([lesion.site]).new_from_index(0, size),
            "damage": pl.Series([name_of(lesion.damage)]).new_from_index(0, size),
            "severity": np.full(size, lesion.severity),
            "network": np.full(size, part.network, np.int32),
            "repeat": np.array(repeats, np.int32).repeat(len(model.items)),
            **_labels(model.items, model.semantics, len(repeats)),
            "response": responses(model, cohort.trials.named.ravel())["response"],
            "kind": pl.Series(KINDS)[model.kinds(cohort.trials).ravel().astype(np.uint32)],
            **{column(measure): scores[measure].ravel() for measure in self.measures},
        }
        return pl.DataFrame(columns, nan_to_null=True)

    def _scores(self, cohort: Cohort) -> dict[Measure, Array]:
        return {
            (name, measure): scores
            for name, task in self.tasks.items()
            for measure, scores in administer(task, cohort, self.choices).items()
        }


def column(measure: Measure) -> str:
    """A measure's column among the trials, such as `matching_near`."""
    return "_".join(measure)


def _check_repeatable(model: AttractorModel, lesion: Lesion) -> None:
    """A patient's damage is worked out anew for each test, so it must come out the same."""
    one, other = (model.lesioned(lesion, 0, 0) for _ in range(2))
    if not all(np.array_equal(one.weights(site), other.weights(site)) for site in lesion.sites):
        raise InputError(
            f"{name_of(lesion.damage)} gave different weights for the same arguments. "
            "Draw its random numbers from `rng` alone."
        )


@functools.lru_cache(maxsize=4)
def _labels(items: Items, semantics: Semantics, repeats: int) -> dict[str, pl.Series]:
    """The columns that all of a network's parts share."""
    rows, hierarchy = np.tile(np.arange(len(items)), repeats), semantics.hierarchy
    groups = dict(zip(("category", "domain"), hierarchy.levels, strict=False))
    known = groups if hierarchy.categorised else {}
    unknown = [None] * len(hierarchy.concepts)
    columns = {
        "item": pl.Series(items.names)[rows],
        "concept": pl.Series(hierarchy.concepts)[items.concepts[rows]],
        **{
            level: pl.Series(known.get(level, unknown), dtype=pl.String)[items.concepts[rows]]
            for level in ("category", "domain")
        },
    }
    if semantics.familiarity is not None:
        ratings = semantics.familiarity[items.concepts[rows]]
        columns["familiarity"] = pl.Series(ratings, nan_to_null=True)
    return columns
