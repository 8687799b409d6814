"""Users' own functions, which stand wherever the name of a built-in one can."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from semory.core.arrays import Array
from semory.core.checks import one_of
from semory.core.errors import InputError

Function = Callable[..., Any]


@dataclass(frozen=True)
class MissingFunction:
    """What a file keeps of a user's function. Files hold no code."""

    name: str
    digest: str = ""

    def __call__(self, *_: object) -> NoReturn:
        raise InputError(f"A file keeps only the name of {self.name}. Give the function itself.")

    def __repr__(self) -> str:
        return self.name


def name_or_function(given: object, what: str, built_in: Mapping[str, Function]) -> str | Function:
    """A setting that is a user's function, or else the name of a built-in one."""
    if not callable(given):
        return one_of(given, what, built_in)
    return next((name for name, function in built_in.items() if function is given), given)


def name_of(given: object) -> str:
    """What tables and messages call a function.

    >>> name_of("cut"), name_of(round), name_of(functools.partial(round, ndigits=2))
    ('cut', 'round', 'round(ndigits=2)')
    """
    if isinstance(given, functools.partial):
        keywords = (f"{key}={name_of(value)}" for key, value in given.keywords.items())
        return f"{name_of(given.func)}({', '.join([*map(name_of, given.args), *keywords])})"
    if isinstance(given, str | int | float | np.number | MissingFunction | None):
        return " ".join(str(given).split())
    return name_of(getattr(given, "__name__", type(given).__name__))


def call(function: Function, **arguments: Any) -> Any:
    """Call a user's function with the arguments in order. Arrays among them are read-only."""
    try:
        return function(*arguments.values())
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next:  # The call itself was sound.
            raise
        wanted = ", ".join(arguments)
        raise InputError(f"{name_of(function)} must take ({wanted}): {error}") from None
    except ValueError as error:
        if "read-only" not in str(error):
            raise
        raise InputError(
            f"{name_of(function)} tried to change an array that it was given. Work on a `.copy()`."
        ) from error


def returned_array(
    function: Function, value: object, wanted: str, *shapes: tuple[int, ...]
) -> Array:
    """What a function returned, as a new array of floats. It must have one of some shapes."""
    try:
        array = np.asarray(value)
    except ValueError:  # Rows of different lengths.
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        found = f"an array of {array.dtype}" if isinstance(value, np.ndarray) else f"{value!r:.40}"
    elif array.shape not in shapes:
        found = f"an array of shape {array.shape}" if array.shape else "a single number"
    else:
        return array.astype(float)
    raise InputError(
        f"{name_of(function)} returned {found}. It must return {wanted}: "
        f"numbers in an array of shape {' or '.join(map(str, shapes))}."
    )
