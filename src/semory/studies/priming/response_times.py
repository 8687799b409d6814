"""The link from activation to response time: time = a + b / (resting + activation)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from semory.core.arrays import F64
from semory.core.errors import InputError
from semory.core.result import Result
from semory.core.upward import above
from semory.multichannel.spreading.time_course import check_amount

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ResponseTimes(Result):
    """Times fitted to activation: `activation`, `rt` and `predicted`, in the times' own unit."""

    a: float
    """The time that does not depend on activation."""
    b: float
    """Above 0 where more active items are quicker."""
    resting: float
    r: float
    """The correlation of predicted with observed times. It is negative where `b` is."""
    rmse: float

    def predict(self, activation: ArrayLike) -> F64:
        """The time for each activation."""
        return self.a + self.b * _slowness(np.asarray(activation, float), self.resting)

    def plot(self) -> "Figure":
        """Draw the observed times against the predicted ones."""
        figure: Figure = above("report.priming").times_figure(self.table, self.r)
        return figure

    def __str__(self) -> str:
        below = f"({self.resting:.4g} + activation)" if self.resting else "activation"
        return (
            f"time = {self.a:.4g} {'+-'[self.b < 0]} {abs(self.b):.4g} / {below}, "
            f"r = {self.r:.3f}, RMSE = {self.rmse:.4g}"
        )


def fit_response_times(
    activation: ArrayLike, times: ArrayLike, resting: float = 0.0
) -> ResponseTimes:
    """Fit `a` and `b` of `time = a + b / (resting + activation)` by least squares.

    `resting` is the level that every node has anyway. It is given, not fitted, and must be above
    0 if any activation is 0. Items that lack either value are listed but not fitted.

    >>> print(fit_response_times([1, 2, 4], [900, 700, 600]).predict([8]).round())
    [550.]
    """
    check_amount("resting", resting)
    levels, observed = np.asarray(activation, float), np.asarray(times, float)
    if levels.ndim != 1 or levels.shape != observed.shape or np.isinf([levels, observed]).any():
        raise InputError("activation and times must be two lists of finite numbers, equally long.")
    slowness = _slowness(levels, resting)
    known = ~np.isnan(slowness + observed)
    x, y = slowness[known], observed[known]
    if len(x) < 3 or np.ptp(x) <= 1e-12 * x.max() or not np.ptp(y):
        raise InputError("A fit needs three or more items, which differ in activation and in time.")
    b = float((x - x.mean()) @ (y - y.mean()) / ((x - x.mean()) ** 2).sum())
    a = float(y.mean() - b * x.mean())
    table = pl.DataFrame({"activation": levels, "rt": observed, "predicted": a + b * slowness})
    return ResponseTimes(
        table=table.fill_nan(None),
        settings={"resting": resting},
        a=a,
        b=b,
        resting=resting,
        r=float(np.corrcoef(x, y)[0, 1]),
        rmse=float(np.sqrt(np.mean((a + b * x - y) ** 2))),
    )


def _slowness(activation: F64, resting: float) -> F64:
    if (activation < 0).any() or (resting + activation == 0).any():
        raise InputError("Activation must be above 0, or from 0 up with a resting level above 0.")
    return 1 / (resting + activation)
