"""How many of a query's conditions an answer meets, and which.

An answer's `met` is the size of the largest set of conditions that one binding satisfies and that
links the answer to a constant through its positive atoms. An `or` counts once. A `not` or a
comparison counts only where the set's other conditions bind the variables that it shares.

A set is held as one number: its size in the high bits, and a bit for each member. So disjoint sets
add, and the greatest number is the largest set.
"""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from semory.core.arrays import I64
from semory.core.errors import LimitError
from semory.multichannel.query.bindings import Bindings, distinct, size, stacked, take
from semory.multichannel.query.joins import Joins, components
from semory.multichannel.query.pattern import (
    MOST_CONDITIONS,
    Channels,
    Disjunction,
    Parts,
    Pattern,
    bound_by,
    channels_of,
    positive_parts,
)

ONE = 1 << MOST_CONDITIONS
_UNLINKED = -(1 << 60)
_PARENT = -2
_MOST_SETS = 5_000


@dataclass(frozen=True, eq=False)
class _Alternative:
    """One alternative of a condition."""

    parts: Parts
    binds: Channels
    needs: Channels
    """The channels that other conditions must bind for its `not`s and comparisons."""


@dataclass(frozen=True, eq=False)
class _Condition:
    as_set: int
    ways: tuple[_Alternative, ...]
    channels: Channels


@functools.lru_cache(maxsize=1024)
def full_set(pattern: Pattern) -> int:
    """The set that an exact answer meets."""
    return sum(condition.as_set for condition in _conditions(pattern))


def met(met_sets: I64) -> I64:
    """How many conditions each set holds."""
    return met_sets >> MOST_CONDITIONS


def largest_sets(joins: Joins, rows: Bindings) -> I64:
    """The largest set that each answer meets."""
    find = joins.queries.find
    if len(find) > 1:
        return _largest_sets_of_rows(joins, rows)
    conditions = _conditions(joins.queries.pattern)
    largest, linked = _best(joins, rows, conditions, frozenset(find))
    exact = met(largest) == len(conditions)
    return np.where(exact, largest, np.maximum(linked, 0)) if find else largest


@functools.lru_cache(maxsize=1024)
def ceiling(pattern: Pattern, channel: int) -> int:
    """The most conditions that an answer which is not exact could meet."""
    conditions = _conditions(pattern)
    for left_out in conditions:
        ways = [way for each in conditions if each is not left_out for way in each.ways]
        if _links(ways, pattern, (channel,)):
            return len(conditions) - 1
    return 0


def levels(joins: Joins, rows: Bindings) -> Iterator[tuple[Bindings, I64]]:
    """For several answer variables: the rows that meet all conditions but one, but two, and so on.

    The rows extend the given ones. A row may come again at a lower level.
    """
    pattern, find = joins.queries.pattern, joins.queries.find
    conditions, tried = _conditions(pattern), 0
    for count in range(len(conditions) - 1, 0, -1):
        found, marks = [], []
        for chosen in itertools.combinations(conditions, count):
            for ways in itertools.product(*(condition.ways for condition in chosen)):
                if (tried := tried + 1) > _MOST_SETS:
                    raise LimitError(
                        f"There are more than {_MOST_SETS:,} sets of conditions to try."
                    )
                if _is_whole(ways, joins.sources) and _links(list(ways), pattern, find):
                    found.append(joins.solve(rows, tuple(p for w in ways for p in w.parts), find))
                    marks.append(np.full(size(found[-1]), sum(each.as_set for each in chosen)))
        if found:
            level, which = distinct(stacked(found), find)
            best = np.zeros(size(level), np.int64)
            np.maximum.at(best, which, np.concatenate(marks))
            yield level, best


def _largest_sets_of_rows(joins: Joins, rows: Bindings) -> I64:
    best = np.zeros(size(rows), np.int64)
    for level, marks in levels(joins, rows):
        everything, which = distinct(stacked([rows, level]), joins.queries.find)
        by_row = np.zeros(size(everything), np.int64)
        by_row[which[size(rows) :]] = marks
        best = np.maximum(best, by_row[which[: size(rows)]])
        if best.all():
            break
    return best


