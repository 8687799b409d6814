"""Calibrate a predictor on a network: run the trials, and settle how many facts are missing.

The trials' graphs lack more facts than the network does, and have less evidence. So last of all the
log odds are shifted, until the probabilities in the network add up to the facts that it is missing.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, Mask
from semory.core.errors import notice
from semory.core.streams import stream
from semory.prediction.calibrating.fitting import Levels, linear_model
from semory.prediction.calibrating.trials import Outcome, Trial, sample, wants_of
from semory.prediction.evidence.gathering import FEATURES, SHORTLIST
from semory.prediction.probabilities.calibration import Basis, Calibration
from semory.prediction.probabilities.scorer import TWO_ENDED, Scorer

Each = Callable[[Callable[[Any], Any], Sequence[Any], float, float], Iterator[Any]]
"""Runs jobs that take the work from one per cent to another."""

USUALLY_MISSING = 0.1
_MOST_ESTIMATED = 0.3
_TELLS_NOTHING = 0.5
"""If so much would have to be missing, it is likelier that no fact can be inferred for sure."""
_LEAST_MISSING = 1e-6
_TRIAL_QUERIES = 3_000, 6_000
"""On a small graph and on a large one. Between those, it is one for every tenth link."""
_MOST_SPARE = 3
_SURVEY_QUERIES = 2_400
"""So many queries of the whole network show what its probabilities add up to."""
_TWO_ENDED_SHARE = 0.15
"""The likely facts that are also judged from their other end, for each query of the survey."""
_MOST_SHIFT = 1.5
_FEW_FACTS = 20
"""A shift counts for half when the trials found only so many hidden facts."""


def uncalibrated(kinds: int) -> Calibration:
    """The calibration of a predictor that has had no trial. It claims little."""
    weights, offsets, levels = linear_model([], kinds, 0)
    return Calibration((), weights, offsets, levels.curve(1), USUALLY_MISSING, "assumed")


class _Survey(NamedTuple):
    """Candidates in the network. Some are there twice more, to stand for the two-ended change."""

    levels: F64
    counts: F64


class Calibrator:
    """Calibrates the scorer of one network. `asked` marks the kinds that can be inferred."""

    def __init__(self, scorer: Scorer, asked: Mask, seed: int, each: Each) -> None:
        self.scorer, self.asked, self.seed, self.each = scorer, asked, seed, each
        self.kinds = np.flatnonzero(asked).tolist()
        shares = np.sqrt(scorer.graph.sizes.repeat(2)[: len(asked)]) * asked
        queries = np.clip(len(scorer.graph.kind) / 10, *_TRIAL_QUERIES)
        self.small = bool(queries < _TRIAL_QUERIES[1])
        self.queries = queries * shares / max(shares.sum(), 1)
        """For each kind, how many queries a trial asks."""

    def calibration(
        self, trials: Sequence[Trial], spare: Iterable[Trial], missing: float | None, own: bool
    ) -> Calibration:
        """Fit to some trials. Their hidden facts are the network's `own`, or else missing ones.

        The more is missing, the fewer true candidates are hidden ones, and the less a trial tells.
        So a small graph that lacks much has some `spare` trials too.
        """
        outcomes, sizes = self._outcomes(trials, 0), (len(self.asked), len(FEATURES))
        model = linear_model(outcomes, *sizes)
        basis: Basis = "given"
        if missing is None:
            missing, basis = _estimate(model[2], self._hidden_share(trials), own)
        wanted = min(max(round(missing / USUALLY_MISSING) - 1, 0), _MOST_SPARE) * self.small
        if more := list(itertools.islice(spare, wanted)):
            for earlier, trial in enumerate(more, len(trials)):
                outcomes += self._outcomes([trial], earlier)
            trials, model = [*trials, *more], linear_model(outcomes, *sizes)
        (weights, offsets, levels), hidden = model, self._hidden_share(trials)
        per_hidden = max(missing, _LEAST_MISSING) / (1 - missing) / hidden
        if not own and per_hidden < 0.9:
            notice(
                f"The validation facts alone are {hidden / (1 + hidden):.1%} of the true facts, "
                f"and only {missing:.1%} are said to be missing. So the scores will be too low."
            )
        dilution = 1 + per_hidden if own else max(per_hidden, 1)
        names = tuple(each.name for each in FEATURES)
        fitted = Calibration(names, weights, offsets, levels.curve(dilution), missing, basis)
        # With the hidden facts back, a true fact is less often among those that are not stored.
        fitted = fitted.shifted(np.log(per_hidden / dilution))
        return self._adding_up(fitted, outcomes, per_hidden / len(trials))

    def _adding_up(self, fitted: Calibration, outcomes: list[Outcome], scale: float) -> Calibration:
        """Each hidden fact that the trials found stands for `scale` missing ones."""
        forward = [each.counts[each.marked] for each in outcomes if each.kind % 2 == 0]
        if not (found := sum(map(len, forward))):
            return fitted
        total = scale * sum(map(np.sum, forward))
        return fitted.shifted(self._shift(fitted, total) * found / (found + _FEW_FACTS))

    def _hidden_share(self, trials: Sequence[Trial]) -> float:
        """How many facts a trial hides for each stored one."""
        stored, *hidden = (
            graph.sizes[: len(self.asked) // 2] @ self.asked[::2]
            for graph in (self.scorer.graph, *(trial.hidden for trial in trials))
        )
        return float(np.mean(hidden).clip(0.5) / max(int(stored), 1))

    def _outcomes(self, trials: Sequence[Trial], earlier: int) -> list[Outcome]:
        def job(work: tuple[int, int]) -> list[Outcome]:
            number, kind = work
            random = stream(self.seed, "trials", earlier + number, kind)
            queries = self.queries[kind] / len(trials)
            return list(trials[number].outcomes(kind, queries, self.scorer.rankers, random))

        work = itertools.product(range(len(trials)), self.kinds)
        return list(itertools.chain(*self.each(job, list(work), 96 if earlier else 90, 96)))

    def _shift(self, fitted: Calibration, total: float) -> float:
        """The shift with which the probabilities of the network's candidates add up to `total`."""
        job = functools.partial(self._survey, self.scorer.calibrated(fitted))
        surveys = self.each(job, [kind for kind in self.kinds if kind % 2 == 0], 96, 100)
        levels, counts = map(np.concatenate, zip(*surveys, strict=True))
        low, high = -_MOST_SHIFT, _MOST_SHIFT
        for _ in range(10):
            middle = (low + high) / 2
            short = counts @ fitted.shifted(middle).probabilities(levels) < total
            low, high = (middle, high) if short else (low, middle)
        return (low + high) / 2

    def _survey(self, scorer: Scorer, kind: int) -> _Survey:
        random = stream(self.seed, "survey", kind)
        queries = _SURVEY_QUERIES * self.queries[kind] / self.queries[::2].sum()
        subjects, counts = sample(wants_of(scorer.gatherer, kind), queries, random)
        lists = [scorer.one_ended(subject, kind, SHORTLIST) for subject in subjects.tolist()]
        sizes = [len(nodes) for nodes, _ in lists]
        nodes: I32 = np.concatenate([np.zeros(0, np.int32), *(nodes for nodes, _ in lists)])
        levels = np.concatenate([np.zeros(0), *(levels for _, levels in lists)])
        subjects, counts = subjects.repeat(sizes), counts.repeat(sizes)
        probabilities = scorer.calibration.probabilities(levels)
        likely = counts * (probabilities >= TWO_ENDED)
        some, more = sample(likely, _TWO_ENDED_SHARE * queries, random)
        both = scorer.two_ended(subjects[some].astype(np.int32), kind, nodes[some], levels[some])
        more *= counts[some]
        kept = probabilities > 1e-3 * TWO_ENDED * scorer.calibration.missing
        return _Survey(np.r_[levels[kept], both, levels[some]], np.r_[counts[kept], more, -more])


def _estimate(levels: Levels, hidden: float, own: bool) -> tuple[float, Basis]:
    """The share of true facts that are missing, if the surest candidates are all true.

    `hidden` is how many facts a trial hid, for each stored one.
    """
    dilution = 1 / max(levels.best_precision(), 1e-9)
    per_stored, least = hidden * (dilution - own), 0 if own else hidden / (1 + hidden)
    share = per_stored / (1 + per_stored)
    if share > _TELLS_NOTHING:
        return max(USUALLY_MISSING, least), "assumed"
    return max(min(share, _MOST_ESTIMATED), least), "estimated"
