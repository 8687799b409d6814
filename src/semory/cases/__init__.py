"""Case-based reasoning (section 5.2): predict one column of a table from the others."""

from semory.cases.memory import CaseMemory, Inference

__all__ = ["CaseMemory", "Inference"]
