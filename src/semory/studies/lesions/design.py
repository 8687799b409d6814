"""The design of a lesion study: its material, its model, and what is done to it."""

import hashlib
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from semory._version import __version__
from semory.attractor.lesions import SITES, Lesion
from semory.attractor.material import Material
from semory.attractor.settings import Settings
from semory.core.checks import one_of, proportion, whole
from semory.core.errors import InputError
from semory.core.streams import stream
from semory.files.material_source import Source
from semory.files.model_training import split_options
from semory.files.study_file import read_study_file
from semory.tables.content import FilePath
from semory.tasks.battery import TASKS

SEVERITIES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
MOST_CELLS = 10_000


@dataclass(frozen=True)
class Study:
    """Sites by kinds of damage by severities by networks by repeats.

    Attributes:
        sites: Where the damage falls. Sites joined by `+` are damaged at once.
        damages: The kinds of damage, as `Lesion` describes them.
        severities: Proportions from 0 to 1.
        progressive: Whether each severity adds to the one before, within a repeat.
        networks: How many networks to train, each with its own patterns and first weights.
        repeats: How many lesions of each kind every network gets.
        tasks: Any of matching, sorting, listing and verification. Naming is always scored.
        retrain: Concepts on which to retrain after each lesion, for the task relearning.
        retrain_epochs: For how long.
        seed: The seed of everything.
        source: The material.
        settings: How the networks are trained. In a study `learn` is `one` by default.
    """

    sites: Sequence[str] = SITES
    damages: Sequence[str] = ("cut",)
    severities: Sequence[float] = SEVERITIES
    progressive: bool = False
    networks: int = 10
    repeats: int = 10
    tasks: Sequence[str] = ("naming", *TASKS)
    retrain: Sequence[str] = ()
    retrain_epochs: int = 50
    seed: int = 0
    source: Source = field(default_factory=Source)
    settings: Settings = field(default_factory=lambda: Settings(learn="one"))

    def __post_init__(self) -> None:
        tasks = _distinct(self.tasks, lambda task: one_of(task, "task", ("naming", *TASKS)))
        tidy = {
            "sites": _distinct(self.sites, lambda site: Lesion(site, 0).site),
            "damages": _distinct(self.damages, lambda kind: Lesion("memory", 0, kind).damage),
            "severities": tuple(sorted(_distinct(self.severities, _severity))),
            "tasks": ("naming", *(task for task in TASKS if task in tasks)),
            "retrain": _distinct(self.retrain, str),
            "networks": whole(self.networks, "networks", most=10_000),
            "repeats": whole(self.repeats, "repeats", most=1_000_000),
            "retrain_epochs": whole(self.retrain_epochs, "retrain_epochs", most=100_000),
            "seed": whole(self.seed, "seed", 0),
        }
        for name, value in tidy.items():
            object.__setattr__(self, name, value)
        if not isinstance(self.progressive, bool):
            raise InputError(f"progressive must be true or false, not {self.progressive!r}.")
        cells = len(self.sites) * len(self.damages) * len(self.severities)
        whole(cells, "The number of sites by damages by severities", most=MOST_CELLS)

    @classmethod
    def of(cls, **options: Any) -> "Study":
        """A study from its own fields and those of `Source` and `Settings`, side by side."""
        design, source, settings = split_options(options, cls, Source, Settings)
        if nested := design.keys() & {"source", "settings"}:
            raise InputError(f"Give each setting by its own name, not within {nested.pop()}.")
        chosen = Settings(**{"learn": "one", **settings})
        return cls(**design, source=Source(**source), settings=chosen)

    @classmethod
    def read(cls, path: FilePath) -> "Study":
        """The study in a TOML file, whose keys are those that `of` takes."""
        options = read_study_file(path)
        try:
            return cls.of(**options)
        except InputError as error:
            raise type(error)(f"{path}: {error}") from None

    def options(self) -> dict[str, Any]:
        """What `of` needs to make this study again."""
        return {**vars(self.source), **vars(self.settings), **self._design()}

    def lesions(self) -> list[Lesion]:
        """Every cell of the design."""
        cells = itertools.product(self.sites, self.damages, self.severities)
        return [Lesion(site, severity, kind, self.progressive) for site, kind, severity in cells]

    def lesion_seed(self, network: int) -> int:
        """The seed of one network's lesions."""
        return int(stream(self.seed, "lesions", network).integers(2**62))

    def identity(self, material: Material) -> str:
        """A digest that two runs share only if their results are the same."""
        facts = __version__, self._design(), self.settings, material.fingerprint()
        return hashlib.blake2b(repr(facts).encode(), digest_size=16).hexdigest()

    def _design(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)[:-2]}


def _severity(value: object) -> float:
    return proportion(value, "severity")


def _distinct(given: Any, checked: Callable[[Any], Any]) -> tuple[Any, ...]:
    """One value or several, each checked, without repeats."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(dict.fromkeys(map(checked, given if several else [given])))
