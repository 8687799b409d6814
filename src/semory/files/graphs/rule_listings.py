"""Rules from what `semory rules` prints, as a table, CSV or JSON."""

import os
import re

from semory.core.errors import notice
from semory.multichannel.notation.parser import parse_statements
from semory.multichannel.notation.syntax import Rule
from semory.tables.content import Content
from semory.tables.sources import read_table

_ALIGNED = re.compile(rb"\s*relation  +rule  +strength  ").match
_TABLE = re.compile(
    rb'\s*relation[,;\t]rule[,;\t]strength\b|[\s\[]*\{\s*"relation":.*?,\s*"rule":'
).match
_ROW = re.compile(r"^.*?  +(\S.*\) if .*\))(?: +[-+.\de]+)+ *$", re.MULTILINE)


def rules_in_listing(content: Content) -> tuple[Rule, ...]:
    """The rules of such a listing. Any other file has none."""
    head = content.head[:1_000]
    if _ALIGNED(head):
        lines = ["", "", *_ROW.sub(r"\1", content.text()).strip().split("\n")[2:]]
    elif _TABLE(head):
        lines = ["", *read_table(content).text("rule")]
    else:
        return ()
    notice(f"The rules of {content.path} are taken as certain, whatever their strengths.")
    return tuple(parse_statements("\n".join(lines), os.fspath(content.path))[1])
