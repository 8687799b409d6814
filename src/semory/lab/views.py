"""How any view is drawn: its controls always, and then its results or a message."""

import contextlib
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from flask import render_template

import semory
from semory.lab.fields import Fields

Drawn = tuple[str, int]
"""HTML and its status."""

_listening = threading.Lock()  # Python's record of warnings belongs to the whole process.


class Mendable(semory.QueryError):
    """A mistake that one click can mend."""

    def __init__(self, message: str, button: str, **values: str | None) -> None:
        super().__init__(message)
        self.button, self.values = button, values


def drawn(
    template: str, fields: Fields, results: Callable[[], dict[str, Any]], **controls: Any
) -> Drawn:
    """A view. Its controls are there even after a mistake, so that they can mend it."""
    try:
        fields.check_names()
        with notices() as given:
            shown = results()
    except semory.SemoryError as error:
        # While a query is being typed, its last answers stay on the page.
        typing = isinstance(error, semory.QueryError)
        return render_template(template, fields=fields, error=error, typing=typing, **controls), 400
    return render_template(template, fields=fields, notices=given, **controls, **shown), 200


@contextlib.contextmanager
def notices() -> Iterator[list[str]]:
    """A list that holds, once the block has ended, the notices that Semory gave in it."""
    given: list[str] = []
    with _listening, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", semory.Notice)
        yield given
    given += dict.fromkeys(str(each.message) for each in caught if each.category is semory.Notice)
