"""The two examples of the multichannel paper (section 5)."""

from semory.multichannel.network import Network
from semory.multichannel.query.activation import Activation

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
PEOPLE = [(who, "in", where) for who, places in WHEREABOUTS.items() for where in places]
IN_THE_PARK = "relation(?p, in), object(?p, park), subject(?p, ?z)"


def snake_network() -> Network:
    """The multichannel paper's four snakes: their pupils, heads, colours and venom."""
    return Network.from_facts(
        (snake, relation, value)
        for snake, values in SNAKES.items()
        for relation, value in zip(SNAKE_RELATIONS, values, strict=True)
    )


def people_network() -> Network:
    """The multichannel paper's nine facts about who is where, such as `in(hippie, park)`."""
    return Network.from_facts(PEOPLE)


def hippie_network() -> Network:
    """Section 5.1's sentences, as proposition nodes with a subject, a relation and an object."""
    return Network.from_facts(
        (" ".join(fact), role, filler)
        for fact in PEOPLE
        for role, filler in zip(("subject", "relation", "object"), fact, strict=True)
    )


def snakes(cycles: int = 10) -> Activation:
    """Is the water moccasin venomous? The answers respond on channel `?z`."""
    return snake_network().activate(MOCCASIN, cycles=cycles)


def hippies(cycles: int = 10) -> Activation:
    """Who is in the park? The answers respond on channel `?z`."""
    return hippie_network().activate(IN_THE_PARK, cycles=cycles)
