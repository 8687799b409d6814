"""Figures of a query: the facts behind its answers, and activation by cycle."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from semory.multichannel.query.explanation import Explanation
from semory.multichannel.query.subgraph import Arrow, Subgraph
from semory.report.style import COLOURS, figure, short

_FILLS = {"exact answer": "#A6DBC6", "other answer": "#FADFA0", "other node": "#F0F0F0"}
_MOST_ARROWS = 40
_MOST_PANELS = 12


def support_figure(table: pl.DataFrame, explanations: Sequence[Explanation]) -> Figure:
    """The facts behind some answers, in columns by their distance from those answers."""
    fills: dict[str, str] = {}
    columns = [name for name in table.columns if name.startswith("?")] or ["answer"]
    for *names, exact in table.select(*columns, "exact").reverse().iter_rows():
        fills |= dict.fromkeys(names, "exact answer" if exact else "other answer")
    graph = Subgraph.of(explanations, list(fills)[::-1], _MOST_ARROWS)
    places = {
        name: (-depth, (len(column) - 1) / 2 - row)
        for depth, column in enumerate(graph.columns or [list(fills)[::-1]])
        for row, name in enumerate(column)
    }
    width, height = np.ptp([(0, 0), *places.values()], axis=0)
    with figure(2.9 * width + 3.5, 0.65 * height + 1.8) as drawn:
        axes = drawn.subplots()
        axes.set(xlim=(-width - 0.4, 0.4), ylim=(-height / 2 - 0.6, height / 2 + 0.6))
        axes.set_axis_off()
        boxes = {
            name: _box(axes, name, place, _FILLS[fills.get(name, "other node")])
            for name, place in places.items()
        }
        _draw_arrows(axes, graph.arrows, boxes)
        keys = [Patch(facecolor=_FILLS[k], label=k) for k in _FILLS if k in fills.values()]
        if any(arrow.against for arrow in graph.arrows):
            keys.append(Patch(facecolor=COLOURS[1], label="fact against"))
        drawn.legend(handles=keys, loc="outside lower center", ncols=3)
        if graph.left_out or not places:
            axes.set_title(f"{graph.left_out} more links are left out" if places else "No answers")
    return drawn


def activation_figure(table: pl.DataFrame, top: int) -> Figure:
    """A panel for each variable's channel, with the nodes that end most active."""
    of_variables = table.filter(pl.col("channel").str.starts_with("?"))
    shown = of_variables if of_variables.height else table
    panels = shown.partition_by("channel")[:_MOST_PANELS]
    across = max(1, min(len(panels), 3))
    down = max(1, -(-len(panels) // across))
    cycles = np.arange(table["cycle"].to_numpy().max(initial=1) + 1)
    with figure(4.2 * across, 3.4 * down) as drawn:
        for place, panel in enumerate(panels, 1):
            _draw_channel(drawn.add_subplot(down, across, place), panel, cycles, top)
    return drawn


def _draw_channel(axes: Axes, panel: pl.DataFrame, cycles: np.ndarray, top: int) -> None:
    last = panel.filter(pl.col("cycle") == pl.col("cycle").max())
    names = last.sort("activation", descending=True, maintain_order=True)["node"][:top]
    lines = []
    # Tied nodes lie on one line, so the dashes differ too.
    for name, dashes in zip(names, itertools.cycle(("-", "--", ":", "-."))):
        course, levels = panel.filter(node=name), np.zeros(len(cycles))
        levels[course["cycle"].to_numpy()] = course["activation"].to_numpy()
        lines += axes.plot(cycles, levels, dashes, marker="." if len(cycles) < 32 else "")
    axes.legend(lines, [short(name, 1) for name in names], fontsize=8)
    axes.set(title=f"Channel {panel['channel'][0]}", xlabel="Cycle", ylabel="Activation")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _box(axes: Axes, name: str, place: tuple[float, float], fill: str) -> Any:
    outline = {"boxstyle": "round,pad=0.35", "facecolor": fill, "edgecolor": "#777777"}
    return axes.text(*place, short(name, 3), ha="center", va="center", bbox=outline, zorder=3)


def _draw_arrows(axes: Axes, arrows: list[Arrow], boxes: dict[str, Any]) -> None:
    for tail, head, words, against in arrows:
        start, end = (np.array(boxes[name].get_position()) for name in (tail, head))
        colour = COLOURS[1] if against else "#555555"
        upright = start[0] == end[0]
        bend = 0.5 * np.sign(end[1] - start[1]) * upright
        style = {"arrowstyle": "-|>", "color": colour, "connectionstyle": f"arc3,rad={bend}"}
        ends = {"patchA": boxes[tail].get_bbox_patch(), "patchB": boxes[head].get_bbox_patch()}
        axes.annotate("", tuple(end), tuple(start), arrowprops=style | ends, zorder=4)
        x, y = (
            0.6 * start
            + 0.4 * end
            + (0.06 * abs(end[1] - start[1]) * upright, 0.35 * (tail == head))
        )
        blank = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        label = short(words, 1)
        axes.text(x, y, label, ha="center", va="center", size=8, color=colour, bbox=blank, zorder=5)
