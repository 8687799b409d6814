"""Learn from each public graph's training facts, and score the facts that it lacks.

python -m benchmarks.accuracy_missing DATA [GRAPH ...] [--valid] [--split valid] [--queries N]
"""

import argparse
import gzip
import json
import random
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import semory
from benchmarks import graphs, nell
from semory.prediction.evaluation import calibration_error

GRAPHS = ["umls", "kinship", "codex-s", "wn18rr", "fb15k-237", "nell-betae", "inductive"]


def learned(folder, valid):
    facts = semory.read_facts(folder / "train.tsv")
    return semory.learn(facts, valid=folder / "valid.tsv" if valid else None)


def new_nodes(splits, valid):
    """Learn on one graph, and answer from another that has its relations and none of its nodes."""
    means = []
    for folder in sorted(splits.iterdir()):
        new = semory.read_facts(folder / "new-graph.tsv")
        network = semory.learn(new, reuse=learned(folder, valid))
        means.append(semory.evaluate(network, folder / "new-test.tsv").table["mrr"][-1])
        print(f"{folder.name:12}  mrr {means[-1]:.3f}", flush=True)
    print(f"mean on new nodes: {np.mean(means):.3f}")


def single_facts(network, folder, split):
    known = [folder / "valid.tsv", folder / "test.tsv"]
    result = semory.evaluate(network, folder / f"{split}.tsv", known)
    table = result.table
    _, _, *figures = table.row(-1)
    named = (
        f"{name} {figure:.3f}" for name, figure in zip(table.columns[2:], figures, strict=True)
    )
    print(f"{folder.name:12}", *named, unlinked(result.ranks, folder), sep="  ", flush=True)


def unlinked(ranks, folder):
    """Calibration without first answers that a training fact already links to the given node."""
    pairs = graphs.facts(folder.parents[1], folder.name).select("subject", "object")
    linked = set(map(frozenset, pairs.iter_rows()))
    given = pl.when(missing="object").then("subject").otherwise("object")
    questions = ranks.with_columns(given=given).unique(["given", "relation", "missing"])
    firsts = questions.select("given", "first", "first_score", "first_right").drop_nulls().rows()
    rest = [(score, right) for *pair, score, right in firsts if frozenset(pair) not in linked]
    error = calibration_error(*np.array(rest).reshape(-1, 2).T)
    return f"on the {len(rest) / len(firsts):.0%} unlinked {error:.3f}"


def whole_queries(network, folder, most):
    """The five types that make the usual mean are scored in full, and the others on a sample."""
    with gzip.open(folder / "test-queries.jsonl.gz") as lines:
        queries = list(map(json.loads, lines))
    means = []
    for kind in nell.TYPES:
        some = [query for query in queries if query["type"] == kind]
        if len(means) >= 5 and most < len(some):
            some = [some[i] for i in sorted(random.Random(0).sample(range(len(some)), most))]
        mrr, error = nell.score(network, some)
        print(
            f"{kind:4}{len(some):7,} queries  mrr {100 * mrr:.1f}  calibration_error {error:.3f}",
            flush=True,
        )
        means.append(mrr)
        if len(means) == 5:
            print(f"mean of these five: {100 * np.mean(means):.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("graphs", nargs="*", default=GRAPHS)
    parser.add_argument("--valid", action="store_true", help="learn from valid.tsv too")
    parser.add_argument("--split", choices=["test", "valid"], default="test")
    parser.add_argument("--queries", type=int, default=500, help="of each of NELL's other types")
    given = parser.parse_args()
    if given.valid and given.split == "valid":
        parser.error("facts that are learned from cannot be scored too")
    warnings.simplefilter("ignore", semory.Notice)
    for folder in (given.data / "graphs" / name for name in given.graphs):
        if folder.name == "inductive":
            new_nodes(folder, given.valid)
        elif given.split == "test" and (folder / "test-queries.jsonl.gz").exists():
            whole_queries(learned(folder, given.valid), folder, given.queries)
        else:
            single_facts(learned(folder, given.valid), folder, given.split)


if __name__ == "__main__":
    main()
