"""A fit in the words that a clinician would use."""

from collections.abc import Iterator, Sequence
from typing import Any

from semory.studies.patients.measures import TASKS

NO_SITE = "none"
HEALTHY, ONE_SITE, TWO_SITES, MISFIT = "no lesion needed", "one site", "two sites", "no lesion fits"

Row = dict[str, Any]

_MOST_RIVALS = 4
_SITES = {
    "input-hidden": "the early picture route",
    "hidden-semantic": "the late picture route",
    "memory": "the semantic store",
    "word-semantic": "the route from words to meaning",
    "semantic-name": "the route from meaning to names",
}
_MEASURES = {name: task.words for name, task in TASKS.items()} | {
    "correct": TASKS["naming"].words,
    "semantic": "semantic errors",
    "superordinate": "superordinate errors",
    "unrelated": "unrelated errors",
    "none": "omissions",
}


def site_words(site: str) -> str:
    """One of the model's sites, or several joined by `+`."""
    return " and ".join(_SITES.get(each, each) for each in site.split("+"))


def measure_words(name: str, choices: int | None = None) -> str:
    """A task or a kind of naming response."""
    return _MEASURES.get(name, f"{name} responses") + (f" ({choices} choices)" if choices else "")


def who(row: Row) -> str:
    """A patient, and the test if there is one."""
    return f"{row['patient']}, test {row['test']}" if row.get("test") else str(row["patient"])


def remarks(row: Row, searched: tuple[float, float]) -> Iterator[str]:
    """What a reader of the table of fits should not miss."""
    if not row["fits"]:
        yield f"{who(row)}: no lesion fits. Off: {row['off']}."
    elif row["verdict"] == HEALTHY:
        aside = f", but for {row['left_out']} responses that the model cannot make"
        yield f"{who(row)}: no lesion needed{aside if row['left_out'] else ''}."
    elif row["rivals"]:
        further = (
            f" Of further tasks, {row['next_task']} would best tell." if row["next_task"] else ""
        )
        yield f"{who(row)}: {row['site']} cannot be told apart from {row['rivals']}.{further}"
    for bound, edge in zip(("low", "high"), searched, strict=True):
        if 0 < edge < 1 and abs(row[bound] - edge) < 1e-6:
            yield f"{who(row)}: the interval stops at {edge:g} because the study's severities do."


def findings(fit: Row, counts: Sequence[Row], region: Sequence[Row]) -> Iterator[str]:
    """One test of one patient: the scores, the account of them, its rivals, and what to do next."""
    yield from _profile([row for row in counts if row["healthy_low"] is not None])
    if fit["site"] == NO_SITE:
        yield "No lesion is needed. One too mild to show on these tasks cannot be ruled out."
    elif fit["fits"]:
        yield f"The scores are best explained by damage to {_lesion(fit)}."
        if fit["second_severity"] is not None:
            yield "Damage at one site explains them less well."
        yield _rivals(fit, region)
    else:
        yield f"No lesion of the model explains the scores. The nearest is of {_lesion(fit)}."
        yield from _misses(counts)
    if fit["left_out"]:
        yield f"The fit leaves out {fit['left_out']} naming responses that the model cannot make."
    if fit["next_task"] and fit["fits"]:
        yield f"Testing {measure_words(fit['next_task'])} would best tell these accounts apart."


def course_findings(tests: Sequence[Row]) -> Iterator[str]:
    """The one site that best fits all of a patient's tests, and whether its severity changes."""
    first, last = tests[0], tests[-1]
    if first["site"] == NO_SITE:
        yield f"No lesion is needed at any of the {len(tests)} tests."
        return
    yield (
        f"If one site is damaged throughout, it is most probably {site_words(first['site'])} "
        f"({_probability(first['probability'])}). Its severity is "
        f"{first['severity']:.0%} at the first test and {last['severity']:.0%} at the last."
    )
    if last["low"] > first["high"] or last["high"] < first["low"]:
        yield f"That is a clear {'decline' if last['low'] > first['high'] else 'recovery'}."
    else:
        yield "The intervals overlap, so no change is shown."
    if misfits := [str(test["test"]) for test in tests if not test["fits"]]:
        yield f"That site alone does not explain the results of {_joined(misfits)}."


def _profile(tasks: Sequence[Row]) -> Iterator[str]:
    for low, verdict in ((True, "Below"), (False, "Within")):
        scores = [_score(row) for row in tasks if (row["observed"] < row["healthy_low"]) == low]
        if scores:
            yield f"{verdict} the healthy range: {_joined(scores)}."


def _score(row: Row) -> str:
    out_of = f" of {row['items']}" if row["items"] else " words"
    return f"{measure_words(row['kind'])} ({row['observed']:g}{out_of})"


def _lesion(fit: Row) -> str:
    sites = [fit["site"]] if fit["second_severity"] is None else fit["site"].split("+")
    return " and ".join(
        f"{site_words(site)} (severity {fit[at + 'severity']:.0%}, "
        f"from {fit[at + 'low']:.0%} to {fit[at + 'high']:.0%})"
        for site, at in zip(sites, ("", "second_"), strict=False)
    )


def _rivals(fit: Row, region: Sequence[Row]) -> str:
    reached = sorted(
        (row for row in region if row["low"] is not None), key=lambda row: -row["probability"]
    )
    others = [site for site in dict.fromkeys(row["site"] for row in reached) if site != fit["site"]]
    if not others:
        return "No other site explains them as well."
    rest = ", or other less probable accounts" * (len(others) > _MOST_RIVALS)
    named = ", or to ".join(map(site_words, others[:_MOST_RIVALS]))
    return f"They cannot rule out damage to {named}{rest}."


def _misses(counts: Sequence[Row]) -> Iterator[str]:
    for row in counts:
        if row["high"] is not None and not row["low"] <= row["observed"] <= row["high"]:
            yield f"For {_score(row)} it predicts {row['low']} to {row['high']}."


def _probability(value: float) -> str:
    return "probability over 99%" if value > 0.99 else f"probability {value:.0%}"


def _joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
