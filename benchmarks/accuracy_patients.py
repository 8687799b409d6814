"""Patient fits, on simulated patients from unseen networks and on published patients.

Run as `python -m benchmarks.accuracy_patients [DATA] [--preset NAME]`. The published patients need
DATA. The exit code is 1 if a target is missed.
"""

import argparse
import itertools
import sys
import warnings
from pathlib import Path

import numpy as np
import polars as pl

from semory.attractor.lesions import CutSeries, Lesion
from semory.attractor.training import Trainer
from semory.core.errors import Notice
from semory.files.material.source import Source
from semory.files.patients.records import KINDS
from semory.studies.patients.fitting import fit
from semory.studies.patients.healthy import DISPERSION
from semory.studies.patients.measures import TASKS, Measure
from semory.studies.patients.simulating import battery, settings_for, simulations
from semory.tasks.naming import responses

CAMBRIDGE = {
    "correct": 64,
    "matching/10": 64,
    "association-pictures/2": 52,
    "association-words/2": 52,
}
PLACES = {"wernicke_aphasia": "word-semantic", "semantic_dementia": "memory"}


def simulated(preset, networks, seed):
    """Each patient's true lesion and shares. A network gives 3 at each site, and 5 with none."""
    material, random, rows = Source().read(preset), np.random.default_rng(seed), []
    for own in random.integers(2**62, size=networks).tolist():
        model = Trainer.of(material, settings_for(preset), own).model(own)
        lesions = [Lesion(site, random.uniform(0.2, 0.9)) for site in model.sites * 3]
        for repeat, lesion in enumerate([*lesions, *[Lesion("memory", 0)] * 5]):
            scores = battery(model, lesion, range(repeat, repeat + 1), own)
            shares = {name: each[0] for name, each in scores.items() if name != "named"}
            named = model.trials(lesion, range(repeat, repeat + 1), own).named[0]
            said = {
                "target": [model.concepts[concept] for concept in model.items.concepts],
                "response": responses(model, named)["response"].to_list(),
            }
            rows.append({"true site": lesion.site, "true": lesion.severity, **shares, **said})
    return pl.DataFrame(rows).with_row_index("row", 1), len(model.items)


def tested(people, items, lengths, seed):
    """A table of scores on tests of these lengths, whose items are drawn from the model's."""
    random, parts = np.random.default_rng(seed), []
    for column, length in lengths.items():
        if column in people:
            right, length = (
                np.rint(people[column].to_numpy() * items).astype(int),
                min(length, items),
            )
            score = random.hypergeometric(right, items - right, length)
            task, choices = Measure.of(column)
            cells = {"task": task, "score": score, "items": length, "choices": choices}
            parts.append(pl.DataFrame({"patient": people["row"], **cells}))
    return pl.concat(parts).sort("patient", maintain_order=True)


def counted(people, items):
    return people.select((pl.col(KINDS) * items).round().cast(pl.Int64))


def judged(people, result):
    """A patient who is found to need no lesion has the wrong site."""
    table = people.hstack(result.table.select("site", "severity", "fits", "verdict"))
    region = result.region.select("row", "low", "high", pl.col("site").alias("true site"))
    table = table.join(region, ["row", "true site"], "left")
    hurt, well = table.filter(pl.col("true") > 0), table.filter(true=0)
    shown = hurt.filter(pl.col("site") != "none")
    covered = pl.col("true").is_between("low", "high").fill_null(False).mean()
    return {
        "covered": hurt.select(covered).item(),
        "covered if impaired": shown.select(covered).item(),
        "right site": (hurt["site"] == hurt["true site"]).mean(),
        "right if impaired": (shown["site"] == shown["true site"]).mean(),
        "no lesion": 1 - len(shown) / len(hurt),
        "two sites": (hurt["verdict"] == "two sites").mean(),
        "rejected": 1 - hurt["fits"].mean(),
        "severity error": (shown["severity"] - shown["true"]).abs().mean(),
        "healthy lesioned": (well["site"] != "none").mean(),
    }


