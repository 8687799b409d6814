"""The healthy level on each task: that of the controls, or else a default."""

import functools
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import betaln

from semory.core.arrays import Array

DISPERSION = 0.015
"""By default, the correlation between two responses of a healthy person."""

_FALSE_ALARMS = 0.04
_MOST_ITEMS = 2_000
_DEFAULT_WORTH = 4  # The default dispersion counts as so many controls.


class Healthy(NamedTuple):
    """Rows by measures. Everything is a share, and NaN for a kind of error."""

    level: Array
    controlled: Array
    """Whether the level is that of controls."""
    least: Array
    """The lowest score within the healthy range."""

    def within(self, shares: Array) -> Array:
        """Which rows have some task, and every one within its range."""
        tested = np.isfinite(shares) & np.isfinite(self.least)
        return np.asarray(tested.any(axis=1) & ~(shares < self.least - 1e-9).any(axis=1))


def of_controls(controls: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """The `level` and `dispersion` of each group of controls' scores.

    The spread is their `sd` if it is given, and otherwise that between their lines.
    """
    share, items = pl.col("score") / pl.col("items"), pl.col("items").mean()
    level, stated = (
        pl.col("score").sum() / pl.col("items").sum(),
        (pl.col("sd") / pl.col("items")) ** 2,
    )

    def dispersion(variance: pl.Expr) -> pl.Expr:
        return ((variance * items / (level * (1 - level)) - 1) / (items - 1)).fill_nan(None)

    freedom = pl.len() - 1
    seen = dispersion(share.var()).clip(0, 0.5)
    blended = (freedom * seen + _DEFAULT_WORTH * DISPERSION) / (freedom + _DEFAULT_WORTH)
    spread = pl.coalesce(dispersion(stated.mean()).clip(0.001, 0.5), blended, DISPERSION)
    return controls.group_by(keys).agg(level=level, dispersion=spread)


def least_healthy(items: Array, level: Array, dispersion: Array, tasks: Array) -> Array:
    """The share below which a healthy person falls, on any of so many tasks, 1 time in 25."""
    cases = np.column_stack([items.clip(1, _MOST_ITEMS).round(), level, dispersion, tasks])
    return np.array([_least(*case) for case in cases.tolist()])


@functools.lru_cache(maxsize=4_096)
def _least(items: float, level: float, dispersion: float, tasks: float) -> float:
    """A beta-binomial's lower tail. Even controls who made no error can make one."""
    level, size = min(max(level, 0.005), 0.995), 1 / dispersion - 1
    right = np.arange(items + 1)
    wrong = items - right
    log = betaln(right + level * size, wrong + (1 - level) * size) - betaln(right + 1, wrong + 1)
    below = np.exp(log - log.max()).cumsum()
    return float(np.argmax(below / below[-1] > _FALSE_ALARMS / tasks) / items)
