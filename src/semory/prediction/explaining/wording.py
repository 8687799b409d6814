"""Learned kinds and paths in the user's own names."""

from collections.abc import Container, Sequence

from semory.multichannel.notation.syntax import And, Atom, Term, Variable
from semory.multichannel.store.propositions import Relation
from semory.prediction.explaining.counting import Step
from semory.prediction.vocabulary import ONE_PLACE, Vocabulary

X, Y = Variable("x"), Variable("y")


class Wording:
    """Names each kind: by a name that is `present`, and that reads forwards, where it has one."""

    def __init__(self, vocabulary: Vocabulary, present: Container[str]) -> None:
        self._canonical = vocabulary.canonical
        named = zip(vocabulary.kinds.tolist(), vocabulary.names.text, strict=True)
        ways = [(name, backward, kind ^ backward) for kind, name in named for backward in (0, 1)]
        ways.sort(key=lambda way: (way[0] not in present, way[1]))
        self._steps = {kind: (name, bool(backward)) for name, backward, kind in reversed(ways)}

    def steps(self, kinds: Sequence[int], backward: bool) -> tuple[Step, ...]:
        """The steps from ?x to ?y of a path, or of one that runs backward from ?y."""
        if backward:
            kinds = [int(self._canonical[kind ^ 1]) for kind in reversed(kinds)]
        return tuple(self._steps[kind] for kind in kinds)


def path_rule(head: str, steps: Sequence[Step]) -> str:
    """The rule that a relation holds between the ends of a path."""
    stops = [X, *map(Variable, "abcde"[: len(steps) - 1]), Y]
    return rule(_atom((head, False), X, Y), And(tuple(map(_atom, steps, stops, stops[1:]))))


def rule(head: Atom, body: And | Atom) -> str:
    return f"{head} if {body}"


def _atom(step: Step, near: Term, far: Term) -> Atom:
    """One link. Any one-place predicate reads as `is`, and a role as `predicate.role`."""
    name, backward = step
    terms = (far, near) if backward else (near, far)
    if name == ONE_PLACE:
        return Atom("is", terms)
    form = Relation.named(name)
    return Atom(name if form.use == "direct" else f"{form.predicate}.{form.role}", terms)
