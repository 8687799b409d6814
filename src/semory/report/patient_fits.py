"""Figures of patient fits."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from semory.report.style import COLOURS, figure, short
from semory.studies.patients.wording import NO_SITE, measure_words

if TYPE_CHECKING:
    from semory.studies.patients.results import PatientFits

_MOST_IN_FULL = 8
_MOST_ROWS = 150
_MOST_RIVALS = 5
_MOST_LINES = 14
_ROWS_A_PANEL = 50
_LESION = pl.concat_str(pl.col("^(site|damage)$"), separator=", ").alias("lesion")
_HEALTHY, _GREY = "#D9EFE3", "#777777"

Row = dict[str, Any]


def fits_figure(result: "PatientFits") -> Figure:
    """For a few rows, each one's scores and region. For many, their intervals side by side."""
    fits = result.table.with_columns(_LESION).with_row_index("row", 1)
    if len(fits) > _MOST_IN_FULL:
        return _overview(
            fits, result.region.with_columns(_LESION)["lesion"].unique(maintain_order=True)
        )
    rows = fits.to_dicts()
    scores = [_scores(result, row["row"]) for row in rows]
    regions = [_accounts(result.region.filter(row=row["row"]), row) for row in rows]
    heights = [0.7 + max(0.3 * len(a), 0.36 * len(b)) for a, b in zip(scores, regions, strict=True)]
    with figure(10.5, 0.8 + sum(heights)) as drawn:
        panels = drawn.subplots(
            len(rows), 2, squeeze=False, width_ratios=(3, 2), height_ratios=heights
        )
        for (left, right), row, lines, region in zip(panels, rows, scores, regions, strict=True):
            _draw_scores(left, lines)
            _draw_region(right, row, region)
            left.set_title(
                f"{_who(row)}: {row['verdict']}", loc="left", fontsize=10, fontweight="bold"
            )
        panels[-1, 0].set_xlabel("Share of the items. Fluency: of the healthy count")
        panels[-1, 1].set_xlabel("Severity, with the 90% region")
        drawn.legend(handles=_keys(), loc="outside lower center", ncols=4, fontsize=9)
    return drawn


