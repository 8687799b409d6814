"""Queries of one shape, with their names as the numbers of one network."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from semory.core.arrays import I32
from semory.core.errors import QueryError, listing, suggestion
from semory.multichannel.query.pattern import STORED, Pattern, bound_by, channels_of, tests_in
from semory.multichannel.query.scale import Scale, scale_of_operands
from semory.multichannel.query.terms import RELATION, Terms, terms_of
from semory.multichannel.store.long_term import Store
from semory.multichannel.store.names import Fits
from semory.multichannel.store.propositions import Relation

Find = str | Sequence[str] | None


@dataclass(frozen=True, eq=False)
class Queries:
    """One or more queries that share a pattern."""

    pattern: Pattern
    values: I32
    """A column for each query. A relation that has no such links in the network is -1."""
    numbers: I32
    """Each query's place in its batch."""
    find: tuple[int, ...] = ()
    """The channels of the answer variables."""
    operands: Scale | None = None
    """The names in comparisons. The values hold places on this scale."""
    stored: bool = True
    """Whether they have no goal, and every source is a node."""

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, which: slice) -> "Queries":
        values, numbers = self.values[:, which], self.numbers[which]
        return Queries(self.pattern, values, numbers, self.find, self.operands, self.stored)

    def source(self, channel: int) -> I32:
        """For each query, the node that is the source on a constant's channel."""
        nodes: I32 = self.values[self.pattern.constants[channel][0]]
        return nodes

    def finding(self, find: Find) -> "Queries":
        """The same queries, with these answer variables."""
        channels = _answer_channels(
            self.pattern, find if isinstance(find, str | None) else " ".join(find)
        )
        return Queries(
            self.pattern, self.values, self.numbers, channels, self.operands, self.stored
        )


def queries_of(
    store: Store,
    pattern: Pattern,
    names: list[Sequence[str]],
    numbers: I32,
    derived_at: Mapping[int, Fits],
) -> Queries:
    """Queries from the names at each place of their pattern. An unknown name is an error.

    `derived_at` tells namesakes apart on the channels that are arguments of derived relations.
    """
    values = np.zeros((pattern.rows, len(numbers)), np.int32)
    derived = {goal.relation for goal in pattern.goals if goal.predicate.name != STORED}
    for row, form in pattern.relations.items():
        place = int(form.predicate)
        roles: Sequence[int | str] = [form.role] * len(numbers)
        if isinstance(form.role, str):
            roles = names[int(form.role)]
        written = list(zip(names[place], roles, strict=True))
        meant = {
            pair: (_stored if row in derived else Store.relation)(
                store, Relation(pair[0], form.arity, form.use, pair[1])
            )
            for pair in dict.fromkeys(written)
        }
        values[row] = [meant[pair][0] for pair in written]
        if form.arity == 1:  # The predicate is also a feature node, spelt as the network does.
            names[place] = [RELATION * (row in derived) + meant[pair][1] for pair in written]
    for channel, (row, place) in pattern.constants.items():
        kinds = _kinds_at(pattern, values, channel)
        if store.rules:
            values[row] = terms_of(store).named(names[place], kinds, derived_at.get(channel))
        else:
            values[row] = store.nodes_named(names[place], kinds)
    operands = None
    if pattern.operands:
        operands = _operands(terms_of(store), pattern, names, values, derived_at)
    sources = [row for row, _ in pattern.constants.values()]
    stored = not (pattern.goals or (store.rules and (values[sources] >= len(store.nodes)).any()))
    return Queries(pattern, values, numbers, (), operands, stored)


def query_of_rule(terms: Terms, pattern: Pattern, names: list[str]) -> Queries:
    """The body of a rule as one query. Rules may come before facts, so no name is unknown."""
    values, features = np.zeros((pattern.rows, 1), np.int32), {}
    for row, form in pattern.relations.items():
        place = int(form.predicate)
        role = names[int(form.role)] if isinstance(form.role, str) else form.role
        wanted = form._replace(predicate=names[place], role=role)
        values[row], name = _stored(terms.store, wanted)
        features[place] = max(terms.store.nodes.find([name])[0], 0)
    for channel, (row, place) in pattern.constants.items():
        kinds = _kinds_at(pattern, values, channel)
        values[row] = features[place] if place in features else terms.named([names[place]], kinds)
    columns: list[Sequence[str]] = [[name] for name in names]
    operands = _operands(terms, pattern, columns, values, {}, strict=False)
    return Queries(pattern, values, np.zeros(1, np.int32), (), operands, stored=False)


