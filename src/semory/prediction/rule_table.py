"""The learned path rules, as a table that people can read and recount."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from semory.core.checks import whole
from semory.core.result import Result
from semory.core.threads import each
from semory.multichannel.network import Network
from semory.multichannel.store.names import HIDDEN, Names
from semory.prediction.evidence.path_rules import steps_of
from semory.prediction.explaining.counting import Counter, Step
from semory.prediction.explaining.wording import Wording, path_rule
from semory.prediction.predictor import LinkPredictor, predictor_of
from semory.prediction.vocabulary import ONE_PLACE

_COLUMNS = {
    "relation": pl.String,
    "rule": pl.String,
    "strength": pl.Float64,
    "support": pl.Int64,
    "pairs": pl.Int64,
}
_LEAST_SUPPORT = 2

_Row = tuple[str, str, float | None, int | None, int | None]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Rules(Result):
    """A row for each rule: `relation`, `rule`, `strength`, `support`, `pairs`.

    `pairs` counts the distinct answers `?x, ?y` to the rule's body, in all of the network's facts.
    `support` counts those for which the relation is stored, and `strength` is their share. All
    three are empty for a rule that joins too many pairs to count.
    """


def learned_rules(network: Network, relation: str | None = None, top: int = 10) -> Rules:
    """The strongest path rules for each relation of a learned network.

    Args:
        network: A network that `learn` has returned.
        relation: List only this relation's rules. Those for one-place predicates are under `is`.
        top: How many rules to list for each relation. 0 lists all.
    """
    predictor, top = predictor_of(network), whole(top, "top", 0)
    lister = _Lister(predictor, Counter.of(network), top or len(predictor.rules.step) + 1)
    names = sorted(lister.kinds, key=_shown)
    if relation is not None:
        known = Names(pl.Series(sorted(set(map(_shown, names))), dtype=pl.String))
        relation = known[known.resolve([relation], "learned relation")[0]]
        names = [name for name in names if _shown(name) == relation]
    rows = [row for some in each(lister.rows, names) for row in some]
    return Rules(table=pl.DataFrame(rows, schema=_COLUMNS, orient="row"))


def _shown(name: str) -> str:
    return "is" if name == ONE_PLACE else name


class _Lister:
    def __init__(self, predictor: LinkPredictor, counter: Counter, top: int) -> None:
        self.rules, self.vocabulary = predictor.rules, predictor.vocabulary
        self.counter, self.top = counter, top
        self.wording = Wording(self.vocabulary, counter.kinds)
        named = zip(self.vocabulary.names.text, self.vocabulary.kinds.tolist(), strict=True)
        self.kinds = {n: kind for n, kind in named if n == ONE_PLACE or not n.startswith(HIDDEN)}

    def rows(self, name: str) -> list[_Row]:
        """Learning's confidences choose the rules that are counted, and the counts choose again."""
        kind = self.kinds[name]
        found = self._paths(kind ^ 1, backward=True) | self._paths(kind, backward=False)
        bodies = sorted(found, key=lambda body: -found[body])[: 2 * self.top]
        tallies = {
            body: self.counter.tally(name, body) for body in self._equivalents(name) + bodies
        }
        counted = [(t, path_rule(name, body)) for body, t in tallies.items() if t and t.support]
        counted.sort(key=lambda pair: (-pair[0].cautious, len(pair[1]), pair[1]))
        best = sorted(counted[: self.top], key=lambda pair: -pair[0].share)
        rows: list[_Row] = [(_shown(name), text, tally.share, *tally) for tally, text in best]
        uncounted = [path_rule(name, body) for body, tally in tallies.items() if not tally]
        return (rows + [(_shown(name), text, None, None, None) for text in uncounted])[: self.top]

    def _paths(self, kind: int, backward: bool) -> dict[tuple[Step, ...], float]:
        """The bodies of a kind's best rules, each with its confidence."""
        kind = self.vocabulary.canonical_kind(kind)
        paths, confidence = self.rules.of_kind(kind)
        confidence, support = confidence[:, 0], self.rules.support[self.rules.span(kind)]
        supported = np.flatnonzero(support >= _LEAST_SUPPORT)
        best = supported[np.argsort(-confidence[supported], kind="stable")[: 2 * self.top]]
        return {self.wording.steps(steps_of(paths, at), backward): confidence[at] for at in best}

    def _equivalents(self, name: str) -> list[tuple[Step, ...]]:
        """The other names and directions that always come with a relation."""
        canonical = self.vocabulary.canonical
        return [
            ((other, backward),)
            for other, kind in self.kinds.items()
            for backward in (False, True)
            if canonical[kind ^ backward] == canonical[self.kinds[name]]
            and (other, backward) != (name, False)
        ]
