"""Compare numbers with numbers, dates with dates and names with names.

Values of different sorts are unequal, and neither is the less. Numbers and dates are equal by
value, so `7 = 7.0`. Names are equal only if they are one term, and are ordered by code point.
"""

from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, Mask
from semory.multichannel.notation.values import DATE, NUMBER, SORTS, UNCLEAR, value_of
from semory.multichannel.query.bindings import QUERY, Bindings
from semory.multichannel.query.pattern import Test
from semory.multichannel.query.queries import Queries
from semory.multichannel.query.scale import Scale, scale_of
from semory.multichannel.query.terms import Terms

_HOLDS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


class _Side(NamedTuple):
    """One operand, as a place on a scale for each row."""

    scale: Scale
    places: I32


class Compared:
    """The two sides of a test in some rows."""

    def __init__(self, terms: Terms, queries: Queries, rows: Bindings, test: Test) -> None:
        def side(operand: int) -> _Side:
            if operand >= 0:
                return _Side(scale_of(terms), rows[operand])
            assert queries.operands
            return _Side(queries.operands, queries.values[~operand][rows[QUERY]])

        self._operator = test.operator
        self._sides = tuple(map(side, test.operands))
        self._sorts = [scale.sorts[places] for scale, places in self._sides]
        self._magnitudes = [scale.magnitudes[places] for scale, places in self._sides]
        self._comparable: Mask = (self._sorts[0] == self._sorts[1]) & (self._sorts[0] != UNCLEAR)

    def passes(self) -> Mask:
        """Whether the test holds in each row."""
        if self._operator in _HOLDS:
            return self._comparable & _HOLDS[self._operator](self._signs(self._comparable), 0)
        left, right = (scale.terms[places] for scale, places in self._sides)
        measured = self._measured()
        equal: Mask = (left == right) | (measured & (self._signs(measured) == 0))
        return equal if self._operator == "=" else ~equal

    def gaps(self) -> F64:
        """How far each row is from passing. It is infinite where there is no measure of that."""
        with np.errstate(invalid="ignore"):
            gaps = np.abs(self._magnitudes[0] - self._magnitudes[1])
        return np.where(self._measured() & (self._operator != "!=") & (gaps >= 0), gaps, np.inf)

    def why_incomparable(self) -> str | None:
        """A notice, if some rows fail just because their values have no order between them."""
        if self._operator not in _HOLDS or self._comparable.all():
            return None
        row = int(self._comparable.argmin())
        names = [scale.names[int(places[row])] for scale, places in self._sides]
        sorts = [int(each[row]) for each in self._sorts]
        if UNCLEAR in sorts:
            cause = f"{names[sorts.index(UNCLEAR)]!r} can be read in two ways"
        else:
            cause = f"{names[0]!r} is a {SORTS[sorts[0]]} and {names[1]!r} is a {SORTS[sorts[1]]}"
        hint = " Write a date as 1990-05-31, and a number as 1200.5."
        hinted = UNCLEAR in sorts or DATE in sorts
        return f"Some values cannot be compared, so they fail: {cause}.{hint * hinted}"

    def _measured(self) -> Mask:
        measured: Mask = self._comparable & ((self._sorts[0] == NUMBER) | (self._sorts[0] == DATE))
        return measured

    def _signs(self, wanted: Mask) -> I32:
        """-1, 0 or 1 as the left is less than, equal to or more than the right, where wanted."""
        (left, at_left), (right, at_right) = self._sides
        first, second = self._magnitudes
        signs: I32 = (first > second).astype(np.int32) - (first < second)
        ties = np.flatnonzero(wanted & (signs == 0))
        ties = ties[left.rounded[at_left[ties]] | right.rounded[at_right[ties]]]
        if len(ties):
            pairs, which = np.unique([at_left[ties], at_right[ties]], axis=1, return_inverse=True)
            exact = [_sign(left.names[a], right.names[b]) for a, b in pairs.T.tolist()]
            signs[ties] = np.array(exact)[which.ravel()]
        return signs


def _sign(left: str, right: str) -> int:
    first, second = value_of(left), value_of(right)
    return (first > second) - (first < second)
