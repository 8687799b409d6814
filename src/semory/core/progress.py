"""Progress bars, on standard error if that is a terminal."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console


@contextmanager
def progress(task: str) -> Iterator[Callable[[int, int], None]]:
    """A progress bar, and the function that takes the steps done and the steps in all."""
    from rich.progress import Progress

    console = _console()
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        line = bar.add_task(task, total=None)
        yield lambda done, total: bar.update(line, completed=done, total=total)


@functools.cache
def _console() -> "Console":
    """One for all bars, so that a bar within another stands below it."""
    from rich.console import Console

    return Console(stderr=True)
