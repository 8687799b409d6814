"""BetaE's NELL queries: in the query notation, and scored on the answers that the graph lacks.

A query is `[anchor, [relations]]` or a list of such branches. The relation -2 negates its branch,
and a last `[-1]` makes a union.
"""

import itertools

import numpy as np

TYPES = ["1p", "2p", "3p", "2i", "3i", "ip", "pi", "2u", "up", "2in", "3in", "inp", "pin", "pni"]


def notation(query, end="?x", fresh=None):
    """The conditions that lead to the variable `end`."""
    fresh = fresh or (f"?v{number}" for number in itertools.count())
    if query[-1] == [-1]:
        return "(" + " or ".join(f"({notation(each, end, fresh)})" for each in query[:-1]) + ")"
    if not all(isinstance(step, int) for step in query[-1]):
        return ", ".join(notation(branch, end, fresh) for branch in query)
    start, steps = query
    relations = [step for step in steps if step != -2]
    first = start if isinstance(start, int) else next(fresh)
    stops = [first, *itertools.islice(fresh, len(relations) - 1), end]
    atoms = [f"{r}({a}, {b})" for r, a, b in zip(relations, stops, stops[1:], strict=False)]
    text = ", ".join(atoms if isinstance(start, int) else [notation(start, first, fresh), *atoms])
    return f"not ({text})" if -2 in steps else text


def score(network, queries):
    """The mean over queries of the hard answers' filtered MRR."""
    means = []
    for begin in range(0, len(queries), 200):
        some = queries[begin : begin + 200]
        top = 1000 + max(len(each["easy"]) + len(each["hard"]) for each in some)
        table = network.ask_many([notation(each["query"]) for each in some], "x", top=top).table
        answers = table.with_columns(table["answer"].cast(int)).partition_by("query", as_dict=True)
        for number, query in enumerate(some, 1):
            rows = answers.get((number,), table.clear())
            nodes, ranks = rows["answer"].to_numpy(), rows["rank"].to_numpy()
            true = np.isin(nodes, query["easy"] + query["hard"])
            rivals, hard = ranks[~true], ranks[np.isin(nodes, query["hard"])]
            filtered = 1 + (rivals.searchsorted(hard) + rivals.searchsorted(hard, "right")) / 2
            means.append((1 / filtered).sum() / len(query["hard"]))
    return np.mean(means)
