"""Semantic priming: a word starts in what is left of the state that the last one evoked."""

import numpy as np

from semory.attractor.trials import Trials
from semory.tasks.cohort import Cohort, Scores
from semory.tasks.matching import levels_apart, nearest_foils


def priming(cohort: Cohort) -> Scores:
    """The settling time of a concept's word, in sweeps, and the `effect` of priming on it.

    It is `primed` after a word of its own category, and `unprimed` after one from another.
    """
    concepts = np.arange(len(cohort.concepts))
    apart, words = levels_apart(cohort, concepts), cohort.hear("primes", concepts)
    patients, times = np.arange(len(cohort))[:, None], {}
    for measure, fits in (("primed", apart == 1), ("unprimed", apart > 1)):
        primes = nearest_foils(cohort, f"{measure} primes", 1.0 - fits, choices=2)[..., 0]
        before = Trials(*(each[patients, primes] for each in words))
        # One purpose gives both conditions the same noise, so that it cancels in the effect.
        time = cohort.hear("targets", concepts, after=before).time
        times[measure] = np.where(fits.any(axis=1), time, np.nan)[:, cohort.targets]
    return times | {"effect": times["unprimed"] - times["primed"]}
