"""From a study's trials to each network's means, and to the summary."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from semory.attractor.scoring import KINDS
from semory.core.arrays import Array
from semory.core.errors import InputError, listing
from semory.core.user_functions import name_of
from semory.studies.lesions.design import Study
from semory.studies.lesions.trials import Examiner, Measure, column

CELL = ("task", "site", "damage", "severity", "measure")


def totals(rows: pl.DataFrame, measures: Sequence[Measure]) -> Array:
    """For each measure, then each kind of error, its total and the trials that it applied to."""
    scores = (rows[column(measure)].to_numpy() for measure in measures)
    sums = [(np.nansum(each), len(each) - np.isnan(each).sum()) for each in scores]
    errors = [((rows["kind"] == kind).sum(), len(rows)) for kind in KINDS[1:]]
    return np.array([*sums, *errors], float)


def network_means(
    sums: dict[tuple[int, int], Array], examiner: Examiner, networks: int
) -> pl.DataFrame:
    """Each network's `value` in each cell, from the `totals` of each lesion and network."""
    measures = [*examiner.measures, *(("naming", kind) for kind in KINDS[1:])]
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


def summary(networks: pl.DataFrame, study: Study) -> pl.DataFrame:
    """Means and intervals. Built-in tasks give proportions, but a user's may give any number."""
    own = study.own_tasks()
    if empty := own.keys() - set(networks["task"]):
        raise InputError(
            f"{listing(sorted(empty))} returned nothing but NaN, so there are no scores."
        )
    return pl.concat(
        across_networks(rows, CELL, (-np.inf, np.inf) if rows["task"][0] in own else (0, 1))
        for rows in networks.partition_by("task")
    )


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
