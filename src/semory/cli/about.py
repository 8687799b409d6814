"""`semory about`."""

from pathlib import Path
from typing import TYPE_CHECKING

from semory.cli._added_options import NOTHING, AddedOptions
from semory.cli._fact_options import PLAIN, FactOptions
from semory.cli._terminal import Format, aligned, plain, say, show

if TYPE_CHECKING:
    import polars as pl


def about(
    facts: Path,
    name: str | None = None,
    other: str | None = None,
    /,
    *,
    top: int = 10,
    format: Format = "table",
    added: AddedOptions = NOTHING,
    reading: FactOptions = PLAIN,
) -> None:
    """Look around a knowledge graph.

    With no name, list its relations. With one, list that node's facts and the nodes most like it.
    With two, list the strongest chains of facts between them.

    Args:
        facts: A table of subject, relation and object; RDF; facts as text; or a saved network.
        name: A node's name or label.
        other: A second one.
        top: How many to list: facts of each relation, similar nodes, or chains. 0 lists all.
        format: How to print the result.
    """
    network = added.read(facts, reading)
    found = network.about(name, other, top)
    table = found.table
    if format != "table" or not found.names:
        show(table, format)
    elif len(found.names) == 1:
        label = network.glossary.labels_of(found.names)[0]
        print(plain(found.names[0] + f"  [{label}]" * bool(label)))
        _show_node(table)
    elif len(table):
        _show_with_facts(table)
    if len(found.names) == 2 and not len(table):
        say(f"No chain of facts joins {found.names[0]!r} and {found.names[1]!r}.")
    if found.unlisted:
        say(f"Facts not shown: {found.unlisted:,}. --top 0 lists all.")
    if network.rules and found.names:
        say("These are stored facts. 'semory ask' also gives those that the rules derive.")
    elif network.rules:
        say("The rules derive more:")
        for rule in network.rules:
            say(f"  {rule}")


def _show_node(table: "pl.DataFrame") -> None:
    for row in table.filter(kind="fact").iter_rows(named=True):
        print(f"  {_facts(row)}")
    if len(similar := table.filter(kind="similar")):
        print()
        _show_with_facts(similar.drop("kind").rename({"node": "similar"}))


def _show_with_facts(table: "pl.DataFrame") -> None:
    """A table with each row's facts under it."""
    lines = aligned(table.drop("facts", "labelled", strict=False))
    print(next(lines), next(lines), sep="\n")
    for line, row in zip(lines, table.iter_rows(named=True), strict=True):
        under = (row[column] for column in ("facts", "labelled") if row.get(column))
        print(line, *(f"{'':6}{plain(text)}" for text in under), sep="\n")


def _facts(row: dict[str, str]) -> str:
    return plain(row["facts"] + (f"  [{row['labelled']}]" if row.get("labelled") else ""))
