"""`semory predict`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from semory.cli._fact_options import PLAIN, FactOptions
from semory.cli._terminal import Format, aligned, plain, show
from semory.core.progress import progress


def predict(
    network: Path,
    /,
    *,
    relation: Annotated[tuple[str, ...], Parameter(consume_multiple=True)] = (),
    top: int | None = None,
    facts: Annotated[Path | None, Parameter(name="--for")] = None,
    stored: bool = False,
    explain: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    format: Format = "table",
    reading: FactOptions = PLAIN,
) -> None:
    """List the likeliest missing facts, or the stored facts that look most wrong.

    Each score is the probability that the fact is true. A stored fact is scored as if it were
    hidden.

    Args:
        network: A network that 'semory learn' has saved.
        relation: List only facts of these relations.
        top: How many facts to list: 20, or all with --for. 0 lists all, which of missing facts
            means those with a score of 0.01 or more.
        facts: Score the facts in this file, in place of searching.
        stored: List stored facts, least likely first.
        explain: Give the rules and similar cases that speak for each fact.
        workers: How many threads to use. The default is one for each core.
        scheduler: The address of a Dask scheduler to run on.
        format: How to print the facts.
    """
    from semory.prediction.listing import predictions

    learned = (PLAIN if facts else reading).read(network)
    given = reading.read(facts) if facts else None
    with progress("Predicting") as advance:
        found = predictions.predict(
            learned,
            relation,
            top,
            facts=given,
            stored=stored,
            workers=workers,
            scheduler=scheduler,
            progress=advance,
        )
    if not explain:
        show(found.table, format)
    elif format != "table":
        show(found.explained(joined=format == "csv"), format)
    else:
        rows = aligned(found.table)
        print(next(rows), next(rows), sep="\n")
        for row, reasons in zip(rows, found.reasons, strict=True):
            print(row, *(f"    from {plain(reason.grounds)}" for reason in reasons), sep="\n")
