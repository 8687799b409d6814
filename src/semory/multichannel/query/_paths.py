"""The kernel that follows paths: a breadth-first search from each of some nodes."""

from semory.core.arrays import I32, I64
from semory.core.kernels import kernel
from semory.multichannel.store.search import first_at_least


@kernel()
def reach(
    links: tuple[I64, I32, I32],
    nodes: I32,
    kinds: I32,
    reflexive: bool,
    seen: I32,
    mark: int,
    found: I32,
    steps: I32,
    ends: I64,
) -> int:
    """List {y : kind^n(node, y)} for each node, with the least n >= 1, or n >= 0 if `reflexive`.

    Node i's list ends at `ends[i]`, and `seen[y]` becomes `mark + i`. Returns how many nodes' lists
    fitted into `found`, which is also the queue of the search.
    """
    start, kind, other = links
    count = 0
    for i in range(len(nodes)):
        node, depth, turn = nodes[i], 0, count
        if reflexive:
            if count == len(found):
                return i
            seen[node], found[count], steps[count] = mark + i, node, 0
            count += 1
            turn += 1
        while True:
            end = start[node + 1]
            for place in range(first_at_least(kind, start[node], end, kinds[i]), end):
                if kind[place] != kinds[i]:
                    break
                far = other[place]
                if seen[far] != mark + i:
                    if count == len(found):
                        return i
                    seen[far], found[count], steps[count] = mark + i, far, depth + 1
                    count += 1
            if turn == count:
                break
            node, depth = found[turn], steps[turn]
            turn += 1
        ends[i] = count
    return len(nodes)
