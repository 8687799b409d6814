"""Why a missing fact is likely: the paths and the similar cases that support it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from semory.core.arrays import I32
from semory.multichannel.notation.syntax import Atom, Fact, Term, quote
from semory.multichannel.query.inferred import Reason
from semory.multichannel.store.long_term import Store
from semory.multichannel.store.propositions import term_named
from semory.prediction.paths import steps_of
from semory.prediction.predictor import Predictor
from semory.prediction.queries import Missing
from semory.prediction.wording import Wording, X, Y, rule

MOST_PATHS = 3
_PER_STEP = 0.8
_MOST_CASES = 500
_MOST_SHARED = 3


def reasons_for(predictor: Predictor, store: Store, missing: Missing) -> list[Reason]:
    """The strongest paths, shared facts and similar cases, strongest first."""
    grounds = _Grounds(predictor, store, missing)
    subject, stored, answer = missing
    if implied := list(grounds.implied()):
        return implied
    reasons = list(grounds.paths())
    for node, kind, far in (subject, stored, answer), (answer, stored ^ 1, subject):
        if (kind & 1) < store.forms[kind >> 1].arity:  # A one-place predicate is no case itself.
            reasons += grounds.cases(node, kind, far)
    return sorted(reasons, key=lambda reason: -reason.strength) or [grounds.popularity()]


class _Grounds:
    def __init__(self, predictor: Predictor, store: Store, missing: Missing) -> None:
        self.predictor, self.store, self.links = predictor, store, predictor.links
        self.subject, self.stored, self.answer = missing
        self.kind = predictor.kind_of(self.stored)
        terms = self._term(self.subject), self._term(self.answer)
        self.missing = Fact(self._atom(self.stored, *terms))

    def implied(self) -> Iterator[Reason]:
        """The same fact, stored under a name or direction that always comes with it."""
        if self.answer in self.predictor.graph.neighbours(self.subject, self.kind):
            place = self._place(self.subject, self.kind, self.answer)
            other = int(self.store.graph.kind[place]) ^ self.stored & 1
            text = rule(self._head(), self._atom(other, X, Y))
            sure, fact = self.predictor.sure(self.kind), self.store.fact_at(place)
            yield Reason(self.missing, text, sure, (fact,))

    def paths(self) -> Iterator[Reason]:
        """The strongest paths that reach the answer, each with one walk along it."""
        inquiry = self.predictor.inquire(self.subject, self.kind)
        tree, strengths = self.predictor.paths(self.kind)
        ends, wording = inquiry.ends, Wording(self.predictor.strengths.vocabulary)
        places = 1 + np.flatnonzero(ends.node[1 : ends.bound[inquiry.fired]] == self.answer)
        paths = ends.path[ends.bound[: inquiry.fired].searchsorted(places, "right") - 1]
        strength = strengths[paths, 0]
        # A long path is often a short one with a detour, so it must be stronger to be shown.
        order = np.argsort(-strength * _PER_STEP ** tree.depth[paths], kind="stable")
        for best in order[: min(MOST_PATHS, np.count_nonzero(strength))]:
            steps = steps_of(tree, paths[best])
            walk = self._walk(steps)
            facts = map(self._fact, walk, steps, walk[1:])
            text = rule(self._head(), wording.chain(steps, backward=self.stored & 1 == 1))
            yield Reason(self.missing, text, float(strength[best]), tuple(dict.fromkeys(facts)))

    def cases(self, node: int, stored: int, far: int) -> Iterator[Reason]:
        """From the others that have this link to `far`: the most telling fact, and the nearest."""
        links, kind = self.links, self.predictor.kind_of(stored)
        cases = links.members(self.predictor.outlooks[kind ^ 1].group[far])
        mine = links.back[links.span(node)]
        cases = cases[cases != node]
        sample = cases[:: 1 + len(cases) // _MOST_CASES]
        theirs = [links.back[links.span(case)] for case in sample.tolist()]
        which = np.arange(len(theirs)).repeat([len(each) for each in theirs])
        groups = np.concatenate([mine[:0], *theirs])
        shared = np.isin(groups, mine)
        if shared.any():
            yield from self._shared_fact(node, stored, far, cases, groups[shared])
            rarity = links.sizes(groups) ** -0.25
            lengths = np.bincount(which, rarity) * (links.sizes(mine) ** -0.25).sum()
            likeness = np.bincount(which, rarity * shared) / np.sqrt(lengths)
            best = int(likeness.argmax())
            case, common = int(sample[best]), groups[shared & (which == best)]
            text = f"the case of {self._spelt(case)}, which is like {self._spelt(node)}"
            facts = self._fact(case, kind, far), *self._rarest(case, common)
            yield Reason(self.missing, text, float(likeness[best]), facts)

    def popularity(self) -> Reason:
        """The last resort: how common an answer it is."""
        sizes = self.predictor.outlooks[self.kind ^ 1].size
        count, facts = int(sizes[self.answer]), int(sizes.sum())
        text = f"no path or case, but {count:,} of the {facts:,} such facts have this answer"
        return Reason(self.missing, text, count / max(facts, 1), ())

    def _shared_fact(
        self, node: int, stored: int, far: int, cases: I32, groups: I32
    ) -> Iterator[Reason]:
        """A rule with constants, from the group in which this answer is commonest."""
        links, answered = self.links, self.predictor.outlooks[self.predictor.kind_of(stored)].group
        groups, counts = np.unique(groups, return_counts=True)
        groups = groups[np.argsort(-counts / np.sqrt(links.sizes(groups)), kind="stable")[:50]]
        which, places = links.places(groups)
        members = links.other[places]
        right = np.bincount(which, np.isin(members, cases))
        voters = np.bincount(which, (answered[members] >= 0) & (members != node))
        best = int((right / (voters + 2)).argmax())
        if right[best] >= 2:
            place = self._membership(node, groups[best])
            fact, mine = self.store.fact_at(place), self._term(node)
            terms = tuple(X if term == mine else term for term in fact.atom.arguments)
            body = replace(fact.atom, arguments=terms)
            text = rule(self._atom(stored, X, self._term(far)), body)
            text += f", true of {right[best]:.0f} in {voters[best]:.0f}"
            yield Reason(self.missing, text, float(right[best] / (voters[best] + 2)), (fact,))

    def _rarest(self, case: int, groups: I32) -> list[Fact]:
        """The facts that put a case in the smallest of some groups."""
        smallest = groups[np.argsort(self.links.sizes(groups), kind="stable")[:_MOST_SHARED]]
        facts = (self.store.fact_at(self._membership(case, group)) for group in smallest)
        return list(dict.fromkeys(facts))

    def _walk(self, steps: list[int]) -> list[int]:
        """The nodes of one walk along a path that reaches the answer, with no repeats if it can."""
        graph, layers = self.predictor.graph, [np.array([self.subject], np.int32)]
        for step in steps[:-1]:
            _, places = self.links.places(self.predictor.outlooks[step].group[layers[-1]])
            layers.append(np.setdiff1d(self.links.other[places], layers[0]))
        walk = [self.answer]
        for step, layer in zip(steps[::-1], layers[::-1], strict=True):
            choices = np.intersect1d(
                graph.neighbours(walk[-1], step ^ 1), layer, assume_unique=True
            )
            walk.append(int(choices[np.isin(choices, walk).argmin()]))
        return walk[::-1]

    def _membership(self, node: int, group: int) -> int:
        owner = int(self.links.owners(np.array([group]))[0])
        return self._place(node, int(self.links.kind[group]) ^ 1, owner)

    def _fact(self, near: int, kind: int, far: int) -> Fact:
        return self.store.fact_at(self._place(near, kind, far))

    def _place(self, near: int, kind: int, far: int) -> int:
        """Where the store has a link that learning knows as this kind, forwards if it may be."""
        graph, predictor = self.store.graph, self.predictor
        low, high = graph.start[near : near + 2]
        places = (low + np.flatnonzero(graph.other[low:high] == far)).tolist()
        wanted = predictor.spoken(kind)
        fits = [place for place in places if predictor.kind_of(int(graph.kind[place])) == wanted]
        return int(min(fits, key=lambda place: graph.kind[place] & 1))

    def _head(self) -> Atom:
        form = self.store.forms[self.stored >> 1]
        return Atom(form.predicate if form.arity == 2 else "is", (X, Y))

    def _atom(self, stored: int, near: Term, far: Term) -> Atom:
        form = self.store.forms[stored >> 1]
        return Atom(form.predicate, ((far, near) if stored & 1 else (near, far))[: form.arity])

    def _term(self, node: int) -> Term:
        return term_named(self.store.nodes[node])

    def _spelt(self, node: int) -> str:
        term = self._term(node)
        return quote(term) if isinstance(term, str) else str(term)
