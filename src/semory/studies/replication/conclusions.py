"""The attractor paper's conclusions, put to the test under each reading of its unclear passages."""

import numpy as np
import polars as pl

from semory.core.arrays import Array

DEFAULT = "default"
PAPER_SITES = ("input-hidden", "hidden-semantic", "memory")

Verdict = tuple[bool, str]


def conclusions(lesions: pl.DataFrame, fields: pl.DataFrame) -> pl.DataFrame:
    """Whether each `conclusion` `holds` in each `reading`'s cell means, with the `evidence`."""
    rows = []
    for (reading,), cells in lesions.partition_by("reading", as_dict=True).items():
        means = _Means(cells)
        strong = fields.filter(margin=float(reading != "margin 0"), load=0.56, m=0.1)
        shares = dict(strong.select("measure", "mean").rows())
        verdicts = {
            "Category is at least as accurate as exemplar": means.category_outlasts(),
            "Hidden-semantic lesions are milder than input-hidden ones": means.later_is_milder(),
            "Prototype responses and semantic errors both appear": means.both_errors(),
            "The memory bears a 20% lesion (95% or more named)": means.bears_little(),
            "Damaged attractors drift towards the prototype": means.drift(),
            "Category fields are stronger than exemplar fields": (
                shares["difference"] > 0,
                f"means {shares['category field']:.2f} and {shares['exemplar field']:.2f}",
            ),
            "80% of category fields and 30% of exemplar fields pass 1.5 (within 5 points)": (
                max(abs(shares["category"] - 0.8), abs(shares["exemplar"] - 0.3)) <= 0.05,
                f"{shares['category']:.0%} and {shares['exemplar']:.0%}",
            ),
        }
        rows += [(claim, reading, bool(holds), why) for claim, (holds, why) in verdicts.items()]
    return pl.DataFrame(rows, ["conclusion", "reading", "holds", "evidence"], orient="row")


class _Means:
    """One reading's cell means."""

    def __init__(self, cells: pl.DataFrame) -> None:
        self.severities = cells["severity"].unique().sort().to_list()
        self.cells = {row[1:4]: row[4] for row in cells.rows()}

    def curves(self, measure: str, *sites: str) -> Array:
        return np.array([[self.cells[s, v, measure] for v in self.severities] for s in sites])

    def category_outlasts(self) -> Verdict:
        lead = self.curves("category", *PAPER_SITES) - self.curves("exemplar", *PAPER_SITES)
        if lead.min() >= 0:
            return True, f"leads by up to {100 * lead.max():.0f} points"
        site, place = np.unravel_index(lead.argmin(), lead.shape)
        where = f"{PAPER_SITES[site]} {self.severities[place]:.0%}"
        return False, f"trails by {-100 * lead.min():.1f} points at {where}"

    def later_is_milder(self) -> Verdict:
        pairs = [self.curves(measure, *PAPER_SITES[:2]) for measure in ("category", "exemplar")]
        lead = np.array([late - early for early, late in pairs])
        return lead.min() >= 0, f"by {100 * lead.min():.0f} to {100 * lead.max():.0f} points"

    def both_errors(self) -> Verdict:
        one, other = (
            self.curves(kind, "hidden-semantic").max() for kind in ("superordinate", "semantic")
        )
        return min(one, other) >= 0.01, f"up to {one:.0%} and {other:.0%}"

    def bears_little(self) -> Verdict:
        named = self.cells["memory", 0.2, "exemplar"]
        return named >= 0.95, f"{named:.0%} named"

    def drift(self) -> Verdict:
        own, shared = (
            self.cells["memory", 0.3, f"{b} bits lost"] for b in ("exemplar", "category")
        )
        return (
            own > shared,
            f"{own:.0%} of exemplar bits lost at 30%, {shared:.0%} of category bits",
        )
