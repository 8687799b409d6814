"""Why a case got its answer: the features, conjunctions and stored cases behind it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from semory.cases.boosting import Test
from semory.cases.columns import Column
from semory.cases.ensemble import Ensemble
from semory.cases.stored_cases import StoredCases
from semory.core.arrays import F64

SHOWN = 5
_NEAR = 0.25


@dataclass(frozen=True, eq=False)
class CaseExplanation:
    """What lies behind one answer for one case. `print` it, or read its tables."""

    case: int
    answer: str
    features: pl.DataFrame
    """`column`, `value`, `support`: how much each given value favours the answer."""
    conjunctions: pl.DataFrame
    """`conjunction`, `support`: the fired hidden nodes that favour it most."""
    cases: pl.DataFrame
    """`case`, `answer`, `activation`, `differs`: the most active stored cases with that answer."""

    def __str__(self) -> str:
        strongest = self.features.sort(
            pl.col("support").abs(), descending=True, maintain_order=True
        )
        features = strongest.head(SHOWN).iter_rows()
        parts = {
            "Features": [f"{support:+.3g}  {name} = {value}" for name, value, support in features],
            "Conjunctions": [
                f"{support:+.3g}  {text}" for text, support in self.conjunctions.rows()
            ],
            "Stored cases": [
                f"{activation:.3g}  {name} ({answer}): "
                + (f"differs in {differs}" if differs else "no known difference")
                for name, answer, activation, differs in self.cases.rows()
            ],
        }
        lines = [f"Case {self.case}: {self.answer}"]
        for title, rows in parts.items():
            lines += [f"  {title}", *(f"    {row}" for row in rows)] if rows else []
        return "\n".join(lines)


def attributions(
    cases: StoredCases, learned: Ensemble | None, case: F64, answer: int, activation: F64
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The features, conjunctions and stored cases behind an answer, which is -1 for a number."""
    given = np.flatnonzero(~np.isnan(case))
    apart = cases.distances(case, given)
    fitting = np.ones(len(cases), bool) if answer < 0 else cases.outcomes == answer
    support, fired = _from_cases(cases, apart, fitting), dict[str, float]()
    if learned and (voted := learned.vote_share(case[None])[0]) < 1:
        by_column, fired = _from_conjunctions(learned, case, answer)
        support = voted * support + (1 - voted) * by_column[given]
    features = {
        "column": pl.Series([cases.columns[at].name for at in given], dtype=pl.String),
        "value": pl.Series([cases.columns[at].shown(case[at]) for at in given], dtype=pl.String),
        "support": support,
    }
    conjunctions = pl.DataFrame(
        list(fired.items()), {"conjunction": str, "support": float}, orient="row"
    )
    size = pl.col("support").abs() if answer < 0 else pl.col("support")
    return (
        pl.DataFrame(features).sort("support", descending=True, maintain_order=True),
        conjunctions.filter(size > 0).sort(size, "conjunction", descending=True).head(SHOWN),
        _nearest_cases(cases, given, apart, np.where(fitting, activation, 0)),
    )


def _from_cases(cases: StoredCases, apart: F64, fitting: np.ndarray) -> F64:
    """How far each value, taken alone, moves the answer's share or the measurement."""
    likeness = 1 - apart
    outcomes = cases.outcomes if cases.target.numeric else fitting
    moved = (likeness * (outcomes - outcomes.mean())).sum(axis=1)
    return moved / np.maximum(likeness.sum(axis=1), 1e-9)  # type: ignore[no-any-return]


def _from_conjunctions(learned: Ensemble, case: F64, answer: int) -> tuple[F64, dict[str, float]]:
    """Each fired node's own strength, credited to its last feature and to its conjunction."""
    assert learned.trees
    cases = learned.cases
    by_column, by_tests = np.zeros(len(case)), defaultdict[tuple[Test, ...], float](float)
    for tests, own in learned.trees.fired(case):
        lead = own[0] * cases.outcomes.std() if answer < 0 else own[answer] - own.mean()
        by_column[tests[-1].column] += lead
        by_tests[tuple(sorted(tests))] += float(lead)
    spelt = defaultdict[str, float](float)
    for tests, lead in by_tests.items():
        if len({test.column for test in tests}) > 1:
            spelt[" and ".join(_phrases(cases.columns, tests))] += lead
    return by_column, spelt


def _phrases(columns: Sequence[Column], tests: Sequence[Test]) -> Iterator[str]:
    """A conjunction in words, a column at a time."""
    for place in sorted({test.column for test in tests}):
        column = columns[place]
        held = [test.high for test in tests if test.column == place and test.holds]
        denied = [test.high for test in tests if test.column == place and not test.holds]
        if column.values is None:
            low, high = (f"{max(denied):.4g} < " if denied else ""), min(held, default=None)
            yield (
                f"{column.name} > {max(denied):.4g}"
                if high is None
                else f"{low}{column.name} <= {high:.4g}"
            )
        elif held or len(denied) == len(column.values) - 1:
            value = held[0] if held else min(set(range(len(column.values))).difference(denied))
            yield f"{column.name} = {column.shown(value)}"
        else:
            yield f"{column.name} is not {' or '.join(map(column.shown, denied))}"


def _nearest_cases(
    cases: StoredCases, given: np.ndarray, apart: F64, activation: F64
) -> pl.DataFrame:
    rows = []
    for at in np.argsort(-activation, kind="stable")[: min(SHOWN, np.count_nonzero(activation))]:
        far = given[(apart[:, at] > _NEAR) & ~np.isnan(cases.cells[at, given])]
        names = (cases.columns[column].name for column in far)
        differs = ", ".join(name for name in names if name not in cases.naming)
        rows.append(
            (cases.names[int(at)], cases.target.shown(cases.outcomes[at]), activation[at], differs)
        )
    schema = {"case": str, "answer": str, "activation": float, "differs": str}
    return pl.DataFrame(rows, schema, orient="row")
