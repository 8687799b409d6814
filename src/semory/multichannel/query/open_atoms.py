"""Stored facts of any relation: the matches of `?r(a, b)` and `?p(a)`.

The arguments are the relation's term, the subject and, unless it has one place, the object.
"""

import numpy as np

from semory.core.arrays import I32, I64
from semory.core.ranges import ranges
from semory.multichannel.query.budget import Budget
from semory.multichannel.query.matches import Columns, Matches, in_graph, searchable
from semory.multichannel.query.terms import Terms

RELATION, SUBJECT, OBJECT = range(3)


class OpenAtoms:
    """Matches the atoms of one or of two arguments."""

    def __init__(self, terms: Terms, arity: int, budget: Budget) -> None:
        self.terms, self.arity, self.budget = terms, arity, budget
        self.graph = searchable(terms.store.graph)
        fits = [form.use == "direct" and form.arity == arity for form in terms.store.forms]
        self.fits = np.array(fits, bool)
        numbers = np.flatnonzero(self.fits)
        self.relations = dict(
            zip(terms.of_relations[numbers].tolist(), numbers.tolist(), strict=True)
        )
        """The stored relation of each term that is one."""

    def matches(self, given: Columns, count: int) -> Matches:
        parents, near, places, end = self._links(given, count)
        kinds = self.graph.kind[places]
        keep = self.fits[kinds >> 1] & (kinds & 1 == end - SUBJECT)
        far = SUBJECT + OBJECT - end
        columns = {RELATION: self.terms.of_relations[kinds >> 1], end: near}
        columns[far] = self.graph.other[places]
        for at, nodes in given.items():
            keep &= columns[at] == nodes[parents]
        wanted = [at for at in range(self.arity + 1) if at not in given]
        return Matches(parents[keep], {at: columns[at][keep] for at in wanted})

    def places(self, given: Columns) -> I64:
        """Where the graph has the link of one row whose arguments are all given, if anywhere."""
        _, _, places, _ = self._links({at: given[at] for at in (RELATION, SUBJECT)}, 1)
        return places[self.graph.other[places] == given[OBJECT]] if OBJECT in given else places

    def _links(self, given: Columns, count: int) -> tuple[I64, I32, I64, int]:
        """Links that may match: their rows, their nodes and places, and which end that is."""
        graph, ends = self.graph, [end for end in (SUBJECT, OBJECT) if end in given]
        rows, kinds = np.arange(count), np.zeros(count, np.int32)
        if RELATION in given:
            terms, which = np.unique(given[RELATION], return_inverse=True)
            relations = [self.relations.get(term, -1) for term in terms.tolist()]
            kinds = 2 * np.array(relations, np.int32)[which]
        if ends:
            end = min(ends, key=lambda end: self._degrees(given[end]))
            near = given[end]
        else:
            end, (rows, near) = SUBJECT, self._subjects(kinds if RELATION in given else None, count)
        nodes, kinds = in_graph(graph, near, kinds[rows] + end - SUBJECT)
        if RELATION not in given:
            low, high = graph.start[nodes], graph.start[nodes + (kinds >= 0)]
        elif len(ends) == 2:
            places = graph.locate(nodes, kinds, given[SUBJECT + OBJECT - end])
            low, high = places, places + (places >= 0)
        else:
            low, high = graph.spans(nodes, kinds)
        self.budget.spend(int((high - low).sum()))
        parents, places = ranges(low, high)
        return rows[parents], near[parents], places, end

    def _degrees(self, terms: I32) -> int:
        nodes = terms[terms < self.graph.nodes]
        return int((self.graph.start[nodes + 1] - self.graph.start[nodes]).sum())

    def _subjects(self, kinds: I32 | None, count: int) -> tuple[I64, I32]:
        """For each row, the subjects of its relation, or every node if it has none."""
        if kinds is None:
            members = [np.arange(self.graph.nodes, dtype=np.int32)] * count
        else:
            members = [self.graph.members(kind) if kind >= 0 else kinds[:0] for kind in kinds]
        counts = [len(nodes) for nodes in members]
        self.budget.spend(sum(counts))
        return np.arange(count).repeat(counts), np.concatenate(members)
