"""`semory fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from semory.cli._model import DEFAULTS, ModelOptions
from semory.cli._terminal import Format, draw, plain, say, show
from semory.core.progress import progress

if TYPE_CHECKING:
    import polars as pl

    from semory.studies.patients.results import PatientFits

Shown = Literal["fits", "counts", "region", "predictions", "course"]


def fit(
    patients: Path,
    /,
    *,
    study: Path | None = None,
    items: int | None = None,
    choices: int | None = None,
    only: Annotated[Shown | None, Parameter(name="--show")] = None,
    out: Path | None = None,
    overwrite: bool = False,
    plot: Path | None = None,
    seed: int = 0,
    format: Format = "table",
    options: ModelOptions = DEFAULTS,
) -> None:
    """Find the lesion that best fits each patient. This is a research tool, not a diagnosis.

    The default preset is clinical. Its simulations are made once, and cached.

    Args:
        patients: A table of patient, task, score and items, with test and choices optional; or of
            patient, target and response; or of counts of correct, semantic, superordinate,
            unrelated and none. Rows of controls set the healthy level. --column also says what
            a task or a kind of response is, as in BNT=naming.
        study: A folder written by semory lesion, to fit in place of new simulations.
        items: The number of items in a test, where the table does not say.
        choices: The number of choices in matching, where the table does not say.
        only: Print one table in full: the fits, the observed and predicted counts, the region at
            each site, the predictions of tasks not given, or the course over repeated tests.
            With csv or json the default is the fits.
        out: A folder for the tables, and for a page and figures for each patient.
        overwrite: Replace other results that the folder holds.
        plot: Draw the fits in this .png, .svg or .pdf file.
        seed: The seed of the simulations.
        format: How to print the results.
    """
    from semory.studies.patients import fitting

    with progress("Fitting") as step:
        given = options.given()
        result = fitting.fit(
            patients, study, items=items, choices=choices, seed=seed, progress=step, **given
        )
        index = result.report(out, overwrite) if out else None
    draw(result.plot, plot)
    if only or format != "table":
        show(result.table if only in (None, "fits") else getattr(result, str(only)), format)
    else:
        _summarise(result)
    if index:
        say(f"The patients' pages are listed in {index}.")


def _summarise(result: "PatientFits") -> None:
    import polars as pl

    def rounded(table: pl.DataFrame) -> pl.DataFrame:
        return table.with_columns(pl.col(pl.Float64).round(3))

    print(
        plain(f"The {result.settings['preset']} preset, on {result.settings['material']}."),
        _healthy_level(result.counts),
        "",
        sep="\n",
    )
    who = result.table.select("^(patient|test)$")
    second = ["second_severity"] * bool(result.table["second_severity"].count())
    lesion = result.table.select(
        "verdict", "^(site|damage)$", "severity", "low", "high", *second, "p"
    )
    show(who.hstack(rounded(lesion)), "table")
    print("\nObserved (predicted)")
    show(who.hstack(_observed_and_predicted(result.counts)), "table")
    if len(result.course):
        print("\nOne site for all of a patient's tests")
        show(rounded(result.course.drop("row")), "table")
    if remarks := result.remarks():
        print("", *map(plain, remarks), sep="\n")


def _healthy_level(counts: "pl.DataFrame") -> str:
    """Where each task's healthy level comes from."""
    import polars as pl

    share = (100 * pl.col("healthy") / pl.col("items")).round().cast(pl.Int64)
    level = pl.coalesce(pl.format("{}%", share), pl.format("{} words", pl.col("healthy").round(1)))
    source = pl.when("controls").then(pl.lit("controls")).otherwise(pl.lit("default"))
    words = counts.drop_nulls("healthy").select(pl.format("{} {} ({})", "kind", level, source))[
        :, 0
    ]
    return f"Healthy level: {', '.join(words.unique(maintain_order=True)) or 'none'}."


def _observed_and_predicted(counts: "pl.DataFrame") -> "pl.DataFrame":
    import polars as pl

    cell = pl.format(
        "{} ({})", pl.col("observed").round(1), pl.col("predicted").round().cast(pl.Int64)
    )
    # A space keeps a kind apart from a column of the same name.
    cells = counts.group_by("row", pl.col("kind") + " ", maintain_order=True).agg(
        cell=cell.str.join(", ")
    )
    return cells.pivot("kind", index="row", values="cell").drop("row")
