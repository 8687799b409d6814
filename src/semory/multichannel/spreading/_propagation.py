"""The kernel of the paper's propagation. With sources s and weights w, one cycle is

    a'(j) = 2/3 * sum_i (a(i) + s(i)) * w(i, j) / sum_k w(i, k)

where i, j and k are pairs of a node and a channel. That is a' = P (a + s), so after T cycles
a = P s + P^2 s + ... + P^T s. Each term is a *wave*, which is made from the one before:

    _divide    sent(i) = 2/3 * level(i) / sum_k w(i, k)
    _send      level'(j) = sum_i sent(i) * w(i, j)
    _add_up    a(j) += level'(j)
"""

from typing import NamedTuple

from semory.core.arrays import F64, I32, I64, U32
from semory.core.kernels import helper, kernel
from semory.multichannel.spreading.frontier import (
    DONE,
    GROUPS,
    PASS,
    PUSH,
    SWEEPING,
    TIME,
    VISIT,
    collect,
    mark,
    push,
    sweep,
)
from semory.multichannel.spreading.lanes import ONE_LANE
from semory.multichannel.spreading.link_orders import LinksByKind, LinksByNode
from semory.multichannel.spreading.stimulus import Reached, Stimulus
from semory.multichannel.spreading.workspace import Scratch
from semory.multichannel.store.search import link_span

PASSED = 2 / 3
NEAR, FAR, RELATION, BACKWARD = range(4)
"""A wire's columns: its two channels, its row of the stimulus's relations, and its direction."""


class Wiring(NamedTuple):
    """Which channel can send to which. Each stimulated relation channel makes two *wires*."""

    wires: I64
    """A row for each, in order."""
    first: I64
    """Where each channel's wires begin."""
    distance: I64
    """How many wires lie between each channel and one that is read."""


class Wave(NamedTuple):
    """The state of the query in hand. All but `kinds` have an entry for each channel."""

    kinds: I64
    """Each wire's kind of link, or -1 if it has none or repeats an earlier wire."""
    arrived: I64
    """Whether the channel has been sent anything for the next cycle."""
    sending: I64
    """Whether it sends in this cycle."""
    active_count: I64
    reached_count: I64


@kernel(_nrt=False)
def propagate(
    by_node: LinksByNode,
    by_kind: LinksByKind,
    budget: int,
    scratch: Scratch,
    wiring: Wiring,
    stimulus: Stimulus,
    cycles: int,
    every_cycle: bool,
    wave: Wave,
    progress: I64,
    out: Reached,
) -> int:
    """Run the cycles of one query after another, while the budget and the room in `out` last.

    Each channel that is read writes a group to `out`, after each query or after every cycle.
    """
    steps, written, room = 0, 0, len(out.nodes)
    for channel in range(stimulus.channels):
        room -= len(scratch.total) * int(wiring.distance[channel] == 0)
    while progress[DONE] < stimulus.relations.shape[1] and steps < budget and written <= room:
        query, cycle, left = progress[DONE], progress[TIME], cycles - progress[TIME]
        if cycle == 0:
            _wire_up(wiring.wires, stimulus.relations, query, wave.kinds)
            _stimulate(scratch, stimulus, query, wave)
        if not progress[SWEEPING]:
            steps += _find_frontier(by_node, by_kind, scratch, wiring, wave, progress)
        for channel in range(stimulus.channels):
            read = wiring.distance[channel] == 0 and cycle > 0
            wave.sending[channel], wave.arrived[channel] = wave.arrived[channel], 0
            if wave.sending[channel]:
                if read:
                    _add_up(scratch, wave, channel)
                steps += _divide(scratch, wave, channel)
            if read and (every_cycle or left == 0):
                written += _write(scratch, wave, channel, left == 0, progress, out, written)
        steps += VISIT + _send(by_node, by_kind, scratch, wiring, wave, progress[SWEEPING], left)
        progress[TIME] += 1
        if left == 0:
            progress[DONE], progress[TIME], progress[SWEEPING] = query + 1, 0, 0
    return steps


@helper(_nrt=False)
def _divide(scratch: Scratch, wave: Wave, channel: int) -> int:
    """sent = level * share, where share = 2/3 / sum_k w. The node keeps nothing."""
    level, sent, share = scratch.level[channel], scratch.sent[channel], scratch.share[channel]
    active = scratch.active[channel][: wave.active_count[channel]]
    for i in range(len(active)):
        node = active[i]
        sent[node], level[node] = level[node] * share[i], 0.0
    return PASS * len(active)


@helper(_nrt=False)
def _send(
    by_node: LinksByNode,
    by_kind: LinksByKind,
    scratch: Scratch,
    wiring: Wiring,
    wave: Wave,
    sweeping: int,
    cycles_left: int,
) -> int:
    """level[far] += sent[near] * w, along each wire that leads to a read channel in time."""
    steps = 0
    for wire in range(len(wiring.wires)):
        near, far, kind = wiring.wires[wire, NEAR], wiring.wires[wire, FAR], wave.kinds[wire]
        if wave.sending[near] and kind >= 0 and wiring.distance[far] < cycles_left:
            wave.arrived[far], sent = 1, scratch.sent[near]
            if sweeping:
                steps += sweep(by_kind, kind, ONE_LANE, sent, scratch.level[far])
            else:
                for i in range(wave.active_count[near]):
                    node = scratch.active[near, i]
                    span = link_span(by_node.start, by_node.kind, node, kind)
                    steps += push(by_node, span, ONE_LANE, sent, node, scratch, far)
    return steps


