"""Which encoder turns a model's pictures into numbers."""

from dataclasses import dataclass

BUILT_IN = ("pixels", "edges")


@dataclass(frozen=True)
class Encoder:
    """`pixels`, `edges`, or a pretrained vision model."""

    name: str
    """For a pretrained model, its name on the Hugging Face hub, or its folder's whole path."""
    revision: str = ""
    """The hub's commit, or a digest of the folder's files."""

    @property
    def pretrained(self) -> bool:
        """Whether it takes the picture itself, in colour. The others take the grid of greys."""
        return self.name not in BUILT_IN


PIXELS, EDGES = map(Encoder, BUILT_IN)
