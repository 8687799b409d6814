"""Find a table's header among its first rows, below any title."""

import unicodedata
from collections.abc import Collection, Sequence
from typing import NamedTuple

from semory.core.errors import InputError, LimitError

HEAD = 50
"""The header is among this many first rows."""
MOST_COLUMNS = 50_000

Row = Sequence[str | None]


def folded(word: str) -> str:
    """A column's name as it is compared: in any letter case, with any spacing."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().split())


class Layout(NamedTuple):
    """Where a table lies among the first rows of a file or sheet."""

    start: int
    """The place of the first row of data."""
    header: Row | None
    width: int
    """How many cells a row may have."""
    least: int
    """How many cells a row must have."""
    passed: Sequence[int] = ()
    """Rows above the table that may have been meant as data."""


def find_layout(head: Sequence[Row], source: str, words: Collection[str], headless: bool) -> Layout:
    """Find the header, below any title."""
    head = [[cell.strip() if cell else "" for cell in row] for row in head]
    filled = [sum(map(bool, row)) for row in head]
    if not any(filled):
        raise InputError(f"{source} is empty.")
    if max(map(len, head)) > MOST_COLUMNS:
        raise LimitError(f"{source} has more than the limit of {MOST_COLUMNS:,} columns.")
    top, passed = _named_row(head, filled, words, headless), []
    named = top is not None or not headless
    if top is None:
        top = _first_full_row(head, filled)
        passed = [place for place in range(top) if filled[place]]
    first = head[top]
    named = named or _is_from_r(first)
    if named and _lacks_corner(first, [row for row in head[top + 1 :] if any(row)]):
        first = ["", *first]
    least = max(place for place, cell in enumerate(first) if cell) + 1
    return Layout(top + named, first if named else None, len(first), least, passed)


def _named_row(
    head: Sequence[Row], filled: Sequence[int], words: Collection[str], headless: bool
) -> int | None:
    """The row with most of the expected words, among those with only a title above them."""
    wanted = set(map(folded, words))
    best, most = None, int(headless)
    for place, row in enumerate(head):
        hits = len(wanted.intersection(folded(cell) for cell in row if cell))
        apart = hits > 1 and not filled[place - 1] and max(filled[:place], default=0) <= 2
        titled = apart or all(sum(map(bool, each[1:])) + 1 < filled[place] for each in head[:place])
        if hits > most and titled and filled[place] >= min(max(filled), 2):
            best, most = place, hits
    return best


def _first_full_row(head: Sequence[Row], filled: Sequence[int]) -> int:
    """The first row below any title: lone cells, or narrow rows that end in an empty one."""
    edge = min(place for row in head for place, cell in enumerate(row) if cell)
    widest = max(filled)
    for place in range(1, len(head)):
        if not filled[place - 1] and max(filled[:place]) < filled[place] == widest:
            if max(filled[:place]) <= 2:  # A label and its value; wider rows are the table itself.
                return place
            break
    for place, row in enumerate(head):
        if filled[place] > 1 or (filled[place] and (widest == 1 or not any(row[: edge + 1]))):
            return place
    return 0


def _is_from_r(row: Row) -> bool:
    """Whether a row holds the names that R gives to columns that have none."""
    names = [cell for cell in row if cell]
    return len(row) > 2 and names == [f"V{place + 1}" for place in range(len(names))]


def _lacks_corner(header: Row, below: Sequence[Row]) -> bool:
    """Whether the rows begin with distinct names that have no heading, as R's write.table does."""
    return (
        len(below) > 1
        and all(len(row) == len(header) + 1 for row in below)
        and any(row[-1] for row in below)
        and len({row[0] for row in below}) == len(below)
    )
