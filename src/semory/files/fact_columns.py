"""Which columns of a table make up a fact or a link."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from semory.core.errors import InputError, listing, notice
from semory.tables.content import Content
from semory.tables.headers import Expected, heading_key
from semory.tables.roles import NUMBERS, WORDS, Columns, Given, Role, assign
from semory.tables.sources import expected, read_table
from semory.tables.table import Table

_OF = "(id|node|nodeid|name|label|word|entity)?"
_END = "(node|word|entity|item|var)"
_SUBJECT = Role(
    "subject",
    f"subject{_OF} head{_OF} source{_OF} from{_OF} src cue startid {_END}1",
    f"s|h|u|subj|start{_OF}|v1",
)
_OBJECT = Role(
    "object",
    f"object{_OF} tail{_OF} target{_OF} to{_OF} tgt|dst response endid {_END}2",
    f"o|t|v|obj|end{_OF}|v2|dest|destination",
)
_RELATION = Role(
    "relation",
    f"(relation|predicate){_OF}",
    "p|r|rel|pred|property|relationship (rel(ation(ship)?)?|edge)?typer? interaction label",
)
_DIRECTION = Role("direction", perhaps="type", cells="(?i)^((un)?directed|mutual)$")
_NAMED = Role("role", many=True)
_WEIGHT = Role("weight", cells=NUMBERS)
_STRENGTH = replace(
    _WEIGHT,
    headings="wt (edge|link)weight (forward|assoc.*)?strength fsg count frequency|freq",
    perhaps="fas r123strength r1strength value score similarity|sim|cosine probability|prob w|n|v3",
)
_SERIAL = Role("id", "(edge|link|row)?(id|index|key) column1")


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
        if ends and (len(ends) not in (2, 3) or len(set(ends)) < len(ends)):
            raise InputError(
                f"columns takes the subject, relation and object, not {listing(ends)}."
            )
        parts = ("subject", "relation", "object")[:: 1 + (len(ends) == 2)]
        own = dict.fromkeys(_listed(roles), "role") | dict(zip(ends, parts, strict=False))
        own |= {} if weight is None else {str(weight): "weight"}
        return cls(None if ends else columns or None, own, links)

    def named(self, role: str) -> list[str]:
        """The columns that the options give a role."""
        return [str(k) for k, said in {**(self.given or {}), **self.own}.items() if said == role]

    @property
    def words(self) -> Expected:
        return expected(
            (_SUBJECT, _OBJECT, _RELATION, _STRENGTH if self.links else _WEIGHT),
            self.given,
            self.own,
        )

    def table(self, source: Any) -> Table:
        table = read_table(source, self.words, headless=True, compact=True)
        if not len(table) and (self.links or isinstance(source, Content)):
            raise InputError(f"{table.source} holds no {'links' if self.links else 'facts'}.")
        return table

    def headed(self, table: Table) -> Columns:
        """The roles that the options and the headings give."""
        relation = Role("relation") if "object" in self.own.values() else _RELATION
        roles = _SUBJECT, _OBJECT, _DIRECTION, relation, _NAMED
        found = assign(table, (*roles, _WEIGHT), self.given, self.own)
        name = found.get("relation")
        weak = name not in found.given and not _RELATION.rank(heading_key(name or ""))
        if name and weak and (table.cells[name].has_nulls() or not table.holds(name, WORDS)):
            name, roles = None, (_SUBJECT, _OBJECT, _DIRECTION, Role("relation"), _NAMED)
        weight = _STRENGTH if self.links or not name else _WEIGHT
        return assign(table, (*roles, weight), self.given, self.own)

    def assigned(self, table: Table) -> Columns:
        """Every role. Columns that nothing names are taken in order, where that is safe."""
        found = self.headed(table)
        if table.named and table.holds(table.columns[0], NUMBERS) and "column 1" in found.rest:
            found = found.taking("ignore", ["column 1"], inferred=True)  # An index from pandas.
        ends = [found.get(role) for role in ("subject", "relation", "object")]
        if (
            self.links
            and len(self.own) == 3
            and all(ends)
            and table.holds(found["object"], NUMBERS)
        ):
            found = found.taking("weight", [found["object"]]).taking("object", [found["relation"]])
        elif not (ends[0] and ends[2]):
            found = self._in_order(found)
        elif not ends[1] and not self.own and heading_key(ends[0]) in ("subject", "head"):
            found = found.needing(*["relation"] * bool(table.holding(found.rest, WORDS)))
        if self.links and not found.get("weight"):
            _check_unweighted(found)
        found.mention()
        return found

    def _in_order(self, found: Columns) -> Columns:
        table, rest = found.table, found.rest
        lacking = [role for role in ("subject", "relation", "object") if not found.get(role)]
        if len(rest) == 3 and not found.get("weight") and table.holds(rest[2], NUMBERS):
            if table.named:
                as_links = found.taking("weight", rest[2:]).needing("subject", "object")
                why = f"the numbers under {rest[2]!r} may not be weights."
                raise as_links.doubt(
                    why, *(f"{rest[2]}={r}" for r in ("weight", "ignore", "object"))
                )
            if self.links:
                return found.taking("weight", rest[2:]).needing("subject", "object")
        typed = len(rest) == len(lacking) and (len(rest) == 3 or "relation" not in lacking)
        typed |= len(rest) == len(lacking) and not table.named
        return found.needing(*(role for role in lacking if typed or role != "relation"))


def check_order(found: Columns) -> None:
    """Question a file whose columns were taken in order, where its cells speak against that."""
    table, ends = found.table, found.all("subject", "relation", "object")
    if found.given.intersection(ends[1:]) or (table.named and not found.inferred):
        return
    if len(ends) == 3 and ends[1] == found["relation"] and not _RELATION.rank(heading_key(ends[1])):
        first, middle, last = (table.sample(name).drop_nulls().unique() for name in ends)
        among = 2 * middle.is_in(first.implode()).sum() >= len(middle)
        varied = len(middle) > max(4 * len(last), min(len(table), 1_000) / 3, 8)
        weights = table.holding(ends[1:], NUMBERS) == ends[2:] or last.str.contains(r"^0[.,]").any()
        if varied or (among and (weights or len(last) < len(middle))):
            raise found.doubt(
                "the middle column looks more like objects than relations.",
                f"2=object 3={'weight' if weights else 'relation'}",
                "2=relation",
            )
    if not table.named and not found.given and _stands_apart(table, ends):
        cells = table.first_row()
        notice(
            f"{table.where(0)}: read {listing(cells)} as data, though no other row has the names. "
            f"If they are a header, give --column {cells[0]}=subject."
        )


def _stands_apart(table: Table, ends: Sequence[str]) -> bool:
    """Whether the first row shares no name with the others, though they share some."""
    cells = [
        table.cells[name] for name in ends if table.cells[name].dtype == table.cells[ends[0]].dtype
    ]
    for first in (each[0] for each in cells):
        if first is None or sum(int((each == first).sum()) for each in cells) > 1:
            return False
    samples = [table.sample(name) for name in ends]
    shared = samples[0].clone().extend(samples[-1]).is_duplicated().any()
    return shared or samples[1].is_duplicated().any()


def _check_unweighted(found: Columns) -> None:
    """Stop at a column of numbers that may be the weights: the only one, or one of 0 and 1."""
    table = found.table
    numeric = [c for c in table.holding(found.rest, NUMBERS) if not _SERIAL.rank(heading_key(c))]
    marks = [c for c in numeric if set(table.sample(c)) == {"0", "1"}]
    for name in marks or numeric * (len(numeric) == 1):
        why = f"the numbers under {name!r} may or may not be weights."
        raise found.doubt(why, f"{name}=weight", f"{name}=ignore")


def _listed(names: Any) -> list[str]:
    return [str(name).strip() for name in (names.split(",") if isinstance(names, str) else names)]
