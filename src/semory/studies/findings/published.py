"""The published figures that the findings are held against."""

import numpy as np

# Pictures named and words matched, of 64. Seven patients with semantic aphasia are from Thompson
# et al. 2015, Table 4 (PMC4655340). Table 3 of PMC2344152 has two of them again, and five with
# semantic dementia.
NAMING = np.array([51, 5, 45, 55, 39, 1, 5, 4, 5, 29, 15, 6, 18, 30]) / 64
MATCHING = np.array([50, 50, 57, 60, 46, 40, 48, 50, 37, 40, 36, 34, 39, 59]) / 64
CHOICES = 10

WERNICKE_MATCHING = (30 + 51 + 9 + 8) / (4 * 64)
WERNICKE_ASSOCIATION = (48 + 51 + 47 + 46) / (4 * 52)
"""The means of Thompson et al.'s four patients. Association is from pictures."""
DEMENTIA_ASSOCIATION = (33 + 31 + 35 + 30 + 48) / (5 * 52)

ERROR_LEVEL = 0.55
ERRORS = {"near misses": 0.55, "omissions": 0.39, "unrelated errors": 0.06}
"""Shares of the errors in Alzheimer's disease, at that level of naming (Willers et al. 2008)."""

RECURRING = 0.8
"""Of errors in Alzheimer's disease (Brain and Language 39:530)."""

MILD, SEVERE = 0.8, 0.12
"""Naming against controls, in Alzheimer's disease (doi:10.1186/s13195-024-01438-3) and in semantic
dementia (PMC3187537)."""
MILD_FLUENCY, SEVERE_FLUENCY = 12.3 / 21.2, 3.8 / 23.19
"""Fluency against controls, in the same groups."""

HYPERPRIMING = 54 / 27
"""Priming in Alzheimer's disease against controls (doi:10.1080/01688639408402672)."""
