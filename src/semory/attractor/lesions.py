"""Lesions: where they fall, and what they do to the weights (sections 4.1 and 4.2)."""

import functools
from dataclasses import dataclass

import numpy as np

from semory.attractor.counts import finest_step
from semory.core.arrays import Array
from semory.core.checks import one_of, proportion
from semory.core.streams import stream

SITES = ("input-hidden", "hidden-semantic", "memory")
DAMAGES = ("cut", "symmetric-cut", "remove", "noise", "shrink")

_LEVELS = 2**16


@dataclass(frozen=True)
class Lesion:
    """Damage of one kind and severity.

    Attributes:
        site: input-hidden, hidden-semantic or memory, or several joined by `+`.
        severity: A proportion from 0 to 1.
        damage: `cut` takes each directed connection with that probability, `symmetric-cut` both
            directions together, and `remove` each of the site's sending units. `noise` adds
            Gaussian noise whose standard deviation is `severity / (1 - severity)` of the weights'
            own. `shrink` takes a random share of each weight, `severity` on average.
        progressive: Whether each severity adds to the damage of the milder ones of the same seed.
    """

    site: str
    severity: float
    damage: str = "cut"
    progressive: bool = False

    def __post_init__(self) -> None:
        named = {one_of(part.strip(), "site", SITES) for part in str(self.site).split("+")}
        object.__setattr__(self, "site", "+".join(site for site in SITES if site in named))
        object.__setattr__(self, "severity", proportion(self.severity, "severity"))
        one_of(self.damage, "kind of damage", DAMAGES)

    @property
    def sites(self) -> list[str]:
        """The damaged sites."""
        return self.site.split("+")

    @property
    def severs(self) -> bool:
        """Whether connections are lost, and not just changed."""
        return self.damage not in ("noise", "shrink")

    def words(self, purpose: str, seed: int, repeats: range, count: int) -> Array:
        """`count` random 64-bit words for each repeat, the same however the repeats are split."""
        stage = "progressive" if self.progressive else self.severity
        source = stream(seed, "lesion", self.damage, stage, purpose).bit_generator
        assert isinstance(source, np.random.PCG64)
        source.advance(repeats.start * count)
        return source.random_raw((len(repeats), count))

    def draws(self, purpose: str, seed: int, repeats: range, rows: int, columns: int) -> Array:
        """A matrix of uniform 16-bit numbers for each repeat."""
        words = self.words(purpose, seed, repeats, -(-rows * columns // 4))
        return words.view(np.uint16)[:, : rows * columns].reshape(-1, rows, columns)


def spared(shape: tuple[int, ...], site: str, lesion: Lesion, seed: int, repeats: range) -> Array:
    """Which connections of a site are left by each repeat of a cut or a removal."""
    senders, receivers = shape
    lost = round(lesion.severity * _LEVELS)
    if lesion.damage != "remove":
        left = lesion.draws(site, seed, repeats, senders, receivers) >= lost
        if lesion.damage == "cut" or site != "memory":
            return left
        return np.asarray(np.triu(left) | np.triu(left).swapaxes(1, 2))
    alive = lesion.draws(site, seed, repeats, senders, 1) >= lost
    if site == "memory":
        return np.asarray(alive & alive.swapaxes(1, 2))
    return np.broadcast_to(alive, (len(repeats), *shape))


def damaged(
    weights: Array, site: str, lesion: Lesion, seed: int, repeats: range, left: Array | None = None
) -> Array:
    """A site's weights, senders by receivers, after each repeat of a lesion.

    `left` marks the connections that earlier lesions spared. Noise does not bring the others back.
    """
    if lesion.severs:
        return np.asarray(weights * spared(weights.shape, site, lesion, seed, repeats))
    draws = lesion.draws(site, seed, repeats, *weights.shape)
    # At severity 1 nothing is to be left of the weights, and the ratio must stay finite.
    ratio = lesion.severity / max(1 - lesion.severity, 1e-7)
    if lesion.damage == "shrink":
        # A uniform number to this power has the mean 1 - severity. One factor for all the weights
        # would do nothing to a memory whose units see only the signs of their fields.
        shares = np.round(((np.arange(_LEVELS) + 0.5) / _LEVELS) ** ratio, 7)
        return np.asarray(weights * shares.astype(np.float32)[draws])
    spread = np.float32(ratio * np.sqrt(np.mean(np.square(weights), dtype=float)))
    noisy: Array = weights + (spread * _normal_quantiles())[draws]
    return noisy if left is None else noisy * left


def damaged_memory(
    counts: Array, lesion: Lesion, seed: int, repeats: range, left: Array | None = None
) -> tuple[Array, Array]:
    """A memory's counts after each repeat of a lesion, and each new count's size in old counts."""
    after = damaged(counts, "memory", lesion, seed, repeats, left)
    if lesion.severs:
        return after, np.ones(len(repeats))
    np.einsum("rii->ri", after)[:] = 0
    steps = finest_step(after)
    return np.rint(after / steps), steps.ravel()


@functools.cache
def _normal_quantiles() -> Array:
    from scipy.special import ndtri

    return np.asarray(ndtri((np.arange(_LEVELS) + 0.5) / _LEVELS), np.float32)
