"""What a fit compares: the share right on a task, or the share of one kind of naming error."""

import functools
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from semory.core.arrays import Array

FLUENCY_SCALE = 5
"""Fluency has no items, so it is taken as a score out of this many times the healthy count."""
HEALTHY_FLUENCY = 21
"""Animals named in a minute by 681 older controls (doi:10.1186/s13195-024-01438-3)."""


class Task(NamedTuple):
    """A task as a clinic gives it."""

    words: str
    items: int
    """Its usual length, for a prediction."""
    healthy: float
    """The share that healthy people get right, where there are no controls."""


TASKS = {
    "naming": Task("picture naming", 64, 0.96),
    "matching": Task("word-picture matching", 64, 0.98),
    "association-pictures": Task("association from pictures", 52, 0.97),
    "association-words": Task("association from words", 52, 0.97),
    "description": Task("naming to description", 64, 0.92),
    "fluency": Task("category fluency", FLUENCY_SCALE * HEALTHY_FLUENCY, 1 / FLUENCY_SCALE),
    "sorting": Task("sorting by category", 64, 0.97),
    "verification": Task("attribute verification", 64, 0.95),
}


class Measure(NamedTuple):
    """A task with its number of choices, which is 0 for a free response, or a kind of error."""

    name: str
    choices: int = 0

    @classmethod
    def of(cls, column: str) -> "Measure":
        name, _, choices = column.partition("/")
        return cls(name, int(choices or 0))

    @property
    def column(self) -> str:
        """Its column among simulations, such as `matching/10`."""
        return f"{self.name}/{self.choices}" if self.choices else self.name

    @property
    def chance(self) -> float:
        return 1 / self.choices if self.choices else 0

    @property
    def is_task(self) -> bool:
        return self.name in TASKS


def with_choices(shares: Array, simulated: int, wanted: int) -> Array:
    """The shares right that the same sensitivity gives among another number of choices.

    >>> with_choices(np.array([0.5, 0.76]), 2, 4).round(2).tolist()
    [0.25, 0.55]
    """
    if simulated == wanted:
        return shares
    return np.asarray(np.interp(shares, _forced_choice(simulated), _forced_choice(wanted)))


@functools.cache
def _forced_choice(choices: int) -> Array:
    """`P = integral of phi(x) Phi(x + d)^(choices - 1) dx`, along a range of sensitivities d."""
    x, d = np.linspace(-6, 6, 121), np.linspace(-4, 8, 241)[:, None]
    return np.asarray(np.average(ndtr(x + d) ** (choices - 1), 1, np.exp(-x * x / 2)))
