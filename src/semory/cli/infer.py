"""`semory infer`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from semory.cli._table_options import TABLES, TableOptions
from semory.cli._terminal import Format, plain, say, show
from semory.core.errors import InputError

Words = Annotated[tuple[str, ...], Parameter(consume_multiple=True)]


def infer(
    cases: Path,
    /,
    *,
    predict: str,
    given: Words = (),
    new: Annotated[Path | None, Parameter(name="--for")] = None,
    ignore: Words = (),
    categorical: Words = (),
    rule: Literal["learned", "spread"] | None = None,
    cycles: int | None = None,
    top: int = 10,
    explain: bool = False,
    seed: int | None = None,
    format: Format = "table",
    tables: TableOptions = TABLES,
) -> None:
    """Predict one column of a table of cases from the others.

    Args:
        cases: A table with a header, and one row for each case. --column gives a column the role
            number, category or ignore.
        predict: The column to predict.
        given: What is known of one new case, as COLUMN=VALUE.
        new: A table of new cases.
        ignore: Columns to leave out.
        categorical: Columns whose numbers are codes, and not measurements.
        rule: learned (the default) is boosted trees and nearest cases. spread is the paper's
            spreading activation.
        cycles: How long activation spreads under --rule spread. The default is 10.
        top: How many answers to list for each case. 0 lists all.
        explain: Show the features and stored cases behind each case's first answer.
        seed: Decides which tests the trees try. The default is 0.
        format: How to print the answers. With csv or json, explanations go to standard error.
    """
    if bool(given) == bool(new):
        raise InputError("Give one case with --given COLUMN=VALUE, or a file of them with --for.")
    import semory

    chosen = {
        "ignore": ignore,
        "categorical": categorical,
        "rule": rule,
        "cycles": cycles,
        "seed": seed,
    }
    options = {
        name: value for name, value in (chosen | tables.given()).items() if value not in (None, ())
    }
    result = semory.infer(cases, predict, new or _case(given), top=top, **options)
    show(result.table, format)
    for case in result.table["case"].unique(maintain_order=True) if explain else ():
        (print if format == "table" else say)(plain(f"\n{result.explain(case)}"))


def _case(given: tuple[str, ...]) -> dict[str, str]:
    case: dict[str, str] = {}
    for pair in given:
        column, sign, value = pair.partition("=")
        if not sign or not column.strip():
            raise InputError(f"--given takes COLUMN=VALUE, not {pair!r}.")
        if case.setdefault(column, value) != value:
            raise InputError(f"--given has two values for {column!r}.")
    return case
