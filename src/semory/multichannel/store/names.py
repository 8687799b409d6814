"""Names and their numbers. Names are sorted before they are numbered, so row order is nothing."""

import bisect
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from semory.core.arrays import I32
from semory.core.errors import InputError, QueryError, notice, suggestion
from semory.core.forks import refuse_if_forked
from semory.core.text import composed, tidy_name
from semory.multichannel.store.glossary import NO_GLOSSARY, Glossary

HIDDEN = "\0"
"""Starts the name of each node or relation that Semory makes, such as a proposition node."""

_ENTRIES_FOR_A_SEARCH = 80
_MOST_COMPARED = 2_000
_MOST_LISTED = 12

Fits = Callable[[int], bool]
"""Whether some fact has a node in the place where its name was written."""


@dataclass(frozen=True, eq=False)
class Names:
    """Distinct names in order. A name's number is its place."""

    text: pl.Series
    glossary: Glossary = NO_GLOSSARY

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, number: int | np.integer) -> str:
        return str(self.text[int(number)])

    def __contains__(self, name: str) -> bool:
        return self._search(name) >= 0

    @classmethod
    def number(cls, *columns: pl.Series) -> tuple["Names", list[I32]]:
        """The names in some columns of text, and each column as numbers."""
        refuse_if_forked()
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

    def resolve(
        self, names: Sequence[str], what: str = "name", fits: Callable[[int], Fits] | None = None
    ) -> I32:
        """The number that each name, label or IRI stands for. It is an error if none or many do.

        Letter case counts only where it tells two apart. `fits` gives the test for each place.
        """
        numbers, unclear = self.find(names), self.glossary.other_names
        if unclear and not unclear.isdisjoint(names):
            numbers[[name in unclear for name in names]] = -1
        for place in (numbers < 0).nonzero()[0].tolist():
            name = names[place]
            candidates = self.candidates(name) or self._in_any_case(name, what)
            numbers[place] = self.choose(name, candidates, what, fits(place) if fits else None)
        return numbers

    def candidates(self, written: str) -> list[int]:
        """The numbers that a name, label or IRI could stand for, as it is spelt."""
        if written not in self._candidates:
            numbers = np.unique(self.find([written, *self.glossary.meanings(written)]))
            if numbers[-1] < 0:
                return []
            self._candidates[written] = numbers[numbers >= 0].tolist()
        return self._candidates[written]

    def matches(self, written: str) -> list[int]:
        """As `candidates`, but in any letter case if there are none as it is spelt."""
        tidy = tidy_name(written)
        if candidates := self.candidates(written) or self.candidates(tidy):
            return candidates
        named = (self._folded == tidy.lower()).arg_true().to_list()
        return sorted(
            {*named, *self.find(self.glossary.meanings_in_any_case(tidy)).tolist()} - {-1}
        )

    def choose(self, written: str, candidates: list[int], what: str, fits: Fits | None) -> int:
        """The one candidate that is meant, or an error that lists them.

        A literal is meant only where it fits, so that a label stands for what it labels. A name,
        or an IRI's last part, goes before another's label.
        """
        if len(candidates) == 1:
            return candidates[0]
        glossary, names = self.glossary, {number: self[number] for number in candidates}
        fitting = list(filter(fits, candidates)) if fits else []
        literals = [number for number in candidates if glossary.is_literal(names[number])]
        things = [number for number in candidates if number not in literals]
        named = [n for n in things if names[n] == written and not glossary.is_term(written)]
        named = named or [number for number in things if glossary.ends_in(names[number], written)]
        if any(number in fitting for number in literals):
            left = [number for number in (named or things) + literals if number in fitting]
        else:
            left = self._among(written, named, fitting) if named else things or literals
        if len(left) > 1:
            raise QueryError(f"The {what} {written!r} could be any of {self._listed(left)}.")
        return left[0]

    def merged(self, other: "Names") -> tuple["Names", I32 | None, I32]:
        """Both sets of names, and the new numbers of ours (None if unchanged) and of theirs."""
        places = self.text.search_sorted(other.text).to_numpy().astype(np.int32)
        fresh = np.ones(len(other), bool)
        if len(self):
            fresh = (self.text[places.clip(max=len(self) - 1)] != other.text).to_numpy()
        theirs = (places + fresh.cumsum() - fresh).astype(np.int32)
        glossary = self.glossary.merged(other.glossary)
        if not fresh.any():
            return Names(self.text, glossary) if other.glossary else self, None, theirs
        ours = np.delete(np.arange(len(self) + fresh.sum(), dtype=np.int32), theirs[fresh])
        order = np.insert(np.arange(len(self)), places[fresh], len(self) + fresh.nonzero()[0])
        return Names(pl.concat([self.text, other.text])[order], glossary), ours, theirs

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

    @cached_property
    def _candidates(self) -> dict[str, list[int]]:
        return {}

    def _among(self, written: str, named: list[int], fitting: list[int]) -> list[int]:
        """Those that are left of the nodes that have a name, given all candidates that fit."""
        others = [number for number in fitting if number not in named]
        mine = [number for number in fitting if number in named]
        if len(mine) == 1 < len(named):
            absent = self._listed([number for number in named if number not in mine])
            self._mention(
                f"{written!r} is taken for {self._listed(mine)}, as no fact has {absent} there."
            )
            return mine
        if mine or not others:
            return named
        if self.glossary.is_term(self[named[0]]):  # It can be written in full.
            return named + others
        self._mention(
            f"{written!r} is taken for a name, which no fact has there. "
            f"It is also the label of {self._listed(others)}."
        )
        return named

    def _mention(self, message: str) -> None:
        """Give a notice once, however many queries of a batch call for it."""
        if message not in self._mentioned:
            self._mentioned.add(message)
            notice(message)

    @cached_property
    def _mentioned(self) -> set[str]:
        return set()

    def _in_any_case(self, name: str, what: str) -> list[int]:
        if name not in self._hints:  # A batch meets a bad name again each time that it is halved.
            if numbers := self.matches(name):
                return numbers
            self._hints[name] = suggestion(name, _like(tidy_name(name).lower(), self._choices))
        raise QueryError(f"Unknown {what} {name!r}.{self._hints[name]}")

    @cached_property
    def _hints(self) -> dict[str, str]:
        return {}

    @cached_property
    def _choices(self) -> pl.Series:
        """The names and labels that a suggestion may offer."""
        labels = self.glossary.labels.filter(self.glossary.labelled.is_in(self.text.implode()))
        return pl.concat([self.text[self.hidden :], labels]).unique(maintain_order=True)

    def _listed(self, numbers: list[int]) -> str:
        shown = ", ".join(self.glossary.identified(self[n]) for n in numbers[:_MOST_LISTED])
        return shown + f" and {len(numbers) - _MOST_LISTED:,} more" * (len(numbers) > _MOST_LISTED)


def _like(word: str, choices: pl.Series) -> list[str]:
    """Few enough choices to compare closely: those that hold a word or most of its letter pairs."""
    if len(choices) <= _MOST_COMPARED:
        return choices.to_list()
    folded = choices.str.to_lowercase()
    pairs = sorted({word[place : place + 2] for place in range(min(len(word), 40))}) or [""]
    shared = folded.str.find_many(pl.Series([pairs]), overlapping=True).list.len()
    likeness = shared / (folded.str.len_chars() + len(word))
    likeness += folded.str.contains(word, literal=True)
    return choices.gather(likeness.arg_sort(descending=True)[:_MOST_COMPARED]).to_list()
