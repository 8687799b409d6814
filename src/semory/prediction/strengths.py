"""What a network learns. It names no node, so it serves for any facts that are added later."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semory.core.arrays import F32, F64, I32, Array
from semory.core.errors import InputError
from semory.multichannel.query.inferred import Reason
from semory.multichannel.query.lookup import Queries
from semory.multichannel.store.long_term import Store
from semory.prediction._paths import LONGEST, STRENGTHS, Tree
from semory.prediction.calibration import Calibration
from semory.prediction.outlook import MOST_KINDS
from semory.prediction.paths import Counted, after
from semory.prediction.predictor import predictor_of
from semory.prediction.queries import Estimator
from semory.prediction.ranker import Ranker
from semory.prediction.reasons import reasons_for
from semory.prediction.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False, repr=False)
class Strengths:
    """Learned strengths. The paths of kind k lie at `bounds[k]:bounds[k + 1]`, depth first."""

    vocabulary: Vocabulary
    bounds: I32
    step: I32
    depth: I32
    strength: F32
    """For each path, the share of its ends that are answers: in all, and then by band."""
    support: F32
    """For each path, how many of the answers that were counted it led to."""
    profiles: F32
    rankers: tuple[Ranker, ...]
    calibration: Calibration

    @classmethod
    def of(
        cls,
        vocabulary: Vocabulary,
        counted: Sequence[Counted],
        profiles: F32,
        rankers: tuple[Ranker, ...],
        calibration: Calibration,
    ) -> "Strengths":
        none = np.zeros(0, np.int32)
        return cls(
            vocabulary,
            np.cumsum([0, *(len(each.tree.step) for each in counted)], dtype=np.int32),
            np.concatenate([none, *(each.tree.step for each in counted)]),
            np.concatenate([none, *(each.tree.depth for each in counted)]),
            np.concatenate(
                [np.zeros((0, STRENGTHS), np.float32), *(each.strengths() for each in counted)]
            ),
            np.concatenate(
                [none, *(each.counts[:, :, 0, 1].sum(0) for each in counted)], dtype=np.float32
            ),
            profiles,
            rankers,
            calibration,
        )

    def paths(self, kind: int) -> tuple[Tree, F32]:
        """One kind's paths and their strengths. A kind that came after learning has none."""
        some = slice(*self.bounds[kind : kind + 2]) if kind + 1 < len(self.bounds) else slice(0)
        step, depth = self.step[some].copy(), self.depth[some].copy()
        return Tree(step, depth, after(depth)), self.strength[some].copy()

    def likely(
        self, store: Store, question: Queries, exact: I32, most: int | None
    ) -> tuple[I32, F64]:
        """The likeliest answers other than the exact ones, and their probabilities."""
        return Estimator(predictor_of(self, store), store, question).likely(exact, most)

    def reasons(self, store: Store, question: Queries, answer: I32) -> tuple[Reason, ...]:
        """The paths and cases behind each fact that an answer needs and the network lacks."""
        predictor = predictor_of(self, store)
        missing = Estimator(predictor, store, question).missing(answer)
        return tuple(reason for link in missing for reason in reasons_for(predictor, store, link))

    def verify_for(self, store: Store) -> None:
        """Check every shape and number that a kernel trusts."""
        kinds, paths = 2 * len(self.vocabulary.mutual), len(self.step)
        common = min(kinds, MOST_KINDS)
        layout: list[tuple[Array, str, tuple[int, ...]]] = [
            (self.bounds, "i4", (kinds + 1,)),
            (self.step, "i4", (paths,)),
            (self.depth, "i4", (paths,)),
            (self.strength, "f4", (paths, STRENGTHS)),
            (self.support, "f4", (paths,)),
            (self.profiles, "f4", (common, common, 2)),
        ]
        if not (
            self.vocabulary.is_sound(store)
            and all(
                (each.dtype.str[1:], each.shape) == (type_, shape) for each, type_, shape in layout
            )
            and all((abs(each) < 1e9).all() for each, _, _ in layout)
            and self.rankers
            and all(ranker.is_sound(kinds) for ranker in self.rankers)
            and self.calibration.is_sound()
            and self._paths_are_sound(kinds)
        ):
            raise InputError("The network's learned strengths are out of range or out of order.")

    def _paths_are_sound(self, kinds: int) -> bool:
        bounds, depth = self.bounds, self.depth
        return bool(
            (bounds[0], bounds[-1]) == (0, len(depth))
            and (np.diff(bounds) >= 0).all()
            and (depth[bounds[bounds < len(depth)]] == 1).all()
            and ((depth >= 1) & (depth <= LONGEST) & (np.diff(depth, prepend=0) <= 1)).all()
            and ((self.step >= 0) & (self.step < kinds)).all()
            and ((self.strength >= 0) & (self.strength <= 1)).all()
        )
