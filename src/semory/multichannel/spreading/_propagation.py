"""Kernels that move activation over the sparse storage.

A small frontier is *pushed*, node by node. A large one is *swept*, in one flat pass over all the
links of a kind. Either way each node adds up what it receives in the order of the senders'
numbers, so the two give the same bits and the choice is free.

A kernel stops when it has spent its budget of steps, and goes on from `progress` when called
again. A step is about the time that it takes to sweep one link.
"""

import numpy as np

from semory.core.arrays import F64, I32, I64, U32
from semory.core.kernels import helper, kernel
from semory.multichannel.spreading._propagation_lanes import ONE_LANE, Lanes, add, put
from semory.multichannel.spreading._propagation_memory import Links, Run, Scratch, Sweeps, Wiring
from semory.multichannel.store.search import link_span

PASSED = 2 / 3

Span = tuple[int, int]

DONE, TIME, SWEEPING, GROUPS = range(4)
"""The places in `progress`: runs done, the time, whether it sweeps, and groups written."""

_VISIT, _PUSH, _PASS = 48, 5, 3
"""Steps to find a node's links, to push along one, and to pass over a node in a list."""

_DE_BRUIJN = 0x077CB531
_BIT = np.argsort([(_DE_BRUIJN << bit >> 27) & 31 for bit in range(32)]).astype(np.uint8)


@helper(_nrt=False)
def _mark(scratch: Scratch, channel: int, node: int) -> None:
    scratch.marks[channel, node >> 5] |= 1 << (node & 31)
    scratch.pages[channel, node >> 10] = 1


@helper(_nrt=False)
def _collect(scratch: Scratch, channel: int) -> int:
    """List a channel's marked nodes in order as its active ones, unmark them, and count them."""
    marks, pages, active = scratch.marks[channel], scratch.pages[channel], scratch.active[channel]
    count = 0
    for page in range(len(pages)):
        if pages[page]:
            pages[page] = 0
            for place in range(32 * page, 32 * page + 32):
                word, marks[place] = marks[place], 0
                while word:
                    active[count] = 32 * place + int(_BIT[((word & -word) * _DE_BRUIJN >> 27) & 31])
                    count += 1
                    word &= word - 1
    return count


@helper(_nrt=False)
def _push(
    links: Links, span: Span, lanes: Lanes, sent: F64, near: int, scratch: Scratch, channel: int
) -> int:
    """level[far] += sent[near] * weight, along some of one node's links."""
    level, weighted = scratch.level[channel], len(links.weight) > 0
    for link in range(span[0], span[1]):
        far = links.other[link]
        add(lanes, level, far, sent, near, links.weight[link] if weighted else 1.0, 1.0)
        _mark(scratch, channel, far)
    return _VISIT + _PUSH * (span[1] - span[0])


@helper(_nrt=False)
def _sweep(sweeps: Sweeps, kind: int, lanes: Lanes, sent: F64, level: F64) -> int:
    """level[far] += sent[near] * weight, along every link of one kind."""
    low, high = sweeps.bounds[kind], sweeps.bounds[kind + 1]
    near, far, weight = sweeps.near[low:high], sweeps.far[low:high], sweeps.weight[low:high]
    if len(weight):
        for link in range(len(near)):
            add(lanes, level, far[link], sent, near[link], weight[link], 1.0)
    else:
        for link in range(len(near)):
            add(lanes, level, far[link], sent, near[link], 1.0, 1.0)
    return len(near)


@helper(_nrt=False)
def _wire_up(wires: I64, relations: I32, query: int, kinds: I64) -> None:
    """Give each wire its kind of link, or -1 if it has none or repeats an earlier wire."""
    for wire in range(len(wires)):
        relation = relations[wires[wire, 2], query]
        kinds[wire] = 2 * relation + wires[wire, 3] if relation >= 0 else -1
        twin = wire - 1
        while twin >= 0 and wires[twin, 0] == wires[wire, 0] and wires[twin, 1] == wires[wire, 1]:
            if kinds[twin] == kinds[wire]:
                kinds[wire] = -1
            twin -= 1


