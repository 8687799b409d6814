"""Evaluate link prediction on facts that the network has not seen: filtered MRR and hits."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from semory.core.arrays import F64, I32, I64
from semory.core.errors import InputError, listing, notice
from semory.core.progress import Progress
from semory.core.result import Result
from semory.core.threads import each, serial_products, worker_count
from semory.core.upward import above
from semory.multichannel.network import Network
from semory.multichannel.notation.syntax import Atom
from semory.multichannel.store.graph import Triples
from semory.prediction.evidence.gathering import SHORTLIST
from semory.prediction.listing.discrimination import accuracy, auc
from semory.prediction.listing.running import Runner
from semory.prediction.predictor import predictor_of
from semory.prediction.probabilities.atoms import AtomScorer
from semory.prediction.probabilities.derived import derived_predicate, under_rules
from semory.prediction.probabilities.scorer import Candidates, groups_of

_HITS = (1, 3, 10)
_BINS = 10
_JOB = 2_000
"""So many test facts of one kind are asked together, and share the work at their candidates."""
_SIDES = ("object", "subject")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Evaluation(Result):
    """A row for each direction and for both: `missing`, `questions`, `mrr`, `hits@1`, `hits@3`,
    `hits@10` and `calibration_error`. With false facts, the row for both also has `auc` and
    `accuracy`.
    """

    ranks: pl.DataFrame = field(repr=False)
    """A row for each test fact and direction: its names, which is `missing`, and its `rank`, which
    is empty for a miss. `first` is the first answer that is not stored, `first_score` is its score,
    and `first_right` says whether it is a test fact or a known one. `any_score` is the probability
    that any answer which is not stored is true.
    """


def evaluate(
    network: Network,
    test: Any,
    known: Sequence[Any] = (),
    workers: int | None = None,
    progress: Progress | None = None,
    *,
    false: Any = None,
) -> Evaluation:
    """Ask for each test fact's object, and for its subject, and see where the true one ranks.

    Ranks are filtered: other answers that are stored, known or in the test are passed over. Ties
    take their mean rank. A test fact with a name that the network lacks is a miss. The test facts
    and known facts serve only to judge the answers, never to find them.

    Args:
        network: A network that `learn` has returned.
        test: Two-place facts: a file, or anything else that `read_facts` takes.
        known: A list of other sets of true facts, such as a validation file.
        workers: How many threads to use (default: all).
        progress: Called now and then with the steps done and the steps in all.
        false: Facts that are known to be false. The result then says how well the scores tell the
            test facts from these.
    """
    predictor_of(network)  # Refuse a network that has not learned before any file is read.
    facts = _two_place(network, test)
    if not facts.height:
        raise InputError("There are no two-place facts to test.")
    sources = known if isinstance(known, list | tuple) else [known]
    others = [_two_place(network, each) for each in sources]
    true = _numbered(network, pl.concat([facts, *others]))
    evaluator = _Evaluator(network, true[:, (true >= 0).all(0)])
    subject, relation, object_ = true[:, : facts.height]
    asked = np.c_[[subject, 2 * relation, object_], [object_, 2 * relation + 1, subject]]
    _give_notices(network, facts, asked[:, : facts.height])
    parted = {} if false is None else _discrimination(network, facts, false, workers)
    rank, first, score, right, any_score = evaluator.outcomes(asked, workers, progress)
    ranks = pl.concat([facts.with_columns(missing=pl.lit(side)) for side in _SIDES]).with_columns(
        rank=pl.Series(rank, nan_to_null=True),
        first=network.nodes.text.gather(pl.Series(first, nan_to_null=True).cast(pl.Int32)),
        first_score=pl.Series(score, nan_to_null=True),
        first_right=pl.Series(right, nan_to_null=True).cast(pl.Boolean),
        any_score=pl.Series(any_score, nan_to_null=True),
    )
    rows = [_summary(side, ranks.filter(missing=side)) for side in _SIDES]
    return Evaluation(table=pl.DataFrame([*rows, _summary("both", ranks) | parted]), ranks=ranks)


def calibration_error(scores: F64, right: F64) -> float:
    """The mean gap between score and share right, over ten equal bins of score.

    >>> calibration_error(np.array([0.75, 0.75, 0.0, 0.0]), np.array([1, 0, 0, 0]))
    0.125
    """
    bins = np.minimum(scores * _BINS, _BINS - 1).astype(int)
    return float(abs(np.bincount(bins, scores - right)).sum() / max(len(scores), 1))


class _Evaluator:
    """Asks a predictor as `ask` does, and ranks its answers against all the true facts."""

    def __init__(self, network: Network, true: I32) -> None:
        self.network, self.scorer = network, predictor_of(network).scorer(network)
        self.true = network.graph.with_triples(Triples(*true))

    def outcomes(self, asked: I32, workers: int | None, progress: Progress | None) -> F64:
        """For each column of subject, kind and answer, the last five columns of `ranks`."""
        order = np.lexsort(asked[:2])
        order = order[(asked[:, order] >= 0).all(0)]
        jobs = [
            order[places[begin : begin + _JOB]]
            for _, places in groups_of(asked[1, order])
            for begin in range(0, len(places), _JOB)
        ]
        outcomes = np.full((5, asked.shape[1]), np.nan)

        def job(columns: I64) -> None:
            kind, queries = int(asked[1, columns[0]]), dict(groups_of(asked[0, columns]))
            found = AtomScorer(self.scorer, self.network, kind).answers(list(queries), SHORTLIST)
            if predicate := derived_predicate(self.network, kind >> 1):
                pairs = zip(queries, found, strict=True)
                found = [under_rules(self.network, predicate, s, kind, each) for s, each in pairs]
            for (subject, places), candidates in zip(queries.items(), found, strict=True):
                own = columns[places]
                outcomes[:, own] = self._outcome(subject, kind, asked[2, own], candidates)

        with serial_products():
            for done, _ in enumerate(each(job, jobs, workers, ahead=len(jobs)), 1):
                if progress:
                    progress(done, len(jobs))
        return outcomes

    def _outcome(self, subject: int, kind: int, answers: I32, candidates: Candidates) -> F64:
        network, (nodes, scores) = self.network, candidates
        stored, true = network.graph.neighbours(subject, kind), self.true.neighbours(subject, kind)
        right = true.searchsorted(nodes) < true.searchsorted(nodes, "right")
        score_of = dict(zip(nodes[right].tolist(), scores[right], strict=True))
        score_of |= dict.fromkeys(stored.tolist(), np.inf)
        own = np.array([score_of.get(answer, -1) for answer in answers.tolist()])
        wrong = np.sort(scores[~right])
        unranked = len(network.nodes) - network.nodes.hidden - len(wrong) - len(true)
        below, not_above = wrong.searchsorted(own), wrong.searchsorted(own, "right")
        ties = np.where(own < 0, max(unranked, 0), not_above - below)
        outcome = np.full((5, len(answers)), np.nan)
        outcome[0] = 1 + len(wrong) - not_above + ties / 2
        if len(scores):
            best = np.flatnonzero(scores == scores.max())
            first = best[nodes[best].argmin()]
            any_score = -np.expm1(np.log1p(-scores.clip(max=1 - 1e-12)).sum())
            outcome[1:].T[:] = nodes[first], scores[first], right[first], any_score
        return outcome


def _discrimination(
    network: Network, true: pl.DataFrame, source: Any, workers: int | None
) -> dict[str, float]:
    if not (false := _two_place(network, source)).height:
        raise InputError("There are no two-place facts among the false ones.")
    if (both := true.join(false, true.columns)).height:
        example = Atom(both["relation"][0], (both["subject"][0], both["object"][0]))
        notice(f"Facts that are given as both true and false: {both.height:,}, such as {example}.")
    facts = _numbered(network, pl.concat([true, false]))
    named, scores = facts.min(0) >= 0, np.zeros(facts.shape[1])
    if unknown := int((~named[true.height :]).sum()):
        notice(f"False facts with a name that the network lacks score 0: {unknown:,}.")
    scores[named] = Runner(network, worker_count(workers)).scores(facts.compress(named, 1))
    truth = np.arange(len(scores)) < true.height
    return {
        "auc": auc(scores[truth], scores[~truth]),
        "accuracy": accuracy(scores, truth, facts[1]),
    }


def _two_place(network: Network, source: Any) -> pl.DataFrame:
    """The distinct two-place facts of a file or of rows, in order."""
    store = above("files.graphs.edits").read_in_names_of(network, source)
    subject, relation, object_, _ = store.graph.triples()
    plain = relation >= store.relations.hidden
    if len(store) > plain.sum():
        notice("Only two-place facts are scored, so facts of other forms are left out.")
    names = store.nodes.text, store.relations.text, store.nodes.text
    columns = zip(
        ("subject", "relation", "object"), names, (subject, relation, object_), strict=True
    )
    return pl.DataFrame({label: text.gather(numbers[plain]) for label, text, numbers in columns})


def _numbered(network: Network, facts: pl.DataFrame) -> I32:
    subject, relation, object_ = facts
    return np.array(
        [network.nodes.find(subject), network.relations.find(relation), network.nodes.find(object_)]
    )


def _give_notices(network: Network, facts: pl.DataFrame, asked: I32) -> None:
    named = (asked >= 0).all(0)
    if misses := int((~named).sum()):
        unknown = pl.concat(
            names.filter(each < 0) for names, each in zip(facts, asked, strict=True)
        )
        notice(
            f"Test facts with a name that the network lacks count as misses: {misses:,}. "
            f"It lacks {listing(unknown.unique().sort(), most=3)}."
        )
    if stored := int((network.graph.locate(*np.ascontiguousarray(asked[:, named])) >= 0).sum()):
        notice(f"Test facts that the network already stores rank first: {stored:,}.")


def _summary(missing: str, ranks: pl.DataFrame) -> dict[str, Any]:
    rank = ranks["rank"].fill_null(np.inf).to_numpy()
    given = pl.when(missing="object").then("subject").otherwise("object")
    questions = ranks.filter(pl.struct(given, "relation", "missing").is_first_distinct())
    # Every question here lacks an answer, which a score does not take for granted.
    given_one = pl.col("first_score") / pl.col("any_score").clip(1e-300)
    first = questions.select(given_one, "first_right").drop_nulls().cast(pl.Float64)
    return {
        "missing": missing,
        "questions": len(rank),
        "mrr": float((1 / rank).mean()),
        **{f"hits@{most}": float((rank <= most).mean()) for most in _HITS},
        "calibration_error": calibration_error(*first.to_numpy().T) if len(first) else None,
    }
