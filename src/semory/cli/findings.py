"""`semory findings`."""

from pathlib import Path

from semory.cli._model import DEFAULTS, ModelOptions, chosen
from semory.cli._terminal import Format, say, show
from semory.core.progress import progress

_VERDICTS = {True: "holds", False: "fails", None: "passed over"}


def findings(
    pictures: Path | None = None,
    /,
    *,
    out: Path = Path("findings"),
    patients: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    overwrite: bool = False,
    format: Format = "table",
    options: ModelOptions = DEFAULTS,
) -> None:
    """Test the clinical model for ten findings from patients.

    Findings that the material cannot show are passed over.

    Args:
        pictures: A folder of pictures. The default is the bundled pictures, with their own norms.
        out: The folder for report.html, findings.csv and the figures.
        patients: How many simulated patients get each lesion (100, or fewer for large material).
        seed: The seed of everything.
        workers: How many threads to use. The default is one for each core.
        overwrite: Replace other results that the folder holds.
        format: How to print the result. A table shows the verdicts alone.
    """
    import polars as pl

    from semory.studies.findings import run

    running = chosen(patients=patients, seed=seed, workers=workers) | options.given()
    with progress("Testing") as step:
        result = run.findings(pictures, out=out, overwrite=overwrite, progress=step, **running)
    rows = [(each.number, each.finding.title, _VERDICTS[each.holds]) for each in result.outcomes]
    verdicts = pl.DataFrame(rows, ["finding", "claim", "verdict"], orient="row")
    show(verdicts if format == "table" else result.table, format)
    for each in result.outcomes:
        if each.lacking:
            say(f"Finding {each.number} needs {' and '.join(each.lacking)}.")
    tested = [holds for holds in result.holds.values() if holds is not None]
    say(f"{sum(tested)} of {len(tested)} hold. The report is {out / 'report.html'}.")
