"""The options of every command that trains the attractor model."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from cyclopts import Parameter

from semory.cli._table_options import TableOptions
from semory.core.errors import InputError

T = TypeVar("T")

Words = Annotated[tuple[str, ...] | None, Parameter(consume_multiple=True)]
Rule = Literal["diederich-opper", "symmetric", "krauth-mezard", "pseudo-inverse", "hebb", "delta"]


@Parameter(name="*", group="Material and model")
@dataclass(frozen=True, kw_only=True)
class ModelOptions(TableOptions):
    """What to learn, and how.

    Args:
        preset: The paper's model, or the clinical one, which adds word routes, graded units, noise
            and familiarity.
        familiarity: A column of the norms, or tables of concept and rating.
        norms: A table of feature norms, wide or long, from which to build the semantic patterns.
        threshold: The least value at which a concept has a feature. The default is any above 0.
        categories: A table of concept and category, or one file of concepts for each category.
        vectors: In place of pictures, a table of concept, category and numbers, or a .npy file
            whose rows --categories labels.
        concepts: In place of pictures, words in a tree with these branches, such as 4,7 or 2,5,10.
        encoder: What turns pictures into numbers: edges (the default of train), pixels (the
            paper's), or a vision model's folder or name on the Hugging Face hub. We recommend
            facebook/dinov2-small, which needs the extra vision.
        tuning: Let the concepts compete for a picture or vector before the pathway gets it. It is
            on in train, and with any encoder but pixels. --no-tuning gives the paper's perception.
        criterion: The evidence, from 0 to 1, that a concept needs to be named (0.25 at most).
            Raise it to name fewer things that were never learnt.
        learn: Learn all the pictures (the default of train) or one of each concept (of lesion).
        versions: Add each picture's mirrored and low-contrast versions. The default is to add them
            for up to 1,000 pictures.
        map_side: Units along each side of the map. The default is 10, or more for large material.
        hidden: Hidden units. The default is 40, or more for large material.
        units: Semantic units. The default is 100 for each 56 concepts, or one for each feature.
        m: The share of bits in which a generated pattern differs from its class vector (0.1).
        flips: Flip a fixed number of bits (the default), or each at random with probability m.
        rule: The storage rule. The default is diederich-opper, or delta if clinical.
        margin: The field that the storage rule must reach (1).
        method: Train the pathway to each attractor (the default), or only into its basin.
            direct gives each concept a hidden unit, as train does for over 1,000 concepts.
    """

    preset: Literal["paper", "clinical"] | None = None
    familiarity: Words = None
    norms: Path | None = None
    threshold: float | None = None
    categories: Annotated[tuple[Path, ...] | None, Parameter(consume_multiple=True)] = None
    vectors: Path | None = None
    concepts: str | None = None
    encoder: str | None = None
    tuning: Annotated[bool | None, Parameter(negative="--no-tuning")] = None
    criterion: float | None = None
    learn: Literal["all", "one"] | None = None
    versions: Annotated[bool | None, Parameter(negative="--no-versions")] = None
    map_side: int | None = None
    hidden: int | None = None
    units: int | None = None
    m: Annotated[float | None, Parameter(name="--m")] = None
    flips: Literal["fixed", "random"] | None = None
    rule: Rule | None = None
    margin: float | None = None
    method: Literal["attractor", "basin", "direct"] | None = None

    def given(self) -> dict[str, Any]:
        """The options that the user set."""
        concepts = listed(None if self.concepts is None else [self.concepts], int, "--concepts")
        rated = self.familiarity
        own = {"concepts": concepts, "familiarity": rated[0] if rated and not rated[1:] else rated}
        return chosen(**vars(self) | super().given() | own | {"column": None})


DEFAULTS = ModelOptions()


def chosen(**options: Any) -> dict[str, Any]:
    """The options that have a value."""
    return {name: value for name, value in options.items() if value is not None}


def listed(words: Iterable[str] | None, kind: Callable[[str], T], option: str) -> list[T] | None:
    """The values of an option that may be repeated, or hold several with commas between."""
    if words is None:
        return None
    parts = [part.strip() for word in words for part in word.split(",") if part.strip()]
    try:
        return [kind(part) for part in parts]
    except ValueError:
        raise InputError(f"{option} takes numbers, not {','.join(parts)!r}.") from None


def share(text: str) -> float:
    """A proportion, written as 0.3 or as 30%."""
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)
