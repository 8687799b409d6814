"""Answer queries in batches, and present the answers."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from semory.core.arrays import I32, Array
from semory.core.checks import whole
from semory.core.errors import InputError, LimitError
from semory.core.result import Result
from semory.core.threads import each, worker_count
from semory.core.upward import above
from semory.multichannel.notation.syntax import quote
from semory.multichannel.query.activation import Activation, activate
from semory.multichannel.query.batch import AskSettings, Batch, Ranked
from semory.multichannel.query.bindings import QUERY
from semory.multichannel.query.conditions import met
from semory.multichannel.query.explanation import Explainer, Explanation
from semory.multichannel.query.inferred import Learned
from semory.multichannel.query.lookup import look_up
from semory.multichannel.query.queries import Find, Queries
from semory.multichannel.query.terms import shown, terms_of
from semory.multichannel.store.long_term import Store

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ANSWERS = 20_000_000
_UNCLEAR = '[,"]'
_FEW_ROWS = 30
"""Polars takes so few rows sooner from a list than from an array."""
_EXACT_BATCH = 4_096
_SPREAD_BATCH = 128
_NODES_IN_A_BATCH = 16_000_000  # If activation reached every node; this bounds the memory.


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Answers(Result):
    """Ranked answers: `query`, `rank`, `answer`, `exact`, `met`, `score`.

    With several answer variables, `answer` lists them and each also has a column, such as `?x`.
    With none, it is `yes` or `no`. A learned network says `likely` or `unlikely` in place of `no`.
    Where the network has labels, the last columns give them: `label`, or `x_label` for each `?x`.
    """

    queries: tuple[str, ...]
    """The queries, which the column `query` counts from 1."""
    unlisted: int
    """How many exact answers `top` left out."""
    errors: dict[int, InputError] = field(default_factory=dict)
    """With `keep_going`, the error of each query that was not answered, by its number."""
    _store: Store = field(repr=False)
    _learned: Learned | None = field(repr=False)
    _batches: list[Ranked] = field(repr=False)

    @functools.cached_property
    def explanations(self) -> tuple[Explanation, ...]:
        """An explanation for each row of the table."""
        return tuple(self._explained(self.table.height))

    def explanation(self, row: int) -> Explanation:
        """The explanation of one row, counted from 0, without the work for the others."""
        row = whole(row, "row", 0, self.table.height - 1)
        return next(self._explained(row + 1, start=row))

    def explained(self, joined: bool = False) -> pl.DataFrame:
        """The table with each explanation's parts as columns: lists, or `joined` by semicolons."""
        parts = {
            part: [list(map(str, getattr(why, part))) for why in self.explanations]
            for part in ("facts", "fails", "against", "route", "reasons")
        }
        if self._store.rules:
            parts["derivations"] = [list(map(str, why.derivations)) for why in self.explanations]
        if self._store.glossary.has_labels:
            labels = (why.labels.items() for why in self.explanations)
            parts["labels"] = [[f"{name} = {label}" for name, label in each] for each in labels]
        lists = pl.DataFrame(parts, schema=dict.fromkeys(parts, pl.List(pl.String)))
        return self.table.hstack(lists.select(pl.all().list.join("; ")) if joined else lists)

    def activation(self, query: int = 1) -> Activation:
        """How activation spreads for one query, on each channel and at each cycle."""
        asked, _, _ = self._answered(query)
        return activate(self._store, asked, {}, self.settings.cycles, every_cycle=True)

    def plot(self, top: int = 5) -> "Figure":
        """Draw the first answers, and the facts that join them to the query's names."""
        count = min(top, self.table.height)
        first = self.table.head(count), list(self._explained(count))
        figure: Figure = above("report.asking").support_figure(*first)
        return figure

    def _explained(self, stop: int, start: int = 0) -> Iterator[Explanation]:
        learned = self._learned if self.settings.rule == "graded" else None
        places = self.table.head(stop).with_columns(place=pl.int_range(pl.len()).over("query"))
        for (query,), rows in places[start:].group_by("query", maintain_order=True):
            asked, batch, first = self._answered(query)
            text = self.queries[query - 1]
            explainer = Explainer(self._store, learned, asked, text, self.settings.cycles)
            for place, name in zip(rows["place"] + first, rows["answer"], strict=True):
                nodes = {c: int(batch.answers.rows[c][place]) for c in asked.find}
                yield explainer.explain(name, nodes, int(batch.answers.met_sets[place]))

    def _answered(self, query: int) -> tuple[Queries, Ranked, int]:
        """One query, its batch, and the place of its first answer there."""
        if query in self.errors:
            raise self.errors[query]
        if query - 1 not in self._places:
            raise InputError(f"query must be from 1 to {len(self.queries)}, not {query}.")
        batch, column = self._places[query - 1]
        first = int(batch.answers.rows[QUERY].searchsorted(np.int32(column)))
        return batch.queries[column : column + 1], batch, first

    @functools.cached_property
    def _places(self) -> dict[int, tuple[Ranked, int]]:
        return {
            number: (batch, column)
            for batch in self._batches
            for column, number in enumerate(batch.queries.numbers.tolist())
        }


