"""Refuse, in a forked process, the work that would hang there.

A fork copies Polars' pool of threads but not the threads, so work given to the pool never ends.
"""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from semory.core.errors import SemoryError

_THREADS = Path("/proc/self/task")
_pool_started = False
_pool_lost = False


def refuse_if_forked() -> None:
    """Raise if this process was forked from one that had already worked on tables."""
    if _pool_lost:
        raise SemoryError(
            "This process was forked after tables had been used, and would hang. Start processes "
            'with multiprocessing.get_context("spawn"), or use threads: Semory lets them share '
            "the cores."
        )


def _before_fork() -> None:
    global _pool_started
    if "polars" in sys.modules and not _pool_started:
        _pool_started = not _THREADS.exists() or any(map(_is_pool, _THREADS.iterdir()))


def _in_child() -> None:
    global _pool_lost
    _pool_lost = _pool_started


def _is_pool(thread: Path) -> bool:
    with suppress(OSError):
        return bool(re.match(rb"polars-\d", (thread / "comm").read_bytes()))
    return False  # The thread has just ended.


if hasattr(os, "register_at_fork"):  # Windows cannot fork.
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