def healthy_people(options, seed):
    """The share given a lesion, of people drawn with the default healthy level and spread."""
    random, lines = np.random.default_rng(seed), []
    for column, items in CAMBRIDGE.items():
        task, choices = Measure.of(column.replace("correct", "naming"))
        level, size = TASKS[task].healthy, 1 / DISPERSION - 1
        scores = random.binomial(items, random.beta(level * size, (1 - level) * size, 2_000))
        lines += [(n, task, score, items, choices) for n, score in enumerate(scores.tolist())]
    table = pl.DataFrame(lines, ["patient", "task", "score", "items", "choices"], orient="row")
    return (fit(table, **options).table["site"] != "none").mean()


def shuffled_errors(counts, options, seed):
    """The share rejected, of impaired patients whose errors have changed kinds at random."""
    errors, random = counts.to_numpy()[:, 1:], np.random.default_rng(seed)
    shuffled = pl.DataFrame(random.permuted(errors, axis=1), counts.columns[1:], orient="row")
    changed = (shuffled.to_numpy() != errors).any(axis=1)
    table = fit(shuffled.with_columns(counts["correct"]).filter(changed), **options).table
    return 1 - table.filter(pl.col("site") != "none")["fits"].mean()


def two_sites(options, networks, seed):
    """Of patients with two lesions that each do harm: who is given a pair, and covered by it."""
    settings, random = settings_for(options["preset"]), np.random.default_rng(seed)
    known, parts = simulations(Source(), settings, options["seed"]), []
    trainer = Trainer.of(Source().read(settings.preset), settings, seed)
    for number in range(networks):
        model = trainer.network(number, seed)
        for pair in itertools.combinations(range(len(model.sites)), 2):
            cuts = {model.sites[c]: known.severity_at(c, random.uniform(0.3, 0.8, 2)) for c in pair}
            shares = battery(model, CutSeries.of(cuts), range(2), model.seed)
            truth = dict(zip(("first", "second"), cuts.values(), strict=True))
            parts.append(pl.DataFrame({"true site": "+".join(cuts), **truth, **shares}))
    people = pl.concat(parts).with_row_index("row", 1)
    result = fit(tested(people, known.items, CAMBRIDGE, seed), **options)
    table = people.with_columns(result.table["verdict"]).join(
        result.region, left_on=["row", "true site"], right_on=["row", "site"]
    )
    paired = table.filter(verdict="two sites")
    inside = pl.col("first").is_between("low", "high")
    inside &= pl.col("second").is_between("second_low", "second_high")
    covered = paired.select(inside.fill_null(False).mean()).item() or 0
    return (
        f"{len(paired)} of {len(table)} are given two, and the region covers {covered:.0%} of them"
    )


def on_simulated(options, networks, seed):
    people, items = simulated(options["preset"], networks, seed)
    every = {name: items for name in people.columns[3:-2] if name != "fluency"}
    usual = CAMBRIDGE if "matching/10" in people else {"correct": 64, "matching/4": 64}
    singly = people.select("target", "response", patient="row").explode("target", "response")
    cases = {
        "Naming, matching and association": tested(people, items, usual, seed),
        "Naming score alone": tested(people, items, {"correct": 64}, seed),
        "Naming errors alone": counted(people, items),
        "Single naming responses": singly,
        "Naming errors and all tasks": tested(people, items, every, seed),
    }
    table = pl.DataFrame(
        {"test": name, **judged(people, fit(scores, **options))} for name, scores in cases.items()
    )
    lesioned = healthy_people(options, seed)
    print(f"{(people['true'] > 0).sum():,} patients of {networks} networks, {items} items\n{table}")
    print(f"People at the default healthy level who get a lesion: {lesioned:.1%}")
    print(f"Shuffled errors rejected: {shuffled_errors(counted(people, items), options, seed):.0%}")
    print(f"Patients with two sites: {two_sites(options, networks // 4 + 1, seed)}")
    return {
        "coverage": table["covered"].is_between(0.85, 0.95).all(),
        "a battery beats naming": table["right site"][0] > table["right site"][1:4].max(),
        "healthy people": max(table["healthy lesioned"].max(), lesioned) <= 0.05,
    }


