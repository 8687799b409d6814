"""What is shown to a model: pictures, vectors, or the names of its own items."""

import os
from typing import Any

import numpy as np

from semory.attractor.feature_map import FeatureMap
from semory.attractor.model import AttractorModel
from semory.attractor.perception import Scaling, perceive
from semory.attractor.validation import numbers
from semory.core.arrays import Array
from semory.core.errors import InputError, suggestion
from semory.files.pictures import read_pictures
from semory.files.vectors import read_vectors, vector_names


def stimuli(model: AttractorModel, given: Any) -> tuple[list[str], Array]:
    """A label and an input to the pathway for each thing that is shown."""
    stack = isinstance(given, np.ndarray) and given.ndim == 3 and given.shape[2] > 4
    listed = isinstance(given, list | tuple) and not any(isinstance(e, int | float) for e in given)
    things = list(given) if stack or listed else [given]
    if not things:
        raise InputError("There is nothing to name.")
    items = [item_named(model, thing) for thing in things]
    fresh = [thing for thing, item in zip(things, items, strict=True) if item is None]
    sees = fresh and isinstance(model.perception, FeatureMap)
    seen = iter(perceive(model.perception, read_pictures(fresh)) if sees else ())
    labels: list[str] = []
    inputs = []
    for thing, item in zip(things, items, strict=True):
        if item is None and isinstance(model.perception, Scaling):
            source = thing if _is_table(thing) else numbers(thing, "vectors")
            vectors, table, _ = read_vectors(source, columns=model.perception.columns)
            labels += vector_names(table, len(vectors), len(labels))
            inputs += list(model.perception.activity(vectors))
        else:
            labels.append(_label(thing) or str(len(labels) + 1))
            inputs.append(next(seen) if item is None else model.items.inputs[item])
    return labels, np.array(inputs, np.float32)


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
