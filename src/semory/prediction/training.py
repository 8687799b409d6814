"""Learn strengths from a network's own facts."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from semory.core.arrays import F32, I32, I64, Mask
from semory.core.errors import LimitError
from semory.core.streams import stream
from semory.core.threads import each, serial_products, worker_count
from semory.multichannel.network import Network
from semory.prediction import paths
from semory.prediction._evidence import FEATURES
from semory.prediction._paths import PARTS
from semory.prediction.calibration import FOLDS, Calibration, absent_facts
from semory.prediction.links import Links
from semory.prediction.mining import Miner
from semory.prediction.outlook import fit_profiles
from semory.prediction.paths import Counted
from semory.prediction.practice import ROWS, Dealer, Fold
from semory.prediction.ranker import BATCH, Examples, Ranker, Trainer
from semory.prediction.strengths import Strengths
from semory.prediction.vocabulary import Vocabulary

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[int, int], None]

MOST_RELATIONS = 5_000
_COUNTING_STEPS = 1.6e9
"""About how many links are crossed in counting how often paths are right."""
_LONGEST_COUNT = 3e7
"""The most steps for one kind and one part of its subjects."""
_QUESTIONS = 60_000
_TRIALS = 6_000
_DEALS = 3
"""How many times a small network's facts are dealt into folds, to make enough questions."""
_EPOCHS = 6
_RANKERS = 2
_STEPS_IN_A_JOB = 50


def learn(
    network: Network, seed: int = 0, workers: int | None = None, progress: Progress | None = None
) -> Network:
    """Learn which paths and which similar cases stand in for each relation.

    The result holds the same facts. Its `ask` lists likely answers after the exact ones, with
    probabilities for scores.

    Args:
        network: The facts to learn from. Any strengths that it already has are replaced.
        seed: Chooses the facts that are hidden for practice, and the ranker's first weights.
        workers: How many threads to use (default: all). The result is the same for any number.
        progress: Called now and then with the steps done and the steps in all.
    """
    stream(seed)  # Refuse a bad seed before any work.
    with serial_products():
        strengths = _Learner(network, seed, worker_count(workers), progress).strengths()
    return replace(network, learned=strengths)


