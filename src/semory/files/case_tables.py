"""Tables of cases as numbers: which columns are measurements, values or names."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from semory.cases.case_memory import CaseSettings
from semory.cases.columns import Column
from semory.cases.stored_cases import StoredCases
from semory.core.arrays import F64, Mask
from semory.core.errors import InputError, listing, notice, suggestion
from semory.core.text import number_text
from semory.files.spelling import commonest_spellings, near_pairs
from semory.tables.cells import NUMBERS, not_given, parse_numbers
from semory.tables.headers import folded, heading_key
from semory.tables.numbering import compacted_frame
from semory.tables.roles import Columns, Role
from semory.tables.sources import read_table
from semory.tables.table import Table

MOST_NUMBERED_ANSWERS = 10
"""A column to predict that has more distinct numbers than this is a measurement."""

ROLES = Role("category", None, many=True), Role("number", None, many=True)

_ID = Role("id", "(record|case|row|subj(ect)?|participant|patient|response)(id|no|nr|number)")
_MOSTLY = 0.9
_FEW_NUMBERS = 10
_MOST_CODES = 30
_WORD = r"(?i)\w{3}|^([ynmft]|no|ok)$"
_MOST_COMPARED = 2_000


def stored_cases(source: Any, settings: CaseSettings) -> StoredCases:
    """The cases in a table, a frame or rows."""
    if not isinstance(source, Columns):
        source = Columns(read_table(source, [settings.predict]), ROLES, {})
    table, roles = source.table, dict(source.role_of)
    for role, words in ("category", settings.categorical), ("ignore", settings.ignore):
        roles |= {table.column(word, places=True): role for word in words}
    predict = table.column(settings.predict, places=True)
    table = _answered(table, predict)
    others = [c for c in table.columns if c != predict]
    used = sorted((c for c in others if roles.get(c) != "ignore"), key=folded)
    if not used:
        raise InputError(f"{table.source} has no column to predict {predict!r} from.")
    naming = tuple(c for c in others if roles.get(c) != "number" and _names_cases(table, c))
    codes = {c: "category" for c in used if c in naming or _ID.rank(heading_key(c))} | roles
    columns = tuple(_column(table, c, codes.get(c)) for c in used)
    table, target, outcomes = _target(table, predict, roles.get(predict))
    _mention_doubts(table.source, [target, *(c for c in columns if c.name not in naming)])
    cells = _encoded(table, columns)
    order = np.lexsort([*cells.T, outcomes])
    names = f"{table.unit} " + pl.Series(table.lines).cast(pl.String)
    names = table.cells[naming[0]].fill_null(names) if naming else names
    return StoredCases(columns, cells[order], target, outcomes[order], names[order], naming)


def new_cases(source: Any, stored: StoredCases, settings: CaseSettings) -> F64:
    """new cases x stored columns. A misspelt column is an error; any other extra one, a notice."""
    names = [column.name for column in stored.columns]
    single = isinstance(source, Mapping) and all(np.ndim(value) == 0 for value in source.values())
    if single and not source:
        raise InputError(f"Give a value for at least one of {listing(names)}.")
    table = read_table([source] if single else source, names, keep_empty=True, compact=True)
    places = {name: f"column {name}" for name in table.columns if f"column {name}" in names}
    table = replace(table, cells=table.cells.rename(places))
    known = set(map(folded, (*names, stored.target.name, *settings.ignore, *stored.naming)))
    extra = [name for name in table.columns if folded(name) not in known]
    absent = [folded(name) for name in names if not table.find(name)]
    for name in extra:
        misspelt = difflib.get_close_matches(folded(name), absent, 1, 0.8)
        if single or len(absent) == len(names) or misspelt:
            raise InputError(f"The stored cases have no column {name!r}.{suggestion(name, names)}")
    if extra:
        notice(f"{table.source}: did not use {listing(extra)}, which the stored cases lack.")
    return _encoded(table, stored.columns, stored.naming)


def _column(table: Table, name: str, role: str | None) -> Column:
    cells = table.text(name, missing=True)
    if role == "number" or (role != "category" and _holds_numbers(table, cells)):
        return Column(name, None)
    values = cells.unique().drop_nulls()
    alike = values.str.to_lowercase().is_duplicated().any()
    slips = list(commonest_spellings(cells)) if alike else []
    if slips and _are_codes(cells, slips):
        notice(f"{table.source}: under {name!r}, letter case sets {listing(sorted(slips))} apart.")
        slips = []
    return Column(name, values.filter(~values.is_in(slips)).sort())


def _are_codes(cells: pl.Series, rarer: list[str]) -> bool:
    """Whether letter case has a meaning, as in `Aa`: in no word, and in no lone slip."""
    alike = cells.filter(cells.str.to_lowercase().is_in([each.lower() for each in rarer]))
    usual = alike.str.contains(r"^(\p{Lu}?\P{Lu}*|\P{Ll}*)$")  # As in fur, Fur and FUR.
    words = (usual & alike.str.contains(_WORD)).all()
    counts = alike.alias("value").value_counts()["count"].sort()
    return not words and (counts[0] > 1 or counts[-1] < 3)


def _answered(table: Table, predict: str, known: Mask | None = None) -> Table:
    """The cases that have a value to predict."""
    known = table.text(predict, missing=True).is_not_null().to_numpy() if known is None else known
    if not known.any():
        raise InputError(f"{table.source} has no case with a value under {predict!r}.")
    return table.without(~known, f"with no value under {predict!r}")


def _target(table: Table, name: str, role: str | None) -> tuple[Table, Column, F64]:
    """The column to predict, in which a few recurring numbers are answers like any others."""
    target = _column(table, name, role)
    outcomes = _encoded(table, [target])[:, 0]
    known = ~np.isnan(outcomes)
    table, outcomes = _answered(table, name, known), outcomes[known]
    numbers, firsts, places = np.unique(outcomes, return_index=True, return_inverse=True)
    if target.numeric and not role and len(numbers) <= min(_MOST_CODES, max(len(table) / 2, 2)):
        if len(numbers) <= MOST_NUMBERED_ANSWERS:
            spelt = zip(numbers, table.text(name).gather(firsts), strict=True)
            values = [text if n % 1 and "." in text else number_text(n) for n, text in spelt]
            return table, Column(name, pl.Series(values)), places.astype(float)
        notice(
            f"{table.source}: read {name!r} as a measurement. If its {len(numbers)} numbers are "
            f'codes, give --column "{name}=category".'
        )
    return table, target, outcomes


def _names_cases(table: Table, name: str) -> bool:
    """Whether a column is of names or serial numbers: nearly every case has its own."""
    cells = table.cells[name]
    if len(table.columns) < 3 or cells.n_unique() < max(0.95 * len(cells), 3):
        return False
    if _ID.rank(heading_key(name)):
        return True
    return (name == table.columns[0] or len(cells) >= 20) and not table.holds(name, NUMBERS)


def _encoded(table: Table, columns: Sequence[Column], naming: Collection[str] = ()) -> F64:
    """cases x columns. A cell that is empty, absent or never seen before is NaN: no evidence.

    A new value is worth a notice, except in a column that is `naming` the cases.
    """
    cases = np.full((len(table), len(columns)), np.nan)
    found = [(at, column, table.find(column.name)) for at, column in enumerate(columns)]
    spellings, numbers = _numbered(table, [name for _, c, name in found if name and not c.numeric])
    unseen: list[str] = []
    for at, column, name in found:
        if name and column.numeric:
            cases[:, at] = table.numbers(name, missing=np.nan)
        elif name:
            used = np.flatnonzero(np.bincount(numbers[name])[: len(spellings)]).tolist()
            places = np.full(len(spellings) + 1, np.nan)
            places[used] = [column.place(spellings[each]) for each in used]
            cases[:, at] = places.take(numbers[name])
            new = [spellings[each] for each in used if np.isnan(places[each])]
            unseen += [] if column.name in naming else _unseen(column, new)
    if unseen:
        notice(f"Values that no stored case has are no evidence. {' '.join(unseen[:5])}")
    return cases


def _mention_doubts(source: str, columns: Collection[Column]) -> None:
    """Give notices of values that look like misspellings of each other, or like gaps."""
    pairs, gaps = [], []
    for column in columns:
        if column.values is not None and len(column.values) <= _MOST_COMPARED:
            values = column.values.to_list()
            near = ((a, b) for a, b in near_pairs(values) if a.lower() != b.lower())
            pairs += [f"{a!r} and {b!r} under {column.name!r}" for a, b in near]
            gaps += [column.name] * bool({"NA", "?"}.intersection(values))
    if pairs:
        more = f"; and {len(pairs) - 5:,} more" * (len(pairs) > 5)
        notice(f"{source}: nearly alike values stay apart: {'; '.join(pairs[:5])}{more}.")
    if gaps:
        notice(
            f"{source}: NA or ? is taken as a value under {listing(gaps)}. "
            "Where a value is missing, leave its cell empty."
        )


def _holds_numbers(table: Table, cells: pl.Series) -> bool:
    """Whether a column is of measurements. A stray word among many is then an error, later."""
    name, given = cells.name, cells.unique(maintain_order=True)
    if not given.str.contains(r"\d").any():
        return False
    given = given.filter(~not_given(given))
    values, unclear = parse_numbers(given, table.decimal_comma)
    fits = ~np.isnan(values) | unclear
    numbers, words = given.filter(fits), given.filter(~fits)
    strays = cells.is_in(words.implode()).sum()
    rare = len(words) < len(numbers) and strays <= max((1 - _MOSTLY) * len(cells), 1)
    mostly = len(numbers) >= _FEW_NUMBERS and (rare or len(numbers) >= _MOSTLY * len(given))
    measures = given.str.contains(r"^(\p{L}{1,3} )?[\d.,]+( \S{1,5})?$").sum()  # Such as `5 kg`.
    if not (rare or mostly or measures > max(len(given) / 2, 3)):
        return False
    heading = rare and strays == 1 and not fits[0]  # Most likely a second row of the header.
    odd = words.clear() if heading or mostly else words
    odd = pl.concat([odd, numbers.filter(numbers.str.contains(r"^0\d+$"))])
    if len(numbers) <= _MOST_CODES and len(cells) >= 2 * len(numbers):  # Such as 3.10 beside 3.1.
        twins = given.filter(pl.Series(values).is_duplicated().to_numpy() & (values % 1 > 0))
        odd = pl.concat([odd, twins.filter(twins.str.ends_with("0"))])
    if len(odd):
        notice(
            f"{table.source}: read {name!r} as categories, since it holds {listing(odd, 3)}. "
            f'For measurements, give --column "{name}=number".'
        )
    return not len(odd)


def _numbered(table: Table, columns: Sequence[str]) -> tuple[list[str], dict[str, np.ndarray]]:
    """Texts, and for some columns each cell's place among them, or just past them."""
    cells, texts = [table.cells[name] for name in columns], table.names
    if texts is None or any(each.dtype != pl.Int32 for each in cells):
        spelt = pl.DataFrame([table.text(name, missing=True) for name in dict.fromkeys(columns)])
        coded, texts = compacted_frame(spelt)
        cells = coded.get_columns()
    full = (each.fill_null(len(texts)) if each.has_nulls() else each for each in cells)
    return texts.to_list(), {each.name: each.to_numpy() for each in full}


def _unseen(column: Column, words: Sequence[str]) -> list[str]:
    if not words or column.values is None:
        return []
    hint = suggestion(min(words), column.values.head(_MOST_COMPARED))
    return [f"Under {column.name!r}: {listing(sorted(set(words)), 3)}.{hint}"]
