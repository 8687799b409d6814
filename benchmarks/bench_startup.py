"""Whole processes: help, a small question, and the first run, which compiles."""

import tempfile
from pathlib import Path

from benchmarks.harness import Row, command

EXAMPLES = Path(__file__).parents[1] / "examples"


def rows(data):
    large = data / "graphs" / "fb15k-237" / "train.tsv"
    subject, relation, _ = large.read_text().split(maxsplit=3)[:3]
    small_question = ("ask", EXAMPLES / "people.csv", "in(?x, park), in(?x, bank)")
    large_question = ("ask", large, f"{relation}({subject}, ?x)")
    for job, size, words, must in [
        ("`semory --help`", "", ["--help"], "0.3 s"),
        ("`semory ask`, whole process", "9 facts", small_question, "1 s"),
        ("`semory ask`, whole process", "FB15k-237 as text", large_question, ""),
    ]:
        seconds, peak = command(*words, runs=5)
        yield Row(job, size, seconds, memory=peak, must=must)
    with tempfile.TemporaryDirectory() as folder:
        for size, words in [
            ("`ask`, 9 facts", small_question),
            ("`ask`, FB15k-237", large_question),
            ("`replicate`", ("replicate", "--out", f"{folder}/replication")),
            ("`learn`, UMLS", ("learn", data / "graphs/umls/train.tsv", "--out", f"{folder}/umls")),
        ]:
            cache = tempfile.mkdtemp(dir=folder)
            first, later = (command(*words, NUMBA_CACHE_DIR=cache)[0] for _ in range(2))
            yield Row("Extra time of the first run", size, max(first - later, 0), must="4 s")