def course_figure(result: "PatientFits") -> Figure:
    """One patient's severity at one site, and scores, from test to test."""
    course, places = result.course, np.arange(len(result.course))
    tasks = result.counts.drop_nulls("healthy").join(course.select("row", place=places), "row")
    with figure(10.5, 3.4) as drawn:
        severity, scores = drawn.subplots(1, 2)
        severity.fill_between(
            places, course["low"], course["high"], color=COLOURS[0], alpha=0.2, lw=0
        )
        severity.plot(places, course["severity"], "-o", color=COLOURS[0], clip_on=False)
        severity.set_title(f"Severity at {course['site'][0]}, with its 90% interval", fontsize=10)
        for lines in tasks.sort("place", maintain_order=True).partition_by("kind", "choices"):
            shares = lines["observed"] / lines["items"].fill_null(lines["healthy"])
            label = measure_words(lines["kind"][0], lines["choices"][0])
            scores.plot(lines["place"], shares.clip(0, 1), "-o", label=label, clip_on=False)
        scores.set_title("Observed scores", fontsize=10)
        scores.legend(fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
        names = [short(name or "", 1) for name in course["test"]]
        slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if len("".join(names)) > 32 else {}
        for axes in (severity, scores):
            axes.set_xticks(places, names, **slant)
            axes.set(xlabel="Test", ylim=(0, 1))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    return drawn


def _who(row: Row) -> str:
    return short(row["patient"], 1) + (f", test {short(row['test'], 1)}" if row.get("test") else "")


def _scores(result: "PatientFits", row: int) -> list[Row]:
    """A row's measures that the model makes, and then the tasks that were not given."""
    taken = result.counts.filter(row=row).drop_nulls("high")
    rest = result.predictions.filter(row=row).rename({"task": "kind"})
    return pl.concat([taken, rest], how="diagonal_relaxed").head(_MOST_LINES).to_dicts()


def _accounts(region: pl.DataFrame, fit: Row) -> list[Row]:
    """Every single site, the best account, and the most probable others in the region."""
    reached = pl.col("low").is_not_null()
    rank = pl.when(reached).then("probability").rank("ordinal", descending=True)
    single, best = ~pl.col("site").str.contains("+", literal=True), pl.col("site") == fit["site"]
    return region.with_columns(_LESION).filter(single | best | (rank <= _MOST_RIVALS)).to_dicts()


def _draw_scores(axes: Axes, lines: list[Row]) -> None:
    for place, line in enumerate(lines):
        whole, given = line["items"] or line["healthy"], line["observed"] is not None
        if line["healthy_low"] is not None:
            least = line["healthy_low"] / whole
            axes.barh(place, 1 - least, 0.8, least, color=_HEALTHY)
        colour = COLOURS[0] if given else _GREY
        low, middle, high = (min(line[key] / whole, 1) for key in ("low", "predicted", "high"))
        axes.hlines(place, low, high, colour, linewidth=6, alpha=0.3)
        axes.plot(middle, place, "|", color=colour, markersize=11, mew=2, clip_on=False)
        if given:
            axes.plot(min(line["observed"] / whole, 1), place, "ko", markersize=5, clip_on=False)
    names = [measure_words(line["kind"], line["choices"]) for line in lines]
    axes.set_yticks(range(len(lines)), names, fontsize=9)
    axes.set(xlim=(0, 1), ylim=(len(lines) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _draw_best(axes: Axes, row: Row, severity: float, height: float, colour: str) -> None:
    face = colour if row["fits"] else "white"
    axes.plot(severity, height, "o", color=colour, markerfacecolor=face, clip_on=False)


def _draw_region(axes: Axes, fit: Row, region: list[Row]) -> None:
    for place, row in enumerate(region):
        sites = {"": 0.0} if row["second_low"] is None else {"": -0.2, "second_": 0.2}
        for at, offset in sites.items() if row["low"] is not None else ():
            width = row[f"{at}high"] - row[f"{at}low"]
            axes.barh(place + offset, width, 0.35, row[f"{at}low"], color=COLOURS[1], alpha=0.35)
            if row["lesion"] == fit["lesion"]:
                _draw_best(axes, fit, fit[f"{at}severity"], place + offset, COLOURS[1])
    axes.set_yticks(
        range(len(region)), [row["lesion"].replace("+", "\n+ ") for row in region], fontsize=9
    )
    axes.set(xlim=(0, 1), ylim=(len(region) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _keys() -> list[Any]:
    band: dict[str, Any] = {"marker": "|", "markersize": 11, "mew": 2, "lw": 6, "alpha": 0.5}
    return [
        Line2D([], [], color="black", marker="o", ls="", label="observed"),
        Line2D([], [], color=COLOURS[0], label="fitted, with its 90% range", **band),
        Line2D([], [], color=_GREY, label="predicted, for a task not given", **band),
        Patch(color=_HEALTHY, label="healthy range"),
    ]


def _overview(fits: pl.DataFrame, lesions: pl.Series) -> Figure:
    """Each row's interval. Two sites are drawn one above the other."""
    shown = fits.head(_MOST_ROWS)
    singles = [
        name
        for name in lesions
        if "+" not in name or name in shown.filter(pl.col("second_low").is_null())["lesion"]
    ]
    colours = {name: COLOURS[place % len(COLOURS)] for place, name in enumerate(singles)}
    across = -(-len(shown) // _ROWS_A_PANEL)
    down = -(-len(shown) // across)
    with figure(3 + 4 * across, 1.6 + 0.22 * down) as drawn:
        for place, part in enumerate(shown.iter_slices(down), 1):
            axes, rows = drawn.add_subplot(1, across, place), part.to_dicts()
            for height, row in enumerate(rows):
                _draw_intervals(axes, row, height, colours)
            axes.set_yticks(range(len(rows)), map(_who, rows), fontsize=8)
            axes.set(xlim=(0, 1), ylim=(down - 0.5, -0.5), xlabel="Severity at the best site")
        keys = [Line2D([], [], color=c, marker="o", label=name) for name, c in colours.items()]
        keys.append(Line2D([], [], color="black", marker="o", mfc="white", label="no lesion fits"))
        drawn.legend(handles=keys, loc="outside lower center", ncols=3)
        if len(shown) < len(fits):
            drawn.suptitle(f"The first {len(shown)} of {len(fits):,} rows")
    return drawn


def _draw_intervals(axes: Axes, row: Row, height: int, colours: dict[str, str]) -> None:
    if row["site"] == NO_SITE:
        axes.text(0.01, height, row["verdict"], va="center", fontsize=8, color=_GREY)
        return
    sites = [(row["lesion"], "", 0.0)]
    if row["second_severity"] is not None:
        sites = list(zip(row["site"].split("+"), ("", "second_"), (-0.18, 0.18), strict=True))
    for name, at, offset in sites:
        axes.hlines(height + offset, row[f"{at}low"], row[f"{at}high"], colours[name])
        _draw_best(axes, row, row[f"{at}severity"], height + offset, colours[name])
