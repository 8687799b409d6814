"""Tables of bindings: a node for each of some channels, in each row."""

from collections.abc import Iterable, Sequence

import numpy as np

from semory.core.arrays import I32, I64

QUERY = -1
"""The column that says which query of a batch a row belongs to. Every table has it."""

Bindings = dict[int, I32]

_WORTH_PACKING = 2_000


def size(rows: Bindings) -> int:
    return len(rows[QUERY])


def take(rows: Bindings, which: I64) -> Bindings:
    return {channel: nodes[which] for channel, nodes in rows.items()}


def stacked(tables: Sequence[Bindings]) -> Bindings:
    return {channel: np.concatenate([rows[channel] for rows in tables]) for channel in tables[0]}


def keys(rows: Bindings, channels: Iterable[int] | None = None) -> I64:
    """A number for each row, which sorts as the rows do: by query, then channel by channel."""
    key, room = rows[QUERY].astype(np.int64), 1 << 62
    bound = 1 << 31  # No key reaches this. It spares a pass over them while they surely fit.
    for channel in rows if channels is None else channels:
        if channel != QUERY:
            span = int(rows[channel].max(initial=0)) + 1
            if bound * span > room and int(key.max(initial=0)) >= room // span:
                key = np.unique(key, return_inverse=True)[1]
            key *= span
            key += rows[channel]
            bound *= span
    return key


def distinct(rows: Bindings, channels: Iterable[int]) -> tuple[Bindings, I64]:
    """The distinct rows of some channels, sorted, and which of them each given row is."""
    kept = {channel: rows[channel] for channel in (QUERY, *channels)}
    key = keys(kept)
    if (key[1:] > key[:-1]).all():
        return kept, np.arange(len(key))
    order = key.argsort()
    key = key[order]
    first = np.ones(len(key), bool)
    np.not_equal(key[1:], key[:-1], out=first[1:])
    which = np.empty(len(key), np.int64)
    which[order] = first.cumsum() - 1
    return take(kept, order[first]), which


def unique(rows: Bindings, channels: Iterable[int]) -> Bindings:
    """The rows that `distinct` gives. Sorting their bits is quicker than finding their order."""
    kept = {channel: rows[channel] for channel in (QUERY, *channels)}
    if size(rows) < _WORTH_PACKING:
        return distinct(kept, kept)[0]
    bits = [int(nodes.max()).bit_length() for nodes in kept.values()]
    if sum(bits) > 63:
        return distinct(kept, kept)[0]
    key = np.zeros(size(rows), np.int64)
    for width, nodes in zip(bits, kept.values(), strict=True):
        key <<= width
        key |= nodes
    if (key[1:] > key[:-1]).all():
        return kept
    key.sort()
    if (repeated := key[1:] == key[:-1]).any():
        key = key[np.append(True, ~repeated)]
    for width, channel in zip(bits[::-1], reversed(list(kept)), strict=True):
        kept[channel] = key.astype(np.int32) & (1 << width) - 1
        key >>= width
    return kept


def without(rows: Bindings, others: Bindings) -> I64:
    """The places of the rows that are not among some others."""
    key = keys(stacked([rows, others]))
    return np.flatnonzero(~np.isin(key[: size(rows)], key[size(rows) :]))
