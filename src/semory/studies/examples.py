"""The two examples of the multichannel paper (section 5)."""

from semory.multichannel.activation import Activation
from semory.multichannel.network import Network

SNAKE_RELATIONS = ("pupil_shape", "head_shape", "color", "venom_type")
SNAKES = {
    "copperhead": ("elliptical", "triangular", "red", "venomous"),
    "rattlesnake": ("elliptical", "triangular", "brown", "venomous"),
    "black rat snake": ("round", "tapered", "dark", "non-venomous"),
    "black racer": ("round", "tapered", "dark", "non-venomous"),
}
MOCCASIN = (
    "pupil_shape(?v, elliptical), head_shape(?v, triangular), color(?v, dark), venom_type(?v, ?z)"
)

WHEREABOUTS = {
    "hippie": ("park", "church", "bank"),
    "captain": ("park", "church"),
    "debutante": ("bank",),
    "fireman": ("park",),
    "lawyer": ("cave",),
    "church": ("park",),
}
IN_THE_PARK = "relation(?p, in), object(?p, park), subject(?p, ?z)"


def snake_network() -> Network:
    """The paper's Table 1."""
    return Network.from_facts(
        (snake, relation, value)
        for snake, values in SNAKES.items()
        for relation, value in zip(SNAKE_RELATIONS, values, strict=True)
    )


def hippie_network() -> Network:
    """Section 5.1's sentences, as proposition nodes with a subject, a relation and an object."""
    return Network.from_facts(
        (f"{who} in {where}", role, filler)
        for who, places in WHEREABOUTS.items()
        for where in places
        for role, filler in (("subject", who), ("relation", "in"), ("object", where))
    )


def snakes(cycles: int = 10) -> Activation:
    """Is the water moccasin venomous? The answers respond on channel `?z`."""
    return snake_network().activate(MOCCASIN, cycles=cycles)


def hippies(cycles: int = 10) -> Activation:
    """Who is in the park? The answers respond on channel `?z`."""
    return hippie_network().activate(IN_THE_PARK, cycles=cycles)
