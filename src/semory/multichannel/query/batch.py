"""Answer a batch of queries of one shape, by the method that the option `rule` names.

exact    just the true answers
graded   the true answers, then near misses by conditions met, then by activation
spread   whatever spreading activation reaches, by activation alone, as in the paper
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np

from semory.core.arrays import F64, I32, I64, Mask
from semory.core.checks import one_of, whole
from semory.core.errors import InputError, LimitError, QueryError, notice
from semory.multichannel.query import conditions
from semory.multichannel.query.bindings import QUERY, Bindings, distinct, size, take, without
from semory.multichannel.query.closeness import close_misses
from semory.multichannel.query.inferred import Learned
from semory.multichannel.query.joins import Joins
from semory.multichannel.query.medium import Medium, empty_medium, medium_of, stimulus_of
from semory.multichannel.query.queries import Queries
from semory.multichannel.query.ranking import (
    Scored,
    activation_at,
    bounds_of,
    leaders,
    places_in,
    ranked,
    scores_at,
    together,
)
from semory.multichannel.query.solver import reasoner_of
from semory.multichannel.spreading.propagation import check_cycles
from semory.multichannel.spreading.stimulus import Reached
from semory.multichannel.store.long_term import Store

AskMethod = Literal["graded", "exact", "spread"]

_ALL = 1 << 40


@dataclass(frozen=True)
class AskSettings:
    """How queries are answered. `top=0` lists every answer."""

    rule: AskMethod = "graded"
    cycles: int = 10
    top: int = 10
    new: bool = False
    """Whether the exact answers are left out."""

    def __post_init__(self) -> None:
        one_of(self.rule, "rule", get_args(AskMethod))
        whole(self.top, "top", 0)
        check_cycles(self.cycles)
        if self.new and self.rule == "exact":
            raise InputError(
                "new leaves out the exact answers, and the rule 'exact' has no others."
            )


class Ranked(NamedTuple):
    """The answers to some queries, in order."""

    queries: Queries
    answers: Scored
    ranks: I32
    unlisted: int = 0
    """How many exact answers `top` left out."""

    @property
    def exact(self) -> Mask:
        exact: Mask = self.answers.met_sets == conditions.full_set(self.queries.pattern)
        return exact


class Batch:
    """The work of answering one batch."""

    def __init__(
        self, store: Store, learned: Learned | None, queries: Queries, settings: AskSettings
    ) -> None:
        self.store, self.learned = store, learned if settings.rule == "graded" else None
        self.queries, self.settings = queries, settings
        self.reasoner = reasoner_of(store)
        self.joins = Joins(self.reasoner, queries)
        self.pattern, self.find = queries.pattern, queries.find
        self.top = min(settings.top or _ALL, _ALL)
        self.full = conditions.full_set(self.pattern)

    def run(self) -> Ranked:
        if not self.settings.new:
            return self._all()
        exact = self.joins.solve(self.joins.start(), self.pattern.parts, self.find)
        top = self.top
        self.top += int(np.diff(bounds_of(exact, len(self.queries))).max())
        found = self._all()
        new = found.answers.take(np.flatnonzero(~found.exact))
        grades = -found.ranks[~found.exact].astype(np.int64)
        return Ranked(self.queries, *ranked(new, grades, top))

    def _all(self) -> Ranked:
        method = self.settings.rule
        if method == "spread" and self.find:
            answers = self._spread()
            return Ranked(self.queries, *ranked(answers, np.zeros_like(answers.met_sets), self.top))
        exact = self.joins.solve(self.joins.start(), self.pattern.parts, self.find)
        for message in self.reasoner.notices.values():
            notice(message)
        bounds = bounds_of(exact, len(self.queries))
        lacking = self.top - np.diff(bounds)  # How many more answers each query has room for.
        unlisted = int(-np.minimum(lacking, 0).sum())
        if method == "exact" and self.find:
            first = self._first(exact, bounds)
            return Ranked(self.queries, first, np.ones(len(first.scores), np.int32), unlisted)
        if self.learned:
            answers = together(
                [self._first(exact, bounds), self._likely(self.learned, exact, lacking)]
            )
            grades = (answers.met_sets == self.full).astype(np.int64)
        else:
            graded = self._graded_rows if len(self.find) > 1 else self._graded
            answers = graded(exact, lacking) if self.find else self._yes_or_no(exact)
            grades = conditions.met(answers.met_sets)
        if self.pattern.tests and self.find:
            answers, grades = self._with_close_misses(answers, grades, exact, lacking)
        return Ranked(self.queries, *ranked(answers, grades, self.top), unlisted)

    def _exact(self, rows: Bindings, scores: F64 | None = None) -> Scored:
        count = size(rows)
        return Scored(rows, np.full(count, self.full), np.ones(count) if scores is None else scores)

    def _first(self, exact: Bindings, bounds: I64) -> Scored:
        if size(exact) <= self.top:
            return self._exact(exact)
        within = np.arange(size(exact)) - bounds[exact[QUERY]]
        return self._exact(take(exact, (within < self.top).nonzero()[0]))

    def _yes_or_no(self, exact: Bindings) -> Scored:
        false = take(self.joins.start(), without(self.joins.start(), exact))
        no = Scored(false, self._largest_sets(false), np.zeros(size(false)))
        return together([self._exact(exact), no])

    def _with_close_misses(
        self, answers: Scored, grades: I64, exact: Bindings, lacking: I64
    ) -> tuple[Scored, I64]:
        """Put the answers that fail just a comparison next after the exact and the likely ones."""
        is_exact = answers.met_sets == self.full
        is_likely = (answers.scores >= 0.5) & (self.learned is not None)
        if not self.pattern.constants:  # Nothing is active, and nothing comes closer than these.
            answers.scores[is_exact] = 1
        try:
            start = take(self.joins.start(), np.flatnonzero(lacking > 0))
            close = close_misses(self.joins, self.reasoner.terms, start, exact)
        except LimitError as error:
            self._drop_near_misses(error)
            return answers, grades
        close = close.take(without(close.rows, take(answers.rows, np.flatnonzero(is_likely))))
        others = without(answers.rows, close.rows)
        grades = np.where(is_exact | is_likely, 2 * _ALL + is_exact, grades)[others]
        close_grades = np.full(size(close.rows), _ALL)
        if self.learned:  # Here a score is a probability, so closeness shows only in the order.
            close_grades += np.unique(close.scores, return_inverse=True)[1]
            close = close._replace(scores=scores_at(answers, close.rows))
        return together([answers.take(others), close]), np.r_[grades, close_grades]

    @cached_property
    def _medium(self) -> Medium:
        stimulus = stimulus_of(self.queries)
        try:
            return medium_of(self.joins, stimulus)
        except LimitError as error:
            if self.settings.rule == "spread":
                raise
            self._drop_near_misses(error)
            return empty_medium(self.joins, stimulus)

    def _activation(self, channel: int) -> Reached:
        return self._medium.spread(self.settings.cycles, channel)

    def _places_in(self, reached: Reached, rows: Bindings, channel: int) -> I64:
        terms = self.store.graph.nodes if self.queries.stored else len(self.reasoner.terms)
        return places_in(reached, rows, channel, terms)

    def _rows_at(self, reached: Reached, places: I64) -> Bindings:
        query = (reached.bounds.searchsorted(places, "right") - 1).astype(np.int32)
        return {QUERY: query, self.find[0]: reached.nodes[places]}

    def _spread(self) -> Scored:
        if not self.pattern.constants:
            raise QueryError("The rule 'spread' needs a name in the query, as a source.")
        everyone = np.full(len(self.queries), self.top)
        if len(self.find) > 1:
            exact = self.joins.solve(self.joins.start(), self.pattern.parts, self.find)
            return self._graded_rows(exact, np.full_like(everyone, _ALL))
        reached = self._activation(self.find[0])
        places = leaders(reached.bounds, reached.activation, everyone)
        rows = self._rows_at(reached, places)
        if conditions.ceiling(self.pattern, self.find[0]):
            met_sets = conditions.largest_sets(self.joins, rows)
        else:
            met_sets = self.joins.satisfied(rows, self.pattern.parts) * self.full
        return Scored(rows, met_sets, reached.activation[places])

    def _graded(self, exact: Bindings, lacking: I64) -> Scored:
        """With one answer variable: the most active exact answers, and then near misses."""
        reached = self._activation(self.find[0])
        places = self._places_in(reached, exact, self.find[0])
        answers = self._exact(exact, activation_at(reached, places))
        wanted = np.full_like(lacking, self.top)
        answers = answers.take(leaders(bounds_of(exact, len(lacking)), answers.scores, wanted))
        if lacking.max() <= 0:
            return answers
        reached.activation[places[places >= 0]] = -1
        try:
            return together([answers, self._near_misses(reached, lacking)])
        except LimitError as error:
            self._drop_near_misses(error)
            return answers

    def _near_misses(self, reached: Reached, lacking: I64) -> Scored:
        """Try the most active nodes first: if they meet all they could, no others can pass them."""
        ceiling = conditions.ceiling(self.pattern, self.find[0])

        def judged(wanted: I64) -> Scored:
            places = leaders(reached.bounds, reached.activation, wanted)
            rows = self._rows_at(reached, places)
            met_sets = (
                conditions.largest_sets(self.joins, rows) if ceiling else np.zeros_like(places)
            )
            return Scored(rows, met_sets, reached.activation[places])

        misses = judged(lacking)
        query = misses.rows[QUERY]
        beatable = np.bincount(
            query[conditions.met(misses.met_sets) < ceiling], minlength=len(lacking)
        )
        again = (beatable > 0) & (np.diff(reached.bounds) > lacking)
        if not again.any():
            return misses
        rest = judged(again * _ALL)
        merit = conditions.met(rest.met_sets) * (rest.scores.max() + 1) + rest.scores
        rest = rest.take(leaders(bounds_of(rest.rows, len(lacking)), merit, lacking))
        return together([misses.take(np.flatnonzero(~again[query])), rest])

    def _graded_rows(self, exact: Bindings, lacking: I64) -> Scored:
        """With several answer variables, a row's score is the mean of its nodes' activations."""
        answers = self._exact(exact)
        try:
            levels = conditions.levels(self.joins, self.joins.start())
            for level, met_sets in levels if lacking.max() > 0 else ():
                scored = Scored(level, met_sets, np.zeros(size(level)))
                fresh = scored.take(without(level, answers.rows))
                answers = together([answers, fresh])
                lacking = lacking - np.bincount(fresh.rows[QUERY], minlength=len(lacking))
                if lacking.max() <= 0:
                    break
        except LimitError as error:
            self._drop_near_misses(error)
        total = np.zeros(size(answers.rows))
        for channel in self.find:
            reached, (nodes, which) = self._activation(channel), distinct(answers.rows, [channel])
            places = self._places_in(reached, nodes, channel)
            total += activation_at(reached, places)[which]
        return answers._replace(scores=total / len(self.find))

    def _likely(self, learned: Learned, exact: Bindings, lacking: I64) -> Scored:
        """The answers that link prediction finds likeliest, in place of near misses."""
        bounds = bounds_of(exact, len(lacking))
        found = [self._exact(take(exact, bounds[:0]))]
        for query in np.flatnonzero(lacking > 0 if self.find else np.diff(bounds) == 0):
            known = [exact[channel][bounds[query] : bounds[query + 1]] for channel in self.find]
            try:
                nodes, scores = learned.likely(
                    self.store,
                    self.queries[query : query + 1],
                    np.array(known, np.int32).reshape(
                        len(known), bounds[query + 1] - bounds[query]
                    ),
                    int(lacking[query]) if self.settings.top else None,
                )
            except LimitError:
                if self.queries.stored:
                    raise
                notice("Inferred answers are left out, as they are too much work. No exact one is.")
                continue
            rows = {QUERY: np.full(len(scores), query, np.int32)}
            rows.update(zip(self.find, nodes, strict=True))
            found.append(Scored(rows, np.zeros(len(scores), np.int64), scores))
        likely = together(found)
        likely = likely.take(leaders(bounds_of(likely.rows, len(lacking)), likely.scores, lacking))
        if len(self.find) == 1 and not conditions.ceiling(self.pattern, self.find[0]):
            return likely
        return likely._replace(met_sets=self._largest_sets(likely.rows))

    def _largest_sets(self, rows: Bindings) -> I64:
        """What inexact answers meet. Without its neighbours, a goal may be too large to try."""
        try:
            return conditions.largest_sets(self.joins, rows)
        except LimitError:
            if len(self.queries) > 1 or self.queries.stored:
                raise
            notice("The conditions that inexact answers meet are too much work to count.")
            return np.zeros(size(rows), np.int64)

    def _drop_near_misses(self, error: LimitError) -> None:
        if len(self.queries) > 1:
            raise error  # The batch is halved and tried again.
        notice("Some near misses are left out, as there are too many to rank. No exact answer is.")
