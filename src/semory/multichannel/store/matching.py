"""The stated facts that fit a pattern, such as `met(al, ?who)`. What rules derive is not stated."""

from collections.abc import Iterator
from itertools import compress

import numpy as np
import polars as pl

from semory.core.arrays import I32
from semory.multichannel.notation.syntax import Atom, Fact, Term, Variable
from semory.multichannel.store.fact_set import FactSet
from semory.multichannel.store.long_term import Store
from semory.multichannel.store.propositions import Relation, is_direct, term_named


def variables_in(term: Term) -> bool:
    if isinstance(term, Atom):
        return any(variables_in(inner) for _, inner in term.terms())
    return isinstance(term, Variable)


def matching(store: Store, pattern: Atom) -> FactSet:
    """The facts that fit a pattern whose names are as stored. They may have more roles than it."""
    atoms = list(_propositions(store, pattern))
    links = FactSet().links
    if is_direct(pattern):
        subjects, objects = (store.nodes.text.gather(ends) for ends in _ends(store, pattern))
        if store.nodes.hidden or len(pattern.arguments) == 1:
            pairs = (tuple(map(term_named, pair)) for pair in zip(subjects, objects, strict=True))
            direct = [Atom(pattern.relation, pair[: len(pattern.arguments)]) for pair in pairs]
            atoms += compress(direct, store.states(direct))
        elif not any(isinstance(term, Atom) for term in pattern.arguments):
            links = pl.DataFrame({"subject": subjects, "object": objects})
            links = links.select("subject", relation=pl.lit(pattern.relation), object="object")
    return FactSet(links, tuple(Fact(atom) for atom in atoms if _fits(pattern, atom, {})))


def _ends(store: Store, pattern: Atom) -> tuple[I32, I32]:
    """The subjects and objects of the direct links that have a pattern's relation and names."""
    relation = store.relations.find([Relation(pattern.relation, len(pattern.arguments)).name])[0]
    graph = store.graph
    places = np.flatnonzero(graph.kind == 2 * relation)
    ends = graph.start.searchsorted(places, "right").astype(np.int32) - 1, graph.other[places]
    keep = np.ones(len(places), bool)
    for term, nodes in zip(pattern.arguments, ends, strict=False):
        if isinstance(term, str):
            keep &= nodes == store.nodes.find([term])[0]
    first, *second = pattern.arguments
    if second == [first] and first != Variable("_") and isinstance(first, Variable):
        keep &= ends[0] == ends[1]
    return ends[0][keep], ends[1][keep]


def _propositions(store: Store, pattern: Atom) -> Iterator[Atom]:
    """The stated facts with a node of their own that have a pattern's relation and first name."""
    role, term = min(pattern.terms(), key=lambda pair: not isinstance(pair[1], str))
    form = Relation(pattern.relation, len(pattern.arguments), "stated", role)
    if (relation := int(store.relations.find([form.name])[0])) < 0:
        return
    if not isinstance(term, str):
        handles = store.graph.members(2 * relation)
    elif (node := int(store.nodes.find([term])[0])) >= 0:
        handles = store.graph.neighbours(node, 2 * relation + 1)
    else:
        return
    for handle in handles:
        if isinstance(atom := term_named(store.nodes[handle]), Atom):
            yield atom


def _fits(pattern: Term, stored: Term, bound: dict[Variable, Term]) -> bool:
    if isinstance(pattern, Variable):
        return pattern.name == "_" or bound.setdefault(pattern, stored) == stored
    if not (isinstance(pattern, Atom) and isinstance(stored, Atom)):
        return pattern == stored
    fillers = dict(stored.terms())
    return (
        pattern.relation == stored.relation
        and len(pattern.arguments) == len(stored.arguments)
        and all(role in fillers and _fits(t, fillers[role], bound) for role, t in pattern.terms())
    )
