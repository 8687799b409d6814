"""Train networks, lesion them at one site and at two, and give each the battery."""

import itertools
import threading
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from semory._version import __version__
from semory.attractor import scoring
from semory.attractor.lesions import CutSeries, Lesion
from semory.attractor.material import Material
from semory.attractor.model import AttractorModel
from semory.attractor.settings import Settings
from semory.attractor.training import Trainer
from semory.core.arrays import Array
from semory.core.checks import one_of
from semory.core.digest import digest
from semory.core.errors import notice
from semory.core.progress import Progress
from semory.core.streams import stream
from semory.core.threads import check_stop, each, serial_products
from semory.files.cache import cached_table, simulation_code
from semory.files.material.source import Source
from semory.files.patients.records import KINDS
from semory.studies.patients.simulations import Simulations
from semory.tasks.association import association
from semory.tasks.cohort import Cohort
from semory.tasks.description import description
from semory.tasks.fluency import fluency
from semory.tasks.matching import matching
from semory.tasks.sorting import sorting
from semory.tasks.verification import verification

Cut = tuple[str, float, str | None, float | None]
_CUT = pl.Schema(
    {
        "site": pl.String,
        "severity": pl.Float64,
        "second_site": pl.String,
        "second_severity": pl.Float64,
    }
)


class _Plan(NamedTuple):
    """How a preset is simulated, within about ten seconds of processor time."""

    learn: str
    maps: int
    networks_a_map: int
    singles: int
    """How many lesions each network gets at each site. Then how many at each pair of sites."""
    pairs: int


_PLANS = {"paper": _Plan("all", 8, 3, 36, 3), "clinical": _Plan("one", 4, 4, 12, 2)}
# Close together near 0, where the first few cuts can cost many names.
_PILOT = (0.0, 0.003, 0.015, 0.05, *(tenths / 10 for tenths in range(1, 10)), 0.95, 1.0)
_PILOT_NETWORKS = 2
_STEPS = 24
_SLOW = 2e7  # Items times memory weights, at which the simulations take a minute or two.
_LATTICE = np.array([[0.7548777], [0.5698403]])  # Its multiples cover a square evenly.
_NEAR_CHOICES = (4, 10)
_MOST_RECENT = 4

_recent: dict[str, pl.DataFrame] = {}
_lock = threading.Lock()


def settings_for(preset: str = "clinical", **options: Any) -> Settings:
    """The settings of a fit's networks."""
    learn = _PLANS[one_of(preset, "preset", _PLANS)].learn
    return Settings(**{"preset": preset, "learn": learn, **options})


def simulations(
    source: Source, settings: Settings, seed: int, progress: Progress | None = None
) -> Simulations:
    """The simulations of a model, from the cache if they have been made before."""
    material = source.read(settings.preset)
    about = {"preset": settings.preset, "material": described(source)}
    key = digest([__version__, simulation_code(__file__), material.fingerprint(), settings, seed])
    with _lock:
        if key not in _recent:
            _recent[key] = cached_table(
                "patients", key, lambda: _simulated(material, settings, seed, progress)
            )
            if len(_recent) > _MOST_RECENT:
                del _recent[next(iter(_recent))]
        return _gathered(_recent[key], material, settings, about)


def described(source: Source) -> str:
    """Some material, in a few words."""
    given = {name: getattr(source, name) for name in ("pictures", "vectors", "norms", "concepts")}
    given = {name: each for name, each in given.items() if each is not None}
    words = [
        f"{name} {each}" if isinstance(each, str | Path | list | tuple) else f"your {name}"
        for name, each in given.items()
    ]
    encoder = f", through the encoder {source.encoder}" if source.encoder else ""
    return (" and ".join(words) or "the bundled pictures") + encoder


