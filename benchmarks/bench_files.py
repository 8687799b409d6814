"""Loading facts from text beside DuckDB, and saving and reopening a network.

DuckDB's job is the lighter one: it reads three columns of text into a table. Ours also numbers the
names in order, drops duplicates and indexes each fact from both ends.
"""

import tempfile
import warnings
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

from benchmarks.graphs import COLUMNS
from benchmarks.harness import Row, process, timed
from semory.core.errors import Notice
from semory.files.graphs.facts import read_facts
from semory.files.saved import load, save


def rows(data):
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", Notice)
        for name in ("wn18rr", "fb15k-237", "nell-betae"):
            yield _loading(Path(data, "graphs", name, "train.tsv"), name)[0]
        fresh = (_fresh(Path(data, "graphs", "fb15k-237", "train.tsv")) for _ in range(5))
        seconds, peak = min(fresh)
        yield Row("Load facts, whole process", "272,115 (fb15k-237)", seconds, memory=peak)
        for name, names, weighted in [
            ("weighted", 300_000, True),
            ("few names twice", 10**9, False),
        ]:
            path = _random_facts(Path(folder, "some.tsv"), 3_000_000, names, weighted)
            yield _loading(path, f"random, {name}", header=weighted)[0]
        large = _random_facts(Path(folder, "large.tsv"), 10_000_000, 1_000_000)
        row, network = _loading(large, "random, 1M names")
        yield row
        path, size = Path(folder, "large.semory"), f"{len(network):,} facts"
        yield Row("Save a network", size, timed(lambda: save(network, path), repeats=1)[0])
        seconds, again = timed(lambda: load(path), repeats=2)
        assert np.array_equal(again.graph.other, network.graph.other)
        assert again.nodes.text.equals(network.nodes.text)
        yield Row("Reopen a network", size, seconds, memory=_fresh(path)[1], must="2 s")


def _loading(path, name, header=False):
    def duck():
        database = duckdb.connect()
        database.execute(
            "create table facts as from read_csv(?, header=?, delim='\t', all_varchar=true)",
            [str(path), header],
        )
        return database

    ours, network = timed(lambda: read_facts(path), budget=6)
    theirs, database = timed(duck)
    assert len(database.sql("select distinct #1, #2, #3 from facts")) == len(network)
    size, must = f"{len(network):,} ({name})", "half DuckDB's speed"
    return Row("Load facts", size, ours, ("DuckDB", theirs), None, _fresh(path)[1], must), network


def _fresh(path):
    """The seconds and peak megabytes of a fresh process that reads the file."""
    return process("import sys, semory; semory.read_facts(sys.argv[1])", path)


def _random_facts(path, count, names, weighted=False):
    random = np.random.default_rng(0)
    sizes = [("entity_", names), ("relation_", 200), ("entity_", names)]
    columns = [stem + pl.Series(random.integers(0, n, count)).cast(str) for stem, n in sizes]
    table = pl.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
    table = table.with_columns(weight=random.integers(1, 1000, count) / 8) if weighted else table
    table.write_csv(path, separator="\t", include_header=weighted)
    return path
