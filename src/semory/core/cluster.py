"""Run jobs on a Dask cluster."""

import functools
import itertools
import pickle
import secrets
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypeVar

from semory._version import __version__
from semory.core.digest import digest, is_users
from semory.core.errors import InputError, SemoryError, notice, require

P = TypeVar("P")
R = TypeVar("R")

_CONNECT_SECONDS = 10
_AGAIN = "Then run the command again. A study with a folder goes on from where it stopped."
_AHEAD = 4  # Jobs in hand for each of the cluster's threads.


def on_cluster(
    job: Callable[[Any, P], R], work: Iterable[tuple[Any, P]], scheduler: Any
) -> Iterator[tuple[P, R]]:
    """Yield each part with `job(model, part)`, in order.

    `scheduler` is an address, a cluster or a client. The job and each model travel once, as tasks
    and not as scattered data, so the scheduler can hand them out again when their worker dies.
    """
    distributed = require("distributed", "cluster")
    lost = distributed.KilledWorker, distributed.CancelledError, distributed.comm.CommClosedError
    with _client(distributed, scheduler) as client:
        try:
            yield from _results(client, job, work)
        except ImportError as error:
            raise SemoryError(
                f"The cluster failed: {error}\nEvery worker needs this version of Semory, and any "
                f"library that your functions use. {_AGAIN}"
            ) from error
        except Exception as error:
            if isinstance(error, lost) or client.status != "running":
                raise SemoryError(f"The cluster failed: {error}\nRestart it. {_AGAIN}") from error
            raise


def _results(
    client: Any, job: Callable[[Any, P], R], work: Iterable[tuple[Any, P]]
) -> Iterator[tuple[P, R]]:
    if not client.nthreads():
        notice("The cluster has no workers yet. The work will start when one joins.")
    running: deque[Any] = deque()
    run = functools.partial(client.submit, _run, _release(), _send(client, job), pure=False)
    for model, parts in itertools.groupby(work, lambda pair: pair[0]):
        sent, most = _send(client, model), _AHEAD * max(2, sum(client.nthreads().values()))
        for _, part in parts:
            running.append(run(sent, part))
            if len(running) > most:
                yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _client(distributed: Any, scheduler: Any) -> Any:
    if isinstance(scheduler, distributed.Client):
        return nullcontext(scheduler)  # It is the user's to close.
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


@functools.cache
def _release() -> str:
    """This Semory's version and a digest of its code, which may differ within one version."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    return f"{__version__} ({digest([file.read_text('utf-8') for file in files])[:8]})"


def _run(release: str, job: Callable[[Any, P], R], model: Any, part: P) -> tuple[P, R]:
    if release != _release():
        raise SemoryError(
            f"A worker has Semory {_release()}, and this process has {release}. Their results "
            f"may differ, so install one version everywhere and restart the workers. {_AGAIN}"
        )
    return part, job(model, part)
