"""Kernels for sets of rows that grow: a hash table with open addressing, and linked lists."""

from semory.core.arrays import I32, I64
from semory.core.kernels import helper, kernel


@helper(_nrt=False)
def _slot_of(slots: I32, members: I32, rows: I32, row: int) -> int:
    """The slot that holds a row's number, or the empty one where it would go."""
    mixed, width, mask = 0, rows.shape[1], len(slots) - 1
    for column in range(width):  # The products stay below 2^63, so nothing wraps.
        mixed = ((mixed ^ int(rows[row, column])) * 0x61C88647 >> 7) & 0xFFFFFFFF
    slot = (mixed * 0x61C88647 >> 24) & mask
    while slots[slot] >= 0:
        same = True
        for column in range(width):
            same &= members[slots[slot], column] == rows[row, column]
        if same:
            break
        slot = (slot + 1) & mask
    return slot


@kernel()
def number(slots: I32, members: I32, count: int, rows: I32, adding: bool, numbers: I32) -> int:
    """Each row's number among the first `count` members, or -1. `adding` makes new ones members."""
    for row in range(len(rows)):
        slot = _slot_of(slots, members, rows, row)
        if adding and slots[slot] < 0:
            slots[slot] = count
            for column in range(rows.shape[1]):
                members[count, column] = rows[row, column]
            count += 1
        numbers[row] = slots[slot]
    return count


@kernel()
def push(keys: I32, count: int, latest: I32, sizes: I32, earlier: I32) -> None:
    """Put the items that are numbered from `count` at the front of their keys' lists."""
    for i in range(len(keys)):
        earlier[count + i] = latest[keys[i]]
        latest[keys[i]] = count + i
        sizes[keys[i]] += 1


@kernel()
def gather(keys: I32, latest: I32, sizes: I32, earlier: I32, parents: I64, items: I64) -> None:
    """Every item of each key's list, with the place of that key."""
    count = 0
    for i in range(len(keys)):
        item = latest[keys[i]]
        for _ in range(sizes[keys[i]]):
            parents[count], items[count] = i, item
            item = earlier[item]
            count += 1
