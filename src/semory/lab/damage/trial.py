"""One trial, in the terms of the page's panels."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import semory
from semory.lab.damage.pictures import gallery

_COMPETITION = {
    "exemplar": "Names compete, and this one is the most active of those over the threshold.",
    "none": "Names compete, and none is active enough to pass the threshold.",
}
_ONLY_A_GROUP = "Names compete, and only that of a group is active enough to pass the threshold."


class Overlap(NamedTuple):
    value: float
    threshold: float
    """What a response needs."""


def frames(step: int, last: int) -> list[int]:
    """The sweeps that there is room to draw: the first, the last, and three around the chosen.

    >>> frames(2, 2), frames(20, 20), frames(9, 20)
    ([0, 1, 2], [0, 17, 18, 19, 20], [0, 8, 9, 10, 20])
    """
    first = max(1, min(step - 1, last - 3))
    return sorted({0, *range(first, min(first + 3, last)), last})


def removed(model: semory.AttractorModel) -> dict[str, NDArray[np.bool_]]:
    """For each site, which of its sending units have no connection left there."""
    alive = {site: model.weights(site).any(axis=1) for site in model.sites}
    alive["memory"] |= model.weights("memory").any(axis=0)
    return {site: np.asarray(~units) for site, units in alive.items()}


def overlaps(seen: semory.Observation, step: int) -> dict[str, dict[str, Overlap]]:
    """For each category, one sweep's overlaps with its prototype and then its exemplars."""
    model, units = seen.model, seen.model.memory.units
    values = dict(seen.table.filter(sweep=step).select("name", "overlap").iter_rows())
    bounds = dict(zip(model.concepts, model.criteria.bound.tolist(), strict=True))
    groups: dict[str, dict[str, Overlap]] = {}
    for concept, picture in gallery().items():
        prototype = Overlap(values[picture.category], model.criteria.cut_off / units)
        group = groups.setdefault(picture.category, {picture.category: prototype})
        group[concept] = Overlap(values[concept], bounds[concept] / units)
    return groups


def reason(seen: semory.Observation) -> str:
    """Why the final state gives the response that it does."""
    if not seen.activity.any():
        return "The picture is like nothing that it has learnt, so the memory gets no cue."
    if seen.model.settings.clinical:
        return _COMPETITION.get(seen.level, _ONLY_A_GROUP)
    groups = overlaps(seen, len(seen.states) - 1)
    exemplars = [
        (each.value, name, category)
        for category, group in groups.items()
        for name, each in group.items()
        if name != category
    ]
    (best, name, category), (second, rival, _) = sorted(exemplars, key=lambda each: -each[0])[:2]
    threshold, prototype = groups[category][name].threshold, groups[category][category]
    if seen.level == "exemplar":
        return f"Its overlap with {name} is {best:.2f}, over the threshold of {threshold:.2f}."
    if best <= threshold:
        why = f"The nearest is {name}, at {best:.2f}, but a name needs more than {threshold:.2f}."
    elif best <= prototype.value:
        why = f"It lies no nearer to {name} ({best:.2f}) than to the prototype."
    else:
        why = f"It cannot tell {name} ({best:.2f}) from {rival} ({second:.2f})."
    value, nearest = max((group[name].value, name) for name, group in groups.items())
    if value < prototype.threshold:
        return f"{why} A category needs {prototype.threshold:.2f}, and {nearest} has {value:.2f}."
    return f"{why} The category {nearest} has {value:.2f}, and needs {prototype.threshold:.2f}."


def facts(knowledge: semory.Result, concept: str) -> dict[str, dict[str, str]]:
    """By relation, whether each answer is known, lost or wrong, beside the concept's own facts."""
    known = knowledge.table.filter("known").select("relation", "answer").rows()
    true = _facts_about(concept) if concept else sorted(known, key=_kind_first)
    relations: dict[str, dict[str, str]] = {}
    for relation, answer in dict.fromkeys([*true, *known]):
        pair = relation, answer
        state = "lost" if pair not in known else "known" if pair in true else "wrong"
        # No one article suits both "animal" and "clothing".
        words = "is a kind of" if relation == "is_a" else relation.replace("_", " ")
        relations.setdefault(words, {})[answer] = state
    return relations


@functools.cache
def _facts_about(concept: str) -> list[tuple[str, str]]:
    atoms = (fact.atom for fact in semory.bundled_facts().facts())
    pairs = [(a.relation, str(a.arguments[1])) for a in atoms if a.arguments[0] == concept]
    return sorted(pairs, key=_kind_first)


def _kind_first(pair: tuple[str, str]) -> tuple[bool, tuple[str, str]]:
    return pair[0] != "is_a", pair
