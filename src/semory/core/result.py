"""What every result has in common."""

import html
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from semory._version import __version__
from semory.core.errors import require

_NOTEBOOK_ROWS = 30


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """A tidy table, with the settings, seed and version that made it."""

    table: pl.DataFrame
    settings: Any = None
    seed: int | None = None
    version: str = field(default=__version__)

    def to_pandas(self) -> Any:
        """The table as a pandas data frame."""
        # Polars' own conversion would need pyarrow too.
        columns = {column.name: column.to_numpy() for column in self.table}
        return require("pandas", "pandas").DataFrame(columns)

    def __repr__(self) -> str:
        with self._shown():
            return f"{type(self).__name__}\n{self.table}"

    def _repr_html_(self) -> str:
        with self._shown():
            return f"<b>{html.escape(type(self).__name__)}</b>{self.table._repr_html_()}"

    def _shown(self) -> pl.Config:
        return pl.Config(
            tbl_rows=_NOTEBOOK_ROWS, tbl_hide_column_data_types=True, fmt_str_lengths=80
        )
