"""Learned strengths at work on one network's facts, one atom at a time."""

import functools
import threading
import weakref
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from semory.core.arrays import F64, I32
from semory.multichannel.store.graph import Graph
from semory.multichannel.store.long_term import Store
from semory.prediction.calibration import FOLDS
from semory.prediction.evidence import SHORTLIST, Inquiries, Inquiry
from semory.prediction.links import Links
from semory.prediction.outlook import Outlooks
from semory.prediction.ranker import mean_scores

if TYPE_CHECKING:
    from semory.prediction.strengths import Strengths

_PREDICTORS: "weakref.WeakKeyDictionary[Graph, dict[Strengths, Predictor]]" = (
    weakref.WeakKeyDictionary()
)
_lock = threading.Lock()
_REMEMBERED = 4_096


class Guess(NamedTuple):
    """Candidates in order of number, each with its chance given that some answer is missing."""

    nodes: I32
    chances: F64


class Predictor:
    """Threads may share it. Its kinds are those of the vocabulary, not of the store."""

    def __init__(self, strengths: "Strengths", store: Store) -> None:
        self.strengths, self.hidden = strengths, store.nodes.hidden
        self.kinds = strengths.vocabulary.kinds_in(store)
        self.graph = strengths.vocabulary.graph(store)
        self.links = Links.of(self.graph)
        self.outlooks = Outlooks(self.links, np.array(strengths.profiles, order="C"))
        self.inquiries = Inquiries(self.links, self.outlooks)
        self.paths = functools.cache(strengths.paths)
        self.remembered = functools.lru_cache(_REMEMBERED)(self.guess)

    def kind_of(self, stored: int) -> int:
        """The vocabulary's kind for a kind of the store."""
        return self.spoken(int(self.kinds[stored >> 1]) ^ (stored & 1))

    def spoken(self, kind: int) -> int:
        """The kind that speaks for this one: itself, unless its relation is mutual."""
        same = self.strengths.vocabulary.same
        return int(same[kind]) if 0 <= kind < len(same) else kind

    def sure(self, kind: int) -> float:
        """The chance of a fact that is stored under another of its relation's names."""
        sure = self.strengths.vocabulary.sure
        return float(sure[kind >> 1]) if kind >> 1 < len(sure) else 1.0

    def wanting(self, subjects: I32, kind: int) -> F64:
        """The chance that each subject has an answer that is not stored."""
        rate = self.strengths.calibration.absent / FOLDS
        chances: F64 = -np.expm1(-rate * self.outlooks[kind].lacking[subjects].astype(float))
        return chances

    def inquire(self, subject: int, kind: int) -> Inquiry:
        """The evidence on one question, until this thread asks another."""
        inquiry = self.inquiries.mine
        inquiry.gather(subject, kind, *self.paths(kind))
        return inquiry

    def guess(self, subject: int, kind: int, most: int = SHORTLIST) -> Guess:
        """Rank up to so many candidates. Stored answers are not among them."""
        inquiry = self.inquire(subject, kind)
        nodes = inquiry.shortlist(most)
        if self.hidden:  # A proposition is a candidate only where it already answers the relation.
            nodes = nodes[(nodes >= self.hidden) | (inquiry.answering.size[nodes] > 0)]
        scores = mean_scores(self.strengths.rankers, kind, inquiry.features(nodes))
        chances = self.strengths.calibration.probabilities(inquiry, scores)
        order = nodes.argsort()
        return Guess(nodes[order], chances[order])


def predictor_of(strengths: "Strengths", store: Store) -> Predictor:
    """The predictor for these facts. It lasts as long as they do."""
    with _lock:
        made = _PREDICTORS.setdefault(store.graph, {})
        if strengths not in made:
            made[strengths] = Predictor(strengths, store)
        return made[strengths]
