"""What else the names of a network are called: labels, aliases, and the RDF terms behind them.

A glossary goes by name and never by number, so it is still right after an edit renumbers the nodes.
"""

import bisect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from semory.core.errors import InputError
from semory.core.text import composed
from semory.multichannel.notation.syntax import Atom, Fact, Term

_LITERAL, _BLANK = '"', "_:"


def _no_text() -> pl.Series:
    return pl.Series(dtype=pl.String)


def short_names(terms: pl.Series) -> pl.Series:
    """The last part of each IRI, and the text of each literal. A blank node has none."""
    text = terms.str.extract(r'(?s)\A(".*")').str.json_decode(pl.String)
    last_part = terms.str.replace(r"(?s)\A.*[/#:]", "")
    return text.fill_null(last_part).set(terms.str.starts_with(_BLANK), None)


def respelt(atom: Atom, node: Callable[[str], str], relation: Callable[[str], str]) -> Atom:
    """An atom with other names for its nodes and relations."""

    def term(old: Term) -> Term:
        if isinstance(old, Atom):
            return respelt(old, node, relation)
        return node(old) if isinstance(old, str) else old

    return replace(
        atom,
        relation=relation(atom.relation),
        arguments=tuple(map(term, atom.arguments)),
        roles=tuple((role, term(filler)) for role, filler in atom.roles),
    )


