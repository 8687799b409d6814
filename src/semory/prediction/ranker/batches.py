"""Which examples each step of training sees."""

import numpy as np

from semory.core.arrays import I32, I64

BATCH = 64
_EPOCHS = 2.5
_FEW_STEPS, _MOST_EPOCHS = 300, 6
"""Few examples are seen more often, to make up so many steps."""
_LAST_SHARE, _VALID_EPOCHS = 0.3, 4


def batches_of(hidden: I32, valid: int, random: np.random.Generator) -> I64:
    """A row of examples for each step. `hidden` is how many answers each example hides.

    The first `valid` examples come from validation facts. They are kept for the last steps, so the
    ranker learns from the others what it can, and then from these how missing facts differ.
    """
    few = min(_FEW_STEPS * BATCH, _MOST_EPOCHS * len(hidden))
    total = int(max(_EPOCHS * len(hidden), few)) // BATCH * BATCH
    last = total if valid == len(hidden) else int(_LAST_SHARE * total)
    late = min(last, total if last == total else _VALID_EPOCHS * valid)
    order: I64 = np.r_[
        valid + _drawn(hidden[valid:], total - late, random), _drawn(hidden[:valid], late, random)
    ]
    random.shuffle(order[total - last :])
    return order.reshape(-1, BATCH)


def _drawn(hidden: I32, count: int, random: np.random.Generator) -> I64:
    """Examples in random order. Each comes about as often as the root of its hidden answers."""
    ends = np.cumsum(np.sqrt(hidden))
    places = np.linspace(0, ends.max(initial=0), count, endpoint=False)
    return random.permutation(np.searchsorted(ends, places))
