"""Single cells: any value as tidy text, and text as a number."""

import datetime
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from semory.core.arrays import F64, Mask
from semory.core.text import composed, number_text

_NOT_GIVEN = ["na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "."]
_THOUSAND = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_GROUPED = r"^[+-]?\d{1,3}([., ']\d{3})+([.,]\d+)?$"


def cell_text(value: Any) -> str | None:
    """A value as it would be typed. None and NaN are empty.

    >>> [cell_text(value) for value in (7.0, 0.1, True, "007", None)]
    ['7', '0.1', 'true', '007', None]
    """
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float | np.floating):
        return None if value != value else number_text(value)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, Iterable):
        raise TypeError(f"a cell must hold one name or number, not {value!r:.60}")
    return str(value)


def as_text(values: Any, keep_floats: bool = False) -> pl.Series:
    """A Polars or pandas column, an array or a list as text. Doubles may be kept as they are."""
    if hasattr(values, "isna"):
        plain = isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf"
        values = values.to_numpy() if plain else values.to_numpy(object, na_value=None)
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "biuf":
        values = pl.Series(values)
    if isinstance(values, pl.Series):
        kind = values.dtype
        if keep_floats and kind == pl.Float64:
            return values.fill_nan(None)
        if kind.is_float():
            return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        if kind.is_numeric() or kind in (pl.String, pl.Boolean, pl.Categorical, pl.Enum):
            return values.cast(pl.String)
        values = values.to_list()
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"a column must be a list of cells, not {values!r:.60}")
    return pl.Series([cell_text(value) for value in values], dtype=pl.String)


def tidy(text: pl.Series) -> pl.Series:
    """Text without stray or no-break spaces, and with accents composed. Empty text is null."""
    text = text.str.strip_chars()
    sizes = text.str.len_bytes()
    if (sizes != text.str.len_chars()).any():
        text = composed(text)
    return text.set(sizes == 0, None) if (sizes == 0).any() else text


def tidied(cells: pl.DataFrame) -> pl.DataFrame:
    """Every column made `tidy`. They go as one, since a table may have thousands."""
    if not cells.width:
        return cells
    text, height = tidy(pl.concat(cells.get_columns())), cells.height
    return pl.DataFrame(
        {name: text.slice(at * height, height) for at, name in enumerate(cells.columns)}
    )


def not_given(cells: pl.Series) -> Mask:
    """Which cells, in a column of numbers, say that there is no number."""
    if cells.dtype != pl.String:
        return cells.is_null().to_numpy()
    return cells.str.to_lowercase().is_in(_NOT_GIVEN).fill_null(True).to_numpy()


def parse_numbers(cells: pl.Series, decimal_comma: bool = False) -> tuple[F64, Mask]:
    """Each cell's number or NaN, and which of the NaNs have marks that could be read two ways.

    `1,234` is read as its column's other cells suggest, or else as `decimal_comma` says.
    """
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() == cells.null_count():
        return values.to_numpy(), np.zeros(len(cells), bool)
    cells = cells.str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-", literal=True)
    values = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    comma, point = (cells.str.contains(mark, literal=True) & values.is_not_null() for mark in ",.")
    either = cells.str.contains(_THOUSAND)
    commas = (comma & ~either).any() or (decimal_comma and comma.any())
    doubtful = either & (point & commas | comma & (not commas or (point & ~either).any()))
    unclear = (doubtful | values.is_null() & cells.str.contains(_GROUPED)).fill_null(False)
    return np.where(unclear.to_numpy(), np.nan, values.to_numpy()), unclear.to_numpy()
