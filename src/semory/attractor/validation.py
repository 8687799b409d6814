"""Checks on the arrays that users give, that their functions return, and that files hold."""

import numpy as np
from numpy.typing import ArrayLike

from semory.core.arrays import Array
from semory.core.errors import InputError
from semory.core.user_functions import Function, name_of, returned_array

_LARGEST = 1e15  # Squares of larger values overflow single precision.


def numbers(values: ArrayLike, what: str, width: int | None = None) -> Array:
    """Rows of numbers as a single-precision matrix. One row may be given by itself."""
    try:
        with np.errstate(over="ignore"):
            rows = np.ascontiguousarray(np.atleast_2d(values), np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be rows of numbers, all of one length.") from error
    if rows.ndim != 2 or not rows.size:
        raise InputError(f"{what} must be rows of numbers, not an array of shape {rows.shape}.")
    if width is not None and rows.shape[1] != width:
        raise InputError(f"{what} must have {width:,} values in a row, not {rows.shape[1]:,}.")
    return rows


def finite(values: ArrayLike, what: str, width: int | None = None) -> Array:
    """Rows of finite numbers."""
    rows = numbers(values, what, width)
    if not -_LARGEST < rows.min() <= rows.max() < _LARGEST:
        _refuse(rows, ~(np.abs(rows) < _LARGEST), what, "Values must be finite and below 1e15.")
    return rows


def signs(values: ArrayLike, what: str, width: int | None = None) -> Array:
    """Rows of -1 and +1."""
    rows = numbers(values, what, width)
    wrong = np.abs(rows) != 1
    if wrong.any():
        _refuse(rows, wrong, what, "Units are -1 and +1. For 0 and 1, pass 2 * values - 1.")
    return rows


def _refuse(rows: Array, wrong: Array, what: str, advice: str) -> None:
    row, column = np.argwhere(wrong)[0]
    place = f"row {row}, column {column} (counting from 0)"
    raise InputError(f"{what}: {place} is {rows[row, column]:g}. {advice}")


def expect(array: object, what: str, kind: type, *shape: int | None) -> None:
    """Check a loaded array's type and shape. `None` stands for any size."""
    if not (
        isinstance(array, np.ndarray)
        and array.dtype == kind
        and array.ndim == len(shape)
        and all(size in (None, found) for size, found in zip(shape, array.shape, strict=True))
        and np.isfinite(array).all()
    ):
        raise InputError(f"{what} has the wrong type, shape or values.")


def returned_weights(
    function: Function, value: object, shape: tuple[int, ...], where: str = ""
) -> Array:
    """The weights that a user's function returned."""
    weights = returned_array(function, value, f"the weights{where}", shape)
    finite(weights, f"The weights that {name_of(function)} returned{where}")
    return weights


def read_only(array: Array) -> Array:
    """The same array, frozen."""
    freeze(array)
    return array


def freeze(*arrays: Array) -> None:
    """Make a model's arrays read-only."""
    for array in arrays:
        array.flags.writeable = False
