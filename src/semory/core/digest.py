"""Digests of data and of users' functions, by which a study knows that they have not changed.

A function's digest covers its code, its defaults, and the values and functions that it uses from
its closure and from the user's own modules. It leaves out comments, line numbers and file names,
so it is the same in another process or notebook cell.
"""

import dataclasses
import dis
import functools
import hashlib
import pickle
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np


def digest(thing: object) -> str:
    """A digest of a thing and of all that it holds."""
    seen: dict[int, tuple[object, str]] = {}  # Holding each thing keeps its id its own.

    def of(each: object) -> str:
        if id(each) not in seen:
            seen[id(each)] = each, ""
            parts = _parts(each)
            content = parts if isinstance(parts, bytes) else " ".join(map(of, parts)).encode()
            seen[id(each)] = each, hashlib.blake2b(content, digest_size=16).hexdigest()
        return seen[id(each)][1]

    return of(thing)


def is_users(namespace: Mapping[str, Any]) -> bool:
    """Whether a module's globals are those of a user's script or notebook, and not a library's."""
    package, file = str(namespace.get("__name__")).partition(".")[0], str(namespace.get("__file__"))
    installed = "site-packages" in file or "dist-packages" in file
    return not (installed or package == "semory" or package in sys.stdlib_module_names)


def _parts(thing: Any) -> bytes | list[Any]:
    """The things that make up a thing, or the bytes that stand for it."""
    match thing:
        case None | str() | bytes() | int() | float():
            return repr(thing).encode()
        case np.ndarray() if thing.dtype != object:
            return f"{thing.dtype}{thing.shape}".encode() + thing.tobytes()
        case list() | tuple():
            return list(thing)
        case dict():
            return list(thing.items())
        case set() | frozenset():
            return sorted(thing, key=repr)
        case CodeType():
            return [(step.opname, step.argval) for step in dis.get_instructions(thing)]
        case FunctionType():
            return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, *_used_by(thing)]
        case MethodType():
            return [thing.__func__, thing.__self__]
        case functools.partial():
            return [thing.func, thing.args, thing.keywords]
        case property():
            return [thing.fget]
        case ModuleType():
            return [thing.__name__]
        case type() if _is_users_class(thing):
            members = [
                each for name, each in vars(thing).items() if callable(each) or name[0] != "_"
            ]
            return [thing.__bases__, members]
    return _parts_of_object(thing)


def _parts_of_object(thing: Any) -> bytes | list[Any]:
    if hasattr(thing, "__wrapped__"):
        return [thing.__wrapped__]
    if dataclasses.is_dataclass(thing) and not isinstance(thing, type):
        return [type(thing), *(getattr(thing, each.name) for each in dataclasses.fields(thing))]
    if _is_users_class(type(thing)):
        return [type(thing), thing.__getstate__()]
    with suppress(Exception):  # A lock or an open file, say, has no content.
        return pickle.dumps(thing)
    return [type(thing).__name__]


def _is_users_class(kind: type) -> bool:
    homes = [each.__globals__ for each in vars(kind).values() if isinstance(each, FunctionType)]
    return any(map(is_users, [getattr(sys.modules.get(kind.__module__), "__dict__", {}), *homes]))


def _used_by(function: FunctionType) -> Iterator[Any]:
    """What a function takes from outside itself, such as `LIMIT`, `helper` or `module.helper`."""
    steps, outer = list(_instructions(function.__code__)), function.__globals__
    values = [outer.get(step.argval) for step in steps if step.opname == "LOAD_GLOBAL"]
    values = values if is_users(outer) else []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The variable has no value yet.
            values.append(cell.cell_contents)
    attributes = [step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")]
    for value in values:
        yield value
        if isinstance(value, ModuleType) and is_users(vars(value)):
            yield [vars(value).get(name) for name in attributes]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for step in dis.get_instructions(code):
        yield from _instructions(step.argval) if isinstance(step.argval, CodeType) else [step]
