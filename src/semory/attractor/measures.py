"""How much a storage rule holds, and how widely its attractors draw."""

import warnings
from collections.abc import Sequence

import numpy as np
import polars as pl

from semory.attractor.hopfield import MOST_UNITS, Hopfield
from semory.attractor.storage import RULES
from semory.core.arrays import Array
from semory.core.checks import whole
from semory.core.errors import Notice, TrainingError
from semory.core.result import Result
from semory.core.streams import stream
from semory.core.user_functions import Function, name_of, name_or_function


def capacity(
    rules: Sequence[str | Function] | str | Function = "diederich-opper",
    units: int = 100,
    networks: int = 3,
    seed: int = 0,
) -> Result:
    """The most random patterns that each rule makes all stable, found by bisection.

    The table has `rule`, `network`, `patterns` and `load`, which is patterns over units. A rule
    that would take too long has failed, so near their limit the iterative rules come out low.
    """
    rows, units = [], whole(units, "units", 3, MOST_UNITS // 3)
    for given in [rules] if isinstance(rules, str) or callable(rules) else rules:
        rule = name_or_function(given, "storage rule", RULES)
        for network in range(whole(networks, "networks")):
            draws = stream(seed, "capacity", network).random((3 * units, units))
            held, failed = 0, len(draws)
            while failed - held > 1:
                count = (held + failed) // 2
                stored = _holds(np.where(draws[:count] < 0.5, 1, -1), rule)
                held, failed = (count, failed) if stored else (held, count)
            rows.append((name_of(rule), network, held, held / units))
    table = pl.DataFrame(rows, ["rule", "network", "patterns", "load"], orient="row")
    return Result(table=table, settings={"units": units}, seed=seed)


def basin_sizes(memory: Hopfield, cues: int = 20, seed: int = 0) -> Result:
    """For each stored pattern, the share of its bits that can be flipped and still be put right.

    The `radius` is the last of 2%, 4% and so on up to which at least half of `cues` random cues
    settle exactly on the pattern. An unstable pattern has none.
    """
    radius, alive = np.where(memory.stable, 0, np.nan), np.flatnonzero(memory.stable)
    cues = whole(cues, "cues")
    for flips in np.unique(np.ceil(np.arange(1, 26) * memory.units / 50)):
        if not len(alive):
            break
        wanted = memory.patterns[alive].repeat(cues, axis=0)
        ranks = stream(seed, "basin", flips).random(wanted.shape, np.float32).argsort(axis=1)
        states = memory.recall(np.where(ranks < flips, -wanted, wanted), seed).states
        alive = alive[(states == wanted).all(axis=1).reshape(-1, cues).mean(axis=1) >= 0.5]
        radius[alive] = flips / memory.units
    table = pl.DataFrame({"pattern": np.arange(len(radius)), "radius": radius}, nan_to_null=True)
    return Result(table=table, settings={"cues": cues}, seed=seed)


def _holds(patterns: Array, rule: str | Function) -> bool:
    with warnings.catch_warnings(action="ignore", category=Notice):
        try:
            return bool(Hopfield.store(patterns, rule).stable.all())
        except TrainingError:
            return False
