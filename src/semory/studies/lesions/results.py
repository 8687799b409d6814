"""What a lesion study gives."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from semory.attractor.model import AttractorModel
from semory.core.result import Result
from semory.core.upward import above
from semory.core.user_functions import Function, name_of
from semory.studies.lesions.summary import split_means, summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LesionResults(Result):
    """A study's summary: `task`, `site`, `damage`, `severity`, `measure`, `mean`, `low`, `high`.

    The interval is Student's at 95%, with the network as the unit. `settings` is the `Study`.
    """

    networks: pl.DataFrame
    """Each network's `value` in each cell of the summary."""
    scan: pl.LazyFrame
    """The trials, unread, for a study too large to hold in memory."""
    model: AttractorModel
    """The first network, before the study's lesions."""

    @property
    def trials(self) -> pl.DataFrame:
        """One row for each item under each lesion, with its response and every task's scores."""
        return self.scan.collect()

    def by(self, split: str) -> pl.DataFrame:
        """The summary within each `category`, `domain`, or third of the concepts' `familiarity`."""
        return summary(split_means(self.scan, self.networks, split), self.settings, split)

    def plot(
        self, task: str | Function = "naming", by: str | None = None, ax: Any = None
    ) -> "Figure":
        """Draw a task's measures against severity, or with `"errors"` the kinds of response.

        Args:
            task: One of the study's tasks, or `"errors"`.
            by: Draw each `category`, `domain` or level of `familiarity` apart.
            ax: Matplotlib axes to draw on: one for each panel, or one for all the curves.
        """
        figure: Figure = above("report.lesion_study").task_figure(self, name_of(task), by, ax)
        return figure
