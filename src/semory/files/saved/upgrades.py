"""Bring the records of an older format up to date, one format at a time."""

from semory.files.saved.kinds import STEPS
from semory.files.saved.records import Record, Step, each_record

FORMAT = max(STEPS) + 1
"""The format that `save` writes."""


def upgraded(format_: int, content: Record) -> Record:
    """The content of a file in any format, as the present one would hold it."""
    for older in range(format_, FORMAT):

        def stepped(record: Record, step: Step = STEPS[older]) -> Record:
            return Record(record.kind, step.get(record.kind, dict)(record.fields))

        content = each_record(stepped, content)
    return content
