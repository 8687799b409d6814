"""Long-term memory by name: the nodes, the relations, and the graph that joins them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress

import numpy as np
import polars as pl

from semory.core.arrays import I32
from semory.core.errors import InputError, QueryError, suggestion
from semory.multichannel.notation.parser import parse_statements
from semory.multichannel.notation.syntax import Atom, Fact, Rule
from semory.multichannel.store.fact_set import FactSet
from semory.multichannel.store.glossary import Glossary
from semory.multichannel.store.graph import Graph
from semory.multichannel.store.names import HIDDEN, Names
from semory.multichannel.store.propositions import (
    NamedLink,
    Relation,
    direct_link,
    is_direct,
    stated_links,
    term_named,
)


@dataclass(frozen=True, eq=False, repr=False)
class Store:
    """The stored part of a network."""

    nodes: Names
    relations: Names
    graph: Graph
    emptied: tuple[str, ...] = field(default=(), kw_only=True, metadata={"saved": False})
    """Nodes whose last fact an edit took. They are still known, but are not saved."""
    rules: tuple[str, ...] = field(default=(), kw_only=True)
    """The rules, in the query notation. What follows from them is never stored."""

    @property
    def glossary(self) -> Glossary:
        """The labels and RDF terms of both nodes and relations."""
        return self.nodes.glossary

    def __len__(self) -> int:
        """How many facts are stated."""
        first_links = [form.use == "direct" for form in self.forms]
        implied = [form.use == "implied" for form in self.forms]
        sizes = self.graph.sizes
        return int(sizes[first_links].sum() - sizes[implied].sum()) + len(self._stated())

    def stated(self) -> Iterator[Fact]:
        """Every stated fact."""
        graph = self.graph
        direct = np.array([[form.use == "direct", False] for form in self.forms], bool).ravel()
        facts = list(map(self.fact_at, np.flatnonzero(direct[graph.kind])))
        yield from compress(facts, self.states([fact.atom for fact in facts]))
        yield from map(self.fact_at, self._stated())

    def fact_set(self) -> FactSet:
        """The stated facts, their labels and the rules, as a reader would give them."""
        rest = FactSet(glossary=self.glossary, rules=self.parsed_rules)
        if self.nodes.hidden or self.relations.hidden:
            return replace(rest, statements=tuple(self.stated()))
        subject, relation, object_, weight = self.graph.triples()
        nodes, relations = self.nodes.text, self.relations.text
        links = {
            "subject": nodes[subject],
            "relation": relations[relation],
            "object": nodes[object_],
        }
        weights = {} if weight is None else {"weight": pl.Series(weight)}
        return replace(rest, links=pl.DataFrame(links | weights))

    def states(self, atoms: Sequence[Atom]) -> list[bool]:
        """Whether each atom is a stated fact, and not just implied by one with named roles."""
        stored = self.holds([stated_links(atom)[0] for atom in atoms])
        marks = {i: direct_link(atom, "implied") for i, atom in enumerate(atoms) if is_direct(atom)}
        for place in compress(marks, self.holds(list(marks.values()))):
            stored[place] = False
        return stored

    def fact_at(self, place: int | np.integer) -> Fact:
        """The fact, or nested proposition, that the link at some place of the graph serves."""
        graph = self.graph
        ends = [int(np.searchsorted(graph.start, place, "right")) - 1, int(graph.other[place])]
        relation, backward = divmod(int(graph.kind[place]), 2)
        terms = tuple(term_named(self.nodes[end]) for end in (ends[::-1] if backward else ends))
        form = self.forms[relation]
        atom = Atom(form.predicate, terms[: form.arity]) if form.use == "direct" else terms[0]
        assert isinstance(atom, Atom)
        return Fact(atom, float(graph.weight[place]) if len(graph.weight) else 1.0)

    def holds(self, links: Sequence[NamedLink]) -> list[bool]:
        """Whether each of some links is stored."""
        subjects, relations, objects = zip(*links, strict=True) if links else ((), (), ())
        near, far = self.nodes.find(subjects), self.nodes.find(objects)
        kinds, known = 2 * self.relations.find(relations), near >= 0
        known[known] = self.graph.locate(near[known], kinds[known], far[known]) >= 0
        return list(known)

    def shown(self, nodes: I32) -> pl.Series:
        """Nodes' names as users see them. A proposition node shows as its proposition."""
        return self._shown[nodes]

    def nodes_named(self, names: Sequence[str], kinds: Sequence[int] | I32) -> I32:
        """The nodes that names, labels or IRIs stand for, each at the start of a kind of link."""
        return self.nodes.resolve(names, "name", lambda at: partial(self.has_link, int(kinds[at])))

    def has_link(self, kind: int, node: int) -> bool:
        return kind >= 0 and len(self.graph.neighbours(node, kind)) > 0

    def relation(self, wanted: Relation) -> tuple[int, str]:
        """A relation's number and its predicate's own spelling, or an error with suggestions.

        The number is -1 for a known predicate that is never used in this way, such as one that
        is only ever nested.
        """
        if wanted not in self._numbers or wanted.predicate in self.glossary.other_names:
            predicate = self.predicates[self.predicates.resolve([wanted.predicate], "relation")[0]]
            wanted = self._fitted(wanted._replace(predicate=predicate))
        return self._numbers.get(wanted, -1), wanted.predicate

    @cached_property
    def forms(self) -> list[Relation]:
        """What each relation node stands for."""
        return [Relation.named(name) for name in self.relations.text]

    @cached_property
    def predicates(self) -> Names:
        """The words that a query may use as relations."""
        words = sorted({form.predicate for form in self.forms})
        return Names(pl.Series(words, dtype=pl.String), self.glossary.of_relations)

    @cached_property
    def parsed_rules(self) -> tuple[Rule, ...]:
        return tuple(parse_statements("\n".join(self.rules))[1])

    def verify(self) -> None:
        if len(self.parsed_rules) != len(self.rules):
            raise InputError("A rule is malformed.")
        try:
            counts = len(self.nodes), len(self.forms)
        except (ValueError, IndexError) as error:
            raise InputError("A relation's name is malformed.") from error
        if counts != (self.graph.nodes, self.graph.relations):
            raise InputError("The network's names do not match its links.")

    @cached_property
    def _shown(self) -> pl.Series:
        return self.nodes.text.str.strip_prefix(HIDDEN) if self.nodes.hidden else self.nodes.text

    @cached_property
    def _numbers(self) -> dict[Relation, int]:
        return {form: number for number, form in enumerate(self.forms)}

    def _stated(self) -> list[int]:
        """The place of one link of each proposition node that is a stated fact."""
        stated = np.array([[form.use == "stated", False] for form in self.forms], bool).ravel()
        bounds = self.graph.start[: self.nodes.hidden + 1]
        places = np.flatnonzero(stated[self.graph.kind[: bounds[-1]]])
        _, first = np.unique(np.searchsorted(bounds, places, "right"), return_index=True)
        return list(places[first])

    def _fitted(self, wanted: Relation) -> Relation:
        """Check a known predicate's arity and role. A role may be in another letter case."""
        forms = [form for form in self.forms if form.predicate == wanted.predicate]
        arities = sorted({form.arity for form in forms})
        if wanted.arity not in arities:
            raise QueryError(
                f"{wanted.predicate!r} takes {' or '.join(map(str, arities))} "
                f"argument{'s' * (arities != [1])}, not {wanted.arity}."
            )
        if not isinstance(wanted.role, str):
            return wanted
        roles = sorted({form.role for form in forms if isinstance(form.role, str)})
        return wanted._replace(role=_role(wanted.predicate, wanted.role, roles))


def _role(predicate: str, written: str, roles: Iterable[str]) -> str:
    fits = [role for role in roles if role.lower() == written.lower()]
    if written not in fits and len(fits) != 1:
        raise QueryError(f"{predicate!r} has no role {written!r}.{suggestion(written, roles)}")
    return written if written in fits else fits[0]