def battery(model: AttractorModel, lesion: Lesion, repeats: range, seed: int) -> dict[str, Array]:
    """Each simulated patient's share of each kind of response, and score on each task."""
    check_stop()
    cohort = Cohort(model, lesion, repeats, seed)
    kinds = model.kinds(cohort.trials)
    kinds[kinds == scoring.KINDS.index("same-domain")] = scoring.KINDS.index("unrelated")
    scores = {kind: kinds == scoring.KINDS.index(kind) for kind in KINDS}
    hierarchy = model.semantics.hierarchy
    for choices in _NEAR_CHOICES if cohort.clinical else [None]:
        if (choices or 0) <= len(model.concepts):
            matched = matching(cohort, choices)
            scores[f"matching/{choices or 4}"] = matched["near" if hierarchy.categorised else "any"]
    if cohort.clinical:
        scores |= {f"association-{shown}/2": right for shown, right in association(cohort).items()}
        scores |= {"description": description(cohort)["exemplar"]}
        scores |= {"fluency": fluency(cohort)["count"]}
    if (groups := len(set(hierarchy.levels[0]))) > 1:
        scores[f"sorting/{groups}"] = sorting(cohort)["category"]
    scores["verification/2"] = verification(cohort)["distinctive"]
    owns = np.eye(len(model.concepts), dtype=np.float32)[cohort.targets]
    means = {name: np.nanmean(values, axis=1) for name, values in scores.items()}
    return means | {"named": scores["correct"] @ owns / owns.sum(axis=0)}


def _simulated(
    material: Material, settings: Settings, seed: int, progress: Progress | None
) -> pl.DataFrame:
    plan = _PLANS[settings.preset]

    def trained(number: int) -> list[AttractorModel]:
        own = int(stream(seed, "patient fit", number).integers(2**62))
        trainer = Trainer.of(material, settings, own)
        return [trainer.network(network, own) for network in range(plan.networks_a_map)]

    with serial_products():
        models = list(itertools.chain.from_iterable(each(trained, range(plan.maps))))
        _warn_if_slow(models[0])
        rough: list[Cut] = [
            (site, severity, None, None) for site in settings.sites for severity in _PILOT
        ]
        tried = each(lambda n: _tested(models[n], n, rough), range(_PILOT_NETWORKS))
        pilot = _gathered(pl.concat(tried), material, settings, {})
        done = []
        for part in each(
            lambda n: _tested(models[n], n, _cuts(pilot, plan, n)), range(len(models))
        ):
            done.append(part)
            if progress:
                progress(len(done), len(models))
    return pl.concat(done)


def _warn_if_slow(model: AttractorModel) -> None:
    if len(model.items) * model.memory.counts.size > _SLOW:
        notice(
            f"Simulating patients with {len(model.items):,} items and {model.memory.units:,} units "
            "takes minutes or more. It is done once, and cached."
        )


def _cuts(pilot: Simulations, plan: _Plan, network: int) -> list[Cut]:
    """A network's share of the lesions, which are closest together where a site gives way."""
    sites = [site for site, _ in pilot.curves]
    # A stride of 7 spreads one network's steps over the range, and all networks' over all steps.
    steps = (network * plan.singles + np.arange(plan.singles)) * 7 % _STEPS
    cuts: list[Cut] = [
        (site, severity, None, None)
        for curve, site in enumerate(sites)
        for severity in pilot.spread(curve, _STEPS)[steps]
    ]
    turns = network * plan.pairs + np.arange(plan.pairs)
    losses = 0.05 + 0.95 * ((turns + 0.5) * _LATTICE % 1)
    for one, other in itertools.combinations(range(len(sites)), 2):
        both = zip(*map(pilot.severity_at, (one, other), losses), strict=True)
        cuts += [(sites[one], first, sites[other], second) for first, second in both]
    return cuts


def _tested(model: AttractorModel, network: int, cuts: list[Cut]) -> pl.DataFrame:
    """A row of `Simulations.lesions` for each cut, with how each concept was `named`."""
    severities = {site: np.zeros(len(cuts)) for site in model.sites}
    for row, (site, severity, second_site, second_severity) in enumerate(cuts):
        severities[site][row] = severity
        if second_site:
            severities[second_site][row] = second_severity
    series = CutSeries.of(severities)
    blocks = (battery(model, series, block, model.seed) for block in model.blocks(len(cuts)))
    labels = pl.DataFrame(cuts, _CUT, orient="row")
    labels = labels.with_columns(damage=pl.lit(series.damage), network=network)
    return labels.hstack(pl.concat(map(pl.DataFrame, blocks)))


def _gathered(
    lesions: pl.DataFrame, material: Material, settings: Settings, about: dict[str, Any]
) -> Simulations:
    concepts = len(material.hierarchy.concepts)
    named = lesions["named"].to_numpy()
    items = concepts if settings.learn == "one" else len(material.names)
    return Simulations(lesions.drop("named"), items, material.hierarchy, named, about)
