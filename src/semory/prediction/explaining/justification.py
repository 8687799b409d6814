"""Why a missing fact is likely: the rules and the similar cases that support it.

What was learned chooses them. Their numbers are counted afresh, in the facts as they are written.
"""

from collections.abc import Iterator

import numpy as np

from semory.core.arrays import I32
from semory.multichannel.notation.syntax import Atom, Fact, Term, quote
from semory.multichannel.query.inferred import Reason
from semory.multichannel.store.long_term import Store
from semory.multichannel.store.propositions import term_named
from semory.prediction.evidence.path_rules import steps_of
from semory.prediction.explaining.counting import Counter, Step, Tally
from semory.prediction.explaining.wording import Wording, X, path_rule, rule
from semory.prediction.probabilities.beam_search import MissingLink
from semory.prediction.probabilities.scorer import Scorer
from semory.prediction.vocabulary import ONE_PLACE

_MOST_PATHS = 3
_DISCOUNT_PER_STEP = 0.8
_MOST_CASES = 500
_MOST_SHARED = 3
_CASE = "the case of "


def reasons_for(scorer: Scorer, store: Store, missing: MissingLink) -> list[Reason]:
    """The strongest paths, shared facts and similar cases, with the strongest rule first."""
    justifier = _Justifier(scorer, store, missing)
    subject, stored_kind, answer = missing
    if implied := list(justifier.implied()):
        return implied
    reasons = list(justifier.paths())
    for node, kind, far in (subject, stored_kind, answer), (answer, stored_kind ^ 1, subject):
        if (kind & 1) < store.forms[kind >> 1].arity:  # A one-place predicate is no case itself.
            reasons += justifier.cases(node, kind, far)
    # One case proves little, however alike it is.
    reasons.sort(key=lambda reason: (reason.text.startswith(_CASE), -reason.strength))
    return reasons or [justifier.popularity()]


