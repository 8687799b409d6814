"""One trial, watched sweep by sweep, and what the model then knows of the picture."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from semory.attractor.hopfield import SWEEPS
from semory.attractor.model import AttractorModel
from semory.attractor.perception import map_of
from semory.core.arrays import Array
from semory.core.errors import InputError
from semory.core.result import Result
from semory.files.pictures.grids import read_picture
from semory.tables.roles import Given
from semory.tasks.knowledge import ask, facts_for, knowledge, sources
from semory.tasks.naming import responses
from semory.tasks.stimuli import item_named, stimuli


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
        return sources(self.model, self.states[-1])

    def ask(self, query: str, facts: Any = None, find: str | None = None) -> Result:
        """Ask about what was shown, which the query calls `?it`: `has(?it, ?what)`.

        The table has `answer`, `strength` from 0 to 1, and `known`, for a strength above a half.
        `facts` is a network, or anything that `read_facts` takes. A model of norms answers from its
        own features by default, and any other from `bundled_facts()`.
        """
        table = ask(self.sources(), query, facts_for(self.model, facts), find)
        return Result(table=table, settings={"query": query}, seed=self.seed)

    def knowledge(self, facts: Any = None) -> Result:
        """Ask about every relation: `relation`, `answer`, `strength` and `known`."""
        return Result(table=knowledge(self.sources(), facts_for(self.model, facts)), seed=self.seed)


def observe(
    model: AttractorModel,
    picture: Any,
    seed: int = 0,
    *,
    columns: Given = None,
    encoding: str | None = None,
) -> Observation:
    """Show one picture, as for `name`, and watch the memory settle."""
    feature_map, inputs = map_of(model.perception), stimuli(model, picture, columns, encoding)[1]
    if len(inputs) != 1:
        raise InputError(f"Show one thing at a time, not {len(inputs):,}.")
    grid = read_picture(picture) if feature_map and item_named(model, picture) is None else None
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
    shape = feature_map.weights.shape[:2] if feature_map else -1
    return Observation(
        table=table.with_columns(overlap=overlaps / model.memory.units),
        model=model,
        picture=grid,
        activity=inputs[0].reshape(shape),
        states=np.array([run.states[0, 0] for run in runs], float if model.lexicon else np.int8),
        settled=bool(runs[-1].settled.all()),
        response=said["response"][0],
        level=said["level"][0],
        settings={"lesions": model.lesions},
        seed=seed,
    )
