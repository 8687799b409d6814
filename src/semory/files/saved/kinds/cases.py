"""The records of a memory of cases."""

from semory.files.saved.records import Kind, Step

KINDS = {
    "multichannel.case_settings": Kind(
        "cases.memory:CaseSettings", "predict ignore categorical rule cycles seed"
    ),
    "multichannel.cases": Kind("cases.memory:CaseMemory", "cases learned settings"),
    "multichannel.column": Kind("cases.features:Column", "name values"),
    "multichannel.conjunctions": Kind(
        "cases.conjunctions:Conjunctions", "roots depths column child low high strength bias gain"
    ),
    "multichannel.learned_cases": Kind(
        "cases.learned:LearnedCases", "cases conjunctions explained"
    ),
    "multichannel.stored_cases": Kind(
        "cases.stored_cases:StoredCases", "columns cells target outcomes names naming"
    ),
}

FROM_1: Step = {}
