"""Facts from N-Triples and Turtle. Terms that RDF tells apart keep different names."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from semory.core.errors import InputError, LimitError
from semory.multichannel.notation.parser import DEEPEST
from semory.multichannel.notation.syntax import Atom, Fact
from semory.multichannel.store.fact_set import LINK_COLUMNS, FactSet
from semory.tables.content import FilePath

EXTENSIONS = (".nt", ".ttl")

_BASE = "file:///"
_PATH = re.compile(r"\A.*[/#:]")
_UNLABELLED = re.compile(r"[0-9a-f]{24,32}")


def read_rdf(path: FilePath, data: bytes, full_iris: bool = False) -> FactSet:
    """The facts in some UTF-8 Turtle, of which N-Triples is a part."""
    import pyoxigraph as ox

    _check_nesting(path, data)
    numbers: dict[Any, int] = {}
    rows, nested = [], []
    try:
        for quad in ox.parse(data, ox.RdfFormat.TURTLE, base_iri=_BASE):
            terms = quad.subject, quad.predicate, quad.object
            if isinstance(terms[2], ox.Triple):
                nested.append(quad.triple)
            else:
                rows += [numbers.setdefault(term, len(numbers)) for term in terms]
    except (SyntaxError, MemoryError) as error:
        line = f", line {error.lineno}" if getattr(error, "lineno", None) else ""  # type: ignore[union-attr]
        raise InputError(f"{path}{line}: this is not RDF. {error.args[0]}") from None
    names = _names([*numbers, *(term for each in nested for term in _inside(each))], full_iris)

    def atom(triple: Any) -> Atom:
        last = atom(triple.object) if isinstance(triple.object, ox.Triple) else names[triple.object]
        return Atom(names[triple.predicate], (names[triple.subject], last))

    cells = pl.Series(map(names.get, numbers), dtype=pl.String).gather(
        pl.Series(rows, dtype=pl.UInt32)
    )
    links = {column: cells.gather_every(3, at) for at, column in enumerate(LINK_COLUMNS)}
    return FactSet(pl.DataFrame(links), tuple(Fact(atom(triple)) for triple in nested))


def _check_nesting(path: FilePath, data: bytes) -> None:
    """Refuse triple terms nested so deeply that the parser's stack would overflow."""
    depth = 0
    for mark in re.findall(rb"<<\(|\)>>", data) if b"<<(" in data else ():
        depth = max(0, depth + (1 if mark == b"<<(" else -1))
        if depth >= DEEPEST:
            raise LimitError(f"{path} nests triples more than the limit of {DEEPEST} deep.")


def _inside(triple: Any) -> Iterator[Any]:
    for term in triple:
        yield from _inside(term) if isinstance(term, type(triple)) else [term]


def _names(terms: Iterable[Any], full_iris: bool) -> dict[Any, str]:
    """A short name for each term that is alone in wanting it, and the full form for the others."""
    import pyoxigraph as ox

    names: dict[Any, str] = {}
    terms = list(dict.fromkeys(terms))
    blanks = [term for term in terms if isinstance(term, ox.BlankNode)]
    for count, term in enumerate(blanks, 1):  # The parser labels `[]` at random.
        names[term] = f"_:[{count}]" if _UNLABELLED.fullmatch(term.value) else str(term)
    iris = {term: term.value for term in terms if isinstance(term, ox.NamedNode)}
    short = {} if full_iris else {term: _PATH.sub("", iri) for term, iri in iris.items()}
    names |= _claimed(short, iris, names.values())
    literals = {term: str(term) for term in terms if isinstance(term, ox.Literal)}
    return names | _claimed({term: term.value for term in literals}, literals, names.values())


def _claimed(short: dict[Any, str], full: dict[Any, str], taken: Iterable[str]) -> dict[Any, str]:
    claims = Counter([*short.values(), *full.values(), *taken])
    granted = {
        t: name for t, name in short.items() if claims[name] == 1 and name and "\0" not in name
    }
    return full | granted
