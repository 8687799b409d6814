"""Simulated patients, with whom real ones are compared: each is one lesion of one network."""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from semory.attractor.hierarchy import Hierarchy
from semory.core.arrays import Array
from semory.files.patients.records import KINDS
from semory.studies.patients.measures import FLUENCY_SCALE, TASKS, Measure, with_choices

_LEAST_SCORED = 0.25


@dataclass(frozen=True, eq=False)
class Simulations:
    """Scores under many lesions. A curve is a site and a kind of damage, over all severities."""

    lesions: pl.DataFrame
    """`site`, `damage`, `severity`, `second_site`, `second_severity` and `network`, then each of
    `KINDS` as a share of the responses, and a share for each `Measure.column`."""
    items: int
    hierarchy: Hierarchy
    named: Array
    """Lesions by concepts: the share of each concept's items that were named."""
    settings: dict[str, Any]
    """The `preset` and the `material`, in words."""

    @functools.cached_property
    def curves(self) -> list[tuple[str, str]]:
        return self.lesions.select("site", "damage").unique(maintain_order=True).rows()

    @functools.cached_property
    def curve(self) -> Array:
        """For each lesion, the place of its curve, and that of its second site's or -1."""
        places = {curve: place for place, curve in enumerate(self.curves)}
        rows = self.lesions.select("site", "second_site", "damage").rows()
        return np.array([[places.get((site, kind), -1) for site in sites] for *sites, kind in rows])

    @functools.cached_property
    def severity(self) -> Array:
        return self.lesions.select("severity", "second_severity").fill_null(0).to_numpy()

    @functools.cached_property
    def network(self) -> Array:
        return np.asarray(np.unique(self.lesions["network"].to_numpy(), return_inverse=True)[1])

    @property
    def single(self) -> Array:
        """Which lesions have one site."""
        return np.asarray(self.curve[:, 1] < 0)

    @functools.cached_property
    def tasks(self) -> list[Measure]:
        """The tasks that were given, each first with its usual number of choices."""
        given = [Measure("naming"), *map(Measure.of, self.lesions.columns)]
        return [measure for task in TASKS for measure in given if measure.name == task]

    @property
    def usual(self) -> dict[str, Measure]:
        """Each task with its usual number of choices."""
        return {m.name: next(e for e in self.tasks if e.name == m.name) for m in self.tasks}

    def shares(self, measures: Sequence[Measure], kinds: Collection[str] = KINDS) -> Array:
        """Lesions by measures, on a naming test that counts only some kinds of response.

        Where superordinates are not scored, they are taken for semantic errors.
        """
        responses = {kind: self.lesions[kind].to_numpy() for kind in KINDS}
        if Measure("superordinate") not in measures:
            responses["semantic"] = responses["semantic"] + responses["superordinate"]
        responses["naming"], counted = responses["correct"], np.maximum(self._counted(kinds), 1e-9)
        columns = [
            responses[each.name] / counted if each.name in responses else self._task(each)
            for each in measures
        ]
        return np.asarray(np.column_stack(columns).clip(0, 1))

    def intact(self, measures: Sequence[Measure], kinds: Collection[str] = KINDS) -> Array:
        """The mean shares without a lesion. If none was simulated, they are taken as perfect."""
        if (unharmed := self.single & (self.severity[:, 0] == 0)).any():
            return np.asarray(self.shares(measures, kinds)[unharmed].mean(axis=0))
        return np.array(
            [1 / FLUENCY_SCALE if m.name == "fluency" else m.is_task for m in measures], float
        )

    def scored_as(self, kinds: Collection[str]) -> "Simulations":
        """Without the lesions whose responses a test of these kinds would mostly leave out."""
        counted = self._counted(kinds)
        cell = np.unique(np.hstack([self.curve, self.severity]), axis=0, return_inverse=True)[1]
        keep = ((np.bincount(cell, counted) / np.bincount(cell))[cell] >= _LEAST_SCORED) & (
            counted > 0
        )
        return replace(self, lesions=self.lesions.filter(keep), named=self.named[keep])

    def severity_at(self, curve: int, losses: Array) -> Array:
        """Where a curve has lost these shares of the most that it loses, over all the tasks."""
        own = self.single & (self.curve[:, 0] == curve)
        severities, cell = np.unique(self.severity[own, 0], return_inverse=True)
        scores = np.bincount(cell, self._overall[own]) / np.bincount(cell)
        lost = np.maximum.accumulate(scores[0] - scores) + 1e-6 * severities
        return np.asarray(np.interp(losses * lost[-1], lost, severities))

    def spread(self, curve: int, steps: int) -> Array:
        """Severities at even steps of a scale that is half severity and half what is lost.

        A severity's scale is the model's own, and a site may give way over a narrow range of it.
        """
        own = self.severity[self.single & (self.curve[:, 0] == curve), 0]
        losses = np.linspace(0, 1, 200)
        at = self.severity_at(curve, losses)
        severities = np.union1d(at, own)
        scale = (severities - own.min()) / max(np.ptp(own), 1e-9) + np.interp(
            severities, at, losses
        )
        return np.asarray(np.interp(np.linspace(0, 2, steps), scale, severities).round(6))

    @functools.cached_property
    def _overall(self) -> Array:
        return np.asarray(self.shares(self.tasks).mean(axis=1))

    def _counted(self, kinds: Collection[str]) -> Array:
        counted = {*kinds, *(["superordinate"] if "semantic" in kinds else [])}
        return self.lesions.select(pl.sum_horizontal(k for k in KINDS if k in counted))[
            :, 0
        ].to_numpy()

    def _task(self, measure: Measure) -> Array:
        given = (each for each in self.tasks if each.name == measure.name)
        nearest = min(given, key=lambda each: abs(each.chance - measure.chance))
        scores = self.lesions[nearest.column].to_numpy()
        if measure.name == "fluency":
            mildest = scores[self.single & (self.severity[:, 0] == self.severity[:, 0].min())]
            return np.asarray(scores / max(mildest.mean(), 1e-9) / FLUENCY_SCALE)
        return with_choices(scores, nearest.choices, measure.choices)
