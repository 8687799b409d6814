"""How probable a patient's results are under each lesion: a synthetic likelihood.

The `normalised` scores follow a multivariate Student's t. Its centre and covariance are those of
the simulated patients, moved to the controls' level, and widened for a shorter test and for what
people differ by. A measure that was not taken drops out, and can be predicted from the rest.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from semory.core.arrays import Array
from semory.studies.patients.designs import Design
from semory.studies.patients.emulator import Emulator, normalised
from semory.studies.patients.simulations import Simulations

FREEDOM = 15
"""Heavy tails keep one score that the model cannot reach from deciding the fit."""

_LEAST_NOISE = 0.15


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The distribution of one design's normalised scores at each place."""

    design: Design
    shares: Array
    mean: Array
    covariance: Array
    precision: Array
    """The inverse of the covariance of the measures that were taken."""
    constant: Array

    @classmethod
    def of(cls, emulator: Emulator, design: Design) -> "Likelihood":
        """Fit the emulator's distributions to a design."""
        shares, items = design.levelled(emulator.mean), design.items
        # A count that is nearly always 0, or full, varies less than the arcsine allows for.
        room = 1 - np.exp(-0.1 - 1.2 * items * shares * (1 - shares))
        noise = room * design.sampling + _LEAST_NOISE / (4 * items + 2) + design.between
        covariance = emulator.covariance + noise[..., None] * np.eye(len(items))
        taken = covariance[:, design.taken][:, :, design.taken]
        precision, constant = np.linalg.inv(taken), -np.linalg.slogdet(taken)[1] / 2
        return cls(design, shares, normalised(shares, items), covariance, precision, constant)

    @property
    def variance(self) -> Array:
        return np.asarray(np.einsum("pii->pi", self.covariance))

    def deviance(self, scores: Array) -> Array:
        """`(z - m)' P (z - m)` for patients' normalised scores z, as patients by places."""
        z, mean = scores[:, self.design.taken], self.mean[:, self.design.taken]
        pull = np.einsum("pij,pj->pi", self.precision, mean)
        own = np.column_stack(
            [(z[:, :, None] * z[:, None]).reshape(len(z), -1), z, np.ones(len(z))]
        )
        terms = [self.precision.reshape(len(mean), -1), -2 * pull, (pull * mean).sum(axis=1)]
        return np.asarray(np.maximum(own @ np.column_stack(terms).T, 0), np.float32)

    def log(self, deviance: Array) -> Array:
        """Log likelihoods from deviances, up to a constant."""
        power = (FREEDOM + int(self.design.taken.sum())) / 2
        return np.asarray(self.constant.astype(np.float32) - power * np.log1p(deviance / FREEDOM))

    def conditional(self, scores: Array, places: Array) -> tuple[Array, Array]:
        """The other measures' means and deviations, as patients by some places by measures."""
        taken = self.design.taken
        shared = self.covariance[:, ~taken][:, :, taken]
        gain = shared @ self.precision
        variance = self.variance[:, ~taken] - (gain * shared).sum(axis=2)
        away = scores[:, None, taken] - self.mean[:, taken][places]
        means = self.mean[:, ~taken][places] + np.einsum("rpuo,rpo->rpu", gain[places], away)
        return means, np.sqrt(variance)[places]


def concept_odds(simulated: Simulations) -> Array:
    """Curves by concepts: by what log odds each is named more often than the rest.

    It comes from lesions that spare some names and not others, and is shrunk by as much as the
    networks disagree.
    """
    odds = np.zeros((len(simulated.curves), simulated.named.shape[1]))
    overall = simulated.named.mean(axis=1, keepdims=True)
    telling = simulated.single & (np.abs(overall[:, 0] - 0.5) < 0.35)
    for curve in range(len(odds)):
        own = telling & (simulated.curve[:, 0] == curve)
        networks, share = simulated.network[own], overall[own]
        if len(np.unique(networks)) > 2:
            away = (simulated.named[own] - share) / (share * (1 - share)).mean()
            each = np.array([away[networks == n].mean(axis=0) for n in np.unique(networks)])
            noise, spread = each.var(axis=0, ddof=1).mean() / len(each), each.mean(axis=0).var()
            odds[curve] = each.mean(axis=0) * max(0, 1 - noise / max(spread, 1e-9))
    return odds


def which_failed(odds: Array, shown: Array, right: Array) -> Array:
    """The log probability of which concepts were named, given how many, as patients by curves.

    `shown` and `right` are patients by concepts. A concept is named with probability
    `expit(ability + odds)`, at the ability that gives the patient's total.
    """
    shown, right = shown[:, None], right[:, None]
    ability = np.zeros((len(shown), len(odds), 1))
    for _ in range(12):
        chance = expit(ability + odds)
        excess = (right - shown * chance).sum(axis=2, keepdims=True)
        ability += (
            excess / ((shown * chance * (1 - chance)).sum(axis=2, keepdims=True) + 1e-9)
        ).clip(-1, 1)
    log = right * (ability + odds) - shown * np.logaddexp(0, ability + odds)
    return np.asarray(log.sum(axis=2))
