"""From a study's trials to each network's means, and to the summary."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from semory.attractor.hierarchy import MOST_CONCEPTS
from semory.core.arrays import Array
from semory.core.checks import one_of
from semory.core.errors import InputError, listing
from semory.core.user_functions import name_of
from semory.studies.lesions.design import Study
from semory.studies.lesions.trials import Examiner, column
from semory.tasks.battery import QUANTITIES

CELL = ("task", "site", "damage", "severity", "measure")
SPLITS = ("category", "domain", "familiarity")


def totals(rows: pl.DataFrame, examiner: Examiner) -> Array:
    """For each measure, then each kind of error, its total and the trials that it applied to."""
    scores = (rows[column(measure)].to_numpy() for measure in examiner.measures)
    sums = [(np.nansum(each), len(each) - np.isnan(each).sum()) for each in scores]
    errors = [((rows["kind"] == kind).sum(), len(rows)) for kind in examiner.errors]
    return np.array([*sums, *errors], float)


def network_means(
    sums: dict[tuple[int, int], Array], examiner: Examiner, networks: int
) -> pl.DataFrame:
    """Each network's `value` in each cell, from the `totals` of each lesion and network."""
    measures = [*examiner.measures, *(("naming", kind) for kind in examiner.errors)]
    cells = [(each.site, name_of(each.damage), each.severity) for each in examiner.lesions]
    rows = [
        (task, *labels, measure, network, total / count)
        for wanted in examiner.tasks
        for cell, labels in enumerate(cells)
        for place, (task, measure) in enumerate(measures)
        if task == wanted
        for network in range(networks)
        for total, count in [sums[cell, network][place].tolist()]
        if count
    ]
    return pl.DataFrame(rows, [*CELL, "network", "value"], orient="row")


def split_means(trials: pl.LazyFrame, networks: pl.DataFrame, by: str) -> pl.DataFrame:
    """Like `networks`, but within each category, domain, or third of the concepts' familiarity."""
    one_of(by, "way to split a study", SPLITS)
    if by not in (known := splits(trials)):
        others = f" It can be split by {listing(known)}." if known else ""
        raise InputError(f"The study's material gives no {by} to split by.{others}")
    groups = trials.select("concept", by).unique().drop_nulls().sort(by).collect()
    if by == "familiarity":
        third = ((pl.col(by).rank() - 0.5) / pl.len() * 3).floor()
        groups = groups.with_columns(third.replace_strict([0, 1, 2], ["low", "middle", "high"]))
    measures, columns = networks.select("task", "measure").unique(), trials.collect_schema()
    scores = {
        column(each): pl.col(column(each)) if column(each) in columns else pl.col("kind") == each[1]
        for each in measures.rows()
    }
    keys = ["site", "damage", "severity", "network", by]
    means = (
        trials.drop(by)
        .join(groups.lazy(), "concept")
        .group_by(keys)
        .agg(**{name: score.cast(pl.Float64).mean() for name, score in scores.items()})
        .collect(engine="streaming")
        .unpivot(index=keys, variable_name="column")
    )
    cells = networks.drop("value").with_columns(column=pl.format("{}_{}", "task", "measure"))
    order = groups.select(by).unique(maintain_order=True)
    cells = cells.join(order, how="cross", maintain_order="left_right")
    return cells.join(means, [*keys, "column"], maintain_order="left").drop("column")


def splits(trials: pl.LazyFrame) -> list[str]:
    """Those of `SPLITS` that a study's material gives."""
    first = trials.head(MOST_CONCEPTS).collect()
    return [name for name in SPLITS if name in first and first[name].count()]


def summary(networks: pl.DataFrame, study: Study, *by: str) -> pl.DataFrame:
    """Means and intervals. Most built-in measures are proportions, but others may be any number."""
    own = study.own_tasks()
    if empty := own.keys() - set(networks["task"]):
        raise InputError(
            f"{listing(sorted(empty))} returned nothing but NaN, so there are no scores."
        )
    cells = across_networks(networks, [*CELL, *by], (-np.inf, np.inf))
    free = pl.col("task").is_in(list(own)) | pl.col("measure").is_in(QUANTITIES)
    ends = pl.col("low", "high")
    return cells.with_columns(pl.when(free).then(ends).otherwise(ends.clip(0, 1)))


def across_networks(
    table: pl.DataFrame, keys: Sequence[str], bounds: tuple[float, float] = (0, 1)
) -> pl.DataFrame:
    """The `mean` of the networks' `value`s in each cell, with Student's 95% `low` and `high`.

    Trials of one network are alike, so counting them one by one would make an interval too narrow.
    The interval stays within `bounds`. One network has no interval.
    """
    from scipy.special import stdtrit

    cells = table.drop_nulls("value").group_by(keys, maintain_order=True).agg("value")
    values = [np.array(each) for each in cells["value"].to_list()]
    mean, counts = np.array([each.mean() for each in values]), np.array(list(map(len, values)))
    spread = np.array([each.std(ddof=1) if len(each) > 1 else np.nan for each in values])
    reach = stdtrit(counts - 1, 0.975) * spread / np.sqrt(counts)
    low, high = (pl.Series((mean + by).clip(*bounds), nan_to_null=True) for by in (-reach, reach))
    return cells.drop("value").with_columns(mean=mean, low=low, high=high)
