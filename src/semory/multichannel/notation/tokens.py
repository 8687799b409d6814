"""The words and signs of the notation, and the names that they spell."""

import re

from semory.multichannel.notation.syntax import BARE, ESCAPES, KEYWORDS, NOT_TEXT, OPERATORS, STEPS

# Before a comma, a closing bracket or `=`, a keyword is a name like any other.
_KEYWORD = rf'(?i:{"|".join(KEYWORDS)})(?![^\s("“])(?!\s*+[,)=])'
_STOP = r"\.(?=\s*+(?:$|[^\s(),=]))(?!\S)"
_QUOTED = rf'"(?:[^"\\\n{NOT_TEXT}]++|\\[^\n{NOT_TEXT}])*+"|“[^“”\n{NOT_TEXT}]*+”'
_SPACED_OPERATOR = r"[<>!]=?\s++[^\s(),=#]"
_NAME = (
    rf"(?:{_QUOTED})(?:[+*](?=\s*+\())?"
    rf'|(?<![^\s(),="”<>])(?!{_KEYWORD}|{_STOP}|{_SPACED_OPERATOR}|(?<=[<>])[<>]){BARE}'
)
_SPACE = r"(?:\s++|#[^\n]*+)*+"
_OPERATOR = "|".join(OPERATORS)
_OTHER = rf"(?P<name>{_NAME})|(?P<variable>\?\w+)|(?P<sign>{_KEYWORD}|{_OPERATOR}|\S)|(?P<end>\Z)"
TOKEN = re.compile(f"{_SPACE}(?:{_OTHER})").match
TOKEN_AFTER_VARIABLE = re.compile(f"{_SPACE}(?:(?P<operator>{_OPERATOR})|{_OTHER})").match
_SPLIT = re.compile(rf"(?=[^\s(),=?])({_NAME})").split  # The lookahead only saves time.
_LOOKS_LIKE_A_NAME = re.compile(rf"\w\s++(?=[<>!])(?!{_SPACED_OPERATOR})").search
"""Finds the operator in `?y >1990`, which only the variable before it tells from a name."""
_BEFORE_OPERATOR = re.compile(rf"({_QUOTED})|(\?\w++)\s++(?=[<>!])")


def split_at_names(text: str) -> tuple[tuple[str, ...], list[str]]:
    """The text between the names of a query, and its names as written."""
    if ("<" in text or ">" in text or "!" in text) and _LOOKS_LIKE_A_NAME(text):
        text = _BEFORE_OPERATOR.sub(lambda found: found[1] or found[2], text)
    pieces = _SPLIT(text)
    return tuple(pieces[::2]), pieces[1::2]


def unquote(written: str) -> str:
    """The name that a token spells."""
    if written[0] not in '"“':
        return written
    quoted, steps = split_steps(written)
    if written[0] == "“":
        return quoted[1:-1] + steps
    return re.sub(r"\\(.)", lambda found: ESCAPES.get(found[1], found[0]), quoted[1:-1]) + steps


def split_steps(written: str) -> tuple[str, str]:
    """A relation's token without the `+` or `*` that makes it a path, and that sign if any."""
    if len(written) > 1 and written.endswith(STEPS):
        return written[:-1], written[-1]
    return written, ""


def operand(written: str) -> str:
    """The name that a token of a comparison spells. A full stop after it ends the sentence."""
    return unquote(written.removesuffix(".") or written)
