"""Facts on their way into a network, by name."""

from dataclasses import dataclass, field

import polars as pl

from semory.multichannel.notation.syntax import Fact

LINK_COLUMNS = dict.fromkeys(("subject", "relation", "object"), pl.String)


@dataclass(frozen=True)
class FactSet:
    """What a reader gives, to build or edit a store."""

    links: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=LINK_COLUMNS))
    """Two-place facts: `subject`, `relation` and `object`, and perhaps a Float64 `weight`.

    The reader has checked that no name is empty or holds a NUL, and that weights are above 0.
    """
    statements: tuple[Fact, ...] = ()
    """Facts of any form: one-place, many-place, nested or with named roles."""
    nodes: tuple[str, ...] = ()
    """Nodes that are in no fact."""
