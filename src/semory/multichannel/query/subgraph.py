"""The facts behind some answers, as nodes and arrows that are ready to draw."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from semory.multichannel.notation.syntax import Atom, Fact
from semory.multichannel.query.explanation import Explanation
from semory.multichannel.store.propositions import is_direct

_REASONS_DRAWN = 2
"""For each fact that is inferred."""


class Arrow(NamedTuple):
    tail: str
    head: str
    label: str
    against: bool


@dataclass(frozen=True)
class Subgraph:
    """The facts behind some answers, arranged for drawing with any library."""

    columns: list[list[str]]
    """The nodes, by how many links they are from an answer."""
    arrows: list[Arrow]
    """Each has a `tail`, a `head`, a `label`, and whether it counts `against` an answer."""
    left_out: int
    """How many more arrows there are."""

    @classmethod
    def of(
        cls, explanations: Sequence[Explanation], answers: Sequence[str], most: int
    ) -> "Subgraph":
        """The first `most` arrows of some explanations, in columns from the answers' nodes."""
        against = dict.fromkeys(fact for why in explanations for fact in why.against)
        words: dict[tuple[str, str, bool], list[str]] = {}
        for fact in against | dict.fromkeys(fact for why in explanations for fact in _grounds(why)):
            for tail, word, head in _links(fact):
                words.setdefault((tail, head, fact in against), []).append(word)
        arrows = [
            Arrow(tail, head, ", ".join(filter(None, each)), no)
            for (tail, head, no), each in words.items()
        ]
        return cls(_columns(answers, arrows[:most]), arrows[:most], len(arrows[most:]))


def _grounds(why: Explanation) -> Iterator[Fact]:
    yield from (*why.facts, *why.route)
    for _, reasons in itertools.groupby(why.reasons, lambda reason: reason.missing):
        for reason in itertools.islice(reasons, _REASONS_DRAWN):
            yield from reason.facts


def _links(fact: Fact) -> list[tuple[str, str, str]]:
    """One arrow for a simple fact. Any other is a proposition node, with an arrow to each name."""
    atom = fact.atom
    if not is_direct(atom) or any(isinstance(term, Atom) for term in atom.arguments):
        return [(str(atom), role, name) for role, name in _names(atom)]
    first, *second = map(str, atom.arguments)
    return [(first, atom.relation, second[0]) if second else (first, "is", atom.relation)]


def _names(atom: Atom) -> Iterator[tuple[str, str]]:
    """Each name at any depth, with its role if that is named. The node itself shows the order."""
    for role, term in atom.terms():
        if isinstance(term, Atom):
            yield from _names(term)
        else:
            yield role if isinstance(role, str) else "", str(term)


def _columns(answers: Sequence[str], arrows: list[Arrow]) -> list[list[str]]:
    """A column is sorted by where its neighbours stand in the one before, so few arrows cross."""
    pairs = [
        pair for arrow in arrows for pair in ((arrow.tail, arrow.head), (arrow.head, arrow.tail))
    ]
    waiting, columns = {near for near, _ in pairs}, []
    column = [name for name in dict.fromkeys(answers) if name in waiting]
    while column := column or sorted(waiting)[:1]:
        columns.append(column)
        waiting -= set(column)
        beside: dict[str, list[int]] = {}
        for near, far in pairs:
            if near in column and far in waiting:
                beside.setdefault(far, []).append(column.index(near))
        column = sorted(beside, key=lambda name: fmean(beside[name]))
    return columns
