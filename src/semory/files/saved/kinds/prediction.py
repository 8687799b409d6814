"""The records of what link prediction has learned."""

from semory.files.saved.records import Kind, Step

KINDS = {
    "multichannel.calibration": Kind("prediction.calibration:Calibration", "sought beside absent"),
    "multichannel.ranker": Kind(
        "prediction.ranker:Ranker", "first first_bias second second_bias out"
    ),
    "multichannel.strengths": Kind(
        "prediction.strengths:Strengths",
        "vocabulary bounds step depth strength support profiles rankers calibration",
    ),
    "multichannel.vocabulary": Kind(
        "prediction.vocabulary:Vocabulary", "names kinds mutual sizes sure"
    ),
}

FROM_1: Step = {}
