"""A column of the cases, whose cells are numbers: a measurement, or the place of a value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from semory.core.arrays import F64
from semory.core.text import number_text


@dataclass(frozen=True, eq=False)
class Column:
    """One column. A value may be given in any letter case, unless that makes it another."""

    name: str
    values: pl.Series | None
    """The values, each in its commonest spelling. None for a column of numbers."""

    @property
    def numeric(self) -> bool:
        return self.values is None

    def place(self, value: str) -> float:
        """A value's place among the values, or NaN."""
        return self._places.get(value, self._places.get(f"\0{value.lower()}", np.nan))

    @cached_property
    def _places(self) -> dict[str, float]:
        """By spelling, and after a NUL by any spelling in lower case that only one value has."""
        places: dict[str, float] = {}
        for place, value in enumerate(() if self.values is None else self.values):
            loose = f"\0{value.lower()}"
            places |= {value: place, loose: np.nan if loose in places else place}
        return places

    def shown(self, number: float) -> str:
        return number_text(number) if self.values is None else str(self.values[int(number)])

    def holds(self, numbers: F64) -> bool:
        """Whether numbers are all missing, or values of this column."""
        known = numbers[~np.isnan(numbers)]
        return self.values is None or bool(np.isin(known, np.arange(len(self.values))).all())
