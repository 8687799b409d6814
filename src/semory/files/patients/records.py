"""Patients' scores as a fit takes them, and the words that clinics use for tasks and errors."""

from dataclasses import dataclass, field, replace

import polars as pl

from semory.files.material.categories import spellings
from semory.tables.roles import Columns, Role

MOST_ROWS = 100_000
MOST_ITEMS = 1_000_000
MOST_COLUMNS = 1_000

FILLERS = (
    "((error|paraphasia|response|count|total|proportion)s?"
    "|n|num|number|of|naming|prop|pct|percent|percentage)*"
)
_KIND_WORDS = {
    "correct": "correct|corr|right",
    "semantic": "semantic|sem|coordinate|semanticcoordinate",
    "superordinate": "superordinate|super|sup|semanticsuperordinate",
    "unrelated": "unrelated|unrel|unrelatedword",
    "none": "none|noresponse|nonresponse|noanswer|nr|omission|omitted|dontknow|dk",
    "other": "other|formal|phonological|phonemic|phonetic|nonword|neologism|neologistic|mixed|"
    "visual|perseveration|circumlocution|description|associative|morphological|miscellaneous|"
    f"(?!{FILLERS}$).*(error|paraphasia).*",
}
KINDS = tuple(kind for kind in _KIND_WORDS if kind != "other")
"""The kinds of response that a clinic scores and the model makes."""
ERRORS = KINDS[1:]
KIND_ROLES = tuple(
    Role(kind, f"{FILLERS}({words})s?{FILLERS}", many=True) for kind, words in _KIND_WORDS.items()
)

_PYRAMIDS, _CAMEL = "pptt?|pyramids?(and)?palmtrees?", "cct|camels?(and)?cactus"
ASSOCIATION = f"((semantic)?association|{_PYRAMIDS}|{_CAMEL})(test)?"
OWN_CHOICES = {_PYRAMIDS: 2, _CAMEL: 4, "ppvt|bpvs": 4}
"""The published tests whose names say how many choices they have."""
_TASK_WORDS = {
    "naming": "(picture|object|oral|spoken|confrontation|boston|graded|cambridge)*naming|[bgp]nt",
    "matching": "(bpvs|ppvt|cambridge)?(spoken|written)?(word(to)?picture)?match(ing)?"
    "|[sw]?wpm|ppvt|bpvs",
    "association-pictures": f"{ASSOCIATION}(from)?(p|pics?|pictures?)|pictures?{ASSOCIATION}",
    "association-words": f"{ASSOCIATION}(from)?(w|words?)|words?{ASSOCIATION}",
    "fluency": "(category|semantic|animals?)?fluency(animals)?",
    "description": "naming(to|from)(description|definition)|definitionnaming",
    "sorting": "(picture|category)*sorting",
    "verification": "(attribute|feature|property)?verification",
}
PERCENT = "percent(age)?|pct"
_AFTER_TASK = rf"(test|task|score|total|correct|{PERCENT})*((outof|max|n)?\d+(items)?)?"
TASK_ROLES = tuple(
    Role(task, f"({words}){_AFTER_TASK}", many=True) for task, words in _TASK_WORDS.items()
)

LABELS = (
    Role(
        "patient",
        "(patient|subject|participant)(id|code|name|number|no|nr)? (record|study)id "
        "subj(id)?|sub|pid|ppt id case(id)? name|initials",
        "responseid .*id .*code",
    ),
    Role(
        "test",
        "testtime session time timepoint visit wave occasion date testdate "
        "(redcap)?(eventname|repeatinstance)",
        many=True,
    ),
)
GROUP = Role("group", "diagnosis|dx|cohort")
KIND = Role("kind", "(response|error)(type|kind|code|category) type")
ITEMS = Role(
    "items", f"{FILLERS}(item|trial)s?{FILLERS} testlength max(imum)?(score)?|outof n total"
)

SCORES = pl.Schema(
    {
        "row": pl.Int64,
        "measure": pl.String,
        "choices": pl.Int64,
        "score": pl.Float64,
        "items": pl.Float64,
        "sd": pl.Float64,
    }
)

