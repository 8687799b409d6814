"""Recursion that only follows a chain is rewritten as a path, which costs far less.

With `base` for what the other rules and the stored facts give:

    p(?x, ?y) if e(?x, ?z), p(?z, ?y)     p is base, or e+ and then base
    p(?x, ?y) if p(?x, ?z), e(?z, ?y)     p is base, or base and then e+
    p(?x, ?y) if p(?x, ?z), p(?z, ?y)     p is base+
"""

from semory.multichannel.notation.syntax import (
    And,
    Atom,
    Formula,
    PathAtom,
    Rule,
    Variable,
    conjuncts,
    simple_parts,
)


def is_recursive(rule: Rule) -> bool:
    """Whether a rule's body has the relation of its head."""
    parts = (part for part, _ in simple_parts(rule.body))
    return any(getattr(part, "relation", None) == rule.head.relation for part in parts)


def as_path(rule: Rule, base: str) -> Formula | None:
    """A body that gives at once all that a recursive rule adds to `base`, if there is one."""
    body, ends = conjuncts(rule.body), rule.head.arguments
    steps = [part for part in body if isinstance(part, PathAtom | Atom) and _is_step(part)]
    if len(steps) != len(body) or not _is_step(rule.head) or ends[0] == ends[1]:
        return None
    closure = PathAtom(base, "+", ends)
    if steps == [PathAtom(str(rule.head.relation), "+", ends)]:
        return closure
    if len(steps) != 2:
        return None
    first, second = steps if steps[0].arguments[0] == ends[0] else steps[::-1]
    middle = first.arguments[1]
    if middle in ends or (*first.arguments, *second.arguments) != (
        ends[0],
        middle,
        middle,
        ends[1],
    ):
        return None
    own = [step.relation == rule.head.relation for step in (first, second)]
    if any(
        mine and isinstance(step, PathAtom) for mine, step in zip(own, (first, second), strict=True)
    ):
        return None
    if all(own):
        return closure
    return And(
        tuple(
            Atom(base, step.arguments) if mine else PathAtom(step.relation, "+", step.arguments)
            for mine, step in zip(own, (first, second), strict=True)
        )
    )


def _is_step(atom: Formula) -> bool:
    terms = getattr(atom, "arguments", ())
    named = all(isinstance(term, Variable) and term.name != "_" for term in terms)
    return len(terms) == 2 and named and not getattr(atom, "roles", ())
