"""Checks on settings that both models take."""

import numpy as np

from semory.errors import InputError, LimitError


def whole(value: object, what: str, least: int = 1, most: int | None = None) -> int:
    """A setting that is a whole number within bounds."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{what} must be a whole number from {least} up, not {value!r}.")
    if most is not None and value > most:
        raise LimitError(f"{what} is {value:,}, and the limit is {most:,}.")
    return int(value)
