"""Hide some facts of graphs whose whole truth is known, and see whether the scores come true.

python -m benchmarks.accuracy_calibration DATA [GRAPH ...] [--hidden SHARE ...]
"""

import argparse
import random
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np

import semory
from semory.prediction.evaluation import calibration_error

GRAPHS = ["kinship", "umls", "firms", "shops"]
LIKELIEST = 3_000
QUERIES = 100
"""Of each shape."""
SHAPES = [
    "{0}({3}, ?_a), {1}(?_a, ?x)",
    "{0}({3}, ?_a), {1}(?_a, ?_b), {2}(?_b, ?x)",
    "{0}({3}, ?x), {1}({4}, ?x)",
    "{0}({3}, ?x) or {1}({4}, ?x)",
    "{0}({3}, ?x), not {1}({4}, ?x)",
]


def firms(rng):
    """People tend to live, speak and drive as their firms suggest, and to know their colleagues."""
    facts = [(f"town{n}", "town_in", f"land{n % 6}") for n in range(25)]
    facts += [(f"land{n}", "language", f"tongue{n}") for n in range(6)]
    seats = [(f"firm{n}", rng.randrange(25), rng.randrange(15)) for n in range(60)]
    staff = defaultdict(list)
    for firm, town, make in seats:
        facts += [(firm, "based_in", f"town{town}"), (firm, "fleet", f"make{make}")]
    for person in (f"person{n}" for n in range(1200)):
        firm, town, make = rng.choice(seats)
        town = town if rng.random() < 0.75 else rng.randrange(25)
        make = make if rng.random() < 0.7 else rng.randrange(15)
        staff[firm].append(person)
        for chance, relation, object_ in [
            (1, "works_at", firm),
            (1, "lives_in", f"town{town}"),
            (0.9, "speaks", f"tongue{town % 6}"),
            (0.3, "speaks", f"tongue{rng.randrange(6)}"),
            (0.5, "drives", f"make{make}"),
        ]:
            facts += [(person, relation, object_)] * (rng.random() < chance)
    for people in staff.values():
        for one, other in (rng.sample(people, 2) for _ in 2 * people):
            facts += [(one, "knows", other), (other, "knows", one)][: 1 + (rng.random() < 0.6)]
    return facts


def shops(rng):
    """Buyers of hidden tastes buy goods of uneven fame. No rule is nearly certain."""
    goods = [(f"good{n}", n % 20, 0.6 / (1 + n // 20) ** 0.7) for n in range(300)]
    facts = [
        (good, "shelved_in", f"aisle{taste}") for good, taste, _ in goods if rng.random() < 0.5
    ]
    for buyer in (f"buyer{n}" for n in range(900)):
        tastes = rng.sample(range(20), 2)
        for good, taste, fame in goods:
            if rng.random() < fame * (1 if taste in tastes else 0.01):
                facts += [(buyer, "buys", good), (buyer, "rates", good)][: 1 + (rng.random() < 0.3)]
    return facts


def truth(data, name):
    if name in ("firms", "shops"):
        return sorted(set({"firms": firms, "shops": shops}[name](random.Random(1))))
    files = [data / "graphs" / name / f"{split}.tsv" for split in ("train", "valid", "test")]
    return sorted(
        {tuple(line.split("\t")) for file in files for line in file.read_text().split("\n") if line}
    )


def drawn_queries(stored, rng):
    """Queries along stored facts, so that they make sense. None is chosen by its hidden answers."""
    leaving, arriving = defaultdict(list), defaultdict(list)
    for fact in stored:
        leaving[fact[0]].append(fact)
        arriving[fact[2]].append(fact)
    queries = []
    for number, shape in enumerate(SHAPES):
        for _ in range(50 * QUERIES):
            facts = [rng.choice(stored)]
            while len(facts) < 2 + (number == 1):
                if not (onward := (leaving if number < 2 else arriving)[facts[-1][2]]):
                    break
                facts.append(rng.choice(onward))
            else:
                names = [facts[0][1], facts[1][1], facts[-1][1], facts[0][0], facts[1][0]]
                queries.append(shape.format(*(f'"{name}"' for name in names)))
            if len(queries) == QUERIES * (number + 1):
                break
    return queries


def single_facts(table, true):
    right = np.array([row in true for row in table[:, :3].iter_rows()])
    return calibration_error(table["score"].to_numpy(), right)


def disagreement(network, table):
    """The mean and the greatest gap between some listed scores and those from the object's end."""
    some = table.gather_every(LIKELIEST // QUERIES).with_row_index("query", 1).cast({"query": int})
    queries = [f'"{relation}"(?x, "{object_}")' for _, _, relation, object_, _ in some.iter_rows()]
    asked = network.ask_many(queries, top=0, new=True).table.rename({"answer": "subject"})
    both = some.join(asked.cast({"query": int}), ["query", "subject"], "left").fill_null(0)
    gaps = (both["score"] - both["score_right"]).abs()
    return gaps.mean(), gaps.max()


def several_atoms(network, whole, queries):
    """The error over each query's first answer that is not exact."""
    true = whole.ask_many(queries, "x", "exact", top=0).table
    first = network.ask_many(queries, "x", top=1, new=True).table
    first = first.join(true.select("query", "answer", right=True), ["query", "answer"], "left")
    return calibration_error(first["score"].to_numpy(), first["right"].fill_null(False).to_numpy())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("graphs", nargs="*", default=GRAPHS)
    parser.add_argument("--hidden", type=float, nargs="+", default=[0.1, 0.3])
    given = parser.parse_args()
    warnings.simplefilter("ignore", semory.Notice)
    print("graph    hidden  missing         facts    queries  mean gap greatest")
    for name in given.graphs:
        true = truth(given.data, name)
        whole = semory.Network.from_facts(true)
        for hidden in given.hidden:
            rng = random.Random(0)
            stored = [fact for fact in true if rng.random() >= hidden]
            queries = drawn_queries(stored, rng)
            for missing in hidden, None:
                network = semory.learn(semory.Network.from_facts(stored), missing=missing)
                share = f"{network.learned.missing:.2f} {network.learned.calibration.basis}"
                table = semory.predict(network, top=LIKELIEST).table
                errors = single_facts(table, set(true)), several_atoms(network, whole, queries)
                figures = (f"{each:<9.4f}" for each in (*errors, *disagreement(network, table)))
                print(f"{name:9}{hidden:<8}{share:16}", *figures, sep="", flush=True)


if __name__ == "__main__":
    main()
