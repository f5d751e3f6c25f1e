"""Fits a conditional dependence curve."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from copula_lib.conditional.cells import pseudo_values
from copula_lib.conditional.covariates import Covariate
from copula_lib.conditional.curve import Curve
from copula_lib.conditional.gp import MEANS, gaussian_process
from copula_lib.conditional.levels import CovariateLevels
from copula_lib.numerics.arrays import Seed
from copula_lib.numerics.checks import check_choice, check_count
from copula_lib.ranks.columns import Column, complete_rows, named_columns
from copula_lib.ranks.levels import same_order

METHODS = ("gp", "betel", "spline")
MEASURES = ("kendall", "spearman")
MAX_COVARIATES, MAX_DRAWS, MAX_ROWS = 6, 100_000, 10_000_000
ROWS_PER_COVARIATE = 40


def _refuse_functions(responses: Sequence[Column], covariates: Sequence[Column]) -> None:
    for response, covariate in product(responses, covariates):
        if same_order(response.values, covariate.values):
            raise ValueError(
                f"{response.name!r} is fixed by {covariate.name!r}, so it cannot vary given it"
            )


def conditional_dependence(
    x: Any,
    y: Any,
    given: Any,
    measure: str = "kendall",
    method: str = "gp",
    *,
    mean: str = "linear",
    shape: str | None = None,
    draws: int | None = None,
    seed: Seed = None,
) -> Curve:
    """How Kendall's tau or Spearman's rho of `x` and `y` changes with the covariates `given`.

    Parameters
    ----------
    given : one covariate, or a table of up to six (two for "betel" and "spline").
    method : "gp", "betel" or "spline".
    mean : the Gaussian process's prior mean: "zero", "linear" or "quadratic".
    shape : for a spline in one covariate: "increasing", "decreasing", "monotone" (whichever way
        the data lean), "convex" or "concave".
    draws : of the curve; 2000 by default, and 1000 for "betel".
    """
    check_choice("measure", measure, MEASURES)
    check_choice("method", method, METHODS)
    check_choice("mean", mean, MEANS)
    draws = (1000 if method == "betel" else 2000) if draws is None else draws
    check_count("draws", draws, least=100, most=MAX_DRAWS)
    variables = named_columns(given, "given")
    check_count("the number of covariates", len(variables), most=MAX_COVARIATES)
    if shape is not None and (method != "spline" or len(variables) > 1):
        raise ValueError('a shape needs method="spline" and a single covariate')
    curved = False
    if method != "gp":
        from copula_lib.conditional import betel, spline  # these import much of SciPy

        check_count(
            f"the number of covariates for {method}", len(variables), most=spline.MAX_COVARIATES
        )
        if shape is not None:
            check_choice("shape", shape, spline.SHAPES)
        curved = spline.bends(shape)
    least = ROWS_PER_COVARIATE * len(variables)
    (first, second, *columns), dropped = complete_rows(
        [("x", x), ("y", y), *variables.items()], least
    )
    n = len(first.values)
    check_count(
        f"the number of rows for {method}",
        n,
        most=betel.MAX_ROWS if method == "betel" else MAX_ROWS,
    )

    _refuse_functions((first, second), columns)

    covariates = [Covariate.of(column, linear=curved) for column in columns]
    positions = np.column_stack(
        [each.position(column.values) for each, column in zip(covariates, columns, strict=True)]
    )
    pseudo = pseudo_values(first.values, second.values, positions, measure)
    informative = ~np.isnan(pseudo)
    pseudo, positions = pseudo[informative], positions[informative]
    names = f"{first.name!r} and {second.name!r}"
    if len(pseudo) < least / 2:
        raise ValueError(f"{names} hardly both vary once the covariates are held fixed")
    if np.ptp(pseudo) < 1e-9:
        raise ValueError(f"{names} are perfectly dependent, so there is no curve to estimate")

    levels, rng, ess = (
        CovariateLevels.of(pseudo, positions),
        np.random.default_rng(seed),
        float(draws),
    )
    if method == "gp":
        components = gaussian_process(levels, mean, draws, rng)
    elif method == "spline":
        components = spline.spline(levels, shape, draws, rng)
    else:
        components, ess = betel.conditional_betel(levels, pseudo, positions, draws, rng)
    responses = first.name, second.name
    return Curve(
        responses,
        covariates,
        measure,
        method,
        n,
        dropped,
        n - len(pseudo),
        ess,
        components,
        not curved,
    )
