"""Storage rules: from patterns to a Hopfield memory's weights (section 3.3).

A rule is a function of the patterns that returns the weights. The built-in ones return them as
`Counts`, and may also be given a margin, and the names by which errors are to call the patterns.
"""

import math
from collections.abc import Sequence

import numpy as np

from semory.attractor import _kernels
from semory.attractor.counts import Counts, exact, in_counts, in_own_steps
from semory.attractor.validation import read_only, returned_weights
from semory.core.arrays import Array
from semory.core.errors import TrainingError, listing
from semory.core.threads import check_stop, serial_products
from semory.core.user_functions import Function, call

# Multiply-adds that one unit's weights may take before its patterns count as too many.
_PATIENCE = 1_000_000_000
_SYMMETRIC_EPOCHS = 20_000
_KRAUTH_MEZARD_STEPS = 10
_DECAY = 0.003
_OVERLEARNING = 0.47
_SHARED = 3.0  # Against a pattern's own size, the size at which structure is half overlearnt.
_BROAD = 35.0  # And the size beyond which it is that of a whole domain.
_OF_DOMAINS = 0.55  # The share of the overlearning that a domain gets.

Names = Sequence[object] | None


def diederich_opper(patterns: Array, margin: float = 1, names: Names = None) -> Counts:
    """Add `s_i s_j / (N - 1)` to unit i's incoming weights while `s_i h_i < margin`."""
    return _perceptrons(patterns, margin, names, weakest_first=False)


def krauth_mezard(patterns: Array, margin: float = 1, names: Names = None) -> Counts:
    """Take small steps, each for the unit's weakest pattern, towards the widest margin."""
    counts, step = _perceptrons(patterns, margin * _KRAUTH_MEZARD_STEPS, names, weakest_first=True)
    return Counts(counts, step / _KRAUTH_MEZARD_STEPS)


def symmetric(patterns: Array, margin: float = 1, names: Names = None) -> Counts:
    """Diederich and Opper's rule, with each step added to both `w_ij` and `w_ji`."""
    diederich_opper(patterns, margin, names)  # What it cannot store, it refuses far sooner.
    bits = patterns.astype(float)
    count, units = bits.shape
    gram, goal = _gram(patterns, names).astype(float), goal_for(margin, units)
    embedding, crossed, own = np.zeros_like(bits), np.zeros((count, count)), np.zeros(units)
    fewest, stalled = math.inf, 0
    for _ in range(_SYMMETRIC_EPOCHS):
        failing, faults = [], 0
        for turn, pattern in enumerate(bits):
            check_stop()
            weak = pattern * (gram[turn] @ embedding + crossed[turn] @ bits) - own < goal
            if weak.any():
                embedding[turn, weak] += pattern[weak]
                crossed[:, turn] += bits[:, weak] @ pattern[weak]
                own += 2 * weak
                failing.append(turn)
                faults += int(weak.sum())
        if not failing:
            half = embedding.T @ bits
            return exact(half + half.T, 1 / (units - 1))
        fewest, stalled = (faults, 0) if faults < 0.9 * fewest else (fewest, stalled + 1)
        if stalled > 50 and stalled * count * max(bits.size, 40_000) > 2 * _PATIENCE:
            break
    raise too_many(patterns, failing, names)


def pseudo_inverse(patterns: Array, margin: float = 1, names: Names = None) -> Counts:
    """The projection onto the patterns' span, without self-connections."""
    bits = patterns.astype(float)
    with serial_products():
        inverse = np.linalg.pinv(_gram(patterns, names).astype(float), rtol=1e-10, hermitian=True)
        return in_counts(np.round(bits.T @ inverse @ bits, 9))


def hebb(patterns: Array, margin: float = 1, names: Names = None) -> Counts:
    """`w_ij = sum_p s_i s_j / N`, in one pass."""
    return exact(patterns.T @ patterns, 1 / patterns.shape[1])


def delta(patterns: Array, margins: Array) -> Counts:
    """Where the delta rule ends: `sum_j w_ij (s_j - r_j) = margin (s_i - r_i)` in each pattern.

    `r` is the mean pattern. What many patterns share is met most often, and is overlearnt: it gets
    a further field. The rule is for graded units, whose input stays on.
    """
    rows = patterns - patterns.mean(axis=0)
    with serial_products():
        inverse, shared = least_squares(rows, _DECAY), least_squares(rows, _SHARED)
        shared += (1 - _OF_DOMAINS) * (least_squares(within_domains(rows), _SHARED) - shared)
        solved = inverse * margins + _OVERLEARNING * shared
        # Each unit's self-connection is shared out among the units that predict it.
        own = (solved * rows.T).sum(axis=1) / (1 - (inverse * rows.T).sum(axis=1))
        senders = np.hstack([solved, inverse], dtype=np.float32)
        return in_counts(senders @ np.vstack([rows, rows * own], dtype=np.float32))


