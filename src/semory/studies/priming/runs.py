"""Runs of spreading activation on a word network, and their time courses as tables."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from semory.core.arrays import F64, I32, U32
from semory.core.errors import InputError, LimitError, notice
from semory.core.result import Result
from semory.core.threads import each
from semory.core.upward import above
from semory.files.graphs.links import read_links
from semory.files.priming_tables import Starts, read_retention, read_start
from semory.multichannel.network import Network
from semory.multichannel.spreading.time_course import (
    SIDE_BY_SIDE,
    Channel,
    Inputs,
    PrimeSettings,
    Relations,
    check_amount,
    open_channels,
)
from semory.tables.cells import cell_text
from semory.tables.roles import Given, sharing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS = 100_000_000
_LINK_STEPS_IN_A_JOB = 20_000_000
_LONG_COLUMN = 4_096

Job = tuple[Channel, Inputs, U32, F64]
"""Where to run, what is added, which nodes are watched, and the rows to fill."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TimeCourse(Result):
    """Activation by `node` and `time`, after `channel` and `prime` where there are several."""

    def plot(self, top: int = 6) -> "Figure":
        """Draw activation over time, for the `top` nodes that rise highest."""
        figure: Figure = above("report.priming").time_course_figure(self.table, top)
        return figure


def prime(
    network: Any,
    start: Any,
    steps: int = 10,
    *,
    retention: Any = 0.5,
    decay: float = 0.0,
    suppress: float = 0.0,
    undirected: bool = False,
    relations: Relations = None,
    lesion: float = 0.0,
    seed: int = 0,
    stop_below: float | None = None,
    nodes: Iterable[str] | None = None,
    last: bool = False,
    initial: bool = False,
    columns: Given = None,
    encoding: str | None = None,
) -> TimeCourse:
    """Spread activation from some nodes, as the R package spreadr does.

    Args:
        network: A network, or anything that `read_links` takes.
        start: A mapping from node to amount. Or a table, or its file, with the columns `node` and
            `activation`, and perhaps `time` (default 0) and `channel` (default all).
        steps: How many steps to take.
        retention: The proportion that a node keeps at each step. For each node's own, give a
            mapping, or a table of `node` and `retention`; the nodes left out keep 0.5.
        decay: The proportion of all activation that is lost at each step.
        suppress: Activation below this becomes 0 after each step.
        undirected: Spread both ways along each link.
        relations: The relations to spread along, or a mapping from channel name to relations.
        lesion: The proportion of links to cut first.
        seed: Decides which links the lesion cuts.
        stop_below: Stop early, once no input is still due and every node is below this.
        nodes: Report these nodes only.
        last: Report the last step only.
        initial: Report time 0 too.
        columns: The roles of some columns in any of these tables, such as `{"cue": "node"}`.
        encoding: The code page of files that are not Unicode.

    >>> links = [("doctor", "nurse", 9), ("doctor", "hospital", 1)]
    >>> prime(links, {"doctor": 100}, steps=1).table.rows()
    [('doctor', 1, 50.0), ('hospital', 1, 5.0), ('nurse', 1, 45.0)]
    """
    with sharing(columns) as columns:
        settings = settings_from(
            retention, columns, encoding, steps=steps, decay=decay, suppress=suppress,
            undirected=undirected, relations=relations, lesion=lesion,
        )  # fmt: skip
        network = read_links(network, columns=columns, encoding=encoding)
        starts = read_start(start, list(settings.channels), columns, encoding)
    inputs, watched = _inputs(network, starts, settings), _watched(network, nodes)
    channels = open_channels(network, settings, seed)
    if stop_below is not None:
        settings = replace(settings, steps=_stopping_time(channels, inputs, stop_below))
        channels = {name: channel.until(settings.steps) for name, channel in channels.items()}
    levels = _room(len(channels), 1, settings.steps, last, initial, watched)
    for (name, channel), rows in zip(channels.items(), levels, strict=True):
        channel.run(inputs[name], watched, rows)
    table = _table(network, levels, watched, settings.steps, list(channels), [""])
    return TimeCourse(table=table, settings=settings, seed=seed)


def prime_each(
    network: Any,
    primes: Iterable[str],
    steps: int = 10,
    *,
    amount: float = 100.0,
    nodes: Iterable[str] | None = None,
    last: bool = False,
    initial: bool = False,
    seed: int = 0,
    workers: int | None = None,
    columns: Given = None,
    encoding: str | None = None,
    **settings: Any,
) -> TimeCourse:
    """Give each prime a run of its own, starting with `amount`, on `workers` threads.

    It takes `prime`'s other options, but for `stop_below`. The table gains the column `prime`.
    """
    with sharing(columns) as columns:
        spreading = settings_from(steps=steps, columns=columns, encoding=encoding, **settings)
        network = read_links(network, columns=columns, encoding=encoding)
    check_amount("amount", amount)
    starts, watched = _numbers(network, primes, "prime"), _watched(network, nodes)
    channels = open_channels(network, spreading, seed)
    levels = _room(len(channels), len(starts), steps, last, initial, watched)
    width = SIDE_BY_SIDE if len(starts) >= SIDE_BY_SIDE else 1
    jobs = [
        (channel, one_each(starts[at : at + width], amount), watched, rows[at : at + width])
        for channel, rows in zip(channels.values(), levels, strict=True)
        for at in range(0, len(starts), width)
    ]
    run_all(network, jobs, steps, workers)
    table = _table(network, levels, watched, steps, list(channels), network.shown(starts).to_list())
    return TimeCourse(table=table, settings=spreading, seed=seed)


