"""Searching a learned network for its missing facts, and reusing what it learned."""

import time
from pathlib import Path

import semory
from benchmarks.graphs import facts
from benchmarks.harness import Row, peak_memory


def rows(data, name="fb15k-237", size="FB15k-237"):
    stored = facts(Path(data), name)
    network = semory.learn(semory.Network.from_facts(stored))
    semory.predict(network, facts=facts(Path(data), name, "valid")[:1]).explained()
    jobs = [
        ("The 1,000 likeliest missing facts", lambda: semory.predict(network, top=1000), "60 s"),
        ("Reuse what was learned, and ask once", lambda: _reuse(stored, network), ""),
    ]
    for job, run, must in jobs:
        began = time.perf_counter()
        peak = peak_memory(run)
        yield Row(job, size, time.perf_counter() - began, memory=peak, must=must)
    small = semory.learn(semory.Network.from_facts(stored[:20_000]))
    began = time.perf_counter()
    peak = peak_memory(lambda: _grow(small, *stored.row(0)[1:]))
    job, must = "800 rounds of adding a fact and asking", "flat memory"
    yield Row(job, "20,000 facts", time.perf_counter() - began, memory=peak, must=must)


def _grow(network, relation, object_):
    for number in range(800):
        network = network.with_facts([(f"new{number}", relation, object_)])
        network.ask(semory.atom(relation, f"new{number}", semory.Variable("x")))


def _reuse(stored, network):
    subject, relation, object_ = stored.row(0)
    other = semory.learn(semory.Network.from_facts(stored[1:]), reuse=network)
    other.ask(semory.atom(relation, subject, object_))
