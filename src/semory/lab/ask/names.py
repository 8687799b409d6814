"""Searching a network's names, and finishing the one that is being typed."""

import re
from typing import Any, NamedTuple

import polars as pl

from semory.multichannel.notation.syntax import quote

_MOST_OFFERED = 8
_QUOTED = r'"(?:[^"\\]|\\.)*"'


class Found(NamedTuple):
    names: list[str]
    """The first few."""
    total: int


class NameList:
    """The names of a network's nodes or relations, with their labels."""

    def __init__(self, names: Any) -> None:
        self._names, text = names, names.text[names.hidden :]
        table = pl.DataFrame({"name": text, "label": names.glossary.labels_of(text)})
        both = pl.concat_str("label", "name", separator="\n", ignore_nulls=True)
        self._table = table.select("name", key=_folded(both))

    def holding(self, word: str, most: int) -> Found:
        """Those whose name or label holds a word. Those that begin with it come first."""
        folded = pl.select(_folded(pl.lit(word.strip()))).item()
        found = self._table.filter(pl.col("key").str.contains(folded, literal=True))
        first = found.sort(~pl.col("key").str.starts_with(folded), maintain_order=True)
        return Found(first["name"].head(most).to_list(), found.height)

    def written(self, name: str) -> str:
        """A name as a user would write it: by its label, unless another has that too."""
        label = str(self._names.glossary.label(name))
        return label if len(self._names.candidates(label)) == 1 else name

    def offers(self, word: str) -> list[str]:
        """The ways to finish a word, unless it is finished."""
        offers = [self.written(name) for name in self.holding(word, _MOST_OFFERED).names]
        return offers if word.strip() and word not in offers[:1] else []


def completions(before: str, nodes: NameList, relations: NameList) -> list[dict[str, str]]:
    """Each name that may finish the last word of a query, and the query's start with it."""
    last = re.fullmatch(rf'((?:{_QUOTED}|[^"])*?)(?:"([^"]*)|(?<![^\s(),=])([^\s(),="]+))', before)
    if not last or (last[3] or "").startswith("?") or last[3] in ("not", "or", "and"):
        return []
    start, word = last[1], last[2] or last[3] or ""
    unquoted = re.sub(_QUOTED, "", start)
    inside = unquoted.count("(") > unquoted.count(")") and not re.search(r"(^|\s)\($", unquoted)
    names, after = (nodes, "") if inside else (relations, "(")
    return [{"shown": name, "before": start + quote(name) + after} for name in names.offers(word)]


def _folded(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all("_", " ", literal=True)
