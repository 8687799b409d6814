"""The test battery: the built-in tasks by name, and users' own beside them.

A task is a function of a `Cohort` that returns its scores.
"""

from collections.abc import Mapping

import numpy as np

from semory.core.arrays import Array
from semory.core.errors import InputError
from semory.core.user_functions import Function, call, name_of, returned_array
from semory.tasks.access import consistency, cueing
from semory.tasks.association import association
from semory.tasks.cohort import Cohort, Scores
from semory.tasks.description import description
from semory.tasks.fluency import fluency
from semory.tasks.listing import listing
from semory.tasks.matching import matching
from semory.tasks.naming import naming
from semory.tasks.priming import priming
from semory.tasks.sorting import sorting
from semory.tasks.verification import verification

PAPER_TASKS: dict[str, Function] = {
    "naming": naming,
    "matching": matching,
    "sorting": sorting,
    "listing": listing,
    "verification": verification,
}
TASKS: dict[str, Function] = PAPER_TASKS | {
    "description": description,
    "association": association,
    "fluency": fluency,
    "priming": priming,
    "consistency": consistency,
    "cueing": cueing,
}
"""All the built-in tasks. Those beyond the paper's need the clinical preset."""
QUANTITIES = (
    "time",
    "primed",
    "unprimed",
    "effect",
    "count",
    "perseverations",
    "intrusions",
    "cluster_size",
)
"""The built-in measures that are not proportions."""


def administer(task: str | Function, cohort: Cohort, choices: int | None = None) -> Scores:
    """Run a task. A user's may return one array, whose measure is then called `score`.

    `choices` is the number of pictures in matching.
    """
    if task == "matching":
        return matching(cohort, choices)
    if isinstance(task, str):
        return dict(TASKS[task](cohort))
    returned = call(task, cohort=cohort)
    measures = returned if isinstance(returned, Mapping) and returned else {"score": returned}
    return {str(name): _checked(task, str(name), each, cohort) for name, each in measures.items()}


def _checked(task: Function, measure: str, returned: object, cohort: Cohort) -> Array:
    shape = len(cohort), len(cohort.targets)
    wanted = f"{measure!r} for each patient and item, or for each patient"
    scores = returned_array(task, returned, wanted, shape, (len(cohort), 1))
    if np.isinf(scores).any():
        raise InputError(
            f"{name_of(task)} returned an infinite {measure!r}. Give NaN where it does not apply."
        )
    return np.broadcast_to(scores, shape)
