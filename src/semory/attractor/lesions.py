"""Lesions: where damage falls, how severely, and with what random numbers in each repeat."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from semory.attractor.counts import finest_step
from semory.attractor.damage import DAMAGES, TRIAL_NOISE, built_in, levels, words_drawn, words_for
from semory.attractor.validation import read_only, returned_weights
from semory.core.arrays import Array
from semory.core.checks import one_of, proportion
from semory.core.errors import InputError
from semory.core.streams import stream
from semory.core.threads import check_stop
from semory.core.user_functions import Function, call, name_of, name_or_function


@dataclass(frozen=True)
class Lesion:
    """Damage of one kind and severity.

    Attributes:
        site: One of the model's `sites`, or several joined by `+`.
        severity: A proportion from 0 to 1.
        damage: `cut` takes each directed connection with that probability, `symmetric-cut` both
            directions together, and `remove` each of the site's sending units. `noise` adds
            Gaussian noise whose standard deviation is `severity / (1 - severity)` of the weights'
            own. `shrink` takes a random share of each weight, `severity` on average. Under the
            clinical preset, `trial-noise` takes a new share of the site's whole signal in each
            trial, and leaves its weights alone. Or give a function of `(weights, severity, rng)`
            that returns the damaged weights.
        progressive: Whether each severity adds to the damage of the milder ones of the same seed.
        features: A type of feature in the norms, such as `visual`. Only the connections of its
            semantic units are then damaged.
    """

    site: str
    severity: float
    damage: str | Function = "cut"
    progressive: bool = False
    features: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "severity", proportion(self.severity, "severity"))
        if self.damage != TRIAL_NOISE:
            damage = name_or_function(self.damage, "kind of damage", DAMAGES)
            object.__setattr__(self, "damage", damage)
        if self.features is not None and (self.damage == TRIAL_NOISE or not self.features):
            raise InputError("features must name a type, and goes with damage to weights.")

    @property
    def sites(self) -> list[str]:
        """The damaged sites."""
        return [site.strip() for site in str(self.site).split("+")]

    @property
    def severs(self) -> bool:
        """Whether connections can be lost, and not just changed."""
        return self.damage not in ("noise", "shrink", TRIAL_NOISE)

    def among(self, sites: Sequence[str]) -> "Lesion":
        """The same lesion, with its sites checked against a model's and put in their order."""
        named = {one_of(site, "site", sites) for site in self.sites}
        ordered = "+".join(site for site in sites if site in named)
        return self if ordered == self.site else replace(self, site=ordered)

    def severity_at(self, site: str, repeats: range) -> Any:
        """The severity that the damage function gets for a site."""
        return self.severity

    def words(self, purpose: str, seed: int, repeats: range, count: int) -> Array:
        """`count` random 64-bit words for each repeat, the same however the repeats are split."""
        rng = _generator(self, seed, purpose, skip=repeats.start * count)
        return rng.bit_generator.random_raw((len(repeats), count))

    def draws(self, purpose: str, seed: int, repeats: range, rows: int, columns: int) -> Array:
        """A matrix of uniform 16-bit numbers for each repeat."""
        rng = _generator(self, seed, purpose, skip=repeats.start * words_for((rows, columns)))
        return levels((rows, columns), rng, (len(repeats),))


@dataclass(frozen=True)
class CutSeries(Lesion):
    """Cuts with a severity of their own at each site in each repeat, to be run as one cohort."""

    severities: Mapping[str, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, severities: Mapping[str, Array]) -> "CutSeries":
        """From the severities of each site, by repeat."""
        return cls("+".join(severities), 1, severities=severities)

    def severity_at(self, site: str, repeats: range) -> Array:
        return np.asarray(self.severities[site])[repeats, None, None]


