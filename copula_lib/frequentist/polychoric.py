"""The polychoric correlation of two ordinal variables (Olsson 1979)."""

import math
from typing import Any

import numpy as np
from scipy.special import chdtrc, ndtr, xlogy

from copula_lib.families.normal import Normal
from copula_lib.frequentist.contingency import cross_tabulate, table_likelihood
from copula_lib.frequentist.estimate import Estimate, FitTest
from copula_lib.frequentist.latent_cells import cells_of_table
from copula_lib.frequentist.two_step import two_step
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.checks import check_choice
from copula_lib.numerics.optimise import maximise
from copula_lib.ranks.columns import Column
from copula_lib.ranks.inputs import Order, codings, complete_rows
from copula_lib.ranks.levels import Levels, sort_levels

MAX_LEVELS = 100


def ordinal_levels(column: Column) -> Levels:
    levels = sort_levels(column.values)
    if levels.size > MAX_LEVELS:
        raise ValueError(
            f"column {column.name!r} has {levels.size:,} levels and the limit is {MAX_LEVELS}; "
            "treat it as continuous"
        )
    return levels


def _with_information(table: Floats, parameters: Floats) -> tuple[float, Floats, Floats]:
    """The observed information comes from differences of the exact gradient."""
    masses = np.empty(table.shape)
    value, gradient, _ = table_likelihood(table, parameters, True, masses)
    information = np.zeros((len(parameters), len(parameters)))
    nudge = -math.copysign(1e-6, parameters[-1])
    for k in range(len(parameters) if value > -math.inf else 0):
        moved = parameters.copy()
        moved[k] += nudge
        information[k] = gradient - table_likelihood(table, moved, True, masses)[1]
    return value, gradient, (information + information.T) / (2 * nudge)


def polychoric(x: Any, y: Any, method: str = "ml", *, order: Order | None = None) -> Estimate:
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

    Returns
    -------
    Estimate
        Empty cells are left as they are, so a table with no discordant pair gives 1, with status
        "boundary".

    References
    ----------
    Olsson (1979), Maximum likelihood estimation of the polychoric correlation coefficient,
    Psychometrika 44.

    Examples
    --------
    >>> first = ["low", "low", "low", "mid", "mid", "high", "high", "high"]
    >>> second = ["low", "mid", "low", "high", "low", "mid", "high", "high"]
    >>> round(polychoric(first, second, order=["low", "mid", "high"]).value, 2)
    0.75
    """
    check_choice("method", method, ("ml", "two-step"))
    columns, dropped = complete_rows([("x", x), ("y", y)], order=order)
    first, second = map(ordinal_levels, columns)
    table = cross_tabulate(first.codes, first.size, second.codes, second.size)
    n, cells = len(first.codes), cells_of_table(table)
    saturated = float(xlogy(table, table / n).sum())
    rho, se, status, log_likelihood, _, inner_end = two_step(cells)
    parameters = np.append(cells.parameters[:-1], rho)
    shares = ndtr(parameters)
    errors = np.sqrt(2 * np.pi * shares * (1 - shares) / n) * np.exp(parameters**2 / 2)
    errors[-1] = se
    if status == "boundary":
        log_likelihood = saturated
    elif method == "ml":
        parameters, log_likelihood, information, converged = maximise(
            lambda point: _with_information(table, point), parameters
        )
        status = "ok" if converged else "unconverged"
        errors = np.sqrt(np.linalg.inv(information).diagonal()) if converged else errors * np.nan
    statistic, df = max(2 * (saturated - log_likelihood), 0.0), table.size - 1 - len(parameters)
    of_x, of_y = slice(first.size - 1), slice(first.size - 1, -1)
    return Estimate(
        method="Polychoric correlation",
        value=parameters.item(-1),
        se=errors.item(-1),
        status=status,
        n=n,
        dropped=dropped,
        codings=codings(columns),
        log_likelihood=log_likelihood,
        family=Normal(),
        inner_end=inner_end,
        thresholds_x=parameters[of_x],
        thresholds_y=parameters[of_y],
        thresholds_x_se=errors[of_x],
        thresholds_y_se=errors[of_y],
        fit_test=FitTest(statistic, df, float(chdtrc(df, statistic)) if df else math.nan),
    )
