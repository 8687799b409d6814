"""Sort millions of names, several times as fast as comparing them does."""

import numpy as np
import polars as pl

from semory.core.arrays import I64

MANY = 50_000
"""With fewer names, comparing them is as quick."""

_KEY = 8


def name_order(names: pl.Series) -> I64:
    """The places of some names in their sorted order.

    The eight bytes after the prefix that all share are sorted as one number. Only the names that
    this leaves tied are compared.
    """
    if len(names) < MANY:
        return _compared(names)
    first, last = str(names.min()).encode(), str(names.max()).encode()
    shared = next((at for at, byte in enumerate(first) if byte != last[at]), len(first))
    after = pl.first().cast(pl.Binary).bin.slice(shared, _KEY) + pl.lit(bytes(_KEY))
    key = after.bin.slice(0, _KEY).bin.reinterpret(dtype=pl.UInt64, endianness="big")
    keys = names.to_frame().select(key).to_series().to_numpy()
    order = keys.argsort()
    same = np.diff(keys[order]) == 0
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    order[tied] = order[tied][_compared(names.gather(order[tied]))]
    return order


def _compared(names: pl.Series) -> I64:
    # Polars sorts by two columns more than twice as fast as its `arg_sort` does by one.
    frame = pl.DataFrame({"name": names, "place": np.arange(len(names))})
    return frame.sort(pl.all())["place"].to_numpy()
