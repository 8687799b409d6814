"""What a fit gives."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from semory.core.errors import InputError, suggestion
from semory.core.result import Result
from semory.core.upward import above
from semory.studies.patients import wording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PARTS = ("counts", "region", "predictions", "course")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PatientFits(Result):
    """A row for each patient and test: `patient`, `site`, `severity`, `low`, `high` and `fits`.

    `verdict` is `no lesion needed` (the site is then `none`), `one site`, `two sites` or `no lesion
    fits`. `low` and `high` bound the 90% region at the best site, and `rivals` gives its other
    sites. Two sites are joined by `+`, and the second has `second_severity`, `second_low` and
    `second_high`. `next_task` would best tell the rivals apart. `p` tests the fit, and where it
    fails `off` names the scores at fault. `left_out` counts the responses that the model cannot
    make. `settings` names the `preset` and the `material`. In the other tables `row` is the row of
    this one, from 1.
    """

    counts: pl.DataFrame
    """Each task or `kind` of response as `observed` and `predicted`, with the `low` and `high` of
    its 90% range, and the `residual` in standard deviations. A task also has its `healthy` score,
    the `healthy_low` that ends the healthy range, and whether these are from `controls`."""
    region: pl.DataFrame
    """Each site's `probability`, and its `low` and `high` where the 90% region reaches it."""
    predictions: pl.DataFrame
    """Each `task` that was not given: the score `predicted` out of `items`, its 90% `low` and
    `high`, and its `separation`, the share of its variance that lies between the sites."""
    course: pl.DataFrame
    """For patients with several tests, the one `site` that best fits them all, its `probability`,
    and at each `test` the `severity`, its 90% `low` and `high`, and whether it `fits`."""

    def remarks(self) -> list[str]:
        """In words: who needs no lesion, whom none fits, and whose sites cannot be told apart."""
        rows, searched = self.table.iter_rows(named=True), self.settings["severities"]
        return [line for row in rows for line in wording.remarks(row, searched)]

    def findings(self, patient: str) -> list[str]:
        """One patient's results in a clinician's words: the course if any, then each test."""
        own = self.only(patient)
        lines = list(wording.course_findings(own.course.to_dicts())) if len(own.course) else []
        for number, fit in enumerate(own.table.to_dicts(), 1):
            parts = (each.filter(row=number).to_dicts() for each in (own.counts, own.region))
            said = list(wording.findings(fit, *parts))
            lines += [f"Test {fit['test']}: {' '.join(said)}"] if len(own.table) > 1 else said
        return lines

    def only(self, *patients: str) -> "PatientFits":
        """The same result for some of the patients."""
        known = self.table["patient"]
        for name in set(patients) - set(known):
            raise InputError(f"There is no patient {name!r}.{suggestion(str(name), known)}")
        chosen = known.is_in(patients)
        renumbered = pl.lit(chosen.cum_sum()).gather(pl.col("row") - 1)
        parts = {
            name: getattr(self, name)
            .filter(pl.col("patient").is_in(patients))
            .with_columns(row=renumbered)
            for name in _PARTS
        }
        return replace(self, table=self.table.filter(chosen), **parts)

    def plot(self, *patients: str) -> "Figure":
        """Draw each patient's region and scores, or for more than 8 rows their intervals alone."""
        chosen = self.only(*patients) if patients else self
        figure: Figure = above("report.patient_fits").fits_figure(chosen)
        return figure

    def plot_course(self, patient: str) -> "Figure":
        """Draw the severity and the scores of a patient with several tests."""
        if not len((own := self.only(patient)).course):
            raise InputError(f"{patient!r} has one test, so there is no course to draw.")
        figure: Figure = above("report.patient_fits").course_figure(own)
        return figure

    def page(self, patient: str) -> str:
        """One patient's page, as HTML that needs no other file."""
        page: str = above("report.patient_pages").page(self.only(patient))
        return page

    def report(self, out: str | os.PathLike[str], overwrite: bool = False) -> Path:
        """Write the tables, and each patient's page and figures. Returns the list of pages."""
        index: Path = above("report.patient_pages").write(self, Path(out), overwrite)
        return index
