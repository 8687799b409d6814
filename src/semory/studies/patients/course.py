"""The course of a patient with several tests: one site for all, and a severity for each."""

import numpy as np
import polars as pl
from scipy.special import softmax

from semory.core.arrays import Array
from semory.core.errors import listing, notice
from semory.studies.patients.calibration import ALPHA
from semory.studies.patients.grid import Grid
from semory.studies.patients.inference import Estimates
from semory.studies.patients.wording import NO_SITE

_DATES = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%B-%Y")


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
    """A patient's tests stay in the file's order, unless all are numbers or clear dates."""
    test = pl.col("test") if "test" in table else pl.lit(None, pl.String)
    date = test.str.extract(r"^(\d{4}\D\d\d?\D\d\d?|\d\d?\D\w+\D\d{4})$").str.replace_all(
        r"\W", "-"
    )
    times = [date.str.to_date(form, strict=False) for form in _DATES]
    readings = [
        pl.when(time.is_not_null().all()).then(time.rank("ordinal")).over("patient")
        for time in (test.cast(pl.Float64, strict=False), *times)
    ]
    ranked = table.with_columns(least=pl.min_horizontal(readings), most=pl.max_horizontal(readings))
    agreed = (pl.col("least") == pl.col("most")).all().over("patient")
    if len(unclear := ranked.filter(~agreed)["patient"].unique(maintain_order=True)):
        notice(
            f"The tests of {listing(unclear)} are in the file's order, since their dates may have "
            "the day or the month first. Write them as 2021-03-10."
        )
    order = pl.min("row").over("patient"), pl.when(agreed).then("least"), "row"
    return ranked.sort(order).drop("least", "most")