def role_named(store: Store, name: str) -> Relation | None:
    """The role of a many-place relation that learned rules write as `gave.1` or `gave.time`."""
    stated = (form for form in store.forms if form.use == "stated" and "." in name)
    return next((form for form in stated if f"{form.predicate}.{form.role}" == name), None)


def _stored(store: Store, wanted: Relation) -> tuple[int, str]:
    """As `Store.relation`, but -1 for a relation that no fact has."""
    wanted = wanted._replace(predicate=wanted.predicate.removeprefix(STORED))
    if wanted.predicate not in store.predicates:
        role = role_named(store, wanted.predicate) if wanted.arity == 2 else None
        return store.relation(role) if role else (-1, wanted.predicate)
    try:
        return store.relation(wanted)
    except QueryError:
        return int(store.relations.find([wanted.name])[0]), wanted.predicate


def _kinds_at(pattern: Pattern, values: I32, channel: int) -> I32:
    """For each query, the kind of link that starts at a channel. Negative if it is not known."""
    if channel not in pattern.ends:
        return np.full(values.shape[1], -1, np.int32)
    row, end = pattern.ends[channel]
    kinds: I32 = 2 * values[row] + end
    return kinds


def _operands(
    terms: Terms,
    pattern: Pattern,
    names: list[Sequence[str]],
    values: I32,
    derived_at: Mapping[int, Fits],
    strict: bool = True,
) -> Scale:
    """The names in the comparisons. Each means what it would in the place of its variable.

    If `strict`, an unknown name that is tested for equality is an error.
    """
    places: dict[tuple[str, int, int], int] = {}
    for row, operand in pattern.operands.items():
        kinds = _kinds_at(pattern, values, operand.channel).tolist()
        written = zip(names[operand.place], kinds, strict=True)
        values[row] = [places.setdefault((name, row, kind), len(places)) for name, kind in written]
    keys = list(places)

    def term_at(place: int) -> int:
        name, row, kind = keys[place]
        channel = pattern.operands[row].channel
        if channel in pattern.relation_channels and terms.relations.matches(name):
            return terms.relation_named(name)
        if strict or terms.store.nodes.matches(name) or terms.others.matches(name):
            return int(terms.named([name], np.array([kind], np.int32), derived_at.get(channel))[0])
        return -1

    spelt = [(name, pattern.operands[row].operator) for name, row, _ in keys]
    return scale_of_operands(terms, spelt, term_at)


@functools.lru_cache(maxsize=1024)
def _answer_channels(pattern: Pattern, find: str | None) -> tuple[int, ...]:
    variables, names = pattern.variables, _answer_variables(pattern, find)
    for name in names:
        if name not in variables:
            hint = suggestion(name, variables)
            raise QueryError(f"The query has no variable ?{name} outside a 'not'.{hint}")
        if variables[name] not in bound_by(pattern.parts):
            raise QueryError(f"?{name} must be in every alternative of its 'or'.")
    return tuple(variables[name] for name in names)


def _answer_variables(pattern: Pattern, find: str | None) -> list[str]:
    if find is not None:
        words = find.replace(",", " ").split()
        return list(dict.fromkeys(word.removeprefix("?") for word in words))
    names = [name for name in pattern.variables if not name.startswith("_")]
    private = [name for name in pattern.private if not name.startswith("_")]
    if private and not names:
        raise QueryError(
            f"?{private[0]} is only under a 'not'. Add a condition that says what it is, "
            f"or write ?_{private[0]} to ask yes or no."
        )
    if len(names) <= 1:
        return names
    channels = pattern.variables
    things = [name for name in names if channels[name] not in pattern.relation_channels]
    if len(things) <= 1:  # A relation that two atoms share, as in an analogy, is no answer.
        uses = [goal.arguments[0] for goal in pattern.goals]
        return [n for n in names if n in things or uses.count(channels[n]) == 1] or names
    # Nor is a value that is there to be ordered or fixed, as ?y is in `born(?x, ?y), ?y > 1990`.
    ordered = channels_of(test for test in tests_in(pattern.parts) if test.operator[0] in "<>")
    fixed = {each.channel for each in pattern.operands.values() if each.operator == "="}
    for tested in (ordered, ordered | fixed):
        if len(others := [name for name in things if channels[name] not in tested]) == 1:
            return others
    raise QueryError(
        f"The query has the variables {listing(names)}. "
        f"Say which to find, as in --find {things[-1]} or --find {','.join(names)}."
    )
