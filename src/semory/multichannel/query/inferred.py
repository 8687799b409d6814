"""The interface through which `ask` and `evaluate` reach link prediction."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

from semory.core.arrays import F64, I32
from semory.multichannel.notation.syntax import Fact
from semory.multichannel.query.queries import Queries
from semory.multichannel.store.long_term import Store

NOT_LEARNED = "This network has not learned. Run: semory learn FACTS --out NETWORK"


@dataclass(frozen=True)
class Reason:
    """One reason to believe a fact that is not stored."""

    missing: Fact
    """The fact that is inferred."""
    text: str
    """The rule or the similar case, in the user's names."""
    strength: float
    """The share that `count` gives."""
    facts: tuple[Fact, ...]
    """The stored facts that it rests on."""
    count: str = ""
    """How often it holds in the stored facts, such as `true of 6 in 30`."""

    @property
    def grounds(self) -> str:
        """The reason in words, without the fact that it is a reason for."""
        through = f": {', '.join(map(str, self.facts))}" if self.facts else ""
        return f"{', '.join(filter(None, [self.text, self.count]))} ({self.strength:.2g}){through}"

    def __str__(self) -> str:
        return f"{self.missing} from {self.grounds}"


class Inference(NamedTuple):
    """The likeliest way for an answer to be true."""

    binding: dict[int, int]
    """The node on each channel. It is empty if there is no way."""
    reasons: tuple[Reason, ...]
    """For each fact that it needs and the network lacks, its rules and then its cases."""


@runtime_checkable
class Learned(Protocol):
    """A link predictor. Each method takes the facts as they now are, and one query.

    Adding facts can renumber nodes and relations, so a predictor may know them only by name.
    """

    def likely(self, store: Store, query: Queries, exact: I32, most: int | None) -> tuple[I32, F64]:
        """The likeliest answers other than the exact ones, in any order, and their probabilities.

        Answers are columns, with a row for each channel of `query.find`, which may be empty.
        Give at least the best `most` and those tied with them, or all if `most` is None.
        """

    def inference(self, store: Store, query: Queries, answer: I32) -> Inference:
        """Why one answer is likely."""

    def verify_for(self, store: Store) -> None:
        """Raise `InputError` unless every number in the predictor fits this store."""
