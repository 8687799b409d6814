"""Patients' test results, in any of the forms that clinics keep them in."""

from collections.abc import Callable, Sequence
from typing import Any

from semory.attractor.hierarchy import Hierarchy
from semory.core.checks import whole
from semory.core.errors import InputError
from semory.files.patients import batteries, naming_counts, responses
from semory.files.patients.records import (
    ERRORS,
    KIND,
    MOST_COLUMNS,
    MOST_ITEMS,
    MOST_ROWS,
    TASK_ROLES,
    Patients,
)
from semory.tables.headers import heading_key
from semory.tables.roles import Given, Role, assign, sharing
from semory.tables.sources import expected, read_table
from semory.tables.table import Table

_FORMS = (*batteries.LONG, *responses.ROLES, *batteries.WIDE, KIND)


def read_patients(
    source: Any,
    hierarchy: Callable[[], Hierarchy],
    items: int | None = None,
    columns: Given = None,
    encoding: str | None = None,
) -> Patients:
    """Read scores on tasks, single responses, or counts of naming errors.

    `hierarchy` gives the model's concepts, and is called only for single responses.
    """
    items = None if items is None else whole(items, "items", most=MOST_ITEMS)
    # A name may be that of a column, of a task, or of a kind of response.
    with sharing(columns) as given:
        table = read_table(source, expected(list(dict.fromkeys(_FORMS)), given), encoding)
        whole(len(table.columns), f"The number of columns in {table.source}", most=MOST_COLUMNS)
        if not len(table):
            raise InputError(f"{table.source} has a header and no patients.")
        has = _roles_in(table, _FORMS, given)
        if _has_responses(table, has):
            found = assign(table, responses.ROLES, given)
            patients = responses.from_responses(found, hierarchy(), given)
        elif {"task", "score"} <= has:
            patients = batteries.from_lines(assign(table, batteries.LONG, given), items, given)
        elif _has_tasks(has):
            patients = batteries.from_columns(assign(table, batteries.WIDE, given), items)
        else:
            found = assign(table, naming_counts.WIDE, given)
            patients = naming_counts.from_counts(found, items, given)
    whole(len(patients.labels), f"The number of patients in {table.source}", most=MOST_ROWS)
    return patients


def _roles_in(table: Table, roles: Sequence[Role], given: Given) -> set[str]:
    """The roles that a table's headings, or its user, give to any of its columns."""
    said = {table.find(str(name), places=True): role for name, role in (given or {}).items()}
    keys = [heading_key(str(said.get(name, name))) for name in table.columns]
    return {role.name for role in roles if any(map(role.rank, keys))}


def _has_responses(table: Table, roles: set[str]) -> bool:
    """Whether a line is one item. A column `item` names it, while `items` counts them."""
    counted = "items" in map(heading_key, table.columns) and "response" not in roles
    answered = roles & {"response", "accuracy"} and not roles & {"kind", *ERRORS}
    return bool("target" in roles and answered and not counted)


def _has_tasks(roles: set[str]) -> bool:
    """Whether a table has a column for a task. Beside counts, `naming` only repeats `correct`."""
    tasks = roles & {role.name for role in TASK_ROLES}
    return bool(tasks - {"naming"} if "correct" in roles else tasks)
