"""The measure at each covariate level, as the noisy observations W that a smoother takes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from copula_lib.conditional.partition import partition
from copula_lib.numerics.arrays import Floats

_SMALLEST_LEVEL = 6  # rows; the mean of fewer is too far from normal
_MOST_LEVELS = 600  # with three or more covariates, since the smoother's cost is cubic in them
_LEVELS_ON_A_LINE = 24, 48  # at least, in a small sample and in a large one, which shows more bends
_LARGE_SAMPLE = 3000  # rows, from which twice the levels still hold some sixty rows each
_MORE_LEVELS_ON_A_PLANE = 4  # times as many, as two or more covariates share the cuts
_WIDEST_ON_A_LINE, _WIDEST_ON_A_PLANE = 0.08, 0.5  # so that sparse stretches get levels too
_NEIGHBOURHOOD = 150  # rows, at least, over which a noise variance is averaged
_NEIGHBOURHOODS = 50  # at most, so that they grow with a large sample
_ROWS_PER_KURTOSIS = 15  # which leave a variance with a relative error of about a quarter
_LARGEST_MEASURE = 0.999  # keeps Fisher's z finite
_LEAST_NOISE = 0.02  # so that a level whose rows happen to agree cannot pin the curve


class Working(NamedTuple):
    """W and its variance, at each level."""

    values: Floats
    variances: Floats


@dataclass(frozen=True)
class CovariateLevels:
    positions: Floats  # (levels, covariates)
    sizes: Floats
    estimates: Floats
    pilot: Floats  # a rough local mean of the estimates
    noise: Floats  # the variance that one row contributes, on Fisher's scale

    @classmethod
    def of(cls, pseudo: Floats, unseen: Floats, positions: Floats) -> "CovariateLevels":
        n, d = positions.shape
        count = _LEVELS_ON_A_LINE[n >= _LARGE_SAMPLE] * (1 if d == 1 else _MORE_LEVELS_ON_A_PLANE)
        smallest = max(_SMALLEST_LEVEL, n // _MOST_LEVELS if d > 2 else 0)
        widest = _WIDEST_ON_A_LINE if d == 1 else _WIDEST_ON_A_PLANE
        groups = list(partition(positions, smallest, n / count, widest))
        rows, sizes = np.concatenate(groups), np.array([len(each) for each in groups])
        starts = sizes.cumsum() - sizes
        centres = np.add.reduceat(positions[rows], starts) / sizes[:, None]
        estimates = np.add.reduceat(pseudo[rows], starts) / sizes
        squares = np.add.reduceat((pseudo[rows] - np.repeat(estimates, sizes)) ** 2, starts)

        # A level's own variance moves with its estimate, and weighting by it would bias the fit.
        # Heavy tails, as of rare events, take more rows to give a steady variance.
        deviations = (pseudo - pseudo.mean()) ** 2
        kurtosis = (deviations**2).mean() / deviations.mean() ** 2
        needed = max(_NEIGHBOURHOOD, n / _NEIGHBOURHOODS, _ROWS_PER_KURTOSIS * kurtosis)
        distances = ((centres[:, None] - centres) ** 2).sum(axis=2)
        nearest = distances.argsort(axis=1)
        enough = (sizes[nearest].cumsum(axis=1) < needed).sum(axis=1)
        reach = np.sort(distances, axis=1)[range(len(sizes)), enough.clip(max=len(sizes) - 1)]
        kernel = np.exp(-0.5 * distances / (reach[:, None] + 1e-12))
        pilot = (kernel @ (sizes * estimates) / (kernel @ sizes)).clip(
            -_LARGEST_MEASURE, _LARGEST_MEASURE
        )
        # A rare joint event may be missing from a neighbourhood by chance, and most of the variance
        # with it. So each neighbourhood counts one more row, in its most surprising corner.
        corner = kernel @ np.add.reduceat(unseen[rows], starts) / (kernel @ sizes)
        noise = (kernel @ squares + corner) / (kernel @ ((sizes - 1) * (1 - pilot**2) ** 2))
        return cls(centres, sizes.astype(float), estimates, pilot, noise.clip(_LEAST_NOISE))

    def working(self, fit: Floats, fisher: bool) -> Working:
        """On Fisher's scale, linearised about the current `fit` of the measure.

        atanh of a level's own estimate would be biased, and can be infinite.
        """
        fit = fit.clip(-_LARGEST_MEASURE, _LARGEST_MEASURE)
        slope = 1 - fit**2
        if fisher:
            return Working(
                np.arctanh(fit) + (self.estimates - fit) / slope, self.noise / self.sizes
            )
        return Working(self.estimates, self.noise * slope**2 / self.sizes)
