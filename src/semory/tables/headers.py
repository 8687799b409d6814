"""The headings that readers know, and the header among a table's first rows."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from semory.core.errors import InputError, LimitError

HEAD = 50
"""The header is among this many first rows."""
MOST_COLUMNS = 50_000

_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_NOT_KEY = re.compile(r"^\w*:(?=(start|end)_id)|(?<=_id)\(.*|:(int|long|float|double)$|[\W_]")
_APOC = {"_start": ":START_ID", "_end": ":END_ID"}

Row = Sequence[str | None]


def folded(word: str) -> str:
    """A column's name as it is compared: in any letter case, with any spacing."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().split())


def heading_key(heading: str) -> str:
    """A heading's letters and digits, less the type that Neo4j and others put after it.

    >>> [heading_key(each) for each in ("Prod_Freq", "who:START_ID(Person)", "weight:float")]
    ['prodfreq', 'startid', 'weight']
    """
    return _NOT_KEY.sub("", folded(_APOC.get(heading, heading)))


@dataclass(frozen=True)
class Role:
    """What a column may be to a reader. Headings are patterns of `heading_key`s, best first."""

    name: str
    headings: str | None = ""
    """The usual headings besides its name, with spaces between. If None, only a user gives it."""
    perhaps: str = ""
    """Headings that count only if the cells fit. A reading that rests on one is mentioned."""
    cells: str = ""
    """A pattern that the cells match, such as `NUMBERS` or `WORDS`."""
    needed: bool = False
    many: bool = False

    def rank(self, key: str, weak: bool = False) -> int:
        """A heading's place from 1 among the usual ones, or the `weak`. If it is none, 0."""
        found = self._patterns[weak].fullmatch(key)
        return int(found.lastgroup[1:]) if key and found and found.lastgroup else 0

    @cached_property
    def _patterns(self) -> list[re.Pattern[str]]:
        usual = "" if self.headings is None else f"{heading_key(self.name)} {self.headings}"
        tiers = usual.split(), self.perhaps.split()
        groups = ((f"(?P<_{at}>(?:{h})s?)" for at, h in enumerate(tier, 1)) for tier in tiers)
        return [re.compile("|".join(each)) for each in groups]


Expected = Collection[Role | str]
"""What a header may hold: the roles of a reader, and headings that its user has named."""


def evidence(row: Row, expected: Expected) -> int:
    """How many roles a row has headings for. A heading that the user named counts as two.

    Weak headings count only in a row of nothing but headings.
    """
    cells = {folded(cell) for cell in row if cell}
    named = cells.intersection(folded(word) for word in expected if isinstance(word, str))
    keys, roles = set(map(heading_key, cells)), [r for r in expected if isinstance(r, Role)]
    known = [{k for k in keys if role.rank(k) or role.rank(k, weak=True)} for role in roles]
    if set().union(*known) != keys:
        known = [set(filter(role.rank, each)) for role, each in zip(roles, known, strict=True)]
    return min(sum(map(bool, known)), len(set().union(*known))) + 2 * len(named)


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


def find_layout(head: Sequence[Row], source: str, words: Expected, headless: bool) -> Layout:
    """Find the header, below any title."""
    head = [[cell.strip() if cell else "" for cell in row] for row in head]
    filled = [sum(map(bool, row)) for row in head]
    if not any(filled):
        raise InputError(f"{source} is empty.")
    if max(map(len, head)) > MOST_COLUMNS:
        raise LimitError(f"{source} has more than the limit of {MOST_COLUMNS:,} columns.")
    top, passed, named = _named_row(head, filled, words, headless), [], True
    if top is None:
        top = _first_full_row(head, filled)
        named = not (headless or _is_measured(head[top]))
        passed = [place for place in range(top) if filled[place]]
    first = head[top]
    below = [row for row in head[top + 1 :] if any(row)]
    named = named or is_made_up(first, "V") or _heads(first, below)
    if named and _lacks_corner(first, below):
        first = ["", *first]
    least = max(place for place, cell in enumerate(first) if cell) + 1
    return Layout(top + named, first if named else None, len(first), least, passed)


def _named_row(
    head: Sequence[Row], filled: Sequence[int], words: Expected, headless: bool
) -> int | None:
    """The row with most of the expected words, among those with only a title above them."""
    best, most, widest = None, int(headless), 0
    for place, row in enumerate(head):
        titled = not place or widest + 1 < filled[place]
        apart = not filled[place - 1] and max(filled[:place], default=0) <= 2
        apart |= all((above[0] or "").startswith("# ") for above in head[:place] if above)
        if (titled or apart) and filled[place] >= min(max(filled), 2):
            hits = evidence(row, words)
            link = headless and hits == 2 and len(row) == 3 and _NUMBER.fullmatch(row[2] or "")
            if hits > max(most, not titled) and not link:  # Such as `head,tail,5`.
                best, most = place, hits
        widest = max(widest, sum(map(bool, row[1:])))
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


def _is_measured(row: Row) -> bool:
    """Whether a row is mostly numbers, and not rising whole ones as years or items would be."""
    numbers = [cell for cell in row if cell and _NUMBER.fullmatch(cell)]
    rising = sorted(set(filter(str.isdecimal, numbers)), key=float)
    return 2 * len(numbers) > len(row) > 2 and numbers != rising


def is_made_up(row: Row, stem: str = r"|V|X|_c|[Cc]olumn[ _]?") -> bool:
    """Whether a row holds the names that R, pandas and others give to columns that have none."""
    found = [re.fullmatch(f"(?:{stem})(\\d+)", cell) for cell in row if cell]
    places = [int(each[1]) if each else -1 for each in found]
    return len(places) > 1 and places in (list(range(n, n + len(places))) for n in (0, 1))


def _heads(first: Row, below: Sequence[Row]) -> bool:
    """Whether a row is a header by its shape: a comment, an empty corner, or words over numbers."""
    if not below:
        return False
    corners = [row[0] or "" for row in below]
    if _lacks_corner(first, below):
        return set(corners) <= {*first, *map(str, range(HEAD))}
    numbers = [bool(_NUMBER.fullmatch(cell or "")) for cell in first]
    if len(first) > 3 and not numbers[0] and len({*corners} & {*first[1:]}) == len(corners) > 2:
        return True  # The names of a matrix.
    if not first[0] or first[0].startswith("# "):
        return all(corner and corner[0] != "#" for corner in corners)
    columns = [(top or "", set(cells) - {""}) for top, *cells in zip(first, *below, strict=False)]
    return not any([*numbers, *(top in cells for top, cells in columns[:2])]) and any(
        re.match(r"[^\W\d]", top) and cells and all(_NUMBER.fullmatch(c or "") for c in cells)
        for top, cells in columns[1:]
    )


def _lacks_corner(header: Row, below: Sequence[Row]) -> bool:
    """Whether the rows begin with distinct names that have no heading, as R's write.table does."""
    return (
        len(below) > 1
        and all(len(row) == len(header) + 1 for row in below)
        and any(row[-1] for row in below)
        and len({row[0] for row in below}) == len(below)
    )
