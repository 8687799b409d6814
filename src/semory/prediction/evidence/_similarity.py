"""Kernels that find candidates through similar nodes: the subject's, and its known answers'.

A *case* is another subject that has an answer of the asked kind. `answers` gives each node's group
of that kind, or -1. Large groups are sampled at even strides, which bounds the work at hubs.
"""

import numpy as np

from semory.core.arrays import F32, I32
from semory.core.kernels import helper, kernel
from semory.prediction.adjacency import Adjacency
from semory.prediction.evidence._accumulators import (
    EvidenceTable,
    SparseVector,
    add,
    add_to_each,
    clear,
    row_of,
)

_SUBJECT_FACTS = 160
"""About how many of the subject's facts are looked at."""
_MOST_MEMBERS = 96
_MOST_VOTES = 600
_MOST_ANSWERS = 256
_MOST_LINKS = 20_000
_WALK_STEPS = 6
_LEAST_PROBABILITY = 1 / 3000


@helper(_nrt=False)
def _stride(size: int, most: int) -> int:
    """The step that takes at most `most` of `size` items."""
    return 1 if size <= most else 1 + (size - 1) // most


@helper(_nrt=False)
def _rarity(start: I32, group: int) -> float:
    """rarity = size^(-1/4): how much it says of two nodes that both belong to a group."""
    size = np.float32(start[np.uint64(group + 1)] - start[np.uint32(group)])
    return np.float32(1) / np.sqrt(np.sqrt(size))  # type: ignore[no-any-return]


@kernel(_nrt=False)
def shared_facts(
    links: Adjacency,
    subject: int,
    answers: I32,
    votes: SparseVector,
    cases: SparseVector,
    table: EvidenceTable,
) -> None:
    """Rules with constants, `kind(X, y) <- fact(X, c)`, for each fact of the subject.

        confidence = cases with the fact and the answer y / (cases with the fact + 2)

    `cases` is left with each case's rough similarity: sum rarity / sqrt(4 + its links).
    """
    first, _, start, other, back, _ = links
    clear(cases)
    share = 2 + _SUBJECT_FACTS // max(first[subject + 1] - first[subject], 1)
    for own in range(first[subject], first[subject + 1]):
        most = share * (2 if own == answers[subject] else 1)
        for link in range(start[own], start[own + 1], _stride(start[own + 1] - start[own], most)):
            group, voters, cast = back[link], 0, 0
            rarity = _rarity(start, group)
            stride = _stride(start[group + 1] - start[group], _MOST_MEMBERS)
            for member in range(start[group] + link % stride, start[group + 1], stride):
                case = other[member]
                theirs = answers[case]
                if theirs < 0 or case == subject:
                    continue
                add(cases, case, rarity)
                if cast < _MOST_VOTES and start[theirs + 1] - start[theirs] < _MOST_VOTES:
                    voters, cast = voters + 1, cast + start[theirs + 1] - start[theirs]
                    add_to_each(votes, other[start[theirs] : start[theirs + 1]], np.float32(1), -1)
            for i in range(1, votes.nonzero[0] + 1):
                support, y = (
                    votes.value[votes.nonzero[i]],
                    table.records[row_of(table, votes.nonzero[i])],
                )
                confidence = support / np.float32(voters + 2)
                cautious = (support - 1) / np.float32(voters + 8)
                y.shared_fact_second = max(
                    y.shared_fact_second, min(y.shared_fact_best, confidence)
                )
                y.shared_fact_best = max(y.shared_fact_best, confidence)
                y.shared_fact_sum += confidence
                y.shared_fact_squares += confidence * confidence
                y.shared_fact_support += support * stride * rarity
                y.shared_fact_cautious = max(y.shared_fact_cautious, cautious)
            clear(votes)
    for i in range(1, cases.nonzero[0] + 1):
        case = cases.nonzero[i]
        cases.value[case] /= np.sqrt(np.float32(4 + start[first[case + 1]] - start[first[case]]))


@kernel(_nrt=False)
def nearest_cases(
    links: Adjacency,
    subject: int,
    answers: I32,
    nearest: I32,
    similarity: F32,
    facts: SparseVector,
    table: EvidenceTable,
) -> None:
    """The subject's nearest neighbours vote for their answers, weighted by similarity.

    cosine = rarity of the shared facts / sqrt(rarity of the subject's * rarity of the case's)
    jaccard = shared answers / (answers of either + 1)
    """
    first, _, start, other, back, _ = links
    subject_rarity, own = 1e-9, answers[subject]
    known = start[own + 1] - start[own] if own >= 0 else 0
    for link in range(start[first[subject]], start[first[subject + 1]]):
        add(facts, back[link], _rarity(start, back[link]))
        subject_rarity += facts.value[back[link]]
    cosines = sharp_cosines = jaccards = 1e-9
    for i in range(len(nearest)):
        case, shared, case_rarity, common = nearest[i], np.float32(0), np.float32(1e-9), 0
        low, high = start[first[case]], start[first[case + 1]]
        stride = _stride(high - low, 400)
        for link in range(low, high, stride):
            shared += facts.value[back[link]]
            case_rarity += _rarity(start, back[link])
        low, high = start[answers[case]], start[answers[case] + 1]
        for link in range(low, min(high, low + 2000)):
            common += facts.value[back[link]] > 0
        similarity[i, 0] = min(shared * stride / np.sqrt(subject_rarity * case_rarity * stride), 1)
        similarity[i, 1] = common / (known + high - low - common + 1)
        cosines += similarity[i, 0]
        sharp_cosines += similarity[i, 0] ** 4
        jaccards += similarity[i, 1] ** 3
    for i in range(len(nearest)):
        cosine, jaccard = similarity[i, 0], similarity[i, 1]
        low, high = start[answers[nearest[i]]], start[answers[nearest[i]] + 1]
        for link in range(low, high, _stride(high - low, _MOST_VOTES)):
            y = table.records[row_of(table, other[link])]
            y.case_votes += cosine / cosines
            y.case_votes_sharp += cosine**4 / sharp_cosines
            y.case_votes_jaccard += jaccard**3 / jaccards
            y.case_cosine = max(y.case_cosine, cosine)
            y.case_jaccard = max(y.case_jaccard, jaccard)
    clear(facts)


