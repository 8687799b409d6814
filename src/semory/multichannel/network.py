"""The multichannel network, as users meet it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from semory.core.checks import proportion
from semory.core.forks import refuse_if_forked
from semory.core.upward import above
from semory.multichannel.browsing.about import About, about
from semory.multichannel.notation.syntax import Fact, Formula
from semory.multichannel.query.activation import Activation, Given, activate
from semory.multichannel.query.answers import Answers, answer
from semory.multichannel.query.batch import AskMethod, AskSettings
from semory.multichannel.query.counts import Counts, count
from semory.multichannel.query.inferred import Learned
from semory.multichannel.query.lookup import look_up
from semory.multichannel.query.queries import Find
from semory.multichannel.query.rules.rdfs import rdfs_rules
from semory.multichannel.query.solver import checked, with_rules, without_rules
from semory.multichannel.spreading.short_term import ShortTermMemory, propagate
from semory.multichannel.store import editing
from semory.multichannel.store.compacting import compacted
from semory.multichannel.store.long_term import Store


@dataclass(frozen=True, eq=False, repr=False)
class Network(Store):
    """A knowledge graph in long-term memory. A network never changes, so threads may share it.

    >>> network = Network.from_facts([("tony", "loves", "maria"), ("bob", "loves", "tony")])
    >>> network.ask("loves(tony, ?who)").table["answer"].to_list()
    ['maria']
    """

    learned: Learned | None = None

    @classmethod
    def from_facts(cls, facts: Any) -> "Network":
        """Store facts: rows of (subject, relation, object), a data frame, a graph or notation."""
        store = above("files.graphs.facts_in_memory").as_network(facts)
        return cls(store.nodes, store.relations, store.graph, rules=store.rules)

    def ask(
        self,
        query: str | Formula,
        find: Find = None,
        rule: AskMethod = "graded",
        cycles: int = 10,
        top: int = 10,
        *,
        new: bool = False,
    ) -> Answers:
        """Answer a query, such as `in(?x, park), not in(?x, bank)`.

        Args:
            query: Text in the query notation, or a formula built with `semory.atom`.
            find: The answer variable, or several. A query with one variable needs none.
            rule: `graded` lists exact answers and then near misses, `exact` only the former, and
                `spread` ranks by spreading activation alone, as the paper does.
            cycles: How long activation spreads.
            top: How many answers to list. 0 lists all.
            new: Leave out the exact answers, which are known already.
        """
        return self.ask_many([query], find, rule, cycles, top, new=new)

    def ask_many(
        self,
        queries: Iterable[str | Formula],
        find: Find = None,
        rule: AskMethod = "graded",
        cycles: int = 10,
        top: int = 10,
        workers: int | None = None,
        *,
        new: bool = False,
        keep_going: bool = False,
    ) -> Answers:
        """Answer many queries as `ask` would, in one table, on `workers` threads (default: all).

        A bad query is an error. With `keep_going` it is listed in the result's `errors` instead,
        and the others are answered.
        """
        texts = [str(query) for query in ([queries] if isinstance(queries, str) else queries)]
        settings = AskSettings(rule, cycles, top, new)
        refuse_if_forked()
        return answer(self, self.learned, texts, find, settings, workers, keep_going)

    def count(
        self,
        queries: str | Formula | Iterable[str | Formula],
        find: Find = None,
        top: int = 10,
        workers: int | None = None,
        *,
        keep_going: bool = False,
    ) -> Counts:
        """Count the exact answers of a query, or of many: the ways to bind all of its variables.

        Args:
            queries: As for `ask` or `ask_many`. Variables that start with `_` are not counted.
            find: The variables to group by. With none, each query has one count.
            top: How many groups to list, from the largest. 0 lists all.
            workers: As for `ask_many`.
            keep_going: As for `ask_many`.
        """
        texts = list(map(str, [queries] if isinstance(queries, str | Formula) else queries))
        refuse_if_forked()
        return count(self, texts, find, top, workers, keep_going)

    def about(self, name: str | None = None, other: str | None = None, top: int = 10) -> About:
        """Look around: at the relations, at one node and its like, or at the chains between two.

        Args:
            name: A node's name or label. Its facts are listed, and then the nodes most like it.
            other: A second node. The strongest chains of facts between the two are listed.
            top: How many to list: facts of each relation, similar nodes, or chains. 0 lists all.
        """
        return about(self, name, other, top)

    def activate(
        self,
        query: str | Formula,
        given: Given | None = None,
        cycles: int = 10,
        every_cycle: bool = True,
    ) -> Activation:
        """Spread activation for a query, and read every channel at every cycle or the last.

        `given` adds sources of any strength on variables' channels: `{"it": {"deer": 0.9}}`.
        """
        (asked,) = look_up(self, [str(query)])
        return activate(self, asked, given or {}, cycles, every_cycle)

    def propagate(self, memory: ShortTermMemory, cycles: int = 10) -> ShortTermMemory:
        """Spread activation from a short-term memory, whose active features are the sources."""
        return propagate(self, memory, cycles)

    def facts(self) -> list[Fact]:
        """Every stated fact."""
        return list(self.stated())

    def with_facts(self, facts: Any) -> "Network":
        """A network with more facts or rules, given as for `from_facts`, or as a network or `Path`.

        Labels and learned strengths carry over.
        """
        more = above("files.graphs.edits").to_add(self, facts)
        return with_rules(editing.added(self, more), more.rules)

    def with_rdfs(self) -> "Network":
        """A network with the rules of RDF Schema for subclasses and subproperties."""
        return with_rules(self, rdfs_rules(self))

    def with_labels(
        self, labels: Any, columns: Mapping[Any, str] | None = None, encoding: str | None = None
    ) -> "Network":
        """A network whose ids have labels, which queries may use and results show.

        Args:
            labels: A table of id, label and aliases, as a file or a frame; an RDF file; or a
                mapping from each id to its label, or to a list of its label and aliases.
            columns: The roles of a table's columns, where their headings do not say.
            encoding: That of a text file.
        """
        given = above("files.graphs.labels").labels_for(self, labels, columns, encoding)
        nodes = replace(self.nodes, glossary=self.glossary.merged(given))
        return checked(replace(self, nodes=nodes))

    def without_facts(self, facts: Any) -> "Network":
        """A network without some facts, or without all that fit a pattern such as `in(?x, park)`.

        A fact goes whatever named roles it has, unless it is a `Fact`, as `facts` gives them.
        A rule goes if it is given as `rules` has it.
        A name with no fact left stays known to this network, but is not saved.
        """
        doomed = above("files.graphs.edits").to_remove(self, facts)
        return without_rules(editing.removed(self, doomed), doomed.rules)

    def lesion(self, severity: float, seed: int = 0) -> "Network":
        """A network in which each fact is lost with probability `severity`.

        With one seed, a worse lesion includes every milder one.
        """
        proportion(severity, "severity")
        return editing.lesioned(self, severity, seed)

    def _for_saving(self) -> "Network":
        # What was learned of a relation is kept under its name.
        return compacted(self, self.predicates.text.to_list() if self.learned else ())

    def verify(self) -> None:
        super().verify()
        if self.learned is not None:
            self.learned.verify_for(self)

    def __repr__(self) -> str:
        rules = f", {len(self.rules):,} rules" * bool(self.rules)
        return (
            f"<Network: {len(self):,} facts, {len(self.nodes) - self.nodes.hidden:,} nodes, "
            f"{len(self.predicates):,} relations"
            f"{rules}{', learned' * bool(self.learned)}>"
        )
