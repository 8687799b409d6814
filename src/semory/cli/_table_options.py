"""The options of every command that reads a table."""

from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Parameter

from semory.core.errors import InputError


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """How to read tables.

    Args:
        column: What a column holds, as NAME=ROLE. NAME is its heading, or its place from 1. The
            role ignore leaves it out. May be repeated.
        encoding: The code page of files that are not Unicode, such as cp1251 or mac-roman.
    """

    column: Annotated[tuple[str, ...], Parameter(consume_multiple=True)] = ()
    encoding: str | None = None

    def given(self) -> dict[str, Any]:
        """The `columns` and `encoding` of a reader."""
        columns: dict[str, str] = {}
        for pair in self.column:
            name, _, role = (part.strip() for part in pair.rpartition("="))
            if not name or not role:
                raise InputError(f"--column takes NAME=ROLE, such as notes=ignore, not {pair!r}.")
            if columns.setdefault(name, role) != role:
                raise InputError(f"--column gives {name!r} two roles.")
        return {"columns": columns or None, "encoding": self.encoding}

    def for_reader(self) -> dict[str, Any]:
        """Every option of a subclass whose `columns` lists the parts of a fact in their order."""
        options, given = vars(self) | {}, self.given()
        if options.pop("column") and options["columns"]:
            ends = [name.strip() for name in options["columns"].split(",")]
            parts = ("subject", "object") if len(ends) == 2 else ("subject", "relation", "object")
            given["columns"] |= dict(zip(ends, parts, strict=False))
        return options | {name: value for name, value in given.items() if value}


TABLES = TableOptions()
