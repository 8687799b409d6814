"""The patients and items on which a finding is measured: all of them, or a bootstrap sample."""

from dataclasses import dataclass

import numpy as np

from semory.core.arrays import Array
from semory.studies.findings.courses import Clinic, Course


@dataclass(frozen=True, eq=False)
class Sample:
    """Some of a clinic's patients and items, by their places. Either may be drawn twice."""

    clinic: Clinic
    patients: Array
    items: Array

    @classmethod
    def whole(cls, clinic: Clinic) -> "Sample":
        return cls(clinic, np.arange(clinic.patients), np.arange(len(clinic.model.items)))

    def redrawn(self, rng: np.random.Generator) -> "Sample":
        """As many patients and items again, drawn with replacement."""
        return Sample(
            self.clinic, *(rng.choice(each, len(each)) for each in (self.patients, self.items))
        )

    def mean(self, course: Course, measure: str, only: Array | None = None) -> Array:
        """A measure's mean at each severity, over all the items or `only` some."""
        items = self.items if only is None else self.items[only[self.items]]
        scores = course.scores[measure]
        weights = (
            np.outer(
                np.bincount(self.patients, minlength=scores.shape[1]),
                np.bincount(items, minlength=scores.shape[2]),
            )
            .ravel()
            .astype(float)
        )
        flat = scores.reshape(len(scores), -1)
        counts = (flat == flat) @ weights
        return np.asarray(np.nan_to_num(flat) @ weights / np.where(counts > 0, counts, np.nan))

    def trials(self, course: Course, measure: str) -> Array:
        """A measure's scores: severities by patients by items."""
        return np.asarray(course.scores[measure][:, self.patients][:, :, self.items])

    def by_item(self, course: Course, measure: str) -> Array:
        """A measure's mean for each item: severities by items."""
        return np.asarray(self.trials(course, measure).mean(axis=1))

    def of_items(self, values: Array) -> Array:
        """For each item, its concept's value."""
        return np.asarray(values[self.clinic.model.items.concepts[self.items]])
