"""Sorting pictures, at each level of the hierarchy."""

from semory.tasks.cohort import Cohort, Scores


def sorting(cohort: Cohort) -> Scores:
    """A picture must go somewhere, and goes with its nearest exemplar. A tie takes the first."""
    hierarchy = cohort.semantics.hierarchy
    trials = cohort.own_trials("sorting")
    closeness = trials.closeness[:, :, hierarchy.tier(0)]
    if cohort.clinical:
        closeness = cohort.likeness("piles", trials.states, cohort.semantics.patterns)
    nearest = closeness.argmax(axis=2)
    levels = list(zip(hierarchy.level_names, hierarchy.lineage, strict=True))
    levels = levels if hierarchy.categorised else levels[:1]
    return {level: groups[nearest] == groups[cohort.targets] for level, groups in levels}
