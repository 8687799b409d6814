"""Read queries, facts and rules from text.

query  = either {"," either}
either = both {"or" both}
both   = unit {"and" unit}
unit   = "not" unit | "(" query ")" | atom | path | open | comparison
atom   = name "(" [name "="] term {"," [name "="] term} ")"
path   = name ("+" | "*") "(" term "," term ")"
open   = variable "(" term ["," term] ")"
comparison = (variable | name) operator (variable | name) {operator (variable | name)}
term   = variable | name | atom
facts  = {atom ["=" weight] ["." | ","] | (atom | open) "if" query ["."]}
"""

import math
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

from semory.core.errors import LimitError, QueryError
from semory.multichannel.notation.syntax import (
    KEYWORDS,
    OPERATORS,
    STEPS,
    And,
    Atom,
    Comparison,
    Fact,
    Formula,
    Not,
    OpenAtom,
    Or,
    PathAtom,
    Rule,
    Term,
    Variable,
    terms_in,
)
from semory.multichannel.notation.tokens import (
    TOKEN,
    TOKEN_AFTER_VARIABLE,
    operand,
    split_at_names,
    split_steps,
    unquote,
)

LONGEST_QUERY = 100_000
DEEPEST = 30
_LONGEST_UNCHECKED = 1_000


def parse_query(text: str) -> Formula:
    """The formula that a query spells. A syntax error points at its place."""
    if len(text) > LONGEST_QUERY:
        raise LimitError(f"A query may have {LONGEST_QUERY:,} characters, not {len(text):,}.")
    parser = _Parser(text, stored=False)
    formula = parser.query()
    parser.take(".")
    if parser.kind != "end":
        parser.fail("Expected a comma, 'or' or the end of the query")
    return formula


def parse_facts(text: str, source: str = "") -> list[Fact]:
    """The facts in some text, such as `dog(rex)` and `likes(rex, bones) = 0.9`."""
    facts, rules = parse_statements(text, source)
    if rules:
        raise QueryError(f"Expected facts, and not the rule {rules[0]}.")
    return facts


def parse_statements(text: str, source: str = "") -> tuple[list[Fact], list[Rule]]:
    """The facts in some text, and its rules, such as `animal(?x) if dog(?x)`."""
    parser, facts, rules = _Parser(text, stored=True, source=source), [], []
    while parser.kind != "end":
        statement = parser.statement()
        if isinstance(statement, Fact):
            facts.append(statement)
        else:
            rules.append(statement)
    return facts, rules


def outline(text: str) -> tuple[tuple[str, ...], list[str]]:
    """Split a query into the text between its names, and its names as written.

    Queries with the same text between their names have the same shape, which is parsed once.
    """
    if len(text) > _LONGEST_UNCHECKED:
        parse_query(text)  # Splitting would start again at each quote of one that is never closed.
    return split_at_names(text)


