"""Run a study's jobs on a Dask cluster."""

import itertools
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from semory.core.errors import SemoryError, notice, require

R = TypeVar("R")

_CONNECT_SECONDS = 10
_AHEAD = 4  # Jobs in hand for each of the cluster's threads.


def on_cluster(
    job: Callable[[Any, Any], R], work: Iterable[tuple[Any, Any]], scheduler: Any
) -> Iterator[R]:
    """Yield `job(model, part)` in order. `scheduler` is an address, or a cluster object.

    Each model travels once, as a task and not as scattered data, so the scheduler can hand it out
    again when the worker that held it dies.
    """
    distributed = require("distributed", "cluster")
    with _client(distributed, scheduler) as client:
        if not client.nthreads():
            notice("The cluster has no workers yet. The study will start when one joins.")
        running: deque[Any] = deque()
        try:
            for model, parts in itertools.groupby(work, lambda pair: pair[0]):
                sent = client.submit(_same, model, key=f"model-{secrets.token_hex(8)}")
                most = _AHEAD * max(2, sum(client.nthreads().values()))
                for _, part in parts:
                    running.append(client.submit(job, sent, part, pure=False))
                    if len(running) > most:
                        yield running.popleft().result()
            while running:
                yield running.popleft().result()
        except (distributed.KilledWorker, distributed.CancelledError, ImportError) as error:
            raise SemoryError(
                f"The cluster failed: {error}\nEvery worker needs this version of Semory. "
                "Run the study again to go on from where it stopped."
            ) from error


def _client(distributed: Any, scheduler: Any) -> Any:
    try:
        return distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SemoryError(f"No Dask scheduler answers at {scheduler}: {error}") from error


def _same(model: R) -> R:
    return model
