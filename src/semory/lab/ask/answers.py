"""A query's answers, the grounds for one of them, and the spread of activation."""

import re
from typing import Any, NamedTuple

import polars as pl

import semory
from semory.lab.ask.drawing import drawing_of
from semory.lab.ask.facts import Facts
from semory.lab.ask.words import Words
from semory.lab.views import Mendable
from semory.multichannel.notation.parser import parse_query
from semory.multichannel.notation.syntax import (
    And,
    Comparison,
    Formula,
    Or,
    simple_parts,
    substituted,
    variables_in,
)

PAGE = 50
"""How many answers are listed at a time."""
MOST_CHANNELS = 8
MOST_NODES = 6
"""In each channel's panel."""


class Asked(NamedTuple):
    """A query, and how to answer it."""

    query: str
    find: str = ""
    rule: Any = "graded"
    cycles: int = 10

    @property
    def variables(self) -> list[str]:
        """Those that can be listed. A malformed query has none."""
        try:
            formula = parse_query(self.query)
        except semory.InputError:
            return []
        return [v for v in variables_in(formula) if v in _bound(formula) and not v.startswith("_")]

    @property
    def found(self) -> list[str]:
        """Those to list. What was chosen for another query counts as far as it fits this one."""
        variables, wanted = self.variables, re.findall(r"\w+", self.find)
        return [name for name in variables if name in wanted] or variables


def listed(network: semory.Network, asked: Asked, chosen: int) -> dict[str, Any]:
    """The page of answers that holds the chosen one, and the grounds for that one."""
    first, found = chosen - chosen % PAGE, asked.found
    answers = _answers(network, asked, found, top=first + PAGE + 1)
    table = answers.table
    if chosen >= max(table.height, 1):
        raise semory.InputError(f"This query has no answer numbered {chosen}.")
    parts = simple_parts(parse_query(asked.query))
    shown = {
        "answers": answers,
        "found": found,
        "rows": [(row, _names(row)) for row in table.slice(first, PAGE).to_dicts()],
        "first": first,
        "page": PAGE,
        "more": table.height > first + PAGE,
        "exact": table["exact"].sum() + answers.unlisted,
        "inferring": network.learned is not None and asked.rule == "graded",
        "compares": any(isinstance(part, Comparison) for part, _ in parts),
        "chosen": chosen,
    }
    return shown | (_grounds(network, answers, chosen, found) if table.height else {})


def missing(facts: Facts, chosen: int) -> dict[str, Any]:
    """The likeliest missing facts, and the grounds for the chosen one."""
    grounds = (
        listed(facts.network, Asked(str(facts.missing[chosen][0])), 0) if facts.missing else {}
    )
    return grounds | {"missing": facts.missing, "chosen": chosen}


def spread(answers: semory.Answers, step: int) -> dict[str, Any]:
    """Activation on each channel, and each node's highest at one cycle."""
    activation, last = answers.activation().table, answers.settings.cycles
    now = activation.filter(cycle=step).group_by("node").agg(pl.max("activation"))
    return {
        "step": step,
        "last": last,
        "channels": channels(activation, last),
        "peak": activation["activation"].max(),
        "levels": dict(now.iter_rows()),
    }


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


def _bound(formula: Formula) -> set[str]:
    """The variables that have a value in every answer."""
    if isinstance(formula, And | Or):
        combine = set.union if isinstance(formula, And) else set.intersection
        return combine(*map(_bound, formula.parts))
    return set(variables_in(formula, negated=False))


def _answers(network: semory.Network, asked: Asked, found: list[str], top: int) -> semory.Answers:
    try:
        return network.ask(asked.query, found or None, asked.rule, asked.cycles, top)
    except semory.LimitError as error:
        raise semory.QueryError(str(error).replace("--rule exact", "exact answers only")) from None
    except semory.QueryError as error:
        # An unknown word is likely to be a variable if it is a letter, or if there is no other.
        word = re.match(r"Unknown name '(\w+)'", str(error))
        if not word or (found and len(word[1]) > 1 and word[1] not in found):
            raise
        mended = re.sub(rf"(?<=[(,=\s]){word[1]}(?=\s*[,)])", f"?{word[1]}", asked.query)
        said = f"{error} If it stands for what you want to find, write ?{word[1]}."
        raise Mendable(said, f"Write ?{word[1]}", query=mended) from None


def _names(row: dict[str, Any]) -> list[str]:
    return [name for column, name in row.items() if column.startswith("?")] or [row["answer"]]


def _grounds(
    network: semory.Network, answers: semory.Answers, chosen: int, found: list[str]
) -> dict[str, Any]:
    row, why = answers.table.row(chosen, named=True), answers.explanation(chosen)
    names = _names(row)
    bound = dict(zip(found, names, strict=False))
    inferred: dict[semory.Fact, list[Any]] = {}
    for reason in why.reasons:
        inferred.setdefault(reason.missing, []).append(reason)
    return {
        "row": row,
        "names": names,
        "why": why,
        "fails": [substituted(parse_query(condition), bound) for condition in why.fails],
        "inferred": inferred,
        "graph": drawing_of(why, names if found else [], Words(network)),
    }