@helper(_nrt=False)
def _sweeping_pays(sweeps: Sweeps, wires: I64, kinds: I64, counts: I64) -> bool:
    pushing = sweeping = 0.0
    for wire in range(len(wires) if len(sweeps.bounds) else 0):
        kind = kinds[wire]
        if kind >= 0:
            links = sweeps.bounds[kind + 1] - sweeps.bounds[kind]
            senders = sweeps.sender_bounds[kind + 1] - sweeps.sender_bounds[kind]
            pushing += counts[wires[wire, 0]] * (2 * _VISIT + _PUSH * links / (senders + 1))
            sweeping += (links + _PASS * senders) / 2  # Most waves are on half of the channels.
    return pushing > sweeping


@helper(_nrt=False)
def _share_among_few(links: Links, kinds: I64, active: U32, share: F64) -> None:
    """share = 2/3 over the weight of all candidates, for each active node."""
    for i in range(len(active)):
        total = 0.0
        for wire in range(len(kinds)):
            low, high = link_span(links.start, links.kind, active[i], kinds[wire])
            weight = 0.0 if len(links.weight) else float(high - low)
            for link in range(low, high if len(links.weight) else low):
                weight += links.weight[link]
            total += weight
        share[i] = PASSED / total if total > 0 else 0.0


@helper(_nrt=False)
def _share_among_all(sweeps: Sweeps, kinds: I64, scratch: Scratch, channel: int) -> int:
    """The same for every node that has a candidate. They become the active nodes: count them."""
    active, share, total = scratch.active[channel], scratch.share[channel], scratch.total
    count = 0
    for wire in range(len(kinds)):
        kind = kinds[wire]
        if kind >= 0:
            for i in range(sweeps.sender_bounds[kind], sweeps.sender_bounds[kind + 1]):
                node = active[count] = sweeps.senders[i]
                count += int((total[node] == 0) & (sweeps.totals[i] > 0))
                total[node] += sweeps.totals[i]
    for i in range(count):
        share[i], total[active[i]] = PASSED / total[active[i]], 0.0
    return count


@helper(_nrt=False)
def _add_up(active: U32, level: F64, summed: F64, reached: U32, count: int) -> int:
    """summed += level. Nodes that had no sum join the `count` that are reached."""
    for i in range(len(active)):
        node = reached[count] = active[i]
        count += int((summed[node] == 0) & (level[node] > 0))
        summed[node] += level[node]
    return count


@helper(_nrt=False)
def _take_wave(
    links: Links, sweeps: Sweeps, scratch: Scratch, wiring: Wiring, tally: I64, progress: I64
) -> int:
    """Turn what each node has received into what it sends along a link of weight 1."""
    kinds, counts, arrived, sums, sending = tally[0], tally[1], tally[2], tally[3], tally[4]
    channels, switching, steps = len(wiring.distance), False, 0
    if not progress[SWEEPING]:
        for channel in range(channels):
            counts[channel] = _collect(scratch, channel) if arrived[channel] else 0
        # A source may have no candidate, and so be in no sweep's list.
        switching = progress[TIME] > 0 and _sweeping_pays(sweeps, wiring.wires, kinds, counts)
        progress[SWEEPING] = switching
    for channel in range(channels):
        own = kinds[wiring.first[channel] : wiring.first[channel + 1]]
        if switching:
            counts[channel] = _share_among_all(sweeps, own, scratch, channel)
        sending[channel], arrived[channel] = arrived[channel], 0
        if sending[channel]:
            active, share = scratch.active[channel][: counts[channel]], scratch.share[channel]
            level, sent = scratch.level[channel], scratch.sent[channel]
            if not progress[SWEEPING]:
                _share_among_few(links, own, active, share)
                steps += _VISIT * len(own) * len(active)
            if wiring.distance[channel] == 0 and progress[TIME] > 0:
                summed, reached = scratch.summed[channel], scratch.reached[channel]
                sums[channel] = _add_up(active, level, summed, reached, sums[channel])
            for i in range(len(active)):
                node = active[i]
                sent[node], level[node] = level[node] * share[i], 0.0
            steps += _PASS * len(active)
    return steps


