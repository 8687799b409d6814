"""Time `semory learn` on a generated graph of any size, as a whole process.

python -m benchmarks.large_graph [FACTS]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.graphs import COLUMNS
from benchmarks.harness import command

RELATIONS, FACTS_PER_NODE, NODES_IN_A_COMMUNITY = 100, 8, 200


def clustered_graph(facts):
    """Relations of Zipfian sizes. Half lead to hubs, and half stay within a community of nodes."""
    rng, nodes = np.random.default_rng(0), facts // FACTS_PER_NODE
    relation = (RELATIONS + 1) ** rng.random(facts)
    subject, relation = rng.integers(nodes, size=facts), relation.astype(int)
    hub = ((nodes ** rng.random(facts)).astype(int) * 7_919 + relation) % nodes
    near = subject - subject % NODES_IN_A_COMMUNITY + rng.integers(NODES_IN_A_COMMUNITY, size=facts)
    columns = subject, relation, np.where(relation % 2, hub, near)
    return pl.DataFrame(dict(zip(COLUMNS, columns, strict=True))).select(
        pl.format(f"{letter}{{}}", column).alias(column)
        for letter, column in zip("nrn", COLUMNS, strict=True)
    )


def learning(facts):
    """The seconds and peak megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        clustered_graph(facts).write_csv(path := Path(folder) / "facts.csv")
        return command("learn", path, "--out", Path(folder) / "network")


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 10_000_000
    print("{:,} facts: {:.0f} s, {:,.0f} MB".format(size, *learning(size)))
