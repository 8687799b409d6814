"""Plant wrong facts in a public graph, learn from it, and see whether they get the lowest scores.

python -m benchmarks.accuracy_wrong_facts DATA [GRAPH ...] [--sample N]
"""

import argparse
import random
from collections import defaultdict
from pathlib import Path

import numpy as np

import semory
from benchmarks import graphs
from semory.prediction.listing.discrimination import auc

PLANTED = 0.01


def planted(stored, true, rng):
    """Stored facts' subjects, each with the object of another fact of the same relation.

    So common objects are drawn most, and a wrong fact cannot be told by its object's rarity.
    """
    objects, wrong = defaultdict(list), set()
    for _, relation, object_ in stored:
        objects[relation].append(object_)
    while len(wrong) < PLANTED * len(stored):
        subject, relation, _ = rng.choice(stored)
        if (fact := (subject, relation, rng.choice(objects[relation]))) not in true:
            wrong.add(fact)
    return sorted(wrong)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("graphs", nargs="*", default=["codex-s", "fb15k-237"])
    parser.add_argument("--sample", type=int, default=2_000, help="of the facts that are right")
    given = parser.parse_args()
    for name in given.graphs:
        rng = random.Random(0)
        splits = [
            graphs.facts(given.data, name, each).rows() for each in ("train", "valid", "test")
        ]
        wrong = planted(splits[0], set().union(*splits), rng)
        network = semory.learn(semory.Network.from_facts(splits[0] + wrong))
        table = semory.predict(network, facts=rng.sample(splits[0], given.sample) + wrong).table
        is_wrong = np.array([*map(set(wrong).__contains__, table[:, :3].iter_rows())])
        scores = table["score"].to_numpy()
        area = auc(scores[~is_wrong], scores[is_wrong])
        print(f"{name:12}{len(wrong):6,} planted  auc {area:.3f}", flush=True)


if __name__ == "__main__":
    main()
