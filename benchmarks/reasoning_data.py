"""WordNet and Brick, each as a network and as pyoxigraph's store of the same facts."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl
import pyoxigraph as ox

import semory
from benchmarks import graphs
from tests.reference import sparql


class Pair(NamedTuple):
    network: semory.Network
    store: ox.Store
    facts: list
    """Each as a relation, a subject and an object."""
    term: Callable
    """From a name to its spelling in SPARQL."""
    name: Callable
    """From one of pyoxigraph's terms to its name."""


def wordnet():
    """Every pointer, and for numbers to compare, how many pointers each synset has."""
    table = graphs.wordnet()
    sizes = table.group_by("subject", maintain_order=True).len()
    sizes = sizes.select("subject", relation=pl.lit("pointers"), object=pl.col("len").cast(str))
    table = pl.concat([table, sizes])
    facts = table.select("relation", "subject", "object").rows()
    network, store = semory.Network.from_facts(table), sparql.store_of(sparql.turtle(facts))
    return Pair(network, store, facts, sparql.term_of, lambda term: term.value.removeprefix("x:"))


def brick(data):
    """Soda Hall with the ontology. `facts` has those between IRIs, which a query can name."""
    paths = [data / "graphs" / "brick" / name for name in ("soda-hall.ttl", "ontology.ttl")]
    network = semory.read_facts(paths[0]).with_facts(paths[1])
    glossary = network.glossary
    terms = dict(zip(glossary.named, glossary.terms, strict=True))
    spelt = {name: t if t.startswith(('"', "_:")) else f"<{t}>" for name, t in terms.items()}
    iris = {t: name for name, t in terms.items() if spelt[name][0] == "<"}
    store = ox.Store()
    for path in paths:
        store.load(path=path, format=ox.RdfFormat.TURTLE, base_iri="file:///")
    named = ((q.predicate, q.subject, q.object) for q in store)
    facts = [
        tuple(f"<{term.value}>" for term in fact)
        for fact in named
        if all(isinstance(term, ox.NamedNode) for term in fact)
    ]

    def name(term):  # The two parsers label blank nodes differently.
        if isinstance(term, ox.BlankNode):
            return "_:"
        return iris[term.value] if isinstance(term, ox.NamedNode) else names[str(term)]

    names = {term: name for name, term in terms.items()}
    return Pair(network, store, facts, lambda n: n if n[0] == "<" else sparql.term_of(n), name)
