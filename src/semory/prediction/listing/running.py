"""Run the jobs of a listing, on threads or on a Dask cluster."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from semory.core.arrays import F64, I32
from semory.core.cluster import on_cluster
from semory.core.progress import Progress
from semory.core.threads import each, serial_products
from semory.multichannel.network import Network
from semory.prediction.listing import scoring

P = TypeVar("P")
R = TypeVar("R")


@dataclass
class Runner:
    """Runs jobs on a network and reports their progress."""

    network: Network
    workers: int
    scheduler: Any = None
    progress: Progress | None = None
    done: float = 0.0

    def run(self, job: Callable[[Network, P], R], parts: Sequence[P], until: float) -> Iterator[R]:
        """Yield each part's outcome in order. They take the work up to the share `until`."""
        if self.scheduler is None:
            outcomes = each(functools.partial(job, self.network), parts, self.workers, ahead=8)
        else:
            work = ((self.network, part) for part in parts)
            outcomes = (outcome for _, outcome in on_cluster(job, work, self.scheduler))
        step = (until - self.done) / max(len(parts), 1)
        with serial_products():
            for outcome in outcomes:
                self.done += step
                if self.progress:
                    self.progress(round(1000 * self.done), 1000)
                yield outcome

    def scores(self, facts: I32) -> F64:
        """The probability of each column of subject, relation and object. It ends the work."""
        batches, scores = scoring.batches(self.network, facts), np.empty(facts.shape[1])
        for some, batch in zip(self.run(scoring.probabilities, batches, 1), batches, strict=True):
            scores[batch.places] = some
        return scores
