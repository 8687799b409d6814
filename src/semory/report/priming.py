"""Figures of time courses, priming experiments and response times."""

import itertools
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from semory.core.checks import whole
from semory.report.style import COLOURS, figure, short

_MOST_PANELS = 9
_MOST_CONDITIONS = 12
_MANY_POINTS = 2_000


def time_course_figure(table: pl.DataFrame, top: int) -> Figure:
    """A panel for each of the first primes and channels, with the nodes that rise highest."""
    whole(top, "top")
    keys = [name for name in ("channel", "prime") if name in table.columns]
    count = table.select(keys).n_unique() if keys else 1
    rows = table.height // count
    panels = [table.slice(place * rows, rows) for place in range(min(count, _MOST_PANELS))]
    across = 2 if len(panels) == 4 else min(len(panels), 3)
    down = -(-len(panels) // across)
    with figure(6.4 if across == 1 else 4.8 * across, 3.6 * down) as drawn:
        for place, panel in enumerate(panels, 1):
            axes = drawn.add_subplot(down, across, place)
            _draw_course(axes, panel, top)
            axes.set_title(", ".join(f"{key}: {short(panel[key][0], 1)}" for key in keys))
        if count > len(panels):
            drawn.suptitle(f"The first {len(panels)} of {count:,} runs")
    return drawn


def experiment_figure(items: pl.DataFrame, effects: pl.DataFrame) -> Figure:
    """Each condition's items, and beside them the effects on activation and on time."""
    groups = [["activation"], ["rt", "predicted"]]
    shown = [effects.filter(pl.col("measure").is_in(group)) for group in groups]
    shown = [each.head(_MOST_CONDITIONS) for each in shown if each.height]
    with figure(4.2 * (1 + len(shown)), 3.6) as drawn:
        first, *others = drawn.subplots(1, 1 + len(shown), squeeze=False)[0]
        _draw_items(first, items.drop_nulls("activation"))
        for axes, some in zip(others, shown, strict=True):
            _draw_effects(axes, some)
    return drawn


def times_figure(table: pl.DataFrame, r: float) -> Figure:
    """Observed against predicted times, by kind of probe if there are kinds."""
    known = table.drop_nulls(["rt", "predicted"])
    with figure(4.6, 4.2) as drawn:
        axes = drawn.add_subplot()
        for kind in known.partition_by("probe") if "probe" in known.columns else [known]:
            label = kind["probe"][0] if "probe" in kind.columns else None
            axes.scatter(kind["predicted"], kind["rt"], label=label, **_dots(known.height))
        ends = np.percentile(known["predicted"], [0, 100])
        axes.plot(ends, ends, color="0.5", linewidth=1, zorder=0)
        axes.set(xlabel="Predicted time", ylabel="Observed time", title=f"r = {r:.2f}")
        if "probe" in known.columns:
            axes.legend()
    return drawn


def _draw_course(axes: Axes, panel: pl.DataFrame, top: int) -> None:
    times = panel["time"].unique().sort().to_numpy()
    levels = panel["activation"].to_numpy().reshape(len(times), -1)
    peaks = levels.max(axis=0)
    # Nodes that stay at 0 are drawn only where they were asked for by name.
    count = top if len(peaks) <= top else min(top, max(1, int(np.count_nonzero(peaks))))
    highest = np.argsort(-peaks, kind="stable")[:count]
    names = [short(name, 1) for name in panel["node"].gather(highest)]
    if len(times) == 1:
        axes.barh(range(len(names)), levels[0, highest], tick_label=names)
        axes.set(xlabel=f"Activation at time {times[0]}", ylim=(len(names) - 0.5, -0.5))
        return
    # Tied nodes lie on one line, so the dashes differ too.
    lines = [
        axes.plot(times, levels[:, node], dashes, marker="." if len(times) < 32 else "")[0]
        for node, dashes in zip(highest, itertools.cycle(("-", "--", ":", "-.")))
    ]
    axes.legend(lines, names, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    axes.set(xlabel="Time", ylabel="Activation", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _draw_items(axes: Axes, items: pl.DataFrame) -> None:
    conditions = items.sort("condition").partition_by("condition")[:_MOST_CONDITIONS]
    for place, some in enumerate(conditions):
        offsets = (np.arange(some.height) * 0.618 + 0.5) % 1 - 0.5  # Even, and the same each time.
        axes.scatter(place + 0.5 * offsets, some["activation"], **_dots(items.height))
        axes.hlines(some["activation"].to_numpy().mean(), place - 0.35, place + 0.35, "black")
    axes.set_xticks(range(len(conditions)), [short(each["condition"][0], 1) for each in conditions])
    axes.set(ylabel="Activation of the target", title="Items and means")


def _draw_effects(axes: Axes, effects: pl.DataFrame) -> None:
    effect, low, high = effects.select("effect", "low", "high").to_numpy().T
    places, timed = np.arange(effects.height), effects["measure"][0] != "activation"
    axes.axhline(0, color="0.5", linewidth=1)
    axes.vlines(places, low, high, COLOURS[0])
    axes.plot(places, effect, "o", color=COLOURS[0])
    kinds = {"activation": "", "rt": "\n(observed)", "predicted": "\n(predicted)"}
    labels = effects.select("condition", "measure").iter_rows()
    axes.set_xticks(places, [short(name, 1) + kinds[measure] for name, measure in labels])
    axes.set(
        xlim=(-0.6, len(places) - 0.4),
        ylabel=f"{'Time' if timed else 'Activation'} less {short(effects['baseline'][0], 1)}",
        title="Effect, with 95% interval",
    )


def _dots(count: int) -> dict[str, Any]:
    few = count < 100
    return {
        "s": 24 if few else 6,
        "alpha": 0.85 if few else 0.4,
        "rasterized": count > _MANY_POINTS,
    }
