"""The Ask page: a query's answers, the facts behind one of them, and the spread of activation."""

import re
import tempfile
from pathlib import Path
from typing import Any

import polars as pl
from flask import Blueprint, render_template, request

import semory
from semory.lab.example_facts import Facts, examples, offered
from semory.lab.fields import notices, whole
from semory.lab.svg_graph import drawing_of
from semory.lab.uploads import Uploads

MOST_ANSWERS = 10
MOST_CYCLES = 50
MOST_CHANNELS = 8
MOST_NODES = 6
"""In each channel's panel."""

pages = Blueprint("ask", __name__, url_prefix="/ask")
_uploads: Uploads[Facts] = Uploads("those facts")


@pages.get("")
def page() -> str:
    key = request.args.get("facts")
    own = {"key": key, "own": _uploads.get(key)}
    return render_template("ask.html", examples=examples(), most_cycles=MOST_CYCLES, **own)


@pages.post("/upload")
def upload() -> str:
    own = _read(request.args.get("name", "facts"), request.get_data())
    return render_template("ask_own.html", key=_uploads.add(own), own=own)


@pages.get("/view")
def view() -> str:
    key, query = request.args.get("facts", "people"), request.args.get("query", "").strip()
    facts = examples().get(key) or _uploads[key]
    with notices() as given:
        shown = _shown(_answers(facts.network, query)) if query else {}
    return render_template("ask_view.html", facts=facts, notices=given, query=query, **shown)


def warm_up() -> None:
    """Ask every example, so that no change waits for a kernel to compile."""
    for facts in examples().values():
        for _, query, find in facts.questions:
            answers = facts.network.ask(query, find or None)
            answers.explained()
            answers.activation()


def _read(name: str, data: bytes) -> Facts:
    """Read an upload from a file with the same ending. Messages call it by its user's name."""
    ending = re.search(r"\.[a-z]{1,9}(\.gz)?$", name.lower())
    with tempfile.TemporaryDirectory() as folder, notices() as given:
        path = Path(folder, "facts" + (ending[0] if ending else ""))
        path.write_bytes(data)
        try:
            network = semory.read_facts(path)
        except semory.SemoryError as error:
            raise semory.InputError(str(error).replace(str(path), name)) from None
    told = tuple(notice.replace(str(path), name) for notice in given)
    return offered(name, network)._replace(notices=told)


def _answers(network: semory.Network, query: str) -> semory.Answers:
    rule: Any = request.args.get("rule", "graded")
    find, cycles = request.args.get("find", "").strip(), whole("cycles", 10, 1, MOST_CYCLES)
    try:
        return network.ask(query, find or None, rule, cycles, MOST_ANSWERS)
    except semory.QueryError as error:
        # Here the option is a field.
        raise semory.QueryError(str(error).replace("--find", "Find:")) from None


def _shown(answers: semory.Answers) -> dict[str, Any]:
    rows, last = answers.table.to_dicts(), answers.settings.cycles
    step, activation = min(whole("step", last, 0, 1_000), last), answers.activation().table
    shown = {
        "rows": rows,
        "unlisted": answers.unlisted,
        "rule": answers.settings.rule,
        "step": step,
        "last": last,
        "channels": channels(activation, last),
        "peak": activation["activation"].max(),
    }
    if not rows:
        return shown
    chosen = min(whole("answer", 0, 0, MOST_ANSWERS), len(rows) - 1)
    row, why = rows[chosen], answers.explanations[chosen]
    ends = [name for column, name in row.items() if column.startswith("?")] or [row["answer"]]
    graph = drawing_of(why, ends)
    now = activation.filter(pl.col("node").is_in(list(graph.places)), cycle=step)
    levels = dict(now.group_by("node").agg(pl.max("activation")).iter_rows())
    return shown | {"chosen": chosen, "why": why, "ends": ends, "graph": graph, "levels": levels}


def channels(activation: pl.DataFrame, cycles: int) -> dict[str, dict[str, list[float]]]:
    """For each channel, variables first, its most active nodes' activation from cycle 0."""
    # A node can be silent on alternate cycles, so the last two decide which are shown.
    late = activation.filter(pl.col("cycle") >= cycles - 1)
    ranked = late.sort("cycle", "activation", "node", descending=[True, True, False])
    courses: dict[str, dict[str, list[float]]] = {}
    names = activation["channel"].unique(maintain_order=True)
    for name in sorted(names, key=lambda name: not name.startswith("?"))[:MOST_CHANNELS]:
        nodes = ranked.filter(channel=name)["node"].unique(maintain_order=True)[:MOST_NODES]
        courses[name] = {node: [0.0] * (cycles + 1) for node in nodes}
        rows = activation.filter(pl.col("node").is_in(nodes.to_list()), channel=name)
        for node, cycle, level in rows.select("node", "cycle", "activation").iter_rows():
            courses[name][node][cycle] = level
    return courses
