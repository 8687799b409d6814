"""Where the page's facts come from: the examples, uploads, and versions of either."""

import functools
from typing import Any

import semory
from semory.lab.ask.examples import examples
from semory.lab.ask.facts import MOST_LEARNED, Facts
from semory.lab.reading import Reading, read
from semory.lab.uploads import File, Uploads
from semory.lab.views import notices

uploads: Uploads[Reading[Facts]] = Uploads("set of facts")


def facts_at(key: str) -> Facts:
    return examples().get(key) or uploads[key].result()


def add_file(file: File) -> str:
    """Keep a file of facts, and return its key."""
    reading = read(file, functools.partial(_read_facts, file.name), "subject")
    return uploads.add(file.name, reading, file.data)


def add_labelled(key: str, file: File) -> str:
    """Keep a version of some facts with the labels in a file, and return its key."""
    reader = facts_at(key).network.with_labels
    reading = read(file, reader, remedy="Head its columns id and label.")
    return _add_version(key, "with labels", reading.result(), reading.notices, file.data)


def add_learned(key: str) -> str:
    """Keep a learned version of some facts, and return its key."""
    network = facts_at(key).network
    if len(network) > MOST_LEARNED:
        raise semory.InputError(f"The lab learns from up to {MOST_LEARNED:,} facts.")
    with notices() as given:
        learned = semory.learn(network)
    return _add_version(key, "learned", learned, given)


def _read_facts(title: str, *arguments: Any, **options: Any) -> Facts:
    return Facts(title, semory.read_facts(*arguments, **options)).prepared()


def _add_version(
    key: str, how: str, network: semory.Network, given: list[str], *origin: bytes
) -> str:
    first = facts_at(key)
    version = Facts(f"{first.title}, {how}", network, first.given).prepared()
    reading = Reading(File(version.title, b""), version, notices=given)
    return uploads.add(version.title, reading, key.encode(), *origin)
