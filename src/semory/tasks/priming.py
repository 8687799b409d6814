"""Semantic priming: a word starts in what is left of the state that the last one evoked."""

import numpy as np

from semory.attractor.trials import Trials
from semory.core.arrays import Array
from semory.tasks.cohort import Cohort, Scores
from semory.tasks.matching import levels_apart, nearest_foils


def priming(cohort: Cohort, primes: int = 1) -> Scores:
    """The settling time of a concept's word, in sweeps, and the `effect` of priming on it.

    It is `primed` after a word of its own category, and `unprimed` after one from another, in its
    own domain if there is one. Each time is the mean over so many `primes`.
    """
    concepts = np.arange(len(cohort.concepts))
    apart, words = levels_apart(cohort, concepts), cohort.hear("primes", concepts)
    patients, times = np.arange(len(cohort))[:, None], {}

    def time_after(purpose: str, fits: Array) -> Array:
        remoteness = np.where(fits, apart, apart.max() + 1)
        chosen = nearest_foils(cohort, purpose, remoteness, choices=2)[..., 0]
        before = Trials(*(each[patients, chosen] for each in words))
        # One purpose gives both conditions the same noise, so that it cancels in the effect.
        return cohort.hear("targets", concepts, after=before).time

    for measure, fits in (("primed", apart == 1), ("unprimed", apart > 1)):
        purposes = (f"{measure} primes{'+' * number}" for number in range(primes))
        time = np.mean([time_after(purpose, fits) for purpose in purposes], axis=0)
        times[measure] = np.where(fits.any(axis=1), time, np.nan)[:, cohort.targets]
    return times | {"effect": times["unprimed"] - times["primed"]}
