"""Queries: waiting time for one, batches beside SQLite and pyoxigraph, explanations and edits."""

import random
import time
from collections import defaultdict

import numpy as np
import polars as pl
import pyoxigraph as ox

import semory
from benchmarks import graphs
from benchmarks.harness import Row, peak_memory, timed
from tests.reference.logic import database

# Each atom is a relation and its ends. Capitals are constants, and the answer is x.
SHAPES = {
    "1p": ["Ax"],
    "2p": ["Ay", "yx"],
    "3p": ["Az", "zy", "yx"],
    "2i": ["Ax", "Bx"],
    "3i": ["Ax", "Bx", "Cx"],
    "pi": ["Ay", "yx", "Bx"],
    "ip": ["Ay", "By", "yx"],
}


class Sampler:
    """Draws queries by walking back from an answer, so each has one."""

    def __init__(self, table, seed=0):
        self.rng, self.into = random.Random(seed), defaultdict(list)
        for subject, relation, object_ in table.iter_rows():
            self.into[object_].append((subject, relation))
        self.nodes = list(self.into)

    def atoms(self, shape):
        nodes, atoms = {"x": self.rng.choice(self.nodes)}, []
        for near, far in reversed(SHAPES[shape]):
            if nodes[far] not in self.into:
                return self.atoms(shape)
            nodes[near], relation = self.rng.choice(self.into[nodes[far]])
            atoms.insert(0, (nodes[near] if near.isupper() else f"?{near}", relation, f"?{far}"))
        return atoms

    def mixed(self, count):
        """Queries of every shape. Half of the intersections are spoilt, so that none is exact."""
        texts = []
        for _ in range(count):
            shape = self.rng.choice(list(SHAPES))
            atoms = self.atoms(shape)
            if "i" in shape and self.rng.random() < 0.5:
                atoms[0] = self.atoms(shape)[0]
            texts.append(text_of(atoms))
        return texts


def text_of(atoms):
    return ", ".join(f"{relation}({subject}, {object_})" for subject, relation, object_ in atoms)


def waits(network, texts, job):
    job(network.ask_many(texts[:50], "x"))
    times = []
    for text in texts:
        began = time.perf_counter()
        job(network.ask(text, "x"))
        times.append(time.perf_counter() - began)
    return np.percentile(times, [50, 95])


def exact_batches(name, table, network, sampler):
    names = pl.concat([table[column] for column in graphs.COLUMNS]).unique()
    number = {each: i for i, each in enumerate(names)}
    connection = database([number[each] for each in row] for row in table.iter_rows())
    store = ox.Store()
    store.bulk_extend(
        ox.Quad(*(ox.NamedNode(f"x:{each}") for each in row)) for row in table.iter_rows()
    )
    for count in (200, 5000):
        batch = [sampler.atoms(sampler.rng.choice(["2p", "2i"])) for _ in range(count)]
        texts, sparql = list(map(text_of, batch)), list(map(sparql_of, batch))
        sql = [sql_of(atoms, number) for atoms in batch]
        ours, answers = timed(
            lambda t=texts: network.ask_many(t, "x", "exact", top=0, workers=1), 20
        )
        lite, rows = timed(lambda s=sql: [connection.execute(*each).fetchall() for each in s], 20)
        oxi, found = timed(lambda s=sparql: [[r[0].value for r in store.query(q)] for q in s])
        expected = set(answers.table.select("query", "answer").rows())
        assert expected == {(i, names[x]) for i, some in enumerate(rows, 1) for (x,) in some}
        assert expected == {(i, x[2:]) for i, some in enumerate(found, 1) for x in some}
        size = f"{name}, {count:,} of 2 atoms"
        yield Row("Exact queries", size, ours, ("pyoxigraph", oxi), must="2x")
        yield Row("Exact queries", size, ours, ("SQLite", lite), must="aim 2x")


def sparql_of(atoms):
    terms = (" ".join(t if t[0] == "?" else f"<x:{t}>" for t in atom) for atom in atoms)
    return f"select distinct ?x {{ {' . '.join(terms)} }}"


def sql_of(atoms, number):
    """A prepared statement on integer ids: SQLite at its best."""
    (start, first, _), (second_start, second, _) = atoms
    join = "b.s = a.o" if second_start == "?y" else "b.o = a.o and b.s = ?"
    tests = f"a.s = ? and a.r = ? and b.r = ? and {join}"
    statement = f"select distinct b.o from fact a cross join fact b where {tests}"
    return statement, [
        number[each] for each in (start, first, second, second_start) if each != "?y"
    ]


def edits(name, table, network):
    rebuild, _ = timed(lambda: semory.Network.from_facts(table), 2)
    subject, relation, _ = table.row(0)
    fact = [(subject, relation, "a new node")]
    adding, grown = timed(lambda: network.with_facts(fact))
    removing, shrunk = timed(lambda: grown.without_facts(fact))
    assert len(grown) - 1 == len(shrunk) == len(network)
    yield Row("Add a fact and a node", name, adding, ("our rebuild", rebuild))
    yield Row("Remove a fact", name, removing, ("our rebuild", rebuild))


def rows(data):
    for name, table in (
        ("FB15k-237", graphs.facts(data, "fb15k-237")),
        ("WordNet", graphs.wordnet()),
    ):
        network, sampler = semory.Network.from_facts(table), Sampler(table)
        texts = sampler.mixed(1000)
        median, slow = waits(network, texts, lambda answers: answers.table)
        yield Row("One default query, median", f"{name}, up to 3 atoms", median, must="2 ms")
        yield Row(
            "One default query, 95th percentile", f"{name}, up to 3 atoms", slow, must="20 ms"
        )
        median, _ = waits(network, texts[:200], lambda answers: answers.explanations)
        yield Row("One query and 10 explanations, median", f"{name}, up to 3 atoms", median)

        def batch(workers, network=network, texts=texts * 4):
            return network.ask_many(texts, "x", workers=workers).table

        (one, alone), (two, shared) = timed(lambda: batch(1), 3), timed(lambda: batch(2), 3)
        assert alone.equals(shared)
        memory = peak_memory(lambda: batch(2))
        yield Row(
            "Default queries, two cores",
            f"{name}, 4,000",
            two,
            ("one core", one),
            memory=memory,
            must="1.7x",
        )
        yield from exact_batches(name, table, network, sampler)
    table = graphs.random_graph(1_000_000, 10_000_000, relations=20)
    network = semory.Network.from_facts(table)
    texts = [f"{r}({s}, ?y), {r}(?y, ?x)" for s, r, _ in table.head(1000).iter_rows()]
    median, _ = waits(network, texts, lambda answers: answers.table)
    yield Row("One default query, median", "10M facts in 20 relations, 2 atoms", median)
    yield from edits("10M facts", table, network)
