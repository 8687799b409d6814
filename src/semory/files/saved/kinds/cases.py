"""The records of a memory of cases."""

from semory.files.saved.records import Kind, Step

KINDS = {
    "multichannel.case_settings": Kind(
        "cases.case_memory:CaseSettings", "predict ignore categorical rule cycles seed"
    ),
    "multichannel.cases": Kind("cases.case_memory:CaseMemory", "cases learned settings"),
    "multichannel.column": Kind("cases.columns:Column", "name values"),
    "multichannel.conjunctions": Kind(
        "cases.boosting:BoostedTrees", "roots depths column child low high strength bias gain"
    ),
    "multichannel.learned_cases": Kind(
        "cases.ensemble:Ensemble", "cases conjunctions=trees explained"
    ),
    "multichannel.stored_cases": Kind(
        "cases.stored_cases:StoredCases", "columns cells target outcomes names naming"
    ),
}

FROM_1: Step = {}
