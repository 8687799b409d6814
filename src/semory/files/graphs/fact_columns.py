"""Which columns of a table make up a fact or a link."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from semory.core.errors import InputError, listing, notice
from semory.tables.cells import truths_as_digits
from semory.tables.content import Content
from semory.tables.headers import Expected, evidence, heading_key
from semory.tables.roles import NUMBERS, WORDS, Columns, Given, Role, assign
from semory.tables.sources import expected, read_table
from semory.tables.table import Table

_PARTS = "subject", "relation", "object"
_OF = "(id|node|nodeid|name|label|word|entity)?"
_END = "(node|word|entity|item|var)"
_LAYOUTS = [
    dict(zip(headings, _PARTS if len(headings) == 3 else _PARTS[::2], strict=True))
    for headings in (
        ("subject", "object"),
        (f"subject{_OF}", f"object{_OF}"),
        (f"head{_OF}", f"tail{_OF}"),
        ("node1", "relation", "node2"),
        ("node1", "label", "node2"),  # KGTK
        ("startid", "type", "endid"),  # Neo4j
        (f"{_END}1", f"{_END}2"),
        (f"source{_OF}", f"target{_OF}"),
        (f"from{_OF}", f"to{_OF}"),
        ("cue", "response|target"),
        ("s", "p", "o"),
        ("h", "r", "t"),
        ("subject", "property", "value"),
    )
]
"""Headings that go together, best first."""

_SUBJECT = Role(
    "subject",
    f"subject{_OF} head{_OF} source{_OF} from{_OF} src cue startid {_END}1",
    f"s|h|u|subj|start{_OF}|v1|word|stimulus|prime",
)
_OBJECT = Role(
    "object",
    f"object{_OF} tail{_OF} target{_OF} to{_OF} tgt|dst response endid {_END}2",
    f"o|t|v|obj|end{_OF}|v2|dest|destination|associate|neighbou?r",
)
_RELATION = Role(
    "relation",
    f"(relation|predicate){_OF}",
    "p|r|rel|pred|property|attribute (rel(ation(ship)?)?|edge)?typer? "
    "relationship interaction verb kind label key",
    WORDS,
)
_DIRECTION = Role("direction", perhaps="type", cells="(?i)^((un)?directed|mutual)$")
_NAMED = Role("role", None, many=True)
_WEIGHT = Role("weight", cells=NUMBERS)
_STRENGTH = replace(
    _WEIGHT,
    headings="wt (edge|link)weight (forward|assoc.*)?strength fsg count frequency|freq",
    perhaps="fas r123strength r1strength value score similarity|sim|cosine probability|prob w|n|v3",
)
_FRACTION = re.compile(r"0?[.,]\d")
_MANY_FACTS = 100
"""Among more, a first row with a relation of its own is most likely a header."""
_SERIAL = Role("id", "(edge|link|row)?(id|index|key) column1 subject participant")
_LIKE_A_HEADING = re.compile(
    r"^[?:]\w|[a-z](Name|Id|Label)$|(?i:(^|[._])(name|id|label|item|node|term|parent|child)$)"
)


@dataclass(frozen=True)
class FactColumns:
    """What a reader's options say of the columns."""

    given: Given = None
    own: dict[str, str] = field(default_factory=dict)
    """The roles from a list of ends, `weight` and `roles`."""
    links: bool = False
    """Whether a third column of numbers is a weight, and a weight of 0 is no link."""

    @classmethod
    def of(cls, columns: Any, weight: Any, roles: Any = (), links: bool = False) -> "FactColumns":
        """From a reader's options, in which a list may be one text with commas."""
        ends = [] if isinstance(columns, Mapping) else _listed(columns or ())
        if len(ends) not in (0, 2, 3) or len(set(ends)) < len(ends):
            raise InputError(f"columns takes a subject, relation and object, not {listing(ends)}.")
        parts = _PARTS[::2] if len(ends) == 2 else _PARTS
        own = dict.fromkeys(_listed(roles), "role") | dict(zip(ends, parts, strict=False))
        own |= {} if weight is None else {str(weight): "weight"}
        return cls(None if ends else columns or None, own, links)

    def named(self, role: str) -> list[str]:
        """The columns that the options give a role."""
        return [str(k) for k, said in {**(self.given or {}), **self.own}.items() if said == role]

    @property
    def words(self) -> Expected:
        roles = _SUBJECT, _OBJECT, _RELATION, _STRENGTH if self.links else _WEIGHT, Role("value")
        return expected(roles, self.given, self.own)

    def table(self, source: Any) -> Table:
        table = read_table(source, self.words, headless=True, compact=True)
        if not len(table) and (self.links or isinstance(source, Content)):
            raise InputError(f"{table.source} holds no {'links' if self.links else 'facts'}.")
        return table

    def headed(self, table: Table) -> Columns:
        """The roles that the options and the headings give."""
        relation = Role("relation") if "object" in self.own.values() else _RELATION
        for weight in (_STRENGTH,) if self.links else (_WEIGHT, _STRENGTH):
            roles = _SUBJECT, _OBJECT, _DIRECTION, relation, _NAMED, weight
            found = assign(table, roles, self.given, self.own, layouts=_LAYOUTS)
            if found.get("relation"):  # Facts with none are links, which have strengths.
                break
        return found

    def assigned(self, table: Table) -> Columns:
        """Every role. Columns that nothing names are taken in order, where that is safe."""
        found = self.headed(table)
        if table.named and "column 1" in found.rest and table.holds("column 1", NUMBERS):
            found = found.taking("ignore", ["column 1"], inferred=True)  # An index from pandas.
        subject, relation, object_ = map(found.get, _PARTS)
        if not (subject and object_):
            found = self._in_order(found)
        elif not (relation or "object" in self.own.values()):
            found = found.taking("relation", _between(found, subject, object_), inferred=True)
        elif relation and self.links and len(self.own) == 3 and table.holds(object_, NUMBERS):
            found = found.taking("weight", [object_]).taking("object", [relation])
        if table.named and all(table.cells[c].has_nulls() for c in found.all(*_PARTS)):
            nodes = table.blank(found.all(*_PARTS))  # Neo4j exports them in the same table.
            found = replace(found, table=table.without(nodes, "with no subject or object"))
        if self.links and not found.get("weight"):
            _check_unweighted(found)
        found.mention()
        return found

    def _in_order(self, found: Columns) -> Columns:
        table, rest = found.table, found.rest
        unweighted = len(rest) == 3 and not found.all("weight", *_PARTS)
        if unweighted and (self.links or table.named) and table.holds(last := rest[2], NUMBERS):
            found = found.taking("weight", [last]).needing("subject", "object")
            if table.named:
                options = (f"{last}={role}" for role in ("weight", "ignore", "object"))
                raise found.doubt(f"the numbers under {last!r} may not be weights.", *options)
            return found
        typed = len(rest) + len(found.all(*_PARTS)) >= 3
        return found.needing(*(_PARTS if typed else _PARTS[::2]))


