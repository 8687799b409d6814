"""Figures of patient fits."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from semory.report.style import COLOURS, figure, short

_MOST_IN_FULL = 8
_MOST_ROWS = 150
_MOST_KINDS = 10
_ROWS_A_PANEL = 50
_LESION = pl.concat_str(pl.col("^(site|damage)$"), separator=", ").alias("lesion")


def fits_figure(fits: pl.DataFrame, counts: pl.DataFrame, region: pl.DataFrame) -> Figure:
    """For a few rows, each one's region and counts. For many, their intervals side by side."""
    fits, region = fits.with_columns(_LESION), region.with_columns(_LESION)
    lesions = region["lesion"].unique(maintain_order=True)
    colours = {name: COLOURS[place % len(COLOURS)] for place, name in enumerate(lesions)}
    if len(fits) > _MOST_IN_FULL:
        return _overview(fits, colours)
    with figure(11, 0.7 + max(1.8, 0.25 * len(lesions)) * len(fits)) as drawn:
        panels = drawn.subplots(len(fits), 2, squeeze=False, width_ratios=(2, 3))
        for (left, right), row in zip(panels, fits.iter_rows(named=True), strict=True):
            _draw_region(left, row, region.filter(row=row["row"]), colours)
            _draw_counts(right, counts.filter(row=row["row"]).head(_MOST_KINDS))
        panels[-1, 0].set_xlabel("Severity, with the 90% region")
        drawn.legend(*panels[0, 1].get_legend_handles_labels(), loc="outside lower right", ncols=2)
    return drawn


def _who(row: dict[str, Any]) -> str:
    return short(row["patient"], 1) + (f", test {short(row['test'], 1)}" if row.get("test") else "")


def _draw_best(axes: Axes, row: dict[str, Any], height: float, colour: str) -> None:
    face = colour if row["fits"] else "white"
    axes.plot(row["severity"], height, "o", color=colour, markerfacecolor=face, clip_on=False)


def _draw_region(
    axes: Axes, row: dict[str, Any], region: pl.DataFrame, colours: dict[str, str]
) -> None:
    for place, (name, low, high) in enumerate(region.select("lesion", "low", "high").rows()):
        if low is not None:
            axes.barh(place, high - low, 0.5, low, color=colours[name], alpha=0.35)
        if name == row["lesion"]:
            _draw_best(axes, row, place, colours[name])
    axes.set_yticks(range(len(region)), region["lesion"])
    axes.set(xlim=(0, 1), ylim=(len(region) - 0.5, -0.5))
    verdict = f"fits, p = {row['p']:.2f}" if row["fits"] else "no lesion fits"
    axes.set_title(f"{_who(row)}: {verdict}", loc="left", fontsize=10, fontweight="bold")


def _draw_counts(axes: Axes, counts: pl.DataFrame) -> None:
    places = np.arange(len(counts))
    axes.bar(places, counts["observed"], 0.6, color="#BBBBBB", label="observed")
    axes.vlines(places, counts["low"].fill_null(0), counts["high"].fill_null(0), "black")
    label = "predicted, with its 90% range"
    axes.plot(places, counts["predicted"], "kD", markersize=4, label=label, clip_on=False)
    slant: dict[str, Any] = {"rotation": 20, "ha": "right"} if len(counts) > 5 else {}
    axes.set_xticks(places, [short(kind, 1) for kind in counts["kind"]], **slant)
    axes.set_ylabel("Responses")


def _overview(fits: pl.DataFrame, colours: dict[str, str]) -> Figure:
    shown = fits.head(_MOST_ROWS)
    across = -(-len(shown) // _ROWS_A_PANEL)
    down = -(-len(shown) // across)
    with figure(2.5 + 4 * across, 1.4 + 0.19 * down) as drawn:
        for place, part in enumerate(shown.iter_slices(down), 1):
            axes, rows = drawn.add_subplot(1, across, place), part.rows(named=True)
            tints = [colours[name] for name in part["lesion"]]
            axes.hlines(range(len(rows)), part["low"], part["high"], tints)
            for height, row in enumerate(rows):
                _draw_best(axes, row, height, colours[row["lesion"]])
            axes.set_yticks(range(len(rows)), map(_who, rows), fontsize=8)
            axes.set(xlim=(0, 1), ylim=(down - 0.5, -0.5), xlabel="Severity at the best site")
        keys = [Line2D([], [], color=c, marker="o", label=name) for name, c in colours.items()]
        keys.append(Line2D([], [], color="black", marker="o", mfc="white", label="no lesion fits"))
        drawn.legend(handles=keys, loc="outside lower center", ncols=4)
        if len(shown) < len(fits):
            drawn.suptitle(f"The first {len(shown)} of {len(fits):,} rows")
    return drawn
