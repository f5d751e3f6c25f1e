"""The polychoric correlation of two ordinal variables (Olsson 1979)."""

import math
from functools import partial
from typing import Any

import numpy as np
from scipy.special import chdtrc, ndtr, xlogy

from copula_lib.frequentist.cell_scores import table_derivatives
from copula_lib.frequentist.contingency import cross_tabulate, with_information
from copula_lib.frequentist.design import SurveyDesign
from copula_lib.frequentist.design_errors import design_two_step, with_design_errors
from copula_lib.frequentist.design_inputs import sampled_pair, stated
from copula_lib.frequentist.estimate import Estimate, FitTest
from copula_lib.frequentist.latent_cells import Cells, cells_of_table, cells_of_weighted_codes
from copula_lib.frequentist.latent_fit import LatentFit
from copula_lib.frequentist.rao_scott import rao_scott_test
from copula_lib.frequentist.two_step import two_step
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.checks import check_choice
from copula_lib.numerics.optimise import maximise
from copula_lib.ranks.columns import Column
from copula_lib.ranks.inputs import Order
from copula_lib.ranks.levels import Levels, levels_of

MAX_LEVELS = 100  # the likelihood then has 10,000 cells and 199 parameters


def ordinal_levels(column: Column) -> Levels:
    levels = levels_of(column)
    if levels.size > MAX_LEVELS:
        raise ValueError(
            f"column {column.name!r} has {levels.size:,} levels and the limit is {MAX_LEVELS}; "
            "treat it as continuous"
        )
    return levels


def _margin_errors(cells: Cells, design: SurveyDesign | None) -> Floats:
    """The standard errors of thresholds that are the normal quantiles of the margins' shares."""
    cuts, n = cells.parameters[:-1], cells.weights.sum()
    shares, steepness = ndtr(cuts), np.exp(cuts**2 / 2)
    if design is None:
        return np.sqrt(2 * np.pi * shares * (1 - shares) / n) * steepness
    variable = (np.arange(len(cuts)) >= cells.split - 1).astype(int)
    below = cells.upper[cells.levels[variable]] <= cuts[:, None]
    errors = design.errors_by_cell(below - shares[:, None], cells.members)
    return errors * (math.sqrt(2 * np.pi) / n) * steepness


def _full_likelihood(
    cells: Cells, start: Floats, design: SurveyDesign | None
) -> tuple[LatentFit, Floats, Floats]:
    """The fit over every parameter, its thresholds, and their standard errors."""
    parameters, peak, information, converged = maximise(
        (lambda point: table_derivatives(cells, point)[:3])
        if design
        else partial(with_information, cells.table),
        start,
    )
    rho, cuts = parameters.item(-1), parameters[:-1]
    if not converged:
        return LatentFit(rho, math.nan, "unconverged", peak), cuts, cuts * np.nan
    covariance = np.linalg.inv(information)
    errors = np.sqrt(covariance.diagonal())
    fit = LatentFit(rho, errors.item(-1), "ok", peak)
    if design is None:
        return fit, cuts, errors[:-1]
    influence = covariance @ table_derivatives(cells, parameters)[4]
    fit = with_design_errors(fit, influence[-1][cells.members], design)
    return fit, cuts, design.errors_by_cell(influence[:-1], cells.members)


def _fit_test(cells: Cells, cuts: Floats, fit: LatentFit, design: SurveyDesign | None) -> FitTest:
    statistic = max(2 * (_saturated(cells.table) - fit.log_likelihood), 0.0)
    df = cells.table.size - 2 - len(cuts)
    if design is None or fit.status == "boundary":  # where the fit is perfect under any design
        return FitTest(statistic, df, float(chdtrc(df, statistic)) if df else math.nan)
    fitted, scores = table_derivatives(cells, np.append(cuts, fit.value))[3:]
    return rao_scott_test(statistic, df, fitted, scores, cells.members, design)


def _saturated(table: Floats) -> float:
    return float(xlogy(table, table / table.sum()).sum())


def polychoric(
    x: Any,
    y: Any,
    method: str = "ml",
    *,
    order: Order | None = None,
    weights: Any = None,
    strata: Any = None,
    clusters: Any = None,
) -> Estimate:
    """The correlation of the normal latents behind two ordinal variables.

    Parameters
    ----------
    x, y : array, list or Series
        Up to 100 levels each. Series are paired by index, and rows with a gap are dropped.
    method : {"ml", "two-step"}
        "ml" maximises over the thresholds too, and "two-step" takes them from the margins. Both
        standard errors allow for the thresholds' uncertainty.
    order : mapping or list, optional
        Maps "x", "y" or a Series' name to its levels, lowest first. One list serves each variable
        that it fits.
    weights : array, list or Series, optional
        Sampling weights, which are not counts: their scale changes nothing. A row of zero weight,
        like one with a gap, leaves the estimate and keeps its cluster in the design.
    strata, clusters : array, list or Series, optional
        Labels of any type; a cluster is a primary sampling unit within its stratum. With any of
        the three, standard errors are design-based, and intervals use the t distribution.

    Returns
    -------
    Estimate
        Empty cells are left as they are, so a table with no discordant pair gives 1, with status
        "boundary".

    References
    ----------
    Olsson (1979), Maximum likelihood estimation of the polychoric correlation coefficient,
    Psychometrika 44. Rao and Scott (1984), On chi-squared tests for multiway contingency tables
    with cell proportions estimated from survey data, Annals of Statistics 12.

    Examples
    --------
    >>> first = ["low", "low", "low", "mid", "mid", "high", "high", "high"]
    >>> second = ["low", "mid", "low", "high", "low", "mid", "high", "high"]
    >>> round(polychoric(first, second, order=["low", "mid", "high"]).value, 2)
    0.75
    >>> weights = [1, 3, 1, 2, 1, 1, 2, 1]
    >>> fit = polychoric(first, second, order=["low", "mid", "high"], weights=weights)
    >>> round(fit.value, 2), fit.n, fit.df
    (0.71, 8, 7.0)
    """
    check_choice("method", method, ("ml", "two-step"))
    columns, dropped, design = sampled_pair(x, y, order, stated(weights, strata, clusters))
    first, second = map(ordinal_levels, columns)
    if design is None:
        cells = cells_of_table(cross_tabulate(first.codes, first.size, second.codes, second.size))
        fit = two_step(cells)
    else:
        cells = cells_of_weighted_codes(
            first.codes, first.size, second.codes, second.size, design.weights
        )
        fit = design_two_step(cells, design, first.codes, second.codes)[0]
    cuts = cells.parameters[:-1]
    if fit.status == "boundary":
        fit = fit._replace(log_likelihood=_saturated(cells.table))
    if method == "ml" and fit.status != "boundary":
        fit, cuts, errors = _full_likelihood(cells, np.append(cuts, fit.value), design)
    else:
        errors = _margin_errors(cells, design)
    of_x, of_y = slice(first.size - 1), slice(first.size - 1, None)
    return fit.as_estimate(
        "Polychoric correlation",
        columns,
        dropped,
        design,
        thresholds_x=cuts[of_x],
        thresholds_y=cuts[of_y],
        thresholds_x_se=errors[of_x],
        thresholds_y_se=errors[of_y],
        test_of_fit=partial(_fit_test, cells, cuts, fit, design),
    )
