"""Paths, comparisons and rules, beside pyoxigraph, SQLite and DuckDB."""

import random
import sqlite3

import duckdb
import polars as pl

from benchmarks import reasoning_data
from benchmarks.harness import Row, timed
from semory.multichannel.notation.parser import parse_query
from tests.reference import sparql

CLOSURE = (
    "with recursive far(x, y) as "
    "(select s, o from step union select x, o from far join step on y = s) select * from far"
)


def anchored(pair, job, size, texts, network=None, selects=None):
    """A batch of exact queries from their text to the names of their answers, on one thread."""
    selects = selects or [
        f"select distinct ?x {sparql.where(parse_query(text), pair.term)}" for text in texts
    ]
    network = network or pair.network
    ours, answers = timed(lambda: network.ask_many(texts, "x", "exact", top=0, workers=1), 20)
    theirs, found = timed(lambda: [[r[0].value for r in pair.store.query(q)] for q in selects], 2)
    assert answers.table.height == sum(map(len, found)) > 0
    return Row(job, f"{size}, {len(texts):,}", ours, ("pyoxigraph", theirs), must="2x, aim 10x")


def one_by_one(pair, job, texts):
    selects = [f"select distinct ?x {sparql.where(parse_query(text))}" for text in texts]
    ours, _ = timed(lambda: [pair.network.ask(text, "x", "exact", top=0) for text in texts], 2)
    theirs, _ = timed(lambda: [[r[0].value for r in pair.store.query(q)] for q in selects], 2)
    return Row(job, "WordNet, mean", ours / len(texts), ("pyoxigraph", theirs / len(texts)))


def closures(pair):
    """Every pair of a synset and one above it. We give names, and the peers integer ids."""
    links = [(s, o) for r, s, o in pair.facts if r == "hypernym"]
    number = {name: i for i, name in enumerate({name for link in links for name in link})}
    steps = pl.DataFrame([(number[s], number[o]) for s, o in links], ["s", "o"], orient="row")
    lite, duck = sqlite3.connect(":memory:"), duckdb.connect(config={"threads": 1})
    lite.execute("create table step (s integer, o integer, primary key (s, o)) without rowid")
    lite.executemany("insert into step values (?, ?)", steps.rows())
    columns = {name: steps[name].to_numpy() for name in "so"}
    duck.register("given", columns).execute("create table step as select * from given")
    sqlite, pairs = timed(lambda: lite.execute(CLOSURE).fetchall(), 1)
    duck_time, found = timed(lambda: duck.execute(CLOSURE).fetchnumpy(), 3)
    counting = CLOSURE.replace("*", "count(*)")
    duck_count, _ = timed(lambda: duck.execute(counting).fetchall(), 3)
    ours, counts = timed(lambda: pair.network.count("hypernym+(?x, ?y)"))
    assert counts.table["count"].item() == len(pairs)
    yield Row(
        "Count the closure", "WordNet's hypernyms", ours, ("DuckDB", duck_count), must="aim 2x"
    )
    rules = "above(?x, ?y) if hypernym(?x, ?y)  above(?x, ?y) if above(?x, ?z), hypernym(?z, ?y)"
    ways = {
        "path": (pair.network, "hypernym+(?x, ?y)"),
        "rules": (pair.network.with_facts(rules), "above(?x, ?y)"),
        "rules that are no path": (pair.network.with_facts(f"{rules}, ?z != ?y"), "above(?x, ?y)"),
    }
    for way, (network, text) in ways.items():
        ours, answers = timed(lambda n=network, t=text: n.ask(t, "x,y", "exact", top=0), 3)
        assert answers.table.height == len(pairs) == len(found["x"])
        size = f"{len(pairs):,} pairs, by {way}"
        yield Row("Close WordNet's hypernyms", size, ours, ("SQLite", sqlite), must="2x")
        yield Row("Close WordNet's hypernyms", size, ours, ("DuckDB", duck_time), must="aim 2x")


def rows(data):
    pair, rng = reasoning_data.wordnet(), random.Random(0)
    below, above = zip(*((s, o) for r, s, o in pair.facts if r == "hypernym"), strict=True)
    low, high = rng.sample(below, 1_000), rng.sample(sorted(set(above)), 1_000)
    jobs = {
        "Paths upward": [f"hypernym+({node}, ?x)" for node in low],
        "Paths downward": [f"hypernym+(?x, {node})" for node in high],
        "Comparisons": [
            f"hypernym(?x, {node}), pointers(?x, ?n), ?n > {rng.randint(1, 5)}" for node in high
        ],
        "Paths with comparisons": [
            f"hypernym+(?x, {node}), pointers(?x, ?n), ?n >= {rng.randint(1, 9)}" for node in high
        ],
    }
    for job, texts in jobs.items():
        yield anchored(pair, job, "WordNet", texts)
    yield one_by_one(pair, "One path upward", jobs["Paths upward"][:200])
    yield one_by_one(pair, "One path downward", [f"hypernym+(?x, {n})" for n in above[:20_000:400]])
    yield from closures(pair)

    pair = reasoning_data.brick(data)
    classes = sorted({o for r, _, o in pair.facts if r.endswith("#subClassOf>") and "Brick#" in o})
    path = "a/<http://www.w3.org/2000/01/rdf-schema#subClassOf>*"
    selects = [f"select distinct ?x {{ ?x {path} {each} }}" for each in classes]
    texts = [f"type(?x, {each})" for each in classes]
    yield anchored(
        pair, "Instances under --rdfs", "Brick", texts, pair.network.with_rdfs(), selects
    )
