"""The stored cases, and how strongly a new case activates each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from semory.cases.features import Column, encoded, mention_doubts
from semory.core.arrays import F64, I64, Mask
from semory.core.errors import InputError, listing, notice
from semory.tables.cells import cell_text
from semory.tables.table import Table, folded

MOST_NUMBERED_ANSWERS = 30
"""A column to predict that has more distinct numbers than this is a measurement."""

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

    @classmethod
    def of(
        cls, table: Table, predict: str, ignore: Sequence[str], categorical: Sequence[str]
    ) -> "StoredCases":
        predict, kinds = table.column(predict), {table.column(name) for name in categorical}
        left_out = {predict, *map(table.column, ignore)}
        table = _answered(table, predict)
        used = [name for name in table.columns if name not in left_out]
        if not used:
            raise InputError(f"{table.source} has no column to predict {predict!r} from.")
        naming = [name for name in table.columns if name != predict and _names_cases(table, name)]
        columns = [
            Column.of(table, name, name in {*kinds, *naming}) for name in sorted(used, key=folded)
        ]
        table, target, outcomes = _target(table, Column.of(table, predict, predict in kinds))
        mention_doubts(table.source, [target, *(c for c in columns if c.name not in naming)])
        cells = encoded(table, columns)
        order = np.lexsort([*cells.T, outcomes])
        names = f"{table.unit} " + pl.Series(table.lines).cast(pl.String)
        names = table.cells[naming[0]].fill_null(names) if naming else names
        return cls(
            tuple(columns), cells[order], target, outcomes[order], names[order], tuple(naming)
        )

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
        spreads = [
            np.std(cells[~np.isnan(cells)]) if np.isfinite(cells).any() else 0
            for cells in self._by_column
        ]
        return np.where(self.numeric & (np.array(spreads) > 0), 2 * np.array(spreads), 1e-9)[
            :, None
        ]


def _answered(table: Table, predict: str, known: Mask | None = None) -> Table:
    """The cases that have a value to predict."""
    known = table.cells[predict].is_not_null().to_numpy() if known is None else known
    if not known.any():
        raise InputError(f"{table.source} has no case with a value under {predict!r}.")
    if not known.all():
        places = listing(table.lines[~known].tolist())
        notice(f"{table.source}: left out {table.unit} {places}, with no value under {predict!r}.")
    return table.filter(known)


def _target(table: Table, target: Column) -> tuple[Table, Column, F64]:
    """The column to predict, in which a few recurring numbers are answers like any others."""
    outcomes = encoded(table, [target])[:, 0]
    known = ~np.isnan(outcomes)
    table, outcomes = _answered(table, target.name, known), outcomes[known]
    numbers, places = np.unique(outcomes, return_inverse=True)
    if target.numeric and len(numbers) <= min(MOST_NUMBERED_ANSWERS, max(len(outcomes) / 2, 2)):
        return table, Column(target.name, pl.Series(map(cell_text, numbers))), places.astype(float)
    return table, target, outcomes


def _names_cases(table: Table, name: str) -> bool:
    """Whether a column is of names or serial numbers: nearly every case has its own."""
    cells = table.cells[name]
    if len(table.columns) < 3 or cells.n_unique() < max(0.95 * len(cells), 3):
        return False
    if folded(name) == "id":
        return True
    return (name == table.columns[0] or len(cells) >= 20) and not Column.of(table, name).numeric
