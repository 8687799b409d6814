"""Work out just the derived facts that some questions need: tabling, a set of rows at a time.

A *question* gives some of a predicate's arguments. A table holds the questions that give the same
places, with their answers. A body that calls a goal of its own circle leaves its rows *waiting* on
that goal's table. New rows meet the answers so far, and new answers meet the rows so far, so each
pair meets once (semi-naive evaluation). Nothing is added twice, so cycles end.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from semory.core.arrays import I32, I64
from semory.core.errors import LimitError
from semory.multichannel.query.bindings import QUERY, Bindings, size, stacked
from semory.multichannel.query.budget import Budget
from semory.multichannel.query.joins import Joins, Reasoning
from semory.multichannel.query.matches import Columns, Matches
from semory.multichannel.query.pattern import ANY, Predicate
from semory.multichannel.query.rules.plans import Body, Plans, Stage
from semory.multichannel.query.rules.row_sets import Lists, RowSet, matrix

DEEPEST = 60
"""How many circles may be at work at once, each for the one before."""
NEVER = 1 << 62


class _Table:
    def __init__(self, predicate: Predicate, given: tuple[int, ...], budget: Budget) -> None:
        self.predicate, self.given = predicate, given
        self.open = [place for place in range(predicate.arity) if place not in given]
        self.questions, self.answers = RowSet(len(given)), RowSet(predicate.arity)
        self.by_question = Lists(budget)
        self.firsts: list[_Step] = []
        self.waiting: list[_Step] = []
        self.times: list[tuple[int, int]] = []
        """The number of the first answer that came at each time, and that time."""


@dataclass(eq=False)
class _Step:
    """One stage of one body, at work for one table."""

    table: _Table
    body: Body
    stage: Stage
    joins: Joins
    next: "_Step | None"
    callee: _Table | None = None
    rows: RowSet = field(init=False)
    by_question: Lists = field(init=False)


@dataclass
class _Agenda:
    """The work that is left. It is gathered by step and by table, as large sets cost least."""

    rows: dict[_Step, list[Bindings]] = field(default_factory=dict)
    answers: dict[_Table, list[I32]] = field(default_factory=dict)

    def add(self, step: _Step, rows: Bindings) -> None:
        if size(rows):
            self.rows.setdefault(step, []).append(rows)

    def answer(self, table: _Table, columns: list[I32]) -> None:
        self.answers.setdefault(table, []).append(matrix(columns, len(columns[0])))


class Tables:
    """All that one batch has derived."""

    def __init__(
        self, plans: Plans, reasoning: Reasoning, stored: Callable[[int, Columns, int], Matches]
    ) -> None:
        self.plans, self.reasoning, self.budget = plans, reasoning, reasoning.budget
        self._stored = stored
        self._tables: dict[Predicate, dict[tuple[int, ...], _Table]] = {}
        self._clock = itertools.count()

    def matches(self, predicate: Predicate, given: Columns, count: int) -> Matches:
        """Every answer to each of `count` questions."""
        table = self._table(predicate, tuple(given))
        agenda = _Agenda()
        self.budget.depth += 1
        try:
            if self.budget.depth > DEEPEST:
                raise LimitError(f"Rules may rest on other rules {DEEPEST} deep at most.")
            questions = self._ask(table, matrix(list(given.values()), count), agenda)
            self._work_off(agenda)
        except BaseException:
            self._tables.clear()  # Some questions are marked as asked, and lack answers.
            raise
        finally:
            self.budget.depth -= 1
        if count == table.questions.count == 1:  # Every answer is to this question.
            facts = table.answers.rows
            return Matches(
                np.zeros(len(facts), np.int64), {at: facts[:, at].copy() for at in table.open}
            )
        parents, answers = table.by_question.under(questions)
        return Matches(parents, {at: table.answers.rows[answers, at] for at in table.open})

    def times(self, predicate: Predicate, facts: I32) -> I64:
        """When each fact was first derived. Its premises in the same circle all came sooner."""
        earliest = np.full(len(facts), NEVER)
        for table in self._tables.get(predicate, {}).values():
            numbers = table.answers.find(facts)
            firsts, times = np.array([*table.times, (NEVER, NEVER)]).T
            earliest = np.minimum(earliest, times[firsts.searchsorted(numbers, "right") - 1])
        return earliest

    def _work_off(self, agenda: _Agenda) -> None:
        while agenda.rows or agenda.answers:
            while agenda.rows:
                step = next(iter(agenda.rows))
                self._run(step, stacked(agenda.rows.pop(step)), agenda)
            answers, agenda.answers = agenda.answers, {}
            for table, facts in answers.items():
                self._answer(table, np.concatenate(facts), agenda)

    def _table(self, predicate: Predicate, given: tuple[int, ...]) -> _Table:
        tables = self._tables.setdefault(predicate, {})
        if given not in tables:
            table = _Table(predicate, given, self.budget)
            for body, stages in self.plans.plans(predicate, given):
                step, joins = None, Joins(self.reasoning, body.query)
                for stage in reversed(stages):
                    step = _Step(table, body, stage, joins, step)
                table.firsts += [step] if step else []
            tables[given] = table
        return tables[given]

    def _ask(self, table: _Table, questions: I32, agenda: _Agenda) -> I32:
        """Number some questions, and start every body on those that are new."""
        numbers, new = table.questions.add(questions)
        if len(new):
            given = dict(zip(table.given, np.ascontiguousarray(new.T), strict=True))
            if table.predicate.name == ANY:
                parents, found, _ = self._stored(table.predicate.arity - 1, given, len(new))
                found |= {at: nodes[parents] for at, nodes in given.items()}
                agenda.answer(table, [found[at] for at in sorted(found)])
            for step in table.firsts:
                start = {QUERY: np.zeros(len(new), np.int32)}
                agenda.add(step, step.joins.unified(start, step.body.head, given)[0])
        return numbers

    def _run(self, step: _Step, rows: Bindings, agenda: _Agenda) -> None:
        (parts, keep, call), joins = step.stage, step.joins
        self.budget.spend(size(rows))
        if parts:
            rows = joins.solve(rows, parts, keep)
        if not size(rows):
            return
        if call is None:
            agenda.answer(step.table, [joins.nodes(rows, channel) for channel in step.body.head])
            return
        if step.callee is None:
            bound = joins.sources.union(keep)
            given = tuple(at for at, channel in enumerate(call.arguments) if channel in bound)
            step.callee = self._table(call.predicate, given)
            step.rows, step.by_question = RowSet(len(keep)), Lists(self.budget)
            step.callee.waiting.append(step)
        _, new = step.rows.add(matrix([rows[channel] for channel in keep], size(rows)))
        rows = _bindings(keep, new)
        asked = [joins.nodes(rows, call.arguments[at]) for at in step.callee.given]
        questions = self._ask(step.callee, matrix(asked, len(new)), agenda)
        step.by_question.add(questions)
        parents, answers = step.callee.by_question.under(questions)
        self._resume(step, new[parents], step.callee.answers.rows[answers], agenda)

    def _answer(self, table: _Table, facts: I32, agenda: _Agenda) -> None:
        before = table.answers.count
        _, new = table.answers.add(facts)
        if len(new):
            table.times.append((before, next(self._clock)))
            questions = table.questions.find(new[:, list(table.given)])
            table.by_question.add(questions)
            for step in table.waiting:
                parents, rows = step.by_question.under(questions)
                self._resume(step, step.rows.rows[rows], new[parents], agenda)

    def _resume(self, step: _Step, rows: I32, answers: I32, agenda: _Agenda) -> None:
        """Pass waiting rows on to the next stage, each with an answer to its question."""
        if len(rows) and step.stage.call and step.callee and step.next:
            found = {at: answers[:, at].copy() for at in step.callee.open}
            more = step.joins.unified(
                _bindings(step.stage.keep, rows), step.stage.call.arguments, found
            )
            agenda.add(step.next, more[0])


def _bindings(channels: tuple[int, ...], rows: I32) -> Bindings:
    columns = dict(zip(channels, np.ascontiguousarray(rows.T), strict=True))
    return {QUERY: np.zeros(len(rows), np.int32), **columns}
