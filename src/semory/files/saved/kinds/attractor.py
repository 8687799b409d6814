"""The records of the attractor model."""

from semory.files.saved.records import Kind, Step

KINDS = {
    "attractor.encoder": Kind("attractor.encoder:Encoder", "name revision"),
    "attractor.evidence": Kind("attractor.evidence:Evidence", "landmarks learnt sharpness weights"),
    "attractor.function": Kind("core.user_functions:MissingFunction", "name digest"),
    "attractor.hierarchy": Kind("attractor.hierarchy:Hierarchy", "concepts levels"),
    "attractor.hopfield": Kind("attractor.hopfield:Hopfield", "counts step patterns"),
    "attractor.items": Kind("attractor.model:Items", "names concepts inputs"),
    "attractor.lesion": Kind(
        "attractor.lesions:Lesion", "site severity damage progressive features"
    ),
    "attractor.lexicon": Kind("attractor.lexicon:Lexicon", "word_semantic semantic_name name_bias"),
    "attractor.map": Kind("attractor.feature_map:FeatureMap", "weights"),
    "attractor.model": Kind(
        "attractor.model:AttractorModel",
        "perception pathway memory semantics items settings seed accuracy lesions spared lexicon",
    ),
    "attractor.pathway": Kind(
        "attractor.pathway:Pathway", "input_hidden hidden_bias hidden_semantic semantic_bias"
    ),
    "attractor.scaling": Kind("attractor.perception:Scaling", "centre spread columns"),
    "attractor.semantics": Kind(
        "attractor.patterns:Semantics", "hierarchy vectors attributes types familiarity"
    ),
    "attractor.settings": Kind(
        "attractor.settings:Settings",
        "learn versions map_side hidden units m flips rule margin method tuning criterion "
        "preset input_strength gain noise choice_noise carry_over name_threshold "
        "familiarity_effect",
    ),
    "attractor.tuned": Kind("attractor.perception:TunedPerception", "front tuning map"),
    "attractor.tuning": Kind(
        "attractor.tuning:Tuning",
        "centre spread evidence criterion veto close reach "
        "exceptions exception_concepts codes axes",
    ),
}

_UNSET = (
    "tuning criterion input_strength gain noise choice_noise carry_over name_threshold "
    "familiarity_effect"
)

FROM_1: Step = {
    "attractor.lesion": lambda old: old | {"features": None},
    "attractor.model": lambda old: old | {"lexicon": None},
    "attractor.semantics": lambda old: old | {"types": (), "familiarity": None},
    "attractor.settings": lambda old: old | {"preset": "paper"} | dict.fromkeys(_UNSET.split()),
}
