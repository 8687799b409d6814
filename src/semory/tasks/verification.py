"""Attribute verification."""

import numpy as np

from semory.attractor.patterns import Semantics
from semory.core.arrays import Array
from semory.tasks.cohort import Cohort, Scores
from semory.tasks.listing import agreement, listing


def verification(cohort: Cohort) -> Scores:
    """The mean of true attributes accepted and false ones rejected."""
    accepted, rejected = listing(cohort), agreement(cohort, **_false_attributes(cohort.semantics))
    return {measure: (accepted[measure] + rejected[measure]) / 2 for measure in accepted}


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
