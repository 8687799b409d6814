"""Word-picture matching."""

import numpy as np

from semory.core.arrays import Array
from semory.core.checks import whole
from semory.core.errors import InputError
from semory.tasks.cohort import Cohort, Scores

FOILS = 3


def matching(cohort: Cohort, choices: int | None = None) -> Scores:
    """Which of some pictures settles nearest to the word's meaning? A tie is a guess.

    There are four unless `choices` says otherwise.
    Near foils come from the target's category, and far foils from others. Without categories
    there is one measure, with `any` foils.
    """
    targets, scores = cohort.targets, {}
    pictures = cohort.own_trials("matching").states
    overlaps = cohort.likeness("word and picture", pictures, cohort.word_meanings())
    loose = choices is None and not cohort.clinical
    drawn = _foils(cohort) if loose else _distinct_foils(cohort, choices or 1 + FOILS)
    right = overlaps[:, np.arange(len(targets)), targets, None]
    for distance, (foils, possible) in drawn.items():
        wrong = overlaps[np.arange(len(cohort))[:, None, None], foils, targets[:, None]]
        chosen = (wrong <= right).all(axis=2) / (1 + (wrong == right).sum(axis=2))
        scores[distance] = np.where(possible, chosen, np.nan)
    return scores if cohort.semantics.hierarchy.categorised else {"any": scores["near"]}


def nearest_foils(cohort: Cohort, purpose: str, remoteness: Array, choices: int) -> Array:
    """For each row of `remoteness`, concepts enough for the choices, from the least remote.

    Ties are broken at random. The result is patients by rows by foils.
    """
    if whole(choices, "choices", 2) > (most := 1 + np.isfinite(remoteness).sum(axis=1).min()):
        raise InputError(f"The material has concepts for at most {most:,} choices, not {choices}.")
    keys = remoteness + cohort.random(purpose, *remoteness.shape)
    return np.asarray(np.argpartition(keys, choices - 2, axis=2)[..., : choices - 1])


def levels_apart(cohort: Cohort, concepts: Array) -> Array:
    """At how many levels of the hierarchy each of some concepts differs from each concept."""
    lineage = cohort.semantics.hierarchy.lineage
    return np.asarray((lineage[:, concepts, None] != lineage[:, None]).sum(axis=0))


def item_of(cohort: Cohort, purpose: str, concepts: Array) -> Array:
    """One of each concept's items, at random. `concepts` has the patients on its first axis."""
    order, counts = np.argsort(cohort.targets, kind="stable"), np.bincount(cohort.targets)
    which = (cohort.random(purpose, *concepts.shape[1:]) * counts[concepts]).astype(int)
    return np.asarray(order[(counts.cumsum() - counts)[concepts] + which])


def _distinct_foils(cohort: Cohort, choices: int) -> dict[str, tuple[Array, Array]]:
    """Foils that are all of other concepts. Too small a category borrows from the nearest."""
    apart = levels_apart(cohort, cohort.targets)
    pools = {
        "near": (apart, (apart == 1).any(axis=1)),
        "far": (apart == 1, (apart > 1).sum(axis=1) >= choices - 1),
    }
    found = {}
    for distance, (remoteness, possible) in pools.items():
        remoteness = np.where(apart > 0, remoteness, np.inf)
        concepts = nearest_foils(cohort, f"{distance} foils", remoteness, choices)
        found[distance] = item_of(cohort, f"{distance} pictures", concepts), possible
    return found


def _foils(cohort: Cohort) -> dict[str, tuple[Array, Array]]:
    """Random near and far foils, as patients by items by foils, and which items have any.

    The same foil may be drawn twice.
    """
    categories = cohort.semantics.hierarchy.lineage[1, cohort.targets]
    # In this order each concept's items are a run within its category's run.
    ranks = categories * len(cohort.concepts) + cohort.targets
    order = np.argsort(ranks, kind="stable")
    own, category = (
        np.array([keys[order].searchsorted(keys, side) for side in ("left", "right")])
        for keys in (ranks, categories)
    )
    everything = np.array([[0], [len(order)]])
    found = {}
    for distance, pool, gap in (("near", category, own), ("far", everything, category)):
        size = np.ptp(pool, axis=0) - np.ptp(gap, axis=0)
        draws = cohort.random(f"{distance} foils", len(order), FOILS)
        places = pool[0, :, None] + (draws * size[:, None]).astype(int)
        places += (places >= gap[0, :, None]) * np.ptp(gap, axis=0)[:, None]
        found[distance] = order[places.clip(max=len(order) - 1)], size > 0
    return found
