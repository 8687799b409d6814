"""`semory ask`."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from semory.cli._added_options import NOTHING, AddedOptions
from semory.cli._fact_options import PLAIN, FactOptions
from semory.cli._terminal import Format, aligned, draw, plain, say, show
from semory.core.errors import InputError

if TYPE_CHECKING:
    from semory.multichannel.query.answers import Answers


def ask(
    facts: Path,
    query: str | None = None,
    /,
    *,
    queries: Path | None = None,
    find: list[str] | None = None,
    rule: Literal["graded", "exact", "spread"] = "graded",
    cycles: int = 10,
    top: int = 10,
    new: bool = False,
    count: bool = False,
    explain: bool = False,
    plot: Path | None = None,
    workers: int | None = None,
    format: Format = "table",
    added: AddedOptions = NOTHING,
    reading: FactOptions = PLAIN,
) -> None:
    """Query a knowledge graph.

    Args:
        facts: A table of subject, relation and object; RDF; facts as text; or a saved network.
        query: Such as 'in(?x, park), not in(?x, bank)'.
        queries: A file with one query on each line. A bad one is reported, and the rest answered.
        find: The answer variable, without its '?'. Give several as x,y.
        rule: graded lists exact answers and then near misses; exact lists only the former;
            spread ranks by spreading activation alone, as the paper does.
        cycles: How long activation spreads.
        top: How many answers to list. 0 lists all.
        new: Leave out the exact answers, which are known already.
        count: Count the exact answers, in groups by the variables of --find if there are any.
        explain: Give the facts behind each answer, and the conditions that it fails.
        plot: Draw the first answers and their facts to this PNG, SVG or PDF file.
        workers: How many threads answer a file of queries. The default is one for each core.
        format: How to print the answers.
    """
    if query is None:
        added, query = added.split_query()
    if (query is None) == (queries is None):
        raise InputError("Give one query, or a file of them with --queries.")
    lines = _lines(queries) if queries else {1: str(query)}
    if count and (new or explain or plot or rule == "spread"):
        raise InputError(
            "--count gives numbers of exact answers, so it goes with none of "
            "--new, --explain, --plot and --rule spread."
        )
    network = added.read(facts, reading)
    if count:
        counts = network.count(lines.values(), find, top, workers, keep_going=bool(queries))
        show(counts.table, format)
        if counts.unlisted:
            say(f"Groups not shown: {counts.unlisted:,}. --top 0 lists all.")
        _report(counts.errors, queries, lines)
        return
    answers = network.ask_many(
        lines.values(), find, rule, cycles, top, workers, new=new, keep_going=bool(queries)
    )
    draw(answers.plot, plot)
    if not explain:
        show(answers.table, format)
    elif format == "table":
        _show_explained(answers)
    else:
        show(answers.explained(joined=format == "csv"), format)
    if answers.unlisted:
        say(f"Exact answers not shown: {answers.unlisted:,}. --top 0 lists all.")
    _report(answers.errors, queries, lines)


def _report(errors: dict[int, InputError], path: Path | None, lines: dict[int, str]) -> None:
    if errors:
        numbers = list(lines)
        for number, error in errors.items():
            say(f"{path}, line {numbers[number - 1]} (query {number}): {error}")
        raise InputError(f"{len(errors):,} of {len(lines):,} queries could not be answered.")


def _lines(path: Path) -> dict[int, str]:
    """The queries in a file, by the numbers of their lines."""
    from semory.tables.content import read_text

    lines = (line.strip() for line in read_text(path).replace("\r", "\n").split("\n"))
    texts = {at: line for at, line in enumerate(lines, 1) if line and not line.startswith("#")}
    if not texts:
        raise InputError(f"{path} holds no queries.")
    return texts


def _show_explained(answers: "Answers") -> None:
    rows = aligned(answers.table)
    print(next(rows), next(rows), sep="\n")
    for row, explanation in zip(rows, answers.explanations, strict=True):
        print(row, *(f"{'':13}{plain(line)}" for line in explanation.lines()), sep="\n")
