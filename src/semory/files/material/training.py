"""Train the attractor model on a user's material."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from semory.attractor import training
from semory.attractor.encoder import EDGES
from semory.attractor.model import AttractorModel
from semory.attractor.settings import Settings
from semory.core.checks import one_of
from semory.files.material.source import Source

_MANY_CONCEPTS = 1_000


def train(
    pictures: Any = None, *, seed: int = 0, held_out: bool = True, **options: Any
) -> AttractorModel:
    """Train a model until it names all its material correctly.

    Args:
        pictures: A folder of `category/concept/picture` or `concept/picture`, or of `train` and
            `val` or `test` folders that hold those. By default, the bundled pictures.
        seed: The seed of the map, the patterns and the first weights.
        held_out: Whether to measure `accuracy["held-out"]`: on the `test` or `val` folder, or else
            with a second model that goes without a fifth of each concept's items.
        **options: Other material (`norms`, `threshold`, `categories`, `vectors`, `concepts`: see
            `Source`) and any of the `Settings`, such as `rule="krauth-mezard"`. Here `tuning` is
            on by default, and the `encoder` is then `edges`.
    """
    source, settings = split_options({"pictures": pictures, **options}, Source, Settings)
    origin, chosen = Source(**source), Settings(**settings)
    if chosen.tuning is not False:
        chosen = replace(chosen, tuning=origin.has_pictures or origin.vectors is not None)
        if origin.has_pictures and origin.encoder is None:
            origin = replace(origin, encoder=EDGES.name)
    material = origin.read(chosen.preset)
    settled = chosen.clinical or chosen.hidden or "method" in settings
    if len(material.hierarchy.concepts) > _MANY_CONCEPTS and not settled:
        chosen = replace(chosen, method="direct")
    return training.train(material, chosen, seed, held_out)


def split_options(options: Mapping[str, Any], *kinds: type) -> list[dict[str, Any]]:
    """Each dataclass's share of some options. An option that none has is an error."""
    names = [[each.name for each in fields(kind)] for kind in kinds]
    for option in options:
        one_of(option, "setting", (name for share in names for name in share))
    return [{name: options[name] for name in share if name in options} for share in names]
