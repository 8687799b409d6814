"""Names and their numbers. Names are sorted before they are numbered, so row order is nothing."""

import bisect
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from semory.core.arrays import I32
from semory.core.errors import InputError, QueryError, listing, suggestion
from semory.core.text import composed, tidy_name

HIDDEN = "\0"
"""Starts the name of each node or relation that Semory makes, such as a proposition node."""

_ENTRIES_FOR_A_SEARCH = 80
_MOST_COMPARED = 2_000


@dataclass(frozen=True, eq=False)
class Names:
    """Distinct names in order. A name's number is its place."""

    text: pl.Series

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, number: int | np.integer) -> str:
        return str(self.text[int(number)])

    def __contains__(self, name: str) -> bool:
        return self._search(name) >= 0

    @classmethod
    def number(cls, *columns: pl.Series) -> tuple["Names", list[I32]]:
        """The names in some columns of text, and each column as numbers."""
        text = pl.concat([column.unique().rename("") for column in columns]).unique().sort()
        numbering = pl.Enum(text)
        return cls(text), [
            column.cast(numbering).to_physical().to_numpy().astype(np.int32) for column in columns
        ]

    @cached_property
    def hidden(self) -> int:
        """How many names are hidden. They sort first."""
        return bisect.bisect_left(self.text, "\1")

    def find(self, names: Sequence[str] | pl.Series) -> I32:
        """Each name's number as it is spelt, or -1."""
        # Searching needs no set-up. A dictionary is built once it would have paid for itself.
        self._sought[0] += len(names)
        if self._sought[0] * _ENTRIES_FOR_A_SEARCH < len(self):
            return np.array([self._search(name) for name in names], np.int32)
        return np.fromiter(
            map(self._numbers.get, names, itertools.repeat(-1)), np.int32, len(names)
        )

    def resolve(self, names: Sequence[str], what: str = "name") -> I32:
        """Each name's number, in any letter case where only one fits. Others are errors."""
        numbers = self.find(names)
        for place in (numbers < 0).nonzero()[0].tolist():
            numbers[place] = self._loosely(names[place], what)
        return numbers

    def merged(self, other: "Names") -> tuple["Names", I32 | None, I32]:
        """Both sets of names, and the new numbers of ours (None if unchanged) and of theirs."""
        places = self.text.search_sorted(other.text).to_numpy().astype(np.int32)
        fresh = np.ones(len(other), bool)
        if len(self):
            fresh = (self.text[places.clip(max=len(self) - 1)] != other.text).to_numpy()
        theirs = (places + fresh.cumsum() - fresh).astype(np.int32)
        if not fresh.any():
            return self, None, theirs
        ours = np.delete(np.arange(len(self) + fresh.sum(), dtype=np.int32), theirs[fresh])
        order = np.insert(np.arange(len(self)), places[fresh], len(self) + fresh.nonzero()[0])
        return Names(pl.concat([self.text, other.text])[order]), ours, theirs

    def verify(self) -> None:
        text = self.text
        if text.dtype != pl.String or text.has_nulls() or not (text[1:] > text[:-1]).all():
            raise InputError("The names are not distinct and in order.")

    def _search(self, name: str) -> int:
        place = bisect.bisect_left(self.text, name)
        return place if place < len(self) and self.text[place] == name else -1

    @cached_property
    def _sought(self) -> list[int]:
        return [0]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.text.to_list())}

    @cached_property
    def _folded(self) -> pl.Series:
        return composed(self.text).str.to_lowercase()

    def _loosely(self, name: str, what: str) -> int:
        tidy = tidy_name(name)
        if tidy in self:
            return self._search(tidy)
        fits = (self._folded == tidy.lower()).arg_true()
        if len(fits) == 1:
            return int(fits[0])
        if len(fits):
            raise QueryError(
                f"The {what} {name!r} could be any of {listing(self.text.gather(fits))}."
            )
        raise QueryError(f"Unknown {what} {name!r}.{suggestion(name, self._like(tidy.lower()))}")

    def _like(self, word: str) -> list[str]:
        """The names that share most pairs of letters with a word: few enough to compare closely."""
        shown, folded = self.text[self.hidden :], self._folded[self.hidden :]
        if len(shown) <= _MOST_COMPARED:
            return shown.to_list()
        pairs = sorted({word[place : place + 2] for place in range(min(len(word), 40))}) or [""]
        shared = folded.str.find_many(pl.Series([pairs]), overlapping=True).list.len()
        likeness = shared / (folded.str.len_chars() + len(word))
        return shown.gather(likeness.arg_sort(descending=True)[:_MOST_COMPARED]).to_list()