@helper(_nrt=False)
def _add_up(scratch: Scratch, wave: Wave, channel: int) -> None:
    """summed += level. Nodes that had no sum join those that are reached."""
    level, summed = scratch.level[channel], scratch.summed[channel]
    active, reached = scratch.active[channel], scratch.reached[channel]
    count = wave.reached_count[channel]
    for i in range(wave.active_count[channel]):
        node = reached[count] = active[i]
        count += int((summed[node] == 0) & (level[node] > 0))
        summed[node] += level[node]
    wave.reached_count[channel] = count


@helper(_nrt=False)
def _wire_up(wires: I64, relations: I32, query: int, kinds: I64) -> None:
    for wire in range(len(wires)):
        relation = relations[wires[wire, RELATION], query]
        kinds[wire] = 2 * relation + wires[wire, BACKWARD] if relation >= 0 else -1
        near, far, twin = wires[wire, NEAR], wires[wire, FAR], wire - 1
        while twin >= 0 and wires[twin, NEAR] == near and wires[twin, FAR] == far:
            if kinds[twin] == kinds[wire]:
                kinds[wire] = -1
            twin -= 1


@helper(_nrt=False)
def _stimulate(scratch: Scratch, stimulus: Stimulus, query: int, wave: Wave) -> None:
    """level = s."""
    for source in range(len(stimulus.amounts)):
        channel, node = stimulus.source_channels[source], stimulus.source_nodes[source, query]
        scratch.level[channel, node] += stimulus.amounts[source]
        mark(scratch, channel, node)
        wave.arrived[channel] = 1


@helper(_nrt=False)
def _find_frontier(
    by_node: LinksByNode,
    by_kind: LinksByKind,
    scratch: Scratch,
    wiring: Wiring,
    wave: Wave,
    progress: I64,
) -> int:
    """List each channel's active nodes, with their shares. Once sweeping pays, the lists stay."""
    channels, steps = len(wiring.distance), 0
    for channel in range(channels):
        wave.active_count[channel] = collect(scratch, channel) if wave.arrived[channel] else 0
    # A source may have no candidate, and so be in no sweep's list.
    progress[SWEEPING] = progress[TIME] > 0 and _sweeping_pays(by_kind, wiring.wires, wave)
    for channel in range(channels):
        kinds = wave.kinds[wiring.first[channel] : wiring.first[channel + 1]]
        if progress[SWEEPING]:
            wave.active_count[channel] = _shares_of_all(by_kind, kinds, scratch, channel)
        else:
            active = scratch.active[channel][: wave.active_count[channel]]
            _shares_of_few(by_node, kinds, active, scratch.share[channel])
            steps += VISIT * len(kinds) * len(active)
    return steps


@helper(_nrt=False)
def _sweeping_pays(by_kind: LinksByKind, wires: I64, wave: Wave) -> bool:
    pushing = sweeping = 0.0
    for wire in range(len(wires) if len(by_kind.bounds) else 0):
        kind, active = wave.kinds[wire], wave.active_count[wires[wire, NEAR]]
        if kind >= 0:
            links = by_kind.bounds[kind + 1] - by_kind.bounds[kind]
            senders = by_kind.sender_bounds[kind + 1] - by_kind.sender_bounds[kind]
            pushing += active * (2 * VISIT + PUSH * links / (senders + 1))
            sweeping += (links + PASS * senders) / 2  # Most waves are on half of the channels.
    return pushing > sweeping


@helper(_nrt=False)
def _shares_of_few(by_node: LinksByNode, kinds: I64, active: U32, share: F64) -> None:
    """share = 2/3 / sum_k w, over the candidates k of each active node."""
    for i in range(len(active)):
        total = 0.0
        for wire in range(len(kinds)):
            low, high = link_span(by_node.start, by_node.kind, active[i], kinds[wire])
            weight = 0.0 if len(by_node.weight) else float(high - low)
            for link in range(low, high if len(by_node.weight) else low):
                weight += by_node.weight[link]
            total += weight
        share[i] = PASSED / total if total > 0 else 0.0


@helper(_nrt=False)
def _shares_of_all(by_kind: LinksByKind, kinds: I64, scratch: Scratch, channel: int) -> int:
    """The same for every node that has a candidate. They become the active nodes: count them."""
    active, share, total = scratch.active[channel], scratch.share[channel], scratch.total
    count = 0
    for wire in range(len(kinds)):
        kind = kinds[wire]
        if kind >= 0:
            for i in range(by_kind.sender_bounds[kind], by_kind.sender_bounds[kind + 1]):
                node = active[count] = by_kind.senders[i]
                count += int((total[node] == 0) & (by_kind.totals[i] > 0))
                total[node] += by_kind.totals[i]
    for i in range(count):
        share[i], total[active[i]] = PASSED / total[active[i]], 0.0
    return count


@helper(_nrt=False)
def _write(
    scratch: Scratch, wave: Wave, channel: int, last: bool, progress: I64, out: Reached, at: int
) -> int:
    """Copy a channel's sums to `out` as one group, and count them. The last cycle clears them."""
    summed, reached = scratch.summed[channel], scratch.reached[channel]
    count = int(wave.reached_count[channel])
    for i in range(count):
        out.nodes[at + i], out.activation[at + i] = reached[i], summed[reached[i]]
        summed[reached[i]] = 0.0 if last else summed[reached[i]]
    wave.reached_count[channel] = 0 if last else count
    out.bounds[progress[GROUPS] + 1] = out.bounds[progress[GROUPS]] + count
    progress[GROUPS] += 1
    return count
