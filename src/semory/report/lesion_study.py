"""Figures and the report of a lesion study."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from semory.core.checks import one_of
from semory.core.errors import InputError
from semory.core.user_functions import Function, name_of
from semory.report.lesion_wording import findings
from semory.report.page import render
from semory.report.style import COLOURS, DASHES, MARKERS, figure, percent, styled
from semory.studies.lesions.summary import splits
from semory.tasks.battery import QUANTITIES

if TYPE_CHECKING:
    from semory.studies.lesions.results import LesionResults

_KIND_COLOURS = {
    "exemplar": COLOURS[0],
    "semantic": COLOURS[4],
    "superordinate": COLOURS[2],
    "same-domain": COLOURS[1],
    "unrelated": COLOURS[3],
    "unclassified": COLOURS[6],
    "none": "#C8C8C8",
}
_LABELS = {
    "listing": "Attributes listed",
    "fluency": "Words",
    "priming": "Sweeps",
    "consistency": "Errors that recur",
}
_PANELS_ACROSS = 4
_NAMES_ACROSS = 5


def page(results: "LesionResults") -> str:
    """The study's report."""
    table, tasks = results.table, results.table["task"].unique(maintain_order=True).to_list()
    return render(
        "lesions.html",
        findings=findings(table),
        study=results.settings,
        model=results.model,
        rule=name_of(results.model.settings.rule),
        earlier=[
            f"{each.site}, {name_of(each.damage)}, {each.severity:g}"
            for each in results.model.lesions
        ],
        own={name: _caption(task) for name, task in results.settings.own_tasks().items()},
        figures={task: task_figure(results, task) for task in (tasks[0], "errors", *tasks[1:])},
        splits={
            by: task_figure(results, "naming", by)
            for by in splits(results.scan)
            if by != "category"
        },
        quantities=QUANTITIES,
        tables={task: _wide(table.filter(task=task)) for task in tasks},
        unsettled=1 - table.filter(task="naming", measure="settled")["mean"].to_numpy().mean(),
    )


def task_figure(
    results: "LesionResults", task: str, by: str | None = None, ax: Any = None
) -> Figure:
    """A task's measures against severity, with a panel for each site and kind of damage."""
    summary = results.by(by) if by else results.table
    one_of(task, "task in this study called", ["errors", *summary["task"].unique().sort()])
    cells = summary.filter(task="naming" if task == "errors" else task)
    if task == "errors":
        apart = pl.format("{}, {}", "damage", by) if by else pl.col("damage")
        return profiles_figure(cells.with_columns(damage=apart), ax)
    measures = cells["measure"].unique(maintain_order=True).to_list()
    # The broader knowledge comes first, so that it has one colour in every figure.
    if task == "naming":
        measures = ["exemplar"] if by or "category" not in measures else ["category", "exemplar"]
    elif task in ("sorting", "matching"):
        measures.reverse()
    elif task == "fluency":
        measures = [measure for measure in measures if measure in QUANTITIES]
    if by:
        name = pl.format("{}, {}", "measure", by) if len(measures) > 1 else pl.col(by)
        cells = cells.filter(pl.col("measure").is_in(measures)).with_columns(measure=name)
        measures = cells["measure"].unique(maintain_order=True).to_list()
    own = task in results.settings.own_tasks()
    label = "Score" if own else _LABELS.get(task, "Correct")
    proportions = not own and task not in ("fluency", "priming")
    return curves_figure(cells, measures, label, proportions=proportions, ax=ax)


def curves_figure(
    cells: pl.DataFrame,
    measures: Sequence[str],
    label: str = "Correct",
    published: pl.DataFrame | None = None,
    proportions: bool = True,
    ax: Any = None,
) -> Figure:
    """Means with their intervals. Published values are hollow points."""
    cells = cells.filter(pl.col("measure").is_in(measures))
    if ax is not None and np.size(ax) == 1 and cells.n_unique(["site", "damage"]) > 1:
        cells = _in_one_panel(cells)
        measures = cells["measure"].unique(maintain_order=True).to_list()
    with _panels(cells, label, proportions, ax) as (drawn, panels):
        for axes, panel in panels:
            for place, measure in enumerate(measures):
                _curve(axes, panel.filter(measure=measure), measure.replace("_", " "), place)
            for place, measure in enumerate(measures if published is not None else ()):
                assert published is not None
                points = published.filter(site=panel["site"][0], measure=measure)
                style: Any = {"marker": MARKERS[place], "ls": "", "mfc": "white", "ms": 7}
                x, y, name = points["severity"], points["published"], f"{measure}, published"
                axes.plot(x, y, color=COLOURS[place], label=name, clip_on=False, **style)
    return drawn


