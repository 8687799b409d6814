"""Why an answer is where it is: the facts that support it, and the conditions that it fails."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from semory.multichannel.notation.parser import parse_query
from semory.multichannel.notation.syntax import Fact, conjuncts
from semory.multichannel.query.bindings import Bindings
from semory.multichannel.query.conditions import bit, met
from semory.multichannel.query.inferred import Inference, Learned, Reason
from semory.multichannel.query.joins import Joins
from semory.multichannel.query.medium import stimulus_of
from semory.multichannel.query.pattern import Goal, Negation, Part
from semory.multichannel.query.queries import Queries
from semory.multichannel.query.solver import reasoner_of
from semory.multichannel.query.supports import Binding, Derivation, Prover, whole_bindings
from semory.multichannel.spreading.propagation import history
from semory.multichannel.store.glossary import NO_GLOSSARY, Glossary
from semory.multichannel.store.long_term import Store

MOST_BINDINGS = 5
"""How many of the bindings that support an answer are shown."""


@dataclass(frozen=True)
class Explanation:
    """The grounds for one answer."""

    answer: str
    facts: tuple[Fact, ...]
    """Stored facts that satisfy the conditions it meets, from up to five whole bindings."""
    fails: tuple[str, ...]
    """The conditions that it fails."""
    against: tuple[Fact, ...] = ()
    """Stored facts that make it fail a `not`, in the query or in a rule."""
    route: tuple[Fact, ...] = ()
    """If it meets no condition, the shortest chain of facts by which activation reached it."""
    reasons: tuple[Reason, ...] = ()
    """On a learned network, the paths and cases that stand in for missing facts."""
    derivations: tuple[Derivation, ...] = ()
    """Each `fact` that a `rule` derives, on the way from the answer down to the stored facts."""
    _glossary: Glossary = field(default=NO_GLOSSARY, repr=False, compare=False, kw_only=True)

    def lines(self) -> Iterator[str]:
        """The explanation in words. Facts are followed by their labels, where they have any."""
        gloss = self._glossary.gloss
        yield from (f"because  {fact}{gloss(fact)}" for fact in self.facts)
        yield from (f"derives  {step}{gloss(Fact(step.fact))}" for step in self.derivations)
        yield from (f"fails    {condition}" for condition in self.fails)
        yield from (f"against  {fact}{gloss(fact)}" for fact in self.against)
        if self.route:
            yield f"reached  {' > '.join(map(str, self.route))}{gloss(*self.route, between=' > ')}"
        yield from (f"infers   {why}{gloss(why.missing, *why.facts)}" for why in self.reasons)

    @property
    def labels(self) -> dict[str, str]:
        """The label of each name in these facts that has one."""
        inferred = (fact for why in self.reasons for fact in (why.missing, *why.facts))
        return self._glossary.labels_in([*self.facts, *self.against, *self.route, *inferred])

    def __str__(self) -> str:
        return "\n  ".join([self.answer, *self.lines()])


class Explainer:
    """Explains the answers to one query."""

    def __init__(
        self, store: Store, learned: Learned | None, query: Queries, text: str, cycles: int
    ) -> None:
        self.store, self.learned, self.query, self.cycles = store, learned, query, cycles
        self.written = [str(condition) for condition in conjuncts(parse_query(text))]
        self.reasoner = reasoner_of(store)
        self.prover = Prover(self.reasoner)

    def explain(self, name: str, answer: dict[int, int], met_set: int) -> Explanation:
        conditions, joins = self.query.pattern.conditions, Joins(self.reasoner, self.query)
        self.reasoner.budget.renew()
        failed = [place for place in range(len(self.written)) if not met_set & bit(place)]
        inferred, nodes = self.learned if failed else None, np.array([*answer.values()], np.int32)
        binding, reasons = (
            inferred.inference(self.store, self.query, nodes) if inferred else Inference({}, ())
        )
        row = joins.start() | {
            channel: np.array([node], np.int32) for channel, node in (answer | binding).items()
        }
        if binding:  # Stored and inferred facts must make one chain.
            failed = [
                at for at, parts in enumerate(conditions) if not joins.satisfied(row, parts)[0]
            ]
        held = tuple(
            part for place, parts in enumerate(conditions) if place not in failed for part in parts
        )
        supports = list(whole_bindings(joins, row, held, MOST_BINDINGS))
        unmet = (part for place in failed for part in conditions[place])
        blocking = self._blocking(joins, supports[0].row if supports else row, unmet)
        facts, derivations = self.prover.grounds(supports)
        against, exceptions = self.prover.grounds(blocking)
        unlinked = len(answer) == 1 and not inferred and not met(np.array(met_set))
        return Explanation(
            name,
            facts,
            tuple(self.written[place] for place in failed),
            against,
            self._route(*next(iter(answer.items()))) if unlinked and self.query.stored else (),
            reasons,
            tuple(dict.fromkeys(derivations + exceptions)),
            _glossary=self.store.glossary,
        )

    def _blocking(self, joins: Joins, row: Bindings, unmet: Iterable[Part]) -> Iterator[Binding]:
        """What makes a `not` fail, in the query or in a rule that would otherwise apply."""
        for part in unmet:
            if isinstance(part, Negation) and part.channels <= joins.bound(row):
                yield from whole_bindings(joins, row, part.parts, 1)
            elif isinstance(part, Goal) and part.channels <= joins.bound(row):
                yield from self.prover.exceptions(joins, row, part)

    def _route(self, channel: int, node: int) -> tuple[Fact, ...]:
        """Walk back from a node, always to a candidate that activation reached sooner."""
        arrivals, graph, places = self._arrivals, self.store.graph, []
        while arrivals.get((channel, node)):
            _, channel, kind, sooner = min(
                (arrivals[far, other], far, kind, other)
                for far, kind in self._ways_out(channel)
                for other in graph.neighbours(node, kind).tolist()
                if (far, other) in arrivals
            )
            places.append(graph.locate(*np.array([[node], [kind], [sooner]], np.int32))[0])
            node = sooner
        return tuple(dict.fromkeys(map(self.store.fact_at, reversed(places))))

    def _ways_out(self, channel: int) -> Iterator[tuple[int, int]]:
        for link in self.query.pattern.links:
            kind = 2 * int(self.query.values[link.relation, 0])
            if link.first == channel:
                yield link.second, kind
            if link.second == channel:
                yield link.first, kind + 1

    @cached_property
    def _arrivals(self) -> dict[tuple[int, int], int]:
        """The cycle in which activation first reached each pair of a channel and a node."""
        stimulus, arrivals = stimulus_of(self.query), dict[tuple[int, int], int]()
        for channel, reached in enumerate(history(self.store.graph, stimulus, self.cycles)):
            nodes, first = np.unique(reached.nodes, return_index=True)
            cycles = reached.bounds.searchsorted(first, "right").tolist()
            arrivals |= {(channel, n): c for n, c in zip(nodes.tolist(), cycles, strict=True)}
        channels, sources = stimulus.source_channels.tolist(), stimulus.source_nodes[:, 0].tolist()
        return arrivals | dict.fromkeys(zip(channels, sources, strict=True), 0)
