"""`semory learn` as a whole process, on graphs that are smaller than FB15k-237."""

import tempfile
from pathlib import Path

from benchmarks.harness import Row, command

GRAPHS = [
    ("inductive/fb237-v1", "4,245 facts of FB15k-237", 3),
    ("umls", "UMLS, 5,216 facts", 3),
    ("kinship", "Kinship, 8,544 facts", 3),
    ("wn18rr", "WN18RR", 2),
]


def rows(data):
    with tempfile.TemporaryDirectory() as folder:
        out = "--out", Path(folder) / "network"
        command("learn", Path(__file__).parents[1] / "examples" / "towns.csv", *out)  # Compiles.
        for name, size, times in GRAPHS:
            seconds, peak = command("learn", data / "graphs" / name / "train.tsv", *out)
            yield Row("`semory learn`", size, seconds, memory=peak, must=f"{times}x release 0.1.0")
