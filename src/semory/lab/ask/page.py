"""The Ask page's routes."""

import functools
from typing import Any

from flask import Blueprint, request

import semory
from semory.lab.ask import answers, names
from semory.lab.ask.around import around
from semory.lab.ask.examples import examples
from semory.lab.ask.facts import Facts, with_rules
from semory.lab.ask.words import Words
from semory.lab.fields import Fields
from semory.lab.reading import Reading, read
from semory.lab.uploads import File, Uploads
from semory.lab.views import Drawn, drawn, notices

MOST_CYCLES = 50
MOST_LEARNED = 50_000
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
_uploads: Uploads[Reading[Facts]] = Uploads("set of facts")


@routes.get("/view")
def view() -> Drawn:
    key = FIELDS["facts"]
    reading = _uploads.get(key)
    facts = examples().get(key) or (reading.content if reading else None)
    controls = {
        "examples": examples(),
        "own": _uploads.titles(key),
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
    facts, before = _chosen(), request.args.get("before", "")[:2_000]
    if "whole" in request.args:
        return [{"shown": name, "before": name} for name in facts.node_names.offers(before)]
    return names.completions(before, facts.node_names, facts.relation_names)


@routes.post("/upload")
def upload() -> dict[str, Any]:
    return _kept_file(File.sent())


@routes.post("/reread")
def reread() -> dict[str, Any]:
    return _kept_file(_uploads[FIELDS["facts"]].file)


@routes.post("/labels")
def labels() -> dict[str, Any]:
    facts, file = _chosen(), File.sent()
    reading = read(file, facts.network.with_labels, remedy="Head its columns id and label.")
    return _kept_version(facts, "with labels", reading.result(), reading.notices, file.data)


@routes.post("/learn")
def learn() -> dict[str, Any]:
    facts = _chosen()
    if len(facts.network) > MOST_LEARNED:
        raise semory.InputError(f"The lab learns from up to {MOST_LEARNED:,} facts.")
    with notices() as given:
        network = semory.learn(facts.network)
    return _kept_version(facts, "learned", network, given)


def warm_up() -> None:
    """Ask every example, so that no change waits for a kernel to compile."""
    for facts in map(_prepared, examples().values()):
        for _, query, find in facts.questions:
            for rule in RULES:
                shown = answers.listed(facts.network, answers.Asked(query, find, rule), 0)
            facts.network.ask(query, find or None).explained()
            answers.spread(shown["answers"], 0)
        first, second = facts.node_names.holding("", 2).names
        for other in ("", second):
            around(facts.network, first, other)


def _chosen() -> Facts:
    return examples().get(FIELDS["facts"]) or _uploads[FIELDS["facts"]].result()


def _question(facts: Facts | None) -> tuple[str, str]:
    """The query and the variables to find. With none in the address, they are the facts' first."""
    if "query" in request.args or not (facts and facts.questions):
        return FIELDS["query"], FIELDS["find"]
    return facts.questions[0].query, FIELDS["find"] or facts.questions[0].find


def _to_upload() -> dict[str, None]:
    """What to clear on going to an upload. The user's own query stays, and an example's goes."""
    offered = {question.query for facts in examples().values() for question in facts.questions}
    return dict.fromkeys(["about", "other", *["query", "find"] * (FIELDS["query"] in offered)])


def _results() -> dict[str, Any]:
    facts, tab = _chosen(), FIELDS.one_of("tab", TABS)
    rule, cycles = FIELDS.one_of("rule", RULES), FIELDS.whole("cycles", 1, MOST_CYCLES)
    network, (query, find) = with_rules(facts, FIELDS["rules"]), _question(facts)
    if tab == "around":
        ends = [name for name in (FIELDS["about"].strip(), FIELDS["other"].strip()) if name]
        return around(network, *[*ends, ""][:2]) if ends else {}
    if tab == "missing":
        return _missing(facts)
    if not query.strip():
        return {}
    chosen = FIELDS.whole("answer", 0, _LAST_ANSWER)
    shown = answers.listed(network, answers.Asked(query, find, rule, cycles), chosen)
    if shown["inferring"]:  # Link prediction uses no activation.
        return shown
    return shown | answers.spread(shown["answers"], FIELDS.whole("step", 0, cycles, empty=cycles))


def _missing(facts: Facts) -> dict[str, Any]:
    """The likeliest missing facts, and the grounds for the chosen one."""
    if not _can_predict(facts) or not facts.missing:
        return {"missing": []}
    chosen = FIELDS.whole("answer", 0, len(facts.missing) - 1)
    asked = answers.Asked(str(facts.missing[chosen][0]))
    return answers.listed(facts.network, asked, 0) | {"missing": facts.missing, "chosen": chosen}


def _can_predict(facts: Facts) -> bool:
    return facts.network.learned is not None and len(facts.network) <= MOST_LEARNED


def _prepared(facts: Facts) -> Facts:
    """The same facts, with the slow work done that a change would otherwise wait for."""
    _ = facts.listed, facts.questions, facts.node_names, _can_predict(facts) and facts.missing
    return facts


def _kept_file(file: File) -> dict[str, Any]:
    reading = read(file, functools.partial(_read_facts, file.name), "subject")
    key = _uploads.add(file.name, reading, file.data)
    return {"key": key, "values": {"facts": key, **_to_upload()}}


def _read_facts(title: str, *arguments: Any, **options: Any) -> Facts:
    return _prepared(Facts(title, semory.read_facts(*arguments, **options)))


def _kept_version(
    facts: Facts, how: str, network: semory.Network, told: list[str], *origin: bytes
) -> dict[str, Any]:
    """List another version of some facts beside them."""
    title = f"{facts.title}, {how}"
    version = _prepared(Facts(title, network, facts.given))
    reading = Reading(File(title, b""), version, notices=told)
    key = _uploads.add(title, reading, FIELDS["facts"].encode(), *origin)
    return {"key": key, "values": {"facts": key}}
