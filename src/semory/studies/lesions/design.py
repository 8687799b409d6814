"""The design of a lesion study: its material, its model, and what is done to it."""

import functools
import hashlib
import itertools
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from semory._version import __version__
from semory.attractor.lesions import Lesion
from semory.attractor.material import Material
from semory.attractor.model import AttractorModel
from semory.attractor.settings import Settings
from semory.core.checks import proportion, whole
from semory.core.digest import digest
from semory.core.errors import InputError, listing
from semory.core.streams import stream
from semory.core.user_functions import Function, MissingFunction, name_of, name_or_function
from semory.files.material.source import Source
from semory.files.material.training import split_options
from semory.files.saved import load
from semory.files.saved.schema import as_records
from semory.files.study_file import functions_in, read_study_file
from semory.tables.content import FilePath
from semory.tasks.battery import PAPER_TASKS, TASKS

SEVERITIES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
MOST_CELLS = 10_000

_FROM_THE_REST: Any = None  # A default that depends on the other fields.


@dataclass(frozen=True)
class Study:
    """Sites by kinds of damage by severities by networks by repeats.

    Attributes:
        sites: Where the damage falls. Sites joined by `+` are damaged at once. By default, each
            of the model's.
        damages: The kinds of damage, by name or as functions, as `Lesion` describes them.
        severities: Proportions from 0 to 1.
        progressive: Whether each severity adds to the one before, within a repeat.
        networks: How many networks to train, each with its own patterns and first weights.
            The default is 10. A trained `model` is one network.
        repeats: How many lesions of each kind every network gets.
        tasks: Any of matching, sorting, listing and verification, and functions of a `Cohort`.
            The clinical preset also has description, association, fluency, priming, consistency
            and cueing. The default is all that the preset has. Naming is always scored.
        choices: The number of pictures in matching. The default is 4.
        features: A type of feature, such as `visual`, at which to aim every lesion.
        retrain: Concepts on which to retrain after each lesion, for the task relearning.
        retrain_epochs: For how long.
        seed: The seed of everything.
        source: The material.
        settings: How the networks are trained. In a study `learn` is `one` by default.
        model: A trained model or its file, to be lesioned in place of new networks.
    """

    sites: Sequence[str] = _FROM_THE_REST
    damages: Sequence[str | Function] = ("cut",)
    severities: Sequence[float] = SEVERITIES
    progressive: bool = False
    networks: int = _FROM_THE_REST
    repeats: int = 10
    tasks: Sequence[str | Function] = _FROM_THE_REST
    retrain: Sequence[str] = ()
    retrain_epochs: int = 50
    seed: int = 0
    source: Source = field(default_factory=Source)
    settings: Settings = field(default_factory=lambda: Settings(learn="one"))
    model: Any = None
    choices: int | None = None
    features: str | None = None

    def __post_init__(self) -> None:
        settings, networks = self.settings, 10 if self.networks is None else self.networks
        if self.trained:
            if self.networks not in (None, 1):
                raise InputError("A trained model is one network. For more, give its material.")
            settings, networks = self.trained.settings, 1
        usual = [site for site in settings.sites if site != "input-hidden" or not self.features]
        sites = usual if self.sites is None else self.sites
        tidy = {
            "settings": settings,
            "sites": _distinct(sites, lambda site: settings.placed(Lesion(site, 0)).site),
            "damages": _distinct(
                self.damages, lambda kind: Lesion("", 0, kind, features=self.features).damage
            ),
            "severities": tuple(sorted(_distinct(self.severities, _severity))),
            "tasks": _tasks(self.tasks, settings),
            "choices": None if self.choices is None else whole(self.choices, "choices", 2),
            "retrain": _distinct(self.retrain, str),
            "networks": whole(networks, "networks", most=10_000),
            "repeats": whole(self.repeats, "repeats", most=1_000_000),
            "retrain_epochs": whole(self.retrain_epochs, "retrain_epochs", most=100_000),
            "seed": whole(self.seed, "seed", 0),
        }
        for name, value in tidy.items():
            object.__setattr__(self, name, value)
        if not isinstance(self.progressive, bool):
            raise InputError(f"progressive must be true or false, not {self.progressive!r}.")
        if self.features and any("input-hidden" in site for site in self.sites):
            raise InputError("input-hidden has no semantic units, so features cannot aim at it.")
        cells = len(self.sites) * len(self.damages) * len(self.severities)
        whole(cells, "The number of sites by damages by severities", most=MOST_CELLS)

    @classmethod
    def of(cls, **options: Any) -> "Study":
        """A study from its own fields and those of `Source` and `Settings`, side by side."""
        design, source, settings = split_options(options, cls, Source, Settings)
        if nested := design.keys() & {"source", "settings"}:
            raise InputError(f"Give each setting by its own name, not within {nested.pop()}.")
        if design.get("model") is not None and (source or settings):
            raise InputError(
                f"The model is trained already, so {listing(source | settings)} cannot be set."
            )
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
        training = (
            {"model": self.model} if self.trained else vars(self.source) | vars(self.settings)
        )
        return training | {name: getattr(self, name) for name in DESIGN_FIELDS}

    @functools.cached_property
    def recorded(self) -> dict[str, Any]:
        """The options as study.toml holds them, with a name and a digest for each function."""
        return {name: _recorded(value) for name, value in self.options().items()}

    @functools.cached_property
    def trained(self) -> AttractorModel | None:
        """The `model`, loaded if it is a file."""
        model = load(self.model) if isinstance(self.model, str | os.PathLike) else self.model
        if not isinstance(model, AttractorModel | None):
            raise InputError(
                f"A study takes a model from semory train, not a {type(model).__name__}."
            )
        return model

    def own_tasks(self) -> dict[str, Function]:
        """The tasks that are the user's functions, by name."""
        return {name_of(task): task for task in self.tasks if callable(task)}

    def lesions(self) -> list[Lesion]:
        """Every cell of the design."""
        cells = itertools.product(self.sites, self.damages, self.severities)
        return [
            Lesion(site, severity, kind, self.progressive, self.features)
            for site, kind, severity in cells
        ]

    def lesion_seed(self, network: int) -> int:
        """The seed of one network's lesions."""
        return int(stream(self.seed, "lesions", network).integers(2**62))

    def identity(self, material: Material | None) -> str:
        """A digest that two runs share only if their results are the same."""
        facts: list[object] = [__version__, {name: self.recorded[name] for name in DESIGN_FIELDS}]
        if material and not self.trained:
            facts += replace(self.settings, rule=self.recorded["rule"]), material.fingerprint()
        else:
            facts += [digest(as_records(self.trained))]
        facts += functions_in(self.recorded).values()
        return hashlib.blake2b(repr(tuple(facts)).encode(), digest_size=16).hexdigest()


