"""The lesions that a fit chooses among: fine steps of severity at one site, and coarser at two."""

import functools
from dataclasses import dataclass

import numpy as np

from semory.core.arrays import Array
from semory.studies.patients.simulations import Simulations

STEPS = 70
AXIS = np.linspace(0, 10, STEPS)
"""Where each step lies, on a scale along which a share's log odds change by about as much."""
SMOOTHER = (1 + ((AXIS[:, None] - AXIS) / 0.9) ** 2) ** -3
"""How much each step counts towards each other. The long tails reach across a gap."""

_PAIR_LOSSES = np.linspace(0.05, 0.99, 12)
_PREVALENCES = {"input-hidden": 0.1, "hidden-semantic": 0.1, "word-semantic": 0.2}
"""Beside 1 for other sites. Agnosia is rare in a clinic, as is a loss of comprehension alone."""
_SPREADS = 0.5
_LEXICON = ["word-semantic", "semantic-name"]
_ALIKE = 0.25


@dataclass(frozen=True, eq=False)
class Grid:
    """Places, each a lesion. An account is a curve or a pair of curves, and its places are a run.

    Each curve has a place at each of its `severities`. A pair's place is two of those.
    """

    severities: Array
    """Curves by steps."""
    parts: Array
    """For each place, the one-site places that it joins. At one site both are its own."""
    starts: Array
    """Each account's first place, and then the number of places."""
    prior: Array

    @classmethod
    def of(cls, simulations: Simulations) -> "Grid":
        """The range of each simulated curve, and the simulated pairs."""
        sites, curves = [site for site, _ in simulations.curves], len(simulations.curves)
        known = _PREVALENCES if simulations.settings["preset"] == "clinical" else {}
        rates = np.array([known.get(site, 1) for site in sites])
        severities = np.array([simulations.spread(curve, STEPS) for curve in range(curves)])
        runs = [np.arange(STEPS).repeat(2).reshape(-1, 2) + c * STEPS for c in range(curves)]
        priors = [np.full(STEPS, rate / STEPS) for rate in rates]
        for pair in np.unique(simulations.curve[~simulations.single], axis=0):
            one, other = (
                c * STEPS + severities[c].searchsorted(simulations.severity_at(c, _PAIR_LOSSES))
                for c in pair
            )
            runs.append(np.stack(np.meshgrid(one, other, indexing="ij"), axis=-1).reshape(-1, 2))
            priors.append(_pair_prior([sites[curve] for curve in pair], rates[pair]))
        starts = np.cumsum([0, *map(len, runs)])
        return cls(severities, np.concatenate(runs), starts, np.concatenate(priors))

    @property
    def curves(self) -> int:
        return len(self.severities)

    @property
    def singles(self) -> int:
        """How many places have one site. They come first."""
        return self.severities.size

    @functools.cached_property
    def accounts(self) -> Array:
        """Each account's two curves, which at one site are the same."""
        return np.asarray(self.parts[self.starts[:-1]] // STEPS)

    @functools.cached_property
    def pairs(self) -> Array:
        """Which accounts have two sites."""
        return np.arange(len(self.accounts)) >= self.curves

    @functools.cached_property
    def account(self) -> Array:
        """Each place's account."""
        return np.arange(len(self.accounts)).repeat(np.diff(self.starts))

    @functools.cached_property
    def severity(self) -> Array:
        """Each place's two severities, which at one site are the same."""
        return np.asarray(self.severities.ravel()[self.parts])

    @functools.cached_property
    def edges(self) -> Array:
        """Places by sites by the least and the most severity that each stands for."""
        edges = np.zeros((*self.parts.shape, 2))
        for account, site in np.ndindex(self.accounts.shape):
            own = self.account == account
            steps, which = np.unique(self.severity[own, site], return_inverse=True)
            halves = np.concatenate([steps[:1], (steps[1:] + steps[:-1]) / 2, steps[-1:]])
            edges[own, site] = np.column_stack([halves[which], halves[which + 1]])
        return edges

    def places(self, simulations: Simulations) -> Array:
        """Each lesion's two nearest one-site places. The second is negative at one site."""
        away = np.abs(simulations.severity[..., None] - self.severities[simulations.curve])
        return np.asarray(simulations.curve * STEPS + away.argmin(axis=-1))

    def by_account(self, join: np.ufunc, values: Array) -> Array:
        """Values with a last axis of places, joined over each account's."""
        return np.asarray(join.reduceat(values, self.starts[:-1], axis=-1))

    def sums(self, places: Array, values: Array) -> Array:
        """The sums of some lesions' values, as curves by steps."""
        return np.bincount(places, values, self.singles).reshape(self.curves, -1)


def _pair_prior(sites: list[str], rates: Array) -> Array:
    """Aphasia commonly harms the routes into and out of the lexicon together, and about equally."""
    if sites != _LEXICON:
        return np.full(len(_PAIR_LOSSES) ** 2, _SPREADS * rates.prod() / len(_PAIR_LOSSES) ** 2)
    alike = np.exp(-(((_PAIR_LOSSES[:, None] - _PAIR_LOSSES) / _ALIKE) ** 2) / 2)
    return np.asarray(alike.ravel() / alike.sum())
