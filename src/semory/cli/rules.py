"""`semory rules`."""

from pathlib import Path

from semory.cli._terminal import Format, show


def rules(
    network: Path, /, *, relation: str | None = None, top: int = 10, format: Format = "table"
) -> None:
    """List what a network has learned, as rules.

    Args:
        network: A network that 'semory learn' has saved.
        relation: List only this relation's rules.
        top: How many rules to list for each relation. 0 lists all.
        format: How to print the rules.
    """
    from semory.files.graphs.facts import read_facts
    from semory.prediction.rule_table import learned_rules

    show(learned_rules(read_facts(network), relation, top).table, format)
