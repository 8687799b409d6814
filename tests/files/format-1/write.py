"""How the pinned files were written, and which of their results are pinned.

Run this under commit 44a7cbf only. The files must never be written by later code.
"""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

import semory

FOLDER = Path(__file__).parent
EXAMPLES = FOLDER.parents[2] / "examples"
PICTURES = ("animals/deer/", "animals/frog/", "clothing/coat/", "clothing/shoe/")
QUERIES = [
    *(f"lives_in(p{n}, ?x)" for n in range(0, 60, 5)),
    *(f"knows(p{n}, ?x)" for n in range(1, 60, 12)),
    *(f"buys(p{n}, ?x)" for n in range(3, 60, 12)),
    *(f"employs(?x, p{n})" for n in range(2, 60, 12)),
    *(f"lives_in(?x, town{n})" for n in range(3)),
    "rich(?x)",
]


def town_facts():
    """A world with chance in it: an inverse, a mutual, a one-place and a three-place relation."""
    random = np.random.default_rng(0)
    facts = [f"based_in(firm{n}, town{n % 5})" for n in range(10)]
    for n in range(60):
        firm, other = random.integers(10), (n + 1 + random.integers(6)) % 60
        town = firm % 5 if random.random() < 0.8 else random.integers(5)
        for chance, fact in [
            (0.9, f"works_at(p{n}, firm{firm}), employs(firm{firm}, p{n})"),
            (0.8, f"lives_in(p{n}, town{town})"),
            (0.8, f"speaks(p{n}, language{town % 3})"),
            (0.9, f"knows(p{n}, p{other}), knows(p{other}, p{n})"),
            (0.7 * (firm < 3), f"rich(p{n})"),
            *((0.4, f"buys(p{n}, good{(town * 2 + k) % 12})") for k in range(6)),
            (0.2, f"gave(p{n}, p{other}, book)"),
        ]:
            facts += [fact] * bool(random.random() < chance)
    return facts


def scores(network):
    """Each query's five likeliest inferred answers, with their scores."""
    tables = {query: network.ask(query, top=40).table for query in QUERIES}
    return {
        f"{query} {row['answer']}": row["score"]
        for query, table in tables.items()
        for row in table.filter(~table["exact"]).head(5).iter_rows(named=True)
    }


def states(model, shown=None):
    """The response to each item, and its final state's overlap with each concept."""
    overlaps = model.trials().states[0].astype(float) @ model.semantics.patterns.T
    pinned = {f"overlap {n}": value for n, value in enumerate(overlaps.ravel().tolist())}
    responses = semory.name(model, shown).table["response"]
    return pinned | {f"response {n} is {response}": 1 for n, response in enumerate(responses)}


def further_damage(model):
    """States as saved, and after a lesion that must leave the lost connections lost."""
    more = states(model.lesion("hidden-semantic+memory", 0.3, "noise", seed=1))
    return states(model, pictures()) | {f"further {key}": value for key, value in more.items()}


def pictures():
    return [path for name, path in semory.bundled_pictures().items() if name.startswith(PICTURES)]


def vectors(seed):
    centres = np.random.default_rng(0).normal(5, [1, 2, 4, 8, 16, 32], (6, 6))
    return np.repeat(centres, 3, axis=0) + np.random.default_rng(seed).normal(0, 0.2, (18, 6))


def case_scores(memory):
    table = memory.infer(NEW_CASES).table
    return {f"{row['case']} {row['answer']}": row["score"] for row in table.iter_rows(named=True)}


NEW_CASES = [{"coat": "fur", "weight_kg": 3}, {"legs": 2, "flies": "no"}, {"habitat": "water"}]
RESULTS = {
    "towns": scores,
    "lesioned": further_damage,
    "vectors": lambda model: states(model.lesion("input-hidden", 0.4), vectors(2)),
    "norms": lambda model: states(model.lesion("memory", 0.5)),
    "animal-cases": case_scores,
}


def things():
    with tempfile.TemporaryDirectory() as folder:
        for name, path in semory.bundled_pictures().items():
            if name.startswith(PICTURES):
                (Path(folder) / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, Path(folder) / name)
        seeing = semory.train(folder, map_side=3, hidden=12, units=40, versions=False)
    concepts = [{"concept": f"c{n // 3}", "category": f"k{n // 9}"} for n in range(18)]
    return {
        "towns": semory.learn(semory.read_facts(town_facts())),
        "lesioned": seeing.lesion("hidden-semantic", 0.4).lesion("memory", 0.4, "symmetric-cut"),
        "vectors": semory.train(vectors=vectors(1), categories=concepts, hidden=12, units=40),
        "norms": semory.train(norms=EXAMPLES / "norms.csv"),
        "animal-cases": semory.read_cases(EXAMPLES / "animals.csv", "kind", ignore=["animal"]),
    }


if __name__ == "__main__":
    pinned = {}
    for name, thing in things().items():
        semory.save(thing, FOLDER / f"{name}.semory")
        pinned[name] = RESULTS[name](semory.load(FOLDER / f"{name}.semory"))
    (FOLDER / "pinned.json").write_text(json.dumps(pinned) + "\n")
