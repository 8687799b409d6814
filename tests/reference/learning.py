"""Slow, plain versions of the evidence that learning gathers, and networks to try them on."""

import functools
import random
from collections import defaultdict
from pathlib import Path

import numpy as np

import semory
from semory.multichannel.store.graph import Graph, Triples

TOWNS = Path(__file__).parents[2] / "examples" / "towns.csv"


@functools.cache
def towns():
    """The sample network, learned. It lacks lives_in(ada, lisbon)."""
    return semory.learn(semory.read_facts(TOWNS))


@functools.cache
def fleet():
    """A learned network in which 100 of 300 people drive their firm's make, and no other drives."""
    rows = [(f"firm{n}", "fleet", f"make{n}") for n in range(10)]
    rows += [(f"p{n}", "works_at", f"firm{n % 10}") for n in range(300)]
    rows += [(f"p{n}", "drives", f"make{n % 10}") for n in range(0, 300, 3)]
    return semory.learn(semory.Network.from_facts(rows))


def random_rows(seed, nodes, facts, relations):
    rng = random.Random(seed)
    drawn = ((rng.randrange(n) for n in (nodes, relations, nodes)) for _ in range(facts))
    return sorted({(f"n{s}", f"r{r}", f"n{o}") for s, r, o in drawn})


def random_graph(seed, nodes=14, facts=45, relations=2):
    """A graph, and the same as a dict from a node and a kind to the set of far ends."""
    rng = np.random.default_rng(seed)
    columns = [rng.integers(n, size=facts, dtype=np.int32) for n in (nodes, relations, nodes)]
    ends = defaultdict(set)
    for subject, relation, object_ in np.transpose(columns).tolist():
        ends[subject, 2 * relation].add(object_)
        ends[object_, 2 * relation + 1].add(subject)
    return Graph.build(Triples(*columns), nodes, relations), ends


def follow(ends, source, steps):
    """Each end's probability and walks. A node with one way in does not send back along it."""
    layer = {source: (1, 1, set())}
    for step in steps:
        following = defaultdict(lambda: (0, 0, set()))
        for node, (probability, walks, came) in layer.items():
            for end in ends[node, step]:
                if end != source and came != {end}:
                    had, many, others = following[end]
                    share = probability / len(ends[node, step])
                    following[end] = had + share, many + walks, others | {node}
        layer = following
    return {node: (probability, walks) for node, (probability, walks, _) in layer.items()}


def shared_fact_confidences(ends, subject, kind, answer):
    """For each of the subject's facts, the share of the others with it that have this answer."""
    for (node, step), fars in list(ends.items()):
        for far in fars if node == subject else ():
            voters = [case for case in ends[far, step ^ 1] - {subject} if ends[case, kind]]
            yield sum(answer in ends[case, kind] for case in voters) / (len(voters) + 2)


def answer_fact_confidences(ends, subject, kind, answer):
    """For each of a candidate's facts, the share of those with it that are known answers."""
    for (node, step), fars in list(ends.items()):
        for far in fars if node == answer else ():
            members = ends[far, step ^ 1]
            yield len(members & ends[subject, kind]) / (len(members) + 3)


def random_walk(ends, source, steps):
    """Probabilities after some steps over links of every kind, none of it back to the source."""
    state = {source: 1}
    for _ in range(steps):
        state, before = defaultdict(float), state
        for node, probability in before.items():
            links = [end for (near, _), fars in ends.items() if near == node for end in fars]
            for end in links:
                state[end] += probability / len(links) * (end != source)
    return state
