"""Priming against spreadr's own output and against people.

    python -m benchmarks.accuracy_priming DATA

DATA/words holds the USF norms, the Semantic Priming Project's items, and LWOW's Haiku network.
"""

import itertools
import sys
import warnings
from pathlib import Path

import numpy as np
import polars as pl

from semory.core.errors import Notice
from semory.files.graphs.links import read_links
from semory.studies.priming.experiment import priming_experiment
from semory.studies.priming.fan import fan_effect
from semory.studies.priming.runs import prime_each

SPLITS = 200
GRID = [
    {"steps": steps, "retention": retention, "undirected": undirected}
    for steps, retention, undirected in itertools.product(
        (1, 2, 3, 5, 10), (0.2, 0.5, 0.8), (False, True)
    )
]


def main(words):
    haiku = read_links(words / "lwow" / "FA_Haiku_edgelist.csv")
    usf = read_links(words / "usf" / "cue_target.csv", columns="CUE,TARGET", weight="FSG")
    print(f"spreadr: greatest relative difference {_from_spreadr(haiku, words):.1e}")
    print(f"Fan effect: {fan_effect()}")
    for delay in ("200ms", "1200ms"):
        items = _project_items(words, delay)
        _held_out(f"USF, {delay}", usf, items)
        _held_out(f"Haiku, {delay}", haiku, items)


def _from_spreadr(network, words):
    theirs = pl.read_csv(words / "lwow" / "Haiku_gender.csv", infer_schema=False)
    primes, expected = theirs.columns[1:], theirs.drop("node").cast(pl.Float64).to_numpy().T
    ours = prime_each(
        network, primes, 22, amount=15_596, undirected=True, nodes=theirs["node"], last=True
    )
    worst = np.abs(ours.table["activation"].to_numpy() / expected.ravel() - 1).max()
    assert worst < 1e-9
    return worst


def _project_items(words, delay):
    """Each target with its frequency, both primes and their standardised times."""
    related, unrelated = (
        pl.read_csv(next(words.glob(f"priming/*-{kind}_*")), infer_schema=False)
        for kind in ("related", "unrelated")
    )
    time = pl.col(f"LDT {delay} Z").cast(pl.Float64)
    items = related.select(
        strength=pl.col("FAS").cast(pl.Float64).fill_null(0),
        frequency=pl.col("LogSubFreq").cast(pl.Float64),
        target="TargetWord",
        related="Prime",
        related_time=time,
    )
    other = unrelated.select(target="TargetWord", unrelated="Unrelated", unrelated_time=time)
    return items.join(other, "target", maintain_order="left")


def _held_out(name, network, items):
    """Choose settings on a random half of the targets and score the other half, many times over."""
    observed = (items["unrelated_time"] - items["related_time"]).to_numpy()
    predicted = np.array([_predicted(network, items, settings) for settings in GRID])
    strength, frequency = items.select("strength", "frequency").to_numpy().T
    usable = np.flatnonzero(np.isfinite(predicted[0] + observed + frequency))
    rng, chosen, scores = np.random.default_rng(0), [], []
    for _ in range(SPLITS):
        tuning, scored = np.array_split(rng.permutation(usable), 2)
        best = np.argmax([np.corrcoef(each[tuning], observed[tuning])[0, 1] for each in predicted])
        pair = predicted[best, scored], observed[scored]
        # Rare targets may be both less well linked and more primed.
        rests = [_residuals(each, frequency[scored]) for each in pair]
        pairs = pair, rests, (strength[scored], observed[scored])
        chosen.append(best)
        scores.append([np.corrcoef(*each)[0, 1] for each in pairs])
    (r, partial, plain), usual = np.mean(scores, axis=0), np.bincount(chosen).argmax()
    low, high = np.percentile(np.array(scores)[:, 0], [2.5, 97.5])
    print(
        f"{name}, {len(usable)} targets: r = {r:.2f} ({low:.2f} to {high:.2f} over splits); with "
        f"frequency held constant, {partial:.2f}; forward strength alone, {plain:.2f}. Usually "
        f"{GRID[usual]}: related is more active for {np.mean(predicted[usual, usable] > 0):.1%}, "
        f"and quicker for {np.mean(observed[usable] > 0):.1%}."
    )


def _residuals(values, covariate):
    return values - np.polyval(np.polyfit(covariate, values, 1), covariate)


def _predicted(network, items, settings):
    """Each target's priming under the stated link, up to the factor b."""
    with warnings.catch_warnings(action="ignore", category=Notice):  # Words that are not there.
        table = priming_experiment(network, items, prime=["unrelated", "related"], **settings).table
    slowness = 1 / (100 / len(network.nodes) + table["activation"].to_numpy())
    return np.subtract(*slowness.reshape(2, -1))


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "words")
