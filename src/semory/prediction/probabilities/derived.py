"""What the user's own rules say of a stored relation's facts. They outweigh what was learned."""

import numpy as np

from semory.core.arrays import I32, Mask
from semory.multichannel.query.pattern import Predicate
from semory.multichannel.query.solver import plans_of, reasoner_of
from semory.multichannel.store.long_term import Store
from semory.prediction.probabilities.scorer import Candidates


def derived_predicate(store: Store, relation: int) -> Predicate | None:
    """The predicate of a relation, if rules may give facts of it or make exceptions to it."""
    form = store.forms[relation]
    return plans_of(store).program.predicate(form.predicate, form.arity) if store.rules else None


def proved(store: Store, predicate: Predicate, subjects: I32, objects: I32) -> Mask:
    """Whether each of some facts is stored or follows from the rules."""
    given = dict(enumerate((subjects, objects)[: predicate.arity]))
    found = reasoner_of(store).matches(predicate, np.full_like(subjects, -1), given)
    return np.bincount(found.parents, minlength=len(subjects)) > 0


def under_rules(
    store: Store, predicate: Predicate, subject: int, kind: int, candidates: Candidates
) -> Candidates:
    """The answers that are not stored, with 1 for what rules prove and 0 for their exceptions."""
    reasoner, near, far = reasoner_of(store), kind & 1, 1 - (kind & 1)
    none, start = np.array([[-1], [subject]], np.int32)
    certain = reasoner.matches(predicate, none, {near: start}).columns[far]
    certain = np.setdiff1d(
        certain[certain < len(store.nodes)], store.graph.neighbours(subject, kind)
    )
    nodes = np.union1d(candidates.nodes, certain).astype(np.int32)
    scores = np.zeros(len(nodes))
    scores[nodes.searchsorted(candidates.nodes)] = candidates.probabilities
    scores[reasoner.excepted(predicate, {near: start.repeat(len(nodes)), far: nodes})] = 0
    scores[nodes.searchsorted(certain)] = 1
    return Candidates(nodes, scores)
