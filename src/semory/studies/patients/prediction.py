"""What a fit expects of the measures that were taken, and predicts of the rest."""

import numpy as np
from scipy.special import ndtri

from semory.core.arrays import Array
from semory.studies.patients.calibration import TAIL
from semory.studies.patients.emulator import as_shares
from semory.studies.patients.likelihood import FREEDOM, Likelihood

_DRAWS = 55
# Normal quantiles in the order of a Fibonacci lattice, which spreads them evenly over the draws.
_DEVIATES = ndtri((np.arange(_DRAWS) * 34 % _DRAWS + 0.5) / _DRAWS)[:, None]


def under_lesion(likelihood: Likelihood, scores: Array, place: Array) -> tuple[Array, Array]:
    """Rows by measures: the share expected at a place with its 90% range, and the residual."""
    mean, spread = likelihood.mean[place], np.sqrt(likelihood.variance[place])
    ends = (as_shares(mean + ndtri(p) * spread, likelihood.design.items) for p in (TAIL, 1 - TAIL))
    return np.stack([likelihood.shares[place], *ends], axis=2), (scores - mean) / spread


def over_posterior(
    likelihood: Likelihood, scores: Array, posterior: Array, deviance: Array, account: Array
) -> tuple[Array, Array]:
    """Rows by the measures not taken: the mean share with its 90% range, and the separation.

    That is the share of the predicted variance that lies between the places' `account`s.
    """
    taken, places = likelihood.design.taken, _drawn(posterior)
    means, spreads = likelihood.conditional(scores, places)
    # Student's t: the worse a lesion fits, the less it says of other tasks.
    misfit = (FREEDOM + np.take_along_axis(deviance, places, 1)) / (FREEDOM + taken.sum() - 2)
    spreads = spreads * np.sqrt(misfit)[..., None]
    outcomes = as_shares(means + spreads * _DEVIATES, likelihood.design.items[~taken])
    ordered, edge = np.sort(outcomes, axis=1), int(TAIL * _DRAWS)
    summary = np.stack([ordered.mean(axis=1), ordered[:, edge], ordered[:, -1 - edge]], axis=2)
    return summary, _between(account[places], means, spreads)


def _drawn(posterior: Array) -> Array:
    """For each row, places at even steps through its posterior."""
    levels = ((np.arange(_DRAWS) + 0.5) / _DRAWS).astype(posterior.dtype)
    return np.array([below.searchsorted(levels * below[-1]) for below in posterior.cumsum(axis=1)])


def _between(accounts: Array, means: Array, spreads: Array) -> Array:
    """The variance between the accounts' predictions, over the whole variance."""
    member = (accounts[:, None] == np.arange(accounts.max() + 1)[:, None]).astype(means.dtype)
    away = means - means.mean(axis=1, keepdims=True)
    between = ((member @ away) ** 2 / member.sum(axis=2, keepdims=True).clip(1)).sum(axis=1)
    return np.asarray(between / (away**2 + spreads**2).sum(axis=1))
