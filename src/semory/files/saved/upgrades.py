"""Bring the records of an older format up to date, one format at a time."""

import pkgutil
from dataclasses import replace
from typing import Any

from semory.core.errors import notice
from semory.files.saved.kinds import STEPS
from semory.files.saved.records import Record, Step, each_record

FORMAT = max(STEPS) + 1
"""The format that `save` writes."""
_SLOW_TO_COMPLETE = 50_000


def upgraded(format_: int, content: Record) -> Record:
    """The content of a file in any format, as the present one would hold it."""
    for older in range(format_, FORMAT):

        def stepped(record: Record, step: Step = STEPS[older]) -> Record:
            return Record(record.kind, step.get(record.kind, dict)(record.fields))

        content = each_record(stepped, content)
    return content


def completed(format_: int, thing: Any) -> Any:
    """An upgraded object with what its file could not hold: a learned network's calibration."""
    if format_ > 1 or not hasattr(getattr(thing, "learned", None), "calibration"):
        return thing
    if len(thing) >= _SLOW_TO_COMPLETE:
        notice(
            "An older version saved this network, so its scores are calibrated whenever it is "
            "opened. To do that once, run: semory learn NETWORK --reuse NETWORK --out NETWORK"
        )
    recalibrated = pkgutil.resolve_name("semory.prediction.learning:recalibrated")
    learned = recalibrated(thing, None, thing.learned.missing).learned
    calibration = replace(learned.calibration, basis=thing.learned.calibration.basis)
    return replace(thing, learned=replace(learned, calibration=calibration))
