"""Pictures in the form that an encoder needs: grids of greys, or a pretrained model's rows."""

import functools
import os
from collections.abc import Sequence

from semory.attractor.encoder import BUILT_IN, Encoder
from semory.attractor.validation import read_only
from semory.core.arrays import Array
from semory.files.pictures.foils import framed_pages, noise_pictures
from semory.files.pictures.formats import Picture
from semory.files.pictures.grids import read_pictures
from semory.files.pictures.vision_models import embed, find_model


def find_encoder(given: str | os.PathLike[str]) -> Encoder:
    """The encoder that a user means."""
    if isinstance(given, str) and given.strip().lower() in BUILT_IN:
        return Encoder(given.strip().lower())
    return find_model(os.fspath(given))


def read_for(encoder: Encoder, pictures: Sequence[Picture]) -> Array:
    """Some pictures as a material's `data`."""
    return embed(encoder, pictures) if encoder.pretrained else read_pictures(pictures)


@functools.cache
def foils_for(encoder: Encoder) -> Array:
    """The pictures of nothing, as a material's `foils`."""
    pages = () if encoder.pretrained else framed_pages()
    return read_only(read_for(encoder, noise_pictures() + pages))
