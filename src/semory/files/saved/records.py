"""Records, in which a file holds objects whatever their classes are called."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

Fields = dict[str, Any]
Step = dict[str, Callable[[Fields], Fields]]
"""For each kind that a format changed, its new fields from its old ones."""


@dataclass(frozen=True, eq=False)
class Record:
    """An object as a file holds it.

    Fields hold arrays, Polars text series, numbers, text, None, other records, and tuples and
    text-keyed dicts of these.
    """

    kind: str
    fields: Fields


class Kind(NamedTuple):
    """How a frozen dataclass is saved.

    If the class has a `verify()` method, loading calls it: it must check every shape and index that
    a kernel trusts.
    """

    place: str
    """The class, as `module:Name` below `semory`. It is imported when a file holds one."""
    fields: str
    """Each field's name in the file, as `name=attribute` where the class has another word."""

    @property
    def attributes(self) -> dict[str, str]:
        """From each field in the file to the class's attribute."""
        return {each.split("=")[0]: each.split("=")[-1] for each in self.fields.split()}


def each_record(change: Callable[[Record], Any], value: Any) -> Any:
    """A value with every record in it changed, the innermost first."""
    match value:
        case Record(kind, fields):
            return change(Record(kind, each_record(change, fields)))
        case dict():
            return {key: each_record(change, each) for key, each in value.items()}
        case tuple():
            return tuple(each_record(change, each) for each in value)
    return value
