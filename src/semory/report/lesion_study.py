"""Figures and the report of a lesion study."""

import inspect
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from semory.attractor.scoring import KINDS
from semory.core.checks import one_of
from semory.core.user_functions import Function, name_of
from semory.report.page import render
from semory.report.style import COLOURS, figure

if TYPE_CHECKING:
    from semory.studies.lesions.results import LesionResults

_KIND_COLOURS = (COLOURS[0], COLOURS[4], COLOURS[2], COLOURS[3], "#C8C8C8")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^Dv<>P"
_PANELS_ACROSS = 4


def page(results: "LesionResults") -> str:
    """The study's report."""
    table, tasks = results.table, results.table["task"].unique(maintain_order=True).to_list()
    return render(
        "lesions.html",
        study=results.settings,
        model=results.model,
        rule=name_of(results.model.settings.rule),
        earlier=[
            f"{each.site}, {name_of(each.damage)}, {each.severity:g}"
            for each in results.model.lesions
        ],
        own={name: _caption(task) for name, task in results.settings.own_tasks().items()},
        figures={task: task_figure(results, task) for task in (tasks[0], "errors", *tasks[1:])},
        tables={task: _wide(table.filter(task=task)) for task in tasks},
        unsettled=1 - table.filter(task="naming", measure="settled")["mean"].to_numpy().mean(),
    )


def task_figure(results: "LesionResults", task: str) -> Figure:
    """A task's measures against severity, with a panel for each site and kind of damage."""
    summary = results.table
    one_of(task, "task in this study called", ["errors", *summary["task"].unique().sort()])
    cells = summary.filter(task="naming" if task == "errors" else task)
    if task == "errors":
        return profiles_figure(cells)
    if task == "naming":
        return curves_figure(cells, ["category", "exemplar"])
    measures = cells["measure"].unique(maintain_order=True).to_list()
    if task in results.settings.own_tasks():
        return curves_figure(cells, measures, "Score", proportions=False)
    label = "Attributes listed" if task == "listing" else "Correct"
    # The broader knowledge comes first, so that it has one colour in every figure.
    return curves_figure(cells, measures[:: -1 if task in ("sorting", "matching") else 1], label)


def curves_figure(
    cells: pl.DataFrame,
    measures: Sequence[str],
    label: str = "Correct",
    published: pl.DataFrame | None = None,
    proportions: bool = True,
) -> Figure:
    """Means with their intervals. Published values are hollow points."""
    with figure(*_size(cells)) as drawn:
        for axes, panel in _panels(drawn, cells, label, proportions):
            for place, measure in enumerate(measures):
                _curve(axes, panel.filter(measure=measure), measure.replace("_", " "), place)
            for place, measure in enumerate(measures if published is not None else ()):
                assert published is not None
                points = published.filter(site=panel["site"][0], measure=measure)
                style: Any = {"marker": _MARKERS[place], "ls": "", "mfc": "white", "ms": 7}
                x, y, name = points["severity"], points["published"], f"{measure}, published"
                axes.plot(x, y, color=COLOURS[place], label=name, clip_on=False, **style)
        _legend(drawn)
    return drawn


def profiles_figure(cells: pl.DataFrame) -> Figure:
    """The kinds of response, stacked."""
    with figure(*_size(cells)) as drawn:
        for axes, panel in _panels(drawn, cells, "Responses"):
            shares = [panel.filter(measure=kind)["mean"] for kind in ("exemplar", *KINDS[1:])]
            severities = panel.filter(measure="exemplar")["severity"].to_list()
            if len(severities) == 1:  # An area needs some width.
                severities = [severities[0] - 0.02, severities[0] + 0.02]
                shares = [share.extend_constant(share[0], 1) for share in shares]
            axes.stackplot(severities, *shares, labels=KINDS, colors=_KIND_COLOURS)
            axes.set_ylim(0, 1)
        _legend(drawn)
    return drawn


def _caption(task: Function) -> str:
    """The first paragraph of a user's task's docstring."""
    return (inspect.getdoc(getattr(task, "func", task)) or "").partition("\n\n")[0]


def _limits(cells: pl.DataFrame) -> tuple[float, float]:
    """One range for all the panels, which holds every interval."""
    values = cells.select("mean", "low", "high").to_numpy()
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    room = (high - low) / 20 or abs(high) / 20 or 1
    return low - room, high + room


def _grid(cells: pl.DataFrame) -> tuple[int, int]:
    sites, count = cells["site"].n_unique(), cells.select("site", "damage").n_unique()
    across = min(sites if sites > 1 else count, _PANELS_ACROSS)
    return -(-count // across), across


def _size(cells: pl.DataFrame) -> tuple[float, float]:
    down, across = _grid(cells)
    return max(2.9 * across + 0.6, 5.2), 2.7 * down + 0.6


def _panels(
    drawn: Figure, cells: pl.DataFrame, label: str, proportions: bool = True
) -> Iterator[tuple[Axes, pl.DataFrame]]:
    (down, across), (width, height) = _grid(cells), _size(cells)
    # Fixed margins, because fitting them would take longer than all the drawing.
    drawn.set_layout_engine(None)
    margins = 0.75 / width, 0.95 / height, 1 - 0.15 / width, 1 - 0.3 / height
    drawn.subplots_adjust(*margins, wspace=0.1, hspace=0.35)
    panels = [p for kind in cells.partition_by("damage") for p in kind.partition_by("site")]
    limits = (0, 1.02) if proportions else _limits(cells)
    for place, panel in enumerate(panels):
        axes = drawn.add_subplot(down, across, place + 1, ylim=limits)
        title = f"{panel['site'][0]}, {panel['damage'][0]}"
        axes.set_title(title, fontsize=min(10, 340 / len(title)), y=1.01)
        for axis in (axes.xaxis, axes.yaxis) if proportions else [axes.xaxis]:
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(FuncFormatter(lambda share, _: f"{round(100 * share, 6):g}%"))
        if panel["severity"].n_unique() == 1:
            axes.set_xticks(panel["severity"][:1])
        axes.tick_params(labelleft=place % across == 0)
        axes.set_ylabel(label if place % across == 0 else "")
        axes.set_xlabel("Severity" if place + across >= len(panels) else "")
        yield axes, panel


def _curve(axes: Axes, cells: pl.DataFrame, name: str, place: int) -> None:
    x, mean, low, high = (cells[c].to_numpy() for c in ("severity", "mean", "low", "high"))
    colour, marker = COLOURS[place % len(COLOURS)], _MARKERS[place % len(_MARKERS)]
    axes.plot(x, mean, _DASHES[place % 4], color=colour, marker=marker, ms=3, label=name)
    if len(x) > 1:
        axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
    else:
        axes.vlines(x, low, high, color=colour)


def _legend(drawn: Figure) -> None:
    lines, names = drawn.axes[0].get_legend_handles_labels()
    narrow = drawn.get_figwidth() < 1.6 * len(names)
    spacing: Any = {"fontsize": 7.5, "columnspacing": 1, "handletextpad": 0.4} if narrow else {}
    drawn.legend(lines, names, loc="lower center", ncols=min(len(names), 5), **spacing)


def _wide(cells: pl.DataFrame) -> tuple[list[str], dict[Any, dict[str, Any]]]:
    """The measures, and for each site, damage and severity their means and intervals."""
    rows: dict[Any, dict[str, Any]] = {}
    for _, site, damage, severity, measure, *values in cells.rows():
        rows.setdefault((site, damage, severity), {})[measure] = values
    return cells["measure"].unique(maintain_order=True).to_list(), rows
