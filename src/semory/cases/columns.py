"""A column of the cases, whose cells are numbers: a measurement, or the place of a value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from semory.core.arrays import F64
from semory.core.text import number_text


@dataclass(frozen=True, eq=False)
class Column:
    """One column. Values that differ only in letter case are one value."""

    name: str
    values: pl.Series | None
    """The values, each in its commonest spelling. None for a column of numbers."""

    @property
    def numeric(self) -> bool:
        return self.values is None

    @cached_property
    def places(self) -> dict[str, int]:
        """Each value's place, by its spelling in lower case."""
        lower = [] if self.values is None else self.values.str.to_lowercase().to_list()
        return {value: place for place, value in enumerate(lower)}

    def shown(self, number: float) -> str:
        return number_text(number) if self.values is None else str(self.values[int(number)])

    def holds(self, numbers: F64) -> bool:
        """Whether numbers are all missing, or values of this column."""
        known = numbers[~np.isnan(numbers)]
        return self.values is None or bool(np.isin(known, np.arange(len(self.values))).all())
