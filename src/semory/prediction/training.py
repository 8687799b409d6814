"""The stages of learning that rank: mining and counting path rules, and training the rankers."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from semory.core.arrays import F32, I32, I64
from semory.core.errors import LimitError
from semory.core.progress import Progress
from semory.core.streams import stream
from semory.core.threads import each
from semory.multichannel.store.graph import Graph
from semory.multichannel.store.long_term import Store
from semory.prediction.adjacency import Adjacency
from semory.prediction.evidence.feature_list import LOW_RANK
from semory.prediction.evidence.gathering import FEATURES
from semory.prediction.evidence.mining import Miner
from semory.prediction.evidence.node_vectors import worth_having
from semory.prediction.evidence.path_rules import PARTS, SUBJECT_COST, PathCounts, count_ends
from semory.prediction.evidence.precompiling import precompiling
from semory.prediction.folds import FOLDS, ROWS, Fold, Splitter
from semory.prediction.ranker.batches import batches_of
from semory.prediction.ranker.perceptron import Ranker
from semory.prediction.ranker.trainer import Examples, Trainer
from semory.prediction.validation import validation_graph
from semory.prediction.vocabulary import Vocabulary

T = TypeVar("T")
R = TypeVar("R")

MOST_RELATIONS = 5_000
_COUNTING_BUDGET = 8e8
"""About how many links are crossed in counting the rules' confidences."""
_JOB_BUDGET = 1.5e7
"""The most of those for one kind and one part of its subjects."""
_TRAINING_QUERIES = 8_000, 45_000
"""On a small graph and on a large one. Between those, it is one for each fact."""
_VALID_SHARE = 0.6
"""Validation facts make at most this share of the queries."""
_SPLITS = 3
"""How many times a small graph's facts are split into folds, to make enough queries."""
_RANKERS = 2
_STEPS_IN_A_JOB = 50


