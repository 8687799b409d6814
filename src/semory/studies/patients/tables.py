"""A fit's estimates, as the tables of its result."""

import functools
from dataclasses import dataclass

import numpy as np
import polars as pl

from semory.core.arrays import Array
from semory.files.patients.records import Patients
from semory.studies.patients.calibration import ALPHA
from semory.studies.patients.course import course
from semory.studies.patients.grid import Grid
from semory.studies.patients.inference import Estimates
from semory.studies.patients.observations import Observations
from semory.studies.patients.simulations import Simulations
from semory.studies.patients.wording import (
    HEALTHY,
    MISFIT,
    NO_SITE,
    ONE_SITE,
    TWO_SITES,
    site_words,
)

_MOST_LEFT_OUT = 0.2
_FAR = 2.5
_TELLING = 0.1
_COLUMNS = (
    "patient site severity low high fits test damage verdict p second_severity second_low "
    "second_high rivals next_task off left_out preset"
)


@dataclass(frozen=True, eq=False)
class Tables:
    """Makes the tables. In all but `fits`, `row` is the row of `fits`, from 1."""

    patients: Patients
    observed: Observations
    simulated: Simulations
    grid: Grid
    found: Estimates

    def fits(self) -> pl.DataFrame:
        """A row for each time that a patient was tested."""
        found, healthy = self.found, self._healthy
        best, two = (np.arange(len(healthy)), found.account), self.grid.pairs[found.account]
        rejected, bounds = (found.p[best] < ALPHA) & ~healthy, {"severity": found.severity}
        bounds |= {"low": found.low[best], "high": found.high[best]}
        fits = ~rejected & ~self._unmodelled
        verdict = np.select([~fits, healthy, two], [3, 0, 2], 1)
        table = self._labels.with_columns(
            *self._accounts[found.account],
            **{name: np.where(healthy, 0, each[:, 0]) for name, each in bounds.items()},
            **{
                f"second_{n}": _nullable(np.where(two & ~healthy, each[:, 1], np.nan))
                for n, each in bounds.items()
            },
            fits=fits,
            verdict=pl.Series([HEALTHY, ONE_SITE, TWO_SITES, MISFIT])[verdict],
            p=_nullable(np.where(healthy, np.nan, found.p[best])),
            left_out=self._left_out,
            preset=pl.lit(self.simulated.settings["preset"]),
        ).with_columns(site=pl.when(pl.Series(healthy)).then(pl.lit(NO_SITE)).otherwise("site"))
        for column in (self._rivals(), self._next_task(), self._off(rejected)):
            table = table.join(column, "row", "left", maintain_order="left")
        useful = pl.col("rivals").is_not_null() & (pl.col("site") != NO_SITE)
        table = table.with_columns(next_task=pl.when(useful).then("next_task"))
        return table.select(name for name in _COLUMNS.split() if name in table)

    @functools.cached_property
    def counts(self) -> pl.DataFrame:
        """Observed against predicted, on the measures that were taken."""
        taken = self._measures.drop_nulls("observed").drop("separation").rename({"task": "kind"})
        taken = taken.with_columns(pl.col("kind").replace("naming", self.patients.naming))
        taken = pl.concat([taken, self._others.with_columns(predicted=0.0)], how="diagonal_relaxed")
        if (taken["observed"] % 1 == 0).all():
            taken = taken.cast({"observed": pl.Int64})
        return self._labelled(taken)

    @functools.cached_property
    def predictions(self) -> pl.DataFrame:
        """The tasks that were not taken."""
        rest = self._measures.filter(pl.col("observed").is_null(), pl.col("healthy").is_not_null())
        return self._labelled(rest.drop("observed", "residual"))

    @functools.cached_property
    def region(self) -> pl.DataFrame:
        """Each account's probability, and its bounds where the region reaches it."""
        found, pair = self.found, self.grid.pairs
        bounds = {"low": found.low, "high": found.high}
        first = {name: each[..., 0] for name, each in bounds.items()}
        second = {f"second_{n}": np.where(pair, each[..., 1], np.nan) for n, each in bounds.items()}
        accounts = self._accounts.with_columns(
            words=pl.Series(map(site_words, self._accounts["site"]))
        )
        lines = _long(accounts, probability=found.probability, **first, **second)
        return self._labelled(lines.select(pl.exclude("words"), "words"))

    def course(self) -> pl.DataFrame:
        """For patients with several tests: the one site that best fits all, and each severity."""
        tests = self._labels.with_columns(healthy=self._healthy, unmodelled=self._unmodelled)
        return course(tests, self._accounts, self.grid, self.found)

    @functools.cached_property
    def _labels(self) -> pl.DataFrame:
        return self.observed.labels.with_row_index("row", 1)

    @functools.cached_property
    def _accounts(self) -> pl.DataFrame:
        curves = self.simulated.curves
        rows = [
            ("+".join(curves[curve][0] for curve in dict.fromkeys(pair)), curves[pair[0]][1])
            for pair in self.grid.accounts.tolist()
        ]
        accounts = pl.DataFrame(rows, ["site", "damage"], orient="row")
        return accounts if accounts["damage"].n_unique() > 1 else accounts.drop("damage")

    @functools.cached_property
    def _healthy(self) -> Array:
        """Responses that the model cannot make are errors all the same."""
        shares, items = self.observed.shares.copy(), self.observed.items[:, 0]
        shares[:, 0] *= items / (items + self._left_out)
        return self.observed.healthy.within(shares)

    @functools.cached_property
    def _others(self) -> pl.DataFrame:
        rows = pl.DataFrame({"row": self.observed.rows}).with_row_index("fitted", 1)
        others = self.patients.others.join(rows, "row", maintain_order="left")
        return others.drop("row").rename({"fitted": "row"})

    @functools.cached_property
    def _left_out(self) -> Array:
        rows, counts = (self._others[name].to_numpy() for name in ("row", "observed"))
        return np.bincount(rows - 1, counts, len(self._labels)).astype(np.int64)

    @property
    def _unmodelled(self) -> Array:
        """Whether responses that the model cannot make are many, or are all that is wrong."""
        many = self._left_out > _MOST_LEFT_OUT * (self._left_out + self.observed.items[:, 0])
        return np.asarray(
            many | self.observed.healthy.within(self.observed.shares) & ~self._healthy
        )

    @functools.cached_property
    def _measures(self) -> pl.DataFrame:
        """A line for each row and measure, in items."""
        observed, items = self.observed, self.observed.items
        predicted, low, high = np.moveaxis(self._expected(), 2, 0) * items
        names = pl.DataFrame(observed.measures, ["task", "choices"], orient="row")
        lines = _long(
            names.select("task", pl.col("choices").replace(0, None)),
            observed=(observed.shares * items).round(6),
            predicted=predicted,
            low=np.rint(low),
            high=np.rint(high),
            residual=np.where(self._healthy[:, None], np.nan, self.found.residual),
            items=items,
            healthy=observed.healthy.level * items,
            healthy_low=np.ceil(observed.healthy.least * items - 1e-6),
            controls=observed.healthy.controlled,
            separation=self.found.separation,
        )
        lines = lines.with_columns(items=pl.when(pl.col("task") != "fluency").then("items"))
        whole = pl.col("low", "high", "items", "healthy_low").cast(pl.Int64)
        return lines.with_columns(whole).select(pl.exclude("choices"), "choices")

    def _expected(self) -> Array:
        """The fit's predictions, or for whoever needs no lesion the healthy level and its range."""
        observed, (level, _, least) = self.observed, self.observed.healthy
        mix = observed.error_mix
        errors = np.broadcast_arrays((1 - level[:, :1]) * mix, 0, (1 - least[:, :1]) + 0 * mix)
        tasks = level, least, np.minimum(1, 2 * level - least)
        healthy = np.where(np.isnan(level)[..., None], np.stack(errors, -1), np.stack(tasks, -1))
        return np.where(self._healthy[:, None, None], healthy, self.found.expected)

    def _labelled(self, lines: pl.DataFrame) -> pl.DataFrame:
        return self._labels.join(lines.cast({"row": pl.UInt32}), "row", maintain_order="left_right")

    def _rivals(self) -> pl.DataFrame:
        """The other accounts that the region reaches, the most probable first."""
        best = np.arange(len(self._accounts)) == self.found.account[:, None]
        reached = self.region.filter((~best | self._healthy[:, None]).ravel()).drop_nulls("low")
        lesion = pl.concat_str(pl.col("^(site|damage)$"), separator=" ")
        ranges = (
            pl.format("{} to {}", pl.col(f"{site}low").round(3), pl.col(f"{site}high").round(3))
            for site in ("", "second_")
        )
        words = pl.format(
            "{} {}", lesion, pl.concat_str(ranges, separator=" and ", ignore_nulls=True)
        )
        ordered = reached.sort("probability", descending=True, maintain_order=True)
        return ordered.group_by("row").agg(rivals=words.str.join("; "))

    def _next_task(self) -> pl.DataFrame:
        telling = self.predictions.filter(pl.col("separation") >= _TELLING)
        return telling.group_by("row").agg(
            next_task=pl.col("task").get(pl.col("separation").arg_max())
        )

    def _off(self, rejected: Array) -> pl.DataFrame:
        """The counts far from their predictions, or else the furthest, and what is never made."""
        size, rows = pl.col("residual").abs(), self.counts["row"].to_numpy() - 1
        far = (size >= _FAR) | (size == size.max().over("row"))
        never = pl.col("high").is_null() & (pl.col("observed") > 0)
        predicted = pl.format("predicted {}", pl.col("predicted").round(1))
        reason = pl.when(never).then(pl.lit("never made")).otherwise(predicted)
        words = pl.format("{} {} ({})", "kind", "observed", reason)
        faults = self.counts.filter(
            (far & pl.lit(rejected[rows])) | (never & pl.lit(self._unmodelled[rows]))
        )
        ordered = faults.sort(
            size, "observed", descending=True, nulls_last=True, maintain_order=True
        )
        return ordered.group_by("row").agg(off=words.str.join("; "))


def _nullable(values: Array) -> pl.Series:
    return pl.Series(values, nan_to_null=True)


def _long(values: pl.DataFrame, **matrices: Array) -> pl.DataFrame:
    """Matrices of rows by some values, as columns beside each `row` and value."""
    rows, places = np.indices(next(iter(matrices.values())).shape).reshape(2, -1)
    columns = {key: matrix.ravel() for key, matrix in matrices.items()}
    cells = pl.DataFrame({"row": (rows + 1).astype(np.uint32), **columns}, nan_to_null=True)
    return cells.select("row", *values[places], *columns)
