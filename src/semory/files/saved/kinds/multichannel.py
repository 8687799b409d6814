"""The records of a network of facts."""

from semory.files.saved.records import Kind, Step

KINDS = {
    "multichannel.graph": Kind(
        "multichannel.store.graph:Graph", "start kind other weight relations"
    ),
    "multichannel.names": Kind("multichannel.store.names:Names", "text"),
    "multichannel.network": Kind("multichannel.network:Network", "nodes relations graph learned"),
}

FROM_1: Step = {}
