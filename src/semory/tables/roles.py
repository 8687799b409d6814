"""Give a table's columns their roles: as the user says, by heading, or where no other fits."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from semory.core.errors import InputError, listing, notice, suggestion
from semory.tables.cells import NUMBERS as NUMBERS
from semory.tables.cells import WORDS as WORDS
from semory.tables.headers import Role as Role
from semory.tables.headers import heading_key
from semory.tables.table import Table

IGNORE = "ignore"

Given = Mapping[Any, str] | None
"""The user's roles for some columns, each known by its heading or by its place from 1."""


class ColumnError(InputError):
    """A table whose columns could be read in more than one way. `columns=` settles it.

    Attributes:
        headings: The table's columns.
        first_row: Their first cells.
        roles: What a column may be.
        reading: The roles that columns have so far, by heading.
    """

    headings: list[str]
    first_row: list[str | None]
    roles: list[str]
    reading: dict[str, str]


@dataclass(frozen=True, eq=False)
class Columns:
    """A table, and the role of each column that has one."""

    table: Table
    roles: Sequence[Role]
    role_of: dict[str, str]
    given: frozenset[str] = frozenset()
    """The columns whose roles the user gave."""
    inferred: bool = False
    """Whether any role rests on less than a usual heading."""

    def all(self, *roles: str) -> list[str]:
        return [name for name in self.table.columns if self.role_of.get(name) in roles]

    def get(self, role: str) -> str | None:
        return next(iter(self.all(role)), None)

    def __getitem__(self, role: str) -> str:
        return self.get(role) or self.needing(role)[role]

    @property
    def rest(self) -> list[str]:
        """The columns that have no role."""
        return [name for name in self.table.columns if name not in self.role_of]

    def taking(self, role: str, names: Sequence[str], inferred: bool = False) -> "Columns":
        role_of = self.role_of | dict.fromkeys(names, role)
        return replace(self, role_of=role_of, inferred=self.inferred or (inferred and bool(names)))

    def refined(self, role: Role) -> "Columns":
        """Look among the other columns for a role that is now described more fully."""
        roles = [role if each.name == role.name else each for each in self.roles]
        found = assign(self.table, roles, self.role_of)
        return replace(found, given=self.given, inferred=self.inferred or found.inferred)

    def needing(self, *roles: str) -> "Columns":
        """Fill some roles from the other columns, in order, if no more of them than that fit."""
        lacking = [role for name in roles for role in self.roles if role.name == name]
        lacking = [role for role in lacking if not self.get(role.name)]
        fit = self.table.holding(self.rest, lacking[0].cells) if lacking else []
        found = self
        for role, name in zip(lacking, fit, strict=False):
            found = found.taking(role.name, [name], inferred=self.table.named)
        if len(fit) != len(lacking):
            names = [role.name for role in lacking]
            count = len(self.table.columns)
            why = f"it has no known header, and {count} column{'s' * (count > 1)}."
            if self.table.named:
                why = f"there is no column {listing(names)}.{suggestion(names[0], self.rest)}"
            raise found.doubt(why, " ".join(f"NAME={name}" for name in names))
        return found

    def doubt(self, why: str, *remedies: str) -> ColumnError:
        """An error that shows the first row as it would be read, and the options that settle it."""
        table = self.table
        row = dict(zip(table.columns, table.row(0), strict=True))
        read = [f"{self.role_of[c]} {row[c] or ''!r:.40}" for c in self.all(*self._names)[:8]]
        shown = f" {table.unit.title()} {table.lines[0]} would be read as " if len(table) else ""
        quoted = (re.sub(r"^(?!NAME=|\d=).*[^\w=.-].*", r'"\g<0>"', each) for each in remedies)
        error = ColumnError(
            f"{table.source}: {why}{shown + ', '.join(read) + '.' if read and shown else ''} "
            f"Give --column {' or --column '.join(quoted)} (in Python, columns={{name: role}})."
        )
        error.headings, error.first_row = list(row), list(row.values())
        error.roles, error.reading = [*self._names, IGNORE], self.role_of
        return error

    def mention(self) -> None:
        """Say in one line how the table was read, unless its headings left nothing to say."""
        roles = dict.fromkeys(self.role_of[c] for c in self.table.columns if c in self.role_of)
        own = {role: [c for c in self.all(role) if heading_key(c) != role] for role in roles}
        uses = (f"{listing(names, 3)} as {role}" for role, names in own.items() if names)
        parts = [f"read {', '.join(uses)}"] * self.inferred
        unused = [c for c in self.rest if self.table.cells[c].null_count() < len(self.table)]
        parts += [f"did not use {listing(unused, 40)}"] * bool(unused)
        if parts:
            notice(f"{self.table.source}: {'; '.join(parts)}. --column NAME=ROLE changes that.")

    @property
    def _names(self) -> list[str]:
        return [role.name for role in self.roles]