@helper(_nrt=False)
def _send_wave(
    links: Links,
    sweeps: Sweeps,
    scratch: Scratch,
    wiring: Wiring,
    tally: I64,
    sweeping: int,
    cycles_left: int,
) -> int:
    """Send along each wire from whose far end a channel that is read can be reached in time."""
    kinds, counts, arrived, sending = tally[0], tally[1], tally[2], tally[4]
    steps = 0
    for wire in range(len(wiring.wires)):
        near, far, kind = wiring.wires[wire, 0], wiring.wires[wire, 1], kinds[wire]
        if sending[near] and kind >= 0 and wiring.distance[far] < cycles_left:
            arrived[far], sent = 1, scratch.sent[near]
            if sweeping:
                steps += _sweep(sweeps, kind, ONE_LANE, sent, scratch.level[far])
            else:
                for i in range(counts[near]):
                    node = scratch.active[near, i]
                    span = link_span(links.start, links.kind, node, kind)
                    steps += _push(links, span, ONE_LANE, sent, node, scratch, far)
    return steps


@kernel(_nrt=False)
def waves(
    links: Links,
    sweeps: Sweeps,
    budget: int,
    scratch: Scratch,
    wiring: Wiring,
    relations: I32,
    source_channels: I32,
    source_nodes: I32,
    amounts: F64,
    cycles: int,
    every_cycle: bool,
    tally: I64,
    progress: I64,
    bounds: I64,
    nodes: I32,
    activation: F64,
) -> int:
    """The paper's rule, x' = P (x + s), as a sum of waves: x(T) = P s + P^2 s + ... + P^T s.

    Each channel that is read gives a group of `nodes` and their `activation`, after each query
    or after every cycle. The rows of `tally` are each wire's kind, and for each channel: its
    count of active nodes, whether a wave has arrived, its count of sums, and whether it sends.
    """
    steps, written, room = 0, 0, len(nodes)
    for channel in range(len(wiring.distance)):
        room -= len(scratch.total) * int(wiring.distance[channel] == 0)
    while progress[DONE] < relations.shape[1] and steps < budget and written <= room:
        query, cycle = progress[DONE], progress[TIME]
        if cycle == 0:
            _wire_up(wiring.wires, relations, query, tally[0])
            for source in range(len(amounts)):
                channel, node = source_channels[source], source_nodes[source, query]
                scratch.level[channel, node] += amounts[source]
                _mark(scratch, channel, node)
                tally[2, channel] = 1
        steps += _VISIT + _take_wave(links, sweeps, scratch, wiring, tally, progress)
        left = cycles - cycle
        steps += _send_wave(links, sweeps, scratch, wiring, tally, progress[SWEEPING], left)
        for channel in range(len(wiring.distance)):
            if wiring.distance[channel] == 0 and (left == 0 or (every_cycle and cycle > 0)):
                summed, reached = scratch.summed[channel], scratch.reached[channel]
                count = tally[3, channel]
                for i in range(count):
                    nodes[written + i], activation[written + i] = reached[i], summed[reached[i]]
                    summed[reached[i]] = summed[reached[i]] if left else 0.0
                tally[3, channel] *= left > 0
                written += count
                bounds[progress[GROUPS] + 1] = bounds[progress[GROUPS]] + count
                progress[GROUPS] += 1
        progress[TIME] += 1
        if left == 0:
            progress[DONE], progress[TIME], progress[SWEEPING] = query + 1, 0, 0
    return steps


@helper(_nrt=False)
def _part(run: Run, level: F64, sent: F64, node: int) -> None:
    """Part a node's activation into what it keeps and what it sends along a link of weight 1."""
    total, left = run.totals[node], 1 - run.decay
    retention = run.retention[node] if len(run.retention) > 1 else run.retention[0]
    put(run.lanes, sent, node, level, node, left * (1 - retention), total if total > 0 else 1.0)
    put(run.lanes, level, node, level, node, left * retention if total > 0 else left, 1.0)


@helper(_nrt=False)
def _pull(inward: Sweeps, receivers: U32, lanes: Lanes, sent: F64, level: F64) -> int:
    """level[far] += sent[near] * weight, along the links into each of some nodes."""
    steps = 0
    for i in range(len(receivers)):
        low, high = inward.bounds[receivers[i]], inward.bounds[receivers[i] + 1]
        for link in range(low, high):
            weight = inward.weight[link] if len(inward.weight) else 1.0
            add(lanes, level, receivers[i], sent, inward.near[link], weight, 1.0)
        steps += _PUSH * (high - low + 1)
    return steps