def _best(
    joins: Joins, rows: Bindings, conditions: tuple[_Condition, ...], near: Channels
) -> tuple[I64, I64]:
    """Each row's largest set, and its largest that links a channel in `near` to a constant."""
    total, loss = np.zeros(size(rows), np.int64), np.full(size(rows), _UNLINKED)
    for group in components(conditions, joins.bound(rows)) if size(rows) else ():
        channels = frozenset().union(*(condition.channels for condition in group))
        some, which = distinct(rows, channels.intersection(rows))
        largest, linked = _best_of_group(joins, some, group, near)
        total += largest[which]
        loss = np.maximum(loss, (linked - largest)[which])
    return total, total + loss


def _best_of_group(
    joins: Joins, rows: Bindings, group: tuple[_Condition, ...], near: Channels
) -> tuple[I64, I64]:
    """Take one condition: each row either satisfies it in some way, or does without it."""
    bound = joins.bound(rows)
    first = min(group, key=lambda condition: _delay(condition, bound, near))
    rest = tuple(condition for condition in group if condition is not first)
    later = frozenset().union(*(condition.channels for condition in rest)) - joins.sources
    largest, linked = np.zeros(size(rows), np.int64), np.full(size(rows), _UNLINKED)
    numbered = rows | {_PARENT: np.arange(size(rows), dtype=np.int32)}
    for way in (way for way in first.ways if way.needs <= bound):
        more = joins.solve(numbered, way.parts, [_PARENT, *later & way.binds.union(rows)])
        attached = way.binds if way.binds & near else frozenset()
        with_it, linking = _best(joins, more, rest, near | attached - joins.sources)
        np.maximum.at(largest, more[_PARENT], with_it + first.as_set)
        linking = with_it if attached & joins.sources else linking
        np.maximum.at(linked, more[_PARENT], linking + first.as_set)
    if rest:
        short = np.flatnonzero(met(linked) < len(rest))
        without_it, linking = _best(joins, take(rows, short), rest, near)
        largest[short] = np.maximum(largest[short], without_it)
        linked[short] = np.maximum(linked[short], linking)
    return largest, linked


def _delay(condition: _Condition, bound: Channels, near: Channels) -> tuple[bool, int, int]:
    """Go outward from the answer, and leave a `not` until its variables have had their chance."""
    ways = condition.ways
    waiting = any(not way.needs <= bound for way in ways)
    apart = [not way.binds & near for way in ways]
    return waiting, any(apart) + all(apart), not condition.channels & bound


def _is_whole(ways: tuple[_Alternative, ...], sources: Channels) -> bool:
    bound = sources.union(*(way.binds for way in ways))
    return all(way.needs <= bound for way in ways)


def _links(ways: list[_Alternative], pattern: Pattern, find: tuple[int, ...]) -> bool:
    """Whether some ways tie every answer variable to a constant."""
    links = list(positive_parts(part for way in ways for part in way.parts))
    reached = frozenset(pattern.constants)
    for _ in links:
        reached |= channels_of(link for link in links if link.channels & reached)
    return reached.issuperset(find)


@functools.lru_cache(maxsize=1024)
def _conditions(pattern: Pattern) -> tuple[_Condition, ...]:
    def way(parts: Parts) -> _Alternative:
        own = channels_of(positive_parts(parts))
        return _Alternative(parts, bound_by(parts), channels_of(parts) - own)

    def ways(parts: Parts) -> tuple[_Alternative, ...]:
        either = parts[0]
        return tuple(map(way, either.alternatives if isinstance(either, Disjunction) else [parts]))

    # Among sets of one size, the one with the earlier conditions is the greater number.
    return tuple(
        _Condition(ONE + bit(place), ways(parts), channels_of(parts))
        for place, parts in enumerate(pattern.conditions)
    )


def bit(place: int) -> int:
    """The bit of a set that stands for the condition at some place in the query."""
    return ONE >> place + 1
