"""Score given facts. One that is stored is scored as if it were hidden.

Hiding a fact means indexing the graph anew. So the stored facts are dealt into folds, and each is
hidden along with the rest of its fold: alone in a small graph, and with at most 1% of the others.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, I64, Mask
from semory.multichannel.network import Network
from semory.multichannel.notation.syntax import Atom
from semory.multichannel.query.inferred import Reason
from semory.multichannel.store.graph import Triples
from semory.multichannel.store.propositions import term_named
from semory.prediction.explaining.justification import reasons_for
from semory.prediction.predictor import predictor_of
from semory.prediction.probabilities.beam_search import MissingLink
from semory.prediction.probabilities.derived import derived_predicate, proved
from semory.prediction.probabilities.scorer import Scorer, groups_of

_FEWEST_FOLDS = 100
_INDEXED_LINKS = 5_000_000
"""A graph gets more folds while indexing it for each takes no more links than this in all."""
_FACTS_IN_A_BATCH, _HIDDEN_IN_A_BATCH = 250, 5_000


class Batch(NamedTuple):
    """Facts are columns of subject, relation and object, by the network's numbers."""

    places: I64
    """Where these stand among all the facts that are being scored."""
    facts: I32
    hidden: I32
    """The fold that is hidden meanwhile, with the vocabulary's relations."""


def batches(network: Network, facts: I32) -> list[Batch]:
    """Some facts, in batches that can be scored in any order and anywhere."""
    subjects, relations, objects = facts
    stored = network.graph.locate(subjects, 2 * relations, objects) >= 0
    order = np.lexsort((subjects, relations))
    new, held = order[~stored[order]], order[stored[order]]
    found = [Batch(each, facts[:, each], facts[:, :0]) for each in _cut(new, _FACTS_IN_A_BATCH)]
    if len(held):
        every, folds, own = _folds(predictor_of(network).scorer(network), facts[:, held])
        for fold, some in groups_of(own):
            hidden, runs = every[:, fold::folds], _cut(held[some], _HIDDEN_IN_A_BATCH)
            found += [Batch(each, facts[:, each], hidden) for each in runs]
    return found


def probabilities(network: Network, batch: Batch) -> F64:
    """The probability of each fact of a batch."""
    scorer, scores = _without(network, batch.hidden), np.empty(len(batch.places))
    for relation, places in groups_of(batch.facts[1]):
        kind, (subjects, _, objects) = scorer.kind_of(2 * relation), batch.facts.take(places, 1)
        scores[places] = scorer.vocabulary.confidence_of(kind)  # If stored under another name.
        new = scorer.graph.locate(subjects, np.full(len(places), kind, np.int32), objects) < 0
        scores[places[new]] = scorer.probabilities(subjects[new], kind, objects[new])
        predicate = derived_predicate(network, relation)
        if predicate and batch.hidden.size:
            hidden = Triples(*batch.facts.take(places, 1))
            rest = replace(network, graph=network.graph.without_triples(hidden))
            scores[places[proved(rest, predicate, subjects, objects)]] = 1
        elif predicate:
            scores[places] = _asked(network, relation, subjects, objects)
    return scores


def reasons(network: Network, batch: Batch) -> list[tuple[Reason, ...]]:
    """The reasons to believe each fact of a batch."""
    scorer = _without(network, batch.hidden)
    return [
        tuple(reasons_for(scorer, network, MissingLink(subject, 2 * relation, object_)))
        for subject, relation, object_ in batch.facts.T.tolist()
    ]


def _asked(network: Network, relation: int, subjects: I32, objects: I32) -> F64:
    """The scores of some facts as questions of yes or no."""
    form = network.forms[relation]
    pairs = zip(subjects.tolist(), objects.tolist(), strict=True)
    terms = (tuple(term_named(network.nodes[node]) for node in pair) for pair in pairs)
    queries = [Atom(form.predicate, each[: form.arity]) for each in terms]
    return network.ask_many(queries, workers=1).table["score"].to_numpy()


def _cut(places: I64, most: int) -> Iterator[I64]:
    return (places[begin : begin + most] for begin in range(0, len(places), most))


def _folds(scorer: Scorer, facts: I32) -> tuple[I32, int, I64]:
    """Every fact as learning sees it, the number of folds, and the fold of each of some facts.

    Facts are dealt out in order of subject, so that those of one subject are seldom hidden at once.
    """
    graph, symmetric = scorer.graph, _symmetric(scorer)
    places = np.flatnonzero(graph.kind & 1 == 0)
    places = places[~symmetric[graph.kind[places] >> 1] | (graph.owner <= graph.other)[places]]
    folds = max(_FEWEST_FOLDS, _INDEXED_LINKS // len(graph.kind))
    subjects, kinds, objects = facts[0], scorer.kinds[facts[1]], facts[2]
    turned = np.where(symmetric[kinds >> 1], subjects > objects, kinds & 1 == 1)
    near, far = np.where(turned, objects, subjects), np.where(turned, subjects, objects)
    own = places.searchsorted(graph.locate(near, kinds & ~1, far)) % folds
    return np.array([graph.owner[places], graph.kind[places] >> 1, graph.other[places]]), folds, own


def _without(network: Network, hidden: I32) -> Scorer:
    """The network's scorer, blind to some facts under all their names and in both directions."""
    scorer = predictor_of(network).scorer(network)
    if not hidden.size:
        return scorer
    both = np.c_[hidden, hidden[::-1, _symmetric(scorer)[hidden[1]]]]
    return scorer.over(scorer.graph.without_triples(Triples(*both)))


def _symmetric(scorer: Scorer) -> Mask:
    """Whether each relation holds both ways, including those that came after learning."""
    known = scorer.vocabulary.symmetric
    return np.pad(known, (0, scorer.graph.relations - len(known)))
