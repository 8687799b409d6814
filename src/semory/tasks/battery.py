"""The test battery. Each task scores every item under every repeat of a lesion, from 0 to 1."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from semory.attractor.lesions import Lesion
from semory.attractor.model import AttractorModel, Trials
from semory.attractor.patterns import Semantics
from semory.core.arrays import Array

FOILS = 3

Scores = dict[str, Array]
"""For each measure, repeats by items. NaN marks an item to which the measure does not apply."""


@dataclass(frozen=True, eq=False)
class Sitting:
    """A model's settled states under some repeats of a lesion. Every task reads the same ones."""

    model: AttractorModel
    lesion: Lesion
    repeats: range
    seed: int
    trials: Trials

    @classmethod
    def of(cls, model: AttractorModel, lesion: Lesion, repeats: range, seed: int) -> "Sitting":
        """Show the model its items."""
        return cls(model, lesion, repeats, seed, model.trials(lesion, repeats, seed))


def matching(sitting: Sitting) -> Scores:
    """Word-picture matching: which of four pictures settles nearest to the word's meaning?

    Near foils come from the target's category and far foils from others. A word starts the memory
    at its concept's pattern, so only damage to the memory affects it. A tie is a guess.
    """
    model, lesion, repeats, seed, trials = vars(sitting).values()
    concepts, words = model.items.concepts, model.semantics.patterns.astype(np.float32)
    if "memory" in lesion.sites:
        words = model.trials_from(words, lesion, repeats, seed, purpose="words").states
    fits = trials.states @ words.swapaxes(-1, -2)
    right, scores = fits[:, np.arange(len(concepts)), concepts, None], {}
    for distance, (foils, possible) in _foils(sitting).items():
        wrong = fits[np.arange(len(repeats))[:, None, None], foils, concepts[:, None]]
        chosen = (wrong <= right).all(axis=2) / (1 + (wrong == right).sum(axis=2))
        scores[distance] = np.where(possible, chosen, np.nan)
    return scores


def sorting(sitting: Sitting) -> Scores:
    """Sorting at each level: a picture must go somewhere, and goes with its nearest exemplar."""
    hierarchy, concepts = sitting.model.semantics.hierarchy, sitting.model.items.concepts
    nearest = sitting.trials.closeness[:, :, hierarchy.tier(0)].argmax(axis=2)
    levels = zip(hierarchy.level_names, hierarchy.lineage, strict=True)
    return {level: groups[nearest] == groups[concepts] for level, groups in levels}


def listing(sitting: Sitting) -> Scores:
    """Attribute listing: the share of a concept's attributes that its settled state still holds.

    Shared attributes are those of its class vector, and distinctive ones the rest.
    """
    shared, distinctive = _kept(sitting, _true(sitting.model.semantics))
    return {"shared": shared, "distinctive": distinctive}


def verification(sitting: Sitting) -> Scores:
    """Attribute verification: the mean of true attributes accepted and false ones rejected.

    A false shared attribute belongs to some category's class vector. A false distinctive one is
    distinctive of a neighbour in the concept's own category.
    """
    accepted, rejected = listing(sitting), _kept(sitting, _false(sitting.model.semantics))
    return {name: (accepted[name] + no) / 2 for name, no in zip(accepted, rejected, strict=True)}


def relearning(sitting: Sitting, treated: Sequence[str], epochs: int) -> Scores:
    """Naming before and after retraining on some concepts, for those and for the others."""
    model, lesion, repeats, seed, trials = vars(sitting).values()
    retrained = (model.lesioned(lesion, seed, each).relearn(treated, epochs) for each in repeats)
    after = np.concatenate([each.trials(seed=seed).named for each in retrained])
    concepts = model.items.concepts
    chosen = np.isin(concepts, [model.semantics.hierarchy.find(name) for name in treated])
    return {
        f"{group}_{time}": np.where(members, named == concepts, np.nan)
        for group, members in (("treated", chosen), ("untreated", ~chosen))
        for time, named in (("before", trials.named), ("after", after))
    }


TASKS: dict[str, Callable[[Sitting], Scores]] = {
    "matching": matching,
    "sorting": sorting,
    "listing": listing,
    "verification": verification,
}
"""The tasks besides naming, which every study has."""


def _foils(sitting: Sitting) -> dict[str, tuple[Array, Array]]:
    """Random near and far foils, as repeats by items by foils, and which items have any."""
    model, lesion, repeats, seed, _ = vars(sitting).values()
    concepts = model.items.concepts
    categories = model.semantics.hierarchy.lineage[1, concepts]
    # In this order each concept's items are a run within its category's run.
    ranks = categories * len(model.concepts) + concepts
    order = np.argsort(ranks, kind="stable")
    own, category = (
        np.array([keys[order].searchsorted(keys, side) for side in ("left", "right")])
        for keys in (ranks, categories)
    )
    everything = np.array([[0], [len(order)]])
    found = {}
    for distance, pool, gap in (("near", category, own), ("far", everything, category)):
        size = np.ptp(pool, axis=0) - np.ptp(gap, axis=0)
        draws = lesion.draws(f"{distance} foils", seed, repeats, len(order), FOILS)
        places = pool[0, :, None] + (draws * size[:, None] >> 16)
        places += (places >= gap[0, :, None]) * np.ptp(gap, axis=0)[:, None]
        found[distance] = order[places.clip(max=len(order) - 1)], size > 0
    return found


def _true(semantics: Semantics) -> list[Array]:
    """Each concept's shared and distinctive attributes. In a generated pattern each bit is one."""
    has = (semantics.patterns > 0) | (not semantics.attributes)
    return [has & ~semantics.exemplar_bits, has & semantics.exemplar_bits]


def _false(semantics: Semantics) -> list[Array]:
    """The units at which each concept can be asked about an attribute that it lacks."""
    patterns, categories = semantics.patterns, semantics.hierarchy.lineage[1]
    lacks = (patterns < 0) | (not semantics.attributes)
    highest, lowest = semantics.class_vectors.max(axis=0), semantics.class_vectors.min(axis=0)
    varied = np.zeros(semantics.vectors.shape, bool)
    for category in np.unique(categories):
        varied[category] = semantics.exemplar_bits[categories == category].any(axis=0)
    shared = (highest != patterns) | (lowest != patterns)
    return [lacks & shared, lacks & varied[categories] & ~semantics.exemplar_bits]


def _kept(sitting: Sitting, masks: list[Array]) -> Array:
    """For each mask, the share of its units at which each state agrees with the item's pattern."""
    patterns, concepts = sitting.model.semantics.patterns, sitting.model.items.concepts
    probes = np.stack([mask * patterns for mask in masks], axis=2, dtype=np.float32)[concepts]
    sizes = np.array([mask.sum(axis=1) for mask in masks], float)[:, None, concepts]
    dots = (sitting.trials.states.swapaxes(0, 1) @ probes).T
    return np.asarray((1 + dots / np.where(sizes > 0, sizes, np.nan)) / 2)
