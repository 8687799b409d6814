"""Ask one clinical model for all ten findings."""

import hashlib
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from semory._version import __version__
from semory.attractor.model import AttractorModel
from semory.attractor.settings import Settings
from semory.attractor.training import Trainer
from semory.core.checks import whole
from semory.core.errors import InputError
from semory.core.progress import Progress
from semory.core.result import Result
from semory.core.streams import stream
from semory.core.threads import each, serial_products
from semory.core.upward import above
from semory.files import folders
from semory.files.export import csv_text
from semory.files.material.source import Source
from semory.files.material.training import split_options
from semory.studies.findings.courses import Clinic
from semory.studies.findings.sample import Sample
from semory.studies.findings.ten import FINDINGS, NEEDS, Chart, Finding, Measure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RESAMPLES = 200
_MOST_PATIENTS = 100
_WORK = 500_000  # Patients by items by units, beyond which there are fewer patients.
_FILES = ("findings.csv", "report.html", "figures")
_SCHEMA = (
    {"finding": int, "measure": str}
    | dict.fromkeys(("published", "ours", "low", "high"), float)
    | {"holds": bool}
)


@dataclass(frozen=True, eq=False)
class Outcome:
    """One finding, as the model shows it."""

    number: int
    finding: Finding
    lacking: list[str]
    """What the material would need to show it. If anything, the finding is passed over."""
    measures: list[Measure]
    intervals: list[tuple[float, float]]
    chart: Chart | None

    @property
    def holds(self) -> bool | None:
        """Whether every measure is within its pass mark. `None` if it was passed over."""
        return None if self.lacking else all(one.holds for one in self.measures)

    def rows(self) -> list[tuple[object, ...]]:
        if self.lacking:
            return [(self.number, f"passed over: needs {' and '.join(self.lacking)}", *[None] * 5)]
        return [
            (self.number, one.name, one.published, float(one.ours), *interval, one.holds)
            for one, interval in zip(self.measures, self.intervals, strict=True)
        ]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Findings(Result):
    """A row for each measure: `finding`, `measure`, `published`, `ours`, `low`, `high`, `holds`.

    `low` and `high` bound a 95% bootstrap interval, over patients and items. A finding holds if all
    its measures do. One that the material cannot show has a single row, with no values.
    """

    outcomes: tuple[Outcome, ...]
    clinic: Clinic
    """The `model`, and the simulations."""
    bundled: bool
    """Whether the material is the bundled one."""

    @property
    def holds(self) -> dict[int, bool | None]:
        """Whether each finding holds, by its number. `None` if it was passed over."""
        return {outcome.number: outcome.holds for outcome in self.outcomes}

    def plot(self, finding: int | None = None, ax: Any = None) -> "Figure":
        """Draw one finding by its number, or by default every task against memory damage."""
        drawing = above("report.findings")
        chart = drawing.main_chart(self)
        if finding is not None:
            outcome = self.outcomes[whole(finding, "finding", 1, len(FINDINGS)) - 1]
            if not (chart := outcome.chart):
                raise InputError(f"Finding {finding} needs {' and '.join(outcome.lacking)}.")
        figure: Figure = drawing.chart_figure(chart, ax)
        return figure


def findings(
    pictures: Any = None,
    *,
    out: str | os.PathLike[str] | None = None,
    patients: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Findings:
    """Test the clinical model for ten findings from patients, with one set of settings.

    Args:
        pictures: A folder of pictures. By default, the bundled ones with their own norms.
        out: A folder for findings.csv, report.html, and each figure as SVG and PNG.
        patients: How many simulated patients get each lesion. The default is 100, or fewer for
            large material.
        seed: The seed of everything.
        overwrite: Whether to replace other results that the folder holds.
        workers: How many threads to use. The results do not depend on it.
        progress: Called with the findings done and the findings in all.
        **options: Any field of `Source` or `Settings`, such as `norms="norms.csv"`.
    """
    given, chosen = split_options({"pictures": pictures, **options}, Source, Settings)
    chosen = {"preset": "clinical", "learn": "one"} | chosen
    source, settings = Source(**given), Settings(**chosen)
    if not settings.clinical:
        raise InputError(
            "The paper's preset has no word routes, noise or familiarity, so most of the findings "
            "cannot be asked of it. Use the clinical preset."
        )
    material = source.read(settings.preset)
    with serial_products():
        model = Trainer.of(material, settings, seed).network(0, seed)
        clinic = Clinic(model, _patients(model, patients), seed, workers)
        bundled = source.has_pictures and source.pictures is None
        if out is None:
            return _measured(clinic, bundled, progress)
        facts = __version__, settings, material.fingerprint(), clinic.patients, seed
        identity = hashlib.blake2b(repr(facts).encode(), digest_size=16).hexdigest()
        with folders.claim(Path(out), identity, _FILES, overwrite):
            result = _measured(clinic, bundled, progress)
            above("report.findings").write(result, Path(out))
            folders.write_text(Path(out) / "findings.csv", csv_text(result.table))
    return result


def _patients(model: AttractorModel, given: int | None) -> int:
    if given is not None:
        return whole(given, "patients", most=10_000)
    return min(math.ceil(_WORK / (len(model.items) * model.memory.units)), _MOST_PATIENTS)


def _measured(clinic: Clinic, bundled: bool, progress: Progress | None) -> Findings:
    _ = clinic.memory  # Nearly every finding waits for this course, so it gets every thread.
    numbered, outcomes = enumerate(FINDINGS, 1), []
    for outcome in each(lambda job: _outcome(*job, clinic), numbered, clinic.workers, ahead=5):
        outcomes.append(outcome)
        if progress:
            progress(outcome.number, len(FINDINGS))
    rows = [row for outcome in outcomes for row in outcome.rows()]
    return Findings(
        table=pl.DataFrame(rows, _SCHEMA, orient="row").fill_nan(None),
        outcomes=tuple(outcomes),
        clinic=clinic,
        bundled=bundled,
        settings=clinic.model.settings,
        seed=clinic.seed,
    )


def _outcome(number: int, finding: Finding, clinic: Clinic) -> Outcome:
    if lacking := [need for need in finding.needs if not NEEDS[need](clinic)]:
        return Outcome(number, finding, lacking, [], [], None)
    sample, rng = Sample.whole(clinic), stream(clinic.seed, "bootstrap")
    with np.errstate(all="ignore"):  # A ratio to nothing is NaN, and fails.
        measures, chart = finding.measure(sample)
        again = [finding.measure(sample.redrawn(rng))[0] for _ in range(_RESAMPLES)]
    intervals = [
        _interval([other.ours for drawn in again for other in drawn if other.name == one.name])
        for one in measures
    ]
    return Outcome(number, finding, [], measures, intervals, chart)


def _interval(values: list[float]) -> tuple[float, float]:
    known = [value for value in values if math.isfinite(value)] or [math.nan]
    low, high = np.quantile(known, [0.025, 0.975])
    return float(low), float(high)
