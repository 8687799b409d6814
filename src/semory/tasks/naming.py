"""Show a trained model pictures, vectors or words, and read its responses."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from semory.attractor._arrays import numbers
from semory.attractor.feature_map import FeatureMap
from semory.attractor.hopfield import SWEEPS
from semory.attractor.model import AttractorModel
from semory.attractor.perception import Scaling, ink
from semory.attractor.scoring import KINDS
from semory.core.arrays import Array
from semory.core.errors import InputError, suggestion
from semory.core.result import Result
from semory.files.pictures import read_picture, read_pictures
from semory.files.vectors import read_vectors, vector_names
from semory.tasks import knowledge as joined


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Observation(Result):
    """One trial, sweep by sweep. The table has `sweep`, `level`, `name` and `overlap`.

    It holds every exemplar and class vector. Under scaled criteria `overlap` is a correlation.
    """

    model: AttractorModel
    picture: Array | None
    """The picture on the model's grid, if one was shown."""
    activity: Array
    """The pathway's input: the map's activity in rows and columns, or else a vector."""
    states: Array
    """The memory's start state, and its state after each sweep."""
    settled: bool
    response: str | None
    level: str
    """exemplar, category, a higher level, or none."""

    def sources(self) -> dict[str, float]:
        """The activation that the final state gives each concept, as a source for a query."""
        return joined.sources(self.model, self.states[-1])

    def ask(self, query: str, facts: Any = None, find: str | None = None) -> Result:
        """Ask about what was shown, which the query calls `?it`: `has(?it, ?what)`.

        The table has `answer`, `strength` from 0 to 1, and `known`, for a strength above a half.
        `facts` is a network, or anything that `read_facts` takes. The default is `bundled_facts()`.
        """
        table = joined.ask(self.sources(), query, facts, find)
        return Result(table=table, settings={"query": query}, seed=self.seed)

    def knowledge(self, facts: Any = None) -> Result:
        """Ask about every relation: `relation`, `answer`, `strength` and `known`."""
        return Result(table=joined.knowledge(self.sources(), facts), seed=self.seed)


def name(
    model: AttractorModel,
    pictures: Any = None,
    target: str | Sequence[str] | None = None,
    seed: int = 0,
) -> Result:
    """Name pictures. The table has `picture`, `response` and `level`, and with a target `kind`.

    Args:
        model: A trained model, intact or lesioned.
        pictures: One or a list of what `read_picture` takes, or for a model of vectors, rows of
            numbers or a table of them. The name of a concept or item stands for that item. By
            default the model names all its items, whose targets it knows.
        target: The concept that every picture shows, or one for each picture.
        seed: The seed of the order in which units are updated.
    """
    if pictures is None:
        pictures = model.items.names
        target = target or [model.concepts[concept] for concept in model.items.concepts]
        labels, inputs = list(pictures), model.items.inputs
    else:
        labels, inputs = shown(model, pictures)
    named = model.trials(seed=seed, inputs=inputs).named[0]
    table = pl.DataFrame({"picture": labels, **responses(model, named)})
    if target is not None:
        wanted = [target] * len(labels) if isinstance(target, str) else list(target)
        if len(wanted) != len(labels):
            raise InputError(f"There are {len(wanted):,} targets for {len(labels):,} pictures.")
        places = {concept: model.semantics.hierarchy.find(concept) for concept in set(wanted)}
        kinds = model.criteria.kinds(named, np.array([places[concept] for concept in wanted]))
        table = table.with_columns(kind=pl.Series(KINDS)[kinds])
    return Result(table=table, settings={"lesions": model.lesions}, seed=seed)


def observe(model: AttractorModel, picture: Any, seed: int = 0) -> Observation:
    """Show one picture, as for `name`, and watch the memory settle."""
    sees, grid = isinstance(model.perception, FeatureMap), None
    if sees and _item(model, picture) is None:
        picture = grid = read_picture(picture)
    labels, inputs = shown(model, picture) if grid is None else ([""], _seen(model, grid[None]))
    if len(labels) != 1:
        raise InputError(f"Show one thing at a time, not {len(labels):,}.")
    # The order of updates depends on the seed alone, so each run extends the one before.
    runs = [model.trials(seed=seed, inputs=inputs, sweeps=0)]
    while not runs[-1].settled.all() and len(runs) <= SWEEPS:
        runs.append(model.trials(seed=seed, inputs=inputs, sweeps=len(runs)))
    nodes = pl.DataFrame(responses(model, np.arange(len(model.semantics.vectors))))
    table = pl.DataFrame({"sweep": range(len(runs))}).join(
        nodes.select("level", name="response"), how="cross", maintain_order="left_right"
    )
    overlaps = np.concatenate([run.closeness.ravel() for run in runs], dtype=float)
    said = responses(model, runs[-1].named[0])
    shape = model.perception.weights.shape[:2] if isinstance(model.perception, FeatureMap) else -1
    return Observation(
        table=table.with_columns(overlap=overlaps / model.memory.units),
        model=model,
        picture=grid,
        activity=inputs[0].reshape(shape),
        states=np.array([run.states[0, 0] for run in runs], np.int8),
        settled=bool(runs[-1].settled.all()),
        response=said["response"][0],
        level=said["level"][0],
        settings={"lesions": model.lesions},
        seed=seed,
    )


def responses(model: AttractorModel, named: Array) -> dict[str, pl.Series]:
    """The `response` and `level` for places among the hierarchy's nodes."""
    hierarchy = model.semantics.hierarchy
    levels = [hierarchy.level_names[level] for level, _ in hierarchy.nodes]
    words = pl.Series([None, *(word for _, word in hierarchy.nodes)], dtype=pl.String)
    places = pl.Series((named + 1).astype(np.uint32))
    return {"response": words[places], "level": pl.Series(["none", *levels])[places]}


def shown(model: AttractorModel, given: Any) -> tuple[list[str], Array]:
    """A label and an input to the pathway for each thing that is shown."""
    stack = isinstance(given, np.ndarray) and given.ndim == 3 and given.shape[2] > 4
    listed = isinstance(given, list | tuple) and not any(isinstance(e, int | float) for e in given)
    things = list(given) if stack or listed else [given]
    if not things:
        raise InputError("There is nothing to name.")
    items = [_item(model, thing) for thing in things]
    fresh = [thing for thing, item in zip(things, items, strict=True) if item is None]
    sees = fresh and isinstance(model.perception, FeatureMap)
    seen = iter(_seen(model, read_pictures(fresh)) if sees else ())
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


def _seen(model: AttractorModel, grids: Array) -> Array:
    assert model.perception
    return model.perception.activity(ink(grids))


def _label(thing: Any) -> str | None:
    named = isinstance(thing, str | os.PathLike)
    return os.fsencode(thing).decode(errors="replace") if named else None


def _is_table(thing: Any) -> bool:
    return bool(_label(thing)) or hasattr(thing, "columns") or isinstance(thing, dict)


def _item(model: AttractorModel, thing: Any) -> int | None:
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
