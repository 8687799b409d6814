"""Means and intervals that take the network as the unit."""

from collections.abc import Sequence

import numpy as np
import polars as pl


def across_networks(table: pl.DataFrame, keys: Sequence[str], top: float = 1) -> pl.DataFrame:
    """The `mean` of the networks' `value`s in each cell, with Student's 95% `low` and `high`.

    Trials of one network are alike, so counting them one by one would make an interval too narrow.
    The bounds stay within 0 and `top`. One network has no interval.
    """
    from scipy.special import stdtrit

    cells = table.drop_nulls("value").group_by(keys, maintain_order=True).agg("value")
    values = [np.array(each) for each in cells["value"].to_list()]
    mean, counts = np.array([each.mean() for each in values]), np.array(list(map(len, values)))
    spread = np.array([each.std(ddof=1) if len(each) > 1 else np.nan for each in values])
    reach = stdtrit(counts - 1, 0.975) * spread / np.sqrt(counts)
    low, high = (pl.Series((mean + by).clip(0, top), nan_to_null=True) for by in (-reach, reach))
    return cells.drop("value").with_columns(mean=mean, low=low, high=high)