def settings_from(
    retention: Any = PrimeSettings.retention,
    columns: Given = None,
    encoding: str | None = None,
    **settings: Any,
) -> PrimeSettings:
    """Settings whose retention may be given as a table."""
    return PrimeSettings(retention=read_retention(retention, columns, encoding), **settings)


def one_each(nodes: I32, amount: float) -> Inputs:
    """Inputs that start each of a few nodes in a run of its own."""
    count = len(nodes)
    return Inputs(np.zeros(count, np.int64), nodes, np.full(count, float(amount)), np.arange(count))


def run_all(network: Network, jobs: Sequence[Job], steps: int, workers: int | None) -> None:
    """Do runs on threads, in lots that are worth handing over."""

    def run(first: int) -> None:
        for channel, inputs, watched, rows in jobs[first : first + lot]:
            channel.run(inputs, watched, rows)

    lot = max(1, min(16, _LINK_STEPS_IN_A_JOB // (1 + steps * len(network.graph.other))))
    list(each(run, range(0, len(jobs), lot), workers if len(jobs) > lot else 1))


def _numbers(network: Network, names: Iterable[str], what: str) -> I32:
    """The distinct nodes of some names, in their order."""
    listed = [names] if isinstance(names, str) else [cell_text(name) or "" for name in names]
    if not listed:
        raise InputError(f"Give at least one {what}.")
    return np.array(list(dict.fromkeys(network.nodes.resolve(listed, what).tolist())), np.int32)


def _watched(network: Network, nodes: Iterable[str] | None) -> U32:
    if nodes is None:
        return np.arange(len(network.nodes), dtype=np.uint32)
    return _numbers(network, nodes, "node").view(np.uint32)


def _inputs(network: Network, starts: Starts, settings: PrimeSettings) -> dict[str, Inputs]:
    """Each channel's inputs."""
    names, amounts, times, channels = starts
    if not names:
        raise InputError("Give at least one node to start from.")
    if late := int((times > settings.steps).sum()):
        notice(f"Inputs after the last step have no effect: there are {late:,}.")
    nodes = network.nodes.resolve(names, "node")
    order = np.lexsort((amounts, times))  # The order of the rows then changes no sum.
    order = order[times[order] <= settings.steps]
    return {
        name: Inputs(times[own], nodes[own], amounts[own])
        for name in settings.channels
        for own in [order[[channels[row] in (None, name) for row in order]]]
    }


def _stopping_time(channels: dict[str, Channel], inputs: dict[str, Inputs], below: float) -> int:
    check_amount("stop_below", below)
    unwatched = np.empty(0, np.uint32), np.empty((1, 0, 0))
    return max(1, *(each.run(inputs[name], *unwatched, below) for name, each in channels.items()))


def _room(channels: int, primes: int, steps: int, last: bool, initial: bool, watched: U32) -> F64:
    shape = channels, primes, 1 if last else int(steps) + initial, len(watched)
    if (rows := math.prod(shape)) > MOST_ROWS:
        raise LimitError(
            f"The result would have {rows:,} rows, and the limit is {MOST_ROWS:,}. Choose nodes "
            "with --node, or the last step with --last (in Python, nodes= and last=True)."
        )
    return np.empty(shape)


def _table(
    network: Network,
    levels: F64,
    watched: U32,
    steps: int,
    channels: list[str],
    primes: list[str],
) -> pl.DataFrame:
    """Levels by channel, prime, time and node as a tidy table. A lone empty name has no column."""
    *_, times, width = levels.shape
    everyone = width == len(network.nodes) and (watched[1:] > watched[:-1]).all()
    names = network.shown(watched.view(np.int32)) if network.nodes.hidden or not everyone else None
    clock = np.arange(steps - times + 1, steps + 1, dtype=np.int32)
    labels = [
        pl.Series("channel", channels, pl.Enum(channels)),
        pl.Series("prime", primes, pl.Enum(primes)),
        pl.Series("time", clock),
        (network.nodes.text if names is None else names).alias("node"),
    ]
    if width < _LONG_COLUMN:
        places = np.indices(levels.shape, np.uint32).reshape(4, -1)
        columns = [column.gather(at) for column, at in zip(labels, places, strict=True)]
        columns.append(pl.Series("activation", levels.ravel()))
    else:
        columns = _blocks(labels, levels)
    channel, start, time, node, activation = columns
    leading = [channel] * (channels != [""]) + [start] * (primes != [""])
    return pl.DataFrame([*leading, node, time, activation])


def _blocks(labels: list[pl.Series], levels: F64) -> list[pl.Series]:
    """The same columns in a block for each run and time. Blocks that are alike share memory."""
    *outer, nodes = labels
    filled = [[each.new_from_index(at, len(nodes)) for at in range(len(each))] for each in outer]
    columns = [
        *zip(*itertools.product(*filled), strict=True),
        [nodes] * (levels.size // len(nodes)),
        [pl.Series("activation", row) for row in levels.reshape(-1, len(nodes))],
    ]
    return [pl.concat(column, rechunk=False) for column in columns]
