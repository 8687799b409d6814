"""Attribute listing."""

import numpy as np

from semory.core.arrays import Array
from semory.tasks.cohort import Cohort, Scores


def listing(cohort: Cohort) -> Scores:
    """The share of a concept's attributes that its settled state still holds.

    Shared attributes are those of its class vector, and distinctive ones the rest. In a generated
    pattern every bit is an attribute.
    """
    semantics = cohort.semantics
    has = (semantics.patterns > 0) | (not semantics.attributes)
    own = semantics.exemplar_bits
    return agreement(cohort, shared=has & ~own, distinctive=has & own)


def agreement(cohort: Cohort, **masks: Array) -> Scores:
    """For each mask of concepts by units, the share of its units at which a state is right."""
    patterns, targets = cohort.semantics.patterns, cohort.targets
    probes = np.stack([mask * patterns for mask in masks.values()], axis=2, dtype=np.float32)
    sizes = np.array([mask.sum(axis=1) for mask in masks.values()], float)[:, None, targets]
    dots = (cohort.trials.states.swapaxes(0, 1) @ probes[targets]).T
    return dict(zip(masks, (1 + dots / np.where(sizes > 0, sizes, np.nan)) / 2, strict=True))