_SD = "sds?|std|stdev|standarddeviations?"
_WHO = "healthy|normal|older|elderly|age|matched"
_MEAN = "means?|m|average"
_CONTROL = (
    rf"^({_WHO}|{_MEAN}|{_SD}|of)*(controls?|ctrl?s?|hcs?|norms)"
    rf"(group|subjects?|participants?|{_MEAN}|{_SD}|n?\d+)*$"
)


@dataclass(frozen=True, eq=False)
class Patients:
    """People's scores. A row is one time that one person was tested."""

    labels: pl.DataFrame
    """For each row, `patient`, `control`, and `test` where the file has one."""
    scores: pl.DataFrame
    """As `SCORES`. A `measure` is a task or a kind of naming error. Without a `score` it is to be
    predicted."""
    kinds: tuple[str, ...] = KINDS
    """The kinds of response that count among the items of a naming test."""
    others: pl.DataFrame = field(
        default_factory=lambda: pl.DataFrame(
            schema={"row": pl.Int64, "kind": pl.String, "observed": pl.Int64}
        )
    )
    """How often each `row` gave each `kind` of response that the model cannot make."""
    named: pl.DataFrame | None = None
    """For single responses to the model's concepts: `row`, `concept` and `correct`."""
    naming: str = "naming"
    """What the file calls its naming score."""


def as_scores(frame: pl.DataFrame) -> pl.DataFrame:
    """A frame with just the columns of `SCORES`. Those that it lacks are empty."""
    return frame.select(
        (pl.col(name) if name in frame else pl.lit(None)).cast(kind).alias(name)
        for name, kind in SCORES.items()
    )


def with_patients(found: Columns) -> Columns:
    """Refuse to pool lines over a column that may name the patients."""
    for name in found.rest * (not found.get("patient")):
        if 1 < found.table.cells[name].n_unique() < len(found.table):
            raise found.doubt("no column names the patients.", f"{name}=patient", f"{name}=ignore")
    return found


def without_trial_times(found: Columns) -> Columns:
    """Where a line is one response, a `time` that differs from line to line is not a test."""
    cells = found.table.cells
    tests = (name for name in found.all("test") if name not in found.given)
    timing = [name for name in tests if cells[name].n_unique() > max(2, len(cells) / 2)]
    return replace(found, role_of={c: role for c, role in found.role_of.items() if c not in timing})


def labels_of(found: Columns) -> pl.DataFrame:
    """Whom each line is about. Of a `group`, nothing is kept but whether it is the controls."""
    table, name = found.table, found.get("patient")
    who = spelt(table.text(name), "patients") if name else pl.repeat("1", len(table), eager=True)
    control = _says(who, _CONTROL)
    if group := found.get("group"):
        control |= _says(table.text(group, missing=True), _CONTROL)
    labels = pl.DataFrame({"patient": who, "control": control})
    if tests := [table.text(name, missing=True) for name in found.all("test")]:
        joined = pl.concat_str(tests, separator=" ", ignore_nulls=True)
        test = spelt(pl.select(joined)[:, 0], "tests")
        return labels.with_columns(test=test.replace("", None))
    return labels


def spread_lines(labels: pl.DataFrame) -> pl.Series:
    """Which lines hold the controls' standard deviations. A bare `SD` may be someone's initials."""
    who, control = labels["patient"], labels["control"]
    bare, mean = _says(who, f"^({_SD})$"), _says(who, "mean|average|[sl]m(sd)?$")
    under_means = (control & mean).shift(fill_value=False)
    return (bare & under_means) | (control & _says(who, f"^({_SD})|({_SD})(n\\d+)?$") & ~mean)


def _says(names: pl.Series, pattern: str) -> pl.Series:
    keys = names.str.to_lowercase().str.replace_all(r"[\W_]", "")
    return keys.str.contains(pattern).fill_null(False)


def spelt(names: pl.Series, what: str) -> pl.Series:
    """Names that repeat from line to line, spelt one way."""
    return (
        pl.Series(spellings(names, what), dtype=pl.String) if names.is_duplicated().any() else names
    )


def numbered(lines: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The distinct labels of some lines, and each line's `row` among them."""
    labels = lines.unique(maintain_order=True)
    keyed = labels.with_columns(row=pl.int_range(pl.len()))
    return labels, lines.join(keyed, lines.columns, nulls_equal=True, maintain_order="left")["row"]