class _Learner:
    def __init__(
        self, network: Network, seed: int, workers: int, progress: Progress | None
    ) -> None:
        self.seed, self.workers, self.progress = seed, workers, progress
        self.vocabulary = Vocabulary.of(network)
        if (count := len(self.vocabulary.mutual)) > MOST_RELATIONS:
            raise LimitError(
                f"Learning takes up to {MOST_RELATIONS:,} relations, not {count:,}. "
                "Is the relation in the middle column?"
            )
        self.graph, self.same = self.vocabulary.graph(network), self.vocabulary.same
        self.links = Links.of(self.graph)
        direct = np.zeros(count, bool)
        plain = [form.use == "direct" for form in network.forms]
        direct[self.vocabulary.kinds_in(network)[plain] >> 1] = True
        self.dealer = Dealer(self.graph, self.same, direct, seed)
        self.asked = direct.repeat(2) & (self.same == np.arange(2 * count))

    def strengths(self) -> Strengths:
        counted = self._counted()
        reserved = self._reserved()
        rankers = self._rankers(self._examples(counted, reserved))
        calibration = self._calibration(counted, reserved, rankers)
        profiles = fit_profiles(self.links, len(self.same))
        return Strengths.of(self.vocabulary, counted, profiles, rankers, calibration)

    def _each(
        self, job: Callable[[T], R], items: Sequence[T], begin: float, end: float
    ) -> Iterator[R]:
        """Run jobs that take the work from `begin` to `end` per cent."""
        for done, outcome in enumerate(each(job, items, self.workers), 1):
            if self.progress:
                self.progress(int(begin + (end - begin) * done / len(items)), 100)
            yield outcome

    def _counted(self) -> list[Counted]:
        """Find each kind's paths, and count how often they lead to its answers."""
        links, miner = self.links, Miner(self.graph, self.links, self.same, self.seed)
        mined = list(itertools.chain(*self._each(miner.mine, range(self.graph.relations), 0, 5)))
        groups = _subjects(links, len(mined), stream(self.seed, "counting"))

        def count(job: int) -> F32:
            kind = job // PARTS
            steps = min(_COUNTING_STEPS * miner.shares[kind >> 1] / (2 * PARTS), _LONGEST_COUNT)
            some = groups[job][: int(steps) // paths.OVERHEAD + 10 if self.asked[kind] else 0]
            return paths.count(links, mined[kind].tree, kind, some, steps)

        counts = self._each(count, range(PARTS * len(mined)), 5, 30)
        return [
            Counted(*found, np.stack(list(itertools.islice(counts, PARTS)))).pruned()
            for found in mined
        ]

    def _reserved(self) -> list[Mask]:
        """Folds that are kept for calibration. A small network needs more of them."""
        folds = self.dealer.folds(0)
        return [folds == fold for fold in range(2 if len(folds) < 4_000 else 1)]

    def _hidden(self, reserved: list[Mask]) -> Iterable[Mask]:
        spared = np.logical_or.reduce(reserved)
        for turn in range(1, 1 + _DEALS):
            folds = self.dealer.folds(turn)
            yield from filter(np.any, ((folds == fold) & ~spared for fold in range(FOLDS)))

    def _examples(self, counted: list[Counted], reserved: list[Mask]) -> Examples:
        most = min(_QUESTIONS, _DEALS * len(self.graph.kind))
        rows = np.zeros((most, ROWS, FEATURES), np.float32), np.zeros((most, ROWS), np.float32)
        examples, asked, kept = Examples(*rows, *np.zeros((3, most), np.int32)), 0, 0
        for number, hidden in enumerate(self._hidden(reserved)):
            fold = Fold(self.graph, hidden, counted, self.same)
            jobs = fold.jobs(most - asked, stream(self.seed, "questions", number))
            begin, asked = asked, asked + sum(map(len, jobs))

            def job(groups: I64, fold: Fold = fold, number: int = number) -> Examples:
                return fold.examples(groups, stream(self.seed, "rivals", number, groups[0]))

            for some in self._each(job, jobs, 30 + 50 * begin / most, 30 + 50 * asked / most):
                for column, values in zip(examples, some, strict=True):
                    column[kept : kept + len(values)] = values
                kept += len(some.kind)
            if asked == most:
                break
        return examples.take(slice(kept))

    def _rankers(self, examples: Examples) -> tuple[Ranker, ...]:
        steps = int(_EPOCHS * len(examples.kind) / BATCH)
        trainers = [
            Trainer(examples, len(self.same), steps, stream(self.seed, "ranker", number))
            for number in range(_RANKERS)
        ]
        for done in range(0, steps, _STEPS_IN_A_JOB):
            reached = 80 + 15 * done / steps
            list(self._each(lambda one: one.train(_STEPS_IN_A_JOB), trainers, reached, reached))
        return tuple(trainer.ranker() for trainer in trainers)

    def _calibration(
        self, counted: list[Counted], reserved: list[Mask], rankers: tuple[Ranker, ...]
    ) -> Calibration:
        trials = []
        for hidden in filter(np.any, reserved):
            fold = Fold(self.graph, hidden, counted, self.same)
            jobs = fold.jobs(_TRIALS, stream(self.seed, "trials"))
            for some in self._each(functools.partial(fold.trials, rankers=rankers), jobs, 95, 100):
                trials += some
        return Calibration.fit(trials, absent_facts(counted))


def _subjects(links: Links, kinds: int, random: np.random.Generator) -> list[I32]:
    """Each kind's groups in each part. Large ones tend to come first, as more is asked of them."""
    delay = random.exponential(size=len(links.kind)) / np.sqrt(np.diff(links.start))
    part = links.kind * PARTS + links.owners(np.arange(len(links.kind))) % PARTS
    order = np.lexsort((delay, part)).astype(np.int32)
    return np.split(order, np.searchsorted(part[order], np.arange(1, PARTS * kinds)))
