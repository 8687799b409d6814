"""Designs: the tasks, lengths and healthy levels that let patients share a likelihood."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from semory.core.arrays import Array
from semory.studies.patients.observations import Observations

_LENGTH_RATIO = 1.3
_DISPERSION = 0.03  # About that of controls on the Boston and Graded naming tests.
_IMPAIRED = 0.9


class Design(NamedTuple):
    """What some patients' tests have in common. Each array is by measures."""

    taken: Array
    items: Array
    """At most the model's own, since it cannot vouch for more precision than they give."""
    sampling: Array
    """The variance of a normalised score, beyond that of the model's own test."""
    between: Array
    """The variance between people, which no lesion stands for."""
    scale: Array
    shift: Array
    """With `scale`, what takes the intact model's shares to the controls'."""
    impaired: Array
    """The share below which a task is plainly impaired."""

    def levelled(self, shares: Array) -> Array:
        """The model's shares at the controls' level."""
        return np.asarray((shares * self.scale + self.shift).clip(0, 1))


def designs(observed: Observations, most: int) -> Iterator[tuple[Design, Array]]:
    """Each design with its rows, for a model of `most` items.

    A likelihood changes slowly with a test's length, so near lengths share one.
    """
    measures, intact = observed.measures, observed.intact
    is_task, chance = np.array([(each.is_task, each.chance) for each in measures]).T
    fluency = np.array([each.name == "fluency" for each in measures])
    classes = np.rint(np.log(most / observed.items.clip(max=most)) / np.log(_LENGTH_RATIO))
    lengths = np.where(fluency, observed.items, np.rint(most / _LENGTH_RATIO**classes).clip(1))
    levels = np.where(observed.healthy.controlled, observed.healthy.level, intact)
    rows: dict[bytes, list[int]] = {}
    keys = np.stack([np.isfinite(observed.shares), lengths, levels], axis=1)
    for row, key in enumerate(keys):
        rows.setdefault(key.tobytes(), []).append(row)
    for alike in rows.values():
        taken, items, level = keys[alike[0]]
        scale = (level - chance).clip(1e-3) / (intact - chance).clip(1e-3)
        # Naming comes first. What controls lose there goes to the kinds of error.
        scale = np.where(is_task, scale, scale[0])
        shift = (1 - scale) * np.where(is_task, chance, observed.error_mix)
        sampling = 1 / (4 * items + 2) - ~fluency / (4 * most + 2)
        between, impaired = is_task * _DISPERSION / 4, is_task * _IMPAIRED * level
        yield Design(taken > 0, items, sampling, between, scale, shift, impaired), np.array(alike)
