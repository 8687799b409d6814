"""The effect of each condition of an experiment, with the target as the unit of analysis."""

import math
import re

import polars as pl

from semory.core.arrays import F64
from semory.core.errors import InputError, notice, suggestion

_PRIMED = r"(rel(ated)?|assoc(iated)?|primed|congruent)"
_BASELINES = (
    rf"(un|non|not|in)[\W_]?{_PRIMED}([\W_].*)?",
    "control",
    "neutral",
    "baseline",
    "0|no?|false|ur?",
)
_COLUMNS = {
    **dict.fromkeys(("measure", "condition", "baseline"), pl.String),
    **dict.fromkeys(("mean", "baseline_mean", "effect", "low", "high"), pl.Float64),
    "targets": pl.Int32,
    "paired": pl.Boolean,
}


def baseline_of(conditions: pl.Series, named: str | None) -> str:
    """The condition that the others are compared with."""
    known: dict[str, str] = {name.lower(): name for name in conditions.unique().sort()}
    if named is None:
        for name in (name for word in _BASELINES for name in known if re.fullmatch(word, name)):
            return known[name]
        others = [name for name in known if not re.fullmatch(f"{_PRIMED}|1|y(es)?|true|r", name)]
        baseline = known[(others or list(known))[-1]]
        if len(known) > 1:
            notice(f"Took {baseline!r} for the baseline. To choose another, give --baseline.")
        return baseline
    if named.lower() not in known:
        raise InputError(f"There is no condition {named!r}.{suggestion(named, known.values())}")
    return known[named.lower()]


def effects(items: pl.DataFrame, baseline: str) -> pl.DataFrame:
    """Each condition less the baseline, for each measure, with a 95% t interval.

    Where most targets occur in both conditions, those targets are compared pair by pair.
    Otherwise the interval is Welch's.
    """
    rows, unpaired = [], set()
    usable = items.drop_nulls("activation").with_columns(pl.col("target").str.to_lowercase())
    for measure in items.drop("prime", "target", "condition").columns:
        means = usable.drop_nulls(measure).group_by("condition", "target").agg(pl.mean(measure))
        means = means.rename({measure: "level"}).sort("target")
        for condition in sorted(set(items["condition"]) - {baseline}):
            ours, base = (means.filter(condition=name) for name in (condition, baseline))
            both = ours.join(base, "target", suffix="_base", maintain_order="left")
            paired = 2 * len(both) > max(len(ours), len(base))
            if paired:
                unpaired |= set(ours["target"]) ^ set(base["target"])
            groups = (
                (both["level"], both["level_base"]) if paired else (ours["level"], base["level"])
            )
            figures = _contrast(groups[0].to_numpy(), groups[1].to_numpy(), paired)
            targets = len(both) if paired else len({*ours["target"], *base["target"]})
            rows.append((measure, condition, baseline, *figures, targets, paired))
    if unpaired:
        notice(f"Targets with a value in only one condition are in no effect: {len(unpaired):,}.")
    return pl.DataFrame(rows, _COLUMNS, orient="row").fill_nan(None)


def _contrast(ours: F64, base: F64, paired: bool) -> tuple[float, ...]:
    """Both means, their difference and its bounds. What too few targets leave unknown is NaN."""
    from scipy.special import stdtrit

    mean, base_mean = (float(each.mean()) if len(each) else math.nan for each in (ours, base))
    effect, margin = mean - base_mean, math.nan
    samples = [ours - base] if paired else [ours, base]
    if min(map(len, samples)) > 1:
        squares = [float(each.var(ddof=1)) / len(each) for each in samples]
        margin = math.sqrt(sum(squares))
        if margin:
            shares = zip((square / sum(squares) for square in squares), samples, strict=True)
            margin *= stdtrit(1 / sum(share**2 / (len(each) - 1) for share, each in shares), 0.975)
    return mean, base_mean, effect, effect - margin, effect + margin
