"""A memory of cases, as users meet it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
import polars as pl

from semory.cases.attribution import CaseExplanation, attributions
from semory.cases.case_network import CaseNetwork
from semory.cases.ensemble import Ensemble
from semory.cases.stored_cases import StoredCases
from semory.core.arrays import F64
from semory.core.checks import one_of, whole
from semory.core.errors import InputError, listing, notice
from semory.core.result import Result
from semory.core.text import number_text
from semory.core.threads import each, worker_count
from semory.core.ties import first_of_tie
from semory.core.upward import above
from semory.multichannel.spreading.propagation import check_cycles

CaseMethod = Literal["learned", "spread"]

_TIE = 1e-9
_STEPS_IN_A_BATCH = 40_000_000


@dataclass(frozen=True)
class CaseSettings:
    predict: str
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    rule: CaseMethod = "learned"
    cycles: int = 10
    seed: int = 0

    def __post_init__(self) -> None:
        one_of(self.rule, "rule", get_args(CaseMethod))
        check_cycles(self.cycles)


@dataclass(frozen=True, eq=False, repr=False)
class CaseMemory:
    """Stored cases, ready to predict one of their columns. It never changes.

    >>> rows = [("coat", "legs", "kind"), ("fur", 4, "mammal"), ("feathers", 2, "bird")]
    >>> CaseMemory.store(rows, "kind").infer({"coat": "fur"}).table["answer"][0]
    'mammal'
    """

    cases: StoredCases
    learned: Ensemble | None
    settings: CaseSettings

    @classmethod
    def store(
        cls,
        cases: Any,
        predict: str,
        *,
        ignore: Sequence[str] | str = (),
        categorical: Sequence[str] | str = (),
        rule: CaseMethod = "learned",
        cycles: int = 10,
        seed: int = 0,
    ) -> "CaseMemory":
        """Store cases from a data frame or rows. For a file, see `semory.read_cases`.

        Args:
            cases: One row for each case, under a header. An empty cell is no evidence.
            predict: The column to predict.
            ignore: Columns to leave out.
            categorical: Columns whose numbers are codes, and not measurements.
            rule: `learned` is boosted trees and nearest cases; `spread` is spreading activation.
            cycles: How long activation spreads, under `spread`.
            seed: Decides which tests the trees try.
        """
        ignore, categorical = (
            (c,) if isinstance(c, str) else tuple(c) for c in (ignore, categorical)
        )
        settings = CaseSettings(predict, ignore, categorical, rule, cycles, seed)
        kept = above("files.case_tables").stored_cases(cases, settings)
        return cls(kept, Ensemble.learn(kept, seed) if rule == "learned" else None, settings)

    @property
    def strengths(self) -> pl.DataFrame:
        """`column`, `strength`: how much each column counts, strongest first. They sum to 1."""
        names = [column.name for column in self.cases.columns]
        values = self.learned.strengths if self.learned else np.full(len(names), 1 / len(names))
        table = pl.DataFrame({"column": names, "strength": values})
        return table.sort("strength", descending=True, maintain_order=True)

    def infer(self, new: Any, top: int = 10, workers: int | None = None) -> "Inference":
        """Rank the answers for one case, given as a mapping from column to value, or for a table.

        `top` is how many answers to list for each case; 0 lists all.
        """
        whole(top, "top", 0)
        cells = above("files.case_tables").new_cases(new, self.cases, self.settings)
        if len(blank := np.flatnonzero(np.isnan(cells).all(axis=1)) + 1):
            notice(f"Case {listing(blank.tolist())} has no value that is evidence.")
        size = self._batch_size(cells, workers)
        firsts = range(0, max(len(cells), 1), size)
        tables = each(
            lambda at: self._ranked(cells[at : at + size], at, top),
            firsts,
            workers if len(firsts) > 1 else 1,
        )
        return Inference(
            table=pl.concat(tables),
            settings=self.settings,
            seed=self.settings.seed,
            _memory=self,
            _cells=cells,
        )

    def __repr__(self) -> str:
        cases = self.cases
        return f"<CaseMemory: {len(cases):,} cases, to predict {cases.target.name!r}>"

    def verify(self) -> None:
        if self.learned and self.learned.cases.cells is not self.cases.cells:
            raise InputError("The trees were grown from other cases.")

    @cached_property
    def _network(self) -> CaseNetwork:
        return CaseNetwork(self.cases)

    @cached_property
    def _answers(self) -> pl.Series:
        if self.cases.target.values is not None:
            return self.cases.target.values
        return pl.Series(map(number_text, np.unique(self.cases.outcomes)))

    def _batch_size(self, cells: F64, workers: int | None) -> int:
        """Few enough cases that Ctrl-C is quick, and enough to be worth a thread."""
        steps = self.cases.cells.size * 10
        if self.learned and not self.learned.vote_share(cells).any():
            steps = 3_000 + 300 * len(self.learned.trees.bias)  # type: ignore[union-attr]
        shared_out = max(-(-len(cells) // worker_count(workers)), 500)
        return max(1, min(_STEPS_IN_A_BATCH // steps, shared_out))

    def _ranked(self, cells: F64, first: int, top: int) -> pl.DataFrame:
        if self.learned is None:
            scores = self._network.answer_activation(cells, self.settings.cycles)
        else:
            scores = self.learned.scores(cells)
        if self.learned and self.cases.target.numeric:
            answers = pl.Series([number_text(score) for score in scores[:, 0]], dtype=pl.String)
            case, rank = np.arange(len(cells)), np.ones(len(cells), np.int32)
            score = np.full(len(cells), self.learned.explained)
        else:
            case, rank, places, score = _best(scores, top)
            answers = self._answers.gather(places)
        case = (case + first + 1).astype(np.int32)
        return pl.DataFrame({"case": case, "rank": rank, "answer": answers, "score": score})

    def _explained(self, case: F64, number: int, answer: str) -> CaseExplanation:
        target = self.cases.target
        if self.learned is None:
            activation = self._network.case_activation(case[None], self.settings.cycles)[0]
        else:
            activation = self.cases.activation(case, self.learned.strengths)
        place = -1 if target.numeric else int(target.place(answer))
        return CaseExplanation(
            number, answer, *attributions(self.cases, self.learned, case, place, activation)
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Inference(Result):
    """Ranked answers for new cases: `case`, `rank`, `answer`, `score`."""

    _memory: CaseMemory = field(repr=False)
    _cells: F64 = field(repr=False)

    def explain(self, case: int = 1, rank: int = 1) -> CaseExplanation:
        """The features, conjunctions and stored cases behind one of a case's listed answers."""
        first, last = self.table["case"].search_sorted(pl.Series([case, case + 1], dtype=pl.Int32))
        if not 1 <= rank <= last - first:
            raise InputError(f"No answer number {rank} is listed for case {case}.")
        answer = self.table["answer"][first + rank - 1]
        return self._memory._explained(self._cells[case - 1], case, answer)


def _best(scores: F64, top: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, F64]:
    """The row, rank, column and score of each row's best scores above 0. Ties share a rank."""
    levels = np.round(
        scores / np.maximum(np.asfortranarray(scores).max(axis=1, keepdims=True), 1e-300) / _TIE
    )
    levels = np.where(levels > 1e3, levels, scores)  # Rounding must not tie all the small ones.
    order = np.argsort(-levels, axis=1, kind="stable")[:, : top or None]
    levels, scores = (np.take_along_axis(each, order, axis=1) for each in (levels, scores))
    width = order.shape[1]
    begins = np.tile(np.arange(width) == 0, len(order))
    first = first_of_tie(levels.ravel(), begins).astype(np.int32).reshape(order.shape)
    ranks = first - first[:, :1] + 1
    listed = scores > 0
    return np.nonzero(listed)[0], ranks[listed], order[listed], scores[listed]
