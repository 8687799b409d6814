"""The fan effect: the more that is known of a person or place, the slower each fact is recognised.

The sentences and mean times are those of J. R. Anderson (1974), "Retrieval of propositional
information from long-term memory", Cognitive Psychology 6, as the ACT-R tutorial tabulates them.
"""

from dataclasses import replace

import polars as pl

from semory.multichannel.network import Network
from semory.studies.priming.response_times import ResponseTimes, fit_response_times

STUDIED = {
    "hippie": ("park", "church", "bank"),
    "captain": ("park", "cave"),
    "debutante": ("bank",),
    "fireman": ("park",),
    "giant": ("beach", "castle", "dungeon"),
    "earl": ("castle", "forest"),
    "lawyer": ("store",),
}

SECONDS = {
    ("lawyer", "store"): 1.11, ("captain", "cave"): 1.17, ("hippie", "church"): 1.22,
    ("debutante", "bank"): 1.17, ("earl", "castle"): 1.20, ("hippie", "bank"): 1.22,
    ("fireman", "park"): 1.15, ("captain", "park"): 1.23, ("hippie", "park"): 1.36,
    ("fireman", "store"): 1.20, ("captain", "store"): 1.22, ("giant", "store"): 1.26,
    ("fireman", "bank"): 1.25, ("captain", "bank"): 1.36, ("giant", "bank"): 1.29,
    ("lawyer", "park"): 1.26, ("earl", "park"): 1.47, ("giant", "park"): 1.47,
}  # fmt: skip
"""The mean time to say whether "The PERSON is in the PLACE" was studied."""


def fan_effect(cycles: int = 10) -> ResponseTimes:
    """Anderson's experiment, with his 18 mean times in seconds (`rt`) beside ours (`predicted`).

    Each sentence is a proposition node. A probe's two words are the sources, activation spreads as
    in the multichannel paper, and `time = a + b / activation` for the most active proposition.

    >>> round(fan_effect().r, 2)
    0.9
    """
    sentences = [(person, place) for person, places in STUDIED.items() for place in places]
    network = Network.from_facts(
        (f"{person} in {place}", role, filler)
        for person, place in sentences
        for role, filler in (("subject", person), ("object", place))
    )
    queries = [f"subject(?p, {person}), object(?p, {place})" for person, place in SECONDS]
    best = network.ask_many(queries, rule="spread", cycles=cycles, top=1).table["score"]
    fit = fit_response_times(best.to_numpy(), list(SECONDS.values()))
    probes = pl.DataFrame(
        {
            "probe": "target" if (person, place) in sentences else "foil",
            "person": person,
            "place": place,
            "person_fan": len(STUDIED[person]),
            "place_fan": sum(place in places for places in STUDIED.values()),
        }
        for person, place in SECONDS
    )
    return replace(fit, table=probes.hstack(fit.table), settings={"cycles": cycles})