DESIGN_FIELDS = [f.name for f in fields(Study) if f.name not in ("source", "settings", "model")]


def _recorded(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_recorded, value))
    own = callable(value) and not isinstance(value, MissingFunction)
    return MissingFunction(name_of(value), digest(value)) if own else value


def _tasks(given: Any, settings: Settings) -> tuple[str | Function, ...]:
    """Naming, then the other built-in tasks in their usual order, then the user's."""
    possible = TASKS if settings.clinical else PAPER_TASKS
    given = tuple(possible) if given is None else given
    tasks = _distinct(given, lambda task: name_or_function(task, "task", TASKS))
    if beyond := [task for task in tasks if isinstance(task, str) and task not in possible]:
        raise InputError(f"Only the clinical preset has the task {listing(beyond)}.")
    own = [task for task in tasks if callable(task)]
    if taken := {*map(name_of, own)} & {"naming", "errors", "relearning"}:
        raise InputError(f"Results use the name {taken.pop()!r} already. Call your task otherwise.")
    return *(name for name in TASKS if name == "naming" or name in tasks), *own


def _severity(value: object) -> float:
    return proportion(value, "severity")


def _distinct(given: Any, checked: Callable[[Any], Any]) -> tuple[Any, ...]:
    """One value or several, each checked, without repeats."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    by_name: dict[str, Any] = {}
    for value in map(checked, given if several else [given]):
        if by_name.setdefault(name_of(value), value) != value:
            raise InputError(f"Two functions are called {name_of(value)}. Give each its own name.")
    return tuple(by_name.values())
