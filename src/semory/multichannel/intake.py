"""Facts that are already in memory, in the forms that users hold them."""

from typing import Any

import polars as pl

from semory.multichannel.facts import LINK_COLUMNS, FactSet
from semory.multichannel.notation import parse_facts
from semory.multichannel.syntax import Atom, Fact


def as_facts(source: Any) -> FactSet:
    """Facts from text in the query notation, or from rows of triples, atoms, facts and such text."""
    if isinstance(source, FactSet):
        return source
    rows, statements = [], []
    for item in [source] if isinstance(source, str | Atom | Fact) else source:
        if isinstance(item, str):
            statements += parse_facts(item)
        elif isinstance(item, Atom | Fact):
            statements.append(Fact(item) if isinstance(item, Atom) else item)
        else:
            rows.append((*item, 1.0)[:4])
    links = pl.DataFrame(rows, schema={**LINK_COLUMNS, "weight": pl.Float64}, orient="row")
    return FactSet(links, tuple(statements))