def _between(found: Columns, subject: str, object_: str) -> list[str]:
    """The one column of words between subject and object. In Neo4j's files it is a property."""
    if heading_key(subject) == "startid":
        return []
    first, last = sorted(map(found.table.columns.index, (subject, object_)))
    inner = [name for name in found.table.columns[first:last] if name in found.rest]
    return found.table.holding(inner, WORDS) if len(inner) == 1 else []


def check_order(found: Columns) -> None:
    """Question a file whose columns were taken in order, where its cells speak against that."""
    table, ends = found.table, found.all(*_PARTS)
    if found.given.intersection(ends[1:]) or (table.named and not found.inferred):
        return
    if ends[1] == found.get("relation") and not evidence(ends[1:2], [_RELATION]):
        _check_middle(found, ends)
    if not (table.named or found.given) and _stands_apart(table, ends):
        row = [cell or "" for cell in table.row(0)]
        why = f"{listing(row)} may be a header, since no other row has these names."
        others = [cell for cell in row if not evidence([cell], [_RELATION])]
        option = f"{[*others, 'NAME'][0]}=subject"
        lone_relation = len(ends) == 3 and len(table) > _MANY_FACTS
        if others != row or lone_relation or any(map(_LIKE_A_HEADING.search, row)):
            raise found.doubt(why, option, "1=subject")
        notice(f"{table.source}: {why} It was read as data. If it is one, give --column {option}.")


def _check_middle(found: Columns, ends: list[str]) -> None:
    """Relations are few, and are seldom subjects too."""
    table = found.table
    sample = table.sample(*ends).to_list()
    rows = len(sample) // 3
    first, middle, last = (set(sample[at * rows : (at + 1) * rows]) for at in range(3))
    subjects = 2 * len(middle & first) >= len(middle)
    many = len(middle) > max(4 * len(last), rows / 2, 8)
    fractions = len(middle) > 1 and 2 * sum(bool(_FRACTION.match(c or "")) for c in last) >= len(
        last
    )
    weights = fractions or (subjects and table.holding(ends[1:], NUMBERS) == ends[2:])
    if many or weights or (subjects and len(last) < len(middle)):
        why = "the middle column looks more like objects than relations."
        raise found.doubt(why, f"2=object 3={'weight' if weights else 'relation'}", "2=relation")
    if len(middle) > len(last) + 1 and not table.named:
        replace(found, inferred=True).mention()


def _stands_apart(table: Table, ends: list[str]) -> bool:
    """Whether the first row shares no name with the others, though they share some."""
    cells = table.cells[ends[1:] + ends[:1]].get_columns()  # A relation is the likeliest to recur.
    alike = ((each, [c for c in cells if c.dtype == each.dtype]) for each in cells)
    alone = all(sum(c.eq_missing(each[0]).sum() for c in same) == 1 for each, same in alike)
    return alone and table.sample(*ends).is_duplicated().any()


def _check_unweighted(found: Columns) -> None:
    """Stop at a column of numbers that may be the weights: the only one, or one of 0 and 1."""
    table = found.table
    rest = [name for name in found.rest if not _SERIAL.rank(heading_key(name))]
    marks = [name for name in rest if set(truths_as_digits(table.sample(name))) == {"0", "1"}]
    numeric = table.holding(rest, NUMBERS)
    for name in marks or numeric * (len(numeric) == 1):
        why = f"the values under {name!r} may or may not be weights."
        raise found.doubt(why, f"{name}=weight", f"{name}=ignore")


def _listed(names: Any) -> list[str]:
    return [str(name).strip() for name in (names.split(",") if isinstance(names, str) else names)]
