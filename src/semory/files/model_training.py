"""Train the attractor model on a user's material."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from semory.attractor import training
from semory.attractor.model import AttractorModel
from semory.attractor.settings import Settings
from semory.core.checks import one_of
from semory.files.material_source import Source


def train(
    pictures: Any = None, *, seed: int = 0, held_out: bool = True, **options: Any
) -> AttractorModel:
    """Train a model until it names all its material correctly.

    Args:
        pictures: A folder of `category/concept/picture`. By default, the bundled pictures.
        seed: The seed of the map, the patterns and the first weights.
        held_out: Whether to train a second model without a fifth of each concept's items, and put
            its accuracy on those in `accuracy["held-out"]`.
        **options: Other material (`norms`, `threshold`, `categories`, `vectors`, `concepts`: see
            `Source`) and any of the `Settings`, such as `rule="krauth-mezard"`.
    """
    source, settings = split_options({"pictures": pictures, **options}, Source, Settings)
    chosen = Settings(**settings)
    return training.train(Source(**source).read(), chosen, seed, held_out)


def split_options(options: Mapping[str, Any], *kinds: type) -> list[dict[str, Any]]:
    """Each dataclass's share of some options. An option that none has is an error."""
    names = [[each.name for each in fields(kind)] for kind in kinds]
    for option in options:
        one_of(option, "setting", (name for share in names for name in share))
    return [{name: options[name] for name in share if name in options} for share in names]
