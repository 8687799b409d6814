"""The course of a patient with several tests: one site for all, and a severity for each."""

import numpy as np
import polars as pl
from scipy.special import softmax

from semory.core.arrays import Array
from semory.studies.patients.calibration import ALPHA
from semory.studies.patients.grid import Grid
from semory.studies.patients.inference import Estimates
from semory.studies.patients.wording import NO_SITE


def course(
    tests: pl.DataFrame, accounts: pl.DataFrame, grid: Grid, found: Estimates
) -> pl.DataFrame:
    """`tests` has each row's labels, and whether it is `healthy` or `unmodelled`."""
    rows = np.flatnonzero(tests["patient"].is_duplicated())
    tests, healthy = tests[rows], pl.col("healthy")
    probability = _shared_site(tests["patient"], found.evidence[rows], grid)
    curve = probability.argmax(axis=1)
    severity, low, high = map(pl.Series, found.along[rows, curve].T)
    table = tests.with_columns(
        *accounts[curve],
        severity=pl.when(healthy).then(0.0).otherwise(severity),
        low=pl.when(healthy).then(0.0).otherwise(low),
        high=high,
        fits=(healthy | pl.Series(found.p[rows, curve] >= ALPHA)) & ~pl.col("unmodelled"),
        probability=probability.max(axis=1),
    )
    site = pl.when(healthy.all().over("patient")).then(pl.lit(NO_SITE)).otherwise("site")
    return _in_order(table.with_columns(site=site).drop("healthy", "unmodelled"))


def _shared_site(patients: pl.Series, evidence: Array, grid: Grid) -> Array:
    """For each test, each curve's probability given all of its patient's tests."""
    patient = patients.rank("dense").to_numpy().astype(int) - 1
    total = np.zeros(evidence.shape)
    np.add.at(total, patient, evidence)
    prior = grid.by_account(np.add, grid.prior)[: grid.curves]
    return np.asarray(softmax(total[patient] + np.log(prior), axis=1))


def _in_order(table: pl.DataFrame) -> pl.DataFrame:
    """A patient's tests stay in the file's order, unless all are numbers or ISO dates."""
    test = pl.col("test") if "test" in table else pl.lit(None, pl.String)
    day = test.str.to_date("%Y-%m-%d", strict=False).cast(pl.Float64)
    time = pl.coalesce(test.cast(pl.Float64, strict=False), day)
    timed = table.with_columns(time=time, first=pl.min("row").over("patient"))
    order = pl.when(pl.col("time").is_not_null().all().over("patient")).then("time")
    return timed.sort("first", order.otherwise("row"), maintain_order=True).drop("time", "first")