def assign(
    table: Table, roles: Sequence[Role], *given: Given, layouts: Sequence[Mapping[str, str]] = ()
) -> Columns:
    """Give columns their roles: first the user's, then by usual headings, then by weaker ones.

    A layout gives the roles of headings that go together. One that a table has whole goes before
    any single heading, so that beside `node1` and `node2` a `source` is no subject.
    """
    chosen = {name: role for each in given for name, role in _chosen(table, roles, each).items()}
    found = Columns(table, roles, chosen, frozenset(chosen))
    keys = {name: heading_key(name) for name in table.columns if table.named}
    for layout in layouts:
        laid = {c: layout[h] for h in layout for c, key in keys.items() if re.fullmatch(h, key)}
        untouched = not found.all(*layout.values()) and laid.keys().isdisjoint(chosen)
        if untouched and set(laid.values()) == set(layout.values()):
            found = replace(found, role_of=found.role_of | laid)
    for weak in (False, True):
        for role in roles:
            if role.many or not found.get(role.name):
                free = {name: key for name, key in keys.items() if name not in found.role_of}
                found = found.taking(role.name, _headed(table, role, free, weak), inferred=weak)
    for role in roles:
        if not role.many and len(rivals := found.all(role.name)) > 1:
            why = f"the {role.name} could be any of {listing(rivals)}."
            raise found.doubt(why, *(f"{name}={role.name}" for name in rivals[:2]))
    return found.needing(*(role.name for role in roles if role.needed))


class _Shared(dict[Any, str]):
    """Roles that are meant for any of several tables."""

    used: dict[Any, str]
    """The table that first took each."""
    seen: list[str]
    """The headings and the roles of all the tables."""


@contextmanager
def sharing(given: Any) -> Iterator[Any]:
    """Let several readers each take what fits their table. What fits none is then an error."""
    if isinstance(given, _Shared) or not isinstance(given, Mapping):
        yield given
        return
    shared = _Shared(given)
    shared.used, shared.seen = {}, []
    yield shared
    for name in (name for name in given if name not in shared.used):
        hint = suggestion(str(given[name] if name in shared.seen else name), shared.seen)
        raise InputError(f"No table has a column {name!r} that can be {given[name]!r}.{hint}")


def _headed(table: Table, role: Role, keys: Mapping[str, str], weak: bool) -> list[str]:
    """The columns under a role's best heading, or under any if it takes many."""
    ranks = {name: rank for name, key in keys.items() if (rank := role.rank(key, weak))}
    if weak:
        full = [c for c in ranks if role.cells != WORDS or not table.cells[c].has_nulls()]
        ranks = {name: ranks[name] for name in table.holding(full, role.cells)}
    return [name for name in ranks if role.many or ranks[name] == min(ranks.values())]


def _chosen(table: Table, roles: Sequence[Role], given: Given) -> dict[str, str]:
    """The user's roles, under the table's own headings."""
    if not isinstance(given, Mapping | None):
        raise InputError(f"columns must map headings to roles, not {given!r:.60}.")
    chosen, names = {}, [*(role.name for role in roles), IGNORE]
    for word, said in (given or {}).items():
        key = heading_key(str(said))
        meant = [name for name in names if heading_key(name) == key]
        meant += [role.name for role in roles if role.rank(key)]
        if isinstance(given, _Shared):
            given.seen += [*table.columns, *names]
            taken = given.used.get(word, table.source) != table.source
            spent = taken and table.named and not table.find(str(word))  # A place, not a heading.
            if spent or not meant or not table.find(str(word), places=True):
                continue
            given.used.setdefault(word, table.source)
        if not meant:
            raise InputError(f"{table.source} has no role {said!r}.{suggestion(str(said), names)}")
        chosen[table.column(str(word), places=True)] = meant[0]
    return chosen
