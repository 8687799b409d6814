"""Naming to description: a query activates concepts, and the memory settles on one."""

import functools
import operator
from typing import Any

import numpy as np
import polars as pl

from semory.attractor.lesions import Lesion
from semory.attractor.model import AttractorModel
from semory.attractor.patterns import Semantics
from semory.core.arrays import Array
from semory.core.errors import InputError, QueryError, listing, notice
from semory.core.result import Result
from semory.multichannel.notation.syntax import Formula, atom
from semory.tasks.cohort import Cohort, Scores
from semory.tasks.knowledge import facts_for
from semory.tasks.naming import responses
from semory.tasks.own_facts import IT, activation, as_fact, features_of, own_facts

_SHARPNESS = 16
_LEAST_FEATURES, _MOST_FEATURES = 2, 6


def description(cohort: Cohort) -> Scores:
    """Whether a concept is named from the few features that single it out."""
    named = cohort.think_of("description", _described(cohort.semantics)).named
    return {"exemplar": named[:, cohort.targets] == cohort.targets}


def name_described(
    model: AttractorModel, query: str | Formula | list[str], facts: Any = None, seed: int = 0
) -> Result:
    """Name what a description fits. The table has `description`, `response`, `level` and `time`.

    Args:
        model: A model of the clinical preset, intact or lesioned.
        query: One query about `?it` or several, such as `has(?it, antlers), can(?it, run)`.
        facts: A network, or anything that `read_facts` takes. By default a model of norms answers
            from its own features, and any other from `bundled_facts()`.
        seed: The seed of the noise.
    """
    queries = [str(each) for each in (query if isinstance(query, list) else [query])]
    if not queries or not all("?it" in each for each in queries):
        raise QueryError("Call what is described ?it, as in has(?it, antlers).")
    network = facts_for(model, facts)
    if not any(concept in network.nodes for concept in model.concepts):
        raise InputError("The facts say nothing of the model's concepts. Give facts of your own.")
    shares = _shares(activation(network, queries, model.concepts, cycles=2))
    met = network.ask_many(queries, "it", top=0, workers=1).table.filter("exact")
    met = met.filter(pl.col("answer").is_in(model.concepts))
    if unmet := [text for place, text in enumerate(queries, 1) if place not in met["query"]]:
        notice(f"No concept meets all of {listing(unmet)}, so the nearest cue the memory.")
    trials = Cohort(model, Lesion("memory", 0), seed=seed).think_of("description", shares)
    columns = {"description": queries, **responses(model, trials.named[0]), "time": trials.time[0]}
    return Result(table=pl.DataFrame(columns), settings={"lesions": model.lesions}, seed=seed)


@functools.lru_cache(maxsize=4)
def _described(semantics: Semantics) -> Array:
    """The share of activation that each concept's description gives to each concept."""
    (features, has), concepts = features_of(semantics), semantics.hierarchy.concepts
    facts = [as_fact(name) for name in features]
    conditions = [atom(relation, IT, value) for relation, value in facts]
    queries = [
        functools.reduce(operator.and_, (conditions[place] for place in _telling(has, concept)))
        for concept in range(len(concepts))
    ]
    return _shares(activation(own_facts(semantics), queries, concepts, cycles=1))


def _telling(has: Array, concept: int) -> list[int]:
    """Features of a concept, each the one that the fewest of the remaining rivals have."""
    own, rivals, chosen = np.flatnonzero(has[concept]), np.ones(len(has), bool), list[int]()
    while len(own) and len(chosen) < (_MOST_FEATURES if rivals.sum() > 1 else _LEAST_FEATURES):
        holders = has[:, own]
        best = np.lexsort((holders.sum(axis=0), holders[rivals].sum(axis=0)))[0]
        chosen.append(int(own[best]))
        own, rivals = np.delete(own, best), rivals & holders[:, best]
    return chosen


def _shares(reached: Array) -> Array:
    """Competition among the concepts: the most active take nearly all of one unit of activation."""
    sharp = (reached / np.maximum(reached.max(axis=1, keepdims=True), 1e-30)) ** _SHARPNESS
    return np.asarray(sharp / np.maximum(sharp.sum(axis=1, keepdims=True), 1))
