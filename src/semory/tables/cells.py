"""Single cells: any value as tidy text, and text as a number."""

import datetime
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from semory.core.arrays import F64, Mask
from semory.core.text import composed, number_text

_UNIT = r"[%$\u00a2-\u00a5\u20a0-\u20bf]"
NUMBERS = rf"^[-+\u2212]?{_UNIT}? ?[-+]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)? ?{_UNIT}?$"
WORDS = r"[^\W\d_]"

_TRUTHS = dict.fromkeys(("yes", "y", "true", "t", "x", "present", "ja", "oui"), "1")
_TRUTHS |= dict.fromkeys(("no", "n", "false", "f", "absent", "nein", "non"), "0")
NUMBERS_OR_TRUTHS = f"{NUMBERS}|^(?i:{'|'.join(_TRUTHS)})$"

_CODE = re.compile(r"#(N/A|NAME\?|(NULL|DIV/0|VALUE|REF|NUM|SPILL|CALC|ERROR)!)|Err:5\d\d")
_NOT_GIVEN = ["na", "n/a", "#n/a", "<na>", "nan", "null", "#null!", "\\n", "none", "?", "-", "."]
_THOUSAND = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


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
    if type(value).__name__ == "CellError":  # From a workbook.
        return str(value.value)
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
    if len(accented := (sizes != text.str.len_chars()).arg_true()):
        text = text.scatter(accented, composed(text.gather(accented)))
    return text.set(sizes == 0, None) if (sizes == 0).any() else text


def tidied(cells: pl.DataFrame) -> pl.DataFrame:
    """Every column made `tidy`. They go as one, since a table may have thousands."""
    if not cells.width:
        return cells
    text, height = tidy(pl.concat(cells.get_columns())), cells.height
    return pl.DataFrame(
        {name: text.slice(at * height, height) for at, name in enumerate(cells.columns)}
    )


def codes(cells: pl.Series) -> list[str]:
    """What a spreadsheet or SPSS wrote in place of values, such as `#DIV/0!` and `#N/A`."""
    odd = cells.str.starts_with("#") | cells.str.starts_with("Err:")
    return sorted(filter(_CODE.fullmatch, set(cells.filter(odd)))) if odd.any() else []


def not_given(cells: pl.Series) -> Mask:
    """Which cells, in a column of numbers, say that there is no number."""
    if cells.dtype != pl.String:
        return cells.is_null().to_numpy()
    return cells.str.to_lowercase().is_in(_NOT_GIVEN).fill_null(True).to_numpy()


def truths_as_digits(cells: pl.Series) -> pl.Series:
    """Text with 1 for `yes`, `TRUE` and the like, and 0 for their opposites."""
    lower = cells.str.to_lowercase()
    words = lower.is_in(list(_TRUTHS)).fill_null(False)
    return lower.replace(_TRUTHS).zip_with(words, cells) if words.any() else cells


def parse_numbers(cells: pl.Series, decimal_comma: bool = False) -> tuple[F64, Mask]:
    """Each cell's number or NaN, and which of the NaNs could be read two ways.

    A sign of currency is dropped and `5%` is 0.05, if the cells agree on the unit.

    >>> parse_numbers(pl.Series(["$1,200.50", "$950", "$2,000"]))[0].tolist()
    [1200.5, 950.0, 2000.0]
    """
    values = cells.cast(pl.Float64, strict=False)
    plain = values.null_count() == cells.null_count()
    marked = plain and cells.dtype == pl.String and _may_be_thousands(values)
    if plain and not (marked and cells.str.contains(".", literal=True).any()):
        return values.to_numpy(), np.zeros(len(cells), bool)
    cells = cells.str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-", literal=True)
    units, bare = cells.str.extract(_UNIT, 0), cells.str.replace(f" ?{_UNIT} ?", "")
    values, unclear = _by_marks(bare, decimal_comma)
    known = units.filter(values.is_not_null() & (values != 0))
    if (known == "%").any() or known.drop_nulls().n_unique() > 1:
        unclear |= (values != 0) & (units != known[0]).fill_null(known.n_unique() > 1)
        values = values.zip_with(units.ne_missing("%"), values / 100)
    doubts = unclear.fill_null(False).to_numpy()
    return np.where(doubts, np.nan, values.to_numpy()), doubts


def _may_be_thousands(values: pl.Series) -> bool:
    """Whether points could be marks between thousands: every number is 0, or from 1 to 999."""
    sizes = values.abs()
    return bool((sizes < 1_000).all() and not ((sizes > 0) & (sizes < 1)).any())


def _by_marks(cells: pl.Series, decimal_comma: bool) -> tuple[pl.Series, pl.Series]:
    """Numbers, and which are unclear. `1,234` is read as the other cells suggest, or the file."""
    point, comma = _with_mark(cells, ".", ","), _with_mark(cells, ",", ".")
    either, dotted = cells.str.contains(_THOUSAND), cells.str.contains(".", literal=True)
    values = point.fill_null(comma).zip_with(~either | dotted, comma)  # Each mark as a decimal one.
    points, commas = point.is_not_null() & comma.is_null(), comma.is_not_null() & point.is_null()
    if not either.any() or (points.any() and commas.any()):
        return values, either
    if points.any() or commas.any():  # The other mark parts thousands, if a clear cell has it too.
        values, other = (point, ",") if points.any() else (comma, ".")
        has_other = cells.str.contains(other, literal=True)
        return values, either & has_other & (not (has_other & (points | commas)).any())
    if (values.filter(~either).abs() >= 100).any() and _may_be_thousands(values):
        return values, either  # Such as 1.200 beside 950.
    if decimal_comma:
        return values, either & dotted & (cells.str.ends_with("0") | (either & ~dotted).any())
    return values, either & ~dotted


def _with_mark(cells: pl.Series, mark: str, other: str) -> pl.Series:
    """The numbers that cells are if `mark` is the decimal mark, and `other` parts thousands."""
    grouped = cells.str.contains(rf"^[+-]?[1-9]\d{{0,2}}([{other} ']\d{{3}})+([{mark}]\d+)?$")
    if grouped.any():
        cells = cells.zip_with(~grouped, cells.str.replace_all(f"[{other} ']", ""))
    if mark == ",":
        cells = cells.str.replace_many([",", "."], [".", ","])
    return cells.cast(pl.Float64, strict=False)
