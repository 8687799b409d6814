"""Perception that is tuned to the learnt concepts, so that new instances look like old ones.

A map keeps what varies most, which is seldom what tells concepts apart. And a pathway that learns
each bit by itself answers a doubtful input with a blend, which settles on no concept. So the
concepts compete before the map, as in Kohonen's supervised map: a *percept* is the winner's code,
with a fainter trace of the input's own look. Input that is like nothing learnt gives no percept.
"""

from dataclasses import dataclass, replace

import numpy as np

from semory.attractor.evidence import Evidence, Examples, chunks, fit_evidence, squared_distances
from semory.attractor.feature_map import principal_axes
from semory.attractor.validation import expect, finite, freeze
from semory.core.arrays import Array
from semory.core.streams import stream
from semory.core.threads import serial_products

NOTHING = -1

CODE, _LOOK = 64, 16  # The values in each part of a percept.
_TRACE = 0.35  # The greatest length of the look, where the code's is 1.
_CRITERION, _VETO = 0.25, 0.5
_FORGONE = 0.03  # Each of those gives way if it would cost more than this share of right answers.
# Squared distances are in units of the items' variance, so two items lie 2 apart on average.
_CLOSE, _REACH = 0.4, 1.5
_SAME = 1e-4
_WIDE = 48  # With fewer values than this, random rows fall among the items.


@dataclass(frozen=True, eq=False)
class Tuning:
    """From an encoder's rows, or vectors, to percepts."""

    centre: Array
    spread: float
    evidence: Evidence
    criterion: float
    """The evidence that the winner needs."""
    veto: float
    """The evidence for nothing at which no concept wins."""
    close: float
    """The squared distance from the nearest item within which any evidence is enough."""
    reach: float
    """The squared distance from the nearest item beyond which nothing is recognised."""
    exceptions: Array
    """The learnt rows that the evidence gets wrong, which are known by heart."""
    exception_concepts: Array
    codes: Array
    """An arbitrary row for each concept, which says nothing of its meaning."""
    axes: Array
    """The items' leading principal axes, along which a look is measured."""

    def __post_init__(self) -> None:
        freeze(self.centre, self.exceptions, self.exception_concepts, self.codes, self.axes)

    @classmethod
    def train(cls, examples: Examples, seed: int, criterion: float | None = None) -> "Tuning":
        """Tune to some items, so that each is recognised. `Settings` describes `criterion`."""
        items, concepts, foils = examples
        rng, rows = stream(seed, "tuning"), items.reshape(-1, items.shape[2])
        centre = rows.mean(axis=0, dtype=float).astype(np.float32)
        spread = float(np.sqrt(rows.var(axis=0, dtype=float).sum())) or 1.0
        rows, foils = (rows - centre) / spread, (foils - centre) / spread
        with serial_products():
            foils = foils if len(foils) else _shuffled(rows, rng)
            scaled = Examples(rows.reshape(items.shape), concepts, foils)
            evidence, right, strongest, for_nothing = fit_evidence(scaled, rng)
            gaps = _gaps(evidence.landmarks[: evidence.learnt])
            few = (len(items) + 3) / max(len(items) - 1, 1)  # Few items understate the variance.
            tuning = cls(
                centre,
                spread,
                evidence,
                _criterion(strongest[right]) if criterion is None else criterion,
                max(_VETO, float(np.quantile(for_nothing, 1 - _FORGONE))),
                min(float(np.median(gaps)), _CLOSE),
                max(1.1 * float(gaps.max()), few * _REACH),
                rows[:0],
                np.empty(0, np.int64),
                _codes(concepts.max() + 1, rng),
                np.ascontiguousarray(principal_axes(rows, rng)[1][:, :_LOOK]),
            )
            return tuning._with_exceptions(rows, concepts.repeat(items.shape[1]).astype(np.int64))

    @property
    def width(self) -> int:
        """The number of values in a percept."""
        return int(self.codes.shape[1] + self.axes.shape[1])

    def percepts(self, data: Array) -> Array:
        """A percept for each row, or zeros for one that is like nothing learnt."""
        rows = (finite(data, "vectors", len(self.centre)) - self.centre) / self.spread
        with serial_products():
            winners, looks = self._by_heart(rows, self._winners(rows)), rows @ self.axes
        looks *= _TRACE / np.maximum(np.linalg.norm(looks, axis=1, keepdims=True), 1)
        return np.where(winners[:, None] == NOTHING, 0, np.hstack([self.codes[winners], looks]))

    def verify(self) -> None:
        """Check a loaded tuning."""
        width, concepts = self.evidence.landmarks.shape[1], self.evidence.weights.shape[1] - 1
        expect(self.centre, "The tuning", np.float32, width)
        expect(self.exceptions, "The tuning", np.float32, None, width)
        expect(self.exception_concepts, "The tuning", np.int64, len(self.exceptions))
        expect(self.codes, "The tuning", np.float32, concepts, None)
        expect(self.codes.take(self.exception_concepts, 0), "The tuning", np.float32, None, None)
        expect(self.axes, "The tuning", np.float32, width, None)

    def _winners(self, rows: Array) -> Array:
        winners = np.empty(len(rows), np.int64)
        for part in chunks(len(rows)):
            squares = squared_distances(rows[part], self.evidence.landmarks)
            evidence = self.evidence.of(squares)
            best = evidence[:, :-1].max(axis=1)
            gap = squares[:, : self.evidence.learnt].min(axis=1)
            # Weak evidence close to a learnt item is doubt between concepts, and not strangeness.
            like = ((best > self.criterion) | (gap < self.close)) & (gap <= self.reach)
            something = like & (evidence[:, -1] < self.veto)
            winners[part] = np.where(something, evidence[:, :-1].argmax(axis=1), NOTHING)
        return winners

    def _by_heart(self, rows: Array, winners: Array) -> Array:
        """The winners, with an exception's own concept wherever a row is that exception."""
        winners = winners.copy()
        for part in chunks(len(rows) if len(self.exceptions) else 0):
            nearest = squared_distances(rows[part], self.exceptions).argmin(axis=1)
            same = np.square(rows[part] - self.exceptions[nearest]).sum(axis=1) < _SAME
            winners[part][same] = self.exception_concepts[nearest[same]]
        return winners

    def _with_exceptions(self, rows: Array, concepts: Array) -> "Tuning":
        """An exception can capture its close neighbour, which must then become one too."""
        tuning, winners, kept = self, self._winners(rows), np.zeros(len(rows), bool)
        while (wrong := ~kept & (tuning._by_heart(rows, winners) != concepts)).any():
            kept |= wrong
            tuning = replace(self, exceptions=rows[kept], exception_concepts=concepts[kept])
        return tuning


