"""The classes that a saved file may hold. Loading builds these and nothing else."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T", bound=type)

KINDS: dict[str, type] = {}


def stored(kind: str) -> Callable[[T], T]:
    """Let `semory.save` write a frozen dataclass, under a name such as `"attractor.hopfield"`.

    The name and the dataclass's `init` fields are part of the file format. The name starts with
    the package that defines the class. Fields hold arrays, Polars text series, numbers,
    text, None, other stored classes, and tuples and text-keyed dicts of these. If the class has
    a `verify()` method, loading calls it: it must check every shape and index that a kernel trusts.
    """

    def register(cls: T) -> T:
        KINDS[kind] = cls
        return cls

    return register
