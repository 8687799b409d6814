"""The records of the attractor model."""

from semory.files.saved.records import Kind, Step

KINDS = {
    "attractor.encoder": Kind("attractor.encoder:Encoder", "name revision"),
    "attractor.evidence": Kind("attractor.evidence:Evidence", "landmarks learnt sharpness weights"),
    "attractor.function": Kind("core.user_functions:MissingFunction", "name digest"),
    "attractor.hierarchy": Kind("attractor.hierarchy:Hierarchy", "concepts levels"),
    "attractor.hopfield": Kind("attractor.hopfield:Hopfield", "counts step patterns"),
    "attractor.items": Kind("attractor.model:Items", "names concepts inputs"),
    "attractor.lesion": Kind("attractor.lesions:Lesion", "site severity damage progressive"),
    "attractor.map": Kind("attractor.feature_map:FeatureMap", "weights"),
    "attractor.model": Kind(
        "attractor.model:AttractorModel",
        "perception pathway memory semantics items settings seed accuracy lesions spared",
    ),
    "attractor.pathway": Kind(
        "attractor.pathway:Pathway", "input_hidden hidden_bias hidden_semantic semantic_bias"
    ),
    "attractor.scaling": Kind("attractor.perception:Scaling", "centre spread columns"),
    "attractor.semantics": Kind("attractor.patterns:Semantics", "hierarchy vectors attributes"),
    "attractor.settings": Kind(
        "attractor.settings:Settings",
        "learn versions map_side hidden units m flips rule margin method tuning criterion",
    ),
    "attractor.tuned": Kind("attractor.perception:TunedPerception", "front tuning map"),
    "attractor.tuning": Kind(
        "attractor.tuning:Tuning",
        "centre spread evidence criterion veto close reach "
        "exceptions exception_concepts codes axes",
    ),
}

FROM_1: Step = {"attractor.settings": lambda old: old | {"tuning": None, "criterion": None}}
