"""The ten findings on each set of norms: python -m benchmarks.accuracy_findings DATA [NAME ...].

The Leuven norms are in DATA/norms/leuven, and the CSLB norms in DATA/norms/cslb. The latter have no
categories, so `cslb-categories` takes a concept's from the commonest of some taxonomic features,
leaves out the concepts that have none, and keeps the features that five people gave.
"""

import sys
import warnings
from pathlib import Path

import polars as pl

import semory
from semory.report.findings import shown

CATEGORIES = [
    *["bird", "mammal", "fish", "insect", "fruit", "vegetable", "flower"],
    *["weapon", "tool", "vehicle", "clothing", "furniture", "utensil", "container"],
    "musical instrument",
]


def materials(data):
    leuven, cslb = Path(data, "norms", "leuven"), Path(data, "norms", "cslb", "norms.dat")
    rated = {
        "threshold": 2,
        "categories": sorted(leuven.glob("*_typicality_ratings.csv")),
        "familiarity": sorted(leuven.glob("*_familiarity_ratings.csv")),
    }
    animals, artefacts = (
        {"norms": leuven / f"{name}_exemplar_features_sum.csv", **rated}
        for name in ("animal", "artifact")
    )
    return {
        "bundled": {},
        "animals": animals,
        "artefacts": artefacts,
        "leuven": {"norms": _joined(living=animals, nonliving=artefacts)},
        "cslb": {"norms": cslb},
        "cslb-categories": {"norms": _categorised(cslb), "threshold": 5},
    }


def _joined(**domains):
    rows = []
    for domain, options in domains.items():
        material = semory.Source(**options).read("clinical")
        tree, features = material.hierarchy, material.features
        rows += [
            (
                tree.concepts[c],
                tree.levels[0][c],
                domain,
                material.familiarity[c],
                features.attributes[f],
            )
            for c, f in zip(*features.has.nonzero(), strict=True)
        ]
    columns = ["concept", "category", "domain", "familiarity", "feature"]
    return pl.DataFrame(rows, columns, orient="row")


def _categorised(path):
    rows = pl.read_csv(path, separator="\t", quote_char=None)
    categories = (
        rows.filter(pl.col("feature type") == "taxonomic")
        .with_columns(category=pl.col("feature").str.replace(r"^is (an? )?", ""))
        .filter(pl.col("category").is_in(CATEGORIES))
        .sort("pf", "category", descending=True)
        .unique("concept", keep="first")
        .select("concept", "category")
    )
    kept = "concept", "category", "domain", "feature", "feature type", "pf"
    return rows.join(categories, "concept").select(kept)


def main(data, *names):
    warnings.simplefilter("ignore", semory.Notice)
    for name, options in materials(data).items():
        if name in names or not names:
            result = semory.findings(**options)
            print(name, result.clinic.model, f"{result.clinic.patients} patients")
            for outcome in result.outcomes:
                values = (
                    shown(m.ours, m.unit) + " (miss)" * (not m.holds) for m in outcome.measures
                )
                print(f"  {outcome.number} {outcome.holds}: {', '.join(values)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
