"""Relearning, and its transfer to untreated items."""

from collections.abc import Sequence

import numpy as np

from semory.tasks.cohort import Cohort, Scores


def relearning(cohort: Cohort, treated: Sequence[str], epochs: int) -> Scores:
    """Naming before and after retraining on some concepts, for those and for the others."""
    chosen = np.isin(cohort.targets, [cohort.semantics.hierarchy.find(name) for name in treated])
    tests = {"before": cohort.trials, "after": cohort.retrained(treated, epochs)}
    return {
        f"{group}_{time}": np.where(members, trials.named == cohort.targets, np.nan)
        for group, members in (("treated", chosen), ("untreated", ~chosen))
        for time, trials in tests.items()
    }