def answer(
    store: Store,
    learned: Learned | None,
    texts: Sequence[str],
    find: Find,
    settings: AskSettings,
    workers: int | None,
    keep_going: bool = False,
) -> Answers:
    """Answer queries, with those of one shape in batches."""

    def job(queries: Queries) -> Ranked:
        return Batch(store, learned, queries, settings).run()

    batches, errors = in_batches(store, texts, find, settings, job, workers, keep_going)
    return Answers(
        table=table_of(store, batches, learned is not None and settings.rule == "graded"),
        settings=settings,
        queries=tuple(texts),
        unlisted=sum(batch.unlisted for batch in batches),
        errors=errors,
        _store=store,
        _learned=learned,
        _batches=batches,
    )


def in_batches(
    store: Store,
    texts: Sequence[str],
    find: Find,
    settings: AskSettings,
    job: Callable[[Queries], Ranked],
    workers: int | None,
    keep_going: bool,
) -> tuple[list[Ranked], dict[int, InputError]]:
    """Do a job for each batch of queries of one shape. With `keep_going`, also give the errors."""
    errors: dict[int, InputError] = {}

    def refuse(place: int, error: InputError) -> None:
        if not keep_going:
            raise type(error)(f"Query {place + 1}: " * (len(texts) > 1) + str(error)) from None
        errors[place + 1] = error

    def run(queries: Queries) -> list[Ranked]:
        # No recursion: a closure that names itself would keep the store until a full collection.
        done, waiting = [], [queries]
        while waiting:
            some = waiting.pop()
            try:
                done.append(job(some))
            except InputError as error:
                if half := len(some) // 2:
                    waiting += some[half:], some[:half]
                else:
                    refuse(int(some.numbers[0]), error)
        return done

    most = _batch_size(store, settings, len(texts), workers)
    shapes = _looked_up(store, texts, find, refuse)
    jobs = [shape[i : i + most] for shape in shapes for i in range(0, len(shape), most)]
    batches, count = [], 0
    ahead = 16 if 0 < settings.top <= 1_000 else 2  # Long lists must not pile up past the limit.
    for some in each(run, jobs, workers if len(jobs) > 1 else 1, ahead):
        batches += some
        count += sum(len(batch.ranks) for batch in some)
        if count > MOST_ANSWERS:
            raise LimitError(f"A result may have {MOST_ANSWERS:,} answers. Lower --top.")
    return batches, dict(sorted(errors.items()))


def table_of(store: Store, batches: list[Ranked], inferring: bool) -> pl.DataFrame:
    return _labelled(store, _table(store, batches, inferring))


