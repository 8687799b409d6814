"""The choices that go into training a model."""

from dataclasses import dataclass
from typing import NamedTuple

from semory.attractor.damage import TRIAL_NOISE
from semory.attractor.hopfield import MOST_UNITS
from semory.attractor.lesions import Lesion
from semory.attractor.lexicon import Lexicon
from semory.attractor.pathway import MOST_HIDDEN, Pathway
from semory.attractor.storage import RULES
from semory.core.checks import one_of, proportion, whole
from semory.core.errors import InputError, listing
from semory.core.user_functions import Function, name_of, name_or_function

PRESETS = ("paper", "clinical")


class Dynamics(NamedTuple):
    """The settings that only the clinical preset has, with its values. `Settings` explains them."""

    input_strength: float = 0.1
    gain: float = 1.14
    noise: float = 0.04
    choice_noise: float = 0.17
    carry_over: float = 0.1
    name_threshold: float = 0.5
    familiarity_effect: float = 0.035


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
        criterion: With tuning, the evidence from 0 to 1 that a concept needs to be named. The
            default is at most 0.25. A higher one names fewer things that were never learnt, and
            fewer that were.
        map_side: The number of units along each side of the map.
        hidden: The number of hidden units.
        units: The number of semantic units. For norms, the least number.
        m: The share of bits in which a generated pattern differs from its class vector.
        flips: Whether that share is `fixed`, or each bit flips at `random` with probability m.
        rule: diederich-opper, symmetric, krauth-mezard, pseudo-inverse or hebb, or a function
            of the patterns that returns the memory's weights. The default is diederich-opper, or
            for the clinical preset `delta`, which only it has.
        margin: The aligned field that the first three rules must reach.
        method: Whether the pathway learns each `attractor` itself, or only to reach its `basin`.
            `direct` sets one hidden unit to detect each concept, with no training, where that
            works. It is the default of `train` for over 1,000 concepts.
        preset: The `paper`'s model, or its `clinical` extension, which has the settings below.
        input_strength: The share of a unit's net input that comes from outside the memory.
        gain: The slope of a graded unit.
        noise: The standard deviation of the input's strength, and of each name's activation.
        choice_noise: That of a judgement of likeness, in distances between neighbouring concepts.
        carry_over: The share of the last trial's state that is left when the next one follows on.
        name_threshold: The activation that a name needs to be said. Its own pattern gives it 1.
        familiarity_effect: How much a standard deviation of familiarity adds to the margin.
    """

    learn: str = "all"
    versions: bool | None = None
    map_side: int | None = None
    hidden: int | None = None
    units: int | None = None
    m: float = 0.1
    flips: str = "fixed"
    rule: str | Function = ""
    margin: float = 1.0
    method: str = "attractor"
    tuning: bool | None = None
    criterion: float | None = None
    preset: str = "paper"
    input_strength: float | None = None
    gain: float | None = None
    noise: float | None = None
    choice_noise: float | None = None
    carry_over: float | None = None
    name_threshold: float | None = None
    familiarity_effect: float | None = None

    @property
    def clinical(self) -> bool:
        """Whether the preset is the clinical one."""
        return self.preset == "clinical"

    @property
    def dynamics(self) -> Dynamics:
        """The clinical preset's own settings."""
        return Dynamics(*(getattr(self, name) for name in Dynamics._fields))

    @property
    def sites(self) -> tuple[str, ...]:
        """The sites that a model of these settings will have."""
        return *Pathway.sites, "memory", *(Lexicon.sites if self.clinical else ())

    def placed(self, lesion: Lesion) -> Lesion:
        """A lesion that such a model can have, with its sites in the model's order."""
        beyond = {*lesion.sites, name_of(lesion.damage)} & {*Lexicon.sites, TRIAL_NOISE}
        if beyond and not self.clinical:
            raise InputError(f"Only the clinical preset has {listing(sorted(beyond))}.")
        return lesion.among(self.sites)

    def __post_init__(self) -> None:
        one_of(self.learn, "choice of what to learn", ("all", "one"))
        one_of(self.flips, "way to flip", ("fixed", "random"))
        self._apply_preset()
        one_of(self.method, "training method", ("attractor", "basin", "direct"))
        if self.method == "direct" and self.hidden is not None:
            raise InputError("The method direct has one hidden unit for each concept.")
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

    def _apply_preset(self) -> None:
        one_of(self.preset, "preset", PRESETS)
        rule = self.rule or ("delta" if self.clinical else "diederich-opper")
        given = {
            name: value for name, value in self.dynamics._asdict().items() if value is not None
        }
        if not self.clinical and (given or rule == "delta"):
            raise InputError(
                f"Only the clinical preset has {listing(given or ['the rule delta'])}."
            )
        if self.clinical and self.method == "basin":
            raise InputError("The clinical preset keeps its input on, so it has no method 'basin'.")
        if rule != "delta":
            rule = name_or_function(rule, "storage rule", RULES)
        object.__setattr__(self, "rule", rule)
        for name, value in Dynamics(**given)._asdict().items() if self.clinical else ():
            low, high = (0.1, 100) if name == "gain" else (0, 1)
            if not isinstance(value, int | float) or not low <= value <= high:
                raise InputError(f"{name} must be from {low} to {high}, not {value!r}.")
            object.__setattr__(self, name, float(value))
