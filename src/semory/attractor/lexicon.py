"""The routes of words: from a word into the memory, and from the memory out to a name."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from semory.attractor.hierarchy import Hierarchy
from semory.attractor.patterns import Semantics
from semory.attractor.scoring import Responses
from semory.attractor.storage import least_squares, within_domains
from semory.attractor.validation import expect, freeze
from semory.core.arrays import Array

_RIVALRY = 0.62
_NEIGHBOURS = 6
_LEAST_LIKENESS = 0.3
_LEAST_GROUP = 0.01
_DECAY = 0.02
_BIAS = 1.4  # A name's resting level, for each unit of familiarity's effect on the margin.
_GROUP_HANDICAP = 0.13


@dataclass(frozen=True, eq=False, repr=False)
class Lexicon:
    """A unit for each concept's word, and one for each name of a concept or group.

    Both layers are senders by receivers, and carry a state's departure from rest.
    """

    sites: ClassVar = {"word-semantic": "word_semantic", "semantic-name": "semantic_name"}
    """The layer that a lesion at each site damages."""

    word_semantic: Array
    semantic_name: Array
    name_bias: Array

    @classmethod
    def train(cls, semantics: Semantics, familiarity_effect: float) -> "Lexicon":
        """Weights by which each name gets an input of 1 from its own pattern, and 0 from rest.

        They are where the delta rule ends, if a name is also to get `_RIVALRY` from its concept's
        nearest neighbours, and less from others as they are less alike. So names compete as much
        in sparse norms as in dense ones. A group's name has Hebbian weights from its members' mean.
        Familiar names rest higher.
        """
        hierarchy, patterns = semantics.hierarchy, semantics.patterns - semantics.rest
        groups = range(len(patterns), len(hierarchy.nodes))
        finer = within_domains(patterns)
        members = np.array([(hierarchy.lineage == group).any(axis=0) for group in groups])
        means = members @ finer / members.sum(axis=1, keepdims=True)
        sizes = np.square(means).sum(axis=1)
        # A group that holds everything, or a broad domain, has no mean to speak of, and no name.
        nameable = sizes > _LEAST_GROUP * np.square(finer).sum(axis=1).mean()
        of_groups = means.T / np.where(nameable, sizes, np.inf)
        of_concepts = least_squares(finer, _DECAY) @ _wanted(finer)
        weights = np.hstack([of_concepts / (finer.T * of_concepts).sum(axis=0), of_groups])
        bias = np.append(_BIAS * familiarity_effect * semantics.standing, [0] * len(groups))
        layers = patterns, weights, bias
        return cls(*(np.ascontiguousarray(layer, np.float32) for layer in layers))

    def retrained(
        self, semantics: Semantics, concepts: Array, epochs: int, spared: Mapping[str, Array]
    ) -> "Lexicon":
        """The routes after the delta rule has gone on for some concepts' words and names."""
        patterns, layers = (semantics.patterns - semantics.rest)[concepts], dict(vars(self))
        for site, layer in self.sites.items():
            weights = layers[layer] = layers[layer].copy()
            usable = spared.get(site, np.ones(weights.shape, bool))
            goal = np.square(patterns).sum(axis=1)
            if site == "semantic-name":
                weights, usable, goal = weights.T, usable.T, np.ones(len(patterns))
            steps = patterns * usable[concepts]
            lack = goal - (weights[concepts] * patterns).sum(axis=1)
            reach = np.maximum(np.square(steps).sum(axis=1), 1e-3)
            weights[concepts] += ((1 - 0.9**epochs) * lack / reach)[:, None] * steps
        return Lexicon(**layers)

    def verify(self) -> None:
        """Check a loaded lexicon."""
        expect(self.word_semantic, "The lexicon", np.float32, None, None)
        expect(self.semantic_name, "The lexicon", np.float32, self.word_semantic.shape[1], None)
        expect(self.name_bias, "The lexicon", np.float32, self.semantic_name.shape[1])

    def __post_init__(self) -> None:
        freeze(*vars(self).values())


def _wanted(patterns: Array) -> Array:
    """Patterns by names: the input that each name is to get from each pattern."""
    directions = patterns / np.linalg.norm(patterns, axis=1, keepdims=True)
    likeness = directions @ directions.T
    usual = np.sort(likeness, axis=0)[-1 - _NEIGHBOURS : -1].mean(axis=0)
    wanted = _RIVALRY * np.minimum(likeness / np.maximum(usual, _LEAST_LIKENESS), 1)
    np.fill_diagonal(wanted, 1)
    return np.asarray(wanted)


def compete(activations: Array, hierarchy: Hierarchy, threshold: float) -> Responses:
    """The most active concept's name if it passes the threshold, or else the lowest group's."""
    winners = []
    for level in range(len(hierarchy.lineage)):
        tier = hierarchy.tier(level)
        passes = activations[..., tier].max(axis=-1) > threshold + _GROUP_HANDICAP * (level > 0)
        winners.append(np.where(passes, activations[..., tier].argmax(axis=-1) + tier.start, -1))
    exemplar, category = winners[:2]
    if not hierarchy.categorised:
        return Responses(exemplar, np.full_like(exemplar, -1))
    named = np.select([winner >= 0 for winner in winners], winners, -1)
    return Responses(named, np.where(exemplar >= 0, hierarchy.lineage[1, exemplar], category))
