"""The likelihood of a patient's counts, one lesion at a time, from SciPy's distributions."""

import numpy as np
from scipy import stats


def log_likelihood(counts, shares, spreads, correlations):
    correct, semantic, superordinate, unrelated, none = counts
    forks = [
        (correct, sum(counts)),
        (none, sum(counts) - correct),
        (unrelated, semantic + superordinate + unrelated),
        (semantic, semantic + superordinate),
    ]
    total, scores = 0.0, []
    for (hits, tries), share, spread in zip(forks, shares, spreads, strict=True):
        size = 1 / spread - 1
        total += stats.betabinom.logpmf(hits, tries, share * size, (1 - share) * size)
        away = np.arcsin(((hits + 0.25) / (tries + 0.5)) ** 0.5) - np.arcsin(share**0.5)
        deviation = ((1 + (tries - 1) * spread) / (4 * tries)) ** 0.5 if tries else np.inf
        scores.append(np.clip(away / deviation, -2.5, 2.5))
    joint = stats.multivariate_normal.logpdf(scores, cov=correlations)
    return total + joint - stats.norm.logpdf(scores).sum()
