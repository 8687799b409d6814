"""What a name is worth in a comparison: a number, a date, or just its text."""

import re
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

NAME, NUMBER, DATE, UNCLEAR = range(4)
"""The sorts of value. `UNCLEAR` is for such as 3/4/1990 and 1,200, which read in two ways."""
SORTS = ("name", "number", "date")

NUMBER_FORM = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?"
OTHER_FORMS = r'^"|^[+-]?[0-9]+[-/.,][0-9]|^([0-9]{1,2} [A-Za-z]+|[A-Za-z]+ [0-9]{1,2},?) [0-9]{4}$'
"""Finds every name that is more than text, and is not a plain number."""

_IS_NUMBER = re.compile(NUMBER_FORM).fullmatch
_LITERAL = re.compile(r'"(.*)"(?:\^\^\S+|@[\w-]+)?', re.DOTALL).fullmatch
_YEAR_FIRST = re.compile(
    r"(\+?[0-9]{4}|-[0-9]{4,11})([-/])([0-9]{2}|[0-9](?=\2))(?:\2([0-9]{1,2})(?:[T ]([0-9:.]+))?)?"
    r"(Z|[+-][0-9]{2}:[0-9]{2})?"
).fullmatch
_IN_WORDS = re.compile(
    r"(?:([0-9]{1,2}) ([a-z]{3,})|([a-z]{3,}) ([0-9]{1,2}),?) ([0-9]{4})"
).fullmatch
_UNCLEAR = re.compile(
    r"[0-9]{1,2}([-/.])[0-9]{1,2}\1[0-9]{4}|([0-9]+/){2}[0-9]+|[+-]?[0-9.]+,[0-9,.]+"
).fullmatch
_SECONDS_IN_400_YEARS = 146_097 * 86_400
_MONTHS = "january february march april may june july august september october november december"


class Value(NamedTuple):
    sort: int
    magnitude: Decimal | str
    """A number, a date's seconds since 1970, or text."""


def value_of(name: str) -> Value:
    """The value of a name, or of an RDF literal that is spelt in full.

    >>> value_of("007") == value_of('"7.0"^^<http://www.w3.org/2001/XMLSchema#decimal>')
    True
    >>> value_of("1990-05-03") == value_of("3 May 1990")
    True
    """
    if literal := _LITERAL(name):
        name = literal[1]
    if _IS_NUMBER(name):
        return Value(NUMBER, Decimal(name))
    if (seconds := _seconds(name)) is not None:
        return Value(DATE, seconds)
    return Value(UNCLEAR if _UNCLEAR(name) else NAME, name)


def _seconds(text: str) -> Decimal | None:
    """A date's seconds since 1970. One without a day or a time is the moment at which it begins."""
    if found := _YEAR_FIRST(text):
        year, _, month, day, time, zone = found.groups()
    elif found := _IN_WORDS(text.lower()):
        word, day, year, time, zone = found[2] or found[3], found[1] or found[4], found[5], "", ""
        month = next((n for n, m in enumerate(_MONTHS.split(), 1) if m.startswith(word)), 0)
    else:
        return None
    # `datetime` has no year before 1, but the calendar repeats every 400 years.
    periods, rest = divmod(int(year) - 2000, 400)
    try:
        moment = datetime.fromisoformat(
            f"{2000 + rest}-{month:0>2}-{day or 1:0>2}T{time or '00'}{zone or 'Z'}"
        )
    except ValueError:
        return None
    return Decimal(repr(moment.timestamp())) + periods * _SECONDS_IN_400_YEARS
