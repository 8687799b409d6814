"""Queries of one shape, with their names looked up in a network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from semory.core.arrays import I32
from semory.core.errors import QueryError, listing, suggestion
from semory.multichannel.notation.parser import outline, parse_query, unquote
from semory.multichannel.query.pattern import Pattern, bound_by, pattern_of
from semory.multichannel.store.long_term import Store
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

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, which: slice) -> "Queries":
        return Queries(self.pattern, self.values[:, which], self.numbers[which], self.find)

    def source(self, channel: int) -> I32:
        """For each query, the node that is the source on a constant's channel."""
        nodes: I32 = self.values[self.pattern.constants[channel][0]]
        return nodes

    def finding(self, find: Find) -> "Queries":
        """The same queries, with these answer variables."""
        variables = self.pattern.variables
        names = _answer_variables(self.pattern, find)
        bound = bound_by(self.pattern.parts)
        for name in names:
            if name not in variables:
                hint = suggestion(name, variables)
                raise QueryError(f"The query has no variable ?{name} outside a 'not'.{hint}")
            if variables[name] not in bound:
                raise QueryError(f"?{name} must be in every alternative of its 'or'.")
        return replace(self, find=tuple(variables[name] for name in names))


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
            pattern = pattern_of(between)
        except QueryError:
            parse_query(texts[numbers[0]])  # A syntax error should show the user's own text.
            raise
        found.append(Queries(pattern, _values(store, pattern, rows), np.array(numbers, np.int32)))
    return found


def _answer_variables(pattern: Pattern, find: Find) -> list[str]:
    if find is None:
        names = [name for name in pattern.variables if not name.startswith("_")]
        private = [name for name in pattern.private if not name.startswith("_")]
        if private and not names:
            raise QueryError(
                f"?{private[0]} is only under a 'not'. Add a condition that says what it is, "
                f"or write ?_{private[0]} to ask yes or no."
            )
        if len(names) > 1:
            raise QueryError(
                f"The query has the variables {listing(names)}. "
                f"Say which to find, as in --find {names[-1]} or --find {','.join(names)}."
            )
        return names
    words = (find if isinstance(find, str) else " ".join(find)).replace(",", " ").split()
    return list(dict.fromkeys(word.removeprefix("?") for word in words))


def _values(store: Store, pattern: Pattern, rows: list[list[str]]) -> I32:
    names = [_unquoted(column) for column in zip(*rows, strict=True)]
    values = np.empty((len(pattern.constants) + len(pattern.relations), len(rows)), np.int32)
    for row, form in pattern.relations.items():
        place = int(form.predicate)
        roles: Sequence[int | str] = [form.role] * len(rows)
        if isinstance(form.role, str):
            roles = names[int(form.role)]
        written = list(zip(names[place], roles, strict=True))
        meant = {
            pair: store.relation(Relation(pair[0], form.arity, form.use, pair[1]))
            for pair in dict.fromkeys(written)
        }
        values[row] = [meant[pair][0] for pair in written]
        if form.arity == 1:  # The predicate is also a feature node, spelt as the network does.
            names[place] = [meant[pair][1] for pair in written]
    ends = {
        end: (link, at)
        for link in pattern.atoms
        for at, end in enumerate((link.first, link.second))
    }
    for channel, (row, place) in pattern.constants.items():
        link, at = ends[channel]
        values[row] = store.nodes_named(names[place], 2 * values[link.relation] + at)
    return values


def _unquoted(written: Sequence[str]) -> Sequence[str]:
    together = "".join(written)
    return list(map(unquote, written)) if '"' in together or "“" in together else written