@dataclass(frozen=True, eq=False, repr=False)
class Glossary:
    """Other ways to write names. Unlike a name, a label or a short name may stand for several."""

    labelled: pl.Series = field(default_factory=_no_text)
    """A name for each of `labels`."""
    labels: pl.Series = field(default_factory=_no_text)
    """A name's first label is the one that is shown. Its others are aliases."""
    named: pl.Series = field(default_factory=_no_text)
    """The name of each of `terms`."""
    terms: pl.Series = field(default_factory=_no_text)
    """IRIs, and literals and blank nodes as N-Triples writes them."""
    prefixes: tuple[tuple[str, str], ...] = ()
    """Each prefix with its namespace. Two files may give one prefix different namespaces."""

    def __bool__(self) -> bool:
        return bool(len(self.labels) or len(self.terms))

    @property
    def has_labels(self) -> bool:
        return bool(len(self.labels))

    def labels_of(self, names: Iterable[str]) -> pl.Series:
        """The label that is shown for each name, or null."""
        return pl.Series(list(map(self._shown.get, names)), dtype=pl.String)

    def terms_of(self, names: Iterable[str]) -> pl.Series:
        """The RDF term of each name, or null."""
        return pl.Series(list(map(self._terms.get, names)), dtype=pl.String)

    def name_of(self, term: str) -> str | None:
        """The name of an IRI or a literal, if the network has it."""
        return next((name for name in self.meanings(term) if self._terms.get(name) == term), None)

    def is_labelled(self, name: str) -> bool:
        return name in self._shown

    def is_term(self, name: str) -> bool:
        return name in self._terms

    def is_literal(self, name: str) -> bool:
        return self._terms.get(name, "").startswith(_LITERAL)

    def ends_in(self, name: str, last_part: str) -> bool:
        """Whether a name stands for an IRI with this last part."""
        return self._terms.get(name, "").endswith(tuple(mark + last_part for mark in "/#:"))

    def meanings(self, written: str) -> list[str]:
        """The names that a label, an alias, an IRI, its last part or its prefixed form may mean."""
        keys, names = self._index
        return [
            name
            for key in (written, *self._expansions(written))
            for name in names[bisect.bisect_left(keys, key) : bisect.bisect_right(keys, key)]
            if key == written or not self.is_literal(name)
        ]

    def meanings_in_any_case(self, written: str) -> list[str]:
        keys = [key.lower() for key in (written, *self._expansions(written))]
        return self._entries["name"].filter(self._folded_keys.is_in(keys)).to_list()

    def unclear(self, written: pl.Series) -> list[str]:
        """The distinct texts that could stand for a name other than themselves."""
        starts = ("<", *(f"{prefix}:" for prefix, _ in self.prefixes))
        texts = written.unique(maintain_order=True).to_list()
        return [text for text in texts if text in self.other_names or text.startswith(starts)]

    @cached_property
    def other_names(self) -> frozenset[str]:
        """Every label, alias, IRI and short name, but for a name that is only its own."""
        if not self:
            return frozenset()
        return frozenset(self._entries.filter(pl.col("key") != pl.col("name"))["key"].to_list())

    @cached_property
    def of_relations(self) -> "Glossary":
        """Numbered relations count from 0 as nodes do, so a number's label is that of the node."""
        kept = ~self.labelled.str.contains(r"\A\d+\z")
        if kept.all():
            return self
        return replace(self, labelled=self.labelled.filter(kept), labels=self.labels.filter(kept))

    def identified(self, name: str) -> str:
        """A name as a list of candidates gives it: in a form that is its own, with its label."""
        term = self._terms.get(name, name)
        own = repr(self._prefixed(term) if not term.startswith(_BLANK) else name)
        return f"{own} ({self._shown[name]})" if name in self._shown else own

    def label(self, name: str) -> str:
        """A name's label. Without one, it is the name, or the prefixed form of a whole IRI."""
        if name in self._shown:
            return self._shown[name]
        return self._prefixed(name) if self._terms.get(name) == name else name

    def in_labels(self, *facts: Fact, between: str = ", ") -> str:
        """Some facts with labels for their names, or nothing if no name has one."""
        atoms = [fact.atom for fact in facts if self.has_labels]
        labelled = [respelt(atom, self.label, self.of_relations.label) for atom in atoms]
        return between.join(map(str, labelled)) if labelled != atoms else ""

    def gloss(self, *facts: Fact, between: str = ", ") -> str:
        """As `in_labels`, in brackets, to follow the facts as they are stored."""
        labelled = self.in_labels(*facts, between=between)
        return labelled and f"  [{labelled}]"

    def labels_in(self, facts: Iterable[Fact]) -> dict[str, str]:
        """The label of each name in some facts that has one."""
        names: list[str] = []

        def noted(name: str) -> str:
            names.append(name)
            return name

        for fact in facts:
            respelt(fact.atom, noted, noted)
        return {name: self._shown[name] for name in names if name in self._shown}

    def names_for(self, other: "Glossary", adding: bool) -> dict[str, str]:
        """How to rename the terms of another source, so that here each term has one name.

        A term that we know takes our name for it. Another gives up a name that one of ours has.
        In `adding` facts, blank nodes are new whatever they are called.
        """
        if not len(self.terms):
            return {}
        ours, renamed = dict(zip(self.terms, self.named, strict=True)), {}
        for name, term in zip(other.named, other.terms, strict=True):
            if term.startswith(_BLANK):
                while adding and (term in self._terms or (term != name and term in other._terms)):
                    term += "'"
                renamed[name] = term
            elif term in ours or name in self._terms:
                renamed[name] = ours.get(term, term)
        return {old: new for old, new in renamed.items() if old != new}

    def renamed(self, names: dict[str, str]) -> "Glossary":
        named = self.named.replace(names)
        terms = named.zip_with(self.terms.str.starts_with(_BLANK), self.terms)
        return replace(self, labelled=self.labelled.replace(names), named=named, terms=terms)

    def merged(self, later: "Glossary") -> "Glossary":
        """Both glossaries. Where both label a name, the later label is shown."""
        if not (self and later):
            return self or later
        labels = pl.concat([later._label_table, self._label_table]).unique(maintain_order=True)
        terms = pl.concat([self._term_table, later._term_table])
        terms = terms.unique("name", keep="first", maintain_order=True)
        prefixes = tuple(dict.fromkeys(self.prefixes + later.prefixes))
        return Glossary(labels["name"], labels["key"], terms["name"], terms["key"], prefixes)

    def only(self, names: pl.Series) -> "Glossary":
        """The entries of some names. A label goes with the literal that it was taken from."""
        kept = pl.col("name").is_in(names.implode())
        terms = self._term_table.filter(kept)
        literals = self.terms.filter(self.terms.str.starts_with(_LITERAL))
        gone = short_names(literals).filter(~literals.is_in(terms["key"].implode()))
        gone = gone.filter(~gone.is_in(short_names(terms["key"]).drop_nulls().implode()))
        labels = self._label_table.filter(kept & ~pl.col("key").is_in(gone.implode()))
        return Glossary(labels["name"], labels["key"], terms["name"], terms["key"], self.prefixes)

    def verify(self) -> None:
        columns = self.labelled, self.labels, self.named, self.terms
        if (
            any(column.dtype != pl.String or column.has_nulls() for column in columns)
            or (len(self.labelled), len(self.named)) != (len(self.labels), len(self.terms))
            or any([type(each) for each in pair] != [str, str] for pair in self.prefixes)
        ):
            raise InputError("The labels do not match their names.")

    def _expansions(self, written: str) -> list[str]:
        if written.startswith("<") and written.endswith(">"):
            return [written[1:-1]]
        prefix, colon, rest = written.partition(":")
        return [namespace + rest for each, namespace in self.prefixes if colon and each == prefix]

    def _prefixed(self, term: str) -> str:
        forms = [
            f"{prefix}:{term.removeprefix(namespace)}"
            for prefix, namespace in self.prefixes
            if term.startswith(namespace)
        ]
        return min((form for form in forms if len(self.meanings(form)) == 1), key=len, default=term)

    @property
    def _label_table(self) -> pl.DataFrame:
        return pl.DataFrame({"key": self.labels, "name": self.labelled})

    @property
    def _term_table(self) -> pl.DataFrame:
        return pl.DataFrame({"key": self.terms, "name": self.named})

    @cached_property
    def _entries(self) -> pl.DataFrame:
        """Each `key` that may be written for a `name`."""
        short = self._term_table.with_columns(key=short_names(self.terms)).drop_nulls()
        return pl.concat([self._label_table, short, self._term_table])

    @cached_property
    def _folded_keys(self) -> pl.Series:
        return composed(self._entries["key"]).str.to_lowercase()

    @cached_property
    def _index(self) -> tuple[list[str], list[str]]:
        keys, names = self._entries.sort(pl.all())
        return keys.to_list(), names.to_list()

    @cached_property
    def _shown(self) -> dict[str, str]:
        return dict(zip(self.labelled.to_list()[::-1], self.labels.to_list()[::-1], strict=True))

    @cached_property
    def _terms(self) -> dict[str, str]:
        return dict(zip(self.named.to_list(), self.terms.to_list(), strict=True))


NO_GLOSSARY = Glossary()
