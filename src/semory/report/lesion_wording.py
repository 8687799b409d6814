"""What a lesion study found, in words."""

import polars as pl

from semory.report.style import percent

_ERRORS = {
    "semantic": "another member of the category",
    "superordinate": "the name of the category",
    "same-domain": "a name from another category of the domain",
    "unrelated": "an unrelated name",
    "unclassified": "a wrong name",
    "none": "no response",
}
_OTHER_TASKS = {
    ("matching", "near"): "matching among near foils",
    ("association", "pictures"): "association from pictures",
    ("association", "words"): "association from words",
}


def findings(summary: pl.DataFrame) -> dict[str, str]:
    """For each site and kind of damage, how naming fares, and what else holds when it fails."""
    lesions = summary.partition_by("site", "damage", as_dict=True)
    return {f"{site}, {damage}": _course(cells) for (site, damage), cells in lesions.items()}


def _course(cells: pl.DataFrame) -> str:
    naming = cells.filter(task="naming", measure="exemplar").sort("severity")
    steps = list(naming.select("severity", "mean").iter_rows())
    severity, named = next((step for step in steps if step[1] < 0.5), steps[-1])
    if named < 0.5 and severity > steps[0][0]:
        opening = f"Naming first falls below half at {percent(severity)} damage, to {named:.0%}."
    else:
        opening = f"At {percent(severity)} damage, {named:.0%} are named correctly."
    there = cells.filter(severity=severity).drop_nulls("mean")
    means = {
        (task, measure): mean for task, measure, mean in there["task", "measure", "mean"].rows()
    }
    sentences = [opening]
    share, error = max((means.get(("naming", kind), 0), words) for kind, words in _ERRORS.items())
    if share >= 0.005:
        sentences.append(f"The commonest error is {error} ({share:.0%} of trials).")
    others = [f"{words} {means[key]:.0%}" for key, words in _OTHER_TASKS.items() if key in means]
    if others:
        sentences.append(f"Other tasks at that severity: {', '.join(others)}.")
    return " ".join(sentences)
