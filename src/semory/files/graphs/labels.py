"""Labels and aliases for the ids of a graph, from a table, an RDF file or a mapping."""

import os
from collections.abc import Mapping
from typing import Any

import polars as pl

from semory.core.errors import InputError, listing
from semory.core.text import composed
from semory.files.graphs import rdf
from semory.files.graphs.facts import facts_or_content
from semory.multichannel.store.fact_set import FactSet
from semory.multichannel.store.glossary import Glossary, short_names
from semory.multichannel.store.long_term import Store
from semory.tables.cells import cell_text
from semory.tables.content import extension
from semory.tables.roles import Columns, Given, Role
from semory.tables.sources import read_columns

_OWNER = "(node|entity|item|concept|relation|property|drug)?"
ROLES = (
    Role("id", f"{_OWNER}(id|identifier) qid iri uri curie item entity node code accessionnumber"),
    Role("label", f"{_OWNER}(label|name) pref(erred)?(label|name) commonname title", "text term"),
    Role("alias", f"aliases synonym {_OWNER}altlabel othername alternatename", many=True),
    Role("language", "lang"),
)
_MOST_COLUMNS = 50
_SCHEMA = {"id": pl.String, "label": pl.String}


def labels_for(store: Store, source: Any, columns: Given, encoding: str | None) -> Glossary:
    """The labels in a source, under a store's names for their ids."""
    path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    if path and extension(path) in rdf.EXTENSIONS:
        given = _in_rdf(store, facts_or_content(path, encoding=encoding))
    elif hasattr(source, "items") and not hasattr(source, "columns") and not _is_table(source):
        given = _listed(source)
    else:
        given = _in_table(store, read_columns(source, ROLES, columns, encoding, headless=True))
    given = given.drop_nulls().filter(pl.col("label") != "")
    names = _names(store, given["id"])
    if len(store.nodes) and not _known(store, names).any():
        ids = f"ids such as {listing(given['id'].head(2))}" if len(given) else "no id"
        known = listing(store.nodes.text[store.nodes.hidden :].head(2))
        raise InputError(
            f"{path or 'This'} labels none of the facts' names. It labels {ids}, and the facts "
            f"have names such as {known}."
        )
    return Glossary(*given.with_columns(id=names).unique(maintain_order=True))


def _in_rdf(store: Store, held: object) -> pl.DataFrame:
    glossary = held.glossary if isinstance(held, FactSet | Store) else Glossary()
    iris = glossary.terms_of(glossary.labelled)
    # Facts from a table may have the IRIs, or only their last parts.
    as_iris = _known(store, iris) | bool(len(store.glossary.terms))
    ids = iris.zip_with(as_iris, short_names(iris))
    return pl.DataFrame({"id": ids, "label": glossary.labels})


def _is_table(source: Any) -> bool:
    """Whether a mapping holds columns, and not the labels of each id."""
    ids = (cells for key, cells in source.items() if ROLES[0].rank(str(key)))
    return len(source) < _MOST_COLUMNS and any(not isinstance(cells, str) for cells in ids)


def _listed(source: Mapping[Any, Any]) -> pl.DataFrame:
    if nested := [name for name, labels in source.items() if isinstance(labels, Mapping)]:
        raise InputError(f"The label of {nested[0]!r} must be text or a list, and not a mapping.")
    rows = [
        (cell_text(name), cell_text(label))
        for name, labels in source.items()
        for label in (labels if isinstance(labels, list | tuple) else [labels])
    ]
    table = pl.DataFrame(rows, _SCHEMA, orient="row")
    return pl.DataFrame([composed(cells).str.strip_chars() for cells in table])


def _in_table(store: Store, found: Columns) -> pl.DataFrame:
    """Labels, with English ones first, and then aliases, which a cell may list with `|`."""
    found = _with_label(_with_id(store, found))
    found.mention()
    table = found.table
    ids = table.text(found["id"], missing=True)
    labels = pl.DataFrame({"id": ids, "label": table.text(found["label"], missing=True)})
    if language := found.get("language"):
        foreign = ~table.text(language, missing=True).str.contains(r"(?i)\Aen(g|glish)?\b")
        labels = labels.sort(foreign.fill_null(False), maintain_order=True)
    aliases = (
        pl.DataFrame({"id": ids, "label": table.text(name, missing=True).str.split("|")})
        .explode("label")
        .with_columns(pl.col("label").str.strip_chars())
        for name in found.all("alias")
    )
    return pl.concat([labels, *aliases])


def _with_id(store: Store, found: Columns) -> Columns:
    """Without a heading that says so, the ids are the one column with the most names of facts."""
    if found.get("id"):
        return found
    free = [name for name in found.table.columns if name not in found.given]
    texts = {name: found.table.text(name, missing=True).drop_nulls().unique() for name in free}
    counts = {name: _known(store, _names(store, ids)).sum() for name, ids in texts.items()}
    best = [name for name in free if counts[name] == max(counts.values())]
    if len(best) != 1:
        why = "several columns hold" if any(counts.values()) else "no column holds"
        raise found.doubt(f"{why} the names that the facts have.", "NAME=id")
    return found.taking("id", best, inferred=found.table.named)


def _with_label(found: Columns) -> Columns:
    """Without a header, the labels are in the first column that is not the ids."""
    if found.get("label") or found.table.named or not found.rest:
        return found.needing("label")
    return found.taking("label", found.rest[:1])


def _names(store: Store, ids: pl.Series) -> pl.Series:
    """Each id as the store has it, for an IRI may be given in any of its forms."""
    glossary = store.glossary
    if not len(glossary.terms):
        return ids
    meant = {
        each: {name for name in glossary.meanings(each) if not glossary.is_literal(name)}
        for each in glossary.unclear(ids.filter(~_known(store, ids)))
    }
    return ids.replace({each: names.pop() for each, names in meant.items() if len(names) == 1})


def _known(store: Store, ids: pl.Series) -> pl.Series:
    heads = (rule.head.relation for rule in store.parsed_rules)
    derived = pl.Series([head for head in heads if isinstance(head, str)], dtype=pl.String)
    return ids.is_in(pl.concat([store.nodes.text, store.predicates.text, derived]).implode())
