"""Fits a conditional dependence curve."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from copula_lib.conditional.cells import pseudo_values
from copula_lib.conditional.covariates import Covariate
from copula_lib.conditional.curve import MEASURES, Curve
from copula_lib.conditional.gp import MEANS, gaussian_process
from copula_lib.conditional.levels import CovariateLevels
from copula_lib.numerics.arrays import Seed
from copula_lib.numerics.checks import check_choice, check_count
from copula_lib.ranks.columns import Column
from copula_lib.ranks.inputs import Order, codings, complete_rows, named_columns
from copula_lib.ranks.levels import same_order

METHODS = ("gp", "betel", "spline")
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
    order: Order | None = None,
    draws: int | None = None,
    seed: Seed = None,
) -> Curve:
    """How Kendall's tau or Spearman's rho of `x` and `y` changes with the covariates `given`.

    Parameters
    ----------
    x, y : array, list or Series
        Series are paired by index, and rows with a gap are dropped.
    given : array, list, Series or table
        One covariate, or up to six (two for "betel" and "spline").
    measure : {"kendall", "spearman"}
    method : {"gp", "betel", "spline"}
    mean : {"linear", "zero", "quadratic"}
        The prior mean. Only the Gaussian process takes another than linear.
    shape : str, optional
        For a spline in one covariate: "increasing", "decreasing", "monotone" (whichever way the
        data lean), "convex" or "concave".
    order : mapping or list, optional
        Maps "x", "y", "given" or a column's name to its levels, lowest first.
    draws : int, optional
        Of the curve; 2000 by default, and 1000 for "betel".
    seed : int or Generator, optional

    Returns
    -------
    Curve

    References
    ----------
    Grazian, Dalla Valle and Liseo (2022), Approximate Bayesian conditional copulas, Computational
    Statistics and Data Analysis 169.

    Examples
    --------
    >>> import copula_lib as cl
    >>> data = cl.dataset("blood_pressure")
    >>> curve = conditional_dependence(data["bmi"], data["systolic"], data["age"], seed=1)
    >>> curve.predict([10, 75])["mean"].round(1).tolist()
    [0.2, -0.1]
    """
    check_choice("measure", measure, MEASURES)
    check_choice("method", method, METHODS)
    check_choice("mean", mean, MEANS)
    if mean != "linear" and method != "gp":
        raise ValueError(f'the prior mean of {method} is linear; another needs method="gp"')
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
        [("x", x), ("y", y), *variables.items()], least, order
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
    pseudo, unseen = pseudo_values(first.values, second.values, positions, measure)
    informative = ~np.isnan(pseudo)
    pseudo, unseen, positions = pseudo[informative], unseen[informative], positions[informative]
    names = f"{first.name!r} and {second.name!r}"
    if len(pseudo) < least / 2:
        raise ValueError(f"{names} hardly both vary once the covariates are held fixed")
    if np.ptp(pseudo) < 1e-9:
        raise ValueError(f"{names} are perfectly dependent, so there is no curve to estimate")

    levels, rng, ess = (
        CovariateLevels.of(pseudo, unseen, positions),
        np.random.default_rng(seed),
        float(draws),
    )
    if method == "gp":
        components = gaussian_process(levels, mean, draws, rng)
    elif method == "spline":
        components = spline.spline(levels, shape, draws, rng)
    else:
        components, ess = betel.conditional_betel(levels, pseudo, unseen, positions, draws, rng)
    responses = first.name, second.name
    return Curve(
        responses,
        covariates,
        measure,
        method,
        n,
        dropped,
        n - len(pseudo),
        codings([first, second, *columns]),
        ess,
        components,
        not curved,
        pseudo,
        positions,
    )