@helper(_nrt=False)
def _affordable(start: I32, facts: SparseVector, costs: I32) -> int:
    """The bound on sqrt(members / known answers) below which groups fit the budget of links."""
    for bound in range(len(costs)):
        costs[bound] = 0
    for i in range(1, facts.nonzero[0] + 1):
        size = start[facts.nonzero[i] + 1] - start[facts.nonzero[i]]
        costs[min(int(np.sqrt(size / facts.value[facts.nonzero[i]])), len(costs) - 1)] += size
    bound, spent = 0, 0
    while bound < len(costs) - 1 and (bound < 2 or spent + costs[bound] <= 2 * _MOST_LINKS):
        bound, spent = bound + 1, spent + costs[bound]
    return bound


@kernel(_nrt=False)
def answer_facts(
    links: Adjacency, own: int, asked: int, facts: SparseVector, costs: I32, table: EvidenceTable
) -> None:
    """Rules with constants, `kind(subject, Y) <- fact(Y, c)`, for each fact of a known answer.

        confidence = known answers with the fact / (nodes with the fact + 3)

    `own` is the group of the known answers. The least confident rules are left out.
    """
    first, kind, start, other, back, _ = links
    known = start[own + 1] - start[own]
    stride = _stride(known, _MOST_ANSWERS)
    share = max(_MOST_LINKS * stride // known, 1)
    for answer in range(start[own], start[own + 1], stride):
        low, high = start[first[other[answer]]], start[first[other[answer] + 1]]
        for link in range(low, high, _stride(high - low, min(share, 1000))):
            if back[link] != own:
                add(facts, back[link], np.float32(1))
    bound = _affordable(start, facts, costs)
    for i in range(1, facts.nonzero[0] + 1):
        group = facts.nonzero[i]
        support, size = facts.value[group], start[group + 1] - start[group]
        if size == support or np.sqrt(size / support) >= bound or size > _MOST_LINKS:
            continue
        confidence = np.float32(min(1 + (support - 1) * stride, size) / (size + 3))
        coverage, rarity = np.float32(support * stride / known), _rarity(start, group)
        as_co_answer = confidence * np.float32(kind[group] == asked)
        for member in other[start[group] : start[group + 1]]:
            y = table.records[row_of(table, member)]
            y.answer_fact_second = max(y.answer_fact_second, min(y.answer_fact_best, confidence))
            y.answer_fact_best = max(y.answer_fact_best, confidence)
            y.answer_fact_sum += confidence
            y.answer_fact_overlap += coverage * rarity
            y.answer_fact_coverage += coverage * confidence * confidence
            y.co_answer_sum += as_co_answer * coverage
            y.co_answer_best = max(y.co_answer_best, as_co_answer)
    clear(facts)


@kernel(_nrt=False)
def random_walk(
    links: Adjacency,
    subject: int,
    answers: I32,
    before: SparseVector,
    after: SparseVector,
    visits: SparseVector,
    table: EvidenceTable,
) -> None:
    """A random walk over links of every kind, which never returns to the subject.

        p'(j) = sum over the neighbours i of j of p(i) / degree(i)

    Each case that it visits then divides its summed probability among its own answers.
    """
    first, _, start, other, _, _ = links
    low, high = start[first[subject]], start[first[subject + 1]]
    for link in range(low, min(high, low + _MOST_LINKS)):
        table.records[row_of(table, other[link])].direct_links += 1
    add(before, subject, np.float32(1))
    for step in range(1, _WALK_STEPS + 1):
        for i in range(1, before.nonzero[0] + 1):
            node = before.nonzero[i]
            low, high = start[first[node]], start[first[node + 1]]
            share = before.value[node] / np.float32(max(high - low, 1))
            if share >= (_LEAST_PROBABILITY / 4 if step == 2 else _LEAST_PROBABILITY):
                add_to_each(after, other[low:high], share, subject)
        clear(before)
        for i in range(1, after.nonzero[0] + 1):
            node = after.nonzero[i]
            probability = after.value[node]
            add(before, node, probability)
            if step == 2:
                table.records[row_of(table, node)].walk_2 += probability
            elif step == 3:
                table.records[row_of(table, node)].walk_3 += probability
            elif step > 3:
                table.records[row_of(table, node)].walk_later += probability
            if answers[node] >= 0:
                add(visits, node, probability)
        clear(after)
    clear(before)
    for i in range(1, visits.nonzero[0] + 1):
        case = visits.nonzero[i]
        low, high = start[answers[case]], start[answers[case] + 1]
        share = visits.value[case] / np.float32(high - low)
        if share >= _LEAST_PROBABILITY / 4:
            for link in range(low, high):
                table.records[row_of(table, other[link])].walk_votes += share
    clear(visits)
