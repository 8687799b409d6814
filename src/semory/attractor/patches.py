"""The map of a tuned model, on which each concept has a patch beside those that look like it."""

import numpy as np

from semory.attractor.feature_map import FeatureMap, neighbourhood
from semory.attractor.tuning import CODE
from semory.core.arrays import Array

_RADIUS = 0.6


def patch_map(percepts: Array, concepts: Array, side: int, seed: int) -> FeatureMap:
    """Let the map find its order by look, then share its units equally among the concepts.

    Left to itself, a map gives some concepts one unit between them, since codes have no order.
    """
    firsts = np.unique(concepts, return_index=True)[1]
    if side * side < len(firsts):
        return FeatureMap.train(percepts, (side, side), seed)
    codes, looks = percepts[firsts, :CODE], percepts[:, CODE:]
    by_look = FeatureMap.train(looks, (side, side), seed)
    usual = np.zeros((len(codes), looks.shape[1]))
    np.add.at(usual, concepts, looks / np.bincount(concepts)[concepts, None])
    patches = codes[_owners(by_look.distances(usual))].reshape(side, side, CODE)
    near = neighbourhood(side, _RADIUS)
    blurred = np.einsum("ai,bj,ijc->abc", near, near, patches, optimize=True)
    blurred /= np.linalg.norm(blurred, axis=2, keepdims=True)
    return FeatureMap(np.concatenate([blurred, by_look.weights], axis=2))


def _owners(distances: Array) -> Array:
    """Each unit's concept, when the concepts take turns to pick their nearest free unit."""
    count, units = distances.shape
    owners = np.full(units, -1)
    for turn in range(units):
        owners[np.where(owners < 0, distances[turn % count], np.inf).argmin()] = turn % count
    return owners
