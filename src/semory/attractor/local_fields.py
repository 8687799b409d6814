"""The local-field analysis: why exemplar bits are lost before category bits (section 4.3)."""

from semory.attractor.hopfield import Hopfield
from semory.attractor.patterns import Semantics
from semory.core.arrays import Array

STRONG = 1.5
"""The level above which the paper counts a field as strong."""


def local_fields(semantics: Semantics, memory: Hopfield) -> dict[str, Array]:
    """The aligned fields `s_i h_i` of the stored patterns' category bits and exemplar bits."""
    fields = memory.aligned_fields()
    return {
        "category": fields[~semantics.exemplar_bits],
        "exemplar": fields[semantics.exemplar_bits],
    }
