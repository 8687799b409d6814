"""Numba's cache of compiled kernels, made quick to load, never stale, and proof against damage."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from enum import EnumType
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np


def cache_name(function: Any) -> str:
    """A name for a kernel that changes with all that is compiled into it from other files.

    Numba names its cache after the function, and sees no change but in the function's own file.
    """
    digest = hashlib.blake2b(digest_size=4)
    for part in _compiled_in(function):
        digest.update(part)
    return f"{function.__name__}_{digest.hexdigest()}"


def with_own_loading(dispatcher: Any) -> Any:
    """Make a dispatcher load its cache quickly, and take a damaged file for no file at all.

    Numba's own loading first sets up its whole compiler, which imports SciPy and takes a quarter of
    a second. Code that is already compiled needs only the runtime.
    """
    from numba.core.runtime import rtsys

    cache = dispatcher._cache

    def load(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        try:
            return cache._load_overload(signature, context)
        except Exception:  # Unpickling damaged bytes may raise anything.
            with suppress(OSError):
                cache.flush()
            return None

    cache.load_overload = load
    return dispatcher


def is_empty(dispatcher: Any) -> bool:
    """Whether a dispatcher has a cache, with nothing in it."""
    files = getattr(dispatcher._cache, "_cache_file", None)
    return files is not None and not Path(files._index_path).exists()


def _compiled_in(function: FunctionType) -> Iterator[bytes]:
    """The files of the helpers that a function may call, and the constants that they may read."""
    modules, files = [function.__globals__], {function.__code__.co_filename}
    for names in modules:
        for value in [value for name, value in names.items() if not name.startswith("__")]:
            if isinstance(value, int | float | np.generic):
                yield repr(value).encode()
            elif isinstance(value, tuple):
                yield repr([each for each in value if isinstance(each, int | float)]).encode()
            elif isinstance(value, np.ndarray):
                yield value.tobytes()
            elif isinstance(value, EnumType):
                yield repr(value.__members__).encode()
            elif isinstance(value, type):
                yield repr(getattr(value, "_fields", ())).encode()
            elif (helper := _helper(value)) and helper.__code__.co_filename not in files:
                files.add(helper.__code__.co_filename)
                modules.append(helper.__globals__)
                yield Path(helper.__code__.co_filename).read_bytes()


def _helper(value: object) -> FunctionType | None:
    """The plain function of a helper or kernel."""
    return vars(value)["plain"] if hasattr(type(value), "_numba_type_") else None
