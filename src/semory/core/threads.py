"""Run independent jobs on threads. Kernels release the GIL, so the jobs share the cores."""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from semory.core.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

_worker = threading.local()
_lock = threading.Lock()
_limits: list[Any] = []


def worker_count(workers: int | None) -> int:
    """How many threads to use: by default one for each core, and one inside another job."""
    if workers is None:
        if hasattr(_worker, "stop"):
            return 1
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    if workers < 1:
        raise InputError(f"workers must be 1 or more, not {workers}.")
    return workers


def each(
    job: Callable[[T], R], items: Iterable[T], workers: int | None = None, ahead: int = 2
) -> Iterator[R]:
    """Yield `job(item)` in order.

    Each thread gets only so many jobs `ahead`, so memory stays flat. Jobs of uneven length need
    more, or the other threads would stand idle behind a long one.
    """
    count = worker_count(workers)
    if count == 1:
        yield from map(job, items)
        return
    stop = threading.Event()
    pool = ThreadPoolExecutor(count, "semory", lambda: setattr(_worker, "stop", stop))
    running: deque[Future[R]] = deque()
    try:
        for item in items:
            running.append(pool.submit(job, item))
            if len(running) > ahead * count:
                yield _awaited(running.popleft())
        while running:
            yield _awaited(running.popleft())
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _awaited(job: Future[R]) -> R:
    """Wait in short spells: Polars sets up Ctrl-C so that it does not end a wait."""
    while not job.done():
        wait([job], 0.05)
    return job.result()


def check_stop() -> None:
    """End a job whose result is no longer wanted. Ctrl-C reaches the main thread alone."""
    if hasattr(_worker, "stop") and _worker.stop.is_set():
        raise KeyboardInterrupt


@contextmanager
def serial_products() -> Iterator[None]:
    """Keep BLAS to one thread: its rounding can depend on how many it has.

    The setting belongs to the process, so it lasts until the last user has left.
    """
    with _lock:
        _limits.append(None if _limits else _blas().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            if first := _limits.pop():
                first.restore_original_limits()


@functools.cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
