"""What Semory raises, and how it gives notices.

Each error carries one message that names the field, file, line or word at fault, so it survives
pickling and can be shown to a user as it is.
"""

import difflib
import importlib
import re
import warnings
from collections.abc import Iterable
from types import ModuleType

_SHORTEST_PART = 3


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
    """A sentence, with a leading space, that offers the choices that hold a word or are near it.

    >>> suggestion("docter", ["doctor", "nurse"])
    " Did you mean 'doctor'?"
    >>> suggestion("disease", ["disease_or_syndrome", "tissue"])
    " Did you mean 'disease_or_syndrome'?"
    """
    word, spellings = word.casefold(), {choice.casefold(): choice for choice in choices}
    holding = [each for each in spellings if len(word) >= _SHORTEST_PART and word in each]
    whole_word = re.compile(rf"(?<![^\W_]){re.escape(word[:200])}(?![^\W_])").search
    holding.sort(key=lambda each: (not whole_word(each), len(each), each))
    # Beside a name that holds the word, only a slip of a letter or so is worth offering.
    slips = difflib.get_close_matches(word, spellings, cutoff=0.8 if holding else 0.6)
    close = list(dict.fromkeys(holding[:2] + slips + holding))[:3]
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
