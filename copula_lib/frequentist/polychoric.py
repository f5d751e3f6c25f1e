"""The polychoric correlation of two ordinal variables (Olsson 1979)."""

import math
from typing import Any

import numpy as np
from scipy.special import chdtrc, xlogy

from copula_lib.families.normal import Normal
from copula_lib.frequentist.contingency import cross_tabulate, first_guess, table_likelihood
from copula_lib.frequentist.estimate import Estimate, FitTest, Status
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.checks import check_choice
from copula_lib.numerics.optimise import maximise, maximise_scalar
from copula_lib.ranks.columns import Column, complete_rows
from copula_lib.ranks.levels import Levels, sort_levels

MAX_LEVELS = 100
_EDGE = 1 - 1e-12


def ordinal_levels(column: Column) -> Levels:
    levels = sort_levels(column.values)
    if levels.size > MAX_LEVELS:
        raise ValueError(
            f"column {column.name!r} has {levels.size:,} levels and the limit is {MAX_LEVELS}; "
            "treat it as continuous"
        )
    return levels


def two_step(table: Floats) -> tuple[Floats, float, Status]:
    """Thresholds from the margins, then rho: the parameters, rho's standard error, the status."""
    parameters, gamma = first_guess(table)
    if abs(gamma) == 1:
        parameters[-1] = gamma
        return parameters, math.nan, "boundary"
    curvature = math.nan

    def derivatives(rho: float) -> tuple[float, float]:
        nonlocal curvature
        parameters[-1] = rho
        _, gradient, curvature = table_likelihood(table, parameters, False)
        return gradient.item(-1), curvature

    parameters[-1], inside = maximise_scalar(derivatives, parameters.item(-1), -_EDGE, _EDGE)
    if not inside:
        return parameters, math.nan, "unconverged"
    return parameters, 1 / math.sqrt(-curvature), "ok"


def _with_information(table: Floats, parameters: Floats) -> tuple[float, Floats, Floats]:
    """The observed information comes from differences of the exact gradient."""
    value, gradient, _ = table_likelihood(table, parameters, True)
    information = np.zeros((len(parameters), len(parameters)))
    nudge = -math.copysign(1e-6, parameters[-1])
    for k in range(len(parameters) if value > -math.inf else 0):
        moved = parameters.copy()
        moved[k] += nudge
        information[k] = gradient - table_likelihood(table, moved, True)[1]
    return value, gradient, (information + information.T) / (2 * nudge)


def polychoric(x: Any, y: Any, method: str = "ml") -> Estimate:
    """The correlation of the normal latents behind ordinal `x` and `y`.

    "ml" maximises over the thresholds too. "two-step" takes them from the margins, and its
    standard error treats them as known. Empty cells are left as they are, so a table with no
    discordant pair gives 1, with status "boundary".
    """
    check_choice("method", method, ("ml", "two-step"))
    columns, dropped = complete_rows([("x", x), ("y", y)])
    first, second = map(ordinal_levels, columns)
    table = cross_tabulate(first.codes, first.size, second.codes, second.size)
    n = len(first.codes)
    saturated = float(xlogy(table, table / n).sum())
    parameters, se, status = two_step(table)
    errors = np.append(np.full(len(parameters) - 1, np.nan), se)
    if status == "boundary":
        log_likelihood = saturated
    elif method == "two-step":
        log_likelihood = table_likelihood(table, parameters, False)[0]
    else:
        parameters, log_likelihood, information, converged = maximise(
            lambda point: _with_information(table, point), parameters
        )
        status = "ok" if converged else "unconverged"
        if converged:
            errors = np.sqrt(np.linalg.inv(information).diagonal())
    statistic, df = max(2 * (saturated - log_likelihood), 0.0), table.size - 1 - len(parameters)
    of_x, of_y = slice(first.size - 1), slice(first.size - 1, -1)
    return Estimate(
        value=parameters.item(-1),
        se=errors.item(-1),
        status=status,
        n=n,
        dropped=dropped,
        log_likelihood=log_likelihood,
        family=Normal(),
        thresholds_x=parameters[of_x],
        thresholds_y=parameters[of_y],
        thresholds_x_se=errors[of_x],
        thresholds_y_se=errors[of_y],
        fit_test=FitTest(statistic, df, float(chdtrc(df, statistic)) if df else math.nan),
    )
