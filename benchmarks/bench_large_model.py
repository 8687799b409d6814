"""A model of 2,800 concepts: training it, and naming under a mild and a ruinous memory lesion."""

import time

import semory
from benchmarks.harness import Row

SIZE, MUST = "2,800 concepts", "5x release 0.1.0"


def once(job):
    began = time.perf_counter()
    result = job()
    return time.perf_counter() - began, result


def rows(data):
    semory.name(semory.train(concepts=(2, 3)).lesion("memory", 0.3))  # Loads the kernels.
    seconds, model = once(lambda: semory.train(concepts=(28, 100)))
    yield Row("Train", SIZE, seconds, must=MUST)
    for severity in (0.1, 0.3):
        seconds, _ = once(lambda cut=severity: semory.name(model.lesion("memory", cut)))
        yield Row(f"Name, memory cut by {severity:.0%}", SIZE, seconds, must=MUST)
