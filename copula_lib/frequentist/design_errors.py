"""Standard errors and intervals of a correlation under a survey design."""

import math

import numpy as np

from copula_lib.frequentist.design import SurveyDesign
from copula_lib.frequentist.influence import cell_influence
from copula_lib.frequentist.latent_cells import Cells, with_rows_scaled
from copula_lib.frequentist.latent_fit import LatentFit
from copula_lib.frequentist.two_step import on_boundary, two_step
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel
from copula_lib.numerics.sums import dot

_ROUNDING = 1e-12  # a design effect below this is what rounding leaves of zero
# Tuned for coverage, on other surveys than those of the benchmarks.
_MODEL_ROWS = 2.0  # the model's variance counts for this many of the rows that carry the sandwich
_MOST_SHORTFALL = 4.0  # a sandwich further below the model's variance shows an efficient design
_SPARE_DF = 2.0  # so that a variance that rests on one cluster still gives a finite interval


@kernel
def _squares_and_carriers(terms: Floats, weights: Floats | None) -> tuple[float, float]:
    """A sum of squares, and the number of equal terms that it is worth (Satterthwaite 1946)."""
    squares = fourth_powers = 0.0
    for k in range(len(terms)):
        square = (terms[k] if weights is None else terms[k] * weights[k]) ** 2
        squares, fourth_powers = squares + square, fourth_powers + square * square
    return squares, squares * squares / fourth_powers


@kernel
def _leverage_factor(deviations: Floats, weights: Floats, clusters: Integers) -> float:
    """The estimate leans towards a heavy cluster, which hides that share of its deviation.

    This is the jackknife's variance over the sandwich's, to first order: 1 for equal clusters.
    """
    restored = np.zeros(len(deviations))
    for row in range(len(weights)):
        restored[np.uint64(clusters[row])] += weights[row]
    for cluster in range(len(restored)):
        restored[cluster] = deviations[cluster] / (1.0 - restored[cluster] / len(weights))
    return dot(restored, restored) * (1.0 - 1.0 / len(restored)) ** 2 / dot(deviations, deviations)


def with_design_errors(fit: LatentFit, influence: Floats, design: SurveyDesign) -> LatentFit:
    """Replace the model's standard error by the linearised one, from each row's influence.

    That one is too small whenever the sample happens to lack heavy rows in rare cells, and noisy
    when a few clusters carry it. So the interval takes it part of the way to the model's variance
    at Kish's size, and has no more degrees of freedom than those clusters are worth.
    """
    deviations = design.deviations(influence)
    variance, clusters = _squares_and_carriers(deviations, None)
    of_rows, rows = _squares_and_carriers(influence, design.weights)
    if not variance > _ROUNDING * of_rows:  # every cluster tells exactly the same story
        return fit._replace(se=math.nan)
    shortfall = fit.se**2 * len(influence) / design.kish_size / of_rows
    inflation = min(max(shortfall, 1), _MOST_SHORTFALL) ** (_MODEL_ROWS / (_MODEL_ROWS + rows))
    inflation *= max(_leverage_factor(deviations, design.weights, design.clusters), 1)
    df = min(design.summary.df, clusters + _SPARE_DF)
    return fit._replace(se=math.sqrt(variance), widening=math.sqrt(inflation), df=df)


def effective_cells(
    cells: Cells, design: SurveyDesign, first: Floats | Integers, second: Integers
) -> Cells:
    """The cells with their weights scaled to add up to the effective number of rows."""
    return with_rows_scaled(cells, design.effective_size(first, second) / len(design.weights))


def design_two_step(
    cells: Cells,
    design: SurveyDesign,
    first: Floats | Integers,
    second: Integers,
    standardised: bool = False,
) -> tuple[LatentFit, Cells]:
    """`two_step` of the weighted cells of two variables, whose codes have no gap.

    On the boundary the cells come back at their effective size, from which the interval follows.
    """
    fit = two_step(cells, standardised)
    if fit.status == "boundary":
        cells = effective_cells(cells, design, first, second)
        return on_boundary(cells, fit.value), cells
    if fit.status == "ok":
        influence = cell_influence(cells, fit.value, standardised)[cells.members]
        fit = with_design_errors(fit, influence, design)
    return fit, cells
