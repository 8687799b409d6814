"""Facts from a file of any kind: a table, RDF, the query notation or a saved network."""

import io
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from itertools import islice
from typing import Any

from semory.core.errors import InputError, notice
from semory.core.forks import refuse_if_forked
from semory.files import saved, spelling
from semory.files.graphs import rdf
from semory.files.graphs.fact_columns import FactColumns, check_order
from semory.files.graphs.fact_tables import LINK, network_of
from semory.files.graphs.facts_in_memory import facts_in
from semory.files.graphs.rule_listings import rules_in_listing
from semory.multichannel.network import Network
from semory.multichannel.notation.parser import parse_statements
from semory.multichannel.store.fact_set import FactSet
from semory.tables.content import BINARY, Content, FilePath, content_of, extension
from semory.tables.roles import Columns, Given, sharing

_MOST_COMMENTS = 1_000
_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")


def read_facts(
    source: Any,
    *,
    columns: Given | Sequence[str | int] = None,
    weight: str | int | None = None,
    roles: Sequence[str | int] = (),
    merge_case: bool = False,
    full_iris: bool = False,
    labels: Any = None,
    encoding: str | None = None,
) -> Network:
    """Read a knowledge graph into a network.

    Args:
        source: A path to a table (CSV, TSV, xlsx, Parquet or JSON Lines), RDF, the
            query notation or a saved network, gzipped or not. Or a Polars or pandas frame, a
            NetworkX graph, rows, or text in the query notation.
        columns: The roles of some columns, by header or by place from 1, such as
            `{"who": "subject"}`. Or a list of the columns for subject, relation and object. With
            two, each fact has the relation `link`.
        weight: The column of weights, if its header is not `weight`.
        roles: Columns that hold named roles, such as time and place.
        merge_case: Take names that differ only in letter case for one name.
        full_iris: Name RDF resources by their whole IRIs, and not by the last part.
        labels: Labels and aliases for the facts' ids, as `Network.with_labels` takes them.
        encoding: The code page of a file that is not Unicode.

    >>> read_facts("dog(rex), likes(rex, bones)").ask("likes(?x, bones)").table["answer"][0]
    'rex'
    """
    refuse_if_forked()
    with sharing(columns) if labels is not None else nullcontext(columns) as shared:
        chosen = FactColumns.of(shared, weight, roles)
        found = _read_file(source, chosen, full_iris, encoding) if is_path(source) else source
        if not isinstance(found, Network):
            found = network_of(facts_in(found, chosen), merge_case)
            if not (is_path(source) and extension(source) in rdf.EXTENSIONS):
                spelling.mention_lookalikes(found.nodes.text, found.predicates.text)
        shared = shared if isinstance(shared, Mapping) else None
        return found if labels is None else found.with_labels(labels, shared, encoding)


def _read_file(
    path: FilePath, columns: FactColumns, full_iris: bool, encoding: str | None
) -> Network | FactSet | Columns:
    held = facts_or_content(path, full_iris, encoding)
    if isinstance(held, Content):
        check_order(found := columns.assigned(columns.table(held)))
        if not (found.table.named or found.given or found.get("relation")):
            notice(f"{path} has two columns, so each row is read as {LINK}(first, second).")
        return found
    if isinstance(held, FactSet) and not (len(held.links) or held.statements or held.rules):
        if extension(path) not in rdf.EXTENSIONS:
            raise InputError(f"{path} holds no facts.")
        notice(f"{path} holds no facts.")
    return held


def is_path(source: Any) -> bool:
    """Whether a source of facts is a path, and not facts that are written out or in memory."""
    if not isinstance(source, str):
        return isinstance(source, os.PathLike)
    written_out = "\n" in source or re.search(r"\)\s*(=\s*\S+|\.)?\s*$|\)\s*if\s", source)
    return not written_out or os.path.exists(source)  # noqa: PTH110 (Path raises on long text.)


def facts_or_content(
    path: FilePath, full_iris: bool = False, encoding: str | None = None
) -> Network | FactSet | Content:
    """What a saved network, RDF or notation holds. A table is left for `read_table`."""
    if saved.is_saved(path):
        return _network(path, saved.load(path))
    content = content_of(path, encoding)
    data = content.data
    if saved.begins_saved(data):
        return _network(path, saved.load_from(io.BytesIO(data), path))
    if not data.startswith(BINARY) and (rules := rules_in_listing(content)):
        return FactSet(rules=rules)
    if not data.startswith(BINARY) and extension(path) not in _TABLES:
        if extension(path) in rdf.EXTENSIONS:
            return rdf.read_rdf(path, content.utf8, full_iris)
        if _is_notation(content.head):
            facts, written = parse_statements(content.text(), os.fspath(path))
            return FactSet(statements=tuple(facts), rules=tuple(written))
    return content


def _network(path: FilePath, thing: object) -> Network:
    if not isinstance(thing, Network):
        raise InputError(f"{path} holds a saved {type(thing).__name__}, and not facts.")
    return thing


def _is_notation(data: bytes) -> bool:
    """Whether the first line with a bracket or a separator is like `dog(rex)`, not `a (b),c,d`."""
    head = (line.strip()[:2_000] for line in islice(io.BytesIO(data), _MOST_COMMENTS))
    lines = [line for line in head if line and not line.startswith(b"#")]
    first = next(filter(re.compile(rb"[(,;|\t]").search, lines), b"")
    bare = re.sub(rb'"(?:[^"\\]|\\.)*"|\s#.*', b"", first)
    for _ in range(bare.count(b"(")):
        bare = re.sub(rb"\([^()]*\)", b"\0", bare)
    bare = re.sub(rb"\(.*", b"\0", bare)  # A fact may go on to the next line.
    bare = re.sub(rb"(?i)\0\s*if(\s.*|$)", b"\0", bare)  # A rule's body may hold anything.
    pieces = filter(bytes.strip, re.split(rb"[,;|\t]", bare))
    return bool(re.match(rb"[^\s\0]*\s*\0", bare)) and all(b"\0" in piece for piece in pieces)
