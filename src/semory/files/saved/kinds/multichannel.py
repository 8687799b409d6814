"""The records of a network of facts."""

import polars as pl

from semory.files.saved.records import Fields, Kind, Record, Step

KINDS = {
    "multichannel.graph": Kind(
        "multichannel.store.graph:Graph", "start kind other weight relations"
    ),
    "multichannel.names": Kind("multichannel.store.names:Names", "text glossary"),
    "multichannel.glossary": Kind(
        "multichannel.store.glossary:Glossary", "labelled labels named terms prefixes"
    ),
    "multichannel.network": Kind(
        "multichannel.network:Network", "nodes relations graph learned rules"
    ),
}


def _names_from_1(old: Fields) -> Fields:
    """Format 1 kept no labels and no IRIs."""
    empty = dict.fromkeys(("labelled", "labels", "named", "terms"), pl.Series(dtype=pl.String))
    return old | {"glossary": Record("multichannel.glossary", empty | {"prefixes": ()})}


FROM_1: Step = {
    "multichannel.names": _names_from_1,
    "multichannel.network": lambda old: old | {"rules": ()},
}