def _criterion(rightly: Array) -> float:
    """From the evidence with which items that were left out were rightly recognised."""
    if len(rightly) < 3:  # With one item of each concept, none can be left out.
        return _CRITERION / 2
    return min(_CRITERION, float(np.quantile(rightly, _FORGONE)))


def _gaps(rows: Array) -> Array:
    """Each row's squared distance from its nearest neighbour."""
    squares = squared_distances(rows, rows)
    np.fill_diagonal(squares, np.inf)
    return np.asarray(squares.min(axis=1))


def _shuffled(rows: Array, rng: np.random.Generator) -> Array:
    """Foils for vectors: rows with each column shuffled, unless those could pass for items."""
    if rows.shape[1] < _WIDE:
        return rows[:0]
    sample = rows[rng.permutation(len(rows))[:1_000]]
    foils = rng.permuted(sample, axis=0)[: max(30, len(sample) // 5)]
    apart = np.median(squared_distances(foils, sample).min(axis=1))
    return foils if apart > np.quantile(_gaps(sample), 0.8) else foils[:0]


def _codes(count: int, rng: np.random.Generator) -> Array:
    """Rows of length 1, at right angles where there is room."""
    draws = rng.standard_normal((max(count, CODE), CODE))
    codes = np.linalg.qr(draws).Q[:count]
    return np.asarray(codes / np.linalg.norm(codes, axis=1, keepdims=True), np.float32)
