"""The three stages of training: map, memory and pathway (section 3.3)."""

import contextlib
import math
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from semory.attractor.backpropagation import PAPER_HIDDEN
from semory.attractor.hopfield import Hopfield, settle
from semory.attractor.lexicon import Lexicon
from semory.attractor.material import Material
from semory.attractor.model import AttractorModel, Items, margins_of
from semory.attractor.pathway import Pathway
from semory.attractor.patterns import Semantics
from semory.attractor.perception import (
    Perception,
    TunedPerception,
    encoded,
    perceive,
    train_perception,
)
from semory.attractor.settings import Settings
from semory.attractor.storage import ITERATIVE, delta
from semory.core.arrays import Array
from semory.core.checks import whole
from semory.core.errors import InputError, TrainingError, listing, notice
from semory.core.streams import stream
from semory.core.threads import each, serial_products
from semory.core.user_functions import name_of

MOST_ROWS = 200_000

_MOST_TARGETS = 130_000_000
_FEW_PICTURES = 1_000
_HELD_OUT = 0.2
_BASIN_ORDERS = 50
_GRADED_FIELD = 1.15  # About what the rule delta gives.
_NOISY_ACCURACY = 0.8  # Below this, the errors of a clinical model are more than its noise.


@dataclass(frozen=True, eq=False)
class Trainer:
    """Material that has been through the map, from which any number of networks can be trained."""

    material: Material
    settings: Settings
    perception: Perception
    inputs: Array
    """Items by versions by the pathway's inputs. The first version is the item as it was given."""
    norms: tuple[Semantics, Hopfield] | None
    """Patterns from norms, and their memory. They owe nothing to chance, so networks share them."""

    @classmethod
    def of(cls, material: Material, settings: Settings, seed: int) -> "Trainer":
        """Train the map, on every picture and version."""
        rows = material.data
        copies = 4 if material.kind == "pictures" and _has_versions(material, settings) else 1
        count = whole(copies * len(rows), "The number of items and their versions", most=MOST_ROWS)
        size = count * (settings.units or len(material.hierarchy.concepts))
        whole(size, "The number of items times the concepts or units", most=_MOST_TARGETS)
        if material.kind == "pictures":
            rows = encoded(material.encoder, rows, copies > 1)
        _check_rows(material, rows)
        perception = train_perception(material, rows, settings, seed)
        inputs = perception.activity(rows) if perception else rows
        norms = None
        if features := material.features:
            tree, units = material.hierarchy, settings.units or 100
            semantics = Semantics.from_features(
                tree, features.attributes, features.has, units, features.types
            )
            norms = _stored(semantics, material.familiarity, settings)
        by_item = inputs.reshape(len(material.names), -1, inputs.shape[1])
        return cls(material, settings, perception, by_item, norms)

    def network(self, number: int, seed: int = 0) -> AttractorModel:
        """One network of a study, with its own patterns, first weights and choice of pictures."""
        return self.model(int(stream(seed, "network", number).integers(2**62)))

    def model(self, seed: int) -> AttractorModel:
        """Store the patterns, and train the pathway until naming is all correct."""
        material, settings = self.material, self.settings
        semantics, memory = self.norms or _stored(
            _generated(material, settings, seed), material.familiarity, settings
        )
        rows, inputs = np.arange(len(material.names)), self.inputs
        if settings.learn == "one":
            shuffled = stream(seed, "items").permutation(rows)
            rows = shuffled[np.unique(material.concepts[shuffled], return_index=True)[1]]
            inputs = inputs[rows, :1]
        names = tuple(material.names[row] for row in rows)
        items = Items(names, material.concepts[rows].astype(np.int64), inputs[:, 0].copy())
        pathway = self._pathway(inputs, items, memory, seed)
        model = AttractorModel(self.perception, pathway, memory, semantics, items, settings, seed)
        model = _with_words(model) if settings.clinical else model
        # Every item starts on its stable pattern, and the paper's criteria are known to name those.
        sure = not settings.clinical and settings.method != "basin" and not model.criteria.scaled
        named = items.concepts if sure else model.trials().named[0]
        # From just inside a basin a rare order of updates can stray, though training has succeeded.
        wrong = list(compress(names, named != items.concepts))
        if settings.clinical:
            if len(wrong) > max(1, (1 - _NOISY_ACCURACY) * len(names)):
                raise TrainingError(
                    f"The intact model misnames {len(wrong):,} of {len(names):,} items, such as "
                    f"{listing(wrong)}. Its settings do not suit these patterns."
                )
        elif wrong and settings.method != "basin":
            raise TrainingError(f"The intact model misnames {listing(wrong)}. Try another seed.")
        return replace(model, accuracy={"training": float(np.mean(named == items.concepts))})

    def _pathway(self, inputs: Array, items: Items, memory: Hopfield, seed: int) -> Pathway:
        rows, each_item = inputs.reshape(-1, inputs.shape[2]), inputs.shape[1]
        concepts = items.concepts.repeat(each_item)
        direct = self.settings.method == "direct"
        if direct and (pathway := Pathway.direct(rows, concepts, memory.patterns)):
            return pathway
        targets = memory.patterns[concepts]

        def wrong_rows(cues: Array) -> Array:
            orders = stream(seed, "basin").bit_generator
            for _ in range(_BASIN_ORDERS):
                states = settle(memory.counts, cues, orders.random_raw(len(cues)))[0]
                lost = (states != targets).any(axis=1)
                if lost.any():
                    break
            return np.asarray(lost)

        test = wrong_rows if self.settings.method == "basin" else None
        names = [name for name in items.names for _ in range(each_item)]
        few = len(rows) <= 600 or isinstance(self.perception, TunedPerception)
        if not self.settings.hidden and len(memory.patterns) <= 40 and few:
            with contextlib.suppress(TrainingError):  # Small material can still be too hard.
                return Pathway.train(rows, targets, PAPER_HIDDEN, seed, test, names)
        roomy = PAPER_HIDDEN + len(memory.patterns) + 3 * math.isqrt(len(rows))
        return Pathway.train(rows, targets, self.settings.hidden or roomy, seed, test, names)


def train(
    material: Material, settings: Settings, seed: int = 0, held_out: bool = True
) -> AttractorModel:
    """Train a model, and measure how such a model names items that it has not seen.

    The measure comes from the items that the user set aside. Failing those it comes from a second
    model, map and all, that goes without a fifth of each concept's items. So the model that is
    returned loses nothing to the test.
    """
    settings = replace(settings, versions=_has_versions(material, settings))
    parts, tests = [material], material.unseen if held_out else {}
    if held_out and not tests and (unseen := _held_out(material, seed)).any():
        parts.append(material.subset(np.flatnonzero(~unseen)))
        tests = {"held-out": material.subset(np.flatnonzero(unseen))}
    with serial_products():
        models = list(each(lambda part: Trainer.of(part, settings, seed).model(seed), parts))
    if settings.clinical:
        _mention_confusions(models[0])
    shares = {name: _accuracy(models[-1], test) for name, test in tests.items()}
    return replace(models[0], accuracy=models[0].accuracy | shares)


def with_familiarity(model: AttractorModel, familiarity: Array) -> AttractorModel:
    """An intact clinical model as it would be, had it learnt with other ratings."""
    semantics, memory = _stored(model.semantics, familiarity, model.settings)
    return _with_words(replace(model, semantics=semantics, memory=memory))


def _mention_confusions(model: AttractorModel) -> None:
    """Say which concepts an intact clinical model usually takes for others."""
    nodes = model.semantics.hierarchy.nodes
    named = np.sort(model.trials(repeats=range(5)).named, axis=0)
    usual = named[2]  # A response that most of five trials give is also their median.
    wrong = ((named == usual).sum(axis=0) > 2) & (usual != model.items.concepts) & (usual >= 0)
    pairs = zip(model.items.concepts[wrong], usual[wrong], strict=True)
    if taken := sorted({f"{nodes[meant][1]} as {nodes[said][1]}" for meant, said in pairs}):
        notice(
            f"Even intact, the model names {listing(taken)}. The memory fills in what a concept's "
            "neighbours share, so a concept needs enough features that they lack."
        )


def _with_words(model: AttractorModel) -> AttractorModel:
    effect = model.settings.dynamics.familiarity_effect
    return replace(model, lexicon=Lexicon.train(model.semantics, effect))


def _accuracy(model: AttractorModel, material: Material) -> float:
    named = model.trials(inputs=perceive(model.perception, material.data)).named[0]
    return float(np.mean(named == material.concepts))


def _has_versions(material: Material, settings: Settings) -> bool:
    on_grid = material.kind == "pictures" and not material.encoder.pretrained
    few = on_grid and len(material.names) <= _FEW_PICTURES
    return few if settings.versions is None else settings.versions


def _held_out(material: Material, seed: int) -> Array:
    """Which items to hold out: a fifth of each concept's, if it has more than one."""
    order = stream(seed, "held out").permutation(len(material.names))
    unseen = np.zeros(len(order), bool)
    for concept in range(len(material.hierarchy.concepts)):
        own = order[material.concepts[order] == concept]
        unseen[own[: min(len(own) - 1, max(1, round(_HELD_OUT * len(own))))]] = True
    return unseen


def _generated(material: Material, settings: Settings, seed: int) -> Semantics:
    units = settings.units or 100 * math.ceil(len(material.hierarchy.concepts) / 56)
    return Semantics.ultrametric(material.hierarchy, units, settings.m, settings.flips, seed)


def _stored(
    semantics: Semantics, familiarity: Array | None, settings: Settings
) -> tuple[Semantics, Hopfield]:
    semantics = replace(semantics, familiarity=familiarity)
    concepts, patterns = semantics.hierarchy.concepts, semantics.patterns
    if settings.rule == "delta":
        return semantics, Hopfield(*delta(patterns, margins_of(semantics, settings)), patterns)
    memory = Hopfield.store(semantics.patterns, settings.rule, settings.margin, concepts)
    if settings.rule not in ITERATIVE and not memory.stable.all():
        raise TrainingError(
            f"The rule {name_of(settings.rule)} leaves patterns unstable, and their concepts could "
            "not be named. Rules like Hebb's need patterns that are few and unalike: raise m and "
            "the number of units, or use another rule."
        )
    if (
        settings.clinical
    ):  # Graded units feel the size of a field, and these rules set only its sign.
        rows = patterns - semantics.rest
        field = float(np.sum(rows * (rows @ memory.counts)) / np.sum(rows * rows))
        memory = replace(memory, step=_GRADED_FIELD * settings.margin / field)
    return semantics, memory


def _check_rows(material: Material, rows: Array) -> None:
    """Refuse rows that are the same but belong to different concepts."""
    each_item, first = len(rows) // len(material.names), dict[int, int]()
    clashes: dict[tuple[str, str], None] = {}
    for place, row in enumerate(rows):
        earlier = first.setdefault(hash(row.tobytes()), place)
        one, other = earlier // each_item, place // each_item
        if material.concepts[one] != material.concepts[other] and (rows[earlier] == row).all():
            clashes[material.names[one], material.names[other]] = None
    if clashes:
        mirrored = ", or mirror images (then turn versions off)," if each_item > 1 else ""
        raise InputError(
            f"These {material.kind} are the same{mirrored} but belong to different concepts, "
            f"so they cannot be told apart: {listing(clashes)}."
        )
