"""`semory replicate`."""

from pathlib import Path

from semory.cli._terminal import Format, say, show
from semory.core.progress import progress


def replicate(
    *,
    out: Path | None = None,
    seed: int = 0,
    workers: int | None = None,
    overwrite: bool = False,
    format: Format = "table",
) -> None:
    """Run both papers' experiments, and compare them with the published figures.

    Args:
        out: The folder for report.html and comparison.csv. The default is replication, or
            replication-N for a seed N other than 0.
        seed: The seed of everything.
        workers: How many threads to use. The default is one for each core.
        overwrite: Replace other results that the folder holds.
        format: How to print the comparison.
    """
    import polars as pl

    from semory.studies.replication import experiments

    out = out or Path(f"replication-{seed}" if seed else "replication")
    with progress("Replicating") as step:
        result = experiments.replicate(seed, out, overwrite, workers, step)
    rounded = result.table.with_columns(pl.col(pl.Float64).round(3))
    show(rounded if format == "table" else result.table, format)
    away = {figure: 100 * gap for figure, gap in result.differences().items()}
    say(
        f"On average we are {away['table1']:.1f} points from Table 1, and {away['table3']:.1f} "
        f"from Table 3. The report is {out / 'report.html'}."
    )
