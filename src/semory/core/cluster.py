"""Run a study's jobs on a Dask cluster."""

import itertools
import pickle
import secrets
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from semory.core.digest import is_users
from semory.core.errors import InputError, SemoryError, notice, require

P = TypeVar("P")
R = TypeVar("R")

_CONNECT_SECONDS = 10
_AHEAD = 4  # Jobs in hand for each of the cluster's threads.


def on_cluster(
    job: Callable[[Any, P], R], work: Iterable[tuple[Any, P]], scheduler: Any
) -> Iterator[tuple[P, R]]:
    """Yield each part with `job(model, part)`, in order. `scheduler` is an address or a cluster.

    The job and each model travel once, as tasks and not as scattered data, so the scheduler can
    hand them out again when the worker that held them dies.
    """
    distributed = require("distributed", "cluster")
    with _client(distributed, scheduler) as client:
        if not client.nthreads():
            notice("The cluster has no workers yet. The study will start when one joins.")
        running: deque[Any] = deque()
        try:
            sent_job = _send(client, job)
            for model, parts in itertools.groupby(work, lambda pair: pair[0]):
                sent, most = _send(client, model), _AHEAD * max(2, sum(client.nthreads().values()))
                for _, part in parts:
                    running.append(client.submit(_run, sent_job, sent, part, pure=False))
                    if len(running) > most:
                        yield running.popleft().result()
            while running:
                yield running.popleft().result()
        except (distributed.KilledWorker, distributed.CancelledError, ImportError) as error:
            raise SemoryError(
                f"The cluster failed: {error}\nEvery worker needs this version of Semory, and any "
                "library that your functions use. Run the study again to go on from where it "
                "stopped."
            ) from error


def _client(distributed: Any, scheduler: Any) -> Any:
    try:
        return distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SemoryError(f"No Dask scheduler answers at {scheduler}: {error}") from error


def _send(client: Any, thing: object) -> Any:
    """Put a thing on the cluster. Users' functions go as code, as their files are not there."""
    cloudpickle = require("cloudpickle", "cluster")
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in sys.modules.copy().items()
        if _is_users_file(name, getattr(module, "__dict__", {})) and name not in registered
    ]
    try:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        packed = cloudpickle.dumps(thing)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f"One of your functions cannot be sent to the cluster: {error}") from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return client.submit(pickle.loads, packed, key=f"sent-{secrets.token_hex(8)}")


def _is_users_file(name: str, namespace: dict[str, Any]) -> bool:
    source = str(namespace.get("__file__")).endswith(".py")
    return source and namespace.get("__name__") == name and is_users(namespace)


def _run(job: Callable[[Any, P], R], model: Any, part: P) -> tuple[P, R]:
    return part, job(model, part)
