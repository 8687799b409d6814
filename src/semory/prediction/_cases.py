"""Kernels that weigh a candidate by similar cases: similar subjects, and similar answers."""

from typing import NamedTuple

import numpy as np

from semory.core.arrays import F32, I32
from semory.core.kernels import helper, kernel
from semory.prediction.links import Links

COLUMNS = 24
SHARED, SHARED_SECOND, SHARED_TOTAL, SHARED_SQUARES, SHARED_MOST, SHARED_SURE = range(16, 22)
VOTES, SHARP_VOTES, NEAREST, PEER_VOTES, NEAREST_PEER = range(22, 27)
LIKE, LIKE_SECOND, LIKE_TOTAL, LIKE_OVERLAP, LIKE_PEERS, LIKE_PEERS_BEST = range(27, 33)
LINKED, ROUND_TWO, ROUND_THREE, LATER_ROUNDS, NEAR_VOTES, SPARE, LIKE_COVER = range(33, 40)
"""`SPARE` stays 0. It makes the count of features a multiple of four, as the ranker needs."""

NEIGHBOURS = 48
_FACTS = 160
"""About how many of the subject's facts are looked at."""
_MEMBERS = 96
_VOTES = 600
_ANSWERS = 64
_LIKE_STEPS = 20_000
_ROUNDS = 6
_FAINTEST = 1 / 3000


class Tally(NamedTuple):
    """Sums over few of many items. `item[0]` counts the items that follow it."""

    item: I32
    total: F32


class Sheet(NamedTuple):
    """A row of evidence for each node reached. Row 0 takes what there is no room for."""

    row: I32
    reached: I32
    """The node of each row. `reached[0]` counts them."""
    evidence: F32


@helper(_nrt=False)
def _add(tally: Tally, item: int, amount: float | np.float32) -> None:
    count = tally.item[0]
    tally.item[count + 1] = item
    tally.item[0] = count + (tally.total[item] == 0)
    tally.total[item] += amount


@helper(_nrt=False)
def _clear(tally: Tally) -> None:
    for i in range(1, tally.item[0] + 1):
        tally.total[tally.item[i]] = 0
    tally.item[0] = 0


@helper(_nrt=False)
def _row(sheet: Sheet, node: int) -> int:
    if sheet.row[node] == 0 and sheet.reached[0] + 1 < len(sheet.reached):
        sheet.reached[0] += 1
        sheet.row[node], sheet.reached[sheet.reached[0]] = sheet.reached[0], node
    return sheet.row[node]  # type: ignore[no-any-return]


@helper(_nrt=False)
def _stride(size: int, most: int) -> int:
    """The step that takes at most `most` of `size` items."""
    return 1 if size <= most else 1 + (size - 1) // most


@helper(_nrt=False)
def _rarity(start: I32, group: int) -> float:
    """How much it says of two nodes that both belong to a group."""
    return 1 / np.sqrt(np.sqrt(np.float32(start[group + 1] - start[group])))  # type: ignore[no-any-return]


