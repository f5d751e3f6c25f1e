"""A method takes a sample and a random generator."""

from scipy import stats

import copula_lib as cl


def pearson(sample, rng):
    """Return a number, (estimate, lower, upper), or a dict of those by estimand."""
    fit = stats.pearsonr(sample[:, 0], sample[:, 1])
    return fit.statistic, *fit.confidence_interval(0.95)


def ranks(sample, rng):
    """Or return any result of the library."""
    return cl.mixed_correlation(sample)
