"""Attribute verification."""

import numpy as np

from semory.attractor.patterns import Semantics
from semory.core.arrays import Array
from semory.tasks.cohort import Cohort, Scores


def verification(cohort: Cohort) -> Scores:
    """The mean of true attributes accepted and false ones rejected. A dead unit is a guess."""
    semantics = cohort.semantics
    has, own = (semantics.patterns > 0) | (not semantics.attributes), semantics.exemplar_bits
    accepted = _agreement(cohort, shared=has & ~own, distinctive=has & own)
    rejected = _agreement(cohort, **_false_attributes(semantics))
    return {measure: (accepted[measure] + rejected[measure]) / 2 for measure in accepted}


def _agreement(cohort: Cohort, **masks: Array) -> Scores:
    """For each mask of concepts by units, the share of its units at which a state is right."""
    patterns, targets = cohort.semantics.patterns, cohort.targets
    probes = np.stack([mask * patterns for mask in masks.values()], axis=2, dtype=np.float32)
    sizes = np.array([mask.sum(axis=1) for mask in masks.values()], float)[:, None, targets]
    answers = np.sign(cohort.own_trials("verification").states)
    dots = (answers.swapaxes(0, 1) @ probes[targets]).T
    return dict(zip(masks, (1 + dots / np.where(sizes > 0, sizes, np.nan)) / 2, strict=True))


def _false_attributes(semantics: Semantics) -> dict[str, Array]:
    """The units at which each concept can be asked about an attribute that it lacks.

    A false shared attribute belongs to some category's class vector. A false distinctive one is
    distinctive of a neighbour in the concept's own category.
    """
    patterns, categories = semantics.patterns, semantics.hierarchy.lineage[1]
    lacks = (patterns < 0) | (not semantics.attributes)
    highest, lowest = semantics.class_vectors.max(axis=0), semantics.class_vectors.min(axis=0)
    varied = np.zeros(semantics.vectors.shape, bool)
    for category in np.unique(categories):
        varied[category] = semantics.exemplar_bits[categories == category].any(axis=0)
    return {
        "shared": lacks & ((highest != patterns) | (lowest != patterns)),
        "distinctive": lacks & varied[categories] & ~semantics.exemplar_bits,
    }