@dataclass(frozen=True, eq=False)
class Site:
    """A set of connections that a lesion can damage."""

    name: str
    values: Array
    """Senders by receivers: a layer's weights, or a memory's counts."""
    step: float = 1
    """The weight for which a value of 1 stands."""
    recurrent: bool = False
    """Whether the senders are the receivers, as in the memory."""
    spared: Array | None = None
    """The connections that earlier lesions have left. No damage brings the others back."""
    semantic_axis: int | None = None
    """0 if the semantic units send, and 1 if they only receive."""
    units_of: Callable[[str], Array] | None = None
    """Which semantic units stand for a type of feature."""

    @property
    def weights(self) -> Array:
        return np.asarray(self.values.astype(float) * self.step)

    def damaged(self, lesion: Lesion, seed: int, repeats: range) -> tuple[Array, Array]:
        """The `values` and the `step` after each repeat of a lesion."""
        steps = np.full(len(repeats), self.step)
        if lesion.damage == TRIAL_NOISE:
            return np.array([self.values] * len(repeats)), steps
        if callable(lesion.damage):
            after = np.array([self._users(lesion.damage, lesion, seed, each) for each in repeats])
            after = self._aimed(lesion, self.values, after)
        else:
            after = self._built_in(self.values, lesion, seed, repeats)
            if lesion.severs:  # Whole counts are still whole, and what was lost is still 0.
                return after, steps
        if self.spared is not None:
            after *= self.spared
        if self.recurrent:
            np.einsum("rii->ri", after)[:] = 0
            finer = finest_step(after)
            after, steps = np.rint(after / finer), steps * finer.ravel()
        return after.astype(np.float32, copy=False), steps

    def spared_by(self, lesion: Lesion, seed: int, repeat: int, after: Array) -> Array | None:
        """The connections that remain once a repeat of a lesion has left the values `after`."""
        if not lesion.severs:
            return self.spared
        if callable(lesion.damage):
            left = (after != 0) | (self.values == 0)
        else:
            every = np.ones(self.values.shape, bool)
            left = self._built_in(every, lesion, seed, range(repeat, repeat + 1))[0]
        return np.asarray(left if self.spared is None else left & self.spared)

    def _built_in(self, values: Array, lesion: Lesion, seed: int, repeats: range) -> Array:
        """Built-in damage works alike on any scale, so it can take counts for weights."""
        name, size = str(lesion.damage), (len(repeats),)
        rng = _generator(
            lesion, seed, self.name, skip=repeats.start * words_drawn(name, values.shape)
        )
        if name == "remove" and self.recurrent and lesion.features:
            alive = DAMAGES[name](np.ones((len(values), 1), bool), lesion.severity, rng, size)
            alive |= ~self._typed(lesion.features)[:, None]
            return np.asarray(values * (alive & alive.swapaxes(-1, -2)))
        severity = lesion.severity_at(self.name, repeats)
        after = built_in(name, self.recurrent)(values, severity, rng, size)
        return self._aimed(lesion, values, after)

    def _aimed(self, lesion: Lesion, before: Array, after: Array) -> Array:
        """Undo the damage to connections that touch no unit of the lesion's type of feature."""
        if not lesion.features:
            return after
        typed = self._typed(lesion.features)
        touched = typed if self.semantic_axis else typed[:, None]
        return np.where(touched | typed if self.recurrent else touched, after, before)

    def _typed(self, features: str) -> Array:
        if self.units_of is None or self.semantic_axis is None:
            raise InputError(f"{self.name} has no semantic units, so features cannot aim at it.")
        return self.units_of(features)

    def _users(self, damage: Function, lesion: Lesion, seed: int, repeat: int) -> Array:
        """A user's function may draw any amount, so each repeat has a stream of its own."""
        check_stop()
        rng = _generator(lesion, seed, self.name, repeat)
        after = call(damage, weights=read_only(self.weights), severity=lesion.severity, rng=rng)
        where = f" for {self.name} at severity {lesion.severity:g}"
        return returned_weights(damage, after, self.values.shape, where) / self.step


def _generator(
    lesion: Lesion, seed: int, *purpose: str | int, skip: int = 0
) -> np.random.Generator:
    """A lesion's random stream for some purpose, past its first `skip` 64-bit words."""
    stage = "progressive" if lesion.progressive else lesion.severity
    rng = stream(seed, "lesion", name_of(lesion.damage), stage, *purpose)
    assert isinstance(rng.bit_generator, np.random.PCG64)
    rng.bit_generator.advance(skip)
    return rng
