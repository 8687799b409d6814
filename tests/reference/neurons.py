"""Section 6 of the multichannel paper: the network built from scalar neurons.

With N channels, a feature node is a pool of N neurons and a relation node a pool of N x N. At an
interface node, the first feature's vector times the relation's matrix is what the second feature
stands to receive, and the matrix times the second's vector is what the first does.
"""

from collections import defaultdict
from itertools import product


def activations(facts, channels, stimulated, sources, cycles):
    """The feature neurons after each cycle, as {(node, channel): level}.

    `facts` is {(first, relation, second): weight}, `stimulated` holds (relation, x, y), and
    `sources` holds (node, channel, amount).
    """
    relation_neurons = defaultdict(float, dict.fromkeys(stimulated, 1.0))
    synapses = []
    for (first, relation, second), weight in facts.items():
        for x, y in product(range(channels), repeat=2):
            gated = weight * relation_neurons[relation, x, y]
            synapses += [((first, x), (second, y), gated), ((second, y), (first, x), gated)]
    candidates = defaultdict(float)
    for sender, _, gated in synapses:
        candidates[sender] += gated

    neurons, states = {}, []
    for _ in range(cycles):
        before, neurons = defaultdict(float, neurons), defaultdict(float)
        for node, channel, amount in sources:
            before[node, channel] += amount
        for sender, receiver, gated in synapses:
            if gated and before[sender]:
                neurons[receiver] += 2 / 3 * before[sender] * gated / candidates[sender]
        states.append(dict(neurons))
    return states
