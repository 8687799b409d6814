"""The choices that go into training a model."""

from dataclasses import dataclass

from semory.attractor.hopfield import MOST_UNITS
from semory.attractor.pathway import MOST_HIDDEN, Pathway
from semory.attractor.storage import RULES
from semory.core.checks import one_of, proportion, whole
from semory.core.errors import InputError
from semory.core.user_functions import Function, name_or_function


@dataclass(frozen=True)
class Settings:
    """How to train. Sizes left as `None` are the paper's for small material, and grow with it.

    Attributes:
        learn: Whether the pathway learns `all` the pictures or vectors, or `one` of each concept.
        versions: Whether to add each picture's mirrored and low-contrast versions. By default
            they are added for up to 1,000 pictures.
        tuning: Whether the concepts compete for a picture or vector before the pathway gets it,
            so that new ones are named well, and those like nothing learnt are not named. By
            default `train` tunes, and a study does if its encoder is not `pixels`.
        criterion: With tuning, the share of a new item's usual evidence that a concept needs to
            be named. The default is at most 0.25. A higher one names fewer things that were never
            learnt, and fewer that were.
        map_side: The number of units along each side of the map.
        hidden: The number of hidden units.
        units: The number of semantic units. For norms, the least number.
        m: The share of bits in which a generated pattern differs from its class vector.
        flips: Whether that share is `fixed`, or each bit flips at `random` with probability m.
        rule: diederich-opper, symmetric, krauth-mezard, pseudo-inverse or hebb, or a function
            of the patterns that returns the memory's weights.
        margin: The aligned field that the first three rules must reach.
        method: Whether the pathway learns each `attractor` itself, or only to reach its `basin`.
    """

    learn: str = "all"
    versions: bool | None = None
    map_side: int | None = None
    hidden: int | None = None
    units: int | None = None
    m: float = 0.1
    flips: str = "fixed"
    rule: str | Function = "diederich-opper"
    margin: float = 1.0
    method: str = "attractor"
    tuning: bool | None = None
    criterion: float | None = None

    @property
    def sites(self) -> tuple[str, ...]:
        """The sites that a model of these settings will have."""
        return *Pathway.sites, "memory"

    def __post_init__(self) -> None:
        one_of(self.learn, "choice of what to learn", ("all", "one"))
        one_of(self.flips, "way to flip", ("fixed", "random"))
        object.__setattr__(self, "rule", name_or_function(self.rule, "storage rule", RULES))
        one_of(self.method, "training method", ("attractor", "basin"))
        object.__setattr__(self, "m", proportion(self.m, "m"))
        if self.criterion is not None:
            object.__setattr__(self, "criterion", proportion(self.criterion, "criterion"))
        sizes = {"map_side": (2, 64), "hidden": (1, MOST_HIDDEN), "units": (3, MOST_UNITS)}
        for name, bounds in sizes.items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, whole(getattr(self, name), name, *bounds))
        for name in ("versions", "tuning"):
            if not isinstance(getattr(self, name), bool | None):
                raise InputError(f"{name} must be true or false, not {getattr(self, name)!r}.")
        if not isinstance(self.margin, int | float) or not 0 <= self.margin <= 100:
            raise InputError(f"margin must be from 0 to 100, not {self.margin!r}.")
        object.__setattr__(self, "margin", float(self.margin))