@kernel(_nrt=False)
def shared_facts(
    links: Links, subject: int, answers: I32, votes: Tally, cases: Tally, sheet: Sheet
) -> None:
    """Rules with constants: of those who share one fact with the subject, how many have y?

    strength = members with the answer y / (members with any answer + 2). `answers` gives each
    node's group of the asked kind. `cases` is left with a rough likeness of each member.
    """
    first, _, start, other, back = links
    _clear(cases)
    share = 2 + _FACTS // max(first[subject + 1] - first[subject], 1)
    for own in range(first[subject], first[subject + 1]):
        most = share * (2 if own == answers[subject] else 1)
        for link in range(start[own], start[own + 1], _stride(start[own + 1] - start[own], most)):
            group, voters, cast = back[link], 0, 0
            rarity = _rarity(start, group)
            stride = _stride(start[group + 1] - start[group], _MEMBERS)
            for member in range(start[group] + link % stride, start[group + 1], stride):
                case = other[member]
                theirs = answers[case]
                if theirs < 0 or case == subject:
                    continue
                _add(cases, case, rarity)
                if cast < _VOTES and start[theirs + 1] - start[theirs] < _VOTES:
                    voters, cast = voters + 1, cast + start[theirs + 1] - start[theirs]
                    for answer in range(start[theirs], start[theirs + 1]):
                        _add(votes, other[answer], np.float32(1))
            for i in range(1, votes.item[0] + 1):
                count, e = votes.total[votes.item[i]], sheet.evidence[_row(sheet, votes.item[i])]
                strength = count / np.float32(voters + 2)
                e[SHARED_SECOND] = max(e[SHARED_SECOND], min(e[SHARED], strength))
                e[SHARED] = max(e[SHARED], strength)
                e[SHARED_TOTAL] += strength
                e[SHARED_SQUARES] += strength * strength
                e[SHARED_MOST] += count * stride * rarity
                e[SHARED_SURE] = max(e[SHARED_SURE], (count - 1) / np.float32(voters + 8))
            _clear(votes)
    for i in range(1, cases.item[0] + 1):
        case = cases.item[i]
        cases.total[case] /= np.sqrt(np.float32(4 + start[first[case + 1]] - start[first[case]]))


@kernel(_nrt=False)
def similar_subjects(
    links: Links,
    subject: int,
    answers: I32,
    nearest: I32,
    likeness: F32,
    groups: Tally,
    sheet: Sheet,
) -> None:
    """Let the nearest cases vote for their answers.

    A case's likeness is the cosine between its facts and the subject's, rare facts counting for
    more. As a *peer* it is the overlap of their answers alone.
    """
    first, _, start, other, back = links
    low, high = start[first[subject]], start[first[subject + 1]]
    length, mine = 1e-9, answers[subject]
    known = start[mine + 1] - start[mine] if mine >= 0 else 0
    for link in range(low, high):
        _add(groups, back[link], _rarity(start, back[link]))
        length += groups.total[back[link]]
    plain = sharp = peers = 1e-9
    for i in range(len(nearest)):
        case, both, theirs, common = nearest[i], np.float32(0), np.float32(1e-9), 0
        low, high = start[first[case]], start[first[case + 1]]
        stride = _stride(high - low, 400)
        for link in range(low, high, stride):
            both += groups.total[back[link]]
            theirs += _rarity(start, back[link])
        low, high = start[answers[case]], start[answers[case] + 1]
        for link in range(low, min(high, low + 2000)):
            common += groups.total[back[link]] > 0
        likeness[i, 0] = min(both * stride / np.sqrt(length * theirs * stride), 1)
        likeness[i, 1] = common / (known + high - low - common + 1)
        plain += likeness[i, 0]
        sharp += likeness[i, 0] ** 4
        peers += likeness[i, 1] ** 3
    for i in range(len(nearest)):
        like, peer = likeness[i, 0], likeness[i, 1]
        low, high = start[answers[nearest[i]]], start[answers[nearest[i]] + 1]
        for link in range(low, high, _stride(high - low, _VOTES)):
            e = sheet.evidence[_row(sheet, other[link])]
            e[VOTES] += like / plain
            e[SHARP_VOTES] += like**4 / sharp
            e[PEER_VOTES] += peer**3 / peers
            e[NEAREST] = max(e[NEAREST], like)
            e[NEAREST_PEER] = max(e[NEAREST_PEER], peer)
    _clear(groups)


