"""A survey's design, and the variance that it gives an estimate with known influence values."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.sums import dot


class DesignSummary(NamedTuple):
    """What a result keeps of its design."""

    df: float
    notes: tuple[str, ...]


@step
def _centre_by_stratum(totals: Floats, starts: Integers) -> None:
    """Centre and scale the clusters' totals, so that their squares add up to the variance."""
    for stratum in range(len(starts) - 1):
        own = totals[starts[stratum] : starts[stratum + 1]]
        mean, scale = dot(own, None) / len(own), np.sqrt(len(own) / (len(own) - 1))
        for cluster in range(len(own)):
            own[cluster] = (own[cluster] - mean) * scale


@kernel
def _deviations(values: Floats, weights: Floats, clusters: Integers, starts: Integers) -> Floats:
    totals = np.zeros(starts[-1])
    for row in range(len(values)):
        totals[np.uint64(clusters[row])] += weights[row] * values[row]
    _centre_by_stratum(totals, starts)
    return totals


@kernel
def _errors_by_cell(
    values: Floats, members: Integers, weights: Floats, clusters: Integers, starts: Integers
) -> Floats:
    errors, totals = np.empty(len(values)), np.empty(starts[-1])
    for k in range(len(values)):
        totals[:], of_cells = 0.0, values[k]
        for row in range(len(members)):
            totals[np.uint64(clusters[row])] += weights[row] * of_cells[np.uint64(members[row])]
        _centre_by_stratum(totals, starts)
        errors[k] = np.sqrt(dot(totals, totals))
    return errors


class SurveyDesign(NamedTuple):
    """The rows in use, and every cluster of the sample, whether or not it has such a row.

    Clusters are taken as drawn with replacement within strata. Without stated clusters each row is
    one, and without stated strata there is one.
    """

    weights: Floats  # of each row: positive, with mean 1
    clusters: Integers  # of each row, numbered stratum by stratum
    starts: Integers  # the number of each stratum's first cluster, and then the number of clusters
    clustered: bool
    summary: DesignSummary

    @property
    def kish_size(self) -> float:
        """The number of equally weighted, independent rows whose mean is as precise."""
        return len(self.weights) ** 2 / float(self.weights @ self.weights)

    @property
    def repeats(self) -> Floats:
        """The weights as numbers of rows, where the lightest row stands for one.

        Corrections of order 1 / n count these. The weights' scale then does not matter, and whole
        weights from 1 up give the estimate of the repeated rows.
        """
        return self.weights / self.weights.min()

    def within(self, rows: NDArray[np.bool_] | Integers) -> "SurveyDesign":
        """For a domain: some of the rows, and still all the clusters."""
        weights = self.weights[rows]
        mean = weights.mean() if len(weights) else 1.0
        return self._replace(weights=weights / mean, clusters=self.clusters[rows])

    def deviations(self, values: Floats) -> Floats:
        """For each cluster, a term whose square is its part of `variance`."""
        return _deviations(values, self.weights, self.clusters, self.starts)

    def variance(self, values: Floats) -> float:
        """Of the weighted total of a value for each row."""
        deviations = self.deviations(values)
        return float(deviations @ deviations)

    def errors_by_cell(self, values: Floats, members: Integers) -> Floats:
        """The root of `variance` for each row of `values`, whose columns `members` deals out."""
        values = np.ascontiguousarray(values)
        return _errors_by_cell(values, members, self.weights, self.clusters, self.starts)

    def effective_size(self, *variables: Floats | Integers) -> float:
        """Kish's size, or less if clustering makes the mean of one of the variables less precise.

        It serves where an estimate has no influence values, as on the boundary.
        """
        size, n = self.kish_size, len(self.weights)
        for values in variables if self.clustered else ():
            centred = values - self.weights @ values / n
            if variance := self.variance(centred):
                size = min(size, n * float(self.weights @ centred**2) / variance)
        return size
