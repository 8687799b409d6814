"""The Ask page's routes."""

from typing import Any

from flask import Blueprint, request

from semory.lab.ask import answers, names, sources
from semory.lab.ask.around import around
from semory.lab.ask.examples import examples
from semory.lab.ask.facts import MOST_LEARNED, Facts, with_rules
from semory.lab.ask.words import Words
from semory.lab.fields import Fields
from semory.lab.uploads import File
from semory.lab.views import Drawn, drawn

MOST_CYCLES = 50
TABS = {"query": "Ask a query", "around": "Look around", "missing": "Missing facts"}
RULES = {
    "graded": "Exact answers, then near misses",
    "exact": "Exact answers only",
    "spread": "By activation alone",
}
FIELDS = Fields(
    facts="people",
    tab="query",
    query="",
    find="",
    rule="graded",
    cycles="10",
    rules="",
    answer="0",
    step="",
    about="",
    other="",
    search="",
)

_MOST_FOUND = 60
_LAST_ANSWER = 100_000

routes = Blueprint("ask", __name__, url_prefix="/ask")


@routes.get("/view")
def view() -> Drawn:
    key = FIELDS["facts"]
    reading = sources.uploads.get(key)
    facts = examples().get(key) or (reading.content if reading else None)
    controls = {
        "examples": examples(),
        "own": sources.uploads.titles(key),
        "reading": reading,
        "facts": facts,
        "asked": answers.Asked(*_question(facts)),
        "to_upload": _to_upload(),
        "tabs": TABS,
        "rules": RULES,
        "most_cycles": MOST_CYCLES,
        "most_learned": MOST_LEARNED,
    }
    if facts:
        controls["words"] = Words(facts.network)
        controls["matches"] = facts.node_names.holding(FIELDS["search"], _MOST_FOUND)
        controls["relation_matches"] = facts.relation_names.holding(FIELDS["search"], _MOST_FOUND)
    return drawn("ask/view.html", FIELDS, _results, **controls)


@routes.get("/completions")
def completions() -> list[dict[str, str]]:
    facts, before = sources.facts_at(FIELDS["facts"]), request.args.get("before", "")[:2_000]
    if "whole" in request.args:
        return [{"shown": name, "before": name} for name in facts.node_names.offers(before)]
    return names.completions(before, facts.node_names, facts.relation_names)


@routes.post("/upload")
def upload() -> dict[str, Any]:
    return _going_to(sources.add_file(File.sent()), **_to_upload())


@routes.post("/reread")
def reread() -> dict[str, Any]:
    return _going_to(sources.add_file(sources.uploads[FIELDS["facts"]].file))


@routes.post("/labels")
def labels() -> dict[str, Any]:
    return _going_to(sources.add_labelled(FIELDS["facts"], File.sent()))


@routes.post("/learn")
def learn() -> dict[str, Any]:
    return _going_to(sources.add_learned(FIELDS["facts"]))


def warm_up() -> None:
    """Ask every example, so that no change waits for a kernel to compile."""
    for facts in map(Facts.prepared, examples().values()):
        for _, query, find in facts.questions:
            for rule in RULES:
                shown = answers.listed(facts.network, answers.Asked(query, find, rule), 0)
            facts.network.ask(query, find or None).explained()
            answers.spread(shown["answers"], 0)
        first, second = facts.node_names.holding("", 2).names
        around(facts.network, first)
        around(facts.network, first, second)


def _question(facts: Facts | None) -> tuple[str, str]:
    """The query and the variables to find. With none in the address, they are the facts' first."""
    if "query" in request.args or not (facts and facts.questions):
        return FIELDS["query"], FIELDS["find"]
    return facts.questions[0].query, FIELDS["find"] or facts.questions[0].find


def _to_upload() -> dict[str, None]:
    """What to clear on going to an upload. The user's own query stays, and an example's goes."""
    offered = {question.query for facts in examples().values() for question in facts.questions}
    question = ["query", "find"] if FIELDS["query"] in offered else []
    return dict.fromkeys(["about", "other", *question])


def _results() -> dict[str, Any]:
    facts, tab = sources.facts_at(FIELDS["facts"]), FIELDS.one_of("tab", TABS)
    rule, cycles = FIELDS.one_of("rule", RULES), FIELDS.whole("cycles", 1, MOST_CYCLES)
    network, (query, find) = with_rules(facts, FIELDS["rules"]), _question(facts)
    if tab == "around":
        ends = [name for name in (FIELDS["about"].strip(), FIELDS["other"].strip()) if name]
        return around(network, *ends) if ends else {}
    if tab == "missing":
        return answers.missing(facts, FIELDS.whole("answer", 0, max(len(facts.missing) - 1, 0)))
    if not query.strip():
        return {}
    chosen = FIELDS.whole("answer", 0, _LAST_ANSWER)
    shown = answers.listed(network, answers.Asked(query, find, rule, cycles), chosen)
    if shown["inferring"]:  # Link prediction uses no activation.
        return shown
    return shown | answers.spread(shown["answers"], FIELDS.whole("step", 0, cycles, empty=cycles))


def _going_to(key: str, **values: None) -> dict[str, Any]:
    return {"key": key, "values": {"facts": key, **values}}
