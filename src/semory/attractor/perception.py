"""What turns a picture or a vector into the pathway's input."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from semory.attractor.edges import edges
from semory.attractor.encoder import EDGES, PIXELS, Encoder
from semory.attractor.evidence import Examples
from semory.attractor.feature_map import FeatureMap
from semory.attractor.material import Material
from semory.attractor.patches import patch_map
from semory.attractor.settings import Settings
from semory.attractor.tuning import Tuning
from semory.attractor.validation import expect, finite
from semory.core.arrays import Array
from semory.core.errors import InputError

GRID = 50
"""The side of a picture, in pixels."""

_LOW_CONTRAST = 0.7


def ink(pictures: Array) -> Array:
    """Pictures of 8-bit greys as the map's input: rows that are 0 for white and 1 for black."""
    return np.asarray((255 - pictures.reshape(len(pictures), -1)) / np.float32(255))


def versions(pictures: Array) -> Array:
    """Four rows of ink for each picture: as it is and mirrored, at full and at low contrast."""
    both = np.stack([ink(pictures), ink(pictures[:, :, ::-1])], axis=1)
    return np.concatenate([both, both * _LOW_CONTRAST], axis=1).reshape(4 * len(pictures), -1)


@dataclass(frozen=True, eq=False)
class Scaling:
    """Stands in for the map where the inputs are vectors: each value becomes a standard score."""

    centre: Array
    spread: Array
    columns: tuple[str, ...] = ()
    """The values' headings, by which a table of new vectors is read."""

    @classmethod
    def of(cls, vectors: Array, columns: tuple[str, ...]) -> "Scaling":
        """The scaling that suits these rows."""
        centre, spread = vectors.mean(axis=0, dtype=float), vectors.std(axis=0, dtype=float)
        spread[np.ptp(vectors, axis=0) == 0] = 1
        return cls(centre.astype(np.float32), spread.astype(np.float32), columns)

    def activity(self, vectors: ArrayLike) -> Array:
        """The rows as standard scores."""
        return np.asarray(
            (finite(vectors, "vectors", len(self.centre)) - self.centre) / self.spread
        )

    def verify(self) -> None:
        """Check a loaded scaling."""
        expect(self.centre, "The scaling", np.float32, None)
        expect(self.spread, "The scaling", np.float32, len(self.centre))


@dataclass(frozen=True, eq=False)
class TunedPerception:
    """An encoder, a tuning to the concepts, and the map. Vectors have a scaling, and no map."""

    front: Encoder | Scaling
    tuning: Tuning
    map: FeatureMap | None

    def activity(self, rows: Array) -> Array:
        """The pathway's input for an encoder's rows or for vectors: zeros if nothing is seen."""
        scaled = self.front.activity(rows) if isinstance(self.front, Scaling) else rows
        percepts = self.tuning.percepts(scaled)
        if not self.map:
            return percepts
        return np.asarray(self.map.activity(percepts) * percepts.any(axis=1, keepdims=True))


Perception = FeatureMap | Scaling | TunedPerception | None
"""The paper's map or a scaling, either of them tuned, or nothing where the inputs are words."""


def encoder_of(perception: Perception) -> Encoder | None:
    """The encoder, if the inputs are pictures."""
    if isinstance(perception, TunedPerception) and isinstance(perception.front, Encoder):
        return perception.front
    return PIXELS if isinstance(perception, FeatureMap) else None


def scaling_of(perception: Perception) -> Scaling | None:
    """The scaling, if the inputs are vectors."""
    front = perception.front if isinstance(perception, TunedPerception) else perception
    return front if isinstance(front, Scaling) else None


def map_of(perception: Perception) -> FeatureMap | None:
    """The map, if the inputs are pictures."""
    last = perception.map if isinstance(perception, TunedPerception) else perception
    return last if isinstance(last, FeatureMap) else None


def encoded(encoder: Encoder, data: Array, with_versions: bool = False) -> Array:
    """Pictures as rows of numbers, each followed by its versions if those are wanted."""
    if encoder == PIXELS:
        return versions(data) if with_versions else ink(data)
    if encoder == EDGES:  # Low contrast would hardly change them.
        grids = np.stack([data, data[:, :, ::-1]], axis=1) if with_versions else data
        return edges(grids.reshape(-1, GRID, GRID))
    if with_versions:
        raise InputError("versions is for the encoders pixels and edges. Others need none.")
    return data


def train_perception(material: Material, rows: Array, settings: Settings, seed: int) -> Perception:
    """The perception that suits some material, whose items and their versions are `rows`."""
    concepts, tuned = len(material.hierarchy.concepts), _is_tuned(material, settings)
    if material.kind == "words":
        return None
    if material.kind == "vectors":
        scaling = Scaling.of(rows, material.columns)
        if not tuned:
            return scaling
        tuning = _tuning(material, scaling.activity(rows), settings, seed)
        return TunedPerception(scaling, tuning, None)
    if not tuned:
        side = settings.map_side or min(_side(max(len(rows) / 25, concepts)), 32)
        return FeatureMap.train(rows, (side, side), seed)
    tuning = _tuning(material, rows, settings, seed)
    side = settings.map_side or min(_side(min(3 * concepts, concepts + 500)), 64)
    shown = material.concepts.repeat(len(rows) // len(material.names))
    feature_map = patch_map(tuning.percepts(rows), shown, side, seed)
    return TunedPerception(material.encoder, tuning, feature_map)


def perceive(perception: Perception, data: Array) -> Array:
    """The pathway's input for some items, which have the form of a material's `data`."""
    encoder = encoder_of(perception)
    rows = encoded(encoder, data) if encoder else data
    return perception.activity(rows) if perception else rows


def verify_output(perception: Perception, width: int) -> None:
    """Check that a loaded perception gives the pathway so many inputs."""
    tuning = perception.tuning if isinstance(perception, TunedPerception) else None
    if feature_map := map_of(perception):
        flat = feature_map.weights.reshape(-1, feature_map.weights.shape[2])
        expect(flat, "The map", np.float32, width, tuning.width if tuning else GRID * GRID)
    elif tuning and tuning.width != width:
        raise InputError("The tuning has the wrong shape.")
    elif isinstance(perception, Scaling):
        expect(perception.centre, "The scaling", np.float32, width)


def _is_tuned(material: Material, settings: Settings) -> bool:
    if settings.tuning is False and material.encoder != PIXELS:
        raise InputError("Only the encoder pixels can go without tuning.")
    tuned = material.kind != "words" and bool(settings.tuning or material.encoder != PIXELS)
    if settings.criterion is not None and not tuned:
        raise InputError("criterion goes with tuning, of pictures or vectors.")
    return tuned


def _side(units: float) -> int:
    """The side of a map of about so many units, or else the paper's."""
    return max(10, math.isqrt(int(units)))


def _tuning(material: Material, rows: Array, settings: Settings, seed: int) -> Tuning:
    foils = rows[:0] if material.foils is None else encoded(material.encoder, material.foils)
    by_item = rows.reshape(len(material.names), -1, rows.shape[1])
    return Tuning.train(Examples(by_item, material.concepts, foils), seed, settings.criterion)
