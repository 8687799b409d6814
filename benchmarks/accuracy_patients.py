"""Patient fits on simulated patients whose networks, maps and lesions the fit has not seen.

Run as `python -m benchmarks.accuracy_patients [DATA] [--seed N]`. With DATA, the Moss aphasia
profiles are fitted too. The exit code is 1 if a test of 140 items misses a target.
"""

import argparse
import sys
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from semory.attractor.lesions import Lesion
from semory.attractor.settings import Settings
from semory.attractor.training import Trainer
from semory.core.errors import Notice
from semory.files.material_source import Source
from semory.files.patients import KINDS
from semory.studies.lesions.run import lesion_study
from semory.studies.patients import simulations
from semory.studies.patients.fitting import fit

SITES = Settings().sites
NETWORKS, EACH = 200, 15
FIT_SEEDS = (0, 11, 12, 13)
BOOSTERS = ({}, {"max_depth": 3}, {"max_depth": 3, "max_iter": 300, "min_samples_leaf": 50})


def patients(learn, seed, passes=1, networks=NETWORKS):
    """True sites and severities, and each item's kind of response, with one lesion a patient."""
    material, random, rows, kinds = Source().read(), np.random.default_rng(seed), [], []
    for own in random.integers(2**62, size=networks).tolist():
        model = Trainer.of(material, Settings(learn=learn), own).model(own)
        inputs = np.tile(model.items.inputs, (passes, 1))
        targets = np.tile(model.items.concepts, passes)
        for number in range(EACH):
            lesion = Lesion(SITES[number % len(SITES)], random.uniform(0.2, 0.7))
            named = model.trials(lesion, seed=own, inputs=inputs).named[0]
            kinds.append(model.criteria.kinds(named, targets))
            rows.append((lesion.site, lesion.severity))
    return pl.DataFrame(rows, ["site", "true"], orient="row"), np.array(kinds)


def counted(kinds):
    return pl.DataFrame({kind: (kinds == place).sum(axis=1) for place, kind in enumerate(KINDS)})


def judged(truth, counts, study, seed):
    """The fit's measures. The widths are in severity."""
    result = fit(counts, study, seed=seed)
    table, true = result.table, truth["true"]
    at_truth = truth.with_row_index("row", 1).join(
        result.region, ["row", "site"], maintain_order="left"
    )
    errors, random = counts.to_numpy()[:, 1:], np.random.default_rng(seed)
    shuffled = pl.DataFrame(random.permuted(errors, axis=1), counts.columns[1:], orient="row")
    changed = (shuffled.to_numpy() != errors).any(axis=1)
    shuffled = shuffled.with_columns(counts["correct"]).filter(changed)
    return {
        "coverage": true.is_between(at_truth["low"], at_truth["high"]).fill_null(False).mean(),
        "rejected": 1 - table["fits"].mean(),
        "shuffled rejected": 1 - fit(shuffled, study, seed=seed).table["fits"].mean(),
        "rivals": table["rivals"].is_not_null().mean(),
        "width": (table["high"] - table["low"]).median(),
        **{
            f"width {site}": (table["high"] - table["low"]).filter(table["site"] == site).median()
            for site in SITES
        },
        "site": (table["site"] == truth["site"]).mean(),
        "error": (table["severity"] - true).abs().mean(),
        "rms error": ((table["severity"] - true) ** 2).mean() ** 0.5,
    }


def boosted(truth, counts, simulated):
    """Gradient boosting on the fit's own simulations. It gets the best of several settings."""
    sites = np.array([site for site, _ in simulated.curves])[simulated.curve]
    known = simulated.counts / simulated.items
    asked = counts.to_numpy() / counts.to_numpy().sum(axis=1, keepdims=True)
    right, errors = [], []
    for settings in BOOSTERS:
        model = HistGradientBoostingClassifier(**settings).fit(known, sites)
        right.append(np.mean(model.predict(asked) == truth["site"].to_numpy()))
        for loss in ("absolute_error", "squared_error"):
            model = HistGradientBoostingRegressor(loss=loss, **settings)
            guesses = model.fit(known, simulated.severity).predict(asked)
            errors.append(guesses - truth["true"].to_numpy())
    return {
        "boosted site": max(right),
        "boosted error": np.abs(errors).mean(axis=1).min(),
        "boosted rms error": np.sqrt(np.square(errors).mean(axis=1)).min(),
    }


def cases(seed):
    """Each case's name, study options, true lesions and counts, and whether boosting can join."""
    truth, kinds = patients("all", seed)
    whole = counted(kinds)
    yield "bundled, 140 items", None, truth, whole, True
    narrow = {"learn": "all", "severities": np.arange(2, 8) / 10}
    yield "study of 0.2 to 0.7, 140 items", narrow, truth, whole, True
    drawn = np.random.default_rng(seed).permuted(kinds, axis=1)[:, :40]
    yield "bundled, 40 of the items", None, truth, counted(drawn), False
    merged = whole.with_columns(pl.col("semantic") + pl.col("superordinate"))
    spoke = whole["none"] < 70
    three = merged.select("correct", "semantic", "unrelated").filter(spoke)
    yield "bundled, three kinds", None, truth.filter(spoke), three, False
    truth, kinds = patients("one", seed + 1, passes=5)
    yield "default study, 28 items", {}, truth, counted(kinds[:, :28]), True
    yield "default study, 28 items 5 times", {}, truth, counted(kinds), True


def moss(data):
    table = fit(data / "patients" / "NamingRecovery.csv", items=175).table
    print(
        f"Moss profiles: {len(table)}; fit: {table['fits'].sum()}; "
        f"rejected on the model's own kinds: {(table['p'] < 0.05).sum()}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--seed", type=int, default=2027)
    warnings.simplefilter("ignore", Notice)
    arguments, missed = parser.parse_args(), []
    for name, options, truth, counts, boost in cases(arguments.seed):
        runs = []
        for seed in FIT_SEEDS:
            study = None if options is None else lesion_study(tasks=[], seed=seed, **options)
            simulated = simulations.from_study(study) if study else simulations.bundled(seed)
            peer = boosted(truth, counts, simulated) if boost else {}
            runs.append(judged(truth, counts, study, seed) | peer)
        table = pl.DataFrame(runs)
        print(f"{name}: {len(truth):,} patients; the mean, then seeds {FIT_SEEDS}")
        for column in table:
            print(f"  {column.name:22}{column.mean():.4f}  ", *(f"{each:.4f}" for each in column))
        mean = table.mean().row(0, named=True)
        if "140 items" in name and not (
            0.85 <= mean["coverage"] <= 0.95
            and mean["rejected"] <= 0.1
            and mean["site"] >= mean["boosted site"]
            and mean["error"] <= mean["boosted error"]
        ):
            missed.append(name)
    if arguments.data:
        moss(arguments.data)
    return f"Missed a target: {missed}" if missed else 0


if __name__ == "__main__":
    sys.exit(main())
