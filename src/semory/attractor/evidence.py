"""How strongly an input speaks for each concept: kernel ridge regression on the learnt items.

`evidence_c(x) = sum_l w_lc exp(-sharpness |x - l|^2 / 2)`, over landmarks l that are drawn from the
items. It is fitted to be 1 for an item's own concept, and is near 0 where nothing speaks for one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from semory.attractor.validation import expect, freeze
from semory.core.arrays import Array
from semory.core.checks import whole
from semory.core.threads import check_stop

# Sharpness and ridge, for rows whose total variance is 1. The first is nearly linear, the second
# suits noisy rows, and the last two suit concepts that wind around each other.
_KERNELS = ((0.3, 0.01), (0.3, 0.8), (2.0, 0.05), (12.0, 0.1))
_HANDICAPS = (0, 0.7, 2, 2)  # In standard errors. A sharp kernel must be clearly better.
_LANDMARKS = 1_200
_TRIAL_ROWS = 600
_CHUNK = 2_048


class Examples(NamedTuple):
    """What evidence is fitted to."""

    rows: Array
    """Items by versions by values."""
    concepts: Array
    foils: Array
    """Rows that show nothing, such as noise. They get a last column of evidence to themselves."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """The fitted regression."""

    landmarks: Array
    learnt: int
    """How many of the landmarks are items. The foils come after them."""
    sharpness: float
    weights: Array
    """Landmarks by concepts, and then a column for nothing."""

    def __post_init__(self) -> None:
        freeze(self.landmarks, self.weights)

    def of(self, squares: Array) -> Array:
        """The evidence of rows at these squared distances from the landmarks."""
        return np.asarray(_likeness(squares, self.sharpness) @ self.weights)

    def verify(self) -> None:
        """Check loaded evidence."""
        expect(self.landmarks, "The tuning", np.float32, None, None)
        expect(self.weights, "The tuning", np.float32, len(self.landmarks), None)
        whole(self.learnt, "The number of the tuning's items", most=len(self.landmarks))


class Fit(NamedTuple):
    """Evidence, and how it does on a sample of the items when each in turn is left out."""

    evidence: Evidence
    right: Array
    """Whether the item's own concept has the most evidence."""
    strongest: Array
    """The most evidence that any concept has."""
    for_nothing: Array
    """The evidence that the item is a foil."""


def fit_evidence(examples: Examples, rng: np.random.Generator) -> Fit:
    """Fit with the kernel that best recognises items that are left out."""
    rows, concepts, foils = examples
    order = rng.permutation(len(rows))
    # Whole concepts are tried, since an item that is left out needs others of its kind.
    each = max(20, _TRIAL_ROWS // (concepts.max() + 1))
    few = order[_ranks(concepts[order]) < each]
    few = few[np.argsort(concepts[few], kind="stable")][: _TRIAL_ROWS // rows.shape[1]]
    trial = Examples(rows[few], concepts[few], foils)
    right = np.array([_fit(trial, *kernel, rng).right for kernel in _KERNELS])
    # The error of a paired difference, as in McNemar's test.
    errors = np.sqrt((right != right[0]).sum(axis=1))
    return _fit(examples, *_KERNELS[np.argmax(right.sum(axis=1) - errors * _HANDICAPS)], rng)


def squared_distances(rows: Array, others: Array) -> Array:
    """From each row to each of the others."""
    squares = rows @ (-2 * others.T)
    squares += np.einsum("ij,ij->i", rows, rows)[:, None] + np.einsum("ij,ij->i", others, others)
    return np.asarray(np.maximum(squares, 0, out=squares))


def chunks(count: int) -> Iterator[slice]:
    """Parts of so many rows, whose distances take little memory."""
    for start in range(0, count, _CHUNK):
        check_stop()
        yield slice(start, start + _CHUNK)


def _fit(examples: Examples, sharpness: float, ridge: float, rng: np.random.Generator) -> Fit:
    """Solve `(K'K + ridge K_ll) W = K'T`, where K is the likeness of rows to landmarks."""
    items, concepts, foils = examples
    count, versions, width = items.shape
    own, nothing = items.reshape(-1, width), concepts.max() + 1
    labels = np.concatenate([concepts.repeat(versions), np.full(len(foils), nothing)])
    order = rng.permutation(len(own))
    evenly = order[np.argsort(_ranks(labels[order]), kind="stable")[:_LANDMARKS]]
    rows, landmarks = np.concatenate([own, foils]), np.concatenate([own[evenly], foils])

    def likeness(some: Array) -> Array:
        return _likeness(squared_distances(some, landmarks), sharpness).astype(float)

    gram = ridge * (likeness(landmarks) + 1e-4 * np.eye(len(landmarks)))
    sums = np.zeros((nothing + 1, len(landmarks)))
    for part in chunks(len(rows)):
        near = likeness(rows[part])
        gram += near.T @ near
        np.add.at(sums, labels[part], near)
    inverse = np.linalg.inv(gram)
    weights = _from_chance(inverse @ sums.T)
    tried = np.sort(rng.permutation(count)[:_LANDMARKS])
    near = likeness(items[tried].reshape(-1, width)).reshape(len(tried), versions, -1)
    targets = _from_chance(1.0 * (concepts[tried, None] == np.arange(nothing + 1)))
    unseen = _left_out(near, inverse, weights, targets)
    evidence = Evidence(landmarks, len(evenly), sharpness, weights.astype(np.float32))
    right = unseen[:, :-1].argmax(axis=1) == concepts[tried]
    return Fit(evidence, right, unseen[:, :-1].max(axis=1), unseen[:, -1])


def _left_out(near: Array, inverse: Array, weights: Array, targets: Array) -> Array:
    """Each item's evidence had it and its versions not been learnt: `t - (I - H)^-1 (t - fit)`."""
    count, versions, _ = near.shape
    flat = near.reshape(count * versions, -1)
    leverage = (flat @ inverse).reshape(near.shape) @ near.swapaxes(1, 2)
    errors = targets[:, None] - (flat @ weights).reshape(count, versions, -1)
    return np.asarray(targets - (np.linalg.inv(np.eye(versions) - leverage)[:, :1] @ errors)[:, 0])


def _from_chance(columns: Array) -> Array:
    """Shares of the concepts, rescaled so that an equal share is 0 and the whole is 1."""
    shares, count = columns[:, :-1], max(columns.shape[1] - 1, 2)
    shares[:] = (count * shares - shares.sum(axis=1, keepdims=True)) / (count - 1)
    return columns


def _likeness(squares: Array, sharpness: float) -> Array:
    return np.asarray(np.exp(np.maximum(squares * np.float32(-sharpness / 2), -30)))


def _ranks(labels: Array) -> Array:
    """How many of the same label come before each."""
    order = np.argsort(labels, kind="stable")
    ranks = np.empty(len(labels), int)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks
