"""Learned kinds and paths in the user's own names."""

from collections.abc import Sequence

from semory.multichannel.notation.syntax import And, Atom, Term, Variable
from semory.multichannel.store.propositions import Relation
from semory.prediction.vocabulary import ONE_PLACE, Vocabulary

X, Y = Variable("x"), Variable("y")


class Wording:
    """Writes each kind under the name by which it reads forwards, where it has one."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._canonical = vocabulary.canonical
        named = list(zip(vocabulary.kinds.tolist(), vocabulary.names.text, strict=True))[::-1]
        self._names = {kind ^ 1: (name, True) for kind, name in named}
        self._names |= {kind: (name, False) for kind, name in named}

    def atom(self, kind: int, near: Term, far: Term) -> Atom:
        """One link. Any one-place predicate reads as `is`, and a role as `predicate.role`."""
        name, backward = self._names[kind]
        terms = (far, near) if backward else (near, far)
        if name == ONE_PLACE:
            return Atom("is", terms)
        form = Relation.named(name)
        return Atom(name if form.use == "direct" else f"{form.predicate}.{form.role}", terms)

    def body(self, kinds: Sequence[int], backward: bool) -> And:
        """A rule's body for a path from ?x to ?y, or for one that runs backward from ?y."""
        if backward:
            kinds = [int(self._canonical[kind ^ 1]) for kind in reversed(kinds)]
        stops = [X, *map(Variable, "abcde"[: len(kinds) - 1]), Y]
        return And(tuple(map(self.atom, kinds, stops, stops[1:])))


def rule(head: Atom, body: And | Atom | str) -> str:
    return f"{head} if {body}"
