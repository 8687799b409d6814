"""The likelihood of a patient's scores, one place at a time, from SciPy's distributions."""

import numpy as np
from scipy import stats


def log_likelihood(scores, taken, mean, covariance, freedom):
    shape = covariance[np.ix_(taken, taken)]
    return stats.multivariate_t(mean[taken], shape, freedom).logpdf(scores[taken])


def conditional(scores, taken, mean, covariance):
    """The mean and deviation of the scores not taken, by way of the whole precision matrix."""
    precision = np.linalg.inv(covariance)
    spread = np.linalg.inv(precision[np.ix_(~taken, ~taken)])
    pull = precision[np.ix_(~taken, taken)] @ (scores - mean)[taken]
    return mean[~taken] - spread @ pull, np.sqrt(spread.diagonal())
