"""`semory fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from semory.cli._table_options import TABLES, TableOptions
from semory.cli._terminal import Format, draw, plain, progress, show

if TYPE_CHECKING:
    from semory.studies.patients.fitting import PatientFits


def fit(
    patients: Path,
    /,
    *,
    study: Path | None = None,
    items: int | None = None,
    only: Annotated[Literal["fits", "counts", "region"] | None, Parameter(name="--show")] = None,
    plot: Path | None = None,
    seed: int = 0,
    format: Format = "table",
    tables: TableOptions = TABLES,
) -> None:
    """Find the lesion that best fits each patient. This is a research tool, not a diagnosis.

    Args:
        patients: A table with a row for each patient, and counts of correct, semantic,
            superordinate, unrelated and none. --column gives a column one of those roles, or other
            (a kind that the model cannot make), patient, test, items, kind or count.
        study: A folder written by semory lesion. By default, the bundled model is lesioned.
        items: The number of items in the test, for a table of proportions or percentages.
        only: Print one table in full: the fits, the observed and predicted counts, or the region
            at each site. With csv or json the default is the fits.
        plot: Draw the fits in this .png, .svg or .pdf file.
        seed: The seed of the bundled model's networks and lesions.
        format: How to print the results.
    """
    from semory.studies.patients import fitting

    with progress("Fitting"):
        result = fitting.fit(patients, study, items=items, seed=seed, **tables.given())
    draw(result.plot, plot)
    if only or format != "table":
        show(result.table if only in (None, "fits") else getattr(result, str(only)), format)
    else:
        _summarise(result)


def _summarise(result: "PatientFits") -> None:
    import polars as pl

    who = result.table.select("^(patient|test)$")
    rest = result.table.drop(*who.columns, "rivals", "off", "left_out")
    show(who.hstack(rest.with_columns(pl.col(pl.Float64).round(3))), "table")
    print("\nObserved (predicted)")
    cell = pl.format("{} ({})", "observed", pl.col("predicted").round().cast(pl.Int64))
    kinds = result.counts.with_columns(cell=cell).partition_by("kind", maintain_order=True)
    # A space keeps a kind apart from a column of the same name.
    show(who.hstack([each["cell"].alias(each["kind"][0] + " ") for each in kinds]), "table")
    if remarks := result.remarks():
        print("", *map(plain, remarks), sep="\n")
