"""Learned strengths as rules that people can read."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from semory.core.errors import InputError
from semory.core.result import Result
from semory.multichannel.network import Network
from semory.multichannel.notation.syntax import Atom
from semory.multichannel.store.names import HIDDEN, Names
from semory.prediction.paths import steps_of
from semory.prediction.strengths import Strengths
from semory.prediction.vocabulary import ONE_PLACE
from semory.prediction.wording import Wording, X, Y, rule

_COLUMNS = {"relation": pl.String, "rule": pl.String, "strength": pl.Float64, "support": pl.Int64}
_FEWEST = 2


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Rules(Result):
    """A row for each rule: `relation`, `rule`, `strength`, `support`.

    `strength` is the share of the pairs that the rule joins for which the relation is stored, drawn
    towards 0 where they are few. `support` counts those pairs, among the subjects that were tried.
    """


def learned_rules(network: Network, relation: str | None = None, top: int = 10) -> Rules:
    """The strongest paths that stand in for each relation of a learned network.

    Args:
        network: A network that `learn` has returned.
        relation: List only this relation's rules. Those for one-place predicates are under `is`.
        top: How many rules to list for each relation. 0 lists all.
    """
    strengths = strengths_of(network)
    if top < 0:
        raise InputError(f"top must be a whole number from 0 (all) up, not {top!r}.")
    vocabulary = strengths.vocabulary
    named = [
        ("is" if name == ONE_PLACE else name, kind)
        for name, kind in zip(vocabulary.names.text, vocabulary.kinds.tolist(), strict=True)
        if name == ONE_PLACE or not name.startswith(HIDDEN)
    ]
    if relation is not None:
        names = Names(pl.Series(sorted({name for name, _ in named}), dtype=pl.String))
        relation = names[names.resolve([relation], "learned relation")[0]]
    lister = _Lister(strengths, named, top or len(strengths.step) + 1)
    rows = [
        row
        for name, kind in sorted(named)
        if relation in (None, name)
        for row in lister.rows(name, kind)
    ]
    return Rules(table=pl.DataFrame(rows, schema=_COLUMNS, orient="row"))


def strengths_of(network: Network) -> Strengths:
    """A network's strengths, or an error that says how to get some."""
    if not isinstance(network.learned, Strengths):
        raise InputError("This network has not learned. Run: semory learn FACTS --out NETWORK")
    return network.learned


class _Lister:
    def __init__(self, strengths: Strengths, named: list[tuple[str, int]], top: int) -> None:
        self.strengths, self.named, self.top = strengths, named, top
        self.vocabulary, self.wording = strengths.vocabulary, Wording(strengths.vocabulary)

    def rows(self, name: str, kind: int) -> list[tuple[str, str, float, int]]:
        head = Atom(name, (X, Y))
        rules = dict(self._paths(kind ^ 1, backward=True)) | dict(self._paths(kind, backward=False))
        rules |= self._twins(name, kind)
        best = sorted(rules, key=lambda body: (-rules[body][0], len(body), body))[: self.top]
        return [(name, rule(head, body), *rules[body]) for body in best]

    def _paths(self, kind: int, backward: bool) -> Iterator[tuple[str, tuple[float, int]]]:
        same = self.vocabulary.same
        tree, strengths = self.strengths.paths(int(same[kind]))
        support = self.strengths.support[self.strengths.bounds[same[kind]] :][: len(strengths)]
        supported = np.flatnonzero(support >= _FEWEST)
        for path in supported[np.argsort(-strengths[supported, 0], kind="stable")[: 2 * self.top]]:
            steps = steps_of(tree, path)
            yield (
                str(self.wording.chain(steps, backward)),
                (float(strengths[path, 0]), round(support[path])),
            )

    def _twins(self, name: str, kind: int) -> dict[str, tuple[float, int]]:
        """The names and directions that always come with a relation."""
        same, sure = self.vocabulary.same, float(self.vocabulary.sure[kind >> 1])
        return {
            str(Atom(other, terms)): (sure, int(self.vocabulary.sizes[kind >> 1]))
            for other, theirs in self.named
            for way, terms in enumerate([(X, Y), (Y, X)])
            if same[theirs ^ way] == same[kind] and (other, way) != (name, 0)
        }
