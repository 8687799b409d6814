"""Category fluency: the multichannel network proposes, and the memory must settle on a name."""

import functools

import numpy as np

from semory.attractor.patterns import Semantics
from semory.core.arrays import Array
from semory.multichannel.notation.syntax import atom
from semory.tasks.cohort import Cohort, Scores
from semory.tasks.own_facts import IT, activation, associates, own_facts

MOST_ATTEMPTS = 25
"""What a minute allows. A smaller category gets an attempt for each member."""

_STRENGTH = 0.8  # Of a proposal, against a word or picture that is there to be looked at.
_FOLLOWING = 2.0  # These three add to a concept's log odds of being proposed.
_FAMILIARITY = 0.5
_HELD_BACK = 12.0
_RELEASE = 0.97  # What is left of the holding back after each attempt.


def fluency(cohort: Cohort) -> Scores:
    """Name members of each category. Every item holds the scores of its own category.

    `count` is the different members named. `perseverations` are repeats, and `intrusions` are from
    other categories. `cluster_size` is the mean length of runs in which each word is among the
    strongest associates of the one before. `produced` is whether the item's own name was said.
    """
    semantics, said = cohort.semantics, _search(cohort)
    lists = semantics.hierarchy.lineage[1] - len(cohort.concepts)
    times = (said[..., None] == np.arange(len(lists))).sum(axis=2)
    member = lists == np.arange(said.shape[1])[:, None]
    scores = {
        "count": ((times > 0) & member).sum(axis=2),
        "perseverations": np.maximum(times - 1, 0).sum(axis=2),
        "intrusions": ((times > 0) & ~member).sum(axis=2),
        "cluster_size": _cluster_size(said, _close(semantics, member)),
    }
    own = lists[cohort.targets]
    produced = times[:, own, cohort.targets] > 0
    return {name: each[:, own] for name, each in scores.items()} | {"produced": produced}


def _search(cohort: Cohort) -> Array:
    """The concept named at each attempt, or -1: patients by categories by attempts."""
    members, following = _proposals(cohort.semantics)
    concepts, attempts = np.arange(members.shape[1]), (members > 0).sum(1).clip(max=MOST_ATTEMPTS)
    with np.errstate(divide="ignore"):
        odds = np.log(members) + _FAMILIARITY * cohort.semantics.standing
    held, trials = np.zeros((len(cohort), *members.shape)), None
    last, said = np.full(held.shape[:2], -1), []
    for attempt in range(attempts.max()):
        chance = -np.log(-np.log(cohort.random(f"proposal {attempt}", *members.shape) + 1e-6))
        proposed = (odds + following[last] - _HELD_BACK * held + chance).argmax(axis=2)
        cue = proposed[..., None] == concepts
        trials = cohort.think_of(f"fluency {attempt}", _STRENGTH * cue, after=trials)
        named = np.where((trials.named < len(concepts)) & (attempt < attempts), trials.named, -1)
        held = np.maximum(_RELEASE * held, cue | (named[..., None] == concepts))
        last = np.where(named >= 0, named, last)
        said.append(named)
    return np.stack(said, axis=2)


@functools.lru_cache(maxsize=4)
def _proposals(semantics: Semantics) -> tuple[Array, Array]:
    """The activation from each category, and the log odds that each last word adds.

    The second has a last row of zeros, for when no word has been said.
    """
    hierarchy, strengths = semantics.hierarchy, associates(semantics)
    members = np.ones((1, len(strengths)))
    if hierarchy.categorised:
        queries = [atom("is_a", IT, name) for _, name in hierarchy.nodes[hierarchy.tier(1)]]
        members = activation(own_facts(semantics), queries, hierarchy.concepts, cycles=1)
    relative = strengths / np.maximum(strengths.max(axis=1, keepdims=True), 1e-30)
    return members, np.vstack([_FOLLOWING * relative, np.zeros(len(strengths))])


def _close(semantics: Semantics, member: Array) -> Array:
    """Whether one concept is among the third of its category that another activates most."""
    strengths = associates(semantics)
    ranks = np.argsort(np.argsort(-strengths, axis=1, kind="stable"), axis=1)
    return np.asarray((ranks < (member.sum(axis=1) @ member)[:, None] / 3) & (strengths > 0))


def _cluster_size(said: Array, close: Array) -> Array:
    last, runs = np.full(said.shape[:2], -1), np.zeros(said.shape[:2])
    for named in said.transpose(2, 0, 1):
        runs += (named >= 0) & ((last < 0) | ~close[last, named])
        last = np.where(named >= 0, named, last)
    return np.asarray((said >= 0).sum(axis=2) / np.where(runs > 0, runs, np.nan))
