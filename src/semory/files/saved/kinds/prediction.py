"""The records of what link prediction has learned.

A new feature of the ranker needs no upgrade. It still begins a new format, because older versions
cannot compute it.
"""

import numpy as np

from semory.files.saved.records import Fields, Kind, Record, Step

KINDS = {
    "multichannel.calibration": Kind(
        "prediction.probabilities.calibration:Calibration",
        "features weights offsets curve missing basis",
    ),
    "multichannel.path_rules": Kind(
        "prediction.evidence.path_rules:PathRules", "bounds step depth confidence support"
    ),
    "multichannel.ranker": Kind(
        "prediction.ranker.perceptron:Ranker",
        "features first first_bias gain second second_bias out skip bias",
    ),
    "multichannel.strengths": Kind(
        "prediction.predictor:LinkPredictor",
        "vocabulary rules profiles=degree_weights rankers calibration",
    ),
    "multichannel.vocabulary": Kind(
        "prediction.vocabulary:Vocabulary", "names kinds mutual=symmetric sizes sure=confidence"
    ),
}

_FEATURES_1 = """
    path_best path_second path_third path_sum path_best_by_walks path_sum_by_walks path_best_local
    path_sum_local path_count one_step_best two_step_best two_step_sum long_path_sum
    path_probability_sum nonrecursive_best path_product_sum
    shared_fact_best shared_fact_second shared_fact_sum shared_fact_squares shared_fact_support
    shared_fact_cautious case_votes case_votes_sharp case_cosine case_votes_jaccard case_jaccard
    answer_fact_best answer_fact_second answer_fact_sum answer_fact_overlap co_answer_sum
    co_answer_best direct_links walk_2 walk_3 walk_later walk_votes zero answer_fact_coverage
    candidate_degree candidate_propensity candidate_expected candidate_missing candidate_links
    candidate_reverse_degree candidate_kinds subject_degree subject_propensity subject_expected
    subject_missing subject_links subject_reverse_degree subject_kinds
    max_path_best max_path_sum max_path_best_local max_two_step_best max_shared_fact_best
    max_shared_fact_sum max_case_votes max_answer_fact_best max_answer_fact_sum
    max_answer_fact_overlap max_walk_2 max_walk_3 max_case_cosine is_subject
"""
"""The 68 inputs of every ranker in format 1, in order. The one called `zero` was always 0."""


def _ranker_from_1(old: Fields) -> Fields:
    """Format 1 had its layers transposed, and `out`, `skip` and `bias` in one array."""
    names = _FEATURES_1.split()
    zero, hidden = names.index("zero"), len(old["second"])
    return old | {
        "features": (*names[:zero], *names[zero + 1 :]),
        "first": np.delete(old["first"], zero, 1).T.copy(),
        "gain": np.ones_like(old["first_bias"]),
        "second": old["second"].T.copy(),
        "out": old["out"][:, :hidden].copy(),
        "skip": np.delete(old["out"][:, hidden:-1], zero, 1),
        "bias": old["out"][:, -1].copy(),
    }


def _strengths_from_1(old: Fields) -> Fields:
    """The path rules become a record of their own."""
    new = dict(old)
    rules = {name: new.pop(name) for name in ("bounds", "step", "depth", "support")}
    rules["confidence"] = new.pop("strength")
    calibration = _calibration_from_1(old["calibration"].fields, len(rules["bounds"]))
    return new | {
        "rules": Record("multichannel.path_rules", rules),
        "calibration": Record("multichannel.calibration", calibration),
    }


def _calibration_from_1(old: Fields, rows: int) -> Fields:
    """Format 1 took every query to lack an answer. `upgrades.completed` fits this blank anew."""
    return {
        "features": (),
        "weights": np.zeros(9),
        "offsets": np.zeros((rows, 2)),
        "curve": np.array([[0.0, 1.0], [0.0, 1.0]]),
        "missing": old["absent"] / (10 + old["absent"]),
        "basis": "estimated",
    }


FROM_1: Step = {"multichannel.ranker": _ranker_from_1, "multichannel.strengths": _strengths_from_1}
