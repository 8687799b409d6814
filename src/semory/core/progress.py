"""Progress bars, on standard error if that is a terminal."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

Progress = Callable[[int, int], None]
"""Takes the steps done and the steps in all."""


@contextmanager
def progress(task: str) -> Iterator[Progress]:
    """A progress bar, and the function that moves it."""
    import rich.progress

    console = _console()
    with rich.progress.Progress(
        console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        line = bar.add_task(task, total=None)
        yield lambda done, total: bar.update(line, completed=done, total=total)


@functools.cache
def _console() -> "Console":
    """One for all bars, so that a bar within another stands below it."""
    from rich.console import Console

    return Console(stderr=True)
