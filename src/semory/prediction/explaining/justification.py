"""Why a missing fact is likely: the rules and the similar cases that support it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from semory.core.arrays import I32
from semory.multichannel.notation.syntax import Atom, Fact, Term, quote
from semory.multichannel.query.inferred import Reason
from semory.multichannel.store.long_term import Store
from semory.multichannel.store.propositions import term_named
from semory.prediction.evidence.path_rules import steps_of
from semory.prediction.explaining.wording import Wording, X, Y, rule
from semory.prediction.probabilities.beam_search import MissingLink
from semory.prediction.probabilities.scorer import Scorer

_MOST_PATHS = 3
_DISCOUNT_PER_STEP = 0.8
_MOST_CASES = 500
_MOST_SHARED = 3


def reasons_for(scorer: Scorer, store: Store, missing: MissingLink) -> list[Reason]:
    """The strongest paths, shared facts and similar cases, strongest first."""
    justifier = _Justifier(scorer, store, missing)
    subject, stored_kind, answer = missing
    if implied := list(justifier.implied()):
        return implied
    reasons = list(justifier.paths())
    for node, kind, far in (subject, stored_kind, answer), (answer, stored_kind ^ 1, subject):
        if (kind & 1) < store.forms[kind >> 1].arity:  # A one-place predicate is no case itself.
            reasons += justifier.cases(node, kind, far)
    return sorted(reasons, key=lambda reason: -reason.strength) or [justifier.popularity()]


class _Justifier:
    def __init__(self, scorer: Scorer, store: Store, missing: MissingLink) -> None:
        self.scorer, self.store, self.links = scorer, store, scorer.links
        self.subject, self.stored_kind, self.answer = missing
        self.kind = scorer.kind_of(self.stored_kind)
        terms = self._term(self.subject), self._term(self.answer)
        self.missing = Fact(self._atom(self.stored_kind, *terms))

    def implied(self) -> Iterator[Reason]:
        """The same fact, stored under a name or direction that always comes with it."""
        if self.answer in self.scorer.graph.neighbours(self.subject, self.kind):
            place = self._place(self.subject, self.kind, self.answer)
            other = int(self.store.graph.kind[place]) ^ self.stored_kind & 1
            text = rule(self._head(), self._atom(other, X, Y))
            confidence = self.scorer.vocabulary.confidence_of(self.kind)
            yield Reason(self.missing, text, confidence, (self.store.fact_at(place),))

    def paths(self) -> Iterator[Reason]:
        """The strongest paths that reach the answer, each with one walk along it."""
        evidence = self.scorer.evidence(self.subject, self.kind)
        trie, confidences = self.scorer.rules(self.kind)
        ends, wording = evidence.ends, Wording(self.scorer.vocabulary)
        places = 1 + np.flatnonzero(ends.node[1 : ends.bound[evidence.fired]] == self.answer)
        paths = ends.path[ends.bound[: evidence.fired].searchsorted(places, "right") - 1]
        confidence = confidences[paths, 0]
        # A long path is often a short one with a detour, so it must be stronger to be shown.
        order = np.argsort(-confidence * _DISCOUNT_PER_STEP ** trie.depth[paths], kind="stable")
        for best in order[: min(_MOST_PATHS, np.count_nonzero(confidence))]:
            steps = steps_of(trie, paths[best])
            walk = self._walk(steps)
            facts = map(self._fact, walk, steps, walk[1:])
            text = rule(self._head(), wording.body(steps, backward=self.stored_kind & 1 == 1))
            yield Reason(self.missing, text, float(confidence[best]), tuple(dict.fromkeys(facts)))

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
            yield from self._shared_fact(node, stored_kind, far, cases, groups[shared])
            rarity = links.sizes(groups) ** -0.25
            lengths = np.bincount(which, rarity) * (links.sizes(own) ** -0.25).sum()
            cosine = np.bincount(which, rarity * shared) / np.sqrt(lengths)
            best = int(cosine.argmax())
            case, common = int(sample[best]), groups[shared & (which == best)]
            text = f"the case of {self._spelt(case)}, which is like {self._spelt(node)}"
            facts = self._fact(case, kind, far), *self._rarest(case, common)
            yield Reason(self.missing, text, float(cosine[best]), facts)

    def popularity(self) -> Reason:
        """The last resort: how common an answer it is."""
        sizes = self.scorer.degrees(self.kind ^ 1).degree
        count, facts = int(sizes[self.answer]), int(sizes.sum())
        text = f"no path or case, but {count:,} of the {facts:,} such facts have this answer"
        return Reason(self.missing, text, count / max(facts, 1), ())

    def _shared_fact(
        self, node: int, stored_kind: int, far: int, cases: I32, groups: I32
    ) -> Iterator[Reason]:
        """A rule with constants, from the group in which this answer is commonest."""
        links, answered = self.links, self.scorer.degrees(self.scorer.kind_of(stored_kind)).group
        groups, counts = np.unique(groups, return_counts=True)
        groups = groups[np.argsort(-counts / np.sqrt(links.sizes(groups)), kind="stable")[:50]]
        which, members = links.all_members(groups)
        right = np.bincount(which, np.isin(members, cases))
        voters = np.bincount(which, (answered[members] >= 0) & (members != node))
        best = int((right / (voters + 2)).argmax())
        if right[best] >= 2:
            place = self._membership(node, groups[best])
            fact, own = self.store.fact_at(place), self._term(node)
            terms = tuple(X if term == own else term for term in fact.atom.arguments)
            body = replace(fact.atom, arguments=terms)
            text = rule(self._atom(stored_kind, X, self._term(far)), body)
            text += f", true of {right[best]:.0f} in {voters[best]:.0f}"
            yield Reason(self.missing, text, float(right[best] / (voters[best] + 2)), (fact,))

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

    def _head(self) -> Atom:
        form = self.store.forms[self.stored_kind >> 1]
        return Atom(form.predicate if form.arity == 2 else "is", (X, Y))

    def _atom(self, stored_kind: int, near: Term, far: Term) -> Atom:
        form = self.store.forms[stored_kind >> 1]
        return Atom(form.predicate, ((far, near) if stored_kind & 1 else (near, far))[: form.arity])

    def _term(self, node: int) -> Term:
        return term_named(self.store.nodes[node])

    def _spelt(self, node: int) -> str:
        term = self._term(node)
        return quote(term) if isinstance(term, str) else str(term)
