"""Search a whole network for its likeliest missing facts, by asking for each node's answers.

A likely fact is likely from both its ends, so each relation is searched from one end alone. That
gives a rough order, and the leaders are then scored in full.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32
from semory.multichannel.network import Network
from semory.prediction.evidence.gathering import SHORTLIST
from semory.prediction.predictor import predictor_of
from semory.prediction.probabilities.atoms import AtomScorer

LEAST_LISTED = 0.01
"""With no limit on their number, facts are listed down to this probability."""
_EVERY_QUERY = 20_000
"""Where that takes no more queries than this, every node is asked for every relation."""
_NODES_IN_A_SWEEP = 200
_LEADERS_FOR_EACH, _SPARE_LEADERS = 3, 1_000
"""How many leaders are scored for each fact that is wanted, and how many more."""


class Sweep(NamedTuple):
    """Some nodes to ask for their answers of one of the network's kinds."""

    stored_kind: int
    nodes: I32
    top: int


class Leaders(NamedTuple):
    """Facts as columns of subject, relation and object, with their levels from one end."""

    facts: I32
    levels: F64


def sweeps(network: Network, relations: Sequence[int], top: int) -> Iterator[Sweep]:
    """The work of a search. In a large network it starts at each relation's narrower end."""
    scorer = predictor_of(network).scorer(network)
    for relation in relations:
        forward, backward = (AtomScorer(scorer, network, 2 * relation + way) for way in (0, 1))
        if network.forms[relation].arity == 1:
            ends = [(backward, network.graph.members(backward.stored_kind))]
        else:
            most = _EVERY_QUERY // len(relations)
            ends = [(atom, atom.starts(most)) for atom in (forward, backward)]
        atom, starts = min(ends, key=lambda end: len(end[1]))
        for begin in range(0, len(starts), _NODES_IN_A_SWEEP):
            yield Sweep(atom.stored_kind, starts[begin : begin + _NODES_IN_A_SWEEP], top)


def leaders(network: Network, sweep: Sweep) -> Leaders:
    """The likeliest answers of some nodes."""
    atom = AtomScorer(predictor_of(network).scorer(network), network, sweep.stored_kind)
    least = -np.inf if sweep.top else atom.scorer.calibration.level_of(LEAST_LISTED / 10)
    return best_of((_answers(atom, node, least) for node in sweep.nodes.tolist()), sweep.top)


def best_of(lists: Iterable[Leaders], top: int) -> Leaders:
    """Enough leaders for the `top` facts, or all for 0. No more than twice that are ever held."""
    most = _LEADERS_FOR_EACH * top + _SPARE_LEADERS if top else 1 << 62
    held, count = [Leaders(np.zeros((3, 0), np.int32), np.zeros(0))], 0
    for each in lists:
        held.append(each)
        if (count := count + len(each.levels)) > 2 * most:
            held, count = [_first(held, most)], most
    return _first(held, most)


def _first(lists: list[Leaders], most: int) -> Leaders:
    facts, levels = (np.concatenate(each, -1) for each in zip(*lists, strict=True))
    best = np.argsort(-levels, kind="stable")[:most]
    return Leaders(facts[:, best], levels[best])


def _answers(atom: AtomScorer, node: int, least: float) -> Leaders:
    # A node with many answers may lack many.
    most = SHORTLIST + 4 * int(atom.scorer.degrees(atom.kind).degree[node])
    (answers, levels), implied = atom.scorer.one_ended(node, atom.kind, most), atom.implied(node)
    answers = np.concatenate([implied, answers[levels >= least]])
    facts = np.empty((3, len(answers)), np.int32)
    facts[0], facts[1], facts[2] = node, atom.stored_kind >> 1, answers
    levels = np.concatenate([np.full(len(implied), np.inf), levels[levels >= least]])
    return Leaders(facts[::-1] if atom.stored_kind & 1 else facts, levels)
