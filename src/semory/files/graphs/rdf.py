"""Facts from N-Triples, Turtle and RDF/XML. Terms that RDF tells apart keep different names."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from semory.core.errors import InputError, LimitError
from semory.multichannel.notation.parser import DEEPEST
from semory.multichannel.notation.syntax import Atom, Fact
from semory.multichannel.store.fact_set import LINK_COLUMNS, FactSet
from semory.multichannel.store.glossary import Glossary, short_names
from semory.tables.content import FilePath

EXTENSIONS = (".nt", ".ttl", ".rdf", ".owl", ".xml")

_BASE = "file:///"
_XML = re.compile(rb"\s*<([?!]|[\w.:-]+\s)")
_LONGEST_ENTITY = 300
_UNLABELLED = re.compile(r"[0-9a-f]{24,32}")

_RDFS, _SKOS = "http://www.w3.org/2000/01/rdf-schema#", "http://www.w3.org/2004/02/skos/core#"
_PREFIXES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": _RDFS,
    "owl": "http://www.w3.org/2002/07/owl#",
    "skos": _SKOS,
    "wd": "http://www.wikidata.org/entity/",
    "wdt": "http://www.wikidata.org/prop/direct/",
}
"""These need no declaration, which N-Triples has no way to make."""
_ALIASES = [
    f"{_SKOS}altLabel",
    f"{_SKOS}hiddenLabel",
    "http://schema.org/alternateName",
    "https://schema.org/alternateName",
    "http://www.geneontology.org/formats/oboInOwl#hasExactSynonym",
]
_LABELLING = [
    f"{_SKOS}prefLabel",
    f"{_RDFS}label",
    "http://schema.org/name",
    "https://schema.org/name",
    "http://xmlns.com/foaf/0.1/name",
    "http://purl.org/dc/terms/title",
    "http://purl.org/dc/elements/1.1/title",
    *_ALIASES,
]


def read_rdf(path: FilePath, data: bytes, full_iris: bool = False) -> FactSet:
    """The facts and labels in some RDF/XML or Turtle, of which N-Triples is a part."""
    import pyoxigraph as ox

    is_xml = _XML.match(data)
    (_check_entities if is_xml else _check_nesting)(path, data)
    syntax = ox.RdfFormat.RDF_XML if is_xml else ox.RdfFormat.TURTLE
    numbers: dict[Any, int] = {}
    rows, nested = [], []
    try:
        for quad in (quads := ox.parse(data, syntax, base_iri=_BASE)):
            terms = quad.subject, quad.predicate, quad.object
            if isinstance(terms[2], ox.Triple):
                nested.append(quad.triple)
            else:
                rows += [numbers.setdefault(term, len(numbers)) for term in terms]
    except (SyntaxError, MemoryError) as error:
        line = f", line {error.lineno}" if getattr(error, "lineno", None) else ""  # type: ignore[union-attr]
        raise InputError(f"{path}{line}: this is not RDF. {error.args[0]}") from None
    inner = (term for each in nested for term in _inside(each))
    names, in_full = _names([*numbers, *inner], full_iris)

    def atom(triple: Any) -> Atom:
        last = atom(triple.object) if isinstance(triple.object, ox.Triple) else names[triple.object]
        return Atom(names[triple.predicate], (names[triple.subject], last))

    named = pl.Series(list(names.values()), dtype=pl.String)
    cells = pl.Series(rows, dtype=pl.UInt32)
    labels = _labels(_triples(in_full.gather(cells))).join(
        pl.DataFrame({"subject": in_full, "name": named}), "subject", maintain_order="left"
    )
    prefixes = tuple((_PREFIXES | quads.prefixes).items())
    return FactSet(
        _triples(named.gather(cells)),
        tuple(Fact(atom(triple)) for triple in nested),
        glossary=Glossary(labels["name"], labels["label"], named, in_full, prefixes),
    )


def _triples(cells: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({name: cells.gather_every(3, at) for at, name in enumerate(LINK_COLUMNS)})


def _check_nesting(path: FilePath, data: bytes) -> None:
    """Refuse triple terms nested so deeply that the parser's stack would overflow."""
    depth = 0
    for mark in re.findall(rb"<<\(|\)>>", data) if b"<<(" in data else ():
        depth = max(0, depth + (1 if mark == b"<<(" else -1))
        if depth >= DEEPEST:
            raise LimitError(f"{path} nests triples more than the limit of {DEEPEST} deep.")


def _check_entities(path: FilePath, data: bytes) -> None:
    """Refuse XML entities that could swell without bound. Ontologies use them only as prefixes."""
    prefix = rb"""\s+[^\s%%]+\s+("[^"&]{0,%d}"|'[^'&]{0,%d}')""" % ((_LONGEST_ENTITY,) * 2)
    if re.search(rb"<!ENTITY(?!%s)" % prefix, data):
        raise LimitError(
            f"{path} has an XML entity that is long, external or made of others. Save it as Turtle."
        )


def _inside(triple: Any) -> Iterator[Any]:
    for term in triple:
        yield from _inside(term) if isinstance(term, type(triple)) else [term]


def _names(terms: Iterable[Any], full_iris: bool) -> tuple[dict[Any, str], pl.Series]:
    """Each term's name, and the terms in full.

    A term has its short name if it is alone in wanting it. An IRI wants it before a literal does.
    """
    import pyoxigraph as ox

    blanks = itertools.count(1)

    def in_full(term: Any) -> str:
        if isinstance(term, ox.BlankNode):  # The parser labels `[]` at random.
            count = next(blanks)
            return f"_:[{count}]" if _UNLABELLED.fullmatch(term.value) else str(term)
        return str(term.value if isinstance(term, ox.NamedNode) else term)

    terms = list(dict.fromkeys(terms))
    texts = pl.Series(list(map(in_full, terms)), dtype=pl.String)
    full, short, literal = pl.col("full"), pl.col("short"), pl.col("full").str.starts_with('"')
    wanted = pl.DataFrame({"full": texts, "short": short_names(texts)})
    wanted = wanted.with_columns(short=pl.when(literal | (not full_iris)).then(short))
    granted = (
        (pl.len().over(short, literal) == 1)
        & ~(literal & short.is_duplicated())
        & ~short.is_in(full.implode())
        & short.str.contains(r"\A[^\x00]+\z")
    )
    names = wanted.select(pl.when(granted).then(short).otherwise(full)).to_series()
    return dict(zip(terms, names.to_list(), strict=True)), texts


def _labels(triples: pl.DataFrame) -> pl.DataFrame:
    """Each `label` of each `subject`, the one to show first, from triples of terms in full."""
    language = pl.col("object").str.extract(r'"@([a-z]+)[\w-]*\z').fill_null("en")
    rank = pl.col("relation").replace_strict(_LABELLING, range(len(_LABELLING)))
    found = triples.filter(
        pl.col("relation").is_in(_LABELLING) & pl.col("object").str.starts_with('"')
    ).sort(pl.col("relation").is_in(_ALIASES), language != "en", rank, "object")
    labels = found.select("subject", label=short_names(found["object"]))
    # Wikibase labels the entity P36, and states facts with the direct property P36.
    direct = labels.with_columns(pl.col("subject").str.replace(r"/entity/P", "/prop/direct/P"))
    return pl.concat([labels, direct]).filter(pl.col("label") != "").unique(maintain_order=True)
