"""Checks on settings that both models take."""

from collections.abc import Iterable

import numpy as np

from semory.core.arrays import Array
from semory.core.errors import InputError, LimitError, suggestion


def whole(value: object, what: str, least: int = 1, most: int | None = None) -> int:
    """A setting that is a whole number within bounds."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{what} must be a whole number from {least} up, not {value!r}.")
    if most is not None and value > most:
        raise LimitError(f"{what} is {value:,}, and the limit is {most:,}.")
    return int(value)


def proportion(value: object, what: str) -> float:
    """A setting from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, int | float | np.integer | np.floating):
        raise InputError(f"{what} must be a proportion from 0 to 1, not {value!r}.")
    if not 0 <= value <= 1:
        hint = f" For {value:g}%, write {value / 100:g}." if 1 < value <= 100 else ""
        raise InputError(f"{what} is a proportion from 0 to 1, not {value:g}.{hint}")
    # Rounding lets 0.1 + 0.2 and 0.3 name the same lesion.
    return round(float(value), 7) + 0.0


def one_of(value: object, what: str, choices: Iterable[str]) -> str:
    """A setting that is one of some words."""
    known = list(choices)
    if value not in known:
        raise InputError(f"There is no {what} {value!r}.{suggestion(str(value), known)}")
    return str(value)


def well_formed(array: Array, dtype: type, shape: tuple[int, ...], low: float, high: float) -> bool:
    """Whether a loaded array has this type and shape, and every value is from `low` to `high`."""
    fits = array.dtype == dtype and array.shape == shape
    return fits and bool(((array >= low) & (array <= high)).all())
