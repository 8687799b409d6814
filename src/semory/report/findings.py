"""Figures and the report of the ten findings."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from semory.attractor.settings import Dynamics
from semory.core.errors import InputError
from semory.files import folders
from semory.report.page import render
from semory.report.style import COLOURS, DASHES, MARKERS, figure, styled, write_figure
from semory.studies.findings.sample import Sample
from semory.studies.findings.ten import Chart, Measure

if TYPE_CHECKING:
    from semory.studies.findings.run import Findings


def write(result: "Findings", folder: Path) -> None:
    """Write report.html, and each figure as SVG and PNG."""
    figures = {"main": chart_figure(main_chart(result), height=4)} | {
        f"finding-{outcome.number}": chart_figure(outcome.chart)
        for outcome in result.outcomes
        if outcome.chart
    }
    model = result.clinic.model
    page = render(
        "findings.html",
        result=result,
        model=model,
        figures=figures,
        shown=shown,
        mark=pass_mark,
        usual=model.settings.dynamics == Dynamics() and model.settings.rule == "delta",
        categories=sorted(set(model.semantics.hierarchy.levels[0])),
    )
    (folder / "figures").mkdir(exist_ok=True)
    for name, drawn in figures.items():
        for ending in ("svg", "png"):
            write_figure(drawn, folder / "figures" / f"{name}.{ending}")
    folders.write_text(folder / "report.html", page)


def main_chart(result: "Findings") -> Chart:
    """Each task against memory damage."""
    memory, sample = result.clinic.memory, Sample.whole(result.clinic)
    tasks = {
        "naming": "correct",
        "matching, of ten": "matching",
        "sorting by category": "sorting category",
        "fluency, of intact": "fluency count",
    }
    series = {name: sample.mean(memory, key) for name, key in tasks.items() if key in memory.scores}
    if (fluency := series.get("fluency, of intact")) is not None:
        fluency /= fluency[0] or 1
    return Chart("Memory damage", "Correct", memory.severities, series)


def chart_figure(chart: Chart, ax: Any = None, height: float = 3) -> Figure:
    """Lines or bars. Hollow points are patients."""
    with _axes(ax, 7.6, height) as axes:
        return _draw(axes, chart, ax)


def shown(value: float | None, unit: str) -> str:
    """A measure's value in its unit."""
    if value is None or math.isnan(value):
        return ""
    return {"%": f"{value:.0%}", "points": f"{100 * value:.1f} points"}.get(unit, f"{value:.2f}")


def pass_mark(measure: Measure) -> str:
    """The values at which a measure holds, in words."""
    least, most = (shown(end, measure.unit) for end in (measure.least, measure.most))
    if measure.most == math.inf:
        return f"at least {least}"
    return f"at most {most}" if measure.least <= 0 else f"{least} to {most}"


@contextmanager
def _axes(ax: Any, width: float, height: float) -> Iterator[Axes]:
    if ax is None:
        with figure(width, height) as drawn:
            # Fixed margins, because fitting them would take longer than all the drawing.
            drawn.set_layout_engine(None)
            drawn.subplots_adjust(0.8 / width, 0.6 / height, 1 - 2.3 / width, 1 - 0.2 / height)
            yield drawn.add_subplot()
    elif isinstance(ax, Axes):
        with styled():
            yield ax
    else:
        raise InputError(f"ax must be Matplotlib axes, not {type(ax).__name__}.")


def _draw(axes: Axes, chart: Chart, users: Axes | None) -> Figure:
    if isinstance(chart.x, tuple):
        width = 0.8 / len(chart.series)
        for place, (name, values) in enumerate(chart.series.items()):
            middles = np.arange(len(values)) - 0.4 + width * (place + 0.5)
            axes.bar(middles, values, width, label=name, color=COLOURS[place])
        axes.set_xticks(range(len(chart.x)), chart.x)
    else:
        for place, (name, values) in enumerate(chart.series.items()):
            style: Any = {"color": COLOURS[place], "marker": MARKERS[place], "ms": 3.5}
            axes.plot(chart.x, values, DASHES[place % 4], label=name, **style)
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if chart.patients:
        axes.plot(*chart.patients, "o", color=COLOURS[1], mfc="white", label="patients")
    if chart.proportions:
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(xlabel=chart.across, ylabel=chart.up)
    axes.set_ylim(bottom=min(0, *(np.nanmin(each, initial=0) for each in chart.series.values())))
    beside: Any = {} if users else {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
    axes.legend(fontsize=9, **beside)
    drawn: Figure = axes.figure.figure  # The outermost figure, where the axes are in a subfigure.
    return drawn
