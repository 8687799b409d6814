"""Learning FB15k-237, evaluating it, and answering from it."""

import time
from pathlib import Path

import numpy as np

import semory
from benchmarks.graphs import facts
from benchmarks.harness import Row, peak_memory

SIZE, TWICE = "FB15k-237", "2x release 0.1.0"


def rows(data):
    semory.learn(semory.read_facts(Path(__file__).parents[1] / "examples" / "towns.csv"))
    stored, learned = semory.Network.from_facts(facts(Path(data), "fb15k-237")), []
    began = time.perf_counter()
    peak = peak_memory(lambda: learned.append(semory.learn(stored)))
    yield Row("Learn link prediction", SIZE, time.perf_counter() - began, memory=peak, must=TWICE)
    test, valid = (facts(Path(data), "fb15k-237", split) for split in ("test", "valid"))
    began = time.perf_counter()
    semory.evaluate(learned[0], test, [valid])
    yield Row("Evaluate link prediction", SIZE, time.perf_counter() - began, must=TWICE)

    x, (network,) = semory.Variable("x"), learned
    asked = [
        str(semory.atom(relation, *((subject, x) if number % 2 else (x, object_))))
        for number, (subject, relation, object_) in enumerate(
            facts(Path(data), "fb15k-237", "valid")[:1500].rows()
        )
        if subject in network.nodes and object_ in network.nodes
    ]
    # A question with ten exact answers infers nothing, so it would flatter the median.
    asked = [
        query for query in dict.fromkeys(asked) if stored.ask(query, rule="exact").table.height < 10
    ]
    network.ask(asked.pop())
    yield Row("One inferred top-10 answer, median", SIZE, _median(network.ask, asked), must="10 ms")
    explained = _median(lambda query: network.ask(query).explanations, asked[:40])
    yield Row("The same, with reasons for all ten", SIZE, explained)


def _median(job, queries):
    times = []
    for query in queries:
        began = time.perf_counter()
        job(query)
        times.append(time.perf_counter() - began)
    return float(np.median(times))
