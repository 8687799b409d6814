"""Names that may be one, spelt in two ways. `Turkey` may not be `turkey`, so none merge unasked."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from semory.core.errors import listing, notice
from semory.multichannel.store.fact_set import FactSet
from semory.multichannel.store.names import HIDDEN, Names
from semory.multichannel.store.propositions import nested_in
from semory.tables.headers import folded

_MOST_LISTED = 5
_TYPED = {"\N{RIGHT SINGLE QUOTATION MARK}": "'", "\N{EN DASH}": "-"}
_SHORTEST_TYPO = 6


def names_in(facts: FactSet) -> tuple[pl.Series, pl.Series]:
    """The distinct names of nodes, and of relations."""
    nodes, relations = _uses(facts)
    return nodes.unique(), relations.unique()


def mention_lookalikes(nodes: pl.Series, relations: pl.Series) -> None:
    """Give the notices of both kinds, for the distinct names of some facts."""
    mention_case(nodes, relations)
    mention_slips(nodes, "names")
    mention_slips(relations, "relations")


def beside(given: pl.Series, known: Names) -> pl.Series:
    """An edit's new names, and the known names and labels that they could be taken for."""
    new = given.filter(known.find(given) < 0)
    if not len(new):
        return new
    plain = _plain(new).str.to_lowercase()
    # Lengths are much quicker to compare than letters are.
    lengths = plain.str.len_chars().unique()
    near = pl.concat([known.text, known.glossary.labels])
    near = near.filter(near.str.len_chars().is_in([*lengths, *(lengths + 1)]))
    if len(plain) == 1:
        near = near.filter(near.str.contains(f"(?i)\\A{pl.escape_regex(plain[0])}"))
    near = near.filter(_plain(near).str.to_lowercase().is_in(plain.implode()))
    return pl.concat([new, near]).unique(maintain_order=True)


def mention_case(*names: pl.Series) -> None:
    """Give a notice of the names, in any one series of distinct names, that could be the same."""
    groups = [group for each in names for group in _alike(each)]
    if groups:
        shown = "; ".join(" and ".join(map(repr, group)) for group in groups[:_MOST_LISTED])
        more = f"; and {len(groups) - _MOST_LISTED:,} more" * (len(groups) > _MOST_LISTED)
        notice(
            f"Some names differ only in letter case, and stay apart: {shown}{more}. "
            "To merge them, give --merge-case (in Python, merge_case=True to read_facts)."
        )


def mention_slips(names: pl.Series, what: str) -> None:
    """Give a notice of names that are others but for a full stop, curly marks or wide letters."""
    odd = names.filter(names.str.ends_with(".") | (names.str.len_bytes() > names.str.len_chars()))
    if not len(odd):
        return
    plain = _plain(odd)
    originals = names.filter(names.is_in(plain.implode())) if (plain != odd).any() else names[:0]
    if len(slips := odd.filter((plain != odd) & plain.is_in(originals.implode()))):
        notice(f"Some {what} look like others, and stay apart from them: {listing(slips)}.")


def merge_case(facts: FactSet) -> FactSet:
    """Spell each name in the way that is most often used for it."""
    return facts.renamed(*map(commonest_spellings, _uses(facts)))


def commonest_spellings(uses: pl.Series) -> Mapping[str, str]:
    """From each rarer spelling to the commonest. In a tie, lower case wins."""
    counts = uses.drop_nulls().alias("name").value_counts().sort("count", "name", descending=True)
    chosen = counts.select("name", best=pl.first("name").over(pl.col("name").str.to_lowercase()))
    return dict(chosen.filter(pl.col("name") != pl.col("best")).iter_rows())


def _plain(names: pl.Series) -> pl.Series:
    return names.str.normalize("NFKC").str.strip_suffix(".").str.replace_many(_TYPED)


def _alike(names: pl.Series) -> list[list[str]]:
    if not names.str.contains(r"\p{Changes_When_Lowercased}").any():
        return []
    lower = names.str.to_lowercase()
    frame = pl.DataFrame({"name": names, "lower": lower})
    frame = frame.filter(lower.is_duplicated() & ~names.str.starts_with(HIDDEN))
    return sorted(frame.sort("name").group_by("lower").agg("name")["name"].to_list())


def _uses(facts: FactSet) -> tuple[pl.Series, pl.Series]:
    """Every use of a node's name, and of a relation's."""
    atoms = [atom for fact in facts.statements for atom in (fact.atom, *nested_in(fact.atom))]
    nodes = [term for atom in atoms for _, term in atom.terms() if isinstance(term, str)]
    relations = pl.Series([atom.relation for atom in atoms], dtype=pl.String)
    others = pl.Series([*nodes, *facts.nodes], dtype=pl.String)
    links = facts.links
    return (
        pl.concat([links["subject"], links["object"], others]),
        pl.concat([links["relation"], relations]),
    )


def near_pairs(values: Sequence[str]) -> list[tuple[str, str]]:
    """Values that differ in punctuation, or by one slip inside a long word."""
    groups = defaultdict(set)
    for value in values:
        for slip in _slips(folded(value[:100])):
            groups[slip].add(value)
    alike = (sorted(group) for group in groups.values() if len(group) > 1)
    return sorted({(group[0], other) for group in alike for other in group[1:]})


def _slips(value: str) -> Iterator[str]:
    """A value without its punctuation, and then without each inner letter of a long word."""
    bare = re.sub(r"(?<=[^\W\d])[\s._'-]+", "", value)
    yield bare
    if len(bare) >= _SHORTEST_TYPO and not re.search(r"\d", bare):
        for found in re.finditer(r"(?<=[^\W_]{2})[^\W_](?=[^\W_])", value):
            yield re.sub(r"[\s._'-]+", "", value[: found.start()] + value[found.end() :])
