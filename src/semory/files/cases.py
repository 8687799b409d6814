"""Cases from a file."""

import os
from collections.abc import Mapping
from typing import Any

from semory.cases.case_memory import CaseMemory, Inference
from semory.core.errors import InputError
from semory.files import saved
from semory.tables.sources import read_table


def read_cases(source: Any, predict: str, **options: Any) -> CaseMemory:
    """Store the cases in a file, a data frame or rows, to predict one column from the others.

    The options are those of `CaseMemory.store`. A saved `CaseMemory` is used as it is.
    """
    if isinstance(source, str | os.PathLike) and saved.is_saved(source):
        source = saved.load(source)
        if not isinstance(source, CaseMemory):
            raise InputError(f"This file holds a saved {type(source).__name__}, and not cases.")
    if not isinstance(source, CaseMemory):
        return CaseMemory.store(read_table(source, [predict]), predict, **options)
    if (target := source.cases.target.name).lower() != predict.lower():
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
        **options: Those of `CaseMemory.store`.
    """
    memory = read_cases(cases, predict, **options)
    if not isinstance(new, Mapping):
        new = read_table(new, [column.name for column in memory.cases.columns], keep_empty=True)
    return memory.infer(new, top)
