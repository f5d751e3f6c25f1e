"""Tolerances of the statistical tests."""

import math


def binomial_error(share, count):
    """The standard error of a share, such as a coverage, among so many independent runs."""
    return math.sqrt(share * (1 - share) / count)
