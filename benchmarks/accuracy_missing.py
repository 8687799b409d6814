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

import semory
from benchmarks import nell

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
    both = semory.evaluate(network, folder / f"{split}.tsv", known).table.row(-1, named=True)
    named = (f"{name} {both[name]:.3f}" for name in ("mrr", "hits@1", "hits@3", "hits@10"))
    print(f"{folder.name:12}", *named, sep="  ", flush=True)


def whole_queries(network, folder, most):
    """The first five types make the usual mean."""
    with gzip.open(folder / "test-queries.jsonl.gz") as lines:
        queries = list(map(json.loads, lines))
    means = []
    for kind in nell.TYPES:
        some = [query for query in queries if query["type"] == kind]
        if 0 < most < len(some):
            some = [some[i] for i in sorted(random.Random(0).sample(range(len(some)), most))]
        means.append(nell.score(network, some))
        print(f"{kind:4}{len(some):7,} queries  mrr {100 * means[-1]:.1f}", flush=True)
        if len(means) == 5:
            print(f"mean of these five: {100 * np.mean(means):.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("graphs", nargs="*", default=GRAPHS)
    parser.add_argument("--valid", action="store_true", help="learn from valid.tsv too")
    parser.add_argument("--split", choices=["test", "valid"], default="test")
    parser.add_argument("--queries", type=int, default=0, help="a sample of each of NELL's types")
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
