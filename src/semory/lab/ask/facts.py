"""A network as the page offers it."""

import functools
import re
from dataclasses import dataclass
from typing import NamedTuple

import semory
from semory.lab.ask.names import NameList
from semory.multichannel.notation.parser import parse_facts

MOST_LISTED = 500
MOST_LEARNED = 50_000
MOST_MISSING = 50


class Question(NamedTuple):
    words: str
    query: str
    find: str = ""


@dataclass(frozen=True, eq=False)
class Facts:
    """A network with its title, and with questions to start from."""

    title: str
    network: semory.Network
    given: tuple[Question, ...] = ()

    def prepared(self) -> "Facts":
        """The same facts, with the slow work done that a change would otherwise wait for."""
        _ = self.listed, self.questions, self.node_names, self.missing
        return self

    @functools.cached_property
    def questions(self) -> tuple[Question, ...]:
        """The given questions, or else one from each of the largest relations."""
        x, atoms = semory.Variable("x"), [fact.atom for _, _, fact in self.relations[:2]]
        queries = [str(semory.atom(a.relation, *a.arguments[:-1], x)) for a in atoms if a.arguments]
        return self.given or tuple(Question(query, query) for query in queries)

    @functools.cached_property
    def relations(self) -> list[tuple[str, int, semory.Fact]]:
        """Each relation with its size and a sample fact, the largest first."""
        rows = self.network.about().table.select("relation", "size", "sample").rows()
        return [(relation, size, facts_in(sample)[0]) for relation, size, sample in rows]

    @functools.cached_property
    def listed(self) -> list[semory.Fact]:
        """All the facts of a small network, and of a large one a sample of each relation."""
        if len(self.network) <= MOST_LISTED:
            return sorted(self.network.facts(), key=str)
        return [sample for _, _, sample in self.relations[:MOST_LISTED]]

    @functools.cached_property
    def missing(self) -> list[tuple[semory.Fact, float]]:
        """The likeliest facts that a learned network lacks, with their probabilities."""
        if self.network.learned is None or len(self.network) > MOST_LEARNED:
            return []
        rows = semory.predict(self.network, top=MOST_MISSING).table
        return [
            (semory.Fact(semory.atom(relation, *filter(None, (subject, object_)))), score)
            for subject, relation, object_, score, *_ in rows.iter_rows()
        ]

    @functools.cached_property
    def node_names(self) -> NameList:
        return NameList(self.network.nodes)

    @functools.cached_property
    def relation_names(self) -> NameList:
        return NameList(self.network.predicates)


@functools.lru_cache(maxsize=4)
def with_rules(facts: Facts, text: str) -> semory.Network:
    """The network with the rules and facts that the user has typed."""
    # The line feed keeps the text from being taken for a path on this computer.
    return facts.network.with_facts(text + "\n") if text.strip() else facts.network


def facts_in(cell: str) -> list[semory.Fact]:
    """The facts in a table's cell, where semicolons part them.

    >>> facts_in('dog(rex); says(rex, "a; b")')
    [<dog(rex)>, <says(rex, "a; b")>]
    """
    return parse_facts(re.sub(r'("(?:[^"\\]|\\.)*")|; ', lambda found: found[1] or ", ", cell))
