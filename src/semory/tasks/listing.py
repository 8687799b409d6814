"""Attribute listing."""

import numpy as np

from semory.core.arrays import Array
from semory.tasks.cohort import Cohort, Scores


def listing(cohort: Cohort) -> Scores:
    """The attributes that a concept's settled state holds, with false ones counted against it.

    Shared attributes are those of its class vector, and distinctive ones the rest. Each scores
    `listed / (true + false)`: the true ones listed, over all the true ones and the false ones
    listed. `false` is the share of the list that is false, and `gained` the share listed of the
    category's typical attributes that the concept lacks. In a generated pattern every bit is an
    attribute, so a wrong bit counts once, as lost.
    """
    semantics, targets = cohort.semantics, cohort.targets
    states = cohort.own_trials("listing").states
    has, own = semantics.patterns > 0, semantics.exemplar_bits
    if not semantics.attributes:
        right = states * semantics.patterns[targets] > 0
        kept = _counts(right, targets, shared=~own, distinctive=own)
        sizes = {"shared": (~own).sum(axis=1), "distinctive": own.sum(axis=1)}
        return {kind: _share(kept[kind], size[targets]) for kind, size in sizes.items()}
    listed, typical = states > 0, (semantics.class_vectors > 0).any(axis=0)
    masks = {"shared": has & ~own, "distinctive": has & own}
    true = _counts(listed, targets, **masks)
    false = _counts(
        listed, targets, shared=~has & typical, distinctive=~has & ~typical, gained=~has & own
    )
    scores = {}
    for kind, mask in masks.items():
        size = mask.sum(axis=1)[targets]
        scores[kind] = _share(true[kind], (size + false[kind]) * (size > 0))
    return scores | {
        "false": _share(false["shared"] + false["distinctive"], listed.sum(axis=2)),
        "gained": _share(false["gained"], (~has & own).sum(axis=1)[targets]),
    }


def _counts(flags: Array, targets: Array, **masks: Array) -> Scores:
    """For each mask of concepts by units, how many of its units are flagged in each trial."""
    probes = np.stack(list(masks.values()), axis=2, dtype=np.float32)[targets]
    return dict(zip(masks, (flags.swapaxes(0, 1).astype(np.float32) @ probes).T, strict=True))


def _share(part: Array, whole: Array) -> Array:
    return np.asarray(part / np.where(whole > 0, whole.astype(float), np.nan))
