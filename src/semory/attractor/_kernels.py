"""The attractor model's inner loops."""

import numpy as np

from semory.core.arrays import Array
from semory.core.kernels import helper, kernel, prefetch

# Multiply-adds after which a kernel hands back to Python, so that Ctrl-C is heard.
_BUDGET = 400_000_000
# Knuth's 64-bit linear congruential generator. Only its high half is used.
_MULTIPLIER = np.uint64(6364136223846793005)
_INCREMENT = np.uint64(1442695040888963407)
_HALF = np.uint64(32)
_UNCACHED = 1_500  # With more units than this, the weights are too many for the processor's cache.
_STRETCH, _CACHE_LINE = 256, 32  # In 16-bit counts.


@kernel()
def settle(
    counts: Array,
    fields: Array,
    states: Array,
    seeds: Array,
    most: int,
    order: Array,
    sweeps: Array,
    first: int,
) -> int:
    """Update `s_i = sign(h_i)`, `h_i = sum_j w_ij s_j`, one unit at a time in random order.

    The trials are shared equally among the memories in `counts`. `sweeps` gets each trial's number
    of sweeps, or -1 if it had not settled after `most`. Returns the first trial yet to be done.
    """
    trials, units = states.shape
    share = trials // len(counts)
    work = 0
    for trial in range(first, trials):
        memory, random = trial // share, _break_ties(fields, trial, seeds[trial])
        for unit in range(units):
            order[unit] = unit
        sweeps[trial] = -1
        for sweep in range(most + 1):
            unstable = False
            for unit in range(units):
                unstable |= fields[trial, unit] * states[trial, unit] < 0
            if not unstable:
                sweeps[trial] = sweep
            if not unstable or sweep == most:
                break
            for place in range(units):
                random = random * _MULTIPLIER + _INCREMENT
                _shuffle_step(order, place, random)
            for place in range(units):
                i = order[place]
                old = states[trial, i]
                if fields[trial, i] * old < 0:
                    states[trial, i] = -old  # s_i = sign(h_i)
                    change = -old - old
                    if units > _UNCACHED:
                        coming = _next_flip(fields, states, trial, order, place)
                        _send_fetching(fields, trial, counts, memory, i, change, coming)
                    else:
                        for j in range(units):  # h_j += w_ji * (the change in s_i)
                            fields[trial, j] += change * np.float32(counts[memory, i, j])
                    work += units
            work += 16 * units
        if work > _BUDGET:
            return trial + 1
    return int(trials)


@helper()
def _break_ties(fields: Array, trial: int, random: np.uint64) -> np.uint64:
    """Add +0.5 or -0.5 to each field. Fields are whole numbers, so only a zero one is decided."""
    units = fields.shape[1]
    for start in range(0, units, 32):
        random = random * _MULTIPLIER + _INCREMENT
        bits, left = np.int32(random >> _HALF), units - start
        for bit in range(32 if left > 32 else left):
            tie = np.float32(0.5) if (bits >> bit) & 1 else np.float32(-0.5)
            fields[trial, np.uint64(start + bit)] += tie
    return random


@helper()
def _shuffle_step(order: Array, place: int, random: np.uint64) -> None:
    """One step of Fisher and Yates's shuffle."""
    pick = np.uint64(place) + ((random >> _HALF) * np.uint64(len(order) - place) >> _HALF)
    order[pick], order[place] = order[place], order[pick]


@helper()
def _next_flip(fields: Array, states: Array, trial: int, order: Array, place: int) -> int:
    """The next unit in the order that is unstable now. It will most likely flip next."""
    for later in range(place + 1, len(order)):
        unit = order[np.uint64(later)]
        if fields[trial, unit] * states[trial, unit] < 0:
            return int(unit)
    return 0


@helper()
def _send_fetching(
    fields: Array, trial: int, counts: Array, memory: int, i: int, change: float, coming: int
) -> None:
    """`h_j += w_ji * change`, while the weights of the coming unit are fetched from memory."""
    units = fields.shape[1]
    whole, ahead = units - units % _STRETCH, (memory * units + coming) * units
    for start in range(0, whole, _STRETCH):
        for line in range(0, _STRETCH, _CACHE_LINE):
            prefetch(counts, ahead + start + line)
        for step in range(_STRETCH):
            j = np.uint64(start + step)
            fields[trial, j] += change * np.float32(counts[memory, i, j])
    for step in range(units - whole):
        j = np.uint64(whole + step)
        fields[trial, j] += change * np.float32(counts[memory, i, j])


@kernel()
def perceptron_rule(
    gram: Array,
    bits: Array,
    goal: int,
    weakest_first: bool,
    most: int,
    fields: Array,
    embedding: Array,
    first: int,
) -> int:
    """Add `s_i s_j` to each unit's incoming weights until `s_i h_i >= goal` in every pattern.

    Unit i's weights are `w_ij = sum_p embedding[i, p] s_j^p`, so the work is on the Gram matrix:
    `s_i^q h_i^q = s_i^q sum_p embedding[i, p] gram[p, q] - updates`, the last term taking out the
    self-connection. Patterns come in turn (Diederich and Opper) or weakest first (Krauth and
    Mezard). Returns the first unit yet to be done, or `-1 - unit` for a unit that has used `most`
    updates, whose `fields` then hold its aligned fields.
    """
    units, patterns = bits.shape
    work = 0
    for unit in range(first, units):
        for q in range(patterns):
            fields[q] = 0
        updates, stable, turn = 0, 0, 0
        while stable < patterns:
            if weakest_first:  # If the weakest pattern is stable, all are.
                turn, stable = _weakest(fields), patterns
            p = np.uint64(turn)
            turn = turn + 1 if turn + 1 < patterns else 0
            if fields[p] >= goal:
                stable += 1
                continue
            if updates == most:
                return -1 - unit
            sign = bits[unit, p]
            embedding[unit, p] += sign  # w_ij += s_i^p s_j^p
            for q in range(patterns):
                fields[q] += np.int16(sign * bits[unit, q] * gram[p, q] - 1)
            updates += 1
            stable = 0
        work += (updates + 8) * (patterns + 64)
        if work > _BUDGET:
            return unit + 1
    return int(units)


@helper()
def _weakest(fields: Array) -> int:
    """`argmin(fields)`, in two passes because the first can then be vectorised."""
    lowest, place = fields[0], 0
    for q in range(len(fields)):
        lowest = fields[q] if fields[q] < lowest else lowest
    while fields[np.uint64(place)] != lowest:
        place += 1
    return place


@kernel()
def add_rows(rows: Array, winners: Array, sums: Array) -> None:
    """`sums[u] = sum of the rows whose winner is u`."""
    for row in range(len(winners)):
        winner = winners[row]
        for column in range(rows.shape[1]):
            sums[winner, column] += rows[row, column]
