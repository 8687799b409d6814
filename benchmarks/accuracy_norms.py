"""What damage does to the Leuven norms: python -m benchmarks.accuracy_norms DATA.

The norms are De Deyne and others' (2008), from github.com/mikulatomas/dutch-concepts, in
DATA/norms/leuven. A concept has a feature where at least two of the four raters say so.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats

from semory.attractor.settings import Settings
from semory.core.errors import Notice
from semory.studies.lesions.run import lesion_study
from semory.tables.sources import read_table

SEVERITIES = (0.3, 0.4, 0.5, 0.6)


def main(data):
    folder = Path(data, "norms", "leuven")
    ratings = sorted(folder.glob("*_typicality_ratings.csv"))
    warnings.simplefilter("ignore", Notice)
    for domain in ("animal", "artifact"):
        results = lesion_study(
            norms=folder / f"{domain}_exemplar_features_sum.csv",
            categories=ratings,
            threshold=2,
            severities=SEVERITIES,
            networks=5,
            repeats=5,
            tasks="listing",
        )
        print(domain, results.model)
        for site in Settings().sites:
            trials = results.trials.filter(site=site).join(
                _typicality(ratings), ["concept", "category"]
            )
            print(f"  {site}: {_features(results.networks.filter(site=site, task='listing'))}")
            for measure in ("naming_exemplar", "naming_category"):
                print(f"    typicality and {measure}: {_correlation(trials, measure)}")


def _typicality(files):
    tables = {path.stem.removesuffix("_typicality_ratings"): read_table(path) for path in files}
    return pl.concat(
        pl.DataFrame({"concept": t.text("exemplar"), "category": name, "rating": t.numbers("mean")})
        for name, t in tables.items()
    )


def _features(cells):
    """The shares of each kind of feature that are lost, and their difference by network."""
    means = cells.pivot("measure", index="network", values="value", aggregate_function="mean")
    shared, distinctive = (100 - 100 * means[kind].to_numpy() for kind in ("shared", "distinctive"))
    low, high = stats.ttest_rel(distinctive, shared).confidence_interval()
    lost = f"lost {distinctive.mean():.1f}% of distinctive and {shared.mean():.1f}% of shared"
    return f"{lost} features, difference [{low:.1f}, {high:.1f}]"


def _correlation(trials, measure):
    """Of ranks within each category, with a 95% interval that takes the concept as the unit."""
    concepts = trials.group_by("concept", "category").agg(pl.mean(measure, "rating"))
    ranks = concepts.select(
        ((pl.col(measure, "rating").rank() - 0.5) / pl.len()).over("category")
    ).to_numpy()
    result = stats.pearsonr(*ranks.T)
    low, high = np.round(result.confidence_interval(), 2)
    return f"{result.statistic:+.2f} [{low:+.2f}, {high:+.2f}] over {len(ranks)} concepts"


if __name__ == "__main__":
    main(sys.argv[1])