@kernel(_nrt=False)
def similar_answers(
    links: Links, mine: int, asked: int, groups: Tally, steps: I32, sheet: Sheet
) -> None:
    """Rules with constants: of those who share one fact with y, how many are known answers?

    strength = known answers in the group / (members + 3). The strongest groups go first.
    """
    first, kind, start, other, back = links
    known = start[mine + 1] - start[mine]
    stride = _stride(known, 4 * _ANSWERS)
    share = max(_LIKE_STEPS * stride // known, 1)
    for answer in range(start[mine], start[mine + 1], stride):
        low, high = start[first[other[answer]]], start[first[other[answer] + 1]]
        for link in range(low, high, _stride(high - low, min(share, 1000))):
            if back[link] != mine:
                _add(groups, back[link], np.float32(1))
    for band in range(len(steps)):
        steps[band] = 0
    for i in range(1, groups.item[0] + 1):
        size = start[groups.item[i] + 1] - start[groups.item[i]]
        steps[min(int(np.sqrt(size / groups.total[groups.item[i]])), len(steps) - 1)] += size
    bands, spent = 0, 0
    while bands < len(steps) - 1 and (bands < 2 or spent + steps[bands] <= 2 * _LIKE_STEPS):
        bands, spent = bands + 1, spent + steps[bands]
    for i in range(1, groups.item[0] + 1):
        group = groups.item[i]
        count, size = groups.total[group], start[group + 1] - start[group]
        if size == count or np.sqrt(size / count) >= bands or size > _LIKE_STEPS:
            continue
        strength = np.float32(min(1 + (count - 1) * stride, size) / (size + 3))
        cover, rarity = np.float32(count * stride / known), _rarity(start, group)
        peer = strength * np.float32(kind[group] == asked)
        for link in range(start[group], start[group + 1]):
            e = sheet.evidence[_row(sheet, other[link])]
            e[LIKE_SECOND] = max(e[LIKE_SECOND], min(e[LIKE], strength))
            e[LIKE] = max(e[LIKE], strength)
            e[LIKE_TOTAL] += strength
            e[LIKE_OVERLAP] += cover * rarity
            e[LIKE_COVER] += cover * strength * strength
            e[LIKE_PEERS] += peer * cover
            e[LIKE_PEERS_BEST] = max(e[LIKE_PEERS_BEST], peer)
    _clear(groups)


@kernel(_nrt=False)
def nearness(
    links: Links, subject: int, answers: I32, now: Tally, then: Tally, near: Tally, sheet: Sheet
) -> None:
    """Spread activation over links of every kind, a'(j) = sum_i a(i) / degree(i), for some rounds.

    The nodes that it reaches then vote for their own answers.
    """
    first, _, start, other, _ = links
    low, high = start[first[subject]], start[first[subject + 1]]
    for link in range(low, min(high, low + _LIKE_STEPS)):
        sheet.evidence[_row(sheet, other[link]), LINKED] += 1
    _add(now, subject, np.float32(1))
    for turn in range(_ROUNDS):
        for i in range(1, now.item[0] + 1):
            node = now.item[i]
            low, high = start[first[node]], start[first[node + 1]]
            share = now.total[node] / np.float32(max(high - low, 1))
            if share >= (_FAINTEST / 4 if turn == 1 else _FAINTEST):
                for link in range(low, high):
                    if other[link] != subject:
                        _add(then, other[link], share)
        _clear(now)
        for i in range(1, then.item[0] + 1):
            node = then.item[i]
            activation = then.total[node]
            _add(now, node, activation)
            if turn:
                sheet.evidence[_row(sheet, node), min(ROUND_TWO + turn - 1, LATER_ROUNDS)] += (
                    activation
                )
            if answers[node] >= 0:
                _add(near, node, activation)
        _clear(then)
    _clear(now)
    for i in range(1, near.item[0] + 1):
        node = near.item[i]
        low, high = start[answers[node]], start[answers[node] + 1]
        share = near.total[node] / np.float32(high - low)
        if share >= _FAINTEST / 4:
            for link in range(low, high):
                sheet.evidence[_row(sheet, other[link]), NEAR_VOTES] += share
    _clear(near)


@kernel(_nrt=False)
def enrol(subject: int, nodes: I32, sheet: Sheet) -> None:
    """Make candidates of the subject and some other nodes, though nothing may reach them."""
    _row(sheet, subject)
    for node in nodes:
        _row(sheet, node)
