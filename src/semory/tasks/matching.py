"""Word-picture matching."""

import numpy as np

from semory.core.arrays import Array
from semory.tasks.cohort import Cohort, Scores

FOILS = 3


def matching(cohort: Cohort) -> Scores:
    """Which of four pictures settles nearest to the word's meaning? A tie is a guess.

    Near foils come from the target's category, and far foils from others. Without categories
    there is one measure, with `any` foils.
    """
    targets, scores = cohort.targets, {}
    overlaps = cohort.trials.states @ cohort.word_meanings().swapaxes(-1, -2)
    right = overlaps[:, np.arange(len(targets)), targets, None]
    for distance, (foils, possible) in _foils(cohort).items():
        wrong = overlaps[np.arange(len(cohort))[:, None, None], foils, targets[:, None]]
        chosen = (wrong <= right).all(axis=2) / (1 + (wrong == right).sum(axis=2))
        scores[distance] = np.where(possible, chosen, np.nan)
    return scores if cohort.semantics.hierarchy.categorised else {"any": scores["near"]}


def _foils(cohort: Cohort) -> dict[str, tuple[Array, Array]]:
    """Random near and far foils, as patients by items by foils, and which items have any."""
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
