"""The link predictor: all that a network learns, and how queries reach it."""

import threading
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from semory.core.arrays import F32, F64, I32
from semory.core.checks import well_formed
from semory.core.errors import InputError, listing
from semory.multichannel.network import Network
from semory.multichannel.query.inferred import NOT_LEARNED, Inference
from semory.multichannel.query.queries import Queries
from semory.multichannel.store.graph import Graph
from semory.multichannel.store.long_term import Store
from semory.prediction.evidence.degrees import MOST_KINDS
from semory.prediction.evidence.gathering import FEATURES
from semory.prediction.evidence.path_rules import PathRules
from semory.prediction.explaining.justification import reasons_for
from semory.prediction.probabilities.beam_search import BeamSearch
from semory.prediction.probabilities.calibration import Calibration
from semory.prediction.probabilities.scorer import Scorer
from semory.prediction.ranker.perceptron import Ranker
from semory.prediction.vocabulary import Vocabulary

_scorers: "WeakKeyDictionary[Graph, dict[LinkPredictor, Scorer]]" = WeakKeyDictionary()
_lock = threading.Lock()


@dataclass(frozen=True, eq=False, repr=False)
class LinkPredictor:
    """A network's `Learned`. It is inductive: it names no node, so it serves for new ones too."""

    vocabulary: Vocabulary
    rules: PathRules
    degree_weights: F32
    rankers: tuple[Ranker, ...]
    calibration: Calibration

    @property
    def missing(self) -> float:
        """The share of all true facts that the scores take to be missing from the network."""
        return self.calibration.missing

    def likely(self, store: Store, query: Queries, exact: I32, most: int | None) -> tuple[I32, F64]:
        """The likeliest answers other than the exact ones, and their probabilities."""
        return BeamSearch(self.scorer(store), store, query).likely(exact, most)

    def inference(self, store: Store, query: Queries, answer: I32) -> Inference:
        """An answer's likeliest binding, and the rules and cases behind each fact that it lacks."""
        scorer = self.scorer(store)
        binding, missing = BeamSearch(scorer, store, query).best_proof(answer)
        reasons = (reason for link in missing for reason in reasons_for(scorer, store, link))
        return Inference(binding, tuple(dict.fromkeys(reasons)))

    def scorer(self, store: Store) -> Scorer:
        """The scorer for these facts. It is made once, and lasts as long as they do."""
        with _lock:
            made = _scorers.setdefault(store.graph, {})
            if self not in made:
                parts = self.rules, self.degree_weights, self.rankers, self.calibration
                made[self] = Scorer(store, self.vocabulary, *parts)
            return made[self]

    def verify_for(self, store: Store) -> None:
        """Check every shape and number that a kernel trusts."""
        kinds = 2 * self.vocabulary.symmetric.size
        common = min(kinds, MOST_KINDS)
        if not (
            self.vocabulary.is_sound()
            and self.rules.is_sound(kinds)
            and well_formed(self.degree_weights, np.float32, (common, common, 2), -1e9, 1e9)
            and self.rankers
            and all(ranker.is_sound(kinds) for ranker in self.rankers)
            and self.calibration.is_sound(kinds)
        ):
            raise InputError("What the network has learned is out of range or out of order.")
        inputs = {name for ranker in self.rankers for name in ranker.features}
        inputs |= set(self.calibration.features)
        if unknown := sorted(inputs - {each.name for each in FEATURES}):
            raise InputError(
                f"Its ranker needs features that this version lacks: {listing(unknown)}."
            )


def predictor_of(network: Network) -> LinkPredictor:
    """A network's link predictor, or an error that says how to get one."""
    if not isinstance(network.learned, LinkPredictor):
        raise InputError(NOT_LEARNED)
    return network.learned
