"""`semory lesion`."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from semory.cli._model import DEFAULTS, ModelOptions, Words, chosen, listed, share
from semory.cli._terminal import Format, say, show
from semory.core.progress import progress

if TYPE_CHECKING:
    import polars as pl


def lesion(
    pictures: Path | None = None,
    /,
    *,
    out: Path,
    site: Words = None,
    damage: Words = None,
    severity: Words = None,
    progressive: bool | None = None,
    networks: int | None = None,
    repeats: int | None = None,
    task: Words = None,
    choices: int | None = None,
    features: str | None = None,
    retrain: Words = None,
    retrain_epochs: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    by: Literal["category", "domain", "familiarity"] | None = None,
    format: Format = "table",
    options: ModelOptions = DEFAULTS,
) -> None:
    """Damage the attractor model, and test it as patients with semantic dementia are tested.

    If the study is interrupted, the same command goes on from where it stopped.

    Args:
        pictures: A folder of category/concept/picture, a study's TOML file, or a model from
            semory train. The default is the bundled pictures.
        out: The folder for summary.csv, trials.parquet, report.html and study.toml.
        site: input-hidden, hidden-semantic or memory, and with the clinical preset word-semantic
            or semantic-name. Join sites with + to damage them at once. The default is each.
        damage: cut (the default), symmetric-cut, remove, noise or shrink, and with the clinical
            preset trial-noise.
        severity: Proportions, such as 0.1,0.2. The default is 0.05 and 0.1 to 0.7.
        progressive: Let each severity add to the last.
        networks: How many networks to train (10).
        repeats: How many lesions each network gets in each cell (10).
        task: naming, matching, sorting, listing or verification, and with the clinical preset
            description, association, fluency, priming, consistency or cueing. The default is all.
        choices: The number of pictures in matching (4).
        features: Aim the damage at one type of feature in the norms, such as visual.
        retrain: Concepts on which to retrain after each lesion, to measure relearning and transfer.
        retrain_epochs: How long to retrain (50).
        seed: The seed of everything (0).
        workers: How many threads to use. The default is one for each core.
        scheduler: The address of a Dask scheduler to run on.
        overwrite: Replace other results that the folder holds.
        by: Print the summary for each category, domain or level of familiarity.
        format: How to print the summary. A table shows naming, and the tasks that were asked for.
    """
    from semory.studies.lesions.run import lesion_study

    design = chosen(
        sites=listed(site, str, "--site"),
        damages=listed(damage, str, "--damage"),
        severities=listed(severity, share, "--severity"),
        progressive=progressive,
        networks=networks,
        repeats=repeats,
        tasks=listed(task, str, "--task"),
        choices=choices,
        features=features,
        retrain=listed(retrain, str, "--retrain"),
        retrain_epochs=retrain_epochs,
        seed=seed,
    )
    running = chosen(out=out, overwrite=overwrite, workers=workers, scheduler=scheduler)
    with progress("Lesioning") as step:
        results = lesion_study(pictures, progress=step, **running, **design, **options.given())
    table = results.by(by) if by else results.table
    if format == "table":
        asked = ["naming", *(results.settings.tasks if task else ()), "relearning"]
        _show_tasks(table, [name for name in dict.fromkeys(asked) if name in table["task"]], by)
    else:
        show(table, format)
    say(f"The report is {out / 'report.html'}.")


def _show_tasks(summary: "pl.DataFrame", tasks: list[str], by: str | None) -> None:
    """A table for each task, with a column for each of its measures."""
    cell = ["site", "damage", "severity", *([by] if by else [])]
    for task in tasks:
        if task != "naming":
            print(f"\n{task.capitalize()}")
        rows = summary.filter(summary["measure"] != "settled", task=task)
        means = rows.with_columns(rows["mean"].round(3))
        show(means.pivot("measure", index=cell, values="mean"), "table")
