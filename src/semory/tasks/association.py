"""Semantic association, as in the Pyramids and Palm Trees test."""

import numpy as np

from semory.core.arrays import Array
from semory.tasks.cohort import Cohort, Scores
from semory.tasks.matching import item_of, levels_apart, nearest_foils
from semory.tasks.own_facts import associates


def association(cohort: Cohort, choices: int = 2) -> Scores:
    """Which of some choices goes with a probe, when all are `pictures`, or all `words`?

    The answer is the probe's strongest associate, and the foils are from the answer's category.
    The patient takes the probe for the concept that its state is most like. Activation spreads
    from that concept, its associate cues the memory, and the choice most like the result is taken.
    """
    probes, strengths = cohort.targets, associates(cohort.semantics)
    partner = strengths.argmax(axis=1)
    answers, concepts = partner[probes], np.arange(len(partner))
    apart = levels_apart(cohort, answers)
    # A concept that the probe activates as strongly would be just as right.
    rival = (strengths[probes] >= strengths[probes, answers, None]) * (1 + apart.max())
    remoteness = np.where((apart == 0) | (concepts == probes[:, None]), np.inf, apart + rival)
    foils = nearest_foils(cohort, "association foils", remoteness, choices)
    offered = np.dstack([np.broadcast_to(answers, foils.shape[:2]), foils])

    pictures = cohort.own_trials("association").states
    words = cohort.hear("association of words", concepts).states
    forms = {
        "pictures": (pictures, pictures, item_of(cohort, "association pictures", offered)),
        "words": (words[:, probes], words, offered),
    }
    has_answer = strengths[probes, answers] > 0
    return {
        form: np.where(has_answer, _chooses_first(cohort, form, partner, *shown), np.nan)
        for form, shown in forms.items()
    }


def _chooses_first(
    cohort: Cohort, form: str, partner: Array, probes: Array, states: Array, offered: Array
) -> Array:
    taken_for = cohort.likeness(f"probe in {form}", probes, cohort.semantics.patterns).argmax(2)
    cued = partner[taken_for, None] == np.arange(len(partner))
    expected = cohort.think_of(f"associate in {form}", cued).states
    likeness = cohort.likeness(f"choice of {form}", expected, states)
    return np.asarray(np.take_along_axis(likeness, offered, axis=2).argmax(axis=2) == 0)
