"""From the text of queries to their shapes, with their names looked up in a network."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from semory.core.errors import QueryError
from semory.multichannel.notation.parser import outline, parse_query
from semory.multichannel.notation.syntax import STEPS, quote
from semory.multichannel.notation.tokens import operand, split_steps, unquote
from semory.multichannel.query.pattern import ANY, STORED, Pattern, Predicate
from semory.multichannel.query.queries import Queries, queries_of
from semory.multichannel.query.shapes import pattern_of
from semory.multichannel.query.solver import mention_unknown_words, plans_of, reasoner_of
from semory.multichannel.store.long_term import Store
from semory.multichannel.store.names import Fits

Goals = tuple[tuple[int, Predicate], ...]


def look_up(store: Store, texts: Sequence[str]) -> list[Queries]:
    """Group queries by their shape, and look up their names."""
    groups: dict[tuple[str, ...], tuple[list[int], list[list[str]]]] = {}
    for number, text in enumerate(texts):
        between, names = outline(text)
        numbers, rows = groups.get(between) or groups.setdefault(between, ([], []))
        numbers.append(number)
        rows.append(names)
    found = []
    for between, (numbers, rows) in groups.items():
        try:
            shape = pattern_of(between)
        except QueryError:
            parse_query(texts[numbers[0]])  # A syntax error should show the user's own text.
            raise
        for goals, some, columns in _by_goals(store, shape, numbers, rows):
            pattern = pattern_of(between, goals) if goals else shape
            operands = {each.place for each in pattern.operands.values()}
            spelt = [
                _operands(column) if place in operands else _unquoted(column)
                for place, column in enumerate(columns)
            ]
            derived_at = _derived_at(store, pattern) if goals else {}
            found.append(queries_of(store, pattern, spelt, np.array(some, np.int32), derived_at))
    return found


def _by_goals(
    store: Store, shape: Pattern, numbers: list[int], rows: list[list[str]]
) -> Iterator[tuple[Goals, list[int], list[Sequence[str]]]]:
    """Split queries of one shape by which of their atoms are goals. Names come as columns."""
    columns: list[Sequence[str]] = list(zip(*rows, strict=True))
    goals_at: dict[int, list[Predicate | None]] = {}
    for place, arity in shape.plain_atoms.items():
        words = set(columns[place])
        if store.rules or any(word.endswith(STEPS) for word in words):
            meant = {word: _goal_named(store, word, arity) for word in words}
            goals_at[place] = [meant[word][1] for word in columns[place]]
            columns[place] = [meant[word][0] for word in columns[place]]
    groups: dict[tuple[Predicate | None, ...], list[int]] = {}
    for row, predicates in enumerate(zip(*goals_at.values(), strict=True)):
        groups.setdefault(predicates, []).append(row)
    for predicates, some in groups.items() or [((), [])]:
        goals = tuple((at, each) for at, each in zip(goals_at, predicates, strict=True) if each)
        if len(groups) <= 1:
            yield goals, numbers, columns
        else:
            yield goals, [numbers[i] for i in some], [[each[i] for i in some] for each in columns]


def _goal_named(store: Store, written: str, arity: int) -> tuple[str, Predicate | None]:
    """A relation's token without its `+` or `*`, and its predicate if it is a goal."""
    stem, steps = split_steps(written)
    if arity != 2 or (steps and unquote(written) in store.predicates):
        stem, steps = written, ""
    if store.rules:
        program = plans_of(store).program
        name = program.relation_named(unquote(stem), arity)
        if predicate := program.predicate(name, arity, steps):
            mention_unknown_words(store)
            return quote(name), predicate
    return stem, Predicate(STORED, 2, steps) if steps else None


def _derived_at(store: Store, pattern: Pattern) -> dict[int, Fits]:
    """For each argument of a derived relation, whether some fact of it has a node there."""

    def derives(predicate: Predicate, place: int, node: int) -> bool:
        relations, nodes = np.array([[-1], [node]], np.int32)
        return len(reasoner_of(store).matches(predicate, relations, {place: nodes}).parents) > 0

    return {
        channel: partial(derives, goal.predicate._replace(steps=""), place)
        for goal in pattern.goals
        if goal.predicate.name not in (STORED, ANY)
        for place, channel in enumerate(goal.arguments)
    }


def _operands(written: Sequence[str]) -> Sequence[str]:
    spelt = {each: operand(each) for each in set(written)}
    return list(map(spelt.__getitem__, written))


def _unquoted(written: Sequence[str]) -> Sequence[str]:
    together = "".join(written)
    return list(map(unquote, written)) if '"' in together or "“" in together else written
