"""The replication's report."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from semory.attractor.feature_map import FeatureMap
from semory.attractor.local_fields import STRONG
from semory.attractor.perception import GRID, versions
from semory.core.arrays import Array
from semory.report.lesion_study import curves_figure, profiles_figure
from semory.report.page import render
from semory.report.style import COLOURS, figure
from semory.studies.replication.conclusions import DEFAULT

if TYPE_CHECKING:
    from semory.studies.replication.experiments import Replication

MISS = 0.05
"""A published value further than this from ours is listed as a miss."""


def page(replication: "Replication") -> str:
    """The report."""
    material, feature_map = replication.trainer.material, replication.trainer.perception
    assert isinstance(feature_map, FeatureMap)
    cells, table, seen = _default(replication), replication.table, versions(material.data)
    categories = np.array(material.hierarchy.levels[0])[material.concepts]
    units = np.rint(255 * (1 - feature_map.weights.clip(0, 1))).astype(np.uint8)
    drift = ["category bits lost", "exemplar bits lost"]
    return render(
        "replication.html",
        result=replication,
        differences=replication.differences(),
        misses=table.filter((pl.col("ours") - pl.col("published")).abs() > MISS).to_dicts(),
        pictures={
            name: _sheet(
                material.data[categories == name].reshape(-1, 5, GRID, GRID).swapaxes(0, 1)
            )
            for name in np.unique(categories).tolist()
        },
        map=_sheet(units.reshape(*units.shape[:2], GRID, GRID)),
        errors=(feature_map.quantisation_error(seen), feature_map.topographic_error(seen)),
        unsettled=cells.filter(site="memory", severity=0.6, measure="unsettled")["mean"][0],
        curves=published_figure(replication),
        profiles=profiles_figure(cells),
        drift=curves_figure(cells.filter(site="memory"), drift, "Bits lost"),
        distributions=_fields_figure(replication.distributions),
        fields=replication.fields.filter(margin=1.0).pivot(
            "measure", index=["load", "m"], values="mean"
        ),
        snakes=_snakes_figure(replication.snakes.table),
        hippies=replication.hippies.table.filter(channel="?z", cycle=10).sort(
            pl.col("activation").round(9), descending=True, maintain_order=True
        ),
    )


def published_figure(replication: "Replication") -> Figure:
    """Tables 1 and 3: our curves, and the published points."""
    published = replication.table.filter(pl.col("figure").is_in(["table1", "table3"]))
    measures = ["category", "exemplar"]
    return curves_figure(_default(replication), measures, published=published)


def _default(replication: "Replication") -> pl.DataFrame:
    return replication.lesions.filter(reading=DEFAULT).with_columns(damage=pl.lit("cut"))


def _sheet(grid: Array) -> Array:
    """Rows and columns of pictures as one picture."""
    spaced = np.pad(grid, ((0, 0), (0, 0), (2, 2), (2, 2)), constant_values=255)
    return spaced.swapaxes(1, 2).reshape(len(grid) * (GRID + 4), -1)


def _fields_figure(distributions: dict[str, Array]) -> Figure:
    levels = np.linspace(0.9, 4, 32)
    with figure(9, 3.2) as drawn:
        drawn.set_layout_engine(None)
        spread, above = drawn.subplots(1, 2)
        drawn.subplots_adjust(0.08, 0.16, 0.98, 0.97, wspace=0.25)
        for colour, (bits, fields) in zip(COLOURS, distributions.items(), strict=False):
            shares = np.histogram(fields, levels)[0] / len(fields)
            spread.stairs(shares, levels, fill=True, alpha=0.5, color=colour, label=f"{bits} bits")
            above.plot(levels, [np.mean(fields > level) for level in levels], color=colour)
        above.plot([STRONG] * 2, [0.8, 0.3], "o", mfc="white", color="black", label="published")
        for axes, label in ((spread, "Bits"), (above, "Bits with a stronger field")):
            axes.set(xlabel="Aligned local field", ylabel=label)
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            axes.legend()
    return drawn


def _snakes_figure(table: pl.DataFrame) -> Figure:
    with figure(5.2, 3.2) as drawn:
        drawn.set_layout_engine(None)
        axes = drawn.subplots()
        drawn.subplots_adjust(0.13, 0.16, 0.98, 0.97)
        for answer in ("venomous", "non-venomous"):
            course, levels = table.filter(channel="?z", node=answer), np.zeros(11)
            levels[course["cycle"].to_numpy()] = course["activation"].to_numpy()
            axes.plot(levels, marker=".", label=answer)
        axes.plot([10, 10], [0.39, 0.195], "o", mfc="none", color="black", label="published")
        axes.set(xlabel="Cycle", ylabel="Activation")
        axes.legend(loc="lower right")
    return drawn
