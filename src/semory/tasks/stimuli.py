"""What is shown to a model: pictures, folders of them, vectors, or the names of its own items."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from semory.attractor.model import AttractorModel
from semory.attractor.perception import encoder_of, perceive, scaling_of
from semory.attractor.validation import numbers
from semory.core.arrays import Array
from semory.core.errors import InputError, suggestion
from semory.core.text import tidy_name
from semory.files.material.vectors import read_vectors, vector_names
from semory.files.pictures.encoders import read_for
from semory.files.pictures.folders import pictures_in
from semory.tables.roles import Given


def stimuli(
    model: AttractorModel, given: Any, columns: Given = None, encoding: str | None = None
) -> tuple[list[str], Array]:
    """A label and an input to the pathway for each thing that is shown."""
    things = one_by_one(model, given)
    encoder, scaling = encoder_of(model.perception), scaling_of(model.perception)
    items = [item_named(model, thing) for thing in things]
    fresh = [thing for thing, item in zip(things, items, strict=True) if item is None]
    seen = iter(perceive(model.perception, read_for(encoder, fresh)) if fresh and encoder else ())
    labels: list[str] = []
    inputs = []
    for thing, item in zip(things, items, strict=True):
        if item is None and scaling:
            source = thing if _is_table(thing) else numbers(thing, "vectors")
            vectors, table, _ = read_vectors(source, None, scaling.columns, columns, encoding)
            labels += vector_names(table, len(vectors), len(labels))
            inputs += list(perceive(model.perception, vectors))
        else:
            labels.append(_label(thing) or str(len(labels) + 1))
            inputs.append(next(seen) if item is None else model.items.inputs[item])
    return labels, np.array(inputs, np.float32)


def one_by_one(model: AttractorModel, given: Any) -> list[Any]:
    """The things that are shown, with a folder's pictures in its place."""
    things: list[Any] = []
    for thing in _listed(given):
        folder = encoder_of(model.perception) and _is_folder(thing)
        things += [path for _, path in pictures_in(Path(thing))] if folder else [thing]
    if not things:
        raise InputError("There is nothing to name.")
    return things


def folder_targets(model: AttractorModel, given: Any, labels: list[str]) -> list[str] | None:
    """What each picture shows, if folders were given and each picture's own is a concept's."""
    concepts = [tidy_name(Path(label).absolute().parent.name) for label in labels]
    sorted_ = all(map(_is_folder, _listed(given))) and {*concepts} <= {*model.concepts}
    return concepts if sorted_ and encoder_of(model.perception) else None


def _listed(given: Any) -> list[Any]:
    stack = isinstance(given, np.ndarray) and given.ndim == 3 and given.shape[2] > 4
    listed = isinstance(given, list | tuple) and not any(isinstance(e, int | float) for e in given)
    return list(given) if stack or listed else [given]


def _is_folder(thing: Any) -> bool:
    return bool(_label(thing)) and os.path.isdir(thing)  # noqa: PTH112


def _label(thing: Any) -> str | None:
    named = isinstance(thing, str | os.PathLike)
    return os.fsencode(thing).decode(errors="replace") if named else None


def _is_table(thing: Any) -> bool:
    return bool(_label(thing)) or hasattr(thing, "columns") or isinstance(thing, dict)


def item_named(model: AttractorModel, thing: Any) -> int | None:
    """The item that a name stands for. Where the model can read it, a file comes first."""
    word = _label(thing)
    if model.perception and (word is None or os.path.isfile(thing)):  # noqa: PTH113
        return None
    if word in model.items.names:
        return model.items.names.index(word)
    try:
        return int(np.argmax(model.items.concepts == model.semantics.hierarchy.find(str(word))))
    except InputError:
        what = "file or concept" if model.perception else "word in this model called"
        hint = suggestion(str(word), model.concepts)
        raise InputError(f"There is no {what} {word or type(thing).__name__!r}.{hint}") from None
