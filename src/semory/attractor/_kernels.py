"""The attractor model's inner loops."""

import numpy as np

from semory.core.arrays import Array
from semory.core.kernels import kernel

# Multiply-adds after which a kernel hands back to Python, so that Ctrl-C is heard.
_BUDGET = 400_000_000
# Knuth's 64-bit linear congruential generator. Only its high half is used.
_MULTIPLIER = np.uint64(6364136223846793005)
_INCREMENT = np.uint64(1442695040888963407)
_HALF = np.uint64(32)


@kernel()
def settle(
    outgoing: Array,
    fields: Array,
    states: Array,
    keys: Array,
    most: int,
    order: Array,
    sweeps: Array,
    first: int,
) -> int:
    """Update `s_i = sign(h_i)`, `h_i = sum_j w_ij s_j`, one unit at a time in random order.

    The trials are shared equally among the memories in `outgoing`. `fields` holds whole numbers,
    so adding half a unit of a random sign decides a zero field and changes no other. `sweeps`
    gets each trial's number of sweeps, or -1 if it had not settled after `most`. Returns the
    first trial that is yet to be done.
    """
    trials, units = states.shape
    share = trials // len(outgoing)
    work = 0
    for trial in range(first, trials):
        memory, random = trial // share, keys[trial]
        for start in range(0, units, 32):
            random = random * _MULTIPLIER + _INCREMENT
            bits, left = np.int32(random >> _HALF), units - start
            for bit in range(32 if left > 32 else left):
                tie = np.float32(0.5) if (bits >> bit) & 1 else np.float32(-0.5)
                fields[trial, np.uint64(start + bit)] += tie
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
            for place in range(units):  # Fisher and Yates's shuffle, drawn as it is needed.
                random = random * _MULTIPLIER + _INCREMENT
                pick = np.uint64(place) + ((random >> _HALF) * np.uint64(units - place) >> _HALF)
                chosen = order[pick]
                order[pick] = order[place]
                order[place] = chosen
                old = states[trial, chosen]
                if fields[trial, chosen] * old < 0:
                    states[trial, chosen] = -old
                    change = -old - old
                    for unit in range(units):
                        fields[trial, unit] += change * np.float32(outgoing[memory, chosen, unit])
                    work += units
            work += 16 * units
        if work > _BUDGET:
            return trial + 1
    return int(trials)


@kernel()
def embed(
    gram: Array,
    bits: Array,
    goal: int,
    weakest_first: bool,
    most: int,
    fields: Array,
    counts: Array,
    first: int,
) -> int:
    """Add `s_i s_j` to each unit's incoming weights until `s_i h_i >= goal` in every pattern.

    Unit i's weights are `w_ij = sum_p counts[i, p] s_j^p`, so the work is on the Gram matrix:
    `s_i^q h_i^q = s_i^q sum_p counts[i, p] gram[p, q] - updates`, the last term taking out the
    self-connection. Patterns come in turn (Diederich and Opper) or weakest first (Krauth and
    Mezard). Returns the first unit yet to be done, or `-1 - unit` for a unit that has used `most`
    updates, whose `fields` then hold its aligned fields.
    """
    units, patterns = bits.shape
    work = 0
    for unit in range(first, units):
        for pattern in range(patterns):
            fields[pattern] = 0
        updates, clear, turn = 0, 0, 0
        while clear < patterns:
            if weakest_first:
                lowest = fields[0]
                for pattern in range(patterns):
                    lowest = fields[pattern] if fields[pattern] < lowest else lowest
                turn = 0
                while fields[np.uint64(turn)] != lowest:
                    turn += 1
                clear = patterns
            shown = np.uint64(turn)
            turn = turn + 1 if turn + 1 < patterns else 0
            if fields[shown] >= goal:
                clear += 1
                continue
            if updates == most:
                return -1 - unit
            sign = bits[unit, shown]
            counts[unit, shown] += sign
            for pattern in range(patterns):
                step = np.int16(sign * bits[unit, pattern] * gram[shown, pattern] - 1)
                fields[pattern] += step
            updates += 1
            clear = 0
        work += (updates + 8) * (patterns + 64)
        if work > _BUDGET:
            return unit + 1
    return int(units)


@kernel()
def add_rows(rows: Array, winners: Array, sums: Array) -> None:
    """`sums[u] = sum of the rows whose winner is u`."""
    for row in range(len(winners)):
        winner = winners[row]
        for column in range(rows.shape[1]):
            sums[winner, column] += rows[row, column]
