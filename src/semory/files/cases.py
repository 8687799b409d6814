"""Cases from a file."""

import os
from collections.abc import Mapping
from typing import Any

import polars as pl

from semory.cases.case_memory import CaseMemory, Inference
from semory.core.errors import InputError, notice
from semory.files import saved
from semory.files.case_tables import ROLES
from semory.tables.content import content_of
from semory.tables.headers import is_made_up
from semory.tables.roles import NUMBERS, Given, assign
from semory.tables.sources import expected, read_table
from semory.tables.table import Table


def read_cases(
    source: Any, predict: str, *, columns: Given = None, encoding: str | None = None, **options: Any
) -> CaseMemory:
    """Store the cases in a file, a data frame or rows, to predict one column from the others.

    `columns` gives some columns the role `number`, `category` or `ignore`, and `encoding` names a
    code page. The other options are those of `CaseMemory.store`. A saved one is used as it is.
    """
    if isinstance(source, str | os.PathLike) and saved.is_saved(source):
        source = saved.load(source)
        if not isinstance(source, CaseMemory):
            raise InputError(f"This file holds a saved {type(source).__name__}, and not cases.")
    if not isinstance(source, CaseMemory):
        found = assign(_cases(source, str(predict), columns, encoding), ROLES, columns)
        if ignored := found.all("ignore"):
            before = options.get("ignore", ())
            options["ignore"] = (*([before] if isinstance(before, str) else before), *ignored)
        return CaseMemory.store(found, str(predict), **options)
    if columns:
        raise InputError("These cases were stored already, so their columns' roles are fixed.")
    if (target := source.cases.target.name).lower() not in (predict.lower(), f"column {predict}"):
        raise InputError(f"These cases were stored to predict {target!r}, not {predict!r}.")
    for option, value in options.items():
        if value != getattr(source.settings, option):
            raise InputError(f"These cases were stored with another {option}, which is now fixed.")
    return source


def infer(cases: Any, predict: str, new: Any, *, top: int = 10, **options: Any) -> Inference:
    """Predict one column for new cases, in one call.

    Args:
        cases: The stored cases, as for `read_cases`.
        predict: The column to predict.
        new: One case as a mapping from column to value, or many as a path, a data frame or rows.
        top: How many answers to list for each case. 0 lists all.
        **options: Those of `read_cases`.
    """
    memory = read_cases(cases, predict, **options)
    if not isinstance(new, Mapping):
        names = [column.name for column in memory.cases.columns]
        bare = memory.cases.target.name == f"column {predict}"
        new = read_table(new, names, options.get("encoding"), keep_empty=True, headless=bare)
    return memory.infer(new, top)


def _cases(source: Any, predict: str, columns: Given, encoding: str | None) -> Table:
    """With a place to predict, a file may have no header: its first row is then like the rest."""
    if predict.isdecimal() and isinstance(source, str | os.PathLike):
        table = read_table(source := content_of(source, encoding), headless=True)
        first = table.row(0)
        recurs = any((cells == cells[0]).sum() > 1 for cells in table.cells if cells[0])
        numbers = predict not in first and pl.Series(first).str.contains(NUMBERS).any()
        if not (table.named or is_made_up(first)) and (recurs or numbers):
            notice(f"{table.source} has no header, so its columns go by their places from 1.")
            return table
    return read_table(source, [predict, *expected((), columns)], encoding)
