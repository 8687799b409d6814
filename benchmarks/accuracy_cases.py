"""Case inference beside a random forest of 100 trees, in five folds by row number.

python -m benchmarks.accuracy_cases DATA
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import OneHotEncoder

from benchmarks.case_tables import tables
from semory.cases.case_memory import CaseMemory
from semory.core.errors import Notice

FOLDS = 5
SEEDS = range(3)


def public_tables(data):
    for path in sorted(Path(data, "cases").glob("*.csv")):
        yield path.stem, pl.read_csv(path, infer_schema=False)


def design_tables():
    for name, (cells, numeric, classes) in tables():
        frame = pl.DataFrame(cells).fill_nan(None)
        frame = frame if numeric else frame.select(("v" + pl.all().cast(pl.String)).name.keep())
        yield name, frame.with_columns(kind=pl.Series(classes).cast(pl.String))


def ours(stored, new, **options):
    memory = CaseMemory.store(stored, stored.columns[-1], **options)
    answers = dict(memory.infer(new[:, :-1], top=1).table.select("case", "answer").iter_rows())
    return np.array([answers.get(case + 1, "") for case in range(len(new))])


def forest(stored, new, seed):
    """Text is one-hot, and a column of names is left out."""
    columns = [
        c.name for c in stored[:, :-1] if c.dtype != pl.String or c.n_unique() < 0.9 * len(c)
    ]
    known, asked = (frame.select(columns).to_numpy() for frame in (stored, new))
    if known.dtype == object:
        coder = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(known)
        known, asked = coder.transform(known), coder.transform(asked)
    return RandomForestClassifier(100, random_state=seed).fit(known, stored[:, -1]).predict(asked)


def accuracy(frame, predict, **options):
    fold, right = np.arange(len(frame)) % FOLDS, 0
    for held in range(FOLDS):
        stored, new = frame.filter(fold != held), frame.filter(fold == held)
        right += (predict(stored, new, **options) == new[:, -1].to_numpy()).sum()
    return right / len(frame)


def report(named_tables, seeds):
    print(f"{'table':16}{'learned':>9}{'forest':>9}{'spread':>9}")
    rows = []
    for name, frame in named_tables:
        means = [np.mean([accuracy(frame, each, seed=s) for s in seeds]) for each in (ours, forest)]
        numeric = frame.dtypes[0] != pl.String
        rows.append([*means, np.nan if numeric else accuracy(frame, ours, rule="spread")])
        print(f"{name:16}" + "".join(f"{value:9.3f}" for value in rows[-1]), flush=True)
    print(f"{'mean':16}" + "".join(f"{value:9.3f}" for value in np.mean(rows, axis=0)) + "\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore", Notice)
    report(public_tables(sys.argv[1]), SEEDS)
    report(design_tables(), SEEDS[:1])
