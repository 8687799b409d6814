"""What Semory raises, and how it gives notices.

Each error carries one message that names the field, file, line or word at fault, so it survives
pickling and can be shown to a user as it is.
"""

import difflib
import importlib
import warnings
from collections.abc import Iterable
from types import ModuleType


class SemoryError(Exception):
    """The root of every error that Semory raises on purpose."""


class InputError(SemoryError, ValueError):
    """A setting, value or file that cannot be used."""


class QueryError(InputError):
    """A query or fact that is malformed, or that names something unknown."""


class LimitError(InputError):
    """Input or work past a stated limit."""


class TrainingError(SemoryError):
    """Training or storage that did not reach its criterion."""


class Notice(UserWarning):
    """Something about the input that its owner should know, though the work went on."""


def notice(message: str) -> None:
    """Give a notice: a warning in Python, a line on standard error at the command line."""
    warnings.warn(message, Notice, stacklevel=3)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the choices nearest to a misspelt word.

    >>> suggestion("docter", ["doctor", "nurse"])
    " Did you mean 'doctor'?"
    """
    spellings = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word.casefold(), spellings)
    if close:
        return f" Did you mean {' or '.join(repr(spellings[each]) for each in close)}?"
    return f" The choices are {listing(spellings.values())}." if 0 < len(spellings) <= 8 else ""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names, and count the rest.

    >>> listing("abc", most=2)
    "'a', 'b' and 1 more"
    """
    every = list(names)
    shown = ", ".join(map(repr, every[:most]))
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"


def require(module: str, extra: str) -> ModuleType:
    """Import an optional package, or say in one line what to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise SemoryError(
            f'This needs {module}. In Semory\'s folder, run: pip install ".[{extra}]"'
        ) from error
