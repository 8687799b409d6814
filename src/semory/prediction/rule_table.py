"""The learned path rules, as a table that people can read."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from semory.core.checks import whole
from semory.core.result import Result
from semory.multichannel.network import Network
from semory.multichannel.notation.syntax import Atom
from semory.multichannel.store.names import HIDDEN, Names
from semory.prediction.evidence.path_rules import steps_of
from semory.prediction.explaining.wording import Wording, X, Y, rule
from semory.prediction.predictor import LinkPredictor, predictor_of
from semory.prediction.vocabulary import ONE_PLACE

_COLUMNS = {"relation": pl.String, "rule": pl.String, "strength": pl.Float64, "support": pl.Int64}
_LEAST_SUPPORT = 2


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Rules(Result):
    """A row for each rule: `relation`, `rule`, `strength`, `support`.

    `strength` is the rule's confidence: the share of the pairs that it joins for which the relation
    is stored, drawn towards 0 where they are few. `support` counts those pairs, among the subjects
    that were tried.
    """


def learned_rules(network: Network, relation: str | None = None, top: int = 10) -> Rules:
    """The path rules with the highest confidence for each relation of a learned network.

    Args:
        network: A network that `learn` has returned.
        relation: List only this relation's rules. Those for one-place predicates are under `is`.
        top: How many rules to list for each relation. 0 lists all.
    """
    predictor, top = predictor_of(network), whole(top, "top", 0)
    vocabulary = predictor.vocabulary
    named = [
        ("is" if name == ONE_PLACE else name, kind)
        for name, kind in zip(vocabulary.names.text, vocabulary.kinds.tolist(), strict=True)
        if name == ONE_PLACE or not name.startswith(HIDDEN)
    ]
    if relation is not None:
        names = Names(pl.Series(sorted({name for name, _ in named}), dtype=pl.String))
        relation = names[names.resolve([relation], "learned relation")[0]]
    lister = _Lister(predictor, named, top or len(predictor.rules.step) + 1)
    rows = [
        row
        for name, kind in sorted(named)
        if relation in (None, name)
        for row in lister.rows(name, kind)
    ]
    return Rules(table=pl.DataFrame(rows, schema=_COLUMNS, orient="row"))


class _Lister:
    def __init__(self, predictor: LinkPredictor, named: list[tuple[str, int]], top: int) -> None:
        self.rules, self.named, self.top = predictor.rules, named, top
        self.vocabulary, self.wording = predictor.vocabulary, Wording(predictor.vocabulary)

    def rows(self, name: str, kind: int) -> list[tuple[str, str, float, int]]:
        head = Atom(name, (X, Y))
        rules = self._paths(kind ^ 1, backward=True) | self._paths(kind, backward=False)
        rules |= self._equivalents(name, kind)
        best = sorted(rules, key=lambda body: (-rules[body][0], len(body), body))[: self.top]
        return [(name, rule(head, body), *rules[body]) for body in best]

    def _paths(self, kind: int, backward: bool) -> dict[str, tuple[float, int]]:
        """The bodies of a kind's best rules, each with its confidence and support."""
        kind = self.vocabulary.canonical_kind(kind)
        paths, confidence = self.rules.of_kind(kind)
        confidence, support = confidence[:, 0], self.rules.support[self.rules.span(kind)]
        supported = np.flatnonzero(support >= _LEAST_SUPPORT)
        rules = {}
        for path in supported[np.argsort(-confidence[supported], kind="stable")[: 2 * self.top]]:
            body = self.wording.body(steps_of(paths, path), backward)
            rules[str(body)] = float(confidence[path]), round(support[path])
        return rules

    def _equivalents(self, name: str, kind: int) -> dict[str, tuple[float, int]]:
        """The same for the names and directions that always come with a relation."""
        canonical, support = self.vocabulary.canonical, int(self.vocabulary.sizes[kind >> 1])
        return {
            str(Atom(other, terms)): (self.vocabulary.confidence_of(kind), support)
            for other, theirs in self.named
            for way, terms in enumerate([(X, Y), (Y, X)])
            if canonical[theirs ^ way] == canonical[kind] and (other, way) != (name, 0)
        }
