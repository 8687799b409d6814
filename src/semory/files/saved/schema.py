"""Objects as records, and records as checked objects."""

import dataclasses
import pkgutil
import types
import typing
from typing import Any

from semory.core.errors import InputError
from semory.core.user_functions import MissingFunction, name_of
from semory.files.saved.archive import NewerError
from semory.files.saved.kinds import KINDS
from semory.files.saved.records import Record, each_record

_BY_PLACE = {f"semory.{kind.place}": name for name, kind in KINDS.items()}


def kind_of(thing: object) -> str | None:
    """The kind of record that holds an object, if any does."""
    return _BY_PLACE.get(f"{type(thing).__module__}:{type(thing).__name__}")


def as_records(value: Any) -> Any:
    """A value with a record in place of each object. Of a user's function it keeps the name."""
    if callable(value) and not kind_of(value):
        value = MissingFunction(name_of(value))
    if kind := kind_of(value):
        attributes = KINDS[kind].attributes.items()
        return Record(kind, {name: as_records(getattr(value, own)) for name, own in attributes})
    if isinstance(value, dict):
        return {key: as_records(each) for key, each in value.items()}
    return tuple(map(as_records, value)) if isinstance(value, tuple | list) else value


def as_objects(content: Record) -> Any:
    """The object that a record holds, checked throughout."""
    return each_record(_built, content)


def _built(record: Record) -> Any:
    if record.kind not in KINDS:
        raise NewerError(f"holds a {record.kind[:60]!r}, which a newer version must have written.")
    kind = KINDS[record.kind]
    cls = pkgutil.resolve_name(f"semory.{kind.place}")
    if record.fields.keys() != kind.attributes.keys():
        raise InputError(f"Its {cls.__name__} has the wrong fields.")
    values = {own: record.fields[name] for name, own in kind.attributes.items()}
    for field in dataclasses.fields(cls):
        if field.name in values and not _fits(values[field.name], field.type):
            raise InputError(f"The {field.name} of its {cls.__name__} is of the wrong type.")
    thing = cls(**values)
    if hasattr(thing, "verify"):
        thing.verify()
    return thing


def _fits(value: Any, hint: Any) -> bool:
    """Whether a value is of a field's declared type. Arrays are left to the class's `verify`."""
    origin, choices = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return any(_fits(value, choice) for choice in choices)
    if origin is typing.Literal:
        return value in choices
    if origin is tuple and choices[1:] == (...,):
        return isinstance(value, tuple) and all(_fits(each, choices[0]) for each in value)
    if origin is float:
        return isinstance(value, int | float)
    return origin is Any or not isinstance(origin, type) or isinstance(value, origin)
