"""The lesion that best accounts for each patient, and how well it does."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from semory.core.arrays import Array
from semory.core.checks import whole
from semory.core.errors import InputError, listing, suggestion
from semory.core.result import Result
from semory.core.upward import above
from semory.files.patients import KINDS, Patients, read_patients
from semory.studies.patients import simulations
from semory.studies.patients.inference import LEVEL, Estimates, estimate
from semory.studies.patients.likelihood import residuals, share_quantile
from semory.studies.patients.simulations import Simulations, StudySource

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ALPHA = 0.05
_MOST_LEFT_OUT = 0.2
_FAR = 2.5


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PatientFits(Result):
    """A row for each patient: `patient`, `site`, `severity`, `low`, `high` and `fits`.

    `low` and `high` bound the 90% region for site and severity at the best site, and `rivals`
    gives its other sites. `p` tests the fit. Where `fits` is false, `off` names the counts at
    fault. `left_out` counts the responses that the model cannot make. `test` is there for
    repeated tests, and `damage` for a study with several kinds of damage.
    """

    counts: pl.DataFrame
    """Each `kind` as `observed` and `predicted`, with the `low` and `high` of its 90% range, and
    the `residual` in about standard deviations. `row` is the row of `table`, from 1."""
    region: pl.DataFrame
    """Each site's `probability`, and its `low` and `high` where the 90% region reaches it."""

    def remarks(self) -> list[str]:
        """In words: whom no lesion fits and why, and for whom sites cannot be told apart."""
        searched = self.settings["severities"]
        return [
            line for row in self.table.iter_rows(named=True) for line in _remarks(row, searched)
        ]

    def plot(self, *patients: str) -> "Figure":
        """Draw each patient's region and counts, or for more than 8 rows their intervals alone."""
        known = self.table["patient"]
        for name in set(patients) - set(known):
            raise InputError(f"There is no patient {name!r}.{suggestion(str(name), known)}")
        rows = self.table.with_row_index("row", 1)
        chosen = rows.filter(pl.col("patient").is_in(patients)) if patients else rows
        figure: Figure = above("report.patient_fits").fits_figure(chosen, self.counts, self.region)
        return figure


def fit(
    patients: Any,
    study: "StudySource | None" = None,
    *,
    items: int | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    seed: int = 0,
) -> PatientFits:
    """Find the lesion that best fits each patient's picture naming. This is not a diagnosis.

    Args:
        patients: A file, data frame or rows, with counts of `correct`, `semantic`,
            `superordinate`, `unrelated` and `none` for each patient.
        study: A lesion study's results or folder. By default, networks like the one that
            `semory.train()` makes are trained and lesioned, once for each seed in a process.
        items: The number of items in the test, for proportions and percentages.
        columns: What some columns hold, such as `{"Mixed": "semantic"}`: one of the five kinds,
            `other` for a kind that the model cannot make, `patient`, `test`, `items`, `kind`,
            `count` or `ignore`.
        encoding: The code page of a file that is not Unicode.
        seed: The seed of the default networks, and of the items drawn for a short test.
    """
    seed, given = whole(seed, "seed", 0), read_patients(patients, items, columns, encoding)
    simulated = simulations.bundled(seed) if study is None else simulations.from_study(study)
    return fitted(given, simulated, seed)


def fitted(patients: Patients, simulated: Simulations, seed: int) -> PatientFits:
    """Compare patients with some simulations."""
    scored = simulated.scored_as(patients.kinds)
    if len(np.unique(scored.severity)) < 2:
        raise InputError(f"The study's lesions give too few {listing(patients.kinds)} responses.")
    found = estimate(scored, patients.counts, seed)
    curves = pl.DataFrame(simulated.curves, ["site", "damage"], orient="row")
    curves = curves if curves["damage"].n_unique() > 1 else curves.drop("damage")
    labels = patients.labels.with_row_index("row", 1)
    counts = _counts(patients, found, simulated.items)
    region = _long(curves, probability=found.probability, low=found.low, high=found.high)
    best, total = (np.arange(len(labels)), found.curve), patients.counts.sum(axis=1)
    left_out = sum(patients.others.values(), np.zeros_like(total))
    rejected, unmodelled = found.p < _ALPHA, left_out > _MOST_LEFT_OUT * (left_out + total)
    table = labels.with_columns(
        *curves[found.curve],
        severity=found.severity,
        low=found.low[best],
        high=found.high[best],
        fits=~rejected & ~unmodelled,
        p=found.p,
        left_out=left_out,
    )
    for column in (_rivals(region, found), _off(counts, rejected, unmodelled)):
        table = table.join(column, "row", "left", maintain_order="left")
    order = ["patient", "site", "severity", "low", "high", "fits", "test", "damage", "p"]
    order += ["rivals", "off", "left_out"]
    return PatientFits(
        table=table.select(name for name in order if name in table),
        counts=labels.join(counts, "row", maintain_order="left_right"),
        region=labels.join(region, "row", maintain_order="left_right"),
        settings={
            "networks": int(simulated.network.max()) + 1,
            "lesions": len(simulated.counts),
            "items": simulated.items,
            "severities": (float(simulated.severity.min()), float(simulated.severity.max())),
        },
        seed=seed,
    )


