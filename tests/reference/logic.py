"""Queries answered the slow way: by SQLite, and by trying every binding."""

import itertools
import sqlite3

from semory.multichannel.notation.syntax import And, Atom, Not, Or, Variable, conjuncts, disjuncts


def database(triples):
    """An SQLite table of facts, indexed both ways."""
    connection = sqlite3.connect(":memory:")
    connection.execute("create table fact (s, r, o, primary key (r, s, o)) without rowid")
    connection.executemany("insert or ignore into fact values (?, ?, ?)", triples)
    connection.executescript("create index back on fact (r, o, s); analyze")
    return connection


def sql_answers(connection, formula, find):
    """The set of rows that SQL gives for a formula of two-place atoms."""
    numbers, rows = itertools.count(), set()
    for way in alternatives(formula):
        body, columns = _join(way, {}, numbers)
        wanted = ", ".join(columns[name] for name in find) or "1"
        rows |= {row[: len(find)] for row in connection.execute(f"select distinct {wanted} {body}")}
    return rows


def alternatives(formula):
    """The formula as alternatives, each a list of atoms and negations."""
    if isinstance(formula, Or):
        return [way for part in formula.parts for way in alternatives(part)]
    if isinstance(formula, And):
        ways = itertools.product(*map(alternatives, formula.parts))
        return [list(itertools.chain(*way)) for way in ways]
    return [[formula]]


def _join(way, outer, numbers):
    columns, tables, tests = dict(outer), [], ["1"]
    for atom in (part for part in way if isinstance(part, Atom)):
        table = f"f{next(numbers)}"
        tables.append(f"fact {table}")
        tests.append(f"{table}.r = '{atom.relation}'")
        for column, term in zip((f"{table}.s", f"{table}.o"), atom.arguments, strict=True):
            value = (
                columns.setdefault(term.name, column) if isinstance(term, Variable) else f"'{term}'"
            )
            tests.append(f"{column} = {value}")
    for negation in (part for part in way if isinstance(part, Not)):
        inner = (_join(each, columns, numbers)[0] for each in alternatives(negation.part))
        tests += [f"not exists (select 1 {body})" for body in inner]
    source = f"from {', '.join(tables)}" if tables else ""
    return f"{source} where {' and '.join(tests)}", columns


def variables(formula, negated=True):
    """The names of a formula's variables, with or without those under a `not`."""
    if isinstance(formula, Atom):
        return {term.name for term in formula.arguments if isinstance(term, Variable)}
    if isinstance(formula, Not):
        return variables(formula.part) if negated else set()
    return set().union(*(variables(part, negated) for part in formula.parts))


def brute_met(facts, nodes, formula, answer):
    """An answer's `met`, from its definition. Facts are tuples of a relation and its arguments."""
    shared = variables(formula, negated=False)
    choices = [(None, *disjuncts(condition)) for condition in conjuncts(formula)]
    best = 0
    for binding in _bindings(shared - answer.keys(), nodes, answer):
        true = [
            [w for w in ways if w is None or _true(w, binding, facts, nodes)] for ways in choices
        ]
        for chosen in itertools.product(*true):
            chosen = [way for way in chosen if way is not None]
            bound = set().union(*(variables(way, negated=False) for way in chosen))
            whole = all(variables(way) & shared <= bound for way in chosen)
            if len(chosen) == len(choices) or (whole and answer.keys() <= _linked(chosen)):
                best = max(best, len(chosen))
    return best


def _bindings(names, nodes, given):
    for values in itertools.product(nodes, repeat=len(names)):
        yield given | dict(zip(names, values, strict=True))


def _true(formula, binding, facts, nodes):
    if isinstance(formula, Atom):
        terms = (binding[t.name] if isinstance(t, Variable) else t for t in formula.arguments)
        return (formula.relation, *terms) in facts
    if isinstance(formula, Not):
        private = variables(formula.part, negated=False) - binding.keys()
        return not any(
            _true(formula.part, b, facts, nodes) for b in _bindings(private, nodes, binding)
        )
    every = all if isinstance(formula, And) else any
    return every(_true(part, binding, facts, nodes) for part in formula.parts)


def _linked(ways):
    """The variables that positive atoms tie to a constant. A one-place predicate is a constant."""
    atoms = [part for way in ways for part in conjuncts(way) if isinstance(part, Atom)]
    reached = set()
    for _, atom in itertools.product(atoms, atoms):
        named = len(atom.arguments) == 1 or any(isinstance(t, str) for t in atom.arguments)
        if named or variables(atom) & reached:
            reached |= variables(atom)
    return reached
