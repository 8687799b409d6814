"""Validation facts: a sample of those that turned out to be missing from a network."""

import numpy as np
import polars as pl

from semory.core.errors import InputError, listing, notice
from semory.multichannel.store.graph import Graph, Triples
from semory.multichannel.store.long_term import Store
from semory.prediction.vocabulary import Vocabulary


def validation_graph(network: Store, vocabulary: Vocabulary, valid: Store) -> Graph:
    """The validation facts that can be asked of a network, in its nodes and the learned kinds."""
    named = _in_names_of(network, valid)
    subject, relation, object_, _ = named
    kind = vocabulary.kinds_in(network)[relation]
    new = vocabulary.graph(network).locate(subject, kind, object_) < 0
    if not new.any():
        raise InputError(
            "None of the validation facts can be learned from. They must be facts that the network "
            "lacks, with names and relations that it has."
        )
    if stored := int((~new).sum()):
        notice(f"Validation facts that the network already has are left out: {stored:,}.")
    missing = Triples(subject[new], relation[new], object_[new])
    graph = Graph.build(missing, len(network.nodes), len(network.relations))
    return vocabulary.graph(Store(network.nodes, network.relations, graph))


def _in_names_of(network: Store, valid: Store) -> Triples:
    """The one-place and two-place facts whose names the network has, by its numbers."""
    subject, relation, object_, _ = valid.graph.triples()
    direct = np.array([form.use == "direct" for form in valid.forms], bool)[relation]
    if len(valid) > direct.sum():
        notice("Validation facts of more than two places are left out, as none is ever inferred.")
    subject, relation, object_ = subject[direct], relation[direct], object_[direct]
    nodes = network.nodes.find(valid.nodes.text)
    relations = network.relations.find(valid.relations.text)
    numbers = np.array([nodes[subject], relations[relation], nodes[object_]])
    named = (numbers >= 0).all(0)
    if not named.all():
        predicates = pl.Series([form.predicate for form in valid.forms])
        names = pl.concat([valid.shown(subject), predicates[relation], valid.shown(object_)])
        unknown = names.filter(numbers.ravel() < 0).unique().sort()
        notice(
            "Validation facts with a name that the network lacks are left out: "
            f"{(~named).sum():,}. It lacks {listing(unknown, most=3)}."
        )
    return Triples(*numbers[:, named])