def _batch_size(store: Store, settings: AskSettings, queries: int, workers: int | None) -> int:
    threads = worker_count(workers)
    shared_out = queries if threads == 1 else -(-queries // (2 * threads))
    if settings.rule == "exact":
        return _EXACT_BATCH
    return max(1, min(_SPREAD_BATCH, shared_out, _NODES_IN_A_BATCH // (1 + store.graph.nodes)))


def _looked_up(
    store: Store,
    texts: Sequence[str],
    find: Find,
    refuse: Callable[[int, InputError], None],
    first: int = 0,
) -> list[Queries]:
    """The queries by shape. Those at fault are found by halving, and refused in order."""
    try:
        shapes = [shape.finding(find) for shape in look_up(store, texts)]
    except InputError as error:
        if len(texts) == 1:
            refuse(first, error)
            return []
    else:
        return [replace(s, numbers=s.numbers + first) for s in shapes] if first else shapes
    half = len(texts) // 2
    earlier = _looked_up(store, texts[:half], find, refuse, first)
    return earlier + _looked_up(store, texts[half:], find, refuse, first + half)


def _labelled(store: Store, table: pl.DataFrame) -> pl.DataFrame:
    """A table of answers with the labels of their names, if the network has any."""
    if not store.glossary.has_labels:
        return table
    variables = {f"{name[1:]}_label": name for name in table.columns if name.startswith("?")}
    if not variables or any(table[name].has_nulls() for name in variables.values()):
        variables = {"label": "answer"} | variables
    columns = variables.items()
    return table.hstack([store.glossary.labels_of(table[of]).alias(name) for name, of in columns])


def _table(store: Store, batches: list[Ranked], inferring: bool) -> pl.DataFrame:
    """NumPy sorts the rows, because waking Polars' threads takes longer than a query does."""

    def joined(columns: Iterable[Array], kind: type) -> Array:
        return np.concatenate([np.empty(0, kind), *columns], dtype=kind)

    def series(label: str, column: Array, kind: type[pl.DataType]) -> pl.Series:
        column = column[order]
        return pl.Series(label, column.tolist() if len(column) <= _FEW_ROWS else column, kind)

    query = joined((b.queries.numbers[b.answers.rows[QUERY]] + 1 for b in batches), np.int32)
    order = query.argsort(kind="stable") if len(batches) > 1 else slice(None)
    texts = [_texts(store, batch, inferring) for batch in batches]
    texts = texts or [{"answer": pl.Series(dtype=pl.String)}]
    labels = dict.fromkeys(label for each in texts for label in each)
    names = {label: _column(texts, label)[order] for label in labels} if batches[1:] else texts[0]
    met_counts = joined((met(batch.answers.met_sets) for batch in batches), np.int32)
    columns = [
        series("query", query, pl.Int32),
        series("rank", joined((batch.ranks for batch in batches), np.int32), pl.Int32),
        names.pop("answer").alias("answer"),
        series("exact", joined((batch.exact for batch in batches), bool), pl.Boolean),
        series("met", met_counts, pl.Int32),
        series("score", joined((batch.answers.scores for batch in batches), float), pl.Float64),
    ]
    return pl.DataFrame(columns + [column.alias(label) for label, column in names.items()])


def _column(texts: list[dict[str, pl.Series]], label: str) -> pl.Series:
    """One column of several batches. It is null where a query has no such answer variable."""
    pieces = [
        each[label] if label in each else each["answer"].clear(len(each["answer"]))
        for each in texts
    ]
    return functools.reduce(pl.Series.append, pieces[1:], pieces[0].clone())


def _texts(store: Store, batch: Ranked, inferring: bool) -> dict[str, pl.Series]:
    """The column `answer` and, if there are several answer variables, a column for each."""
    find, rows = batch.queries.find, batch.answers.rows
    if not find:
        doubt = inferring * (2 + (batch.answers.scores >= 0.5))
        words = pl.Series(["no", "yes", "unlikely", "likely"])
        return {"answer": words[np.where(batch.exact, 1, doubt)]}
    if len(find) == 1:
        return {"answer": shown(store, rows[find[0]])}
    labels = {channel: f"?{name}" for name, channel in batch.queries.pattern.variables.items()}
    nodes = {labels[channel]: shown(store, rows[channel]) for channel in find}
    spelt = (_spelt(store, rows[channel], nodes[labels[channel]]) for channel in find)
    return {"answer": pl.select(pl.concat_str(spelt, separator=", ")).to_series(), **nodes}


def _spelt(store: Store, terms: I32, names: pl.Series) -> pl.Series:
    """Names as they stand in a list, where one that holds a comma needs its quotes."""
    if len(terms) > len(store.nodes) and not terms_of(store).text.str.contains(_UNCLEAR).any():
        return names
    unclear = names.str.contains(_UNCLEAR) & pl.Series(terms >= store.nodes.hidden)
    return names.clone().scatter(
        unclear.arg_true(), pl.Series(map(quote, names.filter(unclear)), dtype=pl.String)
    )
