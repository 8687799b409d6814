"""Compare `exact` with SQLite, and `graded` with `exact`, on random queries of every shape."""

import random
import sqlite3
import sys
from collections import Counter
from pathlib import Path

import semory
from benchmarks import graphs
from tests.reference.logic import database, sql_answers
from tests.reference.random_queries import Queries


def compare(table, count):
    network, connection = semory.Network.from_facts(table), database(table.iter_rows())
    connection.set_progress_handler(lambda: 1, 10**7)  # Give up where SQLite would take seconds.
    rng, tally = random.Random(0), Counter()
    queries = Queries([(r, s, o) for s, r, o in table.iter_rows()], rng)
    while tally["compared"] < count:
        formula, names = queries.draw(rng.randint(1, 4), named=rng.choice([0, 0.3, 0.3, 0.5]))
        find = rng.sample(names, min(len(names), rng.choice([1, 1, 1, 2])))
        try:
            expected = sql_answers(connection, formula, find)
            exact = network.ask(formula, find, "exact", top=0).table.filter("exact")
        except (sqlite3.OperationalError, semory.LimitError) as error:
            tally[
                "too large for us" if isinstance(error, semory.LimitError) else "too slow in SQLite"
            ] += 1
            continue
        columns = [f"?{name}" for name in find] if len(find) > 1 else ["answer"]
        found = {row[: len(find)] for row in exact.select(columns).rows()}
        graded = network.ask(formula, find).table.head(len(expected))
        first = {row[: len(find)] for row in graded.filter("exact").select(columns).rows()}
        tally["compared"] += 1
        tally["with answers"] += bool(expected)
        tally["exact differs"] += found != expected
        tally["graded differs"] += len(first & expected) != min(10, len(expected))
    return tally


if __name__ == "__main__":
    data = Path(sys.argv[1])
    for name in sorted(path.name for path in (data / "graphs").iterdir()):
        print(name, dict(compare(graphs.facts(data, name), 1000)), flush=True)