class _Justifier:
    def __init__(self, scorer: Scorer, store: Store, missing: MissingLink) -> None:
        self.scorer, self.store, self.links = scorer, store, scorer.links
        self.subject, self.stored_kind, self.answer = missing
        self.kind = scorer.kind_of(self.stored_kind)
        terms = self._term(self.subject), self._term(self.answer)
        self.counter = Counter.of(store)
        self.head = self.counter.names[self.stored_kind >> 1]
        self.missing = Fact(self._atom(self.stored_kind, *terms))

    def implied(self) -> Iterator[Reason]:
        """The same fact, stored under a name or direction that always comes with it."""
        if self.answer in self.scorer.graph.neighbours(self.subject, self.kind):
            place = self._place(self.subject, self.kind, self.answer)
            other = int(self.store.graph.kind[place]) ^ self.stored_kind & 1
            body = [(self.counter.names[other >> 1], bool(other & 1))]
            if tally := self.counter.tally(self.head, body):
                yield self._rule(path_rule(self.head, body), tally, self.store.fact_at(place))

    def paths(self) -> Iterator[Reason]:
        """The strongest paths that reach the answer, each with one walk along it."""
        wording = Wording(self.scorer.vocabulary, self.counter.kinds)
        counted: list[tuple[float, list[int], tuple[Step, ...], Tally]] = []
        for kinds in self._paths_to_answer():
            steps = wording.steps(kinds, backward=bool(self.stored_kind & 1))
            if (tally := self.counter.tally(self.head, steps)) and tally.support:
                merit = tally.cautious * _DISCOUNT_PER_STEP ** len(steps)
                counted.append((merit, kinds, steps, tally))
        for _, kinds, steps, tally in sorted(counted, key=lambda each: -each[0])[:_MOST_PATHS]:
            walk = self._walk(kinds)
            facts = dict.fromkeys(map(self._fact, walk, kinds, walk[1:]))
            yield self._rule(path_rule(self.head, steps), tally, *facts)

    def cases(self, node: int, stored_kind: int, far: int) -> Iterator[Reason]:
        """From the others that have this link to `far`: the most telling fact, and the nearest."""
        links, kind = self.links, self.scorer.kind_of(stored_kind)
        cases = links.members(self.scorer.degrees(kind ^ 1).group[far])
        own = links.memberships(node)
        cases = cases[cases != node]
        sample = cases[:: 1 + len(cases) // _MOST_CASES]
        theirs = [links.memberships(case) for case in sample.tolist()]
        which = np.arange(len(theirs)).repeat([len(each) for each in theirs])
        groups = np.concatenate([own[:0], *theirs])
        shared = np.isin(groups, own)
        if shared.any():
            yield from self._shared_fact(node, stored_kind, far, groups[shared])
            rarity = links.sizes(groups) ** -0.25
            lengths = np.bincount(which, rarity) * (links.sizes(own) ** -0.25).sum()
            cosine = np.bincount(which, rarity * shared) / np.sqrt(lengths)
            best = int(cosine.argmax())
            case, common = int(sample[best]), groups[shared & (which == best)]
            text = f"{_CASE}{self._spelt(case)}, which is like {self._spelt(node)}"
            facts = self._fact(case, kind, far), *self._rarest(case, common)
            alike = self._alike(node, case)
            count = f"sharing {alike.support} of its {alike.total} fact" + "s" * (alike.total != 1)
            yield Reason(self.missing, text, alike.share, facts, count)

    def popularity(self) -> Reason:
        """The last resort: how common an answer it is."""
        if self.head == ONE_PLACE:
            return Reason(self.missing, "no path or case", 0, ())
        graph, name = self.store.graph, self._spelt(self.answer)
        same = len(graph.neighbours(self.answer, self.stored_kind ^ 1))
        tally = Tally(same, int(graph.sizes[self.stored_kind >> 1]))
        count = f"but {same} of the {tally.total} such facts have {name} in that place"
        return Reason(self.missing, "no path or case", tally.share, (), count)

    def _paths_to_answer(self) -> list[list[int]]:
        """The kinds along each of the paths in which learning has the most confidence."""
        evidence = self.scorer.evidence(self.subject, self.kind)
        (trie, confidences), ends = self.scorer.rules(self.kind), evidence.ends
        places = 1 + np.flatnonzero(ends.node[1 : ends.bound[evidence.fired]] == self.answer)
        paths = ends.path[ends.bound[: evidence.fired].searchsorted(places, "right") - 1]
        # A long path is often a short one with a detour, so it must be stronger to be shown.
        merit = confidences[paths, 0] * _DISCOUNT_PER_STEP ** trie.depth[paths]
        best = np.argsort(-merit, kind="stable")[: min(2 * _MOST_PATHS, np.count_nonzero(merit))]
        return [steps_of(trie, path) for path in paths[best]]

    def _shared_fact(self, node: int, stored_kind: int, far: int, groups: I32) -> Iterator[Reason]:
        """A rule with constants, from the group in which this answer is commonest."""
        graph, (groups, counts) = self.store.graph, np.unique(groups, return_counts=True)
        place = self._membership(node, groups[(counts / (self.links.sizes(groups) + 3)).argmax()])
        kind, constant = int(graph.kind[place]), int(graph.other[place])
        members = graph.neighbours(constant, kind ^ 1)
        support = int(np.isin(members, graph.neighbours(far, stored_kind ^ 1)).sum())
        if support >= 2 and self.store.forms[kind >> 1].use == "direct":
            head = self._atom(stored_kind, X, self._term(far))
            text = rule(head, self._atom(kind, X, self._term(constant)))
            yield self._rule(text, Tally(support, len(members)), self.store.fact_at(place))

    def _alike(self, node: int, case: int) -> Tally:
        """How many of a node's facts hold of a case in its place."""
        graph = self.counter.graph
        own, theirs = (
            graph.kind[links].astype(np.int64) << 32 | graph.other[links]
            for links in (slice(*graph.start[each : each + 2]) for each in (node, case))
        )
        # A fact that names the node twice has two links there.
        own = own[(own & 0xFFFFFFFF != node) | (own >> 32 & 1 == 0)]
        return Tally(int(np.isin(own, theirs).sum()), len(own))

    def _rule(self, text: str, tally: Tally, *facts: Fact) -> Reason:
        return Reason(self.missing, text, tally.share, facts, str(tally))

    def _rarest(self, case: int, groups: I32) -> list[Fact]:
        """The facts that put a case in the smallest of some groups."""
        smallest = groups[np.argsort(self.links.sizes(groups), kind="stable")[:_MOST_SHARED]]
        facts = (self.store.fact_at(self._membership(case, group)) for group in smallest)
        return list(dict.fromkeys(facts))

    def _walk(self, steps: list[int]) -> list[int]:
        """The nodes of one walk along a path that reaches the answer, with no repeats if it can."""
        graph, layers = self.scorer.graph, [np.array([self.subject], np.int32)]
        for step in steps[:-1]:
            _, reached = self.links.all_members(self.scorer.degrees(step).group[layers[-1]])
            layers.append(np.setdiff1d(reached, layers[0]))
        walk = [self.answer]
        for step, layer in zip(steps[::-1], layers[::-1], strict=True):
            before = graph.neighbours(walk[-1], step ^ 1)
            choices = np.intersect1d(before, layer, assume_unique=True)
            walk.append(int(choices[np.isin(choices, walk).argmin()]))
        return walk[::-1]

    def _membership(self, node: int, group: int) -> int:
        owner = int(self.links.owners(np.array([group]))[0])
        return self._place(node, int(self.links.kind[group]) ^ 1, owner)

    def _fact(self, near: int, kind: int, far: int) -> Fact:
        return self.store.fact_at(self._place(near, kind, far))

    def _place(self, near: int, kind: int, far: int) -> int:
        """Where the store has a link that learning knows as this kind, forwards if it may be."""
        graph, scorer = self.store.graph, self.scorer
        low, high = graph.start[near : near + 2]
        places = (low + np.flatnonzero(graph.other[low:high] == far)).tolist()
        wanted = scorer.vocabulary.canonical_kind(kind)
        fits = [place for place in places if scorer.kind_of(int(graph.kind[place])) == wanted]
        return int(min(fits, key=lambda place: graph.kind[place] & 1))

    def _atom(self, stored_kind: int, near: Term, far: Term) -> Atom:
        form = self.store.forms[stored_kind >> 1]
        return Atom(form.predicate, ((far, near) if stored_kind & 1 else (near, far))[: form.arity])

    def _term(self, node: int) -> Term:
        return term_named(self.store.nodes[node])

    def _spelt(self, node: int) -> str:
        term = self._term(node)
        return quote(term) if isinstance(term, str) else str(term)
