"""`semory evaluate`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from semory.cli._fact_options import PLAIN, FactOptions
from semory.cli._terminal import Format, show
from semory.core.progress import progress


def evaluate(
    network: Path,
    test: Path,
    /,
    *,
    known: Annotated[tuple[Path, ...], Parameter(consume_multiple=True)] = (),
    false: Path | None = None,
    ranks: bool = False,
    workers: int | None = None,
    format: Format = "table",
    reading: FactOptions = PLAIN,
) -> None:
    """Evaluate link prediction on unseen facts.

    The scores are filtered MRR and hits, in both directions.

    Args:
        network: A network that 'semory learn' has saved.
        test: The facts to ask for.
        known: Other files of true facts, which do not count as wrong answers.
        false: Facts that are known to be false. Adds the AUC and accuracy with which the scores
            tell the test facts from these.
        ranks: List each test fact's rank in place of the summary.
        workers: How many threads to use. The default is one for each core.
        format: How to print the scores.
    """
    from semory.prediction import evaluation

    with reading.shared() as read:
        learned, facts, others = PLAIN.read(network), read(test), list(map(read, known))
    wrong = reading.read(false) if false else None
    with progress("Asking") as advance:
        scores = evaluation.evaluate(learned, facts, others, workers, advance, false=wrong)
    show(scores.ranks if ranks else scores.table, format)
