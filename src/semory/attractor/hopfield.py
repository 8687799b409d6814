"""The semantic memory: a Hopfield network that settles asynchronously (section 3.1)."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from semory.attractor import _kernels, storage
from semory.attractor.counts import Counts, in_counts
from semory.attractor.lesions import Lesion, Site
from semory.attractor.validation import expect, finite, freeze, signs
from semory.core.arrays import Array
from semory.core.checks import whole
from semory.core.errors import InputError, listing, notice
from semory.core.result import Result
from semory.core.streams import stream
from semory.core.threads import check_stop, each, serial_products, worker_count
from semory.core.user_functions import Function, name_of, name_or_function

MOST_UNITS = 16_000
MOST_PATTERNS = 16_000
SWEEPS = 50
_CUES_AT_ONCE = 1_024
_WORK_AT_ONCE = 20_000_000_000  # Multiply-adds, like the next.
_WORTH_THREADS = 100_000_000


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Recall(Result):
    """Where cues settled. The table has each cue's `sweeps`, and whether it `settled`."""

    states: Array
    """The final states, in the shape of the cues."""

    @property
    def settled(self) -> Array:
        """Whether each cue reached a fixed point. Asymmetric weights can cycle."""
        return self.table["settled"].to_numpy()


@dataclass(frozen=True, eq=False, repr=False)
class Hopfield:
    """An associative memory of units that are -1 or +1. Make one with `store` or `from_weights`.

    >>> memory = Hopfield.store([[1, 1, 1, 1, 1, 1], [1, 1, 1, -1, -1, -1]])
    >>> memory.recall([1, 1, 1, -1, -1, 1]).states.tolist() in memory.patterns.tolist()
    True
    """

    counts: Array
    """Whole numbers: `counts[j, i] * step` is the weight from unit j to unit i."""
    step: float
    patterns: Array
    """The stored patterns, one in each row."""

    def __post_init__(self) -> None:
        freeze(self.counts, self.patterns)

    @classmethod
    def store(
        cls,
        patterns: ArrayLike,
        rule: str | Function = "diederich-opper",
        margin: float = 1.0,
        names: Sequence[str] | None = None,
    ) -> "Hopfield":
        """Store rows of -1 and +1.

        `rule` is diederich-opper, symmetric, krauth-mezard, pseudo-inverse or hebb, or a function
        of the patterns that returns `weights`. The first three go on until every aligned field
        reaches `margin`. A pattern left unstable is an error, but under Hebb's rule or a function
        a notice. Messages call the patterns by `names`, or count them from 0.
        """
        rows = signs(patterns, "patterns")
        whole(len(rows), "The number of patterns", most=MOST_PATTERNS)
        whole(rows.shape[1], "The number of units", 3, MOST_UNITS)
        if not 0 <= margin <= 100:
            raise InputError(f"margin must be from 0 to 100, not {margin}.")
        if names is not None and len(names) != len(rows):
            raise InputError(f"There are {len(names):,} names for {len(rows):,} patterns.")
        rule = name_or_function(rule, "storage rule", storage.RULES)
        memory = cls(*storage.store(rule, rows, margin, names), rows.astype(np.int8))
        if rule not in storage.ITERATIVE and not memory.stable.all():
            failing = np.flatnonzero(~memory.stable).tolist()
            if rule == "pseudo-inverse":
                raise storage.too_many(rows, failing, names)
            which = "Hebb's rule" if rule == "hebb" else f"The rule {name_of(rule)}"
            notice(
                f"{which} leaves {memory.stable.sum():,} of {len(rows):,} patterns stable. "
                f"Patterns {listing(storage.called(failing, names))} are not."
            )
        return memory

    @classmethod
    def from_weights(cls, weights: ArrayLike) -> "Hopfield":
        """A memory with given weights, where `weights[i, j]` runs from unit j to unit i."""
        rows = finite(weights, "weights")
        if rows.shape[0] != rows.shape[1] or rows.diagonal().any():
            raise InputError("weights must be a square matrix with zeros on its diagonal.")
        return cls(*in_counts(rows.T.astype(float)), np.empty((0, len(rows)), np.int8))

    @property
    def units(self) -> int:
        """The number of units."""
        return len(self.counts)

    @property
    def weights(self) -> Array:
        """`weights[i, j]` runs from unit j to unit i."""
        return np.asarray(Counts(self.counts, self.step))

    @functools.cached_property
    def stable(self) -> Array:
        """For each stored pattern, whether all its aligned fields are strictly positive."""
        return np.asarray((self.aligned_fields() > 0).all(axis=1))

    def aligned_fields(self) -> Array:
        """`s_i h_i` for each stored pattern and unit (section 4.3)."""
        return np.asarray((self.patterns @ self.counts) * self.patterns * np.float64(self.step))

    def recall(
        self, cues: ArrayLike, seed: int = 0, sweeps: int = SWEEPS, workers: int | None = None
    ) -> Recall:
        """Settle one cue or rows of cues, for at most `sweeps` passes over the units.

        Each sweep of each cue takes the units in a fresh random order. A unit whose field is zero
        takes a sign that is drawn once for that unit and cue.
        """
        rows = signs(cues, "cues", self.units)
        seeds = stream(seed, "settle").bit_generator.random_raw(len(rows))
        states, used = np.empty(rows.shape, np.int8), np.empty(len(rows), np.int32)
        most = whole(sweeps, "sweeps", 0, 10_000)

        threads = worker_count(workers) if rows.size * self.units > _WORTH_THREADS else 1
        size = min(_CUES_AT_ONCE, _WORK_AT_ONCE // self.counts.size, -(-len(rows) // threads))

        def run(start: int) -> None:
            part = slice(start, start + size)
            settled = settle(self.counts, rows[part], seeds[part], most)
            states[part], used[part] = settled

        with serial_products():
            list(each(run, range(0, len(rows), size), threads))
        table = pl.DataFrame({"sweeps": np.where(used < 0, most, used), "settled": used >= 0})
        return Recall(table=table, states=states.reshape(np.shape(cues)), seed=seed)

    def lesion(self, severity: float, damage: str | Function = "cut", seed: int = 0) -> "Hopfield":
        """A damaged copy. `Lesion` describes the kinds of damage."""
        site = Site("memory", self.counts, self.step, recurrent=True)
        counts, steps = site.damaged(Lesion(site.name, severity, damage), seed, range(1))
        return replace(self, counts=counts[0], step=float(steps[0]))

    def verify(self) -> None:
        """Check a loaded memory."""
        expect(self.counts, "The memory", np.float32, self.units, self.units)
        expect(self.patterns, "The memory's patterns", np.int8, None, self.units)
        whole(self.units, "The number of units", most=MOST_UNITS)

    def __repr__(self) -> str:
        held = f"{self.stable.sum():,} of {len(self.patterns):,} patterns stable"
        return f"Hopfield({self.units:,} units, {held})"


def settle(counts: Array, cues: Array, seeds: Array, most: int = SWEEPS) -> tuple[Array, Array]:
    """Settle cues, one for each 64-bit seed, in one memory or in each of a stack of memories.

    Returns the states, and the sweeps that each took: -1 where it had not settled after `most`.
    """
    units = counts.shape[-1]
    shape = (*seeds.shape, units)
    states = np.array(np.broadcast_to(cues, shape), np.float32, order="C")
    fields, flat = (states @ counts).reshape(-1, units), states.reshape(-1, units)
    memories = _compact(counts, seeds.shape[-1]).reshape(-1, units, units)
    freeze(memories)  # One kind of argument, so one compilation.
    order, sweeps = np.empty(units, np.uint32), np.empty(seeds.size, np.int32)
    done = 0
    while done < seeds.size:
        check_stop()
        done = _kernels.settle(memories, fields, flat, seeds.ravel(), most, order, sweeps, done)
    return states, sweeps.reshape(seeds.shape)


def _compact(counts: Array, cues: int) -> Array:
    """A large memory's counts in 16 bits, if they fit: a flip's cost is in fetching them."""
    worthwhile = counts.shape[-1] > 512 and cues >= 32
    narrow = worthwhile and max(counts.max(), -counts.min()) < 2**15
    return np.ascontiguousarray(counts, np.int16 if narrow else None)
