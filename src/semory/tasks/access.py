"""Warrington and Shallice's tests, which tell a damaged store from poor access to it."""

import numpy as np

from semory.tasks.cohort import Cohort, Scores

CUE = 0.4
"""The share of a word that its first sounds give."""


def consistency(cohort: Cohort) -> Scores:
    """Whether an item that was misnamed in one test is misnamed again in a second."""
    first, second = (cohort.show(f"test {n}").named != cohort.targets for n in (1, 2))
    return {"recurring": np.where(first, second, np.nan)}


def cueing(cohort: Cohort) -> Scores:
    """Naming without a cue, and with a part of the word."""
    cues = {"uncued": 0, "cued": CUE}
    return {name: cohort.show(name, cue=cue).named == cohort.targets for name, cue in cues.items()}
