"""The one way to reach a higher layer, for methods that users expect on a lower one's objects.

A result draws itself through `report`, and a model takes users' tables through `files`.
"""

import importlib
from typing import Any


def above(module: str) -> Any:
    """A module of a higher layer, such as `above("report.lesions")`, imported when it is needed."""
    return importlib.import_module(f"semory.{module}")
