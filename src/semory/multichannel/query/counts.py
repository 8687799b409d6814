"""Count a query's exact answers, in all or in groups."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from semory.core.errors import InputError, QueryError, notice
from semory.core.result import Result
from semory.multichannel.query.answers import in_batches, table_of
from semory.multichannel.query.batch import AskSettings, Ranked
from semory.multichannel.query.bindings import QUERY, distinct, size
from semory.multichannel.query.joins import Joins
from semory.multichannel.query.pattern import bound_by
from semory.multichannel.query.queries import Find, Queries
from semory.multichannel.query.ranking import Scored, ranked
from semory.multichannel.query.solver import reasoner_of
from semory.multichannel.store.long_term import Store


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Counts(Result):
    """A row for each query, or for each of its groups with the largest first: `query`, `count`.

    A group is named as in `Answers`: by `answer`, a column for each variable if there are several,
    and labels.
    """

    unlisted: int
    """How many groups `top` left out."""
    errors: dict[int, InputError] = field(default_factory=dict)
    """With `keep_going`, the error of each query that was not answered, by its number."""


def count(
    store: Store, texts: Sequence[str], find: Find, top: int, workers: int | None, keep_going: bool
) -> Counts:
    settings, find = AskSettings("exact", top=top), find or ()
    batches, errors = in_batches(
        store, texts, find, settings, lambda some: _counted(store, some, top), workers, keep_going
    )
    table = table_of(store, batches, inferring=False).rename({"score": "count"})
    table = table.drop("rank", "exact", "met").cast({"count": int})
    return Counts(
        table=table if find else table.select("query", "count"),
        settings=settings,
        unlisted=sum(batch.unlisted for batch in batches),
        errors=errors,
    )


def _counted(store: Store, queries: Queries, top: int) -> Ranked:
    """Count the distinct bindings of the variables whose names do not start with `_`."""
    pattern, reasoner = queries.pattern, reasoner_of(store)
    named = {name: c for name, c in pattern.variables.items() if not name.startswith("_")}
    for name in (name for name in named if named[name] not in bound_by(pattern.parts)):
        raise QueryError(
            f"?{name} is counted, so it must be in every alternative of its 'or'. "
            f"Write ?_{name} to leave it out."
        )
    every = tuple(dict.fromkeys((*queries.find, *named.values())))
    joins = Joins(reasoner, replace(queries, find=every))
    rows = joins.solve(joins.start(), pattern.parts, every)
    for message in reasoner.notices.values():
        notice(message)
    groups, which = distinct(rows, queries.find) if queries.find else (joins.start(), rows[QUERY])
    counts = np.bincount(which, minlength=size(groups))
    found = Scored(groups, np.zeros_like(counts), counts.astype(float))
    listed, ranks = ranked(found, counts, top or size(groups))
    return Ranked(queries, listed, ranks, size(groups) - len(ranks))