def profiles_figure(cells: pl.DataFrame, ax: Any = None) -> Figure:
    """The kinds of response, stacked."""
    colours = {kind: colour for kind, colour in _KIND_COLOURS.items() if kind in cells["measure"]}
    labels = ["correct", *list(colours)[1:]]
    cells = cells.filter(pl.col("measure").is_in(list(colours)))
    with _panels(cells, "Responses", ax=ax) as (drawn, panels):
        for axes, panel in panels:
            shares = [panel.filter(measure=kind)["mean"] for kind in colours]
            severities = panel.filter(measure="exemplar")["severity"].to_list()
            if len(severities) == 1:  # An area needs some width.
                severities = [severities[0] - 0.02, severities[0] + 0.02]
                shares = [share.extend_constant(share[0], 1) for share in shares]
            axes.stackplot(severities, *shares, labels=labels, colors=list(colours.values()))
            axes.set_ylim(0, 1)
    return drawn


def _in_one_panel(cells: pl.DataFrame) -> pl.DataFrame:
    """The same cells, with the site and damage that differ moved into the measure's name."""
    differ = [key for key in ("site", "damage") if cells[key].n_unique() > 1]
    named = cells.with_columns(measure=pl.concat_str(*differ, "measure", separator=", "))
    return named.with_columns(pl.lit("").alias(key) for key in differ)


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


@contextmanager
def _panels(
    cells: pl.DataFrame, label: str, proportions: bool = True, ax: Any = None
) -> Iterator[tuple[Figure, list[tuple[Axes, pl.DataFrame]]]]:
    """Labelled axes for each site and damage, new or the user's, with a legend once drawn on."""
    panels = [p for kind in cells.partition_by("damage") for p in kind.partition_by("site")]
    limits = (0, 1.02) if proportions else _limits(cells)
    with styled():
        every = _new_axes(cells, len(panels)) if ax is None else list(np.ravel(ax))
        if len(every) != len(panels) or not all(isinstance(axes, Axes) for axes in every):
            raise InputError(f"ax must be {len(panels)} Matplotlib axes, one for each panel.")
        across = _grid(cells)[1]
        for place, (axes, panel) in enumerate(zip(every, panels, strict=True)):
            left, bottom = place % across == 0, place + across >= len(panels)
            _scales(axes, panel, proportions)
            axes.tick_params(labelleft=left or ax is not None)
            axes.set(ylim=limits, ylabel=label if left else "")
            axes.set_xlabel("Severity" if bottom or ax is not None else "")
        drawn = every[0].figure.figure  # The outermost figure, where the axes are in a subfigure.
        yield drawn, list(zip(every, panels, strict=True))
        if ax is None:
            _legend(drawn)
        else:
            every[0].legend(fontsize=8)


def _new_axes(cells: pl.DataFrame, count: int) -> list[Any]:
    (down, across), (width, height) = _grid(cells), _size(cells)
    legend = 0.22 * ((cells["measure"].n_unique() - 1) // _NAMES_ACROSS)
    height += legend
    with figure(width, height) as drawn:
        # Fixed margins, because fitting them would take longer than all the drawing.
        drawn.set_layout_engine(None)
        margins = 0.75 / width, (0.95 + legend) / height, 1 - 0.15 / width, 1 - 0.3 / height
        drawn.subplots_adjust(*margins, wspace=0.1, hspace=0.35)
        return [drawn.add_subplot(down, across, place + 1) for place in range(count)]


def _scales(axes: Axes, panel: pl.DataFrame, proportions: bool) -> None:
    title = ", ".join(filter(None, (panel["site"][0], panel["damage"][0])))
    axes.set_title(title, fontsize=min(10, 340 / max(len(title), 1)), y=1.01)
    for axis in (axes.xaxis, axes.yaxis) if proportions else [axes.xaxis]:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda share, _: percent(share)))
    if panel["severity"].n_unique() == 1:
        axes.set_xticks(panel["severity"][:1])


def _curve(axes: Axes, cells: pl.DataFrame, name: str, place: int) -> None:
    x, mean, low, high = (cells[c].to_numpy() for c in ("severity", "mean", "low", "high"))
    colour, marker = COLOURS[place % len(COLOURS)], MARKERS[place % len(MARKERS)]
    axes.plot(x, mean, DASHES[place % 4], color=colour, marker=marker, ms=3, label=name)
    if len(x) > 1:
        axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
    else:
        axes.vlines(x, low, high, color=colour)


def _legend(drawn: Figure) -> None:
    lines, names = drawn.axes[0].get_legend_handles_labels()
    narrow = drawn.get_figwidth() < 1.6 * len(names)
    spacing: Any = {"fontsize": 7.5, "columnspacing": 1, "handletextpad": 0.4} if narrow else {}
    drawn.legend(lines, names, loc="lower center", ncols=min(len(names), _NAMES_ACROSS), **spacing)


def _wide(cells: pl.DataFrame) -> tuple[list[str], dict[Any, dict[str, Any]]]:
    """The measures, and for each site, damage and severity their means and intervals."""
    rows: dict[Any, dict[str, Any]] = {}
    for _, site, damage, severity, measure, *values in cells.rows():
        rows.setdefault((site, damage, severity), {})[measure] = values
    return cells["measure"].unique(maintain_order=True).to_list(), rows