class Training:
    """One network's facts as learning sees them, and the stages that work on them."""

    def __init__(
        self,
        network: Store,
        valid: Store | None,
        seed: int,
        workers: int,
        progress: Progress | None,
    ) -> None:
        self.seed, self.workers, self.progress = seed, workers, progress
        self.vocabulary = Vocabulary.of(network)
        if (relations := len(self.vocabulary.symmetric)) > MOST_RELATIONS:
            raise LimitError(
                f"Learning takes up to {MOST_RELATIONS:,} relations, not {relations:,}. "
                "Is the relation in the middle column?"
            )
        self.graph, self.canonical = self.vocabulary.graph(network), self.vocabulary.canonical
        self.links, self.kinds = Adjacency.of(self.graph), 2 * relations
        predictable = np.zeros(relations, bool)  # The roles of propositions are only evidence.
        direct = [form.use == "direct" for form in network.forms]
        predictable[self.vocabulary.kinds_in(network)[direct] >> 1] = True
        self.splitter = Splitter(self.graph, self.canonical, predictable, seed)
        self.asked = predictable.repeat(2) & (self.canonical == np.arange(self.kinds))
        self.held_out = self.splitter.held_out()
        """The links that no ranker is trained on."""
        self.valid = None if valid is None else validation_graph(network, self.vocabulary, valid)
        """The facts that are known to be missing, as a graph on the same nodes."""
        sample = Splitter(self.valid, self.canonical, predictable, seed) if self.valid else None
        self.whole = self.splitter.whole_share(sample)
        """The share of the pairs of nodes that lose all their facts together in training."""
        self._low_rank = worth_having(self.links)

    def each(
        self, job: Callable[[T], R], items: Sequence[T], begin: float, end: float
    ) -> Iterator[R]:
        """Run jobs that take the work from `begin` to `end` per cent."""
        for done, outcome in enumerate(each(job, items, self.workers), 1):
            if self.progress:
                self.progress(int(begin + (end - begin) * done / len(items)), 100)
            yield outcome

    def mine_rules(self) -> list[PathCounts]:
        """Find each kind's paths, and count how often they lead to its answers."""
        with precompiling(self.workers):
            return self._counted_paths()

    def _counted_paths(self) -> list[PathCounts]:
        links, miner = self.links, Miner(self.graph, self.links, self.canonical, self.seed)
        mined = list(itertools.chain(*self.each(miner.mine, range(self.graph.relations), 0, 5)))
        groups = _groups_by_kind_and_part(links, self.kinds, stream(self.seed, "counting"))

        def count(job: int) -> F32:
            kind = job // PARTS
            budget = min(_COUNTING_BUDGET * miner.shares[kind >> 1] / (2 * PARTS), _JOB_BUDGET)
            some = groups[job][: int(budget) // SUBJECT_COST + 10 if self.asked[kind] else 0]
            return count_ends(links, mined[kind][0], kind, some, budget)

        counts = self.each(count, range(PARTS * self.kinds), 5, 30)
        return [
            PathCounts(*found, np.stack(list(itertools.islice(counts, PARTS)))).pruned()
            for found in mined
        ]

    def fold(self, shown: Graph, hidden: Graph, counts: list[PathCounts]) -> Fold:
        """Queries for the `hidden` links, with the evidence that the rankers are trained on."""
        return Fold(shown, hidden, counts, self.canonical, self._low_rank)

    def train_rankers(self, counts: list[PathCounts]) -> tuple[Ranker, ...]:
        """Train on the validation facts, and on hidden facts other than those `held_out`."""
        examples, valid = self._examples(counts)
        features = FEATURES if self._low_rank else FEATURES[: -len(LOW_RANK)]
        examples = examples._replace(features=examples.features[..., : len(features)])
        trainers = []
        for number in range(_RANKERS):
            random = stream(self.seed, "ranker", number)
            batches = batches_of(examples.hidden, valid, random)
            trainers.append(Trainer(examples, features, self.kinds, batches, random))
        for done in range(0, len(batches), _STEPS_IN_A_JOB):
            reached = 80 + 10 * done / len(batches)
            list(self.each(lambda one: one.train(_STEPS_IN_A_JOB), trainers, reached, reached))
        return tuple(trainer.ranker() for trainer in trainers)

    def _examples(self, counts: list[PathCounts]) -> tuple[Examples, int]:
        """The training queries, and how many at their head are for validation facts."""
        most = int(np.clip(self.graph.sizes.sum(), *_TRAINING_QUERIES))
        rows = np.zeros((most, ROWS, len(FEATURES)), np.float32), np.zeros((most, ROWS), np.float32)
        examples, asked, kept, valid = Examples(*rows, *np.zeros((3, most), np.int32)), 0, 0, 0
        for number, (shown, hidden) in enumerate(self._training_graphs()):
            fold = self.fold(shown, hidden, counts)
            room = int(_VALID_SHARE * most) if hidden is self.valid else most - asked
            jobs = fold.jobs(room, stream(self.seed, "questions", number))
            begin, asked = asked, asked + sum(map(len, jobs))

            def job(groups: I64, fold: Fold = fold, number: int = number) -> Examples:
                return fold.examples(groups, stream(self.seed, "rivals", number, groups[0]))

            for some in self.each(job, jobs, 30 + 50 * begin / most, 30 + 50 * asked / most):
                for column, values in zip(examples, some, strict=True):
                    column[kept : kept + len(values)] = values
                kept += len(some.kind)
            if hidden is self.valid:
                valid = kept
            if asked == most:
                break
        return examples.take(slice(kept)), valid

    def _training_graphs(self) -> Iterator[tuple[Graph, Graph]]:
        """Graphs to ask, each with the links that it lacks."""
        if self.valid:
            yield self.graph, self.valid
        allowed = ~np.logical_or.reduce(self.held_out)
        for split in range(1, 1 + _SPLITS):
            folds = self.splitter.folds(split, self.whole)
            for hidden in filter(np.any, ((folds == fold) & allowed for fold in range(FOLDS))):
                yield self.graph.keeping(~hidden), self.graph.keeping(hidden)


def _groups_by_kind_and_part(
    links: Adjacency, kinds: int, random: np.random.Generator
) -> list[I32]:
    """Each is in random order, but large groups tend to come first, as more is asked of them."""
    delay = random.exponential(size=len(links.kind)) / np.sqrt(np.diff(links.start))
    part = links.kind * PARTS + links.owners(np.arange(len(links.kind))) % PARTS
    order = np.lexsort((delay, part)).astype(np.int32)
    return np.split(order, np.searchsorted(part[order], np.arange(1, PARTS * kinds)))
