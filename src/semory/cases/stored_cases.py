"""The stored cases, and how near a new case is to each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from semory.cases.columns import Column
from semory.core.arrays import F64, I64, Mask
from semory.core.errors import InputError

SHARPNESS = 24.0


@dataclass(frozen=True, eq=False)
class StoredCases:
    """Cases in an order of their own, so that the order of a file's rows and columns is nothing."""

    columns: tuple[Column, ...]
    cells: F64
    """cases x columns."""
    target: Column
    outcomes: F64
    """Each case's value of the column to predict."""
    names: pl.Series
    naming: tuple[str, ...]
    """The columns that name cases, and so describe no kind of case."""

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def numeric(self) -> Mask:
        return np.array([column.numeric for column in self.columns])

    def distances(self, case: F64, given: I64) -> F64:
        """given x stored cases: 0 where a value is the same, up to 1 where it is far off.

        Where a stored case lacks the value, it is as far off as the others are on average.
        """
        apart = np.minimum(
            np.abs(self._by_column[given] - case[given, None]) / self._scales[given], 1
        )
        lacking = np.isnan(apart)
        apart[lacking] = 0
        usual = apart.sum(axis=1) / np.maximum((~lacking).sum(axis=1), 1)
        return np.where(lacking, usual[:, None], apart)

    def activation(self, case: F64, strengths: F64) -> F64:
        """Each stored case's share, in proportion to exp(-sharpness * weighted mean distance)."""
        given = np.flatnonzero(~np.isnan(case))
        weights = strengths[given, None] / strengths[given].sum()
        distance = (weights * self.distances(case, given)).sum(axis=0)
        raised = np.exp(SHARPNESS * (distance.min() - distance))
        return raised / raised.sum()  # type: ignore[no-any-return]

    def verify(self) -> None:
        sound = (
            self.cells.dtype == self.outcomes.dtype == np.float64
            and self.cells.shape == (len(self.names), len(self.columns))
            and self.outcomes.shape == (len(self.names),)
            and self.cells.size > 0
            and np.isfinite(self.outcomes).all()
            and self.target.holds(self.outcomes)
            and all(map(Column.holds, self.columns, self.cells.T))
        )
        if not sound:
            raise InputError("The stored cases do not match their columns.")

    @cached_property
    def _by_column(self) -> F64:
        return np.ascontiguousarray(self.cells.T)

    @cached_property
    def _scales(self) -> F64:
        """How far apart two values must be to have nothing in common."""
        known = (cells[~np.isnan(cells)] for cells in self._by_column)
        spreads = np.array([cells.std() if len(cells) else 0 for cells in known])
        return np.where(self.numeric & (spreads > 0), 2 * spreads, 1e-9)[:, None]
