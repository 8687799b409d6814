"""A priming experiment: each target's activation after its prime, and the effect of condition."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from semory.core.arrays import F64, I32
from semory.core.errors import InputError, listing, notice
from semory.core.result import Result
from semory.core.upward import above
from semory.files.graphs.links import read_links
from semory.files.priming_tables import read_items
from semory.multichannel.network import Network
from semory.multichannel.spreading.time_course import Channel, check_amount, open_channels
from semory.multichannel.store.names import Names
from semory.studies.priming.effects import baseline_of, effects
from semory.studies.priming.response_times import ResponseTimes, fit_response_times
from semory.studies.priming.runs import one_each, run_all, settings_from
from semory.tables.roles import Given, sharing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PrimingExperiment(Result):
    """One row for each item: `prime`, `target`, `condition` and the target's `activation`.

    With response times it also has `rt` and `predicted`. With channels, it has a column of
    activation for each, such as `activation: sound`, and `activation` is their sum.
    """

    effects: pl.DataFrame
    """Each condition less the baseline, for each measure, with a 95% interval over targets."""
    fit: ResponseTimes | None
    """The link from activation to the items' response times, if they have any."""

    def plot(self) -> "Figure":
        """Draw each condition's items and mean, and the effects with their intervals."""
        figure: Figure = above("report.priming").experiment_figure(self.table, self.effects)
        return figure

    def __repr__(self) -> str:
        with self._shown():
            return f"{super().__repr__()}\nEffects\n{self.effects}"

    def _repr_html_(self) -> str:
        with self._shown():
            return f"{super()._repr_html_()}<b>Effects</b>{self.effects._repr_html_()}"


def priming_experiment(
    network: Any,
    items: Any,
    steps: int = 10,
    *,
    prime: str | Sequence[str] | None = None,
    target: str | None = None,
    condition: str | None = None,
    rt: str | Sequence[str] | None = None,
    baseline: str | None = None,
    amount: float = 100.0,
    resting: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    columns: Given = None,
    encoding: str | None = None,
    **settings: Any,
) -> PrimingExperiment:
    """Start each item's prime, and read its target after the last step.

    An item with a word that the network lacks keeps its row, with no activation.

    Args:
        network: A network, or anything that `read_links` takes.
        items: A table, or its file, with the columns `prime`, `target`, and perhaps `condition`
            and `rt`. Or one row for each target, with columns such as `related prime` and
            `unrelated prime`.
        steps: How many steps lie between prime and target.
        prime: The column of primes, or one for each condition.
        target: The column of targets.
        condition: The column of conditions.
        rt: The column of response times, or one for each column of primes.
        baseline: The condition that the others are compared with. By default it is `unrelated`,
            `control`, `neutral` or the like, or else the last by name, with a notice.
        amount: The activation that a prime starts with.
        resting: See `fit_response_times`. By default, `amount` spread evenly over all nodes.
        seed: Decides which links a lesion cuts.
        workers: How many threads to use. By default, one for each core.
        columns: The roles of some columns in any of these tables, such as `{"lag": "rt"}`.
        encoding: The code page of files that are not Unicode.
        settings: `retention`, `decay`, `suppress`, `undirected`, `relations` and `lesion`, as for
            `prime`.
    """
    check_amount("amount", amount)
    named = {"prime": prime, "target": target, "condition": condition, "rt": rt}
    with sharing(columns) as columns:
        spreading = settings_from(steps=steps, columns=columns, encoding=encoding, **settings)
        network = read_links(network, columns=columns, encoding=encoding)
        table = read_items(items, named, columns, encoding)
    baseline = baseline_of(table["condition"], baseline)
    table = table.with_columns(_without_stops(network.nodes, table[c]) for c in ("prime", "target"))
    pairs = _pairs(network.nodes, table)
    levels = {
        f"activation: {name}": _activation(network, channel, pairs, amount, workers)
        for name, channel in open_channels(network, spreading, seed).items()
    }
    total = np.sum(list(levels.values()), axis=0)
    table = table.with_columns(activation=total, **levels if len(levels) > 1 else {})
    fit = None
    if "rt" in table.columns:
        resting = amount / len(network.nodes) if resting is None else resting
        fit = _fitted(total, table["rt"].to_numpy(), resting)
        table = table.select(pl.exclude("rt"), "rt", *[fit.table["predicted"]] if fit else [])
    table = table.fill_nan(None)
    return PrimingExperiment(
        table=table, effects=effects(table, baseline), fit=fit, settings=spreading, seed=seed
    )


def _without_stops(names: Names, words: pl.Series) -> pl.Series:
    """Words less a final full stop, unless the network has them with it."""
    stopped = names.text.filter(names.text.str.ends_with(".")).str.to_lowercase()
    kept = words.str.to_lowercase().is_in(stopped.implode())
    return words.zip_with(kept, words.str.strip_suffix("."))


def _pairs(names: Names, items: pl.DataFrame) -> I32:
    """The nodes of each item's prime and target, or -1. A word matches in any letter case."""
    words = pl.concat([items["prime"], items["target"].alias("prime")])
    numbers = names.find(words.to_list())
    loose = numbers < 0
    if loose.any():
        present = words.str.to_lowercase().is_in(names.text.str.to_lowercase().implode())
        wanted = words.filter(loose & present.to_numpy())
        distinct = wanted.unique(maintain_order=True).to_list()
        meant = names.resolve(distinct, "word").tolist()
        numbers[loose & present.to_numpy()] = (
            wanted.replace_strict(distinct, meant) if meant else []
        )
    pairs = numbers.reshape(2, -1)
    if lost := int((pairs < 0).any(axis=0).sum()):
        lacking = f"the network lacks {listing(words.filter(numbers < 0).unique().sort())}"
        if lost == len(items):
            raise InputError(f"No item can be run: {lacking}.")
        notice(f"{lost:,} of {len(items):,} items have no activation: {lacking}.")
    return pairs


def _activation(
    network: Network, channel: Channel, pairs: I32, amount: float, workers: int | None
) -> F64:
    """Each item's activation, from one run for each distinct prime."""
    usable = np.flatnonzero((pairs >= 0).all(axis=0))
    order = usable[np.argsort(pairs[0, usable])]
    primes, firsts = np.unique(pairs[0, order], return_index=True)
    targets, levels = pairs[1, order].astype(np.uint32), np.empty((1, 1, len(order)))
    jobs = [
        (channel, one_each(start, amount), targets[first:last], levels[..., first:last])
        for start, first, last in zip(
            primes[:, None], firsts, [*firsts[1:], len(order)], strict=True
        )
    ]
    run_all(network, jobs, channel.settings.steps, workers)
    activation = np.full(pairs.shape[1], np.nan)
    activation[order] = levels.ravel()
    return activation


def _fitted(activation: F64, times: F64, resting: float) -> ResponseTimes | None:
    check_amount("resting", resting)
    try:
        return fit_response_times(activation, times, resting)
    except InputError as error:  # A severe lesion may leave every target at 0: a result in itself.
        notice(f"The response times are not fitted. {error}")
        return None
