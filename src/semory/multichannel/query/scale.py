"""Terms as arrays of values, so that whole columns can be compared."""

import bisect
from collections.abc import Callable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semory.core.arrays import F64, I32, Mask
from semory.core.errors import QueryError
from semory.multichannel.notation import values
from semory.multichannel.notation.values import DATE, NAME, NUMBER, UNCLEAR, value_of
from semory.multichannel.query.terms import Terms

_DIGITS_OF_A_FLOAT = 15


class Scale(NamedTuple):
    """The values of some names."""

    names: pl.Series | Sequence[str]
    terms: I32
    """The term that each name is, or -1."""
    sorts: NDArray[np.int8]
    magnitudes: F64
    """A number, a date's seconds, or the place of a name among those of the nodes."""
    rounded: Mask
    """Where two values may have one magnitude, so that a tie needs an exact comparison."""


_scales: WeakKeyDictionary[Terms, Scale] = WeakKeyDictionary()


def scale_of(terms: Terms) -> Scale:
    """The values of all of a network's terms."""
    return _scales[terms] if terms in _scales else _scales.setdefault(terms, _of_terms(terms))


def scale_of_operands(
    terms: Terms, operands: Sequence[tuple[str, str]], term_at: Callable[[int], int]
) -> Scale:
    """The values of the names in some comparisons, each with its operator.

    `term_at` looks up the name at a place, which is needed where it is tested for equality.
    """
    names = [name for name, _ in operands]
    sorts, magnitudes, rounded = _measured(terms, names)
    numbers = np.full(len(names), -1, np.int32)
    for place in np.flatnonzero((sorts == NAME) | (sorts == UNCLEAR)).tolist():
        name, operator = operands[place]
        if operator in ("=", "!="):
            numbers[place] = term_at(place)
        elif sorts[place] == UNCLEAR:
            raise QueryError(
                f"{name!r} can be read in two ways. "
                "Write a date as 1990-05-31, and a number as 1200.5."
            )
    return Scale(names, numbers, sorts, magnitudes, rounded)


def _of_terms(terms: Terms) -> Scale:
    text, count = terms.text, len(terms)
    sorts, magnitudes = np.zeros(count, np.int8), np.arange(count, dtype=float)
    rounded = np.zeros(count, bool)
    is_number = text.str.contains(f"^{values.NUMBER_FORM}$").to_numpy()
    numbers = text.filter(is_number)
    sorts[is_number], magnitudes[is_number] = NUMBER, numbers.cast(pl.Float64).to_numpy()
    rounded[is_number] = numbers.str.contains(rf"[eE]|.{{{_DIGITS_OF_A_FLOAT + 1}}}").to_numpy()
    special = text.str.contains(values.OTHER_FORMS).to_numpy() | (np.arange(count) >= terms.nodes)
    special[: terms.store.nodes.hidden] = False
    places = np.flatnonzero(special & ~is_number)
    sorts[places], magnitudes[places], rounded[places] = _measured(terms, text[places].to_list())
    return Scale(text, np.arange(count, dtype=np.int32), sorts, magnitudes, rounded)


def _measured(terms: Terms, names: Sequence[str]) -> tuple[NDArray[np.int8], F64, Mask]:
    sorts, magnitudes, rounded = [], [], []
    for name in names:
        sort, magnitude = value_of(name)
        sorts.append(sort)
        if isinstance(magnitude, str):
            magnitudes.append(float(bisect.bisect_left(terms.store.nodes.text, magnitude)))
            rounded.append(True)
        else:
            magnitudes.append(float(magnitude))
            rounded.append(sort != DATE and (len(name) > _DIGITS_OF_A_FLOAT or "e" in name.lower()))
    return np.array(sorts, np.int8), np.array(magnitudes, float), np.array(rounded, bool)