@helper(_nrt=False)
def _peak(lanes: Lanes, levels: F64, node: int) -> float:
    peak = 0.0
    for lane in range(len(lanes)):
        peak = max(peak, levels[node * len(lanes) + lane])
    return peak


@helper(_nrt=False)
def _observe(run: Run, level: F64, active: U32, whole: bool, time: int) -> bool:
    """Suppress, add the inputs, and record. Returns whether the run can stop early."""
    count, width = len(run.totals) if whole else len(active), len(run.lanes)
    for i in range(count * width if run.suppress > 0 else 0):
        at = i if whole else int(active[i // width]) * width + i % width
        level[at] = level[at] if level[at] >= run.suppress else 0.0
    for i in range(run.due[time], run.due[time + 1]):
        level[run.places[i]] += run.amounts[i]
    row = time - (len(run.due) - 1 - run.recorded.shape[1])
    for i in range(len(run.watched) if row >= 0 else 0):
        for lane in range(len(run.recorded)):
            run.recorded[lane, row, i] = level[int(run.watched[i]) * width + lane]
    quiet = run.stop_below > 0 and run.due[time + 1] == len(run.amounts)
    for i in range(count if quiet else 0):
        quiet &= _peak(run.lanes, level, i if whole else int(active[i])) < run.stop_below
    return quiet


@helper(_nrt=False)
def _clear(lanes: Lanes, level: F64, nodes: U32) -> None:
    for i in range(len(nodes)):
        for lane in range(len(lanes)):
            level[int(nodes[i]) * len(lanes) + lane] = 0.0


@kernel(_nrt=False)
def time_steps(
    links: Links,
    sweeps: Sweeps,
    budget: int,
    scratch: Scratch,
    run: Run,
    inward: Sweeps,
    rings: I64,
    progress: I64,
) -> int:
    """One channel: a'_j = (1 - decay) (r_j a_j + sum_i (1 - r_i) a_i w_ij / sum_k w_ik).

    The first `rings[d]` of `scratch.reached` are the nodes within d links of a watched one. Only
    they matter with d steps to go, so the last steps *pull* into them alone.
    """
    level, sent, ball = scratch.level[0], scratch.sent[0], scratch.reached[0]
    start, lanes, nodes, steps = links.start, run.lanes, len(run.totals), 0
    while not progress[DONE] and steps * len(lanes) < budget:
        time, left = progress[TIME], len(run.due) - 2 - progress[TIME]
        closing = left < len(rings)
        for i in range(run.due[time], run.due[time + 1]):
            _mark(scratch, 0, run.places[i] // len(lanes))
        active = ball[: rings[left]] if closing else scratch.active[0][: _collect(scratch, 0)]
        if len(sweeps.bounds) and not (closing or progress[SWEEPING]):
            pushing = 0
            for i in range(len(active)):  # Each node that is pushed to must also be collected.
                pushing += 2 * _PUSH * (start[active[i] + 1] - start[active[i]] + 1)
            progress[SWEEPING] = pushing > len(links.other) + nodes
        whole = progress[SWEEPING] > 0 and not closing
        steps += _VISIT + len(run.watched)
        if _observe(run, level, active, whole, time) or left == 0:
            for at in range(len(level) if progress[SWEEPING] else 0):
                level[at] = 0.0
            _clear(lanes, level, ball[: rings[-1]] if len(rings) else active)
            _clear(lanes, level, scratch.active[0][: _collect(scratch, 0)])
            progress[DONE] = 1
        elif whole:
            for node in range(nodes):
                _part(run, level, sent, node)
            steps += nodes + _sweep(sweeps, 0, lanes, sent, level)
        else:
            for i in range(len(active)):
                _part(run, level, sent, active[i])
            for i in range(0 if closing else len(active)):
                node = active[i]
                if _peak(lanes, level, node) > 0:
                    _mark(scratch, 0, node)
                if _peak(lanes, sent, node) > 0:
                    steps += _push(
                        links, (start[node], start[node + 1]), lanes, sent, node, scratch, 0
                    )
            steps += _pull(inward, ball[: rings[left - 1] if closing else 0], lanes, sent, level)
        progress[TIME] += 1 - progress[DONE]
    return steps
