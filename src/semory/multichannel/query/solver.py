"""Put the solver together for one network: its rules, made ready once, and joins that use them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary, WeakSet

from semory.core.errors import InputError, LimitError, QueryError, listing, notice, suggestion
from semory.multichannel.notation.syntax import (
    And,
    Atom,
    OpenAtom,
    PathAtom,
    Rule,
    Variable,
    conjuncts,
    simple_parts,
    substituted,
    terms_in,
    variables_in,
)
from semory.multichannel.query.joins import Joins
from semory.multichannel.query.queries import Queries, query_of_rule
from semory.multichannel.query.reasoner import Reasoner
from semory.multichannel.query.rules.plans import Plans
from semory.multichannel.query.rules.program import Clause, Program
from semory.multichannel.query.shapes import pattern_of_rule
from semory.multichannel.query.terms import Terms, terms_of
from semory.multichannel.store.editing import AnyStore
from semory.multichannel.store.long_term import Store

MOST_INSTANCES = 10_000
"""How many rules may come of those whose heads have a variable for their relation."""
IS = "is"
"""In learned rules, `is(?x, blue)` stands for `blue(?x)`."""

_plans: WeakKeyDictionary[Store, Plans] = WeakKeyDictionary()
_mentioned: WeakSet[Store] = WeakSet()


def plans_of(store: Store) -> Plans:
    """A network's rules, ready to run. They last as long as it does."""
    return _plans.get(store) or _plans.setdefault(store, _grounded(terms_of(store)))


def reasoner_of(store: Store) -> Reasoner:
    """A reasoner with nothing derived yet, and a whole budget."""
    return Reasoner(store, lambda: plans_of(store))


def joins_of(store: Store, queries: Queries) -> Joins:
    return Joins(reasoner_of(store), queries)


def with_rules(store: AnyStore, rules: Sequence[Rule]) -> AnyStore:
    """A store with more rules. Those that have no clear meaning are refused."""
    if not rules:
        return store
    return checked(replace(store, rules=tuple(dict.fromkeys((*store.rules, *map(str, rules))))))


def checked(store: AnyStore) -> AnyStore:
    """The same store, or an error if one of its rules has no clear meaning there."""
    if store.rules:
        plans = plans_of(store)
        for predicate in plans.program.defined:
            plans.bodies(predicate)
    return store


def without_rules(store: AnyStore, rules: Sequence[Rule]) -> AnyStore:
    """A store without some of its rules."""
    doomed = list(map(str, rules))
    for rule in doomed:
        if rule not in store.rules:
            raise InputError(f"{rule} is not a rule of this network.")
    return replace(store, rules=tuple(rule for rule in store.rules if rule not in doomed))


def mention_unknown_words(store: Store) -> None:
    """Give a notice, once, of each relation or name that rules need and nothing gives."""
    if store not in _mentioned:
        _mentioned.add(store)
        for (what, hint), rule in dict(_unknown_words(plans_of(store).program)).items():
            notice(f"No fact or rule has {what}, so it never holds in: {rule}.{hint}")


def _unknown_words(program: Program) -> Iterator[tuple[tuple[str, str], Rule]]:
    """Each such word with a suggestion, and a rule that has it."""
    rules, nodes = program.terms.rules, program.store.nodes
    given = {term for rule in rules for term in rule.head.arguments}
    atoms = (
        (part, rule)
        for rule in rules
        for part, _ in simple_parts(rule.body)
        if isinstance(part, Atom | PathAtom)
    )
    for atom, rule in atoms:
        if not program.is_known(atom):
            name, arity = atom.relation, len(atom.arguments)
            hint = suggestion(name, set(program.relations.text) - {name})
            yield (f"{name!r} with {arity} argument{'s' * (arity != 1)}", hint), rule
        for name in (t for t in terms_in(atom) if isinstance(t, str) and t not in given):
            if not (nodes.matches(name) or program.relations.matches(name)):
                yield (f"the name {name!r}", ""), rule


def _grounded(terms: Terms) -> Plans:
    """A rule with a variable for its head's relation stands for one rule for each such relation.

    Those may give yet more relations that the variable can stand for, so this goes on till none do.
    """
    general = [rule for rule in terms.rules if isinstance(rule.head, OpenAtom)]
    clauses = dict.fromkeys(Clause(rule, rule) for rule in terms.rules if rule not in general)
    clauses |= dict.fromkeys(_one_place_clauses(terms))
    while True:
        plans, before = Plans(Program(terms, clauses)), len(clauses)
        clauses |= dict.fromkeys(each for rule in general for each in _instances(plans, rule))
        if len(clauses) == before:
            return plans
        if len(clauses) > MOST_INSTANCES + len(terms.rules):
            raise LimitError(f"{listing(general)} stand for more than {MOST_INSTANCES:,} rules.")


def _instances(plans: Plans, rule: Rule) -> Iterator[Clause]:
    """The rule for each way to satisfy the conditions that are about its relations alone."""
    terms, parts = plans.program.terms, [part for part, _ in simple_parts(rule.head & rule.body)]
    relations = {part.relation.name for part in parts if isinstance(part, OpenAtom)}
    guard = And(tuple(c for c in conjuncts(rule.body) if set(variables_in(c)) <= relations))
    names = variables_in(guard, negated=False)
    assert isinstance(rule.head, OpenAtom)
    if rule.head.relation.name not in names:
        raise QueryError(
            f"In the rule {rule}: a condition must say which relations {rule.head.relation} "
            f"stands for, as in symmetric({rule.head.relation})."
        )
    finder = Rule(Atom("", tuple(map(Variable, names))), plans.program.respelt(guard))
    pattern, channels, words = pattern_of_rule(finder, plans.program.predicate_of)
    joins = Joins(Reasoner(terms.store, lambda: plans), query_of_rule(terms, pattern, words))
    rows = joins.solve(joins.start(), pattern.parts, channels)
    for row in zip(*(rows[channel].tolist() for channel in channels), strict=True):
        if min(row) >= terms.store.nodes.hidden:
            chosen = dict(zip(names, map(terms.__getitem__, row), strict=True))
            head = substituted(rule.head, chosen)
            assert isinstance(head, Atom)
            yield Clause(Rule(head, substituted(rule.body, chosen)), rule)


def _one_place_clauses(terms: Terms) -> Iterator[Clause]:
    """What makes `is` mean every one-place predicate, if rules use it and no fact does."""
    parts = (part for rule in terms.rules for part, _ in simple_parts(rule.head & rule.body))
    if IS in terms.store.predicates or all(getattr(part, "relation", "") != IS for part in parts):
        return
    x, heads = Variable("x"), {rule.head.relation for rule in terms.rules}
    for form in terms.store.forms:
        if form.use == "direct" and form.arity == 1:
            short, long = Atom(form.predicate, (x,)), Atom(IS, (x, form.predicate))
            yield Clause(Rule(long, short))
            if IS in heads:
                yield Clause(Rule(short, long))
