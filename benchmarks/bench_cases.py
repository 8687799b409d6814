"""Case inference on the mushroom table (8,124 x 22), beside scikit-learn."""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import OneHotEncoder

from benchmarks.harness import Row, peak_memory, timed
from semory.cases.case_memory import CaseMemory


def rows(data):
    """We start from text and rank every answer. Each peer is timed from text and from numbers."""
    table = pl.read_csv(Path(data, "cases", "mushroom.csv"), infer_schema=False)
    cases, classes = table[:, :-1], table[:, -1].to_numpy()
    coder = OneHotEncoder(sparse_output=False, dtype=np.float32).fit(cases.to_numpy())
    coded = coder.transform(cases.to_numpy())
    learning, memory = timed(lambda: CaseMemory.store(table, table.columns[-1]))
    fitting, forest = timed(lambda: RandomForestClassifier(n_jobs=-1).fit(coded, classes))
    yield Row("Learn from cases", "8,124 x 22", learning, ("random forest, from numbers", fitting))
    yield _digits()
    peers = {
        "random forest": forest,
        "nearest neighbours": KNeighborsClassifier().fit(coded, classes),
    }
    for count in (200, len(table)):
        yield from _batch(memory, cases.sample(count, shuffle=True, seed=0), coder, peers)


def _digits():
    cells, classes = load_digits(return_X_y=True)
    table = pl.DataFrame(cells).with_columns(digit=pl.Series([f"digit {each}" for each in classes]))
    ours, _ = timed(lambda: CaseMemory.store(table, "digit"), repeats=2)
    fitting, _ = timed(lambda: RandomForestClassifier(n_jobs=-1).fit(cells, classes), repeats=2)
    return Row(
        "Learn from cases", "1,797 x 64 numbers, 10 classes", ours, ("random forest", fitting)
    )


def _batch(memory, new, coder, peers):
    ours, result = timed(lambda: memory.infer(new), repeats=20)
    answers = result.table.filter(pl.col("rank") == 1)["answer"].to_numpy()
    size, peak = f"{len(new):,} of 8,124 x 22", peak_memory(lambda: memory.infer(new))
    text = new.to_numpy()
    coding, coded = timed(lambda: coder.transform(text))
    for name, peer in peers.items():
        runs = [
            timed(lambda p=peer, n=n: p.set_params(n_jobs=n).predict(coded), repeats=20, budget=1)
            for n in (1, -1)
        ]
        assert (runs[0][1] == answers).mean() > 0.999
        best, must = min(time for time, _ in runs), "2x a random forest" * (name == "random forest")
        yield Row(
            "Infer cases", size, ours, (f"{name}, from text", coding + best), None, peak, must
        )
        yield Row("Infer cases", size, ours, (f"{name}, from numbers", best), None, peak, must)
