"""The form's fields, and the notices that go back with a view."""

import contextlib
import threading
import warnings
from collections.abc import Iterator

from flask import request

import semory

_listening = threading.Lock()  # Python's record of warnings belongs to the whole process.


def whole(name: str, default: int, low: int, high: int) -> int:
    """A field that holds a whole number. Left empty, it has its default."""
    text = request.args.get(name, "").strip()
    with contextlib.suppress(ValueError):
        if low <= (number := int(text or default)) <= high:
            return number
    raise semory.InputError(
        f"{name.capitalize()} must be a whole number from {low} to {high:,}, not {text!r}."
    )


@contextlib.contextmanager
def notices() -> Iterator[list[str]]:
    """A list that holds, once the block has ended, the notices that Semory gave in it."""
    given: list[str] = []
    with _listening, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", semory.Notice)
        yield given
    given += [str(each.message) for each in caught if each.category is semory.Notice]