def left_out(series, options):
    """Each score, predicted from the patient's other tasks at that test, in three ways."""
    people, parts = series.filter(pl.col("group") != "controls"), []
    shares = people.with_columns(share=pl.col("score") / pl.col("items"))
    wide = shares.pivot("task", index=["patient", "test", "group"], values="share")
    for task in people["task"].unique(maintain_order=True):
        hidden = (pl.col("task") == task) & (pl.col("group") != "controls")
        blanked = series.with_columns(score=pl.when(~hidden).then("score")).drop("group")
        ours = fit(blanked, **options).predictions.filter(task=task)
        ours = ours.select(
            "patient", "test", (pl.col("predicted", "low", "high") / pl.col("items"))
        )
        for row in wide.drop_nulls(task).join(ours, ["patient", "test"]).iter_rows(named=True):
            others = wide.filter(pl.col("patient") != row["patient"]).drop_nulls(task)
            known = [name for name in wide.columns[3:] if name != task and row[name] is not None]
            guesses = {
                "ours": row["predicted"],
                "mean of others": others[task].mean(),
                "regression": _regression(others.drop_nulls(known), known, task, row),
            }
            errors = {name: 100 * abs(guess - row[task]) for name, guess in guesses.items()}
            inside = row["low"] <= row[task] <= row["high"]
            parts.append({"group": row["group"], "task": task, **errors, "in interval": inside})
    return pl.DataFrame(parts)


def _regression(others, known, task, row):
    inputs = np.column_stack([others.select(known).to_numpy(), np.ones(len(others))])
    weights = np.linalg.lstsq(inputs, others[task].to_numpy())[0]
    return float(np.clip(weights @ [*(row[name] for name in known), 1], 0, 1))


def _by(table, key):
    means = pl.exclude("group", "task").mean()
    everyone = table.select(pl.lit("all").alias(key), means)
    return pl.concat([table.group_by(key, maintain_order=True).agg(means), everyone])


def on_published(data, options):
    """The fit gets the file without its diagnoses."""
    series = pl.read_csv(data / "patients" / "case-series.csv")
    result, groups = (
        fit(series.drop("group"), **options),
        series.select("patient", "group").unique(),
    )
    gap = 100 * (pl.col("observed") - pl.col("predicted")).abs() / pl.col("items")
    fitted = _by(result.counts.join(groups, "patient").select("group", fitted=gap), "group")
    predicted, table = left_out(series, options), result.table.join(groups, "patient")
    print("Mean error in points", fitted.join(_by(predicted, "group"), "group"), sep="\n")
    print(_by(predicted, "task"))
    print(table.select("patient", "test", "group", "verdict", "site", "severity", "p", "off"))
    moss = fit(data / "patients" / "NamingRecovery.csv", items=175, **options).table
    print(f"Moss naming profiles: {dict(moss['verdict'].value_counts().rows())}")
    print(f"  rejected on the model's own kinds of response: {(moss['p'] < 0.05).sum()}")
    placed = {
        f"{group} at {site}": table.filter(group=group)["site"].str.contains(site).mean() > 0.5
        for group, site in PLACES.items()
    }
    return placed | {
        "fitted within 10 points": fitted["fitted"][-1] <= 10,
        "predictions beat the mean": predicted["ours"].mean() < predicted["mean of others"].mean(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--preset", default="clinical")
    parser.add_argument("--networks", type=int, default=60, help="0 skips the simulated patients")
    parser.add_argument("--seed", type=int, default=2027, help="of the simulated patients")
    parser.add_argument("--fit-seed", type=int, default=0)
    arguments, held = parser.parse_args(), {}
    options = {"preset": arguments.preset, "seed": arguments.fit_seed}
    warnings.simplefilter("ignore", Notice)
    pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=3, tbl_width_chars=190, fmt_str_lengths=70)
    pl.Config(
        tbl_formatting="NOTHING", tbl_hide_column_data_types=True, tbl_hide_dataframe_shape=True
    )
    if arguments.networks:
        held |= on_simulated(options, arguments.networks, arguments.seed)
    if arguments.data:
        held |= on_published(arguments.data, options)
    missed = [target for target, holds in held.items() if not holds]
    return f"Missed: {', '.join(missed)}" if missed else 0


if __name__ == "__main__":
    sys.exit(main())