def _long(values: pl.DataFrame, **matrices: Array) -> pl.DataFrame:
    """Matrices of patients by some values, as columns beside each `row` and value."""
    rows, places = np.indices(next(iter(matrices.values())).shape).reshape(2, -1)
    columns = {key: matrix.ravel() for key, matrix in matrices.items()}
    cells = pl.DataFrame({"row": (rows + 1).astype(np.uint32), **columns}, nan_to_null=True)
    return cells.select("row", *values[places], *columns)


def _counts(patients: Patients, found: Estimates, model_items: int) -> pl.DataFrame:
    scored = np.isin(KINDS, patients.kinds)
    observed, share, dispersion = (
        each[:, scored] for each in (patients.counts, found.share, found.dispersion)
    )
    share = share / share.sum(axis=1, keepdims=True)
    total = observed.sum(axis=1, keepdims=True)
    items, tail = np.minimum(total, model_items), (1 - LEVEL) / 2
    low, high = (total * share_quantile(items, share, dispersion, q) for q in (tail, 1 - tail))
    made = _long(
        pl.DataFrame({"kind": patients.kinds}),
        observed=observed,
        predicted=total * share,
        low=np.rint(low).astype(np.int64),
        high=np.rint(high).astype(np.int64),
        residual=residuals(observed * items / total, items, share, dispersion),
    )
    if not patients.others:
        return made
    others = np.column_stack(list(patients.others.values()))
    never = _long(
        pl.DataFrame({"kind": list(patients.others)}), observed=others, predicted=others * 0.0
    )
    return pl.concat([made, never], how="diagonal").sort("row", maintain_order=True)


def _rivals(region: pl.DataFrame, found: Estimates) -> pl.DataFrame:
    """The sites other than the best that the region reaches, the most probable first."""
    others = (np.arange(found.low.shape[1]) != found.curve[:, None]).ravel()
    lesion = pl.concat_str(pl.col("^(site|damage)$"), separator=" ")
    words = pl.format("{} {} to {}", lesion, pl.col("low").round(3), pl.col("high").round(3))
    reached = region.filter(others).drop_nulls("low")
    ordered = reached.sort("probability", descending=True, maintain_order=True)
    return ordered.group_by("row").agg(rivals=words.str.join("; "))


def _off(counts: pl.DataFrame, rejected: Array, unmodelled: Array) -> pl.DataFrame:
    """The counts far from their predictions, or else the furthest, and what is never made."""
    size, rows = pl.col("residual").abs(), counts["row"].to_numpy() - 1
    far = (size >= _FAR) | (size == size.max().over("row"))
    never = size.is_null() & (pl.col("observed") > 0)
    predicted = pl.format("predicted {}", pl.col("predicted").round(1))
    reason = pl.when(never).then(pl.lit("never made")).otherwise(predicted)
    words = pl.format("{} {} ({})", "kind", "observed", reason)
    faults = counts.filter((far & pl.lit(rejected[rows])) | (never & pl.lit(unmodelled[rows])))
    ordered = faults.sort(size, "observed", descending=True, nulls_last=True, maintain_order=True)
    return ordered.group_by("row").agg(off=words.str.join("; "))


def _remarks(row: dict[str, Any], searched: tuple[float, float]) -> Iterator[str]:
    who = f"{row['patient']}, test {row['test']}" if row.get("test") else row["patient"]
    if not row["fits"]:
        yield f"{who}: no lesion fits. Off: {row['off']}."
    elif row["rivals"]:
        yield f"{who}: {row['site']} cannot be told apart from {row['rivals']}."
    for bound, edge in zip(("low", "high"), searched, strict=True):
        if 0 < edge < 1 and abs(row[bound] - edge) < 1e-6:
            yield f"{who}: the interval stops at {edge:g} because the study's severities do."
