"""The pictures that the page offers."""

import base64
import functools
import io
from dataclasses import dataclass
from typing import Any

from PIL import Image

import semory
from semory.files.pictures.grids import read_in_colour
from semory.lab.damage.models import paper_model

_LONGEST_SIDE = 448


@dataclass(frozen=True)
class Picture:
    """A picture to show a model. Of an upload, the concept and category are unknown."""

    stimulus: Any
    """What `observe` is given: the name of an item, or an image."""
    address: str
    """The picture on the model's grid, for an `img`."""
    concept: str = ""
    category: str = ""


def uploaded(data: bytes) -> Picture:
    """An upload, made small, since a model reads it again at each change."""
    image = read_in_colour(data)
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return Picture(image, _address(image))


@functools.cache
def gallery() -> dict[str, Picture]:
    """By concept, the picture that every model has learnt."""
    paths, pictures = semory.bundled_pictures(), {}
    for name in paper_model().items.names:
        category, concept, _ = name.split("/")
        pictures[concept] = Picture(name, _address(paths[name]), concept, category)
    return pictures


def _address(picture: Any) -> str:
    file = io.BytesIO()
    Image.fromarray(semory.read_picture(picture)).save(file, "PNG")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