def within_domains(rows: Array) -> Array:
    """Rows less their broadest structure, such as sets hundreds of animals against artefacts.

    It would swamp the rest if it were overlearnt as much, and it tells no name from its rivals.
    """
    gram = rows @ rows.T
    if np.linalg.norm(gram) < _BROAD * gram.diagonal().mean():  # No direction can be that large.
        return rows
    sizes, directions = np.linalg.eigh(gram)
    broad = directions[:, sizes > _BROAD * gram.diagonal().mean()]
    return np.asarray(rows - broad @ (broad.T @ rows))


def least_squares(rows: Array, decay: float) -> Array:
    """Weights, units by rows, that give 1 for each row and 0 for the others, with some decay."""
    gram = (rows @ rows.T).astype(float)
    return np.linalg.solve(gram + decay * gram.diagonal().mean() * np.eye(len(gram)), rows).T


RULES: dict[str, Function] = {
    "diederich-opper": diederich_opper,
    "symmetric": symmetric,
    "krauth-mezard": krauth_mezard,
    "pseudo-inverse": pseudo_inverse,
    "hebb": hebb,
}
ITERATIVE = ("diederich-opper", "symmetric", "krauth-mezard")
"""The rules that go on until every pattern is stable."""


def store(rule: str | Function, patterns: Array, margin: float, names: Names) -> Counts:
    """The weights that a built-in rule, or a user's, gives to some patterns."""
    if isinstance(rule, str):
        return Counts(*RULES[rule](patterns, margin, names))
    weights = call(rule, patterns=read_only(patterns.astype(float)))
    return in_own_steps(returned_weights(rule, weights, (patterns.shape[1],) * 2).T)


def relearn(
    counts: Array, step: float, patterns: Array, margin: float, epochs: int, spared: Array | None
) -> Counts:
    """Go on with Diederich and Opper's rule in a damaged memory, on the connections that remain."""
    units = len(counts)
    usable = ~np.eye(units, dtype=bool) & (True if spared is None else spared)
    incoming = np.round(counts.T.astype(float) * step * (units - 1), 9).copy()
    for _ in range(epochs):
        for pattern in patterns.astype(float):
            check_stop()
            weak = pattern * (incoming @ pattern) < goal_for(margin, units)
            incoming[weak] += np.outer(pattern[weak], pattern) * usable.T[weak]
    counts, size = in_counts(incoming.T)
    return Counts(counts, size / (units - 1))


def relearn_delta(
    counts: Array, step: float, rows: Array, margins: Array, epochs: int, spared: Array | None
) -> Counts:
    """Go on with the delta rule in a damaged memory. `rows` are patterns, less the mean one."""
    usable = ~np.eye(len(counts), dtype=bool) & (True if spared is None else spared)
    weights, rate = counts * np.float32(step), 0.5 / np.linalg.norm(rows, 2) ** 2
    for _ in range(epochs):
        check_stop()
        weights += usable * (rate * rows.T @ (margins[:, None] * rows - rows @ weights))
    return in_counts(weights)


def goal_for(margin: float, units: int) -> int:
    """The margin in counts. A margin of 0 asks only for a strictly positive aligned field."""
    return max(1, math.ceil(round(margin * (units - 1), 9)))


def too_many(patterns: Array, failing: list[int], names: Names) -> TrainingError:
    """The error for patterns that a rule could not make stable."""
    count, units = patterns.shape
    return TrainingError(
        f"These {count:,} patterns cannot all be stored on {units:,} units: patterns "
        f"{listing(called(failing, names))} stay unstable. Use more units or fewer patterns."
    )


def called(places: list[int], names: Names) -> tuple[object, ...]:
    """Some patterns' names, or else their places."""
    return tuple(places if names is None else (names[place] for place in places))


def _perceptrons(patterns: Array, margin: float, names: Names, weakest_first: bool) -> Counts:
    count, units = patterns.shape
    gram, bits = _gram(patterns, names).astype(np.int16), np.ascontiguousarray(patterns.T, np.int16)
    goal, most = goal_for(margin, units), _PATIENCE // (count + 256)
    fields, embedding = np.empty(count, np.int32), np.zeros((units, count), np.float32)
    unit = 0
    while 0 <= unit < units:
        check_stop()
        unit = _kernels.perceptron_rule(
            gram, bits, goal, weakest_first, most, fields, embedding, unit
        )
    if unit < 0:
        raise too_many(patterns, np.flatnonzero(fields < goal).tolist(), names)
    return exact(patterns.T @ embedding.T, 1 / (units - 1))


def _gram(patterns: Array, names: Names) -> Array:
    """The patterns' dot products. No rule can store two that a single bit tells apart."""
    gram: Array = patterns @ patterns.T
    near = np.abs(gram) == patterns.shape[1] - 2
    if near.any():
        pairs = [called(pair, names) for pair in np.argwhere(np.triu(near, 1)).tolist()]
        raise TrainingError(
            f"Patterns {listing(pairs)} are one bit apart (or one bit from opposite), so that bit "
            "would have to answer the same input in two ways. Make them differ in two bits or more."
        )
    return gram
