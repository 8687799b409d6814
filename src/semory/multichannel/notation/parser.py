"""Read queries and facts from text.

query  = either {"," either}
either = both {"or" both}
both   = unit {"and" unit}
unit   = "not" unit | "(" query ")" | atom
atom   = name "(" [name "="] term {"," [name "="] term} ")"
term   = variable | name | atom
facts  = {atom ["=" weight] ["." | ","]}
"""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

from semory.core.errors import LimitError, QueryError
from semory.multichannel.notation.syntax import (
    BARE,
    ESCAPES,
    KEYWORDS,
    NOT_TEXT,
    And,
    Atom,
    Fact,
    Formula,
    Not,
    Or,
    Term,
    Variable,
)

LONGEST_QUERY = 100_000
DEEPEST = 30
_LONGEST_UNCHECKED = 1_000

# Before a comma, a closing bracket or `=`, a keyword is a name like any other.
_KEYWORD = rf'(?i:{"|".join(KEYWORDS)})(?![^\s("“])(?!\s*+[,)=])'
_STOP = r"\.(?=\s*+(?:$|[^\s(),=]))(?!\S)"
_QUOTED = rf'"(?:[^"\\\n{NOT_TEXT}]++|\\[^\n{NOT_TEXT}])*+"|“[^“”\n{NOT_TEXT}]*+”'
_NAME = rf'{_QUOTED}|(?<![^\s(),="”])(?!{_KEYWORD}|{_STOP}){BARE}'
_TOKEN = re.compile(
    rf"(?:\s++|#[^\n]*+)*+"
    rf"(?:(?P<name>{_NAME})|(?P<variable>\?\w+)|(?P<sign>{_KEYWORD}|\S)|(?P<end>\Z))"
)
_SPLIT = re.compile(f"({_NAME})").split


def parse_query(text: str) -> Formula:
    """The formula that a query spells. A syntax error points at its place."""
    if len(text) > LONGEST_QUERY:
        raise LimitError(f"A query may have {LONGEST_QUERY:,} characters, not {len(text):,}.")
    parser = _Parser(text, variables=True)
    formula = parser.query()
    parser.take(".")
    if parser.kind != "end":
        parser.fail("Expected a comma, 'or' or the end of the query")
    return formula


def parse_facts(text: str, source: str = "") -> list[Fact]:
    """The facts in some text, such as `dog(rex)` and `likes(rex, bones) = 0.9`."""
    parser, facts = _Parser(text, variables=False, source=source), []
    while parser.kind != "end":
        facts.append(parser.fact())
    return facts


def outline(text: str) -> tuple[tuple[str, ...], list[str]]:
    """Split a query into the text between its names, and its names as written.

    Queries with the same text between their names have the same shape, which is parsed once.
    """
    if len(text) > _LONGEST_UNCHECKED:
        parse_query(text)  # Splitting would start again at each quote of one that is never closed.
    pieces = _SPLIT(text)
    return tuple(pieces[::2]), pieces[1::2]


def unquote(written: str) -> str:
    """The name that a token spells."""
    if written[0] == '"':
        return re.sub(r"\\(.)", lambda found: ESCAPES.get(found[1], found[0]), written[1:-1])
    return written[1:-1] if written[0] == "“" else written


class _Parser:
    def __init__(self, text: str, variables: bool, source: str = "") -> None:
        self.text, self.variables, self.source = text, variables, source
        self.tokens = _TOKEN.finditer(text)
        self.depth = 0
        self.word = ""
        self.advance()

    def advance(self) -> str:
        """Move to the next token, and return the one that was passed."""
        passed, token = self.word, next(self.tokens)
        self.kind = str(token.lastgroup)
        self.word, self.place = token[self.kind], token.start(self.kind)
        return passed

    def take(self, sign: str) -> bool:
        found = self.kind == "sign" and self.word.lower() == sign
        if found:
            self.advance()
        return found

    def query(self) -> Formula:
        return self._joined(self._either, ",", And)

    def fact(self) -> Fact:
        fact = Fact(self._atom(self._name("a fact, such as dog(rex)")))
        if self.take("="):
            fact = Fact(fact.atom, self._weight())
        if not self.take("."):
            self.take(",")
        return fact

    def fail(self, problem: str, place: int | None = None) -> NoReturn:
        place = self.place if place is None else place
        begin = self.text.rfind("\n", 0, place) + 1
        before = self.text[max(begin, place - 60) : place].replace("\t", " ")
        after = self.text[place : place + 40].partition("\n")[0].rstrip()
        where = f"column {place - begin + 1}"
        if self.source or "\n" in self.text:
            line = self.text.count("\n", 0, place) + 1
            where = f"{self.source} line {line}, {where}".lstrip()
        raise QueryError(f"{problem} ({where}):\n  {before}{after}\n  {' ' * len(before)}^")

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
            return self._atom(self._name("a condition, such as loves(tony, ?who)"))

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
            if not self.variables:
                self.fail("A fact cannot hold a variable")
            return Variable(self.advance()[1:])
        name = self._name("a name or a ?variable" if self.variables else "a name")
        if self.word != "(":
            return name
        with self._deeper():
            return self._atom(name)

    def _name(self, wanted: str) -> str:
        if self.kind != "name":
            self._expected(wanted)
        name = unquote(self.word)
        if not name:
            self.fail("A name cannot be empty")
        self.advance()
        return name if self.variables else unicodedata.normalize("NFC", name)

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
