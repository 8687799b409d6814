"""Sets and lists that grow, at a cost that depends on what is added and not on what is there."""

from collections.abc import Sequence

import numpy as np

from semory.core.arrays import I32, I64
from semory.multichannel.query.budget import Budget
from semory.multichannel.query.rules import _row_sets


def matrix(columns: Sequence[I32], count: int) -> I32:
    """Rows from columns, of which there may be none."""
    rows = np.empty((count, len(columns)), np.int32)
    for place, column in enumerate(columns):
        rows[:, place] = column
    return rows


class RowSet:
    """Distinct rows of terms, numbered in the order that they came."""

    def __init__(self, width: int) -> None:
        self.count = 0
        self._members = np.empty((0, width), np.int32)
        self._slots = np.full(1, -1, np.int32)

    @property
    def rows(self) -> I32:
        return self._members[: self.count]

    def add(self, rows: I32) -> tuple[I32, I32]:
        """The number of each row, and the rows that are new."""
        before = self.count
        if before + len(rows) > len(self._members):
            self._grow(before + len(rows))
        return self._numbers(rows, adding=True), self._members[before : self.count]

    def find(self, rows: I32) -> I32:
        """The number of each row, or -1."""
        return self._numbers(rows, adding=False)

    def _numbers(self, rows: I32, adding: bool) -> I32:
        numbers, number = np.empty(len(rows), np.int32), _row_sets.number.sized(4 * len(rows))
        rows = np.ascontiguousarray(rows)
        self.count = number(self._slots, self._members, self.count, rows, adding, numbers)
        return numbers

    def _grow(self, least: int) -> None:
        rows, room = self.rows, 16 << (least >> 4).bit_length()
        self._members = np.empty((room, rows.shape[1]), np.int32)
        self._slots, self.count = np.full(2 * room, -1, np.int32), 0
        self._numbers(rows, adding=True)


class Lists:
    """For each key, a list of items. Keys are numbers, and items are numbered as they come."""

    def __init__(self, budget: Budget) -> None:
        self._budget, self._count = budget, 0
        self._latest, self._sizes, self._earlier = np.zeros((3, 0), np.int32)

    def add(self, keys: I32) -> None:
        """Add an item under each key."""
        self._budget.keep(len(keys))
        self._make_room(keys)
        self._earlier = _at_least(self._earlier, self._count + len(keys))
        push = _row_sets.push.sized(len(keys))
        push(keys, self._count, self._latest, self._sizes, self._earlier)
        self._count += len(keys)

    def under(self, keys: I32) -> tuple[I64, I64]:
        """The items under some keys: the place of each one's key, and its number."""
        self._make_room(keys)
        total = int(self._sizes[keys].sum())
        self._budget.spend(total)
        parents, items = np.empty((2, total), np.int64)
        gather = _row_sets.gather.sized(len(keys) + total)
        gather(keys, self._latest, self._sizes, self._earlier, parents, items)
        return parents, items

    def _make_room(self, keys: I32) -> None:
        least = int(keys.max(initial=-1)) + 1
        self._latest, self._sizes = _at_least(self._latest, least), _at_least(self._sizes, least)


def _at_least(values: I32, size: int) -> I32:
    return values if size <= len(values) else np.append(values, np.zeros(size, np.int32))
