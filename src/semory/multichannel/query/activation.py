"""A query as short-term memory, and the activation that follows from it, cycle by cycle."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from semory.core.errors import QueryError, suggestion
from semory.core.result import Result
from semory.core.upward import above
from semory.multichannel.query.medium import medium_of, stimulus_of
from semory.multichannel.query.queries import Queries
from semory.multichannel.query.solver import joins_of
from semory.multichannel.query.terms import shown
from semory.multichannel.spreading.propagation import check_cycles
from semory.multichannel.spreading.stimulus import Reached
from semory.multichannel.store.long_term import Store

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Given = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Activation(Result):
    """Every active node: `channel`, `node`, `cycle`, `activation`.

    A variable's channel is named `?x`, and a source's channel after its node.
    """

    def plot(self, top: int = 6) -> "Figure":
        """Draw activation by cycle: a panel for each channel, with its `top` most active nodes."""
        figure: Figure = above("report.asking").activation_figure(self.table, top)
        return figure


def activate(
    store: Store, query: Queries, given: Given, cycles: int, every_cycle: bool
) -> Activation:
    """Spread activation for one query."""
    check_cycles(cycles)
    stimulus = stimulus_of(query)
    for variable, amounts in given.items():
        stimulus = stimulus.with_sources(store.nodes, _channel(query, variable), amounts)
    medium = medium_of(joins_of(store, query), stimulus)
    if every_cycle:
        channels = medium.history(cycles)
    else:
        channels = [medium.spread(cycles, channel) for channel in range(stimulus.channels)]
    tables = [
        _table(store, name, reached, cycles)
        for name, reached in zip(channel_names(store, query), channels, strict=True)
    ]
    return Activation(table=pl.concat(tables), settings={"cycles": cycles})


def channel_names(store: Store, query: Queries) -> list[str]:
    """A distinct name for each channel of one query."""
    pattern = query.pattern
    known = {channel: f"?{name}" for name, channel in pattern.variables.items()}
    known |= {channel: shown(store, query.source(channel))[0] for channel in pattern.constants}
    names: list[str] = []
    for channel in range(pattern.channels):
        name = stem = known.get(channel, "(unnamed)")
        while name in names:
            name = f"{stem} {len(names) + 1}" if name == stem else name + "'"
        names.append(name)
    return names


def _channel(query: Queries, variable: str) -> int:
    variables, name = query.pattern.variables, variable.removeprefix("?")
    if name not in variables:
        raise QueryError(f"The query has no variable ?{name}.{suggestion(name, variables)}")
    return variables[name]


def _table(store: Store, channel: str, reached: Reached, cycles: int) -> pl.DataFrame:
    counts = np.diff(reached.bounds)
    cycle = np.arange(cycles - len(counts) + 1, cycles + 1).repeat(counts)
    order = np.lexsort((reached.nodes, cycle))
    return pl.DataFrame(
        {
            "channel": pl.repeat(channel, len(order), dtype=pl.String, eager=True),
            "node": shown(store, reached.nodes[order]),
            "cycle": cycle[order],
            "activation": reached.activation[order],
        }
    )