class _Parser:
    def __init__(self, text: str, stored: bool, source: str = "") -> None:
        self.text, self.stored, self.source = text, stored, source
        self.depth = self.end = 0
        self.kind = self.word = ""
        self.first_variable: int | None = None
        self.advance()

    def advance(self) -> str:
        """Move to the next token, and return the one that was passed."""
        read = TOKEN_AFTER_VARIABLE if self.kind == "variable" else TOKEN
        passed, token = self.word, read(self.text, self.end)
        assert token
        self.kind = str(token.lastgroup)
        self.word, (self.place, self.end) = token[self.kind], token.span(self.kind)
        return passed

    def take(self, sign: str) -> bool:
        found = self.kind == "sign" and self.word.lower() == sign
        if found:
            self.advance()
        return found

    def query(self) -> Formula:
        return self._joined(self._either, ",", And)

    def statement(self) -> Fact | Rule:
        place, written, self.first_variable = self.place, self.word, None
        if self.kind == "variable":
            head: Atom | OpenAtom = self._open_atom(self._variable())
        else:
            head = self._atom(self._name("a fact, such as dog(rex)"))
        is_open = self.first_variable is not None
        if self.word.lower() == "if" and (is_open or not self.text.startswith("(", self.end)):
            return self._rule(head, place, split_steps(written)[1])
        if is_open or isinstance(head, OpenAtom):
            self.fail("A fact cannot hold a variable. A rule needs 'if'", self.first_variable)
        fact = Fact(head)
        if self.take("="):
            fact = Fact(fact.atom, self._weight())
        if not self.take("."):
            self.take(",")
        return fact

    def fail(self, problem: str, place: int | None = None) -> NoReturn:
        if place is None and self.text.startswith(('"^^', '"@'), max(self.place - 1, 0)):
            problem = "Write a literal without its datatype or language"
        place = self.place if place is None else place
        begin = self.text.rfind("\n", 0, place) + 1
        before = self.text[max(begin, place - 60) : place].replace("\t", " ")
        after = self.text[place : place + 40].partition("\n")[0].rstrip()
        where = f"column {place - begin + 1}"
        if self.source or "\n" in self.text:
            line = self.text.count("\n", 0, place) + 1
            where = f"{self.source} line {line}, {where}".lstrip()
        raise QueryError(f"{problem} ({where}):\n  {before}{after}\n  {' ' * len(before)}^")

    def _rule(self, head: Atom | OpenAtom, place: int, steps: str) -> Rule:
        roles = isinstance(head, Atom) and head.roles
        if roles or any(isinstance(term, Atom) for term in head.arguments):
            self.fail("The head of a rule cannot hold a named role or a nested proposition", place)
        if Variable("_") in terms_in(head):
            self.fail("The head of a rule cannot hold ?_", place)
        if steps and len(head.arguments) == 2:
            self.fail("The head of a rule cannot be a path", place)
        self.advance()
        rule = Rule(head, self.query())
        self.take(".")
        return rule

    def _either(self) -> Formula:
        return self._joined(lambda: self._joined(self._unit, "and", And), "or", Or)

    def _joined(self, read: Callable[[], Formula], sign: str, kind: type[And | Or]) -> Formula:
        parts = [read()]
        while self.take(sign):
            parts.append(read())
        flat = (
            each for part in parts for each in (part.parts if isinstance(part, kind) else [part])
        )
        return kind(tuple(flat)) if len(parts) > 1 else parts[0]

    def _unit(self) -> Formula:
        with self._deeper():
            if self.take("not"):
                return Not(self._unit())
            if self.take("("):
                inner = self.query()
                self._close()
                return inner
            return self._simple()

    def _simple(self) -> Formula:
        place = self.place
        if self.kind == "variable":
            variable = self._variable()
            if self.word in STEPS:
                self.fail("A path needs the name of its relation, and not a variable", place)
            return self._open_atom(variable) if self.word == "(" else self._compared(variable)
        stem, steps = split_steps(self.word)
        name = self._name("a condition, such as loves(tony, ?who)")
        if self.word in OPERATORS:
            return self._compared(name)
        atom = self._atom(name)
        if steps and len(atom.arguments) == 2 and not atom.roles:
            return PathAtom(self._kept(unquote(stem)), steps, atom.arguments)
        return atom

    def _open_atom(self, relation: Variable) -> OpenAtom:
        place, atom = self.place, self._atom(str(relation))
        if atom.roles or len(atom.arguments) > 2:
            self.fail("A variable may stand for a relation of one or two plain arguments", place)
        return OpenAtom(relation, atom.arguments)

    def _compared(self, left: str | Variable) -> Formula:
        """One comparison, or a run of them such as `1990 <= ?y < 2000`."""
        parts: list[Formula] = []
        while not parts or self.word in OPERATORS:
            if self.word not in OPERATORS:
                self.fail(f"Expected '(' or a comparison after {left}, such as {left} >= 1990")
            place, operator, written = self.place, self.advance(), self.word
            if operator + written in ("==", "<>", "=<", "=>"):
                self.fail(f"A comparison is one of {' '.join(OPERATORS)}", place)
            right: str | Variable
            if self.kind == "variable":
                right = self._variable()
            else:
                self._name("a number, a date, a name or a ?variable")
                right = self._kept(operand(written))
            if isinstance(left, str) and isinstance(right, str):
                self.fail("A comparison needs a ?variable", place)
            parts.append(Comparison(operator, (left, right)))
            left = right
        return And(tuple(parts)) if len(parts) > 1 else parts[0]

    def _atom(self, relation: str) -> Atom:
        if not self.take("("):
            self._expected(f"'(' after {relation!r}")
        arguments: list[Term] = []
        roles: dict[str, Term] = {}
        while not (arguments or roles) or self.take(","):
            place, term = self.place, self._term()
            if isinstance(term, str) and self.take("="):
                if term in roles:
                    self.fail(f"The role {term!r} is given twice", place)
                roles[term] = self._term()
            elif roles:
                self.fail("Plain arguments go before named roles", place)
            else:
                arguments.append(term)
        self._close()
        return Atom(relation, tuple(arguments), tuple(sorted(roles.items())))

    def _term(self) -> Term:
        if self.kind == "variable":
            return self._variable()
        name = self._name("a name" if self.stored else "a name or a ?variable")
        if self.word != "(":
            return name
        with self._deeper():
            return self._atom(name)

    def _variable(self) -> Variable:
        if self.first_variable is None:
            self.first_variable = self.place
        return Variable(self.advance()[1:])

    def _name(self, wanted: str) -> str:
        if self.kind != "name":
            self._expected(wanted)
        name = unquote(self.word)
        if not name:
            self.fail("A name cannot be empty")
        self.advance()
        return self._kept(name)

    def _kept(self, name: str) -> str:
        return unicodedata.normalize("NFC", name) if self.stored else name

    def _weight(self) -> float:
        try:
            weight = float(self.word.removesuffix("."))
        except ValueError:
            weight = math.nan
        if not 0 < weight < math.inf:
            self.fail("A weight is a number above 0, such as 0.5")
        self.advance()
        return weight

    def _close(self) -> None:
        if not self.take(")"):
            self._expected("a comma or ')'")

    def _expected(self, wanted: str) -> NoReturn:
        if self.word in ('"', "“"):
            self.fail("This quote is never closed")
        spaced = self.kind == "name" or self.word.lower() in KEYWORDS
        hint = ". Names with spaces or punctuation go in double quotes" if spaced else ""
        self.fail(f"Expected {wanted}{hint}")

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        self.depth += 1
        if self.depth > DEEPEST:
            self.fail(f"Nesting may be {DEEPEST} deep at most")
        yield
        self.depth -= 1
